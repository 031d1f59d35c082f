import httpx
import pytest

from evaluator.client import Client, ServerError


@pytest.mark.parametrize(
    ("split", "reason"), [("private", "once the challenge is unblinded"), ("public", "Not found")]
)
def test_a_missing_board_is_explained(monkeypatch, split, reason):
    monkeypatch.setattr(
        httpx.Client, "send", lambda _, request, **options: httpx.Response(404, request=request)
    )
    with Client("http://127.0.0.1") as client, pytest.raises(ServerError, match=reason):
        client.leaderboard("tau", split)
