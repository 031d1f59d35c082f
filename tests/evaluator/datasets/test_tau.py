import numpy as np
import pandas as pd
import pytest

from evaluator.checks.agreement import kolmogorov_smirnov
from evaluator.checks.correlation import cramer_von_mises
from evaluator.datasets import tau

ROLES = ["mass", "label", "weight"]


@pytest.fixture(scope="module")
def search():
    return tau.search(40_000, 20_000)


@pytest.fixture(scope="module")
def control():
    return tau.control(10_000, 20_000)


@pytest.mark.parametrize("generate", [tau.search, tau.control])
@pytest.mark.parametrize("sizes", [(3, 10), (200, 1000)])
def test_any_size_is_exact_finite_and_seeded(generate, sizes):
    events = generate(*sizes, seed=4)
    assert (events["label"].sum(), len(events)) == (sizes[0], sum(sizes))
    assert np.isfinite(events.select_dtypes("number")).all(axis=None)
    pd.testing.assert_frame_equal(events, generate(*sizes, seed=4))
    assert not events.equals(generate(*sizes, seed=5))


def test_the_signal_peaks_at_the_tau_mass_with_a_detector_width(search):
    mass = search.query("label == 1")["mass"]
    assert mass.mean() == pytest.approx(1776.9, abs=0.3)
    assert 8 < mass.std() < 16


def test_the_five_sources_have_their_shares(search):
    shares = search.query("label == 1")["source"].value_counts(normalize=True)
    expected = [0.724, 0.147, 0.085, 0.042, 0.0017]
    assert list(shares.index) == list(tau.SOURCES)
    assert (abs(shares - expected) < 4 * np.sqrt(np.array(expected) / 40_000)).all()


def test_the_background_falls_smoothly_over_the_whole_range(search):
    counts, _ = np.histogram(search.query("label == 0")["mass"], 35, (1600, 1950))
    line = np.polyval(np.polyfit(range(35), counts, 1), range(35))
    assert counts.sum() == 20_000
    assert line[0] > line[-1] > line[0] / 2
    assert (abs(counts - line) < 4 * np.sqrt(line)).all()


def test_no_feature_follows_the_mass(search):
    background = search.query("label == 0")
    features = background.drop(columns=[*ROLES, "source"])
    assert max(cramer_von_mises(features[name], background["mass"]) for name in features) < 0.0015


def test_one_feature_is_badly_simulated(control):
    failing = [
        name
        for name in control.drop(columns=ROLES)
        if kolmogorov_smirnov(control[name], control["label"], control["weight"]) > 0.05
    ]
    assert failing == ["SPDhits"]


def test_splot_weights_subtract_the_background_under_the_peak(control):
    real = control.query("label == 0")
    assert control.query("label == 1")["mass"].mean() == pytest.approx(1968.3, abs=0.5)
    assert real["weight"].min() < 0
    assert real["weight"].sum() == pytest.approx(0.7 * len(real), rel=0.02)
    assert kolmogorov_smirnov(control["IP"], control["label"]) > 0.1
    assert kolmogorov_smirnov(control["IP"], control["label"], control["weight"]) < 0.05


def test_the_leak_gives_the_mass_away_as_in_2015():
    events = tau.search(0, 2000, leak=True)
    momentum = events[["p0_p", "p1_p", "p2_p"]].sum(axis=1)
    rebuilt = events["LifeTime"] * tau.SPEED_OF_LIGHT * momentum / events["FlightDistance"]
    assert np.median(abs(rebuilt - events["mass"])) < 2
