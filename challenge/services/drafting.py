"""Storing an organiser's files before any row names them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from challenge import storage
from challenge.errors import RefusalError
from challenge.models import Scoring
from evaluator.folder import TABLE_SUFFIXES

if TYPE_CHECKING:
    from evaluator.scoring import Challenge as Judge

Store = Callable[[str, Path], str]


@contextmanager
def storing() -> Iterator[Store]:
    """Gives `store(folder, path)`. A refusal in the block removes all that it has stored."""
    names = []

    def store(folder: str, path: Path) -> str:
        with path.open("rb") as file:
            names.append(storage.store(folder, file))
        return names[-1]

    try:
        yield store
    except RefusalError:  # After any other error the commit may have happened, so the files stay.
        for name in names:
            storage.discard(name)
        raise


def draft_scoring(judge: "Judge", stored: str, filename: str) -> Scoring:
    """An unsaved scoring. `filename` tells the format of the solution that is `stored`."""
    suffix = next((s for s in TABLE_SUFFIXES if filename.lower().endswith(s)), ".csv")
    return Scoring(
        spec=judge.spec.to_dict(),
        description=judge.describe(),
        solution=stored,
        solution_name=f"solution{suffix}",
    )
