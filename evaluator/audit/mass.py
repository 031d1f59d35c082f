"""Whether the mass can be rebuilt from the features, as it could in Flavours of Physics (2015).

There the mass was a ratio of features that each vary far more than it does. Trees cannot find
such a thing; a smooth function of the features' logarithms can.
"""

import warnings
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from evaluator.audit.findings import Finding
from evaluator.errors import listing, quote
from evaluator.features import as_numbers, distinct_sample, is_numeric, measured

LEAK, WARNING = 0.5, 0.25  # Cross-validated R².
ROWS, FEWEST_ROWS = 6_000, 60
FOLDS = 4
SHORTLIST = 12
ITERATIONS, ROUNDS = 60, 12  # The network trains in rounds, for as long as they pay.

Fit = Callable[[np.ndarray, np.ndarray], Any]


@dataclass(frozen=True)
class Attempt:
    method: str
    r2: float
    losses: dict[str, float]  # The R² that is lost by shuffling each feature.


def mass_findings(features: pd.DataFrame, mass: np.ndarray) -> Iterator[Finding | str]:
    """The rows must be events of one class and channel, each with a mass."""
    rows = distinct_sample(features, np.zeros(len(mass), dtype=bool), ROWS)
    inputs = {name: _inputs(features[name].iloc[rows]) for name in features}
    inputs = {name: columns for name, columns in inputs.items() if len(columns)}
    if len(rows) < FEWEST_ROWS or not inputs or not np.ptp(mass[rows]):
        yield "Too few events with features and a mass to try rebuilding the mass."
        return
    # A few wild masses would otherwise be all of the variance.
    target = _standard(mass[rows].clip(*np.quantile(mass[rows], [0.001, 0.999])))
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        best = _best_attempt(inputs, target)
    result = f"a cross-validated R² of {max(best.r2, 0):.3f} on {len(rows):,} events"
    if best.r2 <= WARNING:
        yield f"The mass could not be rebuilt from the features: the best model has {result}."
        return
    ranked = sorted(best.losses, key=best.losses.__getitem__, reverse=True)
    least = min(0.1 * best.r2, best.losses[ranked[0]] / 2)
    carriers = [name for name in ranked[:SHORTLIST] if best.losses[name] >= least]
    yield Finding(
        "mass",
        "leak" if best.r2 > LEAK else "warning",
        f"The mass can {'' if best.r2 > LEAK else 'partly '}be rebuilt from the features",
        f"{best.method} has {result}; a leak is above {LEAK}. The features that carry it, "
        f"strongest first: {listing([quote(name, 60) for name in carriers], limit=SHORTLIST)}.",
        "Leave out one of these with --drop, or blur them with --smear, and audit again. Whoever "
        "knows the mass can gain much and still pass the mass checks.",
        tuple(carriers),
    )


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() or 1)


def _inputs(column: pd.Series) -> np.ndarray:
    """A feature as two standardised rows: its logarithm if it is positive, and itself."""
    values = measured(column) if is_numeric(column) else as_numbers(column)
    known = values[~np.isnan(values)]
    if not len(known) or known.min() == known.max():
        return np.empty(0)
    values = np.nan_to_num(values, nan=np.median(known)) / np.abs(known).max()
    plain = _standard(values)
    positive = values[values > 0]
    # Resolution takes a few values of a positive quantity, such as a lifetime, below zero.
    if (values < 0).mean() < 0.05:
        return np.array([_standard(np.log(values.clip(min=positive.min()))), plain])
    return np.array([plain, plain])


def _best_attempt(inputs: dict[str, np.ndarray], target: np.ndarray) -> Attempt:
    logarithms = {name: rows[:1].clip(-8, 8) for name, rows in inputs.items()}
    attempts = [
        _attempt(
            "A linear fit to the features", {n: r[1:] for n, r in inputs.items()}, target, _line
        ),
        _attempt("A linear fit to the features' logarithms", logarithms, target, _line),
    ]
    network = "One tanh layer of 32 units on the features' logarithms"
    if max(attempt.r2 for attempt in attempts) < 0.9 and (names := _shortlist(logarithms, target)):
        attempts.append(_attempt(network, {n: logarithms[n] for n in names}, target, _whitened))
    if max(attempt.r2 for attempt in attempts) < 0.9:
        attempts.append(_attempt(network, logarithms, target, _network))
    return max(attempts, key=lambda attempt: attempt.r2)


def _shortlist(inputs: dict[str, np.ndarray], target: np.ndarray) -> list[str]:
    """The features that a linear fit cannot do without, by dropping the weakest in turn.

    Among few features, and whitened, the network finds in seconds what takes it minutes among many.
    """
    names = list(inputs)
    X = np.vstack(list(inputs.values())).T
    gram, moments = X.T @ X + 1e-3 * np.eye(len(names)), X.T @ target
    kept = list(range(len(names)))
    while kept:
        inverse = np.linalg.inv(gram[np.ix_(kept, kept)])
        significance = np.abs(inverse @ moments[kept]) / np.sqrt(inverse.diagonal())
        if len(kept) <= SHORTLIST and significance.min() > 3:
            break
        del kept[significance.argmin()]
    return [names[index] for index in kept]


def _attempt(method: str, inputs: dict[str, np.ndarray], target: np.ndarray, fit: Fit) -> Attempt:
    X = np.vstack(list(inputs.values())).T
    scores, losses = [], np.zeros(len(inputs))
    for fold in range(FOLDS):
        held = np.arange(len(target)) % FOLDS == fold
        model = fit(X[~held], target[~held])
        scores.append(_r2(model, X[held], target[held]))
        if np.mean(scores) < WARNING / 2:
            break
        for index in range(len(inputs)):
            shuffled = X[held]
            shuffled[:, index] = np.roll(shuffled[:, index], 1)
            losses[index] += (scores[-1] - _r2(model, shuffled, target[held], reach=np.inf)) / FOLDS
    return Attempt(method, float(np.mean(scores)), dict(zip(inputs, losses.tolist(), strict=True)))


def _r2(model: Any, X: np.ndarray, target: np.ndarray, reach: float = 0) -> float:
    """Guesses further than `reach` outside the range of masses are brought back to it."""
    guesses = model.predict(X).clip(target.min() - reach, target.max() + reach)
    return float(1 - np.square(guesses - target).mean() / (target.var() or 1))


def _line(X: np.ndarray, target: np.ndarray) -> Any:
    """Fitted again without the worst rows, since a few zeros or gaps can hide an exact relation."""
    first = Ridge(alpha=1e-3).fit(X, target)
    misses = np.abs(first.predict(X) - target)
    leverage = np.square(X @ np.linalg.pinv(X.T @ X, hermitian=True) * X).sum(axis=1)
    usual = (misses <= np.quantile(misses, 0.97)) & (leverage <= np.quantile(leverage, 0.97))
    return Ridge(alpha=1e-3).fit(X[usual], target[usual])


def _whitened(X: np.ndarray, target: np.ndarray) -> Any:
    whitening = PCA(whiten=True, svd_solver="full").fit(X)
    return make_pipeline(whitening, _network(whitening.transform(X), target))


def _network(X: np.ndarray, target: np.ndarray) -> Any:
    model = MLPRegressor(
        hidden_layer_sizes=(32,),
        activation="tanh",
        solver="lbfgs",
        alpha=1.0,
        max_iter=ITERATIONS,
        warm_start=True,
        random_state=0,
    )
    watched = len(X) // 8
    best, best_r2 = model, -np.inf
    for _ in range(ROUNDS):
        model.fit(X[watched:], target[watched:])
        r2 = _r2(model, X[:watched], target[:watched])
        if r2 < best_r2 + 0.005:
            break
        best, best_r2 = deepcopy(model), r2
    return best
