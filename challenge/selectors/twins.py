"""Identical predictions from different teams: a sign of shared work, or of one person twice."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Count, QuerySet

from challenge.models import Challenge, Evaluation, Submission


def with_twins(challenge: Challenge) -> QuerySet[Evaluation]:
    """The live evaluations whose predictions another team has sent too."""
    judged = challenge.scoring.evaluations.exclude(fingerprint="")
    # The index alone finds the few that are repeated at all, so only those need their teams.
    repeated = judged.values("fingerprint").annotate(times=Count("pk")).filter(times__gt=1)
    shared = _sent_by_several(challenge, repeated.values("fingerprint"))
    return judged.filter(fingerprint__in=shared, submission__team__isnull=False)


def flagged_among(challenge: Challenge, submissions: Iterable[Submission]) -> set[int]:
    """The ids of those submissions that have a twin."""
    prints = {s.pk: s.evaluation.fingerprint for s in submissions if s.team_id}
    shared = set(_sent_by_several(challenge, set(prints.values()) - {""}))
    return {pk for pk, fingerprint in prints.items() if fingerprint in shared}


def twins_of(submission: Submission) -> QuerySet[Submission]:
    """Other teams' submissions with the same predictions, the earliest first."""
    evaluation = submission.evaluation
    if not (evaluation.fingerprint and submission.team_id):
        return Submission.objects.none()
    same = Submission.objects.filter(
        live_evaluation__scoring=evaluation.scoring_id,
        live_evaluation__fingerprint=evaluation.fingerprint,
        team__isnull=False,
    )
    return same.exclude(team=submission.team_id).select_related("team").order_by("submitted_at")


def _sent_by_several(challenge: Challenge, fingerprints: Iterable[Any]) -> QuerySet[Any, str]:
    judged = challenge.scoring.evaluations.filter(fingerprint__in=fingerprints)
    teams = judged.values("fingerprint").annotate(teams=Count("submission__team", distinct=True))
    return teams.filter(teams__gt=1).values_list("fingerprint", flat=True)
