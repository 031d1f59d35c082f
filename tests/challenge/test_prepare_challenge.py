import io

import pytest
from django.core.management import CommandError, call_command

import evaluator
from tests.evaluator.prepare.events import FEATURES, labelled, read, with_mass


def prepare_challenge(*arguments):
    printed = io.StringIO()
    call_command("prepare_challenge", *map(str, arguments), stdout=printed)
    return printed.getvalue()


def test_a_table_with_usual_names_needs_no_options_and_its_sums_are_printed(tmp_path):
    labelled(weight=0.25).to_csv(tmp_path / "events.csv")

    printed = prepare_challenge(tmp_path / "events.csv", "--out", tmp_path / "c", "--slug", "c")

    assert "sum to 200 for signal and 300 for background" in printed
    assert "training 400 600 data/training.csv.gz" in " ".join(printed.split())
    assert list(read(tmp_path / "c", "test")) == ["id", *FEATURES]
    assert evaluator.load(tmp_path / "c").spec.metric.signal_yield == 200


def test_separate_files_and_every_kind_of_option(tmp_path):
    files = []
    for options, events in [
        (["--background", "--signal"], with_mass(8000).rename(columns={"mass": "m"})),
        (["--control-data", "--control-simulation"], labelled(6000, seed=5)),
    ]:
        for option, (_, rows) in zip(options, events.groupby("label"), strict=True):
            rows.drop(columns="label").to_parquet(tmp_path / f"{option}.parquet")
            files += [option, tmp_path / f"{option}.parquet"]
    options = (
        "--slug tau --metric abms --mass m --drop tracks,isolation --cut pt>10 --seed 3 "
        "--signal-yield 60 --background-yield 3e4 --sideband 1600 1747 --sideband 1807 1950 "
        "--training-share 0.4 --control-share 0.2 --smear pt=2% --shift eta=0.1"
    )

    printed = prepare_challenge(*files, *options.split(), "--out", tmp_path / "c")

    challenge = evaluator.load(tmp_path / "c")
    assert set(challenge.checks) == {"correlation", "agreement", "sculpting"}
    assert challenge.spec.checks.sidebands == ((1600, 1747), (1807, 1950))
    assert list(read(tmp_path / "c", "test")) == ["id", "pt", "eta"]
    assert "quick classifier's ROC AUC" in printed


def test_bad_input_exits_with_2_and_reaches_the_terminal_as_text(tmp_path):
    with pytest.raises(CommandError, match="No such file") as raised:
        prepare_challenge(tmp_path / "\x1b[2J.csv", "--out", tmp_path / "c", "--slug", "c")

    assert raised.value.returncode == 2
    assert "\x1b" not in str(raised.value)
