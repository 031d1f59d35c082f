"""How the installation is doing, for the dashboard and for monitoring."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count, Min, Q, QuerySet
from django.utils import timezone

from challenge.models import PENDING, Challenge, Evaluation, Status, Worker

HEARTBEAT = timedelta(seconds=5)
SILENCE = 4 * HEARTBEAT
SWEEPER = "sweeper"


@dataclass(frozen=True)
class Queue:
    queued: int
    running: int
    rescoring: int
    """Counted apart, and left out of the age, because it is meant to wait."""
    age: timedelta | None
    """How long the oldest upload without a verdict has waited."""


def queue_state(challenge: Challenge | None = None) -> Queue:
    pending = Evaluation.objects.filter(status__in=PENDING)
    if challenge:
        pending = pending.filter(scoring__challenge=challenge)
    rescoring = Q(origin=Evaluation.Origin.RESCORING)
    found = pending.aggregate(
        queued=Count("pk", filter=~rescoring & Q(status=Status.QUEUED)),
        running=Count("pk", filter=~rescoring & Q(status=Status.RUNNING)),
        rescoring=Count("pk", filter=rescoring),
        oldest=Min("queued_at", filter=~rescoring),
    )
    oldest = found.pop("oldest")
    return Queue(**found, age=oldest and timezone.now() - oldest)


def workers_alive(host: str | None = None) -> Counter[str]:
    """Processes heard from lately, by role: `scoring`, `jobs` or `sweeper`."""
    alive = _heard_lately().filter(name__startswith=f"{host}:" if host else "")
    return Counter(alive.values_list("role", flat=True))


def reach_database() -> None:
    """Raises if the database does not answer."""
    _heard_lately().exists()


def _heard_lately() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gte=timezone.now() - SILENCE)
