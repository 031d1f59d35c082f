"""The columns that are no features: label, weight, mass, source and bookkeeping."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evaluator.analysis.features import is_numeric, is_weight, measured
from evaluator.analysis.names import column_with_role, listed, same_name
from evaluator.core.columns import ALIASES, parse_labels, role_of
from evaluator.errors import InputError, counted
from evaluator.prepare.options import Columns


@dataclass(frozen=True)
class Sample:
    name: str
    table: pd.DataFrame
    label: int | None  # None if a column holds the labels.
    control: bool


def roles_of(sample: Sample, columns: Columns, notes: list[str]) -> pd.DataFrame:
    """Each row's label, weight and origin, and its mass, source and Kaggle set if it has them."""
    table = sample.table

    def column(role: str, given: str | None) -> str | None:
        if given:
            return same_name(given, table.columns)
        return column_with_role(role, (name for name in table if name not in columns.drop))

    roles = pd.DataFrame({"sample": sample.name, "row": table.index + 1}, index=table.index)
    if ids := [name for name in table if role_of(name) == "id"]:
        roles["original_id"] = table[ids[0]].astype("str")
    roles["control"] = sample.control
    if usage := column("usage", None):
        roles["control"] |= table[usage].astype("str").str.strip().str.lower() == "control"
    if sample.label is None:
        roles["label"] = _labels(sample, column("label", columns.label))
    else:
        roles["label"] = bool(sample.label)

    weight = _weight_column(sample, columns)
    roles["weight"] = _weights(sample, weight) if weight else 1.0
    notes.append(f"Weight of the {sample.name} events: {listed([weight]) if weight else '1 each'}.")
    if mass := column("mass", columns.mass):
        roles["mass"] = measured(_numbers(sample, mass))
    if source := column("source", columns.source):
        roles["source"] = table[source].astype("str").str.replace(r"[\x00-\x1f]", " ", regex=True)
    if kaggle_set := same_name("KaggleSet", table.columns):
        roles["set"] = table[kaggle_set].astype("str").str.strip().str.lower()
    return roles


def _labels(sample: Sample, name: str | None) -> np.ndarray:
    if name is None:
        raise InputError(
            f"The {sample.name} events have no label column ({', '.join(ALIASES['label'])}). "
            f"Name it with --label; the columns are {listed(sample.table.columns)}."
        )
    try:
        return parse_labels(sample.table[name])
    except InputError as error:
        raise InputError(f"In {listed([name])} of the {sample.name} events: {error}") from None


def _weight_column(sample: Sample, columns: Columns) -> str | None:
    given = [columns.control_weight, columns.weight] if sample.control else [columns.weight]
    if any(given):
        return next(filter(None, (same_name(name, sample.table) for name in given if name)), None)
    names = [name for name in sample.table if name not in columns.drop]
    found = [name for name in names if role_of(name) == "weight"] or list(filter(is_weight, names))
    if len(found) > 1:
        option = "--control-weight" if sample.control else "--weight"
        raise InputError(f"Any of {listed(found)} could be the weight. Choose one with {option}.")
    return found[0] if found else None


def _numbers(sample: Sample, name: str) -> pd.Series:
    column = sample.table[name]
    if is_numeric(column):
        return column
    numbers = pd.to_numeric(column, errors="coerce")
    _refuse(sample, name, (numbers.isna() & column.notna()).to_numpy(), "must hold numbers")
    return numbers


def _weights(sample: Sample, name: str) -> np.ndarray:
    weights = measured(_numbers(sample, name))
    _refuse(sample, name, np.isnan(weights), "must give every event a weight")
    return weights


def _refuse(sample: Sample, name: str, faulty: np.ndarray, rule: str) -> None:
    if faulty.any():
        values = sample.table[name][faulty]
        raise InputError(
            f"{listed([name])} {rule}, and does not in {counted(len(values), 'row')} of the "
            f"{sample.name} events. The first is row {values.index[0] + 1:,}, which holds "
            f"{listed([str(values.iloc[0])])}."
        )
