"""Signs of life. They inform operators; no work depends on them."""

import os
import socket
from contextlib import suppress

from django.utils import timezone

from challenge.errors import DATABASE_DOWN
from challenge.models import Worker
from challenge.selectors.health import SILENCE


def check_in(role: str) -> None:
    with suppress(*DATABASE_DOWN):
        Worker.objects.bulk_create(
            [Worker(name=_name(), role=role, seen_at=timezone.now())],
            update_conflicts=True,
            unique_fields=["name"],
            update_fields=["role", "seen_at"],
        )


def check_out() -> None:
    with suppress(*DATABASE_DOWN):
        Worker.objects.filter(name=_name()).delete()


def forget_the_silent() -> None:
    Worker.objects.filter(seen_at__lt=timezone.now() - SILENCE).delete()


def _name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"
