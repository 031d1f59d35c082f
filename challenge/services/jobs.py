"""Asking for slow work."""

from typing import Any

from django.utils import timezone

from challenge.models import Challenge, Job
from challenge.services import broker


def request_job(challenge: Challenge, kind: Job.Kind, **arguments: Any) -> Job:
    job = challenge.jobs.create(kind=kind, arguments=arguments, published_at=timezone.now())
    broker.publish_on_commit(job)
    return job
