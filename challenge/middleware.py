"""Refusals that hold on every route."""

import logging
from collections.abc import Callable
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from ninja.errors import AuthenticationError

from challenge.api import unknown_sender
from challenge.api.base import TokenAuth
from challenge.errors import DATABASE_DOWN, RefusalError, UnavailableError
from challenge.storage import is_disk_full
from challenge.uploads import LARGE_BODY, REFUSAL, no_room

logger = logging.getLogger(__name__)


class GuardMiddleware:
    """Parses no large body from a stranger, and turns an outage into a 503 that says so.

    It comes before CsrfViewMiddleware, which parses whatever is posted.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if refusal := request.META.get(REFUSAL):
            return _refuse(request, refusal)
        return self.get_response(request)

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        if _body_size(request) <= LARGE_BODY:
            return None
        try:
            if _is_for_programs(request):
                if not TokenAuth()(request):
                    return unknown_sender(request, AuthenticationError())
            elif not request.user.is_authenticated:
                return redirect_to_login(request.get_full_path())
            else:
                request.POST  # noqa: B018  (Here, a full disk can still be reported.)
        except Exception as error:
            if response := self.process_exception(request, error):
                return response
            raise
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, DATABASE_DOWN):
            logger.error("The database is not available: %s", " ".join(str(error).split()))
            message = "The server cannot use its database just now. Try again in a minute."
            return _refuse(request, UnavailableError(message))
        if is_disk_full(error):
            return _refuse(request, no_room())
        if isinstance(error, UnavailableError):
            return _refuse(request, error)
        return None


def _body_size(request: HttpRequest) -> int:
    size = str(request.META.get("CONTENT_LENGTH", ""))
    return int(size) if size.isdecimal() else 0


def _is_for_programs(request: HttpRequest) -> bool:
    return request.path.startswith("/api/") or request.path == "/healthz"


def _refuse(request: HttpRequest, refusal: RefusalError) -> HttpResponse:
    """Without the request's context, which would need the database."""
    headers = {"Retry-After": "30"} if isinstance(refusal, UnavailableError) else {}
    if _is_for_programs(request):
        return JsonResponse({"detail": str(refusal)}, status=refusal.status, headers=headers)
    page = render_to_string("unavailable.html", {"message": str(refusal), "status": refusal.status})
    return HttpResponse(page, status=refusal.status, headers=headers)
