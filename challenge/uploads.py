"""The one timestamp of an upload."""

from datetime import datetime

from django.http import HttpRequest
from django.utils import timezone

# The web server sets this when the last byte arrives, before the request waits for a thread.
# It has no HTTP_ prefix, so no client can set it.
RECEIVED_AT = "sideband.received_at"


def received_at(request: HttpRequest) -> datetime:
    return request.META.get(RECEIVED_AT) or timezone.now()
