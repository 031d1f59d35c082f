"""A challenge's settings and its pages."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from challenge.admin.common import (
    PanelRequest,
    go_to,
    refusals_in,
    reporting,
    show,
    without_file_name,
)
from challenge.models import Challenge, Page
from challenge.services import configuring
from challenge.text.markup import render_markdown
from evaluator.limits import TEXT_FILE_BYTES


def _moment(label: str, help_text: str) -> forms.DateTimeField:
    widget = forms.DateTimeInput({"type": "datetime-local", "step": 1}, "%Y-%m-%dT%H:%M:%S")
    return forms.DateTimeField(
        label=f"{label} (UTC)", help_text=help_text, required=False, widget=widget
    )


class SettingsForm(forms.Form):
    """The evaluator's `Rules` checks the values, as it does those of a challenge.toml."""

    title = forms.CharField()
    summary = forms.CharField(required=False, help_text="One line, shown under the title.")
    access = forms.ChoiceField(
        choices=Challenge.Access.choices, help_text="Invite people under People."
    )
    opens = _moment("Opens", "Empty: as soon as it leaves the drafts.")
    closes = _moment("Closes", "Empty: when you close it.")
    merge_deadline = _moment("Last team change", "Empty: teams may merge until the close.")
    grace_seconds = forms.IntegerField(
        label="Grace period in seconds", help_text="Uploads this late are still on time."
    )
    daily_limit = forms.IntegerField(
        label="Submissions a day", help_text="For each team and UTC day."
    )
    final_selections = forms.IntegerField(
        label="Final entries", help_text="How many a team may pick for its final rank."
    )
    max_team_size = forms.IntegerField(
        label="Largest team", required=False, help_text="Teams that are larger already stay so."
    )
    prizes = forms.CharField(
        required=False,
        help_text="One line for each place, the first place first.",
        widget=forms.Textarea({"rows": 4}),
    )

    def __init__(self, data: Any, challenge: Challenge) -> None:
        initial = {name: getattr(challenge, name) for name in self.base_fields}
        super().__init__(data, initial=initial | {"prizes": "\n".join(challenge.prizes)})
        # So that a form left open does not undo what another organiser has changed since.
        for field in self.fields.values():
            field.show_hidden_initial = True

    def groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        names = {
            "Name": ["title", "summary"],
            "Dates": ["opens", "closes", "merge_deadline", "grace_seconds"],
            "Who and how often": ["access", "max_team_size", "daily_limit", "final_selections"],
            "Rewards": ["prizes"],
        }
        return [(heading, [self[name] for name in group]) for heading, group in names.items()]


class PageForm(forms.Form):
    name = forms.CharField(
        help_text="overview, prizes, evaluation, data and rules fill those parts of the site. "
        "Any other name makes a page of its own."
    )
    text = forms.CharField(
        required=False,
        strip=False,
        max_length=TEXT_FILE_BYTES,
        help_text="Markdown, with formulas between $ signs.",
        widget=forms.Textarea({"rows": 24}),
    )
    revision = forms.CharField(required=False, widget=forms.HiddenInput)


def settings(request: PanelRequest) -> HttpResponse:
    form = SettingsForm(request.POST or None, request.challenge)
    if form.is_valid():
        changes = {name: form.cleaned_data[name] for name in form.changed_data}
        with refusals_in(form), without_file_name():
            changed = configuring.change_settings(request.challenge, request.user, **changes)
            messages.success(request, "Saved the settings." if changed else "Nothing had changed.")
            return go_to(request, "settings")
    return show(request, "settings", form=form)


def pages(request: PanelRequest) -> HttpResponse:
    return show(request, "pages", pages=request.challenge.pages.order_by("name"))


def edit_page(request: PanelRequest, pk: int | None = None) -> HttpResponse:
    page = None if pk is None else get_object_or_404(request.challenge.pages, pk=pk)
    if "HX-Request" in request.headers:  # A preview as they type, whichever button has the focus.
        return render(request, "admin/parts/preview.html", {"preview": _preview(request, page)})
    if page and "remove" in request.POST:
        with reporting(request, f"Removed the page {page}. Its text is kept in the log."):
            configuring.remove_page(page, request.user)
        return go_to(request, "pages")

    initial = {"text": page.text, "revision": configuring.revision_of(page)} if page else {}
    form = PageForm(request.POST or None, initial=initial)
    if page:
        del form.fields["name"]
    if "save" in request.POST and form.is_valid():
        with refusals_in(form):
            if page:
                configuring.edit_page(page, request.user, **form.cleaned_data)
            else:
                name, text = form.cleaned_data["name"], form.cleaned_data["text"]
                page = configuring.add_page(request.challenge, request.user, name, text)
            messages.success(request, f"Saved the page {page}.")
            return go_to(request, "pages")

    return show(request, "page", form=form, page=page, preview=_preview(request, page))


def _preview(request: PanelRequest, page: Page | None) -> str:
    return render_markdown(request.POST.get("text", page.text if page else "")[:TEXT_FILE_BYTES])
