"""CSV and its relatives.

A clean file is parsed once, straight into typed columns. Only if that fails is it tidied and read
as text, which lets the caller point at each bad value.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import webencodings
from pyarrow import csv

from evaluator.core.columns import role_of
from evaluator.errors import EXAMPLES, InputError, counted, quote
from evaluator.limits import MIB, Limits
from evaluator.reading.layout import BLANK, Layout, find_layout
from evaluator.reading.table import Table, Wanted, check_width, choose_columns, named
from evaluator.reading.values import NO_VALUE

FRACTION = re.compile(r"-?(0|[1-9]\d*)[.,]\d+(e[+-]?\d+)?", re.IGNORECASE)

Types = dict[int, pa.DataType]


def read_delimited(data: bytes, wanted: Wanted, limits: Limits) -> Table:
    if not data.isascii():  # ASCII is UTF-8 already, and need not be copied twice.
        data = webencodings.decode(data, "utf-8")[0].encode()
    layout = find_layout(data)
    check_width(max(len(layout.names), len(layout.first_row)), limits)
    chosen = choose_columns(layout.names, wanted)
    if not chosen:
        return Table(named(layout.names), {})

    @cache
    def line_numbers() -> np.ndarray:
        return _body_lines(data, layout)[1]

    for types in _attempts(layout, chosen, wanted):
        parsed = _parse_clean(data, layout, types)
        if parsed is not None:
            break
    else:
        parsed = _parse_tidied(data, layout, dict.fromkeys(chosen, pa.string()))
    columns = dict(zip(chosen.values(), parsed.columns, strict=True))
    return Table(
        named(layout.names), columns, lambda row: f"line {line_numbers()[row]}", layout.delimiter
    )


def _attempts(layout: Layout, chosen: dict[int, str], wanted: Wanted) -> Iterator[Types]:
    if wanted is None:
        fractions = {k for k, value in enumerate(layout.first_row) if FRACTION.fullmatch(value)}
        yield {
            k: pa.float64() if k in fractions and role_of(name) != "id" else pa.string()
            for k, name in chosen.items()
        }
        return
    types = {k: wanted[str(role_of(name))] for k, name in chosen.items()}
    yield types
    if any(map(pa.types.is_integer, types.values())):  # R and NumPy write 100000 as 1e+05.
        yield {k: pa.string() if pa.types.is_integer(kind) else kind for k, kind in types.items()}


def _parse_clean(data: bytes, layout: Layout, types: Types) -> pa.Table | None:
    try:
        table = _parse(pa.py_buffer(data)[layout.body :], layout, types)
    except pa.ArrowInvalid:
        return None
    if _has_blank_row(table) or (b'"' in data and _has_open_quote(table)):
        return None
    return table


def _has_blank_row(table: pa.Table) -> bool:
    blank = True
    for column in sorted(table.columns, key=lambda column: column.type == pa.string()):
        if column.type == pa.string():
            blank = pc.and_(blank, pc.equal(pc.ascii_ltrim(column, BLANK), ""))
        else:
            blank = pc.and_(blank, column.is_null())
        if not pc.any(blank).as_py():
            return False
    return True


def _has_open_quote(table: pa.Table) -> bool:
    """An unclosed quote swallows the lines after it."""
    return any(
        pc.any(pc.match_substring(column, newline)).as_py()
        for column in table.columns
        if column.type == pa.string()
        for newline in "\n\r"
    )


def _parse_tidied(data: bytes, layout: Layout, types: Types) -> pa.Table:
    lines, numbers = _body_lines(data, layout)
    if not len(lines):
        return pa.table({str(k): pa.array([], pa.string()) for k in types})
    if layout.delimiter == " ":
        lines = pc.replace_substring_regex(pc.ascii_trim(lines, " "), "  +", " ")
    everything = pa.LargeListArray.from_arrays([0, len(lines)], lines)
    text = pc.binary_join(everything, pa.scalar("\n", pa.large_string()))[0].as_buffer()
    ragged: list[Any] = []

    def note(row: Any) -> str:
        ragged.append(row)
        return "skip" if len(ragged) < EXAMPLES else "error"

    try:
        table = _parse(text, layout, types, note)
    except pa.ArrowInvalid:
        table = None
    if table is not None and not ragged and len(table) == len(lines):
        return table
    odd = np.flatnonzero(pc.count_substring(lines, '"').to_numpy() % 2)
    if len(odd) or not ragged:
        where = f"Line {numbers[odd[0]]}" if len(odd) else "A line"
        raise InputError(f'{where} has a " that is not closed on that line. Close or remove it.')
    raise InputError(_explain_ragged(row, numbers[row.number - 1], layout) for row in ragged)


def _explain_ragged(row: Any, line: int, layout: Layout) -> str:
    if row.actual_columns > row.expected_columns and layout.delimiter == ",":
        fix = "Write decimals with a point, and put quotes around text that holds a comma."
    else:
        fix = f"Give each row one value per column, with {layout.delimiter!r} between them."
    return (
        f"Line {line} has {counted(row.actual_columns, 'field')} where the header has "
        f"{row.expected_columns}: {quote(row.text, 60)}. {fix}"
    )


def _body_lines(data: bytes, layout: Layout) -> tuple[pa.Array, np.ndarray]:
    """The lines below the header that are not blank, and their numbers in the file."""
    header_line = _plain_newlines(data[: layout.body]).count(b"\n") + 1
    body = pa.array([_plain_newlines(data[layout.body :])], pa.large_binary())
    lines = pc.split_pattern(body, b"\n").flatten().view(pa.large_string())
    filled = pc.not_equal(pc.ascii_ltrim(lines, BLANK), "")
    return lines.filter(filled), header_line + np.flatnonzero(filled.to_numpy(False))


def _plain_newlines(data: bytes) -> bytes:
    return data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _parse(body: pa.Buffer, layout: Layout, types: Types, on_ragged: Any = None) -> pa.Table:
    commas = layout.delimiter == ";" and any("," in value for value in layout.first_row)
    return csv.read_csv(
        pa.BufferReader(body),
        csv.ReadOptions(
            column_names=[str(k) for k in range(len(layout.names))],
            use_threads=on_ragged is None and body.size > 2 * MIB,  # Threads lose row numbers.
            block_size=MIB + 16,
        ),
        csv.ParseOptions(delimiter=layout.delimiter, invalid_row_handler=on_ragged),
        csv.ConvertOptions(
            column_types={str(k): kind for k, kind in types.items()},
            include_columns=[str(k) for k in types],
            null_values=NO_VALUE,
            decimal_point="," if commas else ".",
            check_utf8=False,
        ),
    )
