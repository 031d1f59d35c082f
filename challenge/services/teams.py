"""Joining a challenge, and a team's name."""

import hashlib
from itertools import count

from allauth.account.models import EmailAddress
from django.contrib.auth.models import User

from challenge.errors import ConflictError, NotAllowedError, RefusalError
from challenge.models import Challenge, Entrant, Team
from challenge.selectors.access import organises, team_of
from challenge.selectors.teams import captain_of
from challenge.services.locking import locked
from challenge.services.standings import mark_boards_changed
from challenge.text import fold, one_line


def join(
    challenge: Challenge, user: User, *, accept_rules: bool, team_name: str = ""
) -> Team | None:
    """Enter as a team of one; joining again changes nothing. Organisers need no team."""
    if not accept_rules:
        raise RefusalError("Accept the challenge's rules to join it.")
    with locked(challenge.pk) as challenge:
        if organises(user, challenge):
            return None
        if team := team_of(user, challenge):
            return team
        taken = challenge.entrants.filter(address_sha256__in=_address_hashes(user, challenge))
        if taken.exclude(user=user).exists():
            raise NotAllowedError(
                "Your email address has entered this challenge with another account, "
                "perhaps a deleted one, and cannot enter again."
            )
        remember_addresses(user, challenge)
        team = create_team(challenge, team_name.strip() or free_name(challenge, user.username))
        team.memberships.create(challenge=challenge, user=user)
        return team


def rename(challenge: Challenge, user: User, name: str) -> Team:
    with locked(challenge.pk) as challenge:
        team = require_captain(user, challenge)
        if challenge.finalised_at:
            raise NotAllowedError("The standings are final, and so are the names in them.")
        set_name(team, name)
        mark_boards_changed(challenge)
        return team


def create_team(challenge: Challenge, name: str) -> Team:
    team = Team(challenge=challenge)
    set_name(team, name)
    return team


def set_name(team: Team, name: str) -> None:
    team.name = one_line(name, what="team name", longest=Team.LONGEST_NAME)
    team.folded_name = fold(team.name)
    if not team.name:
        raise RefusalError("A team needs a name.")
    namesakes = Team.objects.filter(challenge=team.challenge_id, folded_name=team.folded_name)
    if namesakes.exclude(pk=team.pk).exists():
        raise ConflictError("Another team has that name.")
    team.save()


def free_name(challenge: Challenge, wish: str) -> str:
    wish = wish[: Team.LONGEST_NAME - 8]
    names = (wish if number == 1 else f"{wish} {number}" for number in count(1))
    return next(n for n in names if not challenge.teams.filter(folded_name=fold(n)).exists())


def require_team(user: User, challenge: Challenge) -> Team:
    if (team := team_of(user, challenge)) is None:
        raise NotAllowedError("Join the challenge and accept its rules first.")
    return team


def require_captain(user: User, challenge: Challenge) -> Team:
    team = require_team(user, challenge)
    if (captain := captain_of(team)) != user:
        raise NotAllowedError(f"Only the team's captain, {captain}, can do that.")
    return team


def remember_addresses(user: User, challenge: Challenge) -> None:
    """So that a new account with the same address cannot start again with fresh quota."""
    entrants = [
        Entrant(challenge=challenge, address_sha256=address, user=user)
        for address in _address_hashes(user, challenge)
    ]
    Entrant.objects.bulk_create(entrants, ignore_conflicts=True)


def _address_hashes(user: User, challenge: Challenge) -> set[str]:
    verified = EmailAddress.objects.filter(user=user, verified=True).values_list("email", flat=True)
    return {
        hashlib.sha256(f"{challenge.slug}:{address.lower()}".encode()).hexdigest()
        for address in [user.email, *verified]
        if address
    }
