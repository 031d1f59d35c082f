"""How many uploads a team has used, and has left."""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from django.db.models import QuerySet

from challenge.models import Challenge, Evaluation, Status, Team


@dataclass(frozen=True)
class Quota:
    limit: int
    used: int
    renews_at: datetime

    @property
    def left(self) -> int:
        return max(self.limit - self.used, 0)  # A merge can pool more than the limit.


def daily_quota(challenge: Challenge, team: Team, moment: datetime) -> Quota:
    midnight = datetime.combine(moment.astimezone(UTC).date(), time.min, UTC)
    renews_at = midnight + timedelta(days=1)
    used = slots_used(team).filter(
        submission__submitted_at__gte=midnight, submission__submitted_at__lt=renews_at
    )
    return Quota(challenge.daily_limit, used.count(), renews_at)


def slots_used(*teams: Team) -> QuerySet[Evaluation]:
    """An upload's first verdict decides; hiding, retrying and rescoring change nothing."""
    return Evaluation.objects.filter(
        submission__team__in=teams, origin=Evaluation.Origin.UPLOAD
    ).exclude(status__in=[Status.INVALID, Status.ERROR])


def slots_offered(challenge: Challenge, moment: datetime) -> int:
    """The most that one team could have sent by then."""
    start = max(filter(None, [challenge.opens, challenge.published_at, challenge.created_at]))
    days = (moment.astimezone(UTC).date() - start.astimezone(UTC).date()).days + 1
    return challenge.daily_limit * max(days, 0)
