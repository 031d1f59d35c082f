"""A new metric and a new check each take one file and one line, in a copy of the package."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import evaluator
from tests.evaluator.core.worlds import honest, make_solution, write_folder

METRIC = """
import numpy as np

from evaluator.metrics.base import Metric


class Purity(Metric):
    title = "Purity"
    default_thresholds = (0.5,)

    name: str = "purity"

    def score(self, s, b):
        return float(s[1] / (s[1] + b[1] + self.b_reg))

    def gradient(self, s, b):
        slope = np.array([0, 1]) / (s[1] + b[1] + self.b_reg) ** 2
        return slope * (b[1] + self.b_reg), -slope * s[1]

    def description(self):
        return "The share of signal in the selection."
"""
CHECK = """
from evaluator.checks.base import Check
from evaluator.options import Positive


class Eagerness(Check):
    title = plot_title = "Eagerness"
    advice = "Be more modest."
    sample = "control"

    limit: Positive = 0.9

    def value(self, trial):
        return float(trial.entry.predictions[trial.samples.control.rows].mean())

    def fair_limit(self, samples, max_bins):
        return 0.0

    def description(self):
        return f"The control channel's mean prediction must be below {self.limit}."

    def plot_data(self, trial):
        return {"mean": round(self.value(trial), 2)}

    @staticmethod
    def draw(axes, data):
        axes.bar(["Mean prediction"], [data["mean"]])
"""
TOML = """
slug = "toy"
title = "Toy"
metric = { name = "purity", signal_yield = 60, background_yield = 3000 }
checks.eagerness.limit = 0.5
"""
RUN = """
import json, evaluator, evaluator.cli, evaluator.plots
page = [evaluator.load("toy").describe(), evaluator.plots.TITLES]
open("page.json", "w").write(json.dumps(page))
evaluator.cli.app(["score", "toy", "entry.csv", "--json", "--plots", "out"])
"""


def add(package, module, name, source):
    (package / f"{module}.py").write_text(source)
    registry = package / "__init__.py"
    line = f'    "{module}": resolve_name("evaluator.{package.name}.{module}:{name}"),\n'
    registry.write_text(registry.read_text().replace("\n}", f"\n{line}}}"))


def test_one_file_and_one_line_reach_the_spec_the_page_the_plots_and_the_command(tmp_path):
    package = shutil.copytree(Path(evaluator.__file__).parent, tmp_path / "evaluator")
    add(package / "metrics", "purity", "Purity", METRIC)
    add(package / "checks", "eagerness", "Eagerness", CHECK)
    solution = make_solution()
    entry = honest(solution)
    entry.to_csv(tmp_path / "entry.csv", index=False)
    (write_folder(tmp_path / "toy", solution) / "challenge.toml").write_text(TOML)

    run = subprocess.run([sys.executable, "-c", RUN], cwd=tmp_path, capture_output=True, text=True)

    assert run.returncode == 1, run.stderr
    result = json.loads(run.stdout)
    assert 0.03 < result["public"] < 0.08
    assert 0 < result["public_error"] < 0.01
    mean = pytest.approx(entry["prediction"][solution["usage"] == "control"].mean())
    assert result["checks"]["eagerness"] == {"value": mean, "limit": 0.5, "passed": False}
    assert result["errors"] == ["The eagerness check failed. Be more modest."]
    page, titles = json.loads((tmp_path / "page.json").read_text())
    assert page["metric"]["description"].startswith("The share of signal")
    assert page["checks"][-1]["description"].endswith("below 0.5.")
    assert titles["eagerness"] == "Eagerness"
    assert "Mean prediction" in (tmp_path / "out" / "eagerness.svg").read_text()
