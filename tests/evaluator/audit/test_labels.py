"""Labels given away by ids, row order and single columns, and honest data that is left in peace."""

import numpy as np
import pandas as pd
import pytest

from evaluator.audit import audit_table
from evaluator.audit.order import id_pattern, order_pattern

ROWS = 4000
RNG = np.random.default_rng(0)
LABEL = RNG.random(ROWS) < 0.4
NOISE, UNIFORM = RNG.normal(size=ROWS), RNG.random(ROWS)
NUMBERS = RNG.permutation(10 * ROWS)[:ROWS]
WEIGHT = np.where(LABEL, 0.01, RNG.uniform(0.3, 5, ROWS))
PLACES = np.arange(ROWS)


def audit_column(values):
    table = {"honest": np.roll(NOISE, 1) + LABEL, "suspect": values}
    return audit_table(pd.DataFrame(table | {"label": LABEL, "weight": WEIGHT}))


LEAKY_IDS = {
    "one class first": NUMBERS + 10**6 * LABEL,
    "short blocks": (NUMBERS // 200 * 2 + LABEL) * 200 + NUMBERS % 200,
    "parity": 2 * NUMBERS + LABEL,
    "a multiple of 37": 37 * NUMBERS + np.where(LABEL, 0, 1 + NUMBERS % 36),
    "a step of 997": 997 * NUMBERS + 3 * LABEL,
    "a middle digit": NUMBERS // 1000 * 10_000 + 7000 * LABEL + NUMBERS % 1000,
    "a few signal events last": NUMBERS + 10**6 * (LABEL & (UNIFORM < 0.05)),
    "huge and odd": 2**62 + 2 * NUMBERS + LABEL,
    "a prefix": [f"{'mc' if s else 'data'}{n}" for n, s in zip(NUMBERS, LABEL, strict=True)],
    "a suffix": [f"{n:x}-{'ab'[int(s)]}" for n, s in zip(NUMBERS, LABEL, strict=True)],
}


@pytest.mark.parametrize("ids", LEAKY_IDS.values(), ids=LEAKY_IDS)
def test_a_pattern_in_the_ids_is_found(ids):
    assert id_pattern(pd.Series(ids), LABEL).auc > 0.51


@pytest.mark.parametrize(
    ("labels", "clue"),
    [
        (np.sort(LABEL), "place in the file"),
        (np.sort(LABEL)[::50], "in the file"),
        (np.repeat(LABEL[:800], 5), "the row before"),
        (LABEL | (PLACES % 211 < 30), "place in the file"),
        (PLACES % 7 == 3, "cycle of about 7 rows"),
        (LABEL[np.argsort(LABEL + 3 * NOISE)], "place in the file"),
    ],
)
def test_a_pattern_in_the_order_is_found(labels, clue):
    assert clue in order_pattern(labels).clue


@pytest.mark.parametrize(("rows", "share"), [(10, 0.5), (300, 0.5), (2000, 0.003), (2000, 0.99)])
def test_random_labels_have_no_pattern(rows, share):
    for seed in range(8):
        labels = np.random.default_rng(seed).random(rows) < share
        assert order_pattern(labels) is id_pattern(pd.Series(NUMBERS[:rows]), labels) is None


LEAKY_COLUMNS = {
    "a copy": LABEL,
    "a noisy copy": LABEL + 0.25 * NOISE,
    "a copy with mistakes": LABEL ^ (UNIFORM < 0.04),
    "in the middle of the range": np.where(LABEL, UNIFORM, np.sign(NOISE) * (1.1 + UNIFORM)),
    "in stripes": 2 * (NUMBERS % 30) + LABEL + 0.8 * UNIFORM,
    "scattered codes": pd.util.hash_array(2 * (NUMBERS % 100) + LABEL) % 10**6,
    "text": np.where(LABEL, "ggH", np.where(UNIFORM < 0.5, "Z", "top")),
    "an event number's parity": 2 * NUMBERS + LABEL,
    "the last decimal": (2 * NUMBERS + LABEL) / 1000,
    "the fractional part": NUMBERS + (LABEL + UNIFORM) / 2,
    "the end of a text": [f"{n}_{'mc' if s else 'x'}" for n, s in zip(NUMBERS, LABEL, strict=True)],
    "a copy in half of the rows": np.where(UNIFORM < 0.5, LABEL, -1),
    "the logarithm of the weight": np.log(WEIGHT),
    "a noisy weight": WEIGHT + 0.6 * NOISE,
    "empty in some of one class": np.where(LABEL & (UNIFORM < 0.2), np.nan, NOISE),
    "marked in some of one class": np.where(~LABEL & (UNIFORM < 0.2), -999, NOISE),
    "zero in half of one class": np.where(LABEL & (UNIFORM < 0.5), 0, NOISE),
    "other decimals": np.where(LABEL, NOISE.round(3), NOISE.round(4)),
    "single precision in one class": np.where(LABEL, NOISE.astype(np.float32), NOISE),
    "six digits in one class": np.where(LABEL, [float(f"{x:.6g}") for x in NOISE], NOISE),
}


@pytest.mark.parametrize("values", LEAKY_COLUMNS.values(), ids=LEAKY_COLUMNS)
def test_a_column_that_gives_the_label_away_is_named(values):
    leaks = audit_column(values).leaks
    assert [(leak.kind, leak.columns) for leak in leaks] == [("label_column", ("suspect",))]


HONEST_COLUMNS = {
    "three sigma apart": NOISE + 3 * LABEL,
    "a narrow peak": np.where(LABEL, 125 + 2 * NOISE, 100 + 60 * UNIFORM),
    "a good trigger": LABEL ^ (UNIFORM < 0.12),
    "missing more often in one class": np.where(np.where(LABEL, 0.03, 0.25) > UNIFORM, -999, NOISE),
    "zero more often in one class": np.where(np.where(LABEL, 0.8, 0.2) > UNIFORM, 0, NOISE),
    "six digits of other sizes": [float(f"{x:.6g}") for x in 10 ** (NOISE + 1.5 * LABEL)],
    "single precision": np.exp(NOISE + LABEL).astype(np.float32),
    "three decimals": (NOISE + LABEL).round(3),
    "a category that one class lacks": np.where(LABEL, UNIFORM < 0.5, 2 * UNIFORM + 0.5).astype(
        int
    ),
    "constant": 1.0,
    "empty": np.nan,
    "infinite and huge": np.where(UNIFORM < 0.1, np.inf, 1e300 * NOISE),
    "all different text": [f"track{n}" for n in NUMBERS],
    "large counts": NUMBERS + 5000 * LABEL,
}


@pytest.mark.parametrize("values", HONEST_COLUMNS.values(), ids=HONEST_COLUMNS)
def test_an_honest_column_is_no_leak(values):
    assert audit_column(values).leaks == []


def test_a_very_strong_column_is_a_warning():
    warnings = audit_column(NOISE + 3 * LABEL).warnings
    assert ("label_column", ("suspect",)) in [(each.kind, each.columns) for each in warnings]


def test_copies_of_events_do_not_make_their_values_a_leak():
    table = pd.DataFrame({"a": NOISE, "b": UNIFORM, "c": NUMBERS, "label": LABEL}).head(300)
    assert audit_table(pd.concat([table] * 12)).leaks == []


def test_columns_that_tell_the_label_only_together_are_a_warning():
    flag = UNIFORM < 0.3
    report = audit_table(pd.DataFrame({"a": flag, "b": flag ^ LABEL, "c": NOISE, "label": LABEL}))
    assert [finding.kind for finding in report.findings] == ["label_combination"]


def test_in_a_bare_table_ids_weights_and_order_are_only_warnings():
    table = pd.DataFrame({"x": NOISE, "Weight": WEIGHT, "source": LABEL, "Label": LABEL})
    report = audit_table(table.sort_values("Label").assign(EventId=PLACES))

    assert report.leaks == []
    assert {warning.kind for warning in report.warnings} == {"id", "weight", "row_order"}
