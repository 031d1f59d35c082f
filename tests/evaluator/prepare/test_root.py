import sys

import awkward
import numpy as np
import pytest
import uproot

from evaluator.errors import InputError
from evaluator.prepare import Options, prepare, read_events
from evaluator.reading import read_table
from tests.evaluator.prepare.events import labelled, read

BRANCHES = {
    "pt": np.array([1.1, 2.2], dtype=np.float32),
    "number": np.array([2**62 + 1, 7]),
    "fired": np.array([True, False]),
    "process": awkward.Array(["007", "Z"]),
    "jets": awkward.Array([[1.0], [2.0, 3.0]]),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "events.root"


@pytest.mark.parametrize("writer", ["mktree", "mkrntuple"])
def test_flat_branches_are_read_exactly_and_the_others_are_named(path, writer):
    with uproot.recreate(path) as file:
        getattr(file, writer)("tuples/DecayTree", BRANCHES)

    table = read_table(path)
    for name in ["pt", "number", "fired", "process"]:
        assert table[name].tolist() == BRANCHES[name].tolist()
    assert table.attrs["skipped"] == ["jets"]


def test_one_of_several_trees_is_chosen_after_a_colon(path, tmp_path):
    events = labelled().astype({"pt": "float32"})
    with uproot.recreate(path) as file:
        for name, rows in events.groupby("label"):
            file.mktree(f"class{name}", {c: rows[c].to_numpy() for c in ("pt", "eta")})

    with pytest.raises(InputError, match=r"several trees.*'events.root:class0'"):
        read_events(signal=path)
    with pytest.raises(InputError, match="no tree 'other'"):
        read_events(signal=f"{path}:other")
    found = read_events(signal=f"{path}:class1", background=f"{path}:class0")
    prepare(found, tmp_path / "out", Options(slug="root"))
    training = read(tmp_path / "out", "training").astype({"pt": "float32"})
    assert len(training.merge(events, on=["pt", "eta", "label"])) == 1000


def test_a_damaged_file_is_explained(path):
    with uproot.recreate(path) as file:
        file.mktree("tree", BRANCHES)
    path.write_bytes(path.read_bytes()[:400])

    with pytest.raises(InputError, match="cannot be read"):
        read_table(path)


def test_without_uproot_the_message_says_what_to_install(path, monkeypatch):
    uproot.recreate(path).close()
    monkeypatch.setitem(sys.modules, "uproot", None)

    with pytest.raises(InputError, match="pip install uproot"):
        read_table(path)
