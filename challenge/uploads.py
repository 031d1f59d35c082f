"""What the web server tells the site about a request's body."""

from datetime import datetime

from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone

from challenge.errors import TooLargeError, UnavailableError
from evaluator.limits import in_mib

# These keys of the environ have no HTTP_ prefix, so no client can set them.
RECEIVED_AT = "sideband.received_at"  # When the last byte arrived, before any wait for a thread.
REFUSAL = "sideband.refusal"  # Why the body was not kept.

LARGE_BODY = 64 << 10  # More than any form that a stranger may send.


def received_at(request: HttpRequest) -> datetime:
    """The one timestamp of an upload."""
    return request.META.get(RECEIVED_AT) or timezone.now()


def largest_body(path: str) -> int:
    """Only the admin panel takes whole challenges."""
    if path.startswith("/admin/"):
        return settings.SIDEBAND_MAX_IMPORT_BYTES
    return settings.SIDEBAND_MAX_UPLOAD_BYTES


def too_large(limit: int) -> TooLargeError:
    return TooLargeError(f"The upload is too large: this server takes up to {in_mib(limit)}.")


def no_room() -> UnavailableError:
    return UnavailableError(
        "The server's disk is full. Nothing was changed and no slot was used. "
        "Try again in a few minutes."
    )
