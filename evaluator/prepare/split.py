"""Deciding which file each event goes to."""

import numpy as np
import pandas as pd

from evaluator.errors import InputError
from evaluator.prepare.events import Gathered
from evaluator.prepare.options import Options

PARTS = ("training", "check_correlation", "check_agreement", "public", "private", "control")
TRAINING, CHECK_CORRELATION, CHECK_AGREEMENT, PUBLIC, PRIVATE, CONTROL = range(len(PARTS))
TEST = (PUBLIC, PRIVATE, CONTROL)


def split(
    table: Gathered, original: np.ndarray, options: Options, rng: np.random.Generator
) -> np.ndarray:
    """Each row's index in `PARTS`: stratified by class, with an event's copies kept together."""
    is_signal, is_control = table.roles["label"].to_numpy(), table.roles["control"].to_numpy()
    is_original = original == np.arange(len(original))
    parts = np.where(is_control, CONTROL, PRIVATE)

    def move(rows: np.ndarray, share: float, part: int) -> None:
        candidates = rng.permutation(np.flatnonzero(rows & is_original))
        parts[candidates[: round(share * len(candidates))]] = part

    for in_class in (is_signal, ~is_signal):
        move(in_class & (parts == CONTROL), options.control_share, CHECK_AGREEMENT)
        move(in_class & (parts == PRIVATE), options.training_share, TRAINING)
        move(in_class & (parts == PRIVATE), options.public_share, PUBLIC)
    if "part" in table.roles:
        given = pd.Index(PARTS).get_indexer(table.roles["part"])
        parts = np.where(is_control, parts, given)
    if "mass" in table.roles:
        has_mass = table.roles["mass"].notna().to_numpy()
        rows = (parts == TRAINING) & ~is_signal & has_mass
        move(rows, options.correlation_share, CHECK_CORRELATION)

    # Search rows come first, so a copy can be a control row with an original that is not.
    parts = parts[original]
    parts[is_control] = np.where(np.isin(parts[is_control], TEST), CONTROL, CHECK_AGREEMENT)
    parts[(parts == CHECK_CORRELATION) & is_signal] = TRAINING
    _require_both_classes(parts, is_signal)
    return parts


def _require_both_classes(parts: np.ndarray, is_signal: np.ndarray) -> None:
    for part in (TRAINING, PUBLIC, PRIVATE):
        for name, in_class in [("signal", is_signal), ("background", ~is_signal)]:
            if not in_class[parts == part].any():
                raise InputError(
                    f"The {PARTS[part]} part would hold no {name} event. "
                    f"Supply more distinct {name} events, or change the shares."
                )
