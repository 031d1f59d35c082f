"""The challenge's spec: what the organiser asked for, and what the events need to judge fairly."""

from typing import Any

import pandas as pd

from evaluator.checks.correlation import WINDOW
from evaluator.core.options import round_up
from evaluator.core.weights import CLASSES
from evaluator.errors import InputError, counted
from evaluator.prepare.options import Options
from evaluator.scoring.fairness import active_checks, check_samples
from evaluator.scoring.solution import Solution
from evaluator.spec import Spec

FEWEST_MASS_ROWS = 40


def requested_spec(options: Options) -> Spec:
    """The spec from the options alone."""
    metric = {key: getattr(options, key) for key in ("signal_yield", "background_yield", "b_reg")}
    tables = {
        "slug": options.slug,
        "title": options.title or options.slug,
        "summary": options.summary or "",
        "metric": {"name": options.metric} | {k: v for k, v in metric.items() if v is not None},
        "checks": {"sidebands": options.sidebands},
        "rules": dict(options.rules),
    }
    return Spec.from_dict(tables)


def fair_spec(
    options: Options, solution: pd.DataFrame, sums: tuple[float, float], notes: list[str]
) -> Spec:
    spec = requested_spec(options)
    tables = spec.to_dict()
    metric = tables["metric"]
    for name, total in zip(CLASSES, sums, strict=True):
        if not total > 0:
            raise InputError(f"The {name} weights sum to {total:g}, and must sum to more than 0.")
        if spec.metric.needs_yields:
            metric.setdefault(f"{name}_yield", float(f"{total:.12g}"))
    if spec.metric.name == "abms" and options.b_reg is None:
        rows = solution["usage"][solution["label"] == 0].value_counts()[["public", "private"]]
        mean_weight = metric["background_yield"] / int(rows.min())
        if mean_weight > metric["b_reg"]:
            metric["b_reg"] = round_up(mean_weight)
            notes.append(f"b_reg is {metric['b_reg']:g}: what one public background row weighs.")
    tables["checks"] |= _fair_checks(spec, solution, notes)
    return Spec.from_dict(tables)


def _fair_checks(spec: Spec, solution: pd.DataFrame, notes: list[str]) -> dict[str, Any]:
    """The settings of those checks whose defaults would fail honest entries on so few rows."""
    samples = check_samples(Solution(solution), spec)
    if ("mass" in solution or spec.checks.sidebands) and len(samples.mass) < FEWEST_MASS_ROWS:
        raise InputError(
            f"The mass checks would have {counted(len(samples.mass), 'background test event')} "
            f"with a mass{' in the sidebands' if spec.checks.sidebands else ''}, and need at least "
            f"{FEWEST_MASS_ROWS}. Supply more, or do without the checks: --drop the mass column."
        )
    changed = {}
    for name, check in active_checks(spec, samples).items():
        rows = len(getattr(samples, check.sample))
        if name == "correlation" and rows < 2 * WINDOW:
            check = check.model_validate({"window": rows // 4, "step": rows // 16})
            changed[name] = check.model_dump()
            notes.append(f"With {rows:,} rows, the correlation check has windows of {rows // 4}.")
        if (fair := check.fair_limit(samples, spec.metric.max_thresholds + 1)) > check.limit:
            changed[name] = check.model_dump() | {"limit": round_up(fair)}
            notes.append(
                f"The {name} limit is {round_up(fair):g}: on {rows:,} rows, {check.limit:.3g} "
                "would reject honest entries. More events would make the check sharper."
            )
    return changed
