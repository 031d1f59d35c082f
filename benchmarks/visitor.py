"""An HTTP client that takes as little as it can of the cores that it shares with the server."""

import json
import time
from http.client import HTTPConnection
from typing import Any

BOUNDARY = "sideband-benchmark"


class Visitor:
    """One kept-alive connection on loopback, for one thread."""

    def __init__(self, port: int, token: str = "", session: str = "") -> None:
        self.connection = HTTPConnection("127.0.0.1", port, timeout=120)
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        if session:
            self.headers["Cookie"] = f"sessionid={session}"

    def get(self, path: str) -> bytes:
        self.connection.request("GET", path, headers=self.headers)
        return self._reply(path, 200)

    def time(self, path: str) -> float:
        start = time.perf_counter()
        self.get(path)
        return time.perf_counter() - start

    def upload(self, slug: str, content: bytes, variant: int) -> int:
        """Send `content` with that many blank lines after it, which makes it a new file."""
        head = (
            f"--{BOUNDARY}\r\n"
            'Content-Disposition: form-data; name="file"; filename="predictions.csv"\r\n\r\n'
        )
        parts = [head.encode(), content, b"\n" * variant + f"\r\n--{BOUNDARY}--\r\n".encode()]
        headers = self.headers | {
            "Content-Type": f"multipart/form-data; boundary={BOUNDARY}",
            "Content-Length": str(sum(map(len, parts))),
        }
        path = f"/api/v1/challenges/{slug}/submissions"
        self.connection.request("POST", path, parts, headers)
        return int(json.loads(self._reply(path, 202))["id"])

    def await_score(self, submission: int, pause: float) -> dict[str, Any]:
        deadline = time.monotonic() + 300
        while time.monotonic() < deadline:
            result: dict[str, Any] = json.loads(self.get(f"/api/v1/submissions/{submission}"))
            if result["status"] == "scored":
                return result
            if result["status"] not in ("queued", "running"):
                raise RuntimeError(f"The benchmark's own file was not scored: {result}")
            time.sleep(pause)
        raise TimeoutError(f"Submission {submission} was not scored in five minutes.")

    def _reply(self, path: str, expected: int) -> bytes:
        response = self.connection.getresponse()
        body = response.read()
        if response.status != expected:
            raise RuntimeError(f"{path} answered {response.status}: {body[:300]!r}")
        return body
