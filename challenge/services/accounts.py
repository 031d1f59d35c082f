"""Deleting an account. The person goes; what their teams did in a competition stays."""

import re
from contextlib import ExitStack

from allauth.account.models import EmailAddress
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Lower

from challenge.errors import ConflictError
from challenge.models import Challenge, Guest, Team, WriteUp
from challenge.selectors.accounts import obstacle_to_deleting
from challenge.services import forum, write_ups
from challenge.services.locking import locked
from challenge.services.standings import mark_boards_changed
from challenge.services.teams import free_name, remember_addresses, set_name
from challenge.text import fold


@transaction.atomic
def delete_account(user: User, *, erase_writing: bool) -> None:
    """Submissions and used quota stay with the team, and the address cannot enter again.

    Posts and write-ups stay without a name, as others build on them, unless `erase_writing`.
    """
    involved = Q(pk__in=user.memberships.values("challenge")) | Q(pk__in=user.organised.all())
    with ExitStack() as locks:
        # Always in one order, so that two deletions cannot deadlock.
        ids = Challenge.objects.filter(involved).order_by("pk").values_list("pk", flat=True)
        challenges = [locks.enter_context(locked(pk)) for pk in ids]
        if obstacle := obstacle_to_deleting(user):
            raise ConflictError(obstacle)
        for challenge in challenges:
            if team := challenge.teams.filter(memberships__user=user).first():
                _leave_for_good(challenge, team, user)
                if erase_writing:
                    for write_up in WriteUp.objects.filter(team=team.pk, team__memberships=None):
                        write_ups.remove(write_up)
        if erase_writing:
            forum.erase_all_by(user)
        addresses = EmailAddress.objects.filter(user=user, verified=True)
        Guest.objects.filter(email__in=addresses.values(lower=Lower("email"))).delete()
        user.delete()


def _leave_for_good(challenge: Challenge, team: Team, user: User) -> None:
    remember_addresses(user, challenge)
    team.memberships.filter(user=user).delete()
    if not team.memberships.exists():
        if not team.submissions.exists():
            Team.objects.filter(pk=team.pk).delete()
            return
        team.invitations.all().delete()  # Accepting one would inherit the team's entries.
    if re.search(rf"(?<!\w){re.escape(fold(user.username))}(?!\w)", team.folded_name):
        set_name(team, free_name(challenge, f"Team {team.pk}"))
    mark_boards_changed(challenge)
