"""Invitations, merges and leaving. No team gains a slot or an entry by any of them."""

from django.contrib.auth.models import User
from django.db.models import Q
from django.shortcuts import get_object_or_404
from django.utils import timezone

from challenge.errors import ConflictError, NotAllowedError, RefusalError
from challenge.models import Challenge, Invitation, Membership, Team, WriteUp
from challenge.selectors.quota import slots_offered, slots_used
from challenge.selectors.teams import captain_of
from challenge.services.locking import locked
from challenge.services.standings import refresh_standings
from challenge.services.teams import create_team, free_name, require_captain, require_team
from challenge.text import fold, printable


def invite(challenge: Challenge, by: User, username: str) -> Invitation:
    """Ask one participant in. If they have submitted on their own, accepting is a merge."""
    with locked(challenge.pk) as challenge:
        team = require_captain(by, challenge)
        name = printable(username).strip()
        invitee = challenge.memberships.filter(user__username__iexact=name).first()
        if invitee is None:
            raise RefusalError("Nobody of that name has joined this challenge. They join first.")
        _check_move(challenge, invitee, team)
        return _ask(team, invitee.user, merging=None)


def propose_merge(challenge: Challenge, by: User, team_name: str) -> Invitation:
    """Ask another team's captain to bring their whole team in."""
    with locked(challenge.pk) as challenge:
        team = require_captain(by, challenge)
        other = challenge.teams.filter(folded_name=fold(team_name)).first()
        if other is None or (captain := captain_of(other)) is None:
            raise RefusalError("No team of that name is in this challenge.")
        _check_merge(challenge, other, team)
        return _ask(team, captain, merging=other)


def accept(challenge: Challenge, user: User, invitation_id: int) -> Team:
    with locked(challenge.pk) as challenge:
        invitation = get_object_or_404(
            user.invitations, team__challenge=challenge, pk=invitation_id
        )
        team, membership = invitation.team, challenge.memberships.get(user=user)
        if invitation.merging:
            if require_captain(user, challenge) != invitation.merging:
                raise ConflictError("You are no longer in the team that was asked to merge.")
            _check_merge(challenge, membership.team, team)
        else:
            _check_move(challenge, membership, team)
        if invitation.merging or _is_alone(membership):
            _merge(challenge, membership.team, team)
        else:
            _move(membership, team)
        team.invitations.filter(user__memberships__team=team).delete()
        return team


def dismiss(challenge: Challenge, user: User, invitation_id: int) -> None:
    """Decline an invitation, or withdraw one that your team sent."""
    with locked(challenge.pk) as challenge:
        mine = Q(user=user) | Q(team=require_team(user, challenge))
        get_object_or_404(Invitation, mine, team__challenge=challenge, pk=invitation_id).delete()


def leave(challenge: Challenge, user: User) -> Team:
    """Go on as a team of one."""
    with locked(challenge.pk) as challenge:
        team = require_team(user, challenge)
        membership = team.memberships.get(user=user)
        _check_season(challenge, team)
        if team.submissions.exists():
            raise NotAllowedError("Nobody can leave a team that has submitted.")
        if _is_alone(membership):
            raise RefusalError("You are already a team of one.")
        own = create_team(challenge, free_name(challenge, user.username))
        _move(membership, own)
        return own


def is_in_season(challenge: Challenge) -> bool:
    """Whether teams may still change."""
    if challenge.merge_deadline and timezone.now() > challenge.merge_deadline:
        return False
    return challenge.phase in (Challenge.Phase.UPCOMING, Challenge.Phase.OPEN)


def _ask(team: Team, user: User, merging: Team | None) -> Invitation:
    return team.invitations.update_or_create(user=user, defaults={"merging": merging})[0]


def _is_alone(membership: Membership) -> bool:
    return membership.team.memberships.count() == 1


def _check_move(challenge: Challenge, membership: Membership, target: Team) -> None:
    if _is_alone(membership):
        _check_merge(challenge, membership.team, target)
        return
    _check_room(challenge, membership.team, target, newcomers=1)
    if membership.team.submissions.exists():
        raise NotAllowedError(
            f"{membership.user} is in a team that has submitted, and nobody can leave one. "
            "Propose a merge with that team instead."
        )


def _check_merge(challenge: Challenge, source: Team, target: Team) -> None:
    _check_room(challenge, source, target, newcomers=source.memberships.count())
    pooled, allowed = slots_used(source, target).count(), slots_offered(challenge, timezone.now())
    if pooled > allowed:
        raise NotAllowedError(
            f"Together you have made {pooled} submissions, and one team could have made only "
            f"{allowed} by now. The allowance grows by {challenge.daily_limit} each day."
        )


def _check_room(challenge: Challenge, source: Team, target: Team, newcomers: int) -> None:
    if source == target:
        raise RefusalError("You are already in the same team.")
    _check_season(challenge, source, target)
    limit = challenge.max_team_size
    if limit and target.memberships.count() + newcomers > limit:
        raise NotAllowedError(f"That would pass this challenge's team size of {limit}.")


def _check_season(challenge: Challenge, *teams: Team) -> None:
    if not is_in_season(challenge):
        raise NotAllowedError("The deadline for changing teams has passed.")
    if any(team.disqualified_for for team in teams):
        raise NotAllowedError("A disqualified team cannot change its members.")


def _move(membership: Membership, target: Team) -> None:
    membership.team, membership.in_team_since = target, timezone.now()
    membership.save()


def _merge(challenge: Challenge, source: Team, target: Team) -> None:
    source.memberships.update(team=target, in_team_since=timezone.now())
    if source.submissions.update(team=target):
        target.submissions.update(is_selected=False)
    # Teams have write-ups only if the challenge closed and was opened again.
    if not WriteUp.objects.filter(team=target).exists():
        WriteUp.objects.filter(team=source).update(team=target)
    source.delete()
    refresh_standings(challenge, target)
