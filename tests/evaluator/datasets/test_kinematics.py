import numpy as np
from scipy.stats import kstest

from evaluator.datasets import kinematics as kin


def test_a_decay_gives_daughters_of_the_right_masses():
    rng = np.random.default_rng(0)
    parent = kin.four_momentum(rng.uniform(1, 90, 500), rng.normal(size=500), rng.random(500), 10.0)
    first, second = kin.two_body_decay(rng, parent, 3.0, 1.5)
    np.testing.assert_allclose(kin.invariant_mass(first), 3.0)
    np.testing.assert_allclose(kin.invariant_mass(second), 1.5)


def test_three_massless_daughters_fill_the_dalitz_triangle_evenly():
    pair = kin.pair_mass_in_phase_space(np.random.default_rng(0), np.ones(20_000), 0.0)
    # The triangle's projection on one squared mass falls in a straight line.
    assert kstest(pair**2, lambda s: 1 - (1 - s) ** 2).pvalue > 0.01
