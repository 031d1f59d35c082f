"""Event weights: scaling them to the yields, and what a weighted sample is worth."""

from dataclasses import dataclass

import numpy as np

from evaluator.errors import InputError

CLASSES = ("background", "signal")


def effective_size(weights: np.ndarray) -> float:
    """The number of unweighted events with the same statistical power, (Σw)²/Σw².

    >>> effective_size(np.array([2.0, 2.0, 2.0, 2.0]))
    4.0
    """
    return float(1 / np.square(shares(weights)).sum())


def shares(weights: np.ndarray) -> np.ndarray:
    """The weights scaled to sum to 1."""
    return weights / weights.sum()


def has_positive_sum(weights: np.ndarray) -> bool:
    """Whether the sum is positive by more than the rounding of weights that cancel."""
    return bool(weights.sum() > 1e-12 * np.abs(weights).sum())


def scale_to_yields(
    labels: np.ndarray, weights: np.ndarray, yields: tuple[float | None, float | None]
) -> np.ndarray:
    """Scale each class to its yield, background first. None leaves a class as it is."""
    scaled = np.array(weights, dtype=float)
    for label, total in enumerate(yields):
        rows = labels == label
        if not has_positive_sum(scaled[rows]):
            raise InputError(f"There must be {CLASSES[label]} rows, with a positive total weight.")
        if total is not None:
            scaled[rows] = shares(scaled[rows]) * total
    return scaled


@dataclass(frozen=True)
class Split:
    """Rows that are scored together, with their weights scaled to the yields."""

    rows: np.ndarray
    labels: np.ndarray
    weights: np.ndarray

    def cells(self, bins: np.ndarray) -> np.ndarray:
        """One number for each row's bin and class, as `sum_cells` takes it."""
        return (bins.astype(np.intp) << 1) | self.labels


def heaviest_background(splits: dict[str, Split]) -> tuple[str, float]:
    """The split whose background rows have the higher mean weight, and that mean."""
    means = {name: float(split.weights[~split.labels].mean()) for name, split in splits.items()}
    return max(means.items(), key=lambda item: item[1])


def sum_cells(cells: np.ndarray, weights: np.ndarray, bins: int) -> tuple[np.ndarray, np.ndarray]:
    """The signal and the background weight in each bin."""
    sums = np.bincount(cells, weights, minlength=2 * bins)
    return sums[1::2], sums[::2]
