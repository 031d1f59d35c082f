from django.contrib.auth.management.commands import createsuperuser

from challenge.management.base import InstallationCommand


class Command(InstallationCommand, createsuperuser.Command):
    """Django's, on an installation that may never have been started."""
