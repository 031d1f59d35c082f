"""What the pages of a challenge share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render

from challenge.errors import NotAllowedError, RefusalError
from challenge.selectors.access import AS_PARTICIPANT, Viewer, viewer_of

View = Callable[..., HttpResponseBase]


def challenge_view(view: View) -> View:
    """Call `view(request, viewer, …)` for a URL with a slug.

    Outsiders get 404, and a refusal that the view does not catch becomes a page with its reason.
    """

    @wraps(view)
    def with_viewer(request: HttpRequest, slug: str, **kwargs: Any) -> HttpResponseBase:
        viewer = viewer_of(request.user, slug)
        if viewer.is_organiser and is_previewing(request, slug):
            viewer = viewer.as_participant()
        try:
            return view(request, viewer, **kwargs)
        except RefusalError as refusal:
            context = {"reason": str(refusal)}
            return render_page(request, viewer, "challenge/refused.html", context, refusal.status)

    return with_viewer


def participant_view(view: View) -> View:
    """The same, for members and organisers. Others are sent to sign in or to join."""

    @challenge_view
    @login_required
    @wraps(view)
    def if_joined(request: HttpRequest, viewer: Viewer, **kwargs: Any) -> HttpResponseBase:
        if viewer.team or viewer.is_organiser:
            return view(request, viewer, **kwargs)
        if request.method == "POST":
            raise NotAllowedError("Join the challenge and accept its rules first.")
        return redirect("join", viewer.challenge.slug)

    return if_joined


def is_previewing(request: HttpRequest, slug: str) -> bool:
    return slug in request.session.get(AS_PARTICIPANT, [])


def render_page(
    request: HttpRequest,
    viewer: Viewer,
    template: str,
    context: dict[str, Any] | None = None,
    status: int = 200,
) -> HttpResponse:
    """Render a template that extends challenge/base.html."""
    frame = {
        "viewer": viewer,
        "challenge": viewer.challenge,
        "is_previewing": is_previewing(request, viewer.challenge.slug),
    }
    return render(request, template, frame | (context or {}), status=status)


def signed_in(request: HttpRequest) -> User:
    """The user of a view that is behind `login_required`."""
    assert isinstance(request.user, User)
    return request.user


def page_of(request: HttpRequest, items: Any, size: int) -> Page:
    """The page that ?page= asks for; nonsense gives the first or the last."""
    return Paginator(items, size).get_page(request.GET.get("page"))
