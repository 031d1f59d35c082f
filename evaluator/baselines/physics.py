"""Features that a physicist would add, wherever the columns' names allow."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from evaluator.core.columns import MISSING

# Pairs grow as the square of this. Files list their most telling objects first.
MOST_OBJECTS = 5


class Particle(NamedTuple):
    name: str
    pt: pd.Series
    phi: pd.Series
    eta: pd.Series | None  # Missing momentum has none.


def with_physics(features: pd.DataFrame, *, pair_up: bool) -> pd.DataFrame:
    """The features, with NaN for −999, and each X that has an XError over that error.

    With `pair_up`, objects that have the columns NAME_pt (or NAME), NAME_phi and perhaps NAME_eta
    also give angles, masses and momentum ratios in pairs. Their own azimuths then go, since a
    collision turned about the beam is the same collision.
    """
    known = features.mask(features == MISSING)
    added = {
        f"{name} / {name}Error": known[name] / known[f"{name}Error"]
        for name in known
        if f"{name}Error" in known
    }
    particles = _particles(known)[:MOST_OBJECTS] if pair_up else []
    with np.errstate(all="ignore"):
        for first, second in combinations(particles, 2):
            added |= _pair(first, second)
    if len(particles) > 1:
        added |= {f"|η|({p.name})": p.eta.abs() for p in particles if p.eta is not None}
        known = known.drop(columns=[f"{particle.name}_phi" for particle in particles])
    return known.assign(**added).replace([np.inf, -np.inf], np.nan)


def _particles(known: pd.DataFrame) -> list[Particle]:
    names = [column.removesuffix("_phi") for column in known if column.endswith("_phi")]
    return [
        Particle(name, pt, known[f"{name}_phi"], known.get(f"{name}_eta"))
        for name in names
        if (pt := known.get(f"{name}_pt", known.get(name))) is not None
    ]


def _pair(first: Particle, second: Particle) -> dict[str, pd.Series]:
    cosine = np.cos(first.phi - second.phi)
    product = 2 * first.pt * second.pt
    values = {
        "Δφ": np.arccos(cosine),
        "mT": np.sqrt(product * (1 - cosine)),
        "pT": np.sqrt(first.pt**2 + second.pt**2 + product * cosine),
        "pT ratio": first.pt / second.pt,
    }
    if first.eta is not None and second.eta is not None:
        gap = (first.eta - second.eta).abs()
        values |= {"Δη": gap, "m": np.sqrt(product * (np.cosh(gap) - cosine))}
    return {f"{kind}({first.name}, {second.name})": value for kind, value in values.items()}
