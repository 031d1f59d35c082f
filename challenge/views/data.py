"""The data page and its files."""

from django.contrib.auth.decorators import login_required
from django.http import FileResponse, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from challenge.presentation import downloads
from challenge.selectors.access import Viewer
from challenge.selectors.catalogue import page_text, visible_baselines
from challenge.selectors.published import downloadable_file, published_files
from challenge.views.common import challenge_view, render_page


@require_safe
@challenge_view
def data(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    groups: dict[str, list] = {"Events": [], "Example submissions": [], "To work offline": []}
    for file in published_files(viewer.challenge) if viewer.may_download_data else []:
        if not file.stored:
            groups["To work offline"].append(file)
        elif file.name.startswith(("data/example", "data/sample_submission")):
            groups["Example submissions"].append(file)
        else:
            groups["Events"].append(file)
    context = {
        "text": page_text(viewer.challenge, "data"),
        "groups": [(title, files) for title, files in groups.items() if files],
        "has_starter_kit": any(file.name == "starter.py" for file in groups["To work offline"]),
        "baselines": visible_baselines(viewer),
    }
    return render_page(request, viewer, "challenge/data.html", context)


@require_safe
@challenge_view
@login_required
def download(request: HttpRequest, viewer: Viewer, name: str) -> FileResponse:
    return downloads.published_file(downloadable_file(viewer, name))
