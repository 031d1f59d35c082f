import pytest

from evaluator import InputError
from evaluator.selfcheck import check_arrays
from tests.evaluator.toy import BACKGROUND, CHEAT


def test_check_on_arrays():
    result = check_arrays(
        background=(CHEAT.loc[BACKGROUND.index, "prediction"], BACKGROUND["mass"])
    )
    verdicts = {name: check.passed for name, check in result.checks.items()}
    assert verdicts == {"correlation": False, "sculpting": False}
    with pytest.raises(InputError, match="one value each"):
        check_arrays(control=([0.1, 0.2], [0, 1], [1.0]))
