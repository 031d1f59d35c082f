"""Fill an installation with scored entries, for timing.

    python -m benchmarks.populate SLUG --teams 1785 --submissions 35772

The scores are random numbers, and every entry points at one stored file. Use it on a scratch
installation only: it cannot be undone.
"""

import hashlib
import io
import os
import uuid
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import django
import numpy as np
import typer

if TYPE_CHECKING:
    from challenge.models import Challenge, Team

DESCRIPTION = "Generated for timing"
BATCH = 5000


def main(
    slug: str,
    teams: Annotated[int, typer.Option(min=1)] = 1785,
    submissions: Annotated[int, typer.Option(min=0)] = 35_772,
    seed: int = 0,
) -> None:
    os.environ.setdefault("SIDEBAND_HOME", str(Path(__file__).parents[1] / ".sideband"))
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "challenge.settings")
    django.setup()
    from challenge.models import Challenge

    challenge = Challenge.objects.filter(slug=slug).first()
    if challenge is None:
        raise typer.BadParameter("there is no such challenge in SIDEBAND_HOME", param_hint="SLUG")
    populate(challenge, teams, submissions, seed)
    typer.echo(f"Added {teams:,} teams and {submissions:,} scored entries to {slug}.")


def populate(challenge: "Challenge", teams: int, submissions: int, seed: int = 0) -> None:
    from django.db import connection

    from challenge.services.locking import locked
    from challenge.services.standings import refresh_standings

    with locked(challenge.pk) as challenge:
        _add_entries(challenge, _add_teams(challenge, teams), submissions, seed)
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")  # As a database that grew over months would have done.
        refresh_standings(challenge)


def _add_teams(challenge: "Challenge", count: int) -> list["Team"]:
    from django.contrib.auth.models import User

    from challenge.models import Membership, Team

    run = uuid.uuid4().hex[:6]
    names = [f"team-{run}-{number}" for number in range(count)]
    users = User.objects.bulk_create(User(username=name, password="!") for name in names)
    teams = Team.objects.bulk_create(
        Team(challenge=challenge, name=name, folded_name=name) for name in names
    )
    Membership.objects.bulk_create(
        Membership(challenge=challenge, user=user, team=team)
        for user, team in zip(users, teams, strict=True)
    )
    return teams


def _add_entries(challenge: "Challenge", teams: list["Team"], count: int, seed: int) -> None:
    from django.db.models import OuterRef, Subquery
    from django.utils import timezone

    from challenge import storage
    from challenge.models import Evaluation, Status, Submission
    from challenge.services.evaluations import judge_for

    rng = np.random.default_rng(seed)
    judge = judge_for(challenge.scoring.pk)
    ids = judge.solution.ids
    rows = map("{},{:.6f}\n".format, ids.tolist(), rng.random(len(ids)).tolist())
    content = ("id,prediction\n" + "".join(rows)).encode()
    stored = storage.store_compressed("submissions", io.BytesIO(content), len(content))
    sha256, model = hashlib.sha256(content).hexdigest(), judge.diagnose(content)

    # Every team enters once, and a few teams enter very often, as on a real board.
    keenness = rng.lognormal(size=len(teams))
    repeats = rng.choice(len(teams), max(count - len(teams), 0), p=keenness / keenness.sum())
    owners = rng.permutation(np.concatenate([np.arange(len(teams))[:count], repeats]))
    skill = rng.normal(3.0, 0.3, len(teams))[owners] - rng.exponential(0.2, count)
    public, private = np.abs(skill + rng.normal(0, [[0.08], [0.04]], (2, count)))
    yesterday = timezone.now() - timedelta(days=1)
    moments = [
        yesterday - timedelta(days=days) for days in np.sort(rng.uniform(0, 125, count))[::-1]
    ]
    users = dict(challenge.memberships.values_list("team", "user"))

    for start in range(0, count, BATCH):
        batch = range(start, min(start + BATCH, count))
        entries = Submission.objects.bulk_create(
            Submission(
                challenge=challenge,
                team=teams[owners[i]],
                user_id=users[teams[owners[i]].pk],
                kind=Submission.Kind.ENTRY,
                submitted_at=moments[i],
                file=stored,
                filename="predictions.csv",
                size=len(content),
                sha256=sha256,
                description=DESCRIPTION,
            )
            for i in batch
        )
        Evaluation.objects.bulk_create(
            Evaluation(
                submission=entry,
                scoring_id=challenge.live_scoring_id,
                origin=Evaluation.Origin.UPLOAD,
                status=Status.SCORED,
                attempts=1,
                queued_at=moments[i],
                finished_at=moments[i],
                public=public[i],
                public_error=0.08,
                private=private[i],
                private_error=0.04,
                checks=model.to_dict()["checks"],
                diagnostics=model.diagnostics,
                fingerprint=uuid.uuid4().hex,
            )
            for i, entry in zip(batch, entries, strict=True)
        )
    own = Evaluation.objects.filter(submission=OuterRef("pk")).values("pk")
    challenge.submissions.filter(live_evaluation=None).update(live_evaluation=Subquery(own))


if __name__ == "__main__":
    typer.run(main)
