"""The `sideband` command. Each command imports what is heavy only when it runs."""

from typing import Any

import typer
from typer.core import TyperGroup

from evaluator.cli import audit, baseline, bins, check, explore, login, remote, score
from evaluator.cli.terminal import EXIT_CODES, print_errors
from evaluator.errors import InputError

COMMANDS = (
    score.score,
    audit.audit,
    explore.explore,
    check.check,
    bins.bins,
    baseline.baseline,
    login.login,
    remote.challenges,
    remote.join,
    remote.download,
    remote.submit,
    remote.submissions,
    remote.select,
    remote.leaderboard,
)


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


for command in COMMANDS:
    app.command()(command)
