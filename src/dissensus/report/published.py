"""Our results beside a paper's."""

from collections.abc import Iterable

import pandas as pd

from dissensus.config import locations
from dissensus.display.grids import Grid
from dissensus.display.layouts import PAPER_METRICS, blocks
from dissensus.display.names import display
from dissensus.display.numbers import ABSENT, heading, number

_KEYS = ["published_dataset", "encoder", "label", "loss", "metric"]


def published(name: str) -> pd.DataFrame:
    """One of the files of published values."""
    return pd.read_csv(locations.PUBLISHED / f"{name}.csv", comment="#")


def beside_published(
    metrics: pd.DataFrame, aliases: dict[str, str], how: str = "inner"
) -> pd.DataFrame:
    """Add Zhang and Çöltekin's values. `aliases` gives their names for our datasets."""
    wide = published("zhang_coltekin").rename(columns={"dataset": "published_dataset"})
    long = wide.melt([*_KEYS[:-1], "statistic"], var_name="metric").dropna()
    theirs = long.pivot(index=_KEYS, columns="statistic", values="value").add_prefix("published_")
    ours = metrics.assign(published_dataset=metrics["dataset"].replace(aliases))
    return ours.merge(theirs.reset_index(), how, on=_KEYS)


def caveats(datasets: Iterable[str]) -> str:
    """What to know when reading our values beside theirs, on these of their datasets."""
    known = (
        "Their Brier score for the binary hard label may be against that label, and ours is "
        "against the share of positive ratings."
    )
    neutral = " In Aggression, neutral counts as negative here, and as positive by their rule."
    return known + (neutral if "aggression" in datasets else "")


def published_grids(beside: pd.DataFrame) -> list[Grid]:
    """Each condition twice: our values, then the paper's."""
    grids = []
    for title, block in blocks(beside):
        rows = []
        for condition, part in block.groupby("condition", sort=False):
            for source, column in (("ours", "mean"), ("paper", "published_mean")):
                means = dict(zip(part["metric"], part[column], strict=True))
                cells = [number(means[m], "") if m in means else ABSENT for m in PAPER_METRICS]
                rows.append([str(condition), source, *cells])
        paper = block["published_dataset"].iloc[0]
        caption = f"{title}: beside the published values for {display(paper)}. {caveats([paper])}"
        header = ["Condition", "Source", *map(heading, PAPER_METRICS)]
        grids.append(Grid(caption, header, rows, names=2))
    return grids
