"""The seeded studies behind docs/baselines.md. Each exits 1 if its target is missed.

python -m benchmarks.baselines tau
python -m benchmarks.baselines atlas EVENTS
python -m benchmarks.baselines speed
"""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import typer

import evaluator
from evaluator.baselines import MODELS, Run, run
from evaluator.cli.baseline import print_table
from evaluator.core.result import Result
from evaluator.datasets import higgs
from evaluator.datasets.demo import write_demo
from evaluator.folder import Folder
from evaluator.prepare import Events, Options, prepare, read_events

Seeds = Annotated[int, typer.Option(help="Use the seeds from 0 up to this, exclusive.")]

app = typer.Typer(add_completion=False, no_args_is_help=True)


@app.command()
def tau(seeds: Seeds = 5) -> None:
    """LHCb's pattern on the τ→μμμ demo, with new events, split and models for each seed."""
    targets: dict[str, bool] = {}
    for seed in range(seeds):
        with _scratch() as folder:
            write_demo("tau23mu", folder, seed)
            results = {name: _score(folder, name, seed)[1] for name in MODELS}
            # With no control sample to warn it, a baseline keeps the badly simulated feature.
            (folder / "data" / "check_agreement.csv.gz").unlink()
            results["gb+SPDhits"] = _score(folder, "gb", seed)[1]
        print(f"\nSeed {seed}")
        print_table({name: result.to_dict() for name, result in results.items()})
        targets |= {f"seed {seed}: {what}": met for what, met in _pattern(results).items()}
    _conclude(targets)


def _pattern(results: dict[str, Result]) -> dict[str, bool]:
    cheat = results["ada-mass"]
    others = [result for result in results.values() if result is not cheat]
    cvm = {name: result.checks["correlation"].value for name, result in results.items()}
    return {
        "the four honest models clear both published checks": all(
            results[name].checks[check].passed
            for name in ("mlp", "ada", "gb", "ugb-mass")
            for check in ("correlation", "agreement")
        ),
        "ada-mass outscores the rest, and a check stops it": cheat.status == "rejected"
        and all(
            getattr(cheat, split) > getattr(other, split)
            for other in others
            for split in ("public", "private")
        ),
        "its CvM is at least 5 times ada's": cvm["ada-mass"] >= 5 * cvm["ada"],
        "SPDhits fails agreement": not results["gb+SPDhits"].checks["agreement"].passed,
        "best is scored": results["best"].status == "scored",
    }


@app.command()
def atlas(
    events: Annotated[Path, typer.Argument(help="The CERN Open Data file, or a sample of it.")],
    seeds: Seeds = 10,
    model: Annotated[list[str] | None, typer.Option(help="Run only these, beside mlp.")] = None,
) -> None:
    """`best` against `mlp` on ATLAS events, with a new split and new models for each seed."""
    sample, rows = read_events(search=events), []
    for seed in range(seeds):
        with _scratch() as folder:
            prepare(sample, folder, _higgsml(seed))
            for name in dict.fromkeys(["mlp", *(model or ["ada", "gb", "best"])]):
                entry, result = _score(folder, name, seed)
                rows.append((seed, name, entry.held_out_accuracy, result.public, result.private))
    table = pd.DataFrame(rows, columns=["seed", "model", "accuracy", "public", "private"])
    by_model = table.drop(columns="seed").groupby("model", sort=False)
    print(by_model.agg(["mean", "std", "min", "max"]).round(3).to_string())
    means = by_model.mean()
    targets = {
        "mlp averages 0.72 or better in held-out accuracy": means.at["mlp", "accuracy"] >= 0.72,
        "mlp's private AMS is always above 1.6": by_model.min().at["mlp", "private"] > 1.6,
    }
    if "best" in means.index:
        ratio = means.at["best", "private"] / means.at["mlp", "private"]
        targets[f"best has {ratio:.3f} times mlp's private AMS, and needs 1.45"] = ratio >= 1.45
    _conclude(targets)


@app.command()
def speed(
    rows: Annotated[int, typer.Option(help="Training rows; the test has 2.2 times as many.")] = (
        250_000
    ),
    model: str = "mlp",
) -> None:
    """A whole run at HiggsML's size on generated events: reading, training, predicting, report."""
    with _scratch() as folder:
        events = Events(search=higgs.generate(round(3.2 * rows)))
        prepare(events, folder, _higgsml(0, training_share=1 / 3.2))
        times = np.array([time.perf_counter(), time.process_time()])
        entry = run(Folder(folder), model)
        wall, processor = np.array([time.perf_counter(), time.process_time()]) - times
        result = evaluator.load(folder).evaluate(entry.predictions, entry.thresholds)
    print(f"{model} on {rows:,} rows: {wall:.1f} s ({processor:.1f} s of this process's CPU)")
    print(f"Held-out accuracy {entry.held_out_accuracy:.3f}, private AMS {result.private:.3f}")
    if model == "mlp":
        _conclude({"mlp takes under a minute for 250,000 rows": wall < 60 * max(rows / 250_000, 1)})


def _higgsml(seed: int, training_share: float = Options.training_share) -> Options:
    return Options(
        slug="higgsml",
        signal_yield=higgs.SIGNAL_YIELD,
        background_yield=higgs.BACKGROUND_YIELD,
        seed=seed,
        training_share=training_share,
    )


@contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        yield Path(scratch, "challenge")


def _score(folder: Path, model: str, seed: int) -> tuple[Run, Result]:
    entry = run(Folder(folder), model, seed=seed)
    return entry, evaluator.load(folder).evaluate(entry.predictions, entry.thresholds)


def _conclude(targets: dict[str, bool]) -> None:
    print()
    for target, met in targets.items():
        print(f"{'met   ' if met else 'MISSED'}  {target}")
    raise typer.Exit(0 if all(targets.values()) else 1)


if __name__ == "__main__":
    app()
