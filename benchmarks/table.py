"""Measurements as a Markdown table, printed as they arrive."""

from collections.abc import Iterable

Row = tuple[str, str, str]


def print_rows(rows: Iterable[Row]) -> None:
    print(f"| {'What':<44} | {'Measured':<64} | Target |\n|---|---|---|")
    for what, measured, target in rows:
        print(f"| {what:<44} | {measured:<64} | {target} |", flush=True)
