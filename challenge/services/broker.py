"""Messages that tell workers which row to claim. Losing or doubling one is harmless."""

import logging
from concurrent.futures import ThreadPoolExecutor

from django.db import transaction

from challenge.celery import app
from challenge.models import Work

logger = logging.getLogger(__name__)

# A frozen broker must hold up no request, so requests leave the sending to this thread.
_sender = ThreadPoolExecutor(max_workers=1, thread_name_prefix="publish")


def publish_on_commit(work: Work) -> None:
    transaction.on_commit(lambda: _sender.submit(publish, type(work), work.pk))


def publish(model: type[Work], pk: int) -> bool:
    try:
        app.send_task(model.task, [pk], queue=model.queue, retry=False)
    except Exception as error:  # Each transport has its own family of errors.
        logger.warning("The broker took no message for %s %s: %r", model.__name__, pk, error)
        return False
    return True


def flush() -> None:
    """Wait for the messages that are on their way, before a process ends."""
    _sender.shutdown()


def depth(model: type[Work]) -> int:
    """How many messages wait in a queue. Raises if the broker is down."""
    with app.connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)
        return int(connection.default_channel.queue_declare(model.queue).message_count)
