"""Reading a page as its visitor does."""

import html
import re

from django.core.files.base import ContentFile
from django.test import Client


def visitor(user=None, **options):
    client = Client(**options)
    if user:
        client.force_login(user)
    return client


def text_of(response, status=200):
    assert response.status_code == status
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", response.text)).split())


def names_on_board(response):
    """Teams and baselines, from the top."""
    return re.findall(r'<th scope="row"><(?:bdi|a) [^>]+>([^<]+)', response.text)


def post_file(client, content, name="predictions.csv", slug="tau", **fields):
    return client.post(f"/c/{slug}/submit/", {"file": ContentFile(content, name=name), **fields})


def poll(client, response):
    """What the page's live part asks next."""
    url, digest = re.search(
        r'id="live" hx-get="(.+?)".+"X-Showing": "(\w+)"', response.text
    ).groups()
    return client.get(html.unescape(url), headers={"X-Showing": digest})
