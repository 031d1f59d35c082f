from django.utils.html import strip_tags

from challenge.models import Evaluation, Split, Status
from tests.factories import SOLUTION


def board(challenge, split=Split.PUBLIC):
    return list(challenge.standings.filter(split=split).values_list("team__name", flat=True))


def log(challenge):
    return list(challenge.acts.order_by("pk").values_list("summary", flat=True))


def fail(submission, **which):
    """End its live evaluation, or the one named, as the sweeper does when it gives up."""
    rows = Evaluation.objects.filter(submission=submission)
    rows.filter(**which or {"pk": submission.live_evaluation_id}).update(
        status=Status.ERROR, attempts=4, errors=["Our workers failed."]
    )


def flipped_solution(folder):
    """The scored rows' labels swapped, so that the least skilled team leads."""
    table = SOLUTION.copy()
    table.loc[table.usage != "control", "label"] ^= 1
    table.to_csv(path := folder / "corrected labels.csv", index=False)
    return path


def words(response):
    """A page's text with its markup and line breaks gone."""
    return " ".join(strip_tags(response.text.replace("><", "> <")).split())
