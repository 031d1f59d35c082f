"""Reports made of text, tables and plots, as data for the site and as one HTML file."""

from dataclasses import asdict, dataclass, field
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


@dataclass(frozen=True)
class Table:
    """Cells are shown as they are, so round numbers first."""

    columns: list[str]
    rows: list[list[Any]]


@dataclass(frozen=True)
class Section:
    """The heading and the text are plain text. `svg` is trusted markup from `plots.style`."""

    heading: str
    text: str = ""
    table: Table | None = None
    svg: str | None = None


@dataclass(frozen=True)
class Report:
    title: str
    summary: str = ""
    sections: list[Section] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def to_html(report: Report | dict[str, Any]) -> str:
    """One page that needs no other file, from a report or from its `to_dict()`."""
    templates = Environment(
        loader=PackageLoader("evaluator.analysis", package_path=""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("report.html").render(report=report)
