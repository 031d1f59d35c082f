from datetime import timedelta

import pytest
import time_machine
from django.http import Http404
from django.utils import timezone

from challenge.errors import ConflictError, NotAllowedError, RefusalError
from challenge.models import Challenge, WriteUp
from challenge.selectors.access import team_of, viewer_of
from challenge.selectors.boards import Board
from challenge.selectors.quota import daily_quota
from challenge.selectors.teams import members_of
from challenge.services import evaluations, regrouping, teams, users
from challenge.services.selection import choose_final_entries
from tests.factories import close, enter, make_participant, make_user, predictions, upload


@pytest.fixture(autouse=True)
def _far_from_midnight():
    with time_machine.travel(timezone.now().replace(hour=12)):
        yield


def amend(challenge, **rules):
    Challenge.objects.filter(pk=challenge.pk).update(**rules)
    challenge.refresh_from_db()


def recruit(challenge, captain, user):
    invitation = regrouping.invite(challenge, captain, user.username)
    return regrouping.accept(challenge, user, invitation.pk)


def test_joining_needs_the_rules_and_is_the_same_twice(challenge):
    user = make_user("newcomer")
    with pytest.raises(RefusalError, match="rules"):
        teams.join(challenge, user, accept_rules=False)
    team = teams.join(challenge, user, accept_rules=True)
    assert teams.join(challenge, user, accept_rules=True, team_name="Other") == team
    assert team.name == "newcomer"


def test_names_differ_in_more_than_case_or_width(challenge, captain, rival):
    teams.rename(challenge, captain, "  Tau   Lepton ")
    for name in ("tau lepton", "Ｔａｕ Lepton", "Tau\u200b Lepton"):
        with pytest.raises(ConflictError):
            teams.rename(challenge, rival, name)


def test_a_default_name_that_is_taken_gets_a_number(challenge, captain):
    teams.rename(challenge, captain, "Newcomer")
    assert team_of(make_participant(challenge, "newcomer"), challenge).name == "newcomer 2"


def test_a_new_name_is_on_the_board_at_once(challenge, captain):
    enter(challenge, captain, predictions())
    before = viewer_of(captain, "tau").challenge.board_version
    teams.rename(challenge, captain, "Dimuon")
    viewer = viewer_of(captain, "tau")
    assert viewer.challenge.board_version != before
    assert Board(viewer).lines()[0]["team"] == "Dimuon"


def test_a_merge_pools_entries_and_quota_and_clears_the_picks(challenge, captain, rival):
    own = enter(challenge, captain, predictions(1))
    best = enter(challenge, rival, predictions(2))
    choose_final_entries(challenge, captain, [own.pk])
    choose_final_entries(challenge, rival, [best.pk])

    team = recruit(challenge, captain, rival)

    assert members_of(team) == [captain, rival]
    assert daily_quota(challenge, team, timezone.now()).used == 2
    assert not team.submissions.filter(is_selected=True).exists()
    assert list(challenge.standings.values_list("team", "submission", "entries")) == [
        (team.pk, best.pk, 2)
    ]


def test_a_file_that_is_scored_after_a_merge_counts_for_the_new_team(challenge, captain, rival):
    pending = upload(challenge, rival, predictions())
    team = recruit(challenge, captain, rival)
    evaluations.evaluate(pending.evaluation.pk)
    assert challenge.standings.get().team == team


def test_a_merge_waits_until_one_team_could_have_sent_as_much(challenge, captain, rival):
    amend(challenge, daily_limit=2, created_at=timezone.now(), published_at=timezone.now())
    invitation = regrouping.propose_merge(challenge, captain, "RIVAL")
    for skill, user in enumerate([captain, captain, rival]):
        upload(challenge, user, predictions(skill))

    with pytest.raises(NotAllowedError, match=r"made 3 submissions.* only 2"):
        regrouping.accept(challenge, rival, invitation.pk)
    with time_machine.travel(timezone.now() + timedelta(days=1)):
        assert regrouping.accept(challenge, rival, invitation.pk).submissions.count() == 3


def test_nobody_leaves_a_team_that_has_submitted(challenge, captain, rival):
    third = make_participant(challenge, "third")
    recruit(challenge, captain, rival)
    poaching = regrouping.invite(challenge, third, "rival")
    upload(challenge, captain, predictions())

    with pytest.raises(NotAllowedError, match="has submitted"):
        regrouping.leave(challenge, rival)
    with pytest.raises(NotAllowedError, match="has submitted"):
        regrouping.accept(challenge, rival, poaching.pk)


def test_before_submitting_one_may_leave_or_move(challenge, captain, rival):
    third = make_participant(challenge, "third")
    recruit(challenge, captain, rival)
    assert members_of(recruit(challenge, third, rival)) == [third, rival]
    assert members_of(regrouping.leave(challenge, rival)) == [rival]
    assert members_of(team_of(captain, challenge)) == [captain]


def test_a_whole_team_merges_only_within_the_size_limit(challenge, captain, rival):
    third = make_participant(challenge, "third")
    recruit(challenge, rival, third)
    invitation = regrouping.propose_merge(challenge, captain, "rival")
    amend(challenge, max_team_size=2)
    with pytest.raises(NotAllowedError, match="team size of 2"):
        regrouping.accept(challenge, rival, invitation.pk)
    amend(challenge, max_team_size=3)
    team = regrouping.accept(challenge, rival, invitation.pk)
    assert members_of(team) == [captain, rival, third]


def test_only_the_captain_invites_and_only_the_invitee_accepts(challenge, captain, rival):
    third = make_participant(challenge, "third")
    recruit(challenge, captain, rival)
    with pytest.raises(NotAllowedError, match="captain"):
        regrouping.invite(challenge, rival, "third")
    invitation = regrouping.invite(challenge, captain, "third")
    with pytest.raises(Http404):
        regrouping.accept(challenge, captain, invitation.pk)
    regrouping.dismiss(challenge, third, invitation.pk)
    assert not third.invitations.exists()


def test_teams_are_fixed_after_the_merge_deadline(challenge, captain, rival):
    invitation = regrouping.invite(challenge, captain, "rival")
    amend(challenge, merge_deadline=timezone.now() - timedelta(seconds=1))
    with pytest.raises(NotAllowedError, match="deadline"):
        regrouping.accept(challenge, rival, invitation.pk)


def test_picks_are_own_valid_few_and_made_before_the_close(challenge, captain, rival):
    own = [enter(challenge, captain, predictions(skill)).pk for skill in (1, 2, 3)]
    rejected = enter(challenge, captain, predictions(cheat="mass")).pk
    foreign = enter(challenge, rival, predictions()).pk

    for picks in (own, [rejected], [foreign]):
        with pytest.raises(RefusalError):
            choose_final_entries(challenge, captain, picks)
    choose_final_entries(challenge, captain, own[:2])
    choose_final_entries(challenge, captain, own[1:])
    close(challenge)
    with pytest.raises(NotAllowedError):
        choose_final_entries(challenge, captain, [])
    picked = challenge.submissions.filter(is_selected=True).order_by("pk")
    assert [submission.pk for submission in picked] == own[1:]


def test_a_new_superuser_leaves_their_team_before_it_submits(challenge, organiser, captain, rival):
    team = recruit(challenge, captain, rival)
    users.set_roles(rival, organiser, is_active=True, is_staff=False, is_superuser=True)
    assert members_of(team) == [captain]


def test_a_write_up_from_before_a_reopening_survives_a_merge(challenge, captain, rival):
    WriteUp.objects.create(team=team_of(rival, challenge), title="Boosted trees")
    assert recruit(challenge, captain, rival).write_up.title == "Boosted trees"
