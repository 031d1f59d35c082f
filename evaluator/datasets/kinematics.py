"""Relativistic kinematics on arrays. A four-momentum has the rows E, px, py, pz."""

import numpy as np
from numpy.random import Generator


def on_shell(momentum: np.ndarray, mass: np.ndarray | float) -> np.ndarray:
    return np.vstack([np.sqrt((momentum**2).sum(axis=0) + mass**2), momentum])


def four_momentum(
    pt: np.ndarray, eta: np.ndarray, phi: np.ndarray, mass: np.ndarray | float = 0.0
) -> np.ndarray:
    return on_shell(pt * np.array([np.cos(phi), np.sin(phi), np.sinh(eta)]), mass)


def transverse(p: np.ndarray) -> np.ndarray:
    return np.sqrt(p[1] ** 2 + p[2] ** 2)


def magnitude(p: np.ndarray) -> np.ndarray:
    return np.sqrt((p[1:] ** 2).sum(axis=0))


def pseudorapidity(p: np.ndarray) -> np.ndarray:
    return np.arcsinh(p[3] / transverse(p))


def azimuth(p: np.ndarray) -> np.ndarray:
    return np.arctan2(p[2], p[1])


def invariant_mass(p: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(p[0] ** 2 - (p[1:] ** 2).sum(axis=0), 0))


def random_azimuth(rng: Generator, size: int) -> np.ndarray:
    return rng.uniform(-np.pi, np.pi, size)


def breakup_momentum(
    parent: np.ndarray, first: np.ndarray | float, second: np.ndarray | float
) -> np.ndarray:
    """Either daughter's momentum in the parent's rest frame, from the three masses."""
    product = (parent**2 - (first + second) ** 2) * (parent**2 - (first - second) ** 2)
    return np.sqrt(np.maximum(product, 0)) / (2 * parent)


def two_body_decay(
    rng: Generator, parent: np.ndarray, first: np.ndarray | float, second: float
) -> tuple[np.ndarray, np.ndarray]:
    """An isotropic decay to daughters of the given masses, seen in the laboratory."""
    mass = invariant_mass(parent)
    direction = rng.standard_normal((3, len(mass)))
    direction /= np.sqrt((direction**2).sum(axis=0))
    at_rest = on_shell(direction * breakup_momentum(mass, first, second), first)
    energy = (parent[0] * at_rest[0] + (parent[1:] * at_rest[1:]).sum(axis=0)) / mass
    momentum = at_rest[1:] + parent[1:] * (at_rest[0] + energy) / (parent[0] + mass)
    daughter = np.vstack([energy, momentum])
    return daughter, parent - daughter


def pair_mass_in_phase_space(rng: Generator, parent: np.ndarray, daughter: float) -> np.ndarray:
    """The mass of two of three like daughters, for a Dalitz plot that is filled evenly."""
    pair = np.empty_like(parent)
    waiting = np.arange(len(parent))
    while len(waiting):
        mass = parent[waiting]
        trial = rng.uniform(2 * daughter, mass - daughter)
        density = breakup_momentum(mass, trial, daughter) * breakup_momentum(
            trial, daughter, daughter
        )
        pair[waiting] = trial
        # Massless daughters have the highest peak: M² / (6√3).
        waiting = waiting[rng.uniform(0, mass**2 / (6 * np.sqrt(3))) > density]
    return pair
