"""`sideband score`, `check` and `bins`, the scorers and the plots."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_score
from typer.testing import CliRunner

from evaluator import InputError, plots
from evaluator.bins import best_thresholds
from evaluator.cli import app
from evaluator.scorers import abms_score, abms_scorer, ams_score, ams_scorer
from evaluator.scoring import Challenge
from evaluator.selfcheck import check_arrays
from tests.evaluator import worlds
from tests.evaluator.worlds import honest, make_solution, make_spec

SOLUTION = make_solution().replace("Ds", "<b>$x^$</b> 😀\x01")
ENTRY = honest(SOLUTION)
CHEAT = ENTRY.assign(prediction=np.exp(-(((SOLUTION["mass"] - 1777) / 60) ** 2)))
CHALLENGE = Challenge(make_spec(), SOLUTION)
CONTROL = SOLUTION.query("usage == 'control'")
BACKGROUND = SOLUTION.query("usage != 'control' and label == 0")
PUBLIC = SOLUTION.merge(ENTRY).query("usage == 'public'")


@pytest.fixture
def sideband(tmp_path, monkeypatch):
    """Runs the command beside a challenge folder; a DataFrame argument is saved as a file."""
    monkeypatch.chdir(tmp_path)
    data = worlds.write_folder(tmp_path / "toy", SOLUTION) / "data"
    data.mkdir()
    BACKGROUND[["id", "mass"]].to_csv(data / "check_correlation.csv.gz", index=False)
    CONTROL[["id", "label", "weight"]].to_parquet(data / "check_agreement.parquet")
    SOLUTION[["id", "label", "weight"]].to_csv(data / "training.csv", index=False)

    def run(*arguments):
        words = [f"{k}.csv" if isinstance(a, pd.DataFrame) else a for k, a in enumerate(arguments)]
        for word, argument in zip(words, arguments, strict=True):
            if isinstance(argument, pd.DataFrame):
                argument.to_csv(word, index=False)
        return CliRunner().invoke(app, words, catch_exceptions=False)

    return run


@pytest.mark.parametrize(("entry", "code"), [(ENTRY, 0), (CHEAT, 1), (ENTRY[1:], 2)])
def test_score_prints_full_precision_and_exits_by_status(sideband, entry, code):
    run = sideband("score", "toy", entry, "--thresholds", "0.4,0.7", "--json")
    assert json.loads(run.stdout) == CHALLENGE.evaluate(entry, (0.4, 0.7)).to_dict()
    assert run.exit_code == code


def test_score_says_what_failed_by_how_much_and_why(sideband, tmp_path):
    run, check = sideband("score", "toy", CHEAT, "--plots", "out"), CHALLENGE.evaluate(CHEAT).checks
    assert f"failed: {check['correlation'].value / 0.002:.3g} × the limit" in run.stdout
    assert "The correlation check failed. The predictions for background" in run.stdout
    assert {path.stem for path in (tmp_path / "out").glob("*.svg")} == set(plots.TITLES)


def test_users_text_is_not_markup_on_the_terminal(sideband):
    assert (
        "'[/red]' on line 2" in sideband("score", "toy", ENTRY.assign(prediction="[/red]")).stdout
    )
    run = sideband("score", "[/red]\x1b", ENTRY)
    assert (run.exit_code, run.stderr) == (
        2,
        "Error: There is no folder or zip at '[/red]\\x1b'.\n",
    )


@pytest.mark.parametrize("entry", [honest(SOLUTION, decimals=2), CHEAT], ids=["honest", "cheat"])
def test_check_gives_the_servers_values_without_the_solution(sideband, tmp_path, entry):
    (tmp_path / "toy" / "solution.csv").unlink()
    expected = CHALLENGE.evaluate(entry)
    parts = entry.loc[CONTROL.index], entry.loc[BACKGROUND.index[::-1]]
    for files in (parts, [pd.concat(parts)]):
        run = sideband("check", "toy", *files, "--json")
        assert run.exit_code == (expected.status == "rejected")
        found = {name: check["value"] for name, check in json.loads(run.stdout)["checks"].items()}
        assert found == pytest.approx({name: c.value for name, c in expected.checks.items()})


def test_check_says_what_it_could_not_do(sideband):
    run = sideband("check", "toy/data", ENTRY.loc[CONTROL.index])
    assert "No file has predictions for check_correlation" in run.stdout
    assert "the default limits were used" in run.stdout
    run = sideband("check", "toy", ENTRY.loc[CONTROL.index[1:]])
    assert run.exit_code == 2
    assert "'2.csv': 1 of the 2,400 ids in check_agreement is missing" in run.stderr


def test_check_on_arrays():
    result = check_arrays(
        background=(CHEAT.loc[BACKGROUND.index, "prediction"], BACKGROUND["mass"])
    )
    verdicts = {name: check.passed for name, check in result.checks.items()}
    assert verdicts == {"correlation": False, "sculpting": False}
    with pytest.raises(InputError, match="one value each"):
        check_arrays(control=([0.1, 0.2], [0, 1], [1.0]))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("name", ["ams", "abms"])
def test_best_thresholds_equal_an_exhaustive_search(name, seed):
    random = np.random.default_rng(seed)
    level, weight = random.integers(9, size=500), random.uniform(0.2, 2, 500)
    label = (random.random(500) < random.random(9)[level]).astype(int)
    prediction, metric = (level + 1) / 10, make_spec(name, max_bins=4).metric

    def score(cuts):
        bins = np.searchsorted(cuts, prediction, side="right")
        counted = [weight[(bins == k) & (label == 0)] for k in set(bins) if k or name == "abms"]
        if any(w.sum() ** 2 < 30 * (w**2).sum() or not len(w) for w in counted):
            return 0
        return worlds.slow_score(metric, prediction, label, weight, cuts)

    choices = (combinations(np.unique(prediction), k + 1) for k in range(metric.max_thresholds))
    best = max(score(cuts) for group in choices for cuts in group)
    assert score(best_thresholds(metric, prediction, label, weight, 30)) == pytest.approx(best)


def test_bins_prints_thresholds_that_score_as_promised(sideband):
    run = sideband("bins", "toy", PUBLIC[["prediction", "label", "weight"]], "--json")
    found = json.loads(run.stdout)
    result = CHALLENGE.evaluate(ENTRY, found["thresholds"])
    assert result.public == pytest.approx(found["score"])
    by_id = sideband("bins", "toy", PUBLIC[["id", "prediction"]])
    assert CHALLENGE.evaluate(ENTRY, by_id.stdout) == result
    assert result.public > CHALLENGE.evaluate(ENTRY, "0.3,0.5,0.7").public
    starved = sideband("bins", "toy", PUBLIC[["id", "prediction"]], "--min-background", "1e6")
    assert "fewer than 1e+06 effective background events" in starved.stderr


@pytest.mark.parametrize(
    ("name", "function", "scorer"),
    [("ams", ams_score, ams_scorer), ("abms", abms_score, abms_scorer)],
)
def test_scorers_match_the_server_and_receive_sample_weights(name, function, scorer):
    yields = {"signal_yield": 60, "background_yield": 3000}
    X, y, w = PUBLIC[["prediction"]].to_numpy(), PUBLIC["label"].to_numpy(), PUBLIC["weight"].values
    expected = Challenge(make_spec(name), SOLUTION).evaluate(ENTRY).public
    assert function(y, X[:, 0], sample_weight=w, **yields) == pytest.approx(expected)

    with config_context(enable_metadata_routing=True):
        model = LogisticRegression().set_fit_request(sample_weight=False)
        scores = cross_val_score(
            model, X, y, scoring=scorer(**yields), cv=KFold(2), params={"sample_weight": w}
        )
    fit, held = next(KFold(2).split(X))
    held_out = model.fit(X[fit], y[fit]).predict_proba(X[held])[:, 1]
    assert scores[0] == pytest.approx(function(y[held], held_out, sample_weight=w[held], **yields))


def test_yields_per_bin_and_source_add_up():
    sealed = CHALLENGE.diagnose(ENTRY, "0.5").diagnostics["sealed"]
    signal = PUBLIC.query("label == 1")
    chosen = signal.query("prediction >= 0.5 and source == 'b hadron'")
    hadron = next(each for each in sealed["sources"]["sources"] if each["name"] == "b hadron")
    expected = 60 * chosen["weight"].sum() / signal["weight"].sum()
    assert hadron["public"][1] == pytest.approx(expected, rel=1e-5)
    assert sealed["yields"]["bins"] == ["< 0.5", "≥ 0.5"]
    assert sum(sealed["yields"]["private"]["background"]) == pytest.approx(3000, rel=1e-5)
    roc = sealed["roc"]["public"]
    assert np.interp(0.2, roc["background"], roc["signal"]) == pytest.approx(0.745, abs=0.05)


def test_plots_are_repeatable_across_threads_and_keep_names_as_text():
    diagnostics = CHALLENGE.diagnose(ENTRY).diagnostics
    data = diagnostics["open"] | diagnostics["sealed"]
    with ThreadPoolExecutor(4) as pool:
        twice = list(pool.map(lambda name: plots.render(name, data[name]), [*data, *data]))
    assert twice[: len(data)] == twice[len(data) :]
    texts = [text for svg in twice for text in ElementTree.fromstring(svg).itertext()]
    assert any(text.startswith("<b>$x^$</b> 😀") for text in texts)


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("from evaluator.cli import app; app(['--help'], standalone_mode=False)", "numpy pandas"),
        ("import evaluator.folder, evaluator.plots as p; p.TITLES", "pandas scipy matplotlib"),
    ],
)
def test_light_imports_stay_light(code, absent):
    probe = f"{code}; import sys; print(sorted(set({absent.split()}) & set(sys.modules)))"
    run = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, check=True)
    assert run.stdout.endswith("[]\n")
