"""A challenge's title, dates and rules."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse

from challenge.admin.common import (
    PanelRequest,
    go_to,
    refusals_in,
    show,
    without_file_name,
)
from challenge.models import Challenge
from challenge.services import configuring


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


def edit(request: PanelRequest) -> HttpResponse:
    form = SettingsForm(request.POST or None, request.challenge)
    if form.is_valid():
        changes = {name: form.cleaned_data[name] for name in form.changed_data}
        with refusals_in(form), without_file_name():
            changed = configuring.change_settings(request.challenge, request.user, **changes)
            messages.success(request, "Saved the settings." if changed else "Nothing had changed.")
            return go_to(request, "settings")
    return show(request, "settings", form=form)
