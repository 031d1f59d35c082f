"""A team's entries taken together: its progress, and those that count at the end."""

from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet

from challenge.models import PENDING, Status, Submission, Team
from challenge.selectors.access import Viewer
from challenge.selectors.ranking import entries_by_team, final_entries, ranked_evaluations_of
from challenge.selectors.results import Result, own_submissions, precision_for, result_of


class Attempt(NamedTuple):
    submission_id: int
    submitted_at: datetime
    score: float
    error: float


def public_history(viewer: Viewer) -> list[Attempt]:
    """The public score of each of the viewer's scored submissions, oldest first."""
    precision = precision_for(viewer)
    rows: QuerySet[Submission, Any] = (
        own_submissions(viewer)
        .filter(live_evaluation__status=Status.SCORED, is_hidden=False)
        .reverse()
        .values_list(
            "pk", "submitted_at", "live_evaluation__public", "live_evaluation__public_error"
        )
    )
    return [Attempt(pk, at, precision.score(s), precision.error(e)) for pk, at, s, e in rows]


def eligible_entries(team: Team) -> QuerySet[Submission]:
    """What a team may pick. A pending entry may be last-minute, so it is among them."""
    return team.submissions.filter(
        kind=Submission.Kind.ENTRY,
        is_hidden=False,
        live_evaluation__status__in=[Status.SCORED, *PENDING],
    )


def picks_of(team: Team) -> set[int]:
    return set(eligible_entries(team).filter(is_selected=True).values_list("pk", flat=True))


def counting_results(viewer: Viewer, team: Team) -> list[Result]:
    """The entries that count as things stand: the team's picks, then its best public ones."""
    allowed, picks = viewer.challenge.final_selections, picks_of(team)
    ranked = ranked_evaluations_of(team, viewer.challenge.scoring)
    entries = entries_by_team(ranked)[team.pk]
    best = final_entries(entries, allowed)
    pending = sorted(picks - {entry.submission_id for entry in entries})
    ids = [
        *(entry.submission_id for entry in best if entry.is_selected),
        *pending,
        *(entry.submission_id for entry in best if not entry.is_selected),
    ][:allowed]
    found = own_submissions(viewer).in_bulk(ids)
    return [result_of(found[pk], viewer) for pk in ids if pk in found]
