"""What an organiser can choose when making a challenge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from evaluator.errors import InputError


@dataclass(frozen=True)
class Columns:
    """The columns with a role, where they do not have the usual names, and those to leave out."""

    label: str | None = None
    weight: str | None = None
    control_weight: str | None = None
    mass: str | None = None
    source: str | None = None
    drop: Sequence[str] = ()  # Names, or patterns such as *_TRUE*.


@dataclass(frozen=True)
class Options:
    slug: str
    title: str | None = None
    summary: str | None = None
    metric: str = "ams"
    signal_yield: float | None = None
    background_yield: float | None = None
    b_reg: float | None = None
    sidebands: Sequence[Sequence[float]] | None = None
    rules: Mapping[str, Any] = field(default_factory=dict)
    pages: Mapping[str, str] = field(default_factory=dict)  # These replace the starter pages.

    seed: int | None = None
    training_share: float = 0.5  # Of the labelled events.
    public_share: float = 0.3  # Of the scored test events.
    correlation_share: float = 0.25  # Of the training background with a mass.
    control_share: float = 0.3  # Of the control events: those published.

    columns: Columns = Columns()
    cut: str | None = None
    control_cut: str | None = None  # Replaces `cut` for the control events.
    smear: Sequence[str] = ()  # Each is FEATURE=AMOUNT or FEATURE=AMOUNT%.
    shift: Sequence[str] = ()

    def __post_init__(self) -> None:
        faults = [
            f"The {name} share is {share:g}. Give a fraction between 0 and 1, such as 0.3."
            for name, share in [("training", self.training_share), ("public", self.public_share)]
            if not 0 < share < 1
        ]
        optional = [("correlation", self.correlation_share), ("control", self.control_share)]
        faults += [
            f"The {name} share is {share:g}. Give a fraction below 1, or 0 to publish none."
            for name, share in optional
            if not 0 <= share < 1
        ]
        if self.seed is not None and self.seed < 0:
            faults.append(f"The seed is {self.seed}. Give a whole number from 0 up.")
        if faults:
            raise InputError(faults)
