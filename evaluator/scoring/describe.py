"""The evaluation page's content, made from the objects that do the scoring."""

from typing import Any

import numpy as np

from evaluator.checks import Check
from evaluator.core.weights import Split
from evaluator.limits import in_mib, upload_limit
from evaluator.scoring.solution import USAGES, Solution
from evaluator.spec import Spec


def describe(
    spec: Spec, solution: Solution, public: Split, checks: dict[str, Check]
) -> dict[str, Any]:
    metric = spec.metric
    rows = {usage: int(np.count_nonzero(solution.used_as(usage))) for usage in USAGES}
    return {
        "rows": {"total": len(solution), **rows},
        "formats": _formats(metric.takes_selection, len(solution), bool(checks)),
        "thresholds_help": metric.thresholds_help(),
        "metric": {
            "name": metric.name,
            "title": metric.title,
            "description": metric.description() + (_yields(public) if metric.needs_yields else ""),
        },
        "checks": [
            {
                "name": name,
                "title": check.title,
                "limit": check.limit,
                "description": check.description() + _sidebands(spec, check),
                "advice": check.advice,
            }
            for name, check in checks.items()
        ],
    }


def _yields(public: Split) -> str:
    signal, background = (public.weights[public.labels == label].sum() for label in (1, 0))
    return (
        "\n\nIn the public and in the private split, the weights are scaled to sum to "
        f"{signal:,.9g} for signal and {background:,.9g} for background."
    )


def _sidebands(spec: Spec, check: Check) -> str:
    if check.sample != "mass" or not spec.checks.sidebands:
        return ""
    ranges = " or ".join(f"from {low:g} to {high:g}" for low, high in spec.checks.sidebands)
    return f"\n\nOnly events with a mass {ranges} take part."


def _formats(takes_selection: bool, rows: int, checked: bool) -> str:
    parts = [
        f"Send one row for each of the {rows:,} test events, in any order. A prediction lies in "
        "[0, 1], and higher means more signal-like.",
        "```\nid,prediction\n17,0.082\n42,0.914\n```",
    ]
    if takes_selection:
        parts += [
            "The HiggsML format works too. `Class` is `s` for the events you select and `b` for "
            f"the rest, and `RankOrder` runs from 1 to {rows:,}, the most signal-like."
            + (" `Class` must be a cut on `RankOrder`." if checked else ""),
            "```\nEventId,RankOrder,Class\n17,1,b\n42,2,s\n```",
        ]
    parts.append(
        "The file may be CSV, plain or in a gzip or zip, or Parquet, of up to "
        f"{in_mib(upload_limit(rows))} when unpacked."
    )
    return "\n\n".join(parts)
