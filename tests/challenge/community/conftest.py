import pytest
from django.test import Client


@pytest.fixture
def browser_of():
    def sign_in(user):
        client = Client()
        client.force_login(user)
        return client

    return sign_in
