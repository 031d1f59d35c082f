from functools import partial

import pytest

from challenge.errors import RefusalError
from challenge.models import Post
from challenge.selectors.access import viewer_of
from challenge.services import forum
from challenge.services.accounts import delete_account
from tests.challenge.test_races import at_once
from tests.factories import make_user

pytestmark = pytest.mark.django_db(transaction=True)


def refusals_among(actions):
    return sum(isinstance(outcome, RefusalError) for outcome in at_once(*actions))


def test_parallel_posts_keep_to_the_rate(captain):
    start_topic = partial(forum.start_topic, viewer_of(captain, "tau"), "Title")
    assert refusals_among([partial(start_topic, str(number)) for number in range(12)]) == 7
    assert Post.objects.count() == 5


def test_organisers_who_all_leave_at_once_leave_one_behind(challenge):
    challenge.organisers.add(*(make_user(f"organiser{number}") for number in range(5)))
    leaving = [partial(delete_account, u, erase_writing=True) for u in challenge.organisers.all()]
    assert refusals_among(leaving) == challenge.organisers.count() == 1
