"""What a paper's table or figure starts from, and what they all need to say."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from dissensus.annotators.summary import StudySummary
from dissensus.core.items import Items
from dissensus.display.grids import Grid, Tables
from dissensus.display.names import display
from dissensus.display.theme import panels, width, wrapped
from dissensus.ratings.archives import Archive


class Table(NamedTuple):
    """The values in long form, and laid out as in the paper."""

    rows: pd.DataFrame
    grid: Grid


class Drawing(NamedTuple):
    """A figure and its caption."""

    figure: Figure
    caption: str


@dataclass(frozen=True)
class PaperInputs:
    """The results on those of the study's datasets that an exhibit is about, if any."""

    summaries: dict[str, StudySummary]
    aliases: dict[str, str]  # the paper's name for a dataset, where it is not ours
    tables: Tables  # the datasets' rows one below the other
    items: Items | None = None
    archive: Archive | None = None  # of the items' images

    def published_name(self, dataset: str) -> str:
        """What the paper calls a dataset."""
        return self.aliases.get(dataset, dataset)

    def lacking(self, datasets: Iterable[str]) -> str:
        """A sentence that names those of the paper's datasets that are not here."""
        here = set(map(self.published_name, self.summaries))
        absent = ", ".join(display(name) for name in datasets if name not in here)
        return f" The study has no such results for {absent}." if absent else ""


def first_model(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of each dataset's first model, which stands for the paper's."""
    return table[table["model"] == table.groupby("dataset")["model"].transform("first")]


def empty_table(caption: str) -> Table:
    """A table with its caption alone, for a study that has nothing to show in it."""
    return Table(pd.DataFrame(columns=["dataset"]), Grid(caption, ["Dataset"], []))


def empty_drawing(caption: str) -> Drawing:
    """A figure with its caption alone, for a study that has nothing to show in it."""
    figure, (ax,) = panels([""], 1.5)
    ax.set_axis_off()
    ax.text(0.5, 0.5, wrapped(caption, 0.8 * width()), ha="center", va="center")
    return Drawing(figure, caption)
