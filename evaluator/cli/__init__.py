"""The `sideband` command. Each command imports what is heavy only when it runs."""

from pkgutil import resolve_name
from typing import Any

import typer
from typer.core import TyperGroup

from evaluator.cli.report import EXIT_CODES, print_errors
from evaluator.errors import InputError

# The command's name, and its function as "module:function" within this package.
COMMANDS: dict[str, str] = {
    "score": "score:score",
    "audit": "audit:audit",
    "explore": "explore:explore",
    "check": "check:check",
    "bins": "bins:bins",
    "baseline": "baseline:baseline",
    "login": "login:login",
    "challenges": "remote:challenges",
    "join": "remote:join",
    "download": "remote:download",
    "submit": "remote:submit",
    "submissions": "remote:submissions",
    "select": "remote:select",
    "leaderboard": "remote:leaderboard",
}


class Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            print_errors(error.messages)
        except BrokenPipeError:
            raise
        except OSError as error:
            print_errors([str(error)])
        raise typer.Exit(EXIT_CODES["invalid"])


app = typer.Typer(
    cls=Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)


@app.callback()
def sideband() -> None:
    """Score, check and submit entries to particle-physics challenges."""


for name, function in COMMANDS.items():
    app.command(name)(resolve_name(f"{__name__}.{function}"))
