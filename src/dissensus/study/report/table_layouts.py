"""Tables of metrics and of tests, laid out as in a paper."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from dissensus.render.text_tables import ABSENT, TextTable, heading, interval, metric_value
from dissensus.stats.claims import LEAST_ITEMS, LEAST_SEEDS
from dissensus.stats.metrics import METRICS, metric_named

# The columns of Zhang and Çöltekin's main table, whose "Brier" is the binary one.
PAPER_METRICS = (
    *("kl", "emd", "brier_binary", "precision", "recall"),
    *("f1", "auc", "mean_mse", "mean_pearson"),
)
ANNOTATOR_METRICS = ("dist_ce", "ent_ce", "rank_cs", "js_distance", "disagreement_pearson")
RATER_METRICS = ("brier", "rps", "brier_binary", *ANNOTATOR_METRICS)
OTHER_METRICS = tuple(name for name in METRICS if name not in PAPER_METRICS + ANNOTATOR_METRICS)


def with_sd(row: Any) -> str:
    """A row's `mean` and `sd`."""
    sd = "" if pd.isna(row.sd) else f" ± {metric_value(row.sd, row.metric)}"
    return metric_value(row.mean, row.metric) + sd


def metric_table(
    title: str,
    block: pd.DataFrame,
    metrics: Sequence[str],
    about: str = "test items",
    when: str = "before calibration",
) -> TextTable:
    """Systems by metrics, with rows for the class prior and the floor if the block has them."""
    shown = [name for name in metrics if name in set(block["metric"])]
    conditions = list(dict.fromkeys(block["condition"][block["metric"].isin(shown)]))
    rows = [[condition] + [ABSENT] * len(shown) for condition in conditions]
    bold = set()
    for column, name in enumerate(shown, 1):
        part = block[block["metric"] == name]
        best = part["mean"].max() if metric_named(name).higher_is_better else part["mean"].min()
        for entry in part.itertuples():
            row = conditions.index(entry.condition)
            rows[row][column] = with_sd(entry)
            # Values that print the same are a tie.
            if (
                metric_named(name).ranks
                and pd.notna(best)
                and metric_value(entry.mean, name) == metric_value(best, name)
            ):
                bold.add((row, column))
    for column_name, name in (("prior", "class prior"), ("floor", "floor")):
        if column_name in block:
            means = block.groupby("metric")[column_name].mean()[shown].items()
            cells = [
                ABSENT if pd.isna(value) else metric_value(value, metric) for metric, value in means
            ]
            rows += [[name, *cells]] if set(cells) - {ABSENT} else []
    caption = f"{title}: {about}, mean ± sd over seeds, {when}"
    return TextTable(caption, ["Condition", *map(heading, shown)], rows, bold)


def with_headroom(metrics: pd.DataFrame, headroom: pd.DataFrame) -> pd.DataFrame:
    """The metrics beside the class prior's and the floor."""
    return metrics.merge(headroom.drop(columns="mean"), how="left")


def significance_table(title: str, block: pd.DataFrame) -> TextTable:
    """A row for each test."""
    judged = block["p"].notna().any()
    rows = []
    for row in block.sort_values("metric", kind="stable").itertuples():
        cells = [
            heading(row.metric),
            row.condition,
            row.baseline,
            metric_value(row.delta, row.metric, "+"),
        ]
        if pd.notna(row.p):
            cells[-1] += "*" * int(row.stars)
            cells += [interval(row), f"{row.p:.3f}", f"{row.p_holm:.3f}"]
        rows.append(cells + [ABSENT] * ((7 if judged else 4) - len(cells)))
    header = ["Metric", "Condition", "Baseline", "Difference"]
    if judged:
        header += ["95% interval", "p", "Holm p"]
        key = "one, two and three stars mean a raw p of at most 0.1, 0.05 and 0.01"
    else:
        key = f"a test needs at least {LEAST_SEEDS} seeds and {LEAST_ITEMS} test items"
    return TextTable(f"{title}: condition minus baseline; {key}", header, rows, names=3)
