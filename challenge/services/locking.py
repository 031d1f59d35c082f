"""One lock per challenge orders every change to its teams, quota and boards."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from challenge.models import Challenge


@contextmanager
def locked(challenge_id: int) -> Iterator[Challenge]:
    """A transaction in which the challenge is current and nobody else changes it.

    Keep it short: no scoring and no storage. On SQLite, beginning the transaction is the lock.
    """
    with transaction.atomic():
        challenges = Challenge.objects.select_for_update(no_key=True).defer("audit")
        yield challenges.get(pk=challenge_id)
