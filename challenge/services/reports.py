"""Storing the evaluator's reports."""

from typing import Any

from challenge.models import Challenge, Figure, Report


def save_report(challenge: Challenge, document: dict[str, Any]) -> Report:
    sections = [dict(section) for section in document["sections"]]
    plots = [section.pop("svg") for section in sections]
    report = challenge.reports.create(
        title=document["title"],
        summary=document["summary"],
        sections=[s | {"has_figure": bool(svg)} for s, svg in zip(sections, plots, strict=True)],
    )
    Figure.objects.bulk_create(
        Figure(report=report, section=number, svg=svg) for number, svg in enumerate(plots) if svg
    )
    return report
