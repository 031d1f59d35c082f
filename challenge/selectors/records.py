"""When the best public score rose."""

from collections.abc import Iterable
from datetime import datetime
from itertools import zip_longest

from django.db.models import QuerySet

from challenge.models import Challenge, Split
from challenge.selectors.ranking import ranked_evaluations

MOST_PERIODS = 16

Record = tuple[datetime, float]


def public_records(challenge: Challenge) -> list[Record]:
    """Unrounded, oldest first, and without reading every entry.

    Each line of the board is an entry, so from its moment on no lower score is a record. That
    cuts the history into periods, in most of which only a few teams can have set one.
    """
    standings = challenge.standings.filter(split=Split.PUBLIC).order_by()
    floors = _rising(standings.values_list("submitted_at", "score"))
    if not floors:
        return []
    floors = floors[:: 1 + len(floors) // MOST_PERIODS]
    starts = [start for start, _ in floors]

    def entries(before: datetime | None, **conditions: object) -> QuerySet:
        found = ranked_evaluations(challenge.scoring).filter(
            submission__challenge=challenge, **conditions
        )
        if before:
            found = found.filter(submission__submitted_at__lt=before)
        return found.values_list("submission__submitted_at", "public")

    periods = (
        entries(
            end,
            submission__submitted_at__gte=start,
            submission__team__in=standings.filter(score__gte=floor).values("team"),
            public__gte=floor,
        )
        for (start, floor), end in zip_longest(floors, starts[1:])
    )
    return _rising(entries(starts[0]).union(*periods, all=True))


def _rising(entries: Iterable[Record]) -> list[Record]:
    records: list[Record] = []
    for moment, score in sorted(entries):
        if not records or score > records[-1][1]:
            records.append((moment, score))
    return records
