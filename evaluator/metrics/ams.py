"""The approximate median significance of the Higgs boson machine learning challenge (2014)."""

import numpy as np
from numpy.typing import ArrayLike

from evaluator.metrics.base import Metric

FORMULA = (
    r"\sqrt{2\left((s + b + b_\mathrm{reg})\ln\left(1 + \frac{s}{b + b_\mathrm{reg}}\right)"
    r" - s\right)}"
)


def squared_ams(s: ArrayLike, b: ArrayLike, b_reg: float) -> np.ndarray:
    """AMS² of each bin. An s or b below zero counts as zero."""
    background = np.maximum(b, 0.0) + b_reg
    return 2 * background * _excess(np.maximum(s, 0.0) / background)


def ams(s: float, b: float, b_reg: float = 10.0) -> float:
    """The significance of s signal events over b background events.

    >>> round(ams(461.228096209, 89012.844986), 9)
    1.544509743
    """
    return float(np.sqrt(squared_ams(s, b, b_reg)))


def significance_gradient(
    s: np.ndarray, b: np.ndarray, b_reg: float
) -> tuple[np.ndarray, np.ndarray]:
    """The derivatives of √(Σ AMS²) by each bin's s and b."""
    total = np.sqrt(squared_ams(s, b, b_reg).sum())
    if total == 0:
        return np.zeros_like(s), np.zeros_like(b)
    x = np.maximum(s, 0) / (np.maximum(b, 0) + b_reg)
    return np.log1p(x) / total, np.where(b < 0, 0, np.log1p(x) - x) / total


def _excess(x: np.ndarray) -> np.ndarray:
    """(1 + x)·ln(1 + x) − x, by its series where the two terms cancel."""
    y = np.minimum(x, 1e-3)
    series = y * y * (1 / 2 - y * (1 / 6 - y * (1 / 12 - y * (1 / 20 - y / 30))))
    return np.where(x < 1e-3, series, (1 + x) * np.log1p(x) - x)


class Ams(Metric):
    title = "AMS"
    takes_selection = True
    default_thresholds = (0.5,)

    name: str = "ams"

    def score(self, s: np.ndarray, b: np.ndarray) -> float:
        return ams(s[1], b[1], self.b_reg)

    def gradient(self, s: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return significance_gradient(s * [0, 1], b, self.b_reg)

    def thresholds_help(self) -> str:
        return (
            "AMS takes one threshold, 0.5 by default: events whose prediction is at least that "
            "are selected."
        )

    def description(self) -> str:
        return (
            "The score is the **approximate median significance** of the events you select:\n\n"
            f"$$\\mathrm{{AMS}} = {FORMULA}$$\n\n"
            "Here $s$ and $b$ are the summed weights of the true signal and the true background "
            f"in your selection, and $b_\\mathrm{{reg}}$ is {self.b_reg:g}."
        )
