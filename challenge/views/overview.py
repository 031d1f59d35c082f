"""The list of challenges, and the pages that describe one."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from challenge.selectors.access import Viewer
from challenge.views.common import AS_PARTICIPANT, challenge_view


@require_POST
@challenge_view
def end_preview(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    previewed = request.session.get(AS_PARTICIPANT, [])
    request.session[AS_PARTICIPANT] = [slug for slug in previewed if slug != viewer.challenge.slug]
    return redirect(viewer.challenge)
