"""Training a reference model and entering it like anyone's file."""

from collections.abc import Callable

from django.core.files.base import ContentFile
from django.utils import timezone

from challenge.models import Baseline, Challenge, Submission
from challenge.selectors.access import Viewer
from challenge.selectors.folders import temporary_folder
from challenge.services.reports import save_report
from challenge.services.standings import mark_boards_changed
from challenge.services.submissions import submit
from evaluator import baselines
from evaluator.thresholds import format_thresholds


def run_baseline(
    challenge: Challenge,
    name: str,
    *,
    tune: bool = False,
    seed: int = 0,
    progress: Callable[[str, float], None] | None = None,
) -> Submission:
    """Nothing is stored until training ends. The entry then replaces that model's last one."""
    model = baselines.MODELS[name]
    with temporary_folder(challenge) as folder:
        run = baselines.run(folder, name, tune=tune, seed=seed, progress=progress)

    def take_place(submission: Submission) -> None:
        challenge.reports.filter(baseline__name=name).delete()
        Baseline.objects.create(
            challenge=challenge,
            name=name,
            title=model.title,
            is_probe=model.probe,
            submission=submission,
            report=save_report(challenge, run.report),
        )
        mark_boards_changed(challenge)

    receipt = submit(
        Viewer.operator(challenge),
        ContentFile(run.to_csv(), name=f"{name}.csv"),
        received_at=timezone.now(),
        thresholds=format_thresholds(run.thresholds or ()),
        description=f"Baseline: {model.title}",
        on_accept=take_place,
    )
    return receipt.submission
