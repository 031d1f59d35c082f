"""Teams' write-ups, and the prize winners who have yet to publish one."""

from dataclasses import dataclass

from django.db.models import F, OuterRef, QuerySet, Subquery
from django.http import Http404
from django.shortcuts import get_object_or_404

from challenge.models import Challenge, Split, Standing, Team, WriteUp
from challenge.selectors.access import Viewer
from challenge.selectors.boards import Board


@dataclass(frozen=True)
class Winner:
    rank: int
    prize: str
    team: Team


def write_ups_are_open(challenge: Challenge) -> bool:
    """Only once it has closed. If it opens again, solutions are secret again."""
    phases = Challenge.Phase
    return challenge.phase in (phases.CLOSED, phases.PROVISIONAL, phases.FINAL)


def obstacle_to_writing_up(challenge: Challenge, team: Team | None) -> str | None:
    if not write_ups_are_open(challenge):
        return "Write-ups can be published once the challenge has closed."
    if team is None or not team.submissions.exists():
        return "Write-ups are by teams that have submitted to this challenge."
    return None


def visible_write_ups(viewer: Viewer) -> QuerySet[WriteUp]:
    """In the order of the final board, and of publication until there is one."""
    final = Standing.objects.filter(team=OuterRef("team"), split=Split.PRIVATE).order_by()
    write_ups = (
        WriteUp.objects.filter(team__challenge=viewer.challenge)
        .select_related("team")
        .alias(score=Subquery(final.values("score")), sent=Subquery(final.values("submitted_at")))
        .order_by(F("score").desc(nulls_last=True), "sent", "pk")
    )
    if viewer.is_organiser:
        return write_ups
    own = write_ups.filter(team=viewer.team)
    return own | write_ups.filter(is_hidden=False) if write_ups_are_open(viewer.challenge) else own


def write_up_of(viewer: Viewer, team_id: int) -> WriteUp:
    team = get_object_or_404(viewer.challenge.teams, pk=team_id)
    return get_object_or_404(visible_write_ups(viewer), team=team)


def archive_of(viewer: Viewer, team_id: int) -> tuple[str, str]:
    """Its name in the storage, and the name that it was sent under."""
    write_up = write_up_of(viewer, team_id)
    if not write_up.archive:
        raise Http404("This write-up has no archive.")
    return str(write_up.archive), write_up.archive_name


def final_ranks(viewer: Viewer) -> dict[int, int]:
    """By team; empty until unblinding."""
    return Board(viewer, Split.PRIVATE).ranks() if viewer.challenge.is_unblinded else {}


def prize_winners_owing_write_up(challenge: Challenge) -> list[Winner]:
    """There are no winners until unblinding. A hidden write-up is still owed."""
    leaders = challenge.standings.filter(split=Split.PRIVATE).select_related("team")
    published = WriteUp.objects.filter(team__challenge=challenge, is_hidden=False)
    settled = set(published.values_list("team", flat=True))
    places = zip(challenge.prizes, leaders[: len(challenge.prizes)], strict=False)
    return [
        Winner(rank, prize, standing.team)
        for rank, (prize, standing) in enumerate(places, 1)
        if standing.team_id not in settled
    ]
