"""The metrics. To add one, write a Metric in a file of its own and add its line here."""

from pkgutil import resolve_name

from evaluator.metrics.base import Metric

METRICS: dict[str, type[Metric]] = {
    "ams": resolve_name("evaluator.metrics.ams:Ams"),
    "abms": resolve_name("evaluator.metrics.abms:Abms"),
    "weighted_auc": resolve_name("evaluator.metrics.weighted_auc:WeightedAuc"),
}
