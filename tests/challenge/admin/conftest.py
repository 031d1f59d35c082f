import pytest
from django.test import Client


@pytest.fixture
def panel(organiser):
    """The organiser's browser."""
    client = Client()
    client.force_login(organiser)
    return client
