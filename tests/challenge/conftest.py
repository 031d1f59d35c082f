import pytest
from django.core.cache import caches

from tests.factories import make_challenge, make_participant, make_user


@pytest.fixture(autouse=True)
def _empty_cache():
    caches["boards"].clear()


@pytest.fixture
def organiser(db):
    return make_user("organiser", is_staff=True)


@pytest.fixture
def challenge(organiser, tmp_path):
    return make_challenge(tmp_path, by=organiser)


@pytest.fixture
def captain(challenge):
    return make_participant(challenge, "captain")


@pytest.fixture
def rival(challenge):
    return make_participant(challenge, "rival")
