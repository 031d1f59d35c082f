"""The form that posts and write-ups are written in, with its preview."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from challenge.errors import RefusalError
from challenge.models import Post
from challenge.selectors.access import Viewer
from challenge.services.writing import rendered
from challenge.views.common import render_page


class Editor(forms.Form):
    """Limits are the services' to check. A `maxlength` would cut pasted text without a word."""

    longest = Post.LONGEST_TEXT

    text = forms.CharField(
        strip=False,
        widget=forms.Textarea({"rows": 9}),
        help_text="Markdown. Formulas go between $ or $$, and code between lines of ```.",
    )


def editor_page(
    request: HttpRequest,
    viewer: Viewer,
    template: str,
    context: dict[str, Any],
    *,
    form_class: type[Editor],
    save: Callable[..., HttpResponse],
    initial: dict[str, Any] | None = None,
) -> HttpResponse:
    """Show the form, preview its text, or pass its fields to `save`. A refusal keeps the text."""
    form, status = form_class(initial=initial), 200
    if "preview" in request.POST:
        form = form_class(initial=request.POST.dict())
        try:
            context = context | {"preview": rendered(request.POST.get("text", ""), form.longest)[1]}
        except RefusalError as refusal:
            context = context | {"preview_refusal": str(refusal)}
    elif request.method == "POST":
        form, status = form_class(request.POST, request.FILES), 400
        if form.is_valid():
            try:
                return save(**form.cleaned_data)
            except RefusalError as refusal:
                form.add_error(None, str(refusal))
                status = refusal.status
    return render_page(request, viewer, template, context | {"form": form}, status)
