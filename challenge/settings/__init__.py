"""Django's settings. An operator sets environment variables and edits none of these files."""

from challenge.settings.accounts import *  # noqa: F403
from challenge.settings.application import *  # noqa: F403
from challenge.settings.installation import *  # noqa: F403
