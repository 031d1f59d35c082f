"""Models that show what a good score is, and that the checks tell honest ones from cheats.

Importing this package is quick: scikit-learn is loaded only by `run`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from evaluator.errors import InputError, quote

if TYPE_CHECKING:
    import pandas as pd

    from evaluator.folder import Folder

# Told what is being done, and the share of the run that is complete.
Progress = Callable[[str, float], None]


class NoMassError(InputError):
    """A probe was asked for, and the challenge lacks the masses that it needs."""


@dataclass(frozen=True)
class Model:
    """`trainer` is "module:function" within this package. A probe is given the secret mass."""

    name: str
    title: str
    trainer: str
    probe: bool = False
    tunable: bool = False


MODELS = {
    model.name: model
    for model in (
        Model("mlp", "Reference neural network", "mlp:train", tunable=True),
        Model("ada", "AdaBoost", "boosting:adaboost"),
        Model("ada-mass", "AdaBoost given the mass", "boosting:adaboost", probe=True),
        Model("gb", "Gradient boosting", "boosting:gradient"),
        Model("ugb-mass", "Uniform boosting given the mass", "boosting:uniform", probe=True),
        Model("best", "Ensemble of trees and networks", "best:train"),
    )
}


@dataclass(frozen=True)
class Run:
    """A trained model's entry. Only `predictions` depends on the test file."""

    model: str
    predictions: "pd.DataFrame"
    thresholds: tuple[float, ...] | None
    held_out_accuracy: float
    report: dict[str, Any]

    def to_csv(self) -> bytes:
        return self.predictions.to_csv(index=False, lineterminator="\n").encode()


def model_names(choice: str) -> list[str]:
    """The models that a user's choice stands for.

    >>> model_names("gb"), len(model_names("all"))
    (['gb'], 6)
    """
    if choice != "all" and choice not in MODELS:
        raise InputError(f"There is no model {quote(choice)}. Choose {', '.join(MODELS)} or all.")
    return list(MODELS) if choice == "all" else [choice]


def run(
    folder: "Folder",
    model: str,
    *,
    tune: bool = False,
    seed: int = 0,
    schedule: str = "linear",
    progress: Progress | None = None,
) -> Run:
    """Train one model and predict the test file. It writes nothing, and raises InputError.

    `tune` and `schedule` apply to `mlp` alone.
    """
    if model not in MODELS:
        raise InputError(f"There is no model {quote(model)}. Choose one of {', '.join(MODELS)}.")
    from evaluator.baselines.job import Settings
    from evaluator.baselines.runner import train_and_predict

    settings = Settings(tune, seed, schedule, progress or (lambda stage, share: None))
    return train_and_predict(folder, MODELS[model], settings)
