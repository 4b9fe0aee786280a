"""The audit page's figures."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, PercentFormatter

from dissensus.annotators.audit import Audit
from dissensus.display.styles import PALETTE
from dissensus.display.theme import legend, panels, shortened

_LEVELS_NAMED = 21
_MARKS = {
    "typical": {"color": "0.6", "marker": "."},
    "higher": {"color": PALETTE[0], "marker": "^"},
    "lower": {"color": PALETTE[2], "marker": "v"},
    "noisy": {"color": PALETTE[3], "marker": "x"},
    "constant": {"color": PALETTE[4], "marker": "s"},
}
_RING = {"color": "0.1", "marker": "o", "fillstyle": "none", "linestyle": "", "markersize": 8}


def draw_spread(audit: Audit) -> Figure:
    """Each level's share of the labels, beside its share of the raw ratings."""
    levels, ratings = audit.summary.scale, np.array(audit.summary.level_counts)
    labels = audit.distinct_items["consensus"].value_counts().reindex(levels, fill_value=0)
    figure, (ax,) = panels([""], 2.2)
    places, styles = np.arange(len(levels)), {}
    bars = ("Raw ratings", ratings, -0.2, "0.65"), ("Consensus labels", labels, 0.2, PALETTE[0])
    for name, counts, offset, color in bars:
        drawn = ax.bar(places + offset, counts / counts.sum(), 0.4, color=color)
        if len(levels) <= _LEVELS_NAMED / 2:
            ax.bar_label(drawn, [f"{count:,}" for count in counts], fontsize="small")
        styles[name] = {"color": color, "marker": "s", "linestyle": ""}
    named = places[:: 1 + (len(levels) - 1) // _LEVELS_NAMED]
    names = [shortened(str(levels[k]), 16) for k in named]
    is_crowded = sum(map(len, names)) > 60
    ax.set_xticks(named, names, **({"rotation": 40, "ha": "right"} if is_crowded else {}))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5]))
    ax.set_ylabel("Share")
    ax.margins(y=0.12)
    legend(figure, styles)
    return figure


def draw_annotators(audit: Audit) -> Figure:
    """Reliability against lean. Classes have no lean, so there it is the number of ratings."""
    people, ordered = audit.annotators, audit.summary.ordered
    x, y, styles = people["lean" if ordered else "ratings"], people["reliability"], {}
    figure, (ax,) = panels([""], 3.2)
    for habit, mark in _MARKS.items():
        if (rows := people["habit"] == habit).any():
            styles[f"{habit} ({rows.sum():,})"] = style = mark | {"linestyle": "", "markersize": 5}
            ax.plot(x[rows], y[rows], rasterized=rows.sum() > 2000, **style)
    if (like_minded := audit.habits.like_minded[people.index]).any():
        styles["shares another view with some others"] = _RING
        ax.plot(x[like_minded], y[like_minded], **_RING)
    ax.axhline(0, color="0.5", linewidth=0.8, zorder=1)
    ax.set(ylabel="Reliability", ylim=(min(0, y.min()) - 0.06, 1.04))
    if ordered:
        ax.axvline(0, color="0.5", linewidth=0.8, zorder=1)
        ax.set_xlabel("Lean: levels above the median annotator, on the same items")
    else:
        ax.set(xscale="log", xlabel="Ratings")
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.xaxis.set_minor_formatter(NullFormatter())
    legend(figure, styles)
    return figure
