"""Background work that an organiser asks for by hand."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.utils import timezone

from challenge.errors import ConflictError
from challenge.models import PENDING, Challenge, Job, Status
from challenge.services import leases
from challenge.services.jobs import request_job
from challenge.services.locking import locked
from challenge.services.log import record_act
from evaluator.baselines import MODELS


def request_baselines(
    challenge: Challenge, by: User | None, names: Iterable[str], *, tune: bool = False
) -> list[str]:
    """Queue each model that is not already in training, and return their names."""
    with locked(challenge.pk) as challenge:
        if not challenge.data_files.filter(name__startswith="training.").exists():
            raise ConflictError("Baselines need data/training, and this challenge has none.")
        running = challenge.jobs.filter(kind=Job.Kind.BASELINE, status__in=PENDING)
        busy = {job.arguments["name"] for job in running}
        if not (fresh := [name for name in names if name not in busy]):
            raise ConflictError("That is already in training.")
        for name in fresh:
            request_job(challenge, Job.Kind.BASELINE, name=name, tune=tune and MODELS[name].tunable)
        record_act(challenge, by, f"Asked for the baselines {', '.join(fresh)}")
        return fresh


def retry_job(job: Job, by: User | None) -> None:
    with locked(job.challenge_id) as challenge:
        failed = challenge.jobs.filter(pk=job.pk, status=Status.ERROR)
        if not leases.requeue(failed, attempts=0, errors=[], queued_at=timezone.now()):
            raise ConflictError("That job has not failed.")
        record_act(challenge, by, f"Retried {job}")
