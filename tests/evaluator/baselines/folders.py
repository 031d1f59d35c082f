"""Small challenge folders, and ways to look at what a baseline made of them."""

import numpy as np
import pandas as pd

import evaluator
from evaluator.baselines import run
from evaluator.folder import Folder


def events(rows, seed):
    rng = np.random.default_rng(seed)
    label = np.arange(rows) % 2
    features = {"x": rng.normal(3 * label), "y": rng.exponential(size=rows)}
    return pd.DataFrame({"id": np.arange(rows), **features, "label": label, "weight": 1.0})


def write_folder(path, training=None, test=None, metric="ams"):
    training = events(100, seed=0) if training is None else training
    test = events(400, seed=1) if test is None else test
    (path / "data").mkdir(parents=True)
    (path / "challenge.toml").write_text(
        f'slug = "small"\ntitle = "Small"\n[metric]\nname = "{metric}"\n'
        "signal_yield = 100.0\nbackground_yield = 1000.0\n"
    )
    usage = np.where(np.arange(len(test)) < len(test) // 2, "public", "private")
    test[["id", "label"]].assign(usage=usage).to_csv(path / "solution.csv", index=False)
    test.drop(columns=["label", "weight"]).to_csv(path / "data" / "test.csv", index=False)
    training.to_csv(path / "data" / "training.csv", index=False)
    return Folder(path)


def run_and_score(path, model, **options):
    entry = run(Folder(path), model, **options)
    return entry, evaluator.load(path).evaluate(entry.to_csv(), entry.thresholds)


def section(entry, heading):
    return next(each for each in entry.report["sections"] if each["heading"] == heading)


def dropped(entry):
    rows = section(entry, "Features")["table"]["rows"]
    return {feature: reason for feature, action, reason in rows if action == "Dropped"}
