import json
from functools import cache

import pandas as pd
import pytest

import evaluator
from evaluator.scoring import Challenge
from tests.evaluator.worlds import make_spec
from tests.shared import SHARED, needs_shared

pytestmark = needs_shared

REFERENCE = SHARED / "reference"
TAU = ("honest", "rounded", "uses_mass", "mismodelled", "mass_in_tail", "mass_in_middle")

load = cache(evaluator.load)


def expectations(folder):
    return json.loads((REFERENCE / folder / "expected.json").read_text())


@pytest.mark.parametrize(("folder", "name"), [("higgsml", "fair"), *(("tau23mu", n) for n in TAU)])
def test_published_values_are_matched(folder, name):
    expected = expectations(folder)[f"{name}.csv.gz"]
    file = REFERENCE / folder / "submissions" / f"{name}.csv.gz"
    result = load(REFERENCE / folder).evaluate(file, thresholds=expected.get("thresholds"))

    found = {"public": result.public, "private": result.private}
    found |= {check: verdict.value for check, verdict in result.checks.items()}
    assert found.keys() == expected.keys() & {"public", "private", *evaluator.checks.CHECKS}
    for key, value in found.items():
        assert expected[key] is None or value == pytest.approx(expected[key], rel=1e-9, abs=0)
    failed = [check for check, verdict in result.checks.items() if not verdict.passed]
    assert failed == expected["failed_checks"]
    assert result.status == ("rejected" if failed else "scored")
    assert [message.split()[1] for message in result.errors] == failed


def test_weighted_auc_with_unit_weights():
    solution = pd.read_csv(REFERENCE / "tau23mu" / "solution.csv.gz").drop(columns="weight")
    spec = make_spec("weighted_auc", signal_yield=None, background_yield=None)
    result = Challenge(spec, solution).evaluate(REFERENCE / "tau23mu/submissions/honest.csv.gz")
    expected = expectations("tau23mu")["honest.csv.gz"]["public_weighted_auc_with_unit_weights"]
    assert result.public == pytest.approx(expected, rel=1e-9)


def test_weighted_auc_allows_negative_weights_in_the_control_channel():
    challenge = Challenge(make_spec("weighted_auc"), REFERENCE / "tau23mu" / "solution.csv.gz")
    assert challenge.solution.weights.min() < 0
    assert challenge.evaluate(REFERENCE / "tau23mu/submissions/honest.csv.gz").status == "scored"
