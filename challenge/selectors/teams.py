"""Who is in a team, and who is asked to join it."""

from django.contrib.auth.models import User
from django.db.models import QuerySet

from challenge.models import Challenge, Invitation, Team


def members_of(team: Team) -> list[User]:
    """The captain first."""
    return [membership.user for membership in team.memberships.select_related("user")]


def captain_of(team: Team) -> User | None:
    return next(iter(members_of(team)), None)


def invitations_to(user: User, challenge: Challenge) -> QuerySet[Invitation]:
    invitations = user.invitations.filter(team__challenge=challenge)
    return invitations.select_related("team", "merging").order_by("pk")


def invitations_from(team: Team) -> QuerySet[Invitation]:
    return team.invitations.select_related("user", "merging").order_by("pk")
