"""waitress, which holds a request until it is whole, so that slow senders occupy no thread."""

import gc
import resource
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import reverse
from django.utils import timezone
from waitress import create_server, wasyncore
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.task import ThreadedTaskDispatcher, WSGITask

from challenge.errors import ConflictError, RefusalError
from challenge.uploads import LARGE_BODY, RECEIVED_AT, REFUSAL, largest_body, no_room, too_large

CONNECTIONS = 900
PAGE_THREADS = 8
UPLOAD_THREADS = 3
SECONDS_TO_FINISH = 5


def bind(host: str, port: int) -> socket.socket:
    """A socket that has the port, but refuses connections until `serve` is ready for them."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except (OSError, OverflowError) as error:
        listener.close()
        cause = getattr(error, "strerror", error)
        raise ConflictError(
            f"Cannot listen on port {port} of {host}: {cause}. Choose another with --port."
        ) from None
    return listener


def serve(listener: socket.socket) -> None:
    """Answer requests until SIGTERM or Ctrl-C, and then finish those that have arrived."""
    application = get_wsgi_application()
    reverse("healthz")  # Imports every view now, which the first visitor would otherwise wait for.
    gc.freeze()  # Spares each full collection a walk through all that was just imported.
    sys.setswitchinterval(0.001)  # The thread that reads sockets needs many short turns.
    _allow_open_files(
        4 * CONNECTIONS
    )  # Each has a socket, and may have a body and a reply on disk.
    channels: dict[int, Any] = {}
    server = create_server(
        application,
        map=channels,
        _dispatcher=_Lanes(),
        sockets=[listener],
        ident="",
        max_request_body_size=sys.maxsize,  # The parser has a limit for each route.
        max_request_header_size=64 << 10,
        recv_bytes=256 << 10,
        connection_limit=CONNECTIONS,
        asyncore_use_poll=True,
        channel_timeout=settings.SIDEBAND_IDLE_SECONDS,
        cleanup_interval=1,
        **_proxy_options(),
    )
    server.channel_class = _Channel

    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    while not stopping.is_set():
        wasyncore.poll2(0.2, channels)
    server.accepting = False
    deadline = time.monotonic() + SECONDS_TO_FINISH
    while time.monotonic() < deadline and any(
        channel.request or channel.requests or channel.writable()
        for channel in server.active_channels.values()
    ):
        wasyncore.poll2(0.05, channels)


def _allow_open_files(number: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(number, hard)), hard))


def _proxy_options() -> dict[str, Any]:
    if not settings.SIDEBAND_TRUSTED_PROXY:
        return {}
    return {
        "trusted_proxy": settings.SIDEBAND_TRUSTED_PROXY,
        "trusted_proxy_headers": {"x-forwarded-for", "x-forwarded-proto"},
    }


class _Lanes:
    """Uploads queue for threads of their own, so that no page waits behind a deadline's rush."""

    def __init__(self) -> None:
        self.pages, self.uploads = ThreadedTaskDispatcher(), ThreadedTaskDispatcher()
        self.pages.set_thread_count(PAGE_THREADS)
        self.uploads.set_thread_count(UPLOAD_THREADS)

    def add_task(self, channel: HTTPChannel) -> None:
        is_upload = channel.requests[0].body_bytes_received > LARGE_BODY
        (self.uploads if is_upload else self.pages).add_task(channel)


class _Parser(HTTPRequestParser):
    """Stamps a request, and leaves it to the site to word the refusal of a body."""

    received_at: datetime | None = None
    refusal: RefusalError | None = None

    def received(self, data: bytes) -> int:
        consumed = super().received(data)
        limit = largest_body(self.path)
        if max(self.content_length, self.body_bytes_received) > limit:
            self.refusal = too_large(limit)
            self.headers["CONNECTION"] = "close"  # The rest of the body is not another request.
            self.completed = self.connection_close = True
        if self.completed:
            self.received_at = timezone.now()
        return consumed

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            self.body_rcv.buf = _Body(self.body_rcv.buf, self)


class _Body:
    """A buffer that survives a full disk, since a client hears no reply until it has sent all."""

    def __init__(self, buffer: Any, request: _Parser) -> None:
        self.buffer, self.request = buffer, request

    def append(self, data: bytes) -> None:
        if self.request.refusal:
            return
        try:
            self.buffer.append(data)
        except OSError:
            self.request.refusal = no_room()
            self.close()

    def __len__(self) -> int:
        return len(self.buffer)

    def getfile(self) -> Any:
        return self.buffer.getfile()

    def close(self) -> None:
        with suppress(OSError):  # Closing flushes, which fails again on a full disk.
            self.buffer.close()


class _Task(WSGITask):
    def get_environment(self) -> dict[str, Any]:
        environ = super().get_environment()
        environ[RECEIVED_AT] = self.request.received_at
        environ[REFUSAL] = self.request.refusal
        return environ


class _Channel(HTTPChannel):
    parser_class = _Parser
    task_class = _Task
    _is_sending = False

    def writable(self) -> bool:
        """While a request's own thread sends, the socket loop would only spin and hold it up."""
        return not self._is_sending and bool(super().writable())

    def _flush_some(self, do_close: bool = True) -> bool:
        self._is_sending = True
        try:
            return bool(super()._flush_some(do_close))
        finally:
            self._is_sending = False
