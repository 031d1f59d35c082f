import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier

from evaluator.baselines.network import Network


def checkerboard(rows, noise=0.0):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (rows, 2))
    return X, (X[:, 0] * X[:, 1] > 0) ^ (rng.random(rows) < noise)


def test_it_learns_what_no_line_can():
    X, y = checkerboard(2000)
    network = clone(Network()).fit(X[:1500], y[:1500])
    assert [matrix.shape for matrix, _ in network.layers_] == [(2, 16), (16, 8), (8, 8), (8, 1)]
    assert network.score(X[1500:], y[1500:]) > 0.95


def test_its_steps_are_those_of_scikit_learns_adam():
    X, y = checkerboard(100)
    start = Network(epochs=1, learning_rate=0).fit(X, y).layers_
    theirs = MLPClassifier(hidden_layer_sizes=(16, 8, 8), alpha=0, learning_rate_init=0.003)
    theirs.set_params(epsilon=1e-7).partial_fit(X[:80], y[:80], classes=[False, True])
    del theirs._optimizer
    for depth, (matrix, bias) in enumerate(start):
        theirs.coefs_[depth][:], theirs.intercepts_[depth][:] = matrix, bias
    losses = [log_loss(y, theirs.partial_fit(X[:80], y[:80]).predict_proba(X)) for _ in range(15)]

    history = Network(epochs=15).fit(X, y).history_
    ours = 0.8 * np.array(history.fitting_loss) + 0.2 * np.array(history.validation_loss)
    np.testing.assert_allclose(ours, losses, rtol=1e-4)


def test_both_schedules_hold_for_forty_epochs_and_then_fall():
    linear = Network().learning_rates()
    exponential = Network(schedule="exponential").learning_rates()
    assert linear[:40] == exponential[:40] == [0.003] * 40
    assert linear[40:] == pytest.approx(0.003 * np.arange(60, 0, -1) / 61)
    assert exponential[40:] == pytest.approx(0.003 * np.exp(-0.1 * np.arange(1, 61)))


def test_it_stops_only_after_twenty_slow_epochs_from_epoch_sixty():
    def epochs(gain):
        losses = list(1 - gain * np.arange(100))
        return next((n for n in range(1, 101) if Network().has_stalled(losses[:n])), 100)

    assert (epochs(0), epochs(0.0009 / 20), epochs(0.0011 / 20)) == (81, 81, 100)


def test_it_goes_back_to_the_best_epoch_on_the_last_fifth():
    X, y = checkerboard(150, noise=0.35)
    network = Network(learning_rate=0.03, batch_size=32).fit(X, y)
    losses = network.history_.validation_loss
    assert len(losses) < 100
    assert min(losses) < losses[-1] - 0.01
    assert log_loss(y[120:], network.predict_proba(X[120:])) == pytest.approx(min(losses))


def test_weights_move_the_prediction():
    y = np.arange(400) % 2
    network = Network(learning_rate=0.03).fit(np.ones((400, 1)), y, np.where(y, 3.0, 1.0))
    assert network.predict_proba([[1]])[0, 1] == pytest.approx(0.75, abs=0.02)
