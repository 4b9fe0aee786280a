"""Every metric of every run on the test items, before temperature scaling."""

from dissensus.core.own_parts import is_own
from dissensus.render.text_tables import Tables, TextTable
from dissensus.stats.metrics import measure, metric_named
from dissensus.study.analyses.interface import AnalysisInputs
from dissensus.study.report.phrases import described
from dissensus.study.report.table_layouts import (
    ANNOTATOR_METRICS,
    OTHER_METRICS,
    PAPER_METRICS,
    metric_table,
    with_headroom,
)
from dissensus.study.tables import over_seeds, stacked_metrics

_GROUPS = {
    "the main metrics": PAPER_METRICS,
    "further metrics": OTHER_METRICS,
    "calibration against the annotators": ANNOTATOR_METRICS,
}


def tables(given: AnalysisInputs) -> Tables:
    """Each run's metrics, and their means and standard deviations over the seeds."""
    runs = stacked_metrics(
        given.dataset,
        [
            (run.run._asdict(), measure(run.scored("test"), given.metrics))
            for run in given.runs + given.most_frequent
        ],
    )
    return {"runs": runs, "metrics": over_seeds(runs)}


def text_tables(title: str, tables: Tables) -> list[TextTable]:
    """The paper's metrics, the other usual ones, and those against the annotators."""
    metrics = with_headroom(tables["metrics"], tables["headroom"])
    own = tuple(filter(is_own, metrics["metric"].unique()))
    return [
        metric_table(title, metrics, names, f"{about} on the test items")
        for about, names in (_GROUPS | {"your own metrics": own}).items()
        if metrics["metric"].isin(names).any()
    ]


def sentences(tables: Tables) -> list[str]:
    """How to read the tables, and why each value that some seed lacks is missing."""
    lines = [
        "The best value of each column is bold. ECE is not ranked, as it penalises a perfect model "
        "where annotators disagree. A dash means that the metric does not apply."
    ]
    for (_, metric), seeds in tables["runs"].groupby(["condition", "metric"], sort=False):
        if lacking := int(seeds["value"].isna().sum()):
            lines.append(
                f"For {described(seeds.iloc[0])}, {metric_named(metric).title} is undefined at "
                f"{lacking} "
                f"of {len(seeds)} seeds: {metric_named(metric).undefined}."
            )
    return lines
