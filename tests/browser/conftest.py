import pytest

from tests.browser.chromium import chromium
from tests.installation import Installation


@pytest.fixture
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def site(tmp_path):
    """An installation that is not serving yet."""
    with Installation(tmp_path / "site") as site:
        yield site
