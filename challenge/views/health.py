from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from challenge.selectors.health import reach_database


@never_cache
@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    """Whether this process can serve pages. It can without the broker or any worker."""
    reach_database()
    return JsonResponse({"status": "ok"})
