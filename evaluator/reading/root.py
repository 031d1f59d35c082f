"""ROOT files, through uproot, which is an optional extra."""

from pathlib import Path
from typing import Any

import pandas as pd

from evaluator.errors import InputError

TREES = ["TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple"]


def read_root(path: Path, tree: str | None = None) -> pd.DataFrame:
    """The branches that hold one value for each event; `attrs["skipped"]` names the others.

    A file with several trees needs the name of one.
    """
    try:
        import uproot
    except ImportError:
        raise InputError(
            f"{path.name} is a ROOT file, and reading those needs uproot. "
            "Install it with: pip install uproot"
        ) from None
    try:
        # Given a name, uproot would read a colon or a URL into it.
        with path.open("rb") as stream, uproot.open(stream) as file:
            trees = file.keys(filter_classname=TREES, cycle=False)
            return _flat_branches(file[_choose(tree, trees, path)], path)
    except InputError:
        raise
    except Exception as error:  # A damaged file can fail anywhere in uproot, in any way.
        raise InputError(
            f"{path.name} starts like a ROOT file but cannot be read ({type(error).__name__}). "
            "Was it closed properly, and copied whole?"
        ) from error


def _choose(tree: str | None, trees: list[str], path: Path) -> str:
    if not trees:
        raise InputError(f"{path.name} holds no TTree or RNTuple.")
    if tree is None and len(trees) == 1:
        return trees[0]
    if tree in trees:
        return tree
    fault = "holds several trees" if tree is None else f"has no tree {tree!r}"
    raise InputError(
        f"{path.name} {fault}. Choose from {', '.join(map(repr, trees[:20]))}, "
        f"as in {f'{path.name}:{trees[0]}'!r}."
    )


def _flat_branches(tree: Any, path: Path) -> pd.DataFrame:
    flat = [name for name, typename in tree.typenames().items() if _is_scalar(typename)]
    if not flat or not tree.num_entries:
        raise InputError(f"{path.name} has no events, or no branch with one value for each.")
    table = pd.DataFrame({name: tree[name].array(library="np") for name in flat})
    table.attrs["skipped"] = sorted(set(tree.keys()) - set(flat))
    return table


def _is_scalar(typename: str) -> bool:
    name = typename.removeprefix("std::")
    numbers = {f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)}
    numbers |= {"bool", "float", "double", "Float16_t", "Double32_t"}
    return name in numbers | {"char*", "string", "TString"}
