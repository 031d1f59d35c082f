from argparse import ArgumentParser
from dataclasses import fields
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from evaluator.cli.terminal import plain
from evaluator.errors import InputError
from evaluator.metrics import METRICS
from evaluator.prepare import Columns, Events, Options, prepare, read_events
from evaluator.prepare.output import require_free


class Command(BaseCommand):
    help = "Turn labelled events into a challenge folder."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument_group("events, as CSV, Parquet, FILE.root or FILE.root:TREE")
        add.add_argument("search", nargs="?", metavar="EVENTS", help="signal and background")
        for option, holds in {
            "--signal": "signal alone",
            "--background": "background alone",
            "--control": "the control channel, with label 1 for simulation and 0 for real data",
            "--control-simulation": "the simulated control channel",
            "--control-data": "the real control channel",
        }.items():
            add.add_argument(option, metavar="FILE", help=holds)
        add.add_argument("--cut", help="keep the rows that pass, such as 'pt > 20 && abs(eta) < 2'")
        add.add_argument("--control-cut", metavar="CUT", help="replaces --cut for the control rows")

        add = parser.add_argument_group("columns, where they do not have the usual names")
        for role in ("label", "weight", "control-weight", "mass", "source"):
            add.add_argument(f"--{role}", metavar="COLUMN")
        _add_list(add, "--drop", "COLUMNS", "columns to leave out, such as nTracks,'*_TRUE*'")

        add = parser.add_argument_group("the challenge")
        add.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="a new folder")
        add.add_argument("--slug", required=True, help="the challenge's name in addresses")
        add.add_argument("--title", help="default: the slug")
        add.add_argument("--summary", help="one line for the list of challenges")
        add.add_argument("--metric", choices=METRICS, default=Options.metric, help="default: ams")
        for option in ("--signal-yield", "--background-yield"):
            add.add_argument(option, type=float, metavar="N", help="default: the input's class sum")
        add.add_argument("--b-reg", type=float, metavar="N", help="default: 10, or what ABMS needs")
        add.add_argument(
            "--sideband",
            dest="sidebands",
            type=float,
            nargs=2,
            action="append",
            metavar=("LOW", "HIGH"),
            help="a mass range for the mass checks; may be repeated (default: every mass)",
        )

        add = parser.add_argument_group("the split")
        add.add_argument("--seed", type=int, help="the same seed gives the same folder")
        for name, share in {
            "training": "of the events that are published with labels",
            "public": "of the scored test events that make the public leaderboard",
            "correlation": "of the training background that moves to check_correlation",
            "control": "of the control events that are published as check_agreement",
        }.items():
            add.add_argument(
                f"--{name}-share",
                type=float,
                default=getattr(Options, f"{name}_share"),
                metavar="F",
                help=f"the share {share} (default: %(default)s)",
            )

        add = parser.add_argument_group("protecting the data, by amounts such as 0.5 or 2%")
        _add_list(add, "--smear", "FEATURE=AMOUNT", "add Gaussian noise of this width")
        _add_list(add, "--shift", "FEATURE=AMOUNT", "add this to every value")

    def handle(self, **given: Any) -> None:
        def those_of(kind: type) -> dict[str, Any]:
            return {field.name: given[field.name] for field in fields(kind) if field.name in given}

        try:
            options = Options(**those_of(Options), columns=Columns(**those_of(Columns)))
            require_free(given["out"])
            summary = prepare(read_events(**those_of(Events)), given["out"], options)
        except InputError as error:
            message = "\n".join(str(plain(line)) for line in error.messages)
            raise CommandError(message, returncode=2) from None
        for line in summary.lines(given["out"]):
            self.stdout.write(str(plain(line)))


def _add_list(group: Any, option: str, metavar: str, help: str) -> None:
    """An option that takes items with commas between them, and may be repeated."""
    group.add_argument(
        option,
        type=lambda text: [item.strip() for item in text.split(",") if item.strip()],
        action="extend",
        default=[],
        metavar=metavar,
        help=help,
    )
