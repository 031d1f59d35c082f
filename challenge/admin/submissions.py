"""Every submission to a challenge, at full precision."""

from collections.abc import Callable, Iterable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ActionForm
from django.contrib.admin.views.main import ChangeList
from django.contrib.auth.models import User
from django.db.models import F, FilteredRelation, Q, QuerySet
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.html import format_html
from django.utils.safestring import SafeString

from challenge.admin.common import PanelRequest, go_to, show
from challenge.admin.lists import Choice, ReadOnlyList, as_id, badge, link
from challenge.errors import RefusalError
from challenge.models import PENDING, Status, Submission
from challenge.presentation import downloads
from challenge.presentation.figures import figure_view, plot_response
from challenge.selectors.access import Viewer
from challenge.selectors.results import plots_of, result_of, visible_submissions
from challenge.selectors.twins import flagged_among, twins_of, with_twins
from challenge.services import moderation
from challenge.templatetags.sideband import moment, score
from challenge.text import fold
from evaluator import plots

TWINS_SHOWN = 20

# Each action's label, what is said once it is done, and its service.
ACTIONS: dict[str, tuple[str, str, Callable[[Submission, User, str], None]]] = {
    "hide": ("Hide", "Hidden", moderation.hide),
    "restore": ("Restore", "Restored", lambda entry, by, _: moderation.restore(entry, by)),
    "retry": ("Retry", "Queued again", lambda entry, by, _: moderation.retry(entry, by)),
    "waive": ("Waive the error", "Waived", moderation.waive_error),
}


class ReasonedActionForm(ActionForm):
    reason = forms.CharField(required=False)


class StatusFilter(Choice):
    title, parameter_name = "status", "status"
    options = {"pending": ("Queued or running", Q(status__in=PENDING))} | {
        status.value: (str(status.label), Q(status=status))
        for status in (Status.SCORED, Status.REJECTED, Status.INVALID, Status.ERROR)
    }

    def queryset(self, request: Any, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if self.value() not in self.options:
            return queryset
        live = super().queryset(request, request.challenge.scoring.evaluations.all())
        return queryset.filter(pk__in=live.values("submission"))


class KindFilter(Choice):
    title, parameter_name = "kind", "kind"
    options = {kind.value: (str(kind.label), Q(kind=kind)) for kind in Submission.Kind}


class FlagFilter(Choice):
    title, parameter_name = "flag", "flag"
    options = {
        "identical": ("Identical to another team's", Q()),
        "hidden": ("Hidden", Q(is_hidden=True)),
        "selected": ("Picked as final", Q(is_selected=True)),
        "waived": ("Error waived", Q(is_error_waived=True)),
    }

    def queryset(self, request: Any, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if self.value() == "identical":
            return queryset.filter(pk__in=with_twins(request.challenge).values("submission"))
        return super().queryset(request, queryset)


class TeamFilter(admin.SimpleListFilter):
    """Reached from a team's page, as a menu of every team would be too long."""

    title, parameter_name = "team", "team"

    def lookups(self, request: Any, model_admin: Any) -> list[tuple[str, str]]:
        if not (value := self.value()):
            return []
        team = request.challenge.teams.filter(pk=as_id(value)).first()
        return [(value, team.name if team else "No such team")]

    def queryset(self, request: Any, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(team=as_id(self.value() or ""))


class SubmissionPage(ChangeList):
    def get_results(self, request: Any) -> None:
        super().get_results(request)
        # Sorting or skipping tens of thousands of bare ids is far quicker than of whole rows.
        ids = list(self.result_list.values_list("pk", flat=True))
        rows = self.root_queryset.order_by().in_bulk(ids)
        self.result_list = [rows[pk] for pk in ids]
        flagged = flagged_among(request.challenge, self.result_list)
        for submission in self.result_list:
            submission.has_twin = submission.pk in flagged


class SubmissionList(ReadOnlyList):
    list_display = ["number", "sender", "sent", "status", "public", "private", "filename"]
    list_filter = [StatusFilter, KindFilter, FlagFilter, TeamFilter]
    sortable_by = ["number", "sent", "public", "private"]
    ordering = ["-submitted_at", "-pk"]
    search_fields = ["filename", "description"]
    search_help_text = "Number, team, user, file or description"
    action_form = ReasonedActionForm

    def get_queryset(self, request: Any) -> QuerySet[Submission]:
        # Reached this way, scores are sorted from an index, and their rows stay on the disk.
        live = Q(evaluations__scoring=request.challenge.live_scoring_id)
        submissions = visible_submissions(_viewer(request)).order_by()
        return submissions.alias(live=FilteredRelation("evaluations", condition=live))

    def get_changelist(self, request: Any, **kwargs: Any) -> type[ChangeList]:
        return SubmissionPage

    def matching(self, request: PanelRequest, text: str) -> Q:
        teams = request.challenge.teams.filter(folded_name__contains=fold(text))
        users = User.objects.filter(username__iexact=text)
        found = Q(pk=as_id(text.removeprefix("#"))) | Q(team__in=teams) | Q(user__in=users)
        return found | super().matching(request, text)

    def get_actions(self, request: Any) -> dict[str, Any]:
        def act(_: Any, request: PanelRequest, chosen: QuerySet[Submission]) -> None:
            _moderate(request, chosen[: self.list_per_page])

        return {name: (act, name, label) for name, (label, *_) in ACTIONS.items()}

    @admin.display(description="No.", ordering="pk")
    def number(self, submission: Submission) -> str:
        return link(submission.pk, "submission", submission.challenge.slug, submission.pk)

    @admin.display(description="Team")
    def sender(self, submission: Submission) -> str:
        if team := submission.team:
            return link(team, "team", submission.challenge.slug, team.pk)
        return format_html('<span class="muted">{}</span>', submission.user or "No team")

    @admin.display(ordering="submitted_at")
    def sent(self, submission: Submission) -> str:
        return moment(submission.submitted_at)

    def status(self, submission: Any) -> str:
        status = submission.evaluation.status
        badges = [
            (True, status.capitalize(), status),
            (submission.kind != Submission.Kind.ENTRY, submission.kind.capitalize(), ""),
            (submission.is_hidden, "Hidden", "warn"),
            (submission.is_selected, "Picked", "info"),
            (submission.is_error_waived and status == Status.ERROR, "Waived", ""),
            (submission.has_twin, "Identical", "accent"),
        ]
        return SafeString("".join(badge(text, style) for is_on, text, style in badges if is_on))

    @admin.display(ordering=F("live__public").desc(nulls_last=True))
    def public(self, submission: Submission) -> str | None:
        return None if (value := submission.evaluation.public) is None else score(value)

    @admin.display(ordering=F("live__private").desc(nulls_last=True))
    def private(self, submission: Submission) -> str | None:
        return None if (value := submission.evaluation.private) is None else score(value)


def inspect(request: PanelRequest, pk: int) -> HttpResponse:
    submission, viewer = _submission(request, pk), _viewer(request)
    if request.method == "POST":
        _moderate(request, [submission])
        return go_to(request, "submission", pk)
    drawn, twins = plots_of(submission, viewer), twins_of(submission)
    return show(
        request,
        "submission",
        submission=submission,
        result=result_of(submission, viewer),
        plots={name: plots.TITLES[name] for name in sorted(drawn)},
        bins=_yields_per_bin(drawn["yields"]) if "yields" in drawn else None,
        sources=_yields_per_source(drawn["sources"]) if "sources" in drawn else {},
        history=submission.evaluations.select_related("scoring").order_by("-scoring__number"),
        twins=twins[:TWINS_SHOWN],
        twin_count=twins.count(),
    )


def download(request: PanelRequest, pk: int) -> FileResponse:
    return downloads.submitted_file(_submission(request, pk))


@figure_view
def plot(request: PanelRequest, pk: int, name: str) -> HttpResponse:
    return plot_response(_submission(request, pk), _viewer(request), name)


def _viewer(request: PanelRequest) -> Viewer:
    return Viewer(request.user, request.challenge, is_organiser=True)


def _submission(request: PanelRequest, pk: int) -> Submission:
    return get_object_or_404(visible_submissions(_viewer(request)), pk=pk)


def _moderate(request: PanelRequest, submissions: Iterable[Submission]) -> None:
    if (action := request.POST.get("action")) not in ACTIONS:
        raise Http404
    _, done, service = ACTIONS[action]
    changed, refusals = [], []
    for submission in submissions:
        try:
            service(submission, request.user, request.POST.get("reason", ""))
            changed.append(str(submission.pk))
        except RefusalError as refusal:
            refusals.append(str(refusal))
    if changed:
        messages.success(request, f"{done}: submission {', '.join(changed)}.")
    if refusals:
        messages.error(request, " ".join(dict.fromkeys(refusals)))


def _yields_per_bin(yields: dict[str, Any]) -> list[tuple[Any, ...]]:
    columns = [yields[s][kind] for s in ("public", "private") for kind in ("signal", "background")]
    return list(zip(yields["bins"], *columns, strict=True))


def _yields_per_source(data: dict[str, Any]) -> dict[str, list[tuple[str, str, list[float]]]]:
    return {
        split: [(source["name"], source["class"], source[split]) for source in data["sources"]]
        for split in ("public", "private")
    }
