"""Uploads that break off, stall, trickle or are too large."""

import json
import socket
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from http.client import HTTPResponse

from tests.faults.site import API, SQLITE


def raw_upload(site, content):
    request = site.http.build_request("POST", f"{API}/submissions", files={"file": content})
    head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    return f"POST {request.url.path} HTTP/1.1\r\n{head}\r\n".encode() + request.read()


def connect(site):
    return socket.create_connection(("127.0.0.1", site.port), timeout=60)


def reply_on(connection):
    with HTTPResponse(connection) as reply:
        reply.begin()
        return reply.status, json.load(reply)


def test_twenty_stalled_and_twenty_broken_uploads_store_nothing(make_site, stack, new_file):
    site = make_site(stack, SIDEBAND_IDLE_SECONDS="8")
    site.serve()
    request = raw_upload(site, new_file() + b"\n" * (1 << 20))

    with ExitStack() as connections:
        stalled = [connections.enter_context(connect(site)) for _ in range(20)]
        for connection in stalled:
            connection.sendall(request[:-1])
        for twentieths in range(20):
            with connect(site) as broken:
                broken.sendall(request[: 10 + len(request) * twentieths // 20])

        assert "Search for tau" in site.http.get("/c/tau/").text
        site.assert_scored_once(site.upload(new_file()))
        assert {connection.recv(1) for connection in stalled} == {b""}  # The server hung up.

    assert len(site.uploads_in_rows()) == 1
    assert site.stored_uploads() == site.uploads_in_rows()
    assert "Traceback" not in site.output


def test_an_upload_is_timed_by_its_last_byte_capped_and_survives_sigterm(make_site, new_file):
    site = make_site(SQLITE, SIDEBAND_MAX_UPLOAD_MIB="1")
    server = site.serve()
    with connect(site) as connection:
        connection.sendall(raw_upload(site, bytes(2 << 20))[:2000])
        status, body = reply_on(connection)
    assert (status, body["detail"]) == (
        413,
        "The upload is too large: this server takes up to 1.0 MiB.",
    )

    to_the_panel = site.http.post("/admin/new/", files={"file": bytes(2 << 20)})
    assert to_the_panel.headers["Location"].startswith("/accounts/login/")

    request = raw_upload(site, new_file())
    with connect(site) as connection:
        connection.sendall(request[:-1])
        assert site.is_healthy()  # So the earlier connection has been accepted.
        server.popen.terminate()
        time.sleep(0.5)
        last_byte_at = datetime.now(UTC)
        connection.sendall(request[-1:])
        status, body = reply_on(connection)

    assert status == 202
    assert datetime.fromisoformat(body["submitted_at"]) >= last_byte_at
