"""Writes this release's stored installation. Once a release is out, its files never change.

python -m tests.stored.make
"""

import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.installation import ROOT, Installation

FILL = """
import json, tempfile
from pathlib import Path
from tests.stored import history
from tests.stored.survey import survey
with tempfile.TemporaryDirectory() as scratch:
    history.play(Path(scratch))
print(json.dumps(survey(), indent=1))
"""


def main():
    stem = Path(__file__).parent / version("sideband")
    archive, expected = Path(f"{stem}.zip"), Path(f"{stem}.json")
    with tempfile.TemporaryDirectory() as scratch, Installation(scratch, DATABASE_URL="") as site:
        site.env["PYTHONPATH"] = str(ROOT)
        expected.write_text(site.python(FILL) + "\n")
        archive.unlink(missing_ok=True)
        print(site.manage("backup", archive))


if __name__ == "__main__":
    main()
