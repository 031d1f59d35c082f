"""The names that columns go by, the spellings of a label, and the marker of a gap."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from evaluator.errors import InputError, listing, quote

ALIASES = {
    "id": ("id", "EventId"),
    "label": ("label", "Class", "signal"),
    "weight": ("weight",),
    "usage": ("usage",),
    "mass": ("mass",),
    "source": ("source",),
    "prediction": ("prediction",),
    "rank": ("RankOrder",),
}
LABELS = {"1": 1, "s": 1, "true": 1, "0": 0, "b": 0, "false": 0}
MISSING = -999.0  # ATLAS's marker for a quantity that an event does not have.

_ROLES = {alias.lower(): role for role, aliases in ALIASES.items() for alias in aliases}


def role_of(name: object) -> str | None:
    """What a column of this name holds, or None for a feature.

    >>> role_of(" EVENTID"), role_of("Event_Id"), role_of("DER_mass_MMC")
    ('id', 'id', None)
    """
    return _ROLES.get(str(name).strip().lower().replace("_", "").replace(" ", ""))


def find_column(names: Iterable[str], role: str) -> str | None:
    """The one name that has this role, if any. Two of them are an error."""
    found = [name for name in names if role_of(name) == role]
    if len(found) > 1:
        raise InputError(
            f"The columns {listing([quote(name) for name in found])} all name the {role}. "
            "Keep one of them."
        )
    return found[0] if found else None


def label_code(value: object) -> int:
    """1 for signal, 0 for background and -1 for anything else.

    >>> [label_code(value) for value in ("S", "0.0e+00", 1, True, "maybe", 2)]
    [1, 0, 1, 1, -1, -1]
    """
    text = str(value).strip().lower()
    try:
        return {1.0: 1, 0.0: 0}.get(float(text.replace(",", ".")), -1)
    except ValueError:
        return LABELS.get(text, -1)


def parse_labels(values: Any) -> np.ndarray:
    """True for signal and False for background, from a column of 1/0 or s/b in any case."""
    import pandas as pd

    rows, distinct = pd.factorize(pd.Series(values), use_na_sentinel=False)
    codes = np.array([label_code(value) for value in distinct], dtype=np.int8)
    if (codes < 0).any():
        strangers = [quote(value) for value in distinct[codes < 0]]
        raise InputError(
            f"A label must be 1 or s for signal, and 0 or b for background: found "
            f"{listing(strangers)}."
        )
    return (codes == 1)[rows]
