"""What participants can download, as numbers that a model can use."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from evaluator.columns import ALIASES, find_column, parse_labels
from evaluator.errors import InputError, listing, quote
from evaluator.features import is_numeric
from evaluator.folder import find_data
from evaluator.reading import read_table
from evaluator.weights import CLASSES, has_positive_sum

FEWEST_PER_CLASS = 5
MOST_CATEGORIES = 20
LARGEST = 1e30  # Trees and networks work in single precision.


@dataclass(frozen=True)
class Sample:
    """Labelled events. `mass` is NaN where it is not known."""

    features: pd.DataFrame
    labels: np.ndarray
    weights: np.ndarray
    mass: np.ndarray

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            features=self.features.iloc[rows],
            labels=self.labels[rows],
            weights=self.weights[rows],
            mass=self.mass[rows],
        )


class Downloads:
    """A challenge's published files, in a folder or in its data/.

    Features come as floats, with NaN for gaps. A text feature becomes one column of 0 and 1 for
    each of its common values, and `unusable` names the features that say nothing.
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self._folder = Path(folder)
        training, test = self._required("training"), self._required("test")
        id_column = find_column(test.columns, "id")
        if id_column is None:
            raise InputError("The test file has no id column.")
        self.ids = test[id_column]
        self._names = [name for name in test if name != id_column]
        self._require_features(training, "training")
        self.unusable = [name for name in self._names if _says_nothing(training[name])]
        self._categories = {
            name: None if is_numeric(training[name]) else _common_values(training[name])
            for name in self._names
            if name not in self.unusable
        }
        if not self._categories:
            raise InputError("The test file has no feature that varies in the training file.")
        self.training = self._sample(training, "training")
        self.test = self._encode(test)
        _require_both_classes(self.training)

    def agreement(self) -> Sample | None:
        """The control channel, if it is published. Its label is True for simulation."""
        return self._optional("check_agreement")

    def correlation(self) -> Sample | None:
        """Background with its mass, if it is published."""
        return self._optional("check_correlation")

    def _required(self, name: str) -> pd.DataFrame:
        path = find_data(self._folder, name)
        if path is None:
            raise InputError(
                f"This challenge has no {name} data, which a baseline needs. "
                f"Add data/{name}.csv to its folder."
            )
        return _read(path)

    def _optional(self, name: str) -> Sample | None:
        path = find_data(self._folder, name)
        if path is None:
            return None
        table = _read(path)
        self._require_features(table, name)
        return self._sample(table, name)

    def _require_features(self, table: pd.DataFrame, file: str) -> None:
        if absent := [quote(name) for name in self._names if name not in table]:
            raise InputError(f"The {file} file lacks features of the test file: {listing(absent)}.")

    def _sample(self, table: pd.DataFrame, file: str) -> Sample:
        others = [name for name in table if name not in self._names]
        label, weight, mass = (find_column(others, role) for role in ("label", "weight", "mass"))
        if label is None and file != "check_correlation":
            raise InputError(f"The {file} file has no {' or '.join(ALIASES['label'])} column.")
        weights = _floats(table[weight]) if weight else np.ones(len(table))
        if np.isnan(weights).any():
            raise InputError(f"The {file} file has a weight that is not a number.")
        return Sample(
            self._encode(table),
            parse_labels(table[label]) if label else np.zeros(len(table), dtype=bool),
            weights,
            _floats(table[mass]) if mass else np.full(len(table), np.nan),
        )

    def _encode(self, table: pd.DataFrame) -> pd.DataFrame:
        columns = {}
        for name, values in self._categories.items():
            if values is None:
                columns[name] = _floats(table[name])
            else:
                text = table[name].astype(str)
                columns |= {f"{name} = {value}": _floats(text == value) for value in values}
        return pd.DataFrame(columns)


def _read(path: Path) -> pd.DataFrame:
    try:
        return read_table(path)
    except InputError as error:
        raise InputError(f"{path.name}: {message}" for message in error.messages) from None


def _floats(column: pd.Series) -> np.ndarray:
    values = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isfinite(values), values.clip(-LARGEST, LARGEST), np.nan)


def _common_values(column: pd.Series) -> list[str]:
    counts = column.astype(str).value_counts().head(MOST_CATEGORIES)
    return sorted(counts.index[counts >= max(2, len(column) / 1000)])


def _says_nothing(column: pd.Series) -> bool:
    if is_numeric(column):
        values = np.nan_to_num(_floats(column), nan=np.inf)
        return bool(values.min() == values.max())
    return column.nunique(dropna=False) < 2 or not _common_values(column)


def _require_both_classes(training: Sample) -> None:
    for label, name in enumerate(CLASSES):
        weights = training.weights[training.labels == label]
        if len(weights) < FEWEST_PER_CLASS or not has_positive_sum(weights):
            raise InputError(
                f"A baseline needs at least {FEWEST_PER_CLASS} {name} rows in the training file, "
                f"with a positive total weight. It has {len(weights)}, of {weights.sum():g}."
            )
