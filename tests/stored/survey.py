import hashlib

from django.test import Client

from challenge import storage
from challenge.models import Challenge, Submission


def survey():
    """What must survive, in a form that does not change when the API gains a field."""
    boards = {}
    for challenge in Challenge.objects.order_by("slug"):
        for split in ["public", "private"] if challenge.is_unblinded else ["public"]:
            path = f"/api/v1/challenges/{challenge.slug}/leaderboard?split={split}"
            lines = Client(SERVER_NAME="localhost").get(path).json()["items"]
            boards[f"{challenge.slug} {split}"] = [
                [x["rank"], x["team"], x["score"]] for x in lines
            ]
    uploads = [
        [
            submission.submitted_at.isoformat(),
            hashlib.sha256(storage.read_compressed(str(submission.file))).hexdigest(),
            submission.evaluation.status,
            submission.evaluation.private,
        ]
        for submission in Submission.objects.order_by("pk")
    ]
    return {"boards": boards, "uploads": uploads}
