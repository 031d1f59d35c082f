"""Finding a text table's header and delimiter from its first lines."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from evaluator.core.columns import role_of
from evaluator.errors import InputError

DELIMITERS = ",;\t| "
BLANK = ' \t\r\n,;|"\x1a'  # A row of nothing but these is no row.
SAMPLE_LINES, SAMPLE_BYTES = 40, 2**18
LINE = re.compile(rb'[^ \t\r\n,;|"\x1a][^\r\n]*')
NUMERIC = re.compile(r"[+-]?[.,]?\d[\d.,]*(e[+-]?\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    delimiter: str
    names: list[str]  # One for each field of a row; "" where the header gives none.
    first_row: list[str]
    body: int  # The offset of the end of the header line.


def find_layout(data: bytes) -> Layout:
    """The header is the line that best looks like one; what stands above it is a title."""
    lines, ends = _first_lines(data)
    if not lines:
        raise InputError("The file is empty. It needs a header and one row for each event.")
    if "\0" in "".join(lines):
        raise InputError(
            "The file is not text in UTF-8, nor in UTF-16 with a byte order mark. "
            "Save the table as CSV in UTF-8."
        )
    split = {d: [_fields(line, d) for line in lines] for d in DELIMITERS if d in "".join(lines)}
    split = split or {",": [_fields(line, ",") for line in lines]}
    candidates = [
        (_likeness(rows, index), -index, -DELIMITERS.index(delimiter), delimiter)
        for delimiter, rows in split.items()
        for index in range(len(lines))
    ]
    _, negated_index, _, delimiter = max(candidates)
    index = -negated_index
    names, first_row = [*split[delimiter], []][index : index + 2]
    if len(first_row) == len(names) + 1:
        if not first_row[-1]:
            names = [*names, ""]
        elif lines[index + 1].startswith('"'):
            names = ["", *names]  # R's write.table gives its row names no heading.
    return Layout(delimiter, names, first_row, ends[index])


def _first_lines(data: bytes) -> tuple[list[str], list[int]]:
    lines, ends = [], [0]
    for match in islice(LINE.finditer(data), SAMPLE_LINES):
        start = max(data.rfind(newline, ends[-1], match.start()) for newline in (b"\n", b"\r")) + 1
        lines.append(data[start : match.end()].decode())
        ends.append(match.end())
        if match.end() > SAMPLE_BYTES and len(lines) > 2:
            break
    return lines, ends[1:]


def _fields(line: str, delimiter: str) -> list[str]:
    line = line.strip(" ")
    if line.startswith("#"):
        # NumPy writes its header as a comment, and as typed: with commas, even above spaces.
        line = line.lstrip("# ").replace(",", " " if delimiter == " " else ",")
    try:
        fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        fields = line.split(delimiter)
    return [field.strip() for field in fields]


def _likeness(rows: list[list[str]], index: int) -> tuple[int, ...]:
    fields = rows[index]
    usual, _ = Counter(len(row) for row in reversed(rows[index:])).most_common(1)[0]
    fits = len(fields) > 1 and len(fields) <= usual <= len(fields) + 1
    roles = {role_of(field) for field in fields[:300]} - {None}
    wordy = not any(NUMERIC.fullmatch(field) for field in fields[:300])
    if len(roles) > 1:
        return 4 if fits else 2, wordy, len(fields) == usual, len(roles)
    # A title padded by a spreadsheet has empty fields; a true header has numbers below it.
    filled = all(fields[1:-1]) and sum(map(bool, fields)) > 1
    below = rows[index + 1][:300] if index + 1 < len(rows) else []
    if fits and wordy and filled and any(NUMERIC.fullmatch(field) for field in below):
        return 3, len(roles), len(fields) == usual
    return (1, fits) if index == 0 else (0,)
