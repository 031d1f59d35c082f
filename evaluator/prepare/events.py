"""An organiser's event files, gathered into one table of features and one of everything else."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from evaluator.analysis.features import is_numeric, never_a_feature, plain
from evaluator.analysis.names import listed, matching_columns, named_column, same_name
from evaluator.errors import InputError
from evaluator.prepare.cut import passes
from evaluator.prepare.options import Columns, Options
from evaluator.prepare.roles import Sample, roles_of
from evaluator.reading import read_table
from evaluator.reading.root import read_root

KAGGLE_SETS = {"t": "training", "b": "public", "v": "private"}


@dataclass(frozen=True)
class Events:
    """`search` and `control` have a label column; each of the others holds one class.

    In the control channel, label 1 is simulation and 0 is real data.
    """

    search: pd.DataFrame | None = None
    signal: pd.DataFrame | None = None
    background: pd.DataFrame | None = None
    control: pd.DataFrame | None = None
    control_simulation: pd.DataFrame | None = None
    control_data: pd.DataFrame | None = None

    def samples(self) -> list[Sample]:
        labels = {"signal": 1, "background": 0, "control_simulation": 1, "control_data": 0}
        return [
            Sample(name.replace("_", " "), table, labels.get(name), name.startswith("control"))
            for name, table in vars(self).items()
            if table is not None
        ]


@dataclass(frozen=True)
class Gathered:
    """Row for row, what participants may see and what they may not. Control rows come last."""

    features: pd.DataFrame
    roles: pd.DataFrame
    yields: tuple[float, float]  # The class sums in the search channel, background first.
    notes: list[str]


def read_events(**files: str | Path | None) -> Events:
    """Read a file for each field of `Events`. FILE.root:TREE chooses among several trees."""
    return Events(**{name: read_event_file(file) for name, file in files.items() if file})


def read_event_file(file: str | Path) -> pd.DataFrame:
    if not Path(file).is_file() and (parts := re.fullmatch(r"(.+\.root):(.+)", str(file))):
        if not Path(parts[1]).is_file():
            raise InputError(f"There is no file at {listed([parts[1]])}.")
        return read_root(Path(parts[1]), parts[2])
    try:
        return read_table(Path(file))
    except InputError as error:
        name = Path(file).name
        raise InputError(m if name in m else f"{name}: {m}" for m in error.messages) from None


def gather(events: Events, options: Options) -> Gathered:
    samples = events.samples()
    if all(sample.control for sample in samples):
        raise InputError("Give a table of labelled events, or --signal and --background files.")
    notes: list[str] = []
    every = list(dict.fromkeys(name for sample in samples for name in sample.table))
    drop = [n for each in options.columns.drop for n in matching_columns(each, every, "--drop")]
    columns = replace(options.columns, drop=drop)
    names = _feature_names(every, samples, columns, notes)
    samples = [_after_cut(sample, options, notes) for sample in samples]
    roles = pd.concat([roles_of(sample, columns, notes) for sample in samples])
    roles = roles.reset_index(drop=True)
    features = _joined([sample.table for sample in samples], names, notes)

    search = roles[~roles["control"]]
    background, signal = (search["weight"][search["label"] == label].sum() for label in (0, 1))
    roles = _with_kaggle_split(roles, notes).sort_values("control", kind="stable")
    return Gathered(
        features.loc[roles.index].reset_index(drop=True),
        roles.reset_index(drop=True),
        (float(background), float(signal)),
        list(dict.fromkeys(notes)),
    )


def _after_cut(sample: Sample, options: Options, notes: list[str]) -> Sample:
    table = sample.table.reset_index(drop=True)
    cut = options.control_cut if sample.control and options.control_cut else options.cut
    if cut:
        labelled = table if sample.label is None else table.assign(label=sample.label)
        try:
            kept = passes(labelled, cut)
        except InputError as error:
            hint = " --control-cut gives the control events a cut of their own." * sample.control
            raise InputError(f"In the {sample.name} events: {error}{hint}") from None
        notes.append(f"The cut keeps {kept.sum():,} of the {len(table):,} {sample.name} events.")
        table = table[kept]
    if table.empty:
        raise InputError(f"There are no {sample.name} events{' after the cut' if cut else ''}.")
    return replace(sample, table=table)


def _feature_names(
    names: list[str], samples: list[Sample], columns: Columns, notes: list[str]
) -> list[str]:
    named = {
        named_column(name, names, f"--{role.replace('_', '-')}")
        for role, name in vars(columns).items()
        if name and role != "drop"
    }
    dropped = set(columns.drop)
    hidden = {name for name in names if never_a_feature(name) or same_name(name, named)}
    partial = {name for name in names if any(name not in sample.table for sample in samples)}
    nested = {name for sample in samples for name in _nested(sample.table)}
    reasons = {
        "Dropped as asked": dropped,
        "Left out of the test file": hidden - dropped,
        "Left out, as not every file has them": partial - hidden - dropped - nested,
        "Left out, as they are not one value for each event": nested - hidden - dropped,
    }
    notes += [f"{reason}: {listed(sorted(these))}." for reason, these in reasons.items() if these]
    left_out = set().union(*reasons.values())
    if features := [name for name in names if name not in left_out]:
        return features
    raise InputError("No column is left to be a feature.", notes)


def _nested(table: pd.DataFrame) -> list[str]:
    objects = [name for name in table if table[name].dtype == object]
    arrays = [name for name in objects if not table[name].map(pd.api.types.is_scalar).all()]
    return [*arrays, *table.attrs.get("skipped", ())]


def _joined(tables: Sequence[pd.DataFrame], names: list[str], notes: list[str]) -> pd.DataFrame:
    """One table, with one type for each column, since a type could tell its file."""
    joined, narrowed = {}, []
    for name in names:
        parts = [plain(table[name]) for table in tables]
        if len({is_numeric(part) for part in parts}) > 1:
            raise InputError(
                f"{listed([name])} holds numbers in one file and text in another. "
                "Correct it, or leave it out with --drop."
            )
        types = {part.dtype for part in parts}
        if len(types) > 1 and np.dtype(np.float32) in types:
            parts = [part.astype(np.float32) for part in parts]
            narrowed.append(name)
        joined[name] = pd.concat(parts, ignore_index=True)
    if narrowed:
        notes.append(
            f"Made single precision in all files, as they are in some: {listed(narrowed)}."
        )
    if text := [name for name in names if not is_numeric(joined[name])]:
        notes.append(f"Published as text, since they are not plain numbers: {listed(text)}.")
    return pd.DataFrame(joined, copy=False)


def _with_kaggle_split(roles: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    if "set" not in roles or not set(KAGGLE_SETS) <= set(roles["set"].unique()):
        return roles
    roles = roles.assign(part=roles["set"].map(KAGGLE_SETS))
    kept = roles["part"].notna() | roles["control"]
    notes.append(f"KaggleSet gives the split; {(~kept).sum():,} rows outside it are dropped.")
    return roles[kept]
