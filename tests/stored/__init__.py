"""A small backup from each release, and the boards that every later release must show for it."""

from pathlib import Path

FOLDER = Path(__file__).parent
SURVEY = "import json; from tests.stored.survey import survey; print(json.dumps(survey()))"
