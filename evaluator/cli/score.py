"""`sideband score`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import evaluator
from evaluator.cli.report import EXIT_CODES, print_json, print_result
from evaluator.plots import write_plots

Thresholds = Annotated[
    str, typer.Option(help="The AMS cut or the ABMS bin edges, such as 0.5,0.75,0.9.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, at full precision.")]
Plots = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Write the plots here, as SVG with their data.")
]


def score(
    folder: Annotated[Path, typer.Argument(help="A challenge folder, or its zip.")],
    file: Annotated[Path, typer.Argument(help="The submission.")],
    thresholds: Thresholds = "",
    as_json: AsJson = False,
    plots: Plots = None,
) -> None:
    """Check and score a submission. Exits 0 if scored, 1 if rejected, 2 if invalid."""
    challenge = evaluator.load(folder)
    result = (challenge.diagnose if plots else challenge.evaluate)(file, thresholds)
    (print_json if as_json else print_result)(result.to_dict())
    save_plots(result.diagnostics, plots)
    raise typer.Exit(EXIT_CODES[result.status])


def save_plots(diagnostics: dict[str, Any], directory: Path | None) -> None:
    if directory and (plots := diagnostics["open"] | diagnostics["sealed"]):
        write_plots(plots, directory)
        typer.echo(f"Wrote {', '.join(f'{name}.svg' for name in plots)} and plots.json.", err=True)
