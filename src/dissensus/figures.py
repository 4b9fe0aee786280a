"""The figures of one dataset and encoder. Markers and dashes back up the colours."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator

from dissensus import agreement, parquet
from dissensus.items import Items
from dissensus.labels import LABELS
from dissensus.layouts import calibration_metric, heading, named
from dissensus.tables import read_csv

WIDTH = 7.0  # inches: two columns of a paper
_PALETTE = sns.color_palette("colorblind")
_MARKERS = "o*D^vP<X>s"
# Places in the palette and the markers. Any other loss starts from that of cum_ce.
_BINARY_SLOTS = {"binary_hard": 4, "binary_soft": 2}
_SOFT_SLOTS = {"cum_ce": 0, "cramer": 9, "cum_kl": 7, "emd": 6}
_HARD_SLOTS = {"cum_ce": 3, "cramer": 5, "cum_kl": 1, "emd": 8}
_RELIABILITY = {
    "top": ("Confidence in the top level", "Accuracy against the mode"),
    "level": ("Predicted probability of a level", "Share of raters who chose it"),
    "positive": ("Predicted probability of positive", "Share of positive ratings"),
}
Styles = dict[str, dict[str, Any]]


def draw(name: str, sources: list[Path], kind: str) -> bytes:
    """A figure as pdf, png or svg, from the files that its rule lists."""
    readers: dict[str, Callable[[], Figure]] = {
        "temperature": lambda: temperature(*_tables(sources)),
        "reliability": lambda: reliability(*_tables(sources)),
        "comparison": lambda: comparison(*_tables(sources)),
        "disagreement": lambda: disagreement(parquet.read_items(sources[0])),
    }
    undated: Any = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)
    with _theme(), io.BytesIO() as file:
        readers[name]().savefig(file, format=kind, dpi=200, metadata=undated)
        return file.getvalue()


def _tables(sources: list[Path]) -> list[pd.DataFrame]:
    return [named(read_csv(path)) for path in sources]


@contextmanager
def _theme() -> Iterator[None]:
    settings: Any = {
        **sns.axes_style("whitegrid"),
        **sns.plotting_context("paper", font_scale=0.95),
        "font.sans-serif": ["DejaVu Sans"],
        "grid.color": "0.92",
        "text.parse_math": False,  # a level called $5 is no formula
        "pdf.fonttype": 42,  # publishers refuse Type 3
        "svg.hashsalt": "dissensus",
    }
    with mpl.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _styles(table: pd.DataFrame) -> Styles:
    """Colour and marker follow the label and loss, so they hold across figures and studies."""
    styles: Styles = {}
    rows = table.drop_duplicates("condition")
    for condition, label, loss in zip(rows["condition"], rows["label"], rows["loss"], strict=True):
        by_loss = _SOFT_SLOTS if LABELS[label].soft else _HARD_SLOTS
        slot = _BINARY_SLOTS.get(label, by_loss.get(loss, by_loss["cum_ce"]))
        taken = [style["color"] for style in styles.values()]
        free = (k % 10 for k in range(slot, slot + 10) if _PALETTE[k % 10] not in taken)
        slot = next(free, slot)
        styles[condition] = {
            "color": _PALETTE[slot],
            "marker": _MARKERS[slot],
            "linestyle": "-" if LABELS[label].soft else "--",
            "zorder": 2.1 if loss == "cum_kl" else 2.5,  # it lies exactly on cum_ce
        }
    return styles


def _panels(count: int, height: float) -> tuple[Figure, Any]:
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    return figure, figure.subplots(1, count, squeeze=False)[0]


def _legend(figure: Figure, styles: Styles) -> None:
    handles = [Line2D([], [], label=name, **style) for name, style in styles.items()]
    columns = min(len(handles), 3 if max(map(len, styles)) < 30 else 2)
    figure.set_figheight(figure.get_figheight() + 0.2 * -(-len(handles) // columns))
    figure.legend(
        handles=handles, loc="outside upper center", ncols=columns, frameon=False, handlelength=3
    )


def temperature(table: pd.DataFrame) -> Figure:
    """Brier and ECE against temperature, with a band of one sd over seeds."""
    metrics = (
        ["brier", "ece"] if "brier" in set(table["metric"]) else ["brier_binary", "ece_binary"]
    )
    styles = _styles(table[table["metric"] == metrics[0]])
    figure, axes = _panels(2, 2.8)
    grid = table["temperature"].unique()
    for ax, metric in zip(axes, metrics, strict=True):
        for condition, line in table[table["metric"] == metric].groupby("condition", sort=False):
            style, sd = styles[str(condition)], line["sd"].fillna(0)
            if line["loss"].iloc[0] == "cum_kl":  # wider, to show beneath cum_ce
                style = style | {"linewidth": 3, "markersize": 7}
            sns.lineplot(line, x="temperature", y="mean", ax=ax, markeredgewidth=0, **style)
            ax.fill_between(
                line["temperature"],
                line["mean"] - sd,
                line["mean"] + sd,
                color=style["color"],
                alpha=0.15,
                linewidth=0,
            )
        ax.axvline(1, color="0.5", linewidth=0.8, zorder=1)
        ax.set(xscale="log", xlabel="Temperature T", ylabel=heading(metric))
        ticks = _spaced(grid)
        ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        ax.xaxis.set_minor_locator(NullLocator())
    _legend(figure, styles)
    return figure


def _spaced(grid: np.ndarray) -> list[float]:
    """As many of the grid's values as have room for a label on a log axis."""
    room, ticks = np.log(grid.max() / grid.min()) / 12, [grid.min()]
    for value in np.sort(grid)[1:]:
        if np.log(value / ticks[-1]) >= room:
            ticks.append(value)
    return ticks


def reliability(table: pd.DataFrame) -> Figure:
    """Observed against predicted, in ten bins. A marker's area follows its bin's size."""
    kinds = [kind for kind in _RELIABILITY if kind in set(table["kind"])]
    styles = _styles(table)
    figure, axes = _panels(len(kinds), 2.3 if len(kinds) == 3 else 3.2)
    for ax, kind in zip(axes, kinds, strict=True):
        ax.plot([0, 1], [0, 1], color="0.5", linewidth=0.8)
        part = table[table["kind"] == kind]
        for condition, line in part.sort_values("bin").groupby("condition", sort=False):
            style = styles[str(condition)]
            sns.lineplot(
                line, x="predicted", y="observed", ax=ax, linewidth=1, **{**style, "marker": None}
            )
            area = 3 + 35 * line["count"] / part["count"].max()
            ax.scatter(
                line["predicted"],
                line["observed"],
                area,
                color=style["color"],
                marker=style["marker"],
                zorder=style["zorder"],
            )
        ax.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))
        ax.set_xlabel(_RELIABILITY[kind][0], fontsize="small")
        ax.set_ylabel(_RELIABILITY[kind][1], fontsize="small")
    _legend(figure, styles)
    return figure


def comparison(intervals: pd.DataFrame, tests: pd.DataFrame) -> Figure:
    """Above, each condition's 95% interval. Below, those of the paired differences."""
    styles = _styles(intervals)
    second = [name for name in ("f1", "accuracy") if name in set(intervals.dropna()["metric"])]
    metrics = [calibration_metric(intervals), *second[:1]]
    means = intervals.assign(row=intervals["condition"], value=intervals["mean"])
    parts = [(means, "")]
    if tests["metric"].isin(metrics).any():
        pairs = tests["condition"] + " − " + tests["baseline"]
        parts.append((tests.assign(row=pairs, value=tests["delta"]), "Difference in "))
    heights = [0.6 + 0.22 * part["row"].nunique() for part, _ in parts]
    figure = Figure(figsize=(WIDTH, sum(heights) + 0.2), layout="constrained")
    axes = figure.subplots(
        len(parts), len(metrics), squeeze=False, sharey="row", height_ratios=heights
    )
    for panels, (part, prefix) in zip(axes, parts, strict=True):
        names = list(dict.fromkeys(part["row"]))
        for ax, metric in zip(panels, metrics, strict=True):
            for row in part[part["metric"] == metric].itertuples():
                style, y = styles[row.baseline if prefix else row.condition], names.index(row.row)
                ax.plot([row.low, row.high], [y, y], color=style["color"], linewidth=1.6)
                ax.plot(row.value, y, color=style["color"], marker=style["marker"])
            if prefix:
                ax.axvline(0, color="0.3", linewidth=0.8)
            ax.set_yticks(range(len(names)), names, fontsize="small")
            ax.set(ylim=(len(names) - 0.5, -0.5), xlabel=prefix + heading(metric))
            ax.xaxis.set_major_locator(MaxNLocator(3))
            ax.ticklabel_format(axis="x", style="plain", useOffset=False)
    return figure


def disagreement(items: Items) -> Figure:
    """How the ratings spread over the levels, and how far one item's raters are apart."""
    counts, scale = items.counts, items.scale
    apart = agreement.dispute(counts, ordered=scale.ordered)
    figure, axes = _panels(3 if scale.ordered else 2, 2.4)
    positions = np.arange(len(scale))
    names = [name if len(name) <= 14 else f"{name[:13]}…" for name in map(str, scale.levels)]

    def label_levels(ax: Any) -> None:
        every = -(-len(scale) // (9 if scale.ordered else 11))
        crowded = sum(len(name) + 1 for name in names[::every]) > 26
        turned = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
        ax.set_xticks(positions[::every], names[::every], **turned)

    sns.histplot(
        x=positions,
        weights=counts.sum(0),
        discrete=True,
        shrink=0.85,
        color=_PALETTE[0],
        ax=axes[0],
    )
    axes[0].set(xlabel="Level" if scale.ordered else "Class", ylabel="Ratings")
    label_levels(axes[0])
    distance = "Rater distance (levels)" if scale.ordered else "Share of rater pairs that differ"
    rated_twice = ~np.isnan(apart)
    if rated_twice.any():
        sns.histplot(x=apart[rated_twice], bins=15, color=_PALETTE[0], ax=axes[1])
    else:
        axes[1].text(0.5, 0.5, "No item has two ratings", ha="center", transform=axes[1].transAxes)
    axes[1].set(xlabel=distance, ylabel="Items")
    if scale.ordered:
        mean = counts @ positions / counts.sum(1)
        if rated_twice.any():
            sns.histplot(
                x=mean[rated_twice],
                y=apart[rated_twice],
                bins=15,
                cmap="mako_r",
                cbar=True,
                cbar_kws={"label": "Items"},
                ax=axes[2],
            )
        axes[2].set(xlabel="Item's mean rating", ylabel=distance)
        label_levels(axes[2])
    return figure
