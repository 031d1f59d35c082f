"""Selections such as `pt > 20 && abs(eta) < 2.5`, which are parsed and never run as code."""

import ast
import operator
import re
from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from evaluator.analysis.features import is_numeric
from evaluator.analysis.names import named_column
from evaluator.errors import InputError

MAX_LENGTH = 2000

ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
COMPARISONS: dict[type, Callable[..., Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
FUNCTIONS: dict[str, np.ufunc] = {
    "abs": np.abs,
    "sqrt": np.sqrt,
    "log": np.log,
    "log10": np.log10,
    "exp": np.exp,
    "sin": np.sin,
    "cos": np.cos,
    "min": np.minimum,
    "max": np.maximum,
    "isnan": np.isnan,
}
# ROOT's and NumPy's spellings. As words they bind less tightly than comparisons, as people expect.
LOGIC = {"&&": "and", "&": "and", "||": "or", "|": "or", "!": "not", "~": "not"}
TOKEN = re.compile(r"""  "[^"]*" | '[^']*' | `[^`]*` | &&? | \|\|? | !(?!=) | ~  """, re.VERBOSE)
GRAMMAR = (
    "A cut may use columns, numbers, quoted text, + - * / % **, comparisons, and, or, not, and "
    f"the functions {', '.join(FUNCTIONS)}. Put `backticks` around a name with spaces or signs."
)


def passes(events: pd.DataFrame, cut: str) -> np.ndarray:
    """Which events pass the cut.

    >>> passes(pd.DataFrame({"eta": [-3.0, 1.0]}), "abs(eta) < 2.5 && eta != 0").tolist()
    [False, True]
    """
    if len(cut) > MAX_LENGTH:
        raise InputError(f"The cut is longer than {MAX_LENGTH:,} characters.")
    try:
        tree = ast.parse(" ".join(TOKEN.sub(_in_python, cut).splitlines()).strip(), mode="eval")
        with np.errstate(all="ignore"):
            return _truth(tree.body, events)
    except InputError:
        raise
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
        raise InputError(f"The cut {cut[:80]!r} cannot be read. {GRAMMAR}") from None
    except TypeError:
        raise InputError(f"The cut {cut[:80]!r} mixes text and numbers.") from None


def _in_python(token: re.Match[str]) -> str:
    text = token[0]
    if text.startswith("`"):
        return f"column({text[1:-1]!r})"
    return f" {LOGIC[text]} " if text in LOGIC else text


def _truth(node: ast.expr, events: pd.DataFrame) -> np.ndarray:
    values = np.broadcast_to(_value(node, events), len(events))
    if not np.isin(values, (0, 1)).all():
        raise InputError(
            f"In the cut, {ast.unparse(node)[:80]!r} is not true or false. "
            "Compare it with something, as in pt > 20."
        )
    return values.astype(bool)


def _value(node: ast.expr, events: pd.DataFrame) -> Any:
    def number(operand: ast.expr) -> np.ndarray:
        # In floats, 9**9**9 is infinite at once.
        return np.asarray(_value(operand, events)).astype(float, casting="same_kind")

    match node:
        case ast.Constant(value=int() | float() | str() as constant):
            return constant
        case ast.Name(id=name) | ast.Call(ast.Name("column"), [ast.Constant(str(name))], []):
            column = events[named_column(name, events.columns, "The cut")]
            return column.to_numpy() if is_numeric(column) else column.fillna("").to_numpy(object)
        case ast.BoolOp(op, operands):
            join = np.logical_and if isinstance(op, ast.And) else np.logical_or
            return reduce(join, (_truth(operand, events) for operand in operands))
        case ast.UnaryOp(ast.Not(), operand):
            return ~_truth(operand, events)
        case ast.UnaryOp(op, operand) if type(op) in ARITHMETIC:
            return ARITHMETIC[type(op)](number(operand))
        case ast.BinOp(left, op, right) if type(op) in ARITHMETIC:
            return ARITHMETIC[type(op)](number(left), number(right))
        case ast.Compare(left, ops, rest) if all(type(op) in COMPARISONS for op in ops):
            sides = [_value(side, events) for side in (left, *rest)]
            if len({np.asarray(side).dtype.kind in "OU" for side in sides}) > 1:
                raise TypeError
            tests = zip(ops, pairwise(sides), strict=True)
            return reduce(np.logical_and, (COMPARISONS[type(op)](*pair) for op, pair in tests))
        case ast.Call(ast.Name(name), arguments, []) if (
            name in FUNCTIONS and len(arguments) == FUNCTIONS[name].nin
        ):
            return FUNCTIONS[name](*map(number, arguments))
    raise InputError(f"The cut may not hold {ast.unparse(node)[:80]!r}. {GRAMMAR}")
