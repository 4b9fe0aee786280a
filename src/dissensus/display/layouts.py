"""The long tables, laid out as in a paper: one grid per dataset and encoder."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from dissensus.display.grids import Grid
from dissensus.display.names import block_title, main_metric_of, named
from dissensus.display.numbers import ABSENT, heading, interval, number
from dissensus.metrics.claims import LEAST_ITEMS, LEAST_SEEDS
from dissensus.metrics.measures import METRICS

# The columns of Zhang and Çöltekin's main table, whose "Brier" is the binary one.
PAPER_METRICS = (
    *("kl", "emd", "brier_binary", "precision", "recall"),
    *("f1", "auc", "mean_mse", "mean_pearson"),
)
ANNOTATOR_METRICS = ("dist_ce", "ent_ce", "rank_cs", "js_distance", "disagreement_pearson")
OTHER_METRICS = tuple(name for name in METRICS if name not in PAPER_METRICS + ANNOTATOR_METRICS)
_GROUPS = {
    "the main metrics": PAPER_METRICS,
    "further metrics": OTHER_METRICS,
    "calibration against the annotators": ANNOTATOR_METRICS,
}


def blocks(table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """The title and the rows of each dataset and encoder."""
    for (dataset, encoder), block in table.groupby(["dataset", "encoder"], sort=False):
        yield block_title(str(dataset), str(encoder)), named(block)


def with_sd(row: Any) -> str:
    """A row's `mean` and `sd`."""
    sd = "" if pd.isna(row.sd) else f" ± {number(row.sd, row.metric)}"
    return number(row.mean, row.metric) + sd


def metric_grid(
    title: str, block: pd.DataFrame, metrics: Sequence[str], about: str = "test items"
) -> Grid:
    """Systems by metrics, with rows for the class prior and the floor if the block has them."""
    shown = [name for name in metrics if name in set(block["metric"])]
    conditions = list(dict.fromkeys(block["condition"]))
    rows = [[condition] + [ABSENT] * len(shown) for condition in conditions]
    bold = set()
    for column, name in enumerate(shown, 1):
        part = block[block["metric"] == name]
        best = part["mean"].max() if METRICS[name].higher_is_better else part["mean"].min()
        for entry in part.itertuples():
            row = conditions.index(entry.condition)
            rows[row][column] = with_sd(entry)
            # Values that print the same are a tie.
            if (
                METRICS[name].ranks
                and pd.notna(best)
                and number(entry.mean, name) == number(best, name)
            ):
                bold.add((row, column))
    for column_name, name in (("prior", "class prior"), ("floor", "floor")):
        if column_name in block:
            means = block.groupby("metric")[column_name].mean()[shown].items()
            cells = [ABSENT if pd.isna(value) else number(value, metric) for metric, value in means]
            rows += [[name, *cells]] if set(cells) - {ABSENT} else []
    caption = f"{title}: {about}, mean ± sd over seeds, before temperature scaling"
    return Grid(caption, ["Condition", *map(heading, shown)], rows, bold)


def metric_grids(metrics: pd.DataFrame) -> list[Grid]:
    """The paper's metrics, the other usual ones, and those against the annotators."""
    return [
        metric_grid(title, block, names, f"{about} on the test items")
        for title, block in blocks(metrics)
        for about, names in _GROUPS.items()
        if block["metric"].isin(names).any()
    ]


def with_headroom(metrics: pd.DataFrame, headroom: pd.DataFrame) -> pd.DataFrame:
    """The metrics beside the class prior's and the floor."""
    return metrics.merge(headroom.drop(columns="mean"), how="left")


def temperature_grids(temperature: pd.DataFrame, fitted: pd.DataFrame) -> list[Grid]:
    """The main metric at each temperature of the grid, and at the fitted one."""
    grids = []
    for (title, block), (_, fits) in zip(blocks(temperature), blocks(fitted), strict=True):
        metric = main_metric_of(block)
        rows: list[list[str]] = []
        bold = set()
        for condition, part in block[block["metric"] == metric].groupby("condition", sort=False):
            fit = {row.metric: row for row in fits[fits["condition"] == condition].itertuples()}
            bold.add((len(rows), 1 + int(part["mean"].argmin())))
            cells = [with_sd(row) for row in [*part.itertuples(), fit["temperature"], fit[metric]]]
            rows.append([str(condition), *cells])
        grid = [f"T = {value:g}" for value in block["temperature"].unique()]
        caption = f"{title}: test {METRICS[metric].title} by temperature; each row's best is bold"
        grids.append(Grid(caption, ["Condition", *grid, "Fitted T", "At fitted T"], rows, bold))
    return grids


def significance_grids(tests: pd.DataFrame) -> list[Grid]:
    """A grid of tests for each dataset and encoder."""
    return [significance_grid(title, block) for title, block in blocks(tests)]


def significance_grid(title: str, block: pd.DataFrame) -> Grid:
    """A row for each test."""
    judged = block["p"].notna().any()
    rows = []
    for row in block.sort_values("metric", kind="stable").itertuples():
        cells = [
            heading(row.metric),
            row.condition,
            row.baseline,
            number(row.delta, row.metric, "+"),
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
    return Grid(f"{title}: condition minus baseline; {key}", header, rows, names=3)
