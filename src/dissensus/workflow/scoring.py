"""What every job that scores predictions reads, and the settings that decide a metric's value."""

from typing import NamedTuple

from dissensus.core.scale import Level
from dissensus.workflow import paths
from dissensus.workflow.job import Files, Settings, Wildcards
from dissensus.workflow.plan import Plan


class MetricSettings(NamedTuple):
    """What decides a metric's value, beside the predictions and the items."""

    positive_from: Level | None = None
    soft_label: str | None = None  # what cross_entropy is scored against
    ece_bins: int = 10


def scored_runs(plan: Plan, w: Wildcards) -> Files:
    """The items, the predictions of all their runs, and the posteriors of a fitted soft label."""
    runs, posteriors = plan.predictions(w), plan.soft_targets(w)
    return {"items_table": paths.ITEMS, "runs": runs, "posteriors": posteriors}


def scoring_settings(plan: Plan, w: Wildcards) -> Settings:
    """The dataset's name, and its `MetricSettings`."""
    dataset = plan.dataset(w)
    scoring = MetricSettings(dataset.positive_from, dataset.soft_label, plan.study.ece_bins)
    return {"dataset": w.dataset, "scoring": scoring}
