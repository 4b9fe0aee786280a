"""An estimate as one page, with a plot of each group's three intervals."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from dissensus.display.estimates import Row, by_quantity, grids, sentences, title
from dissensus.display.styles import PALETTE
from dissensus.display.theme import Look, legend, panels, shortened, themed
from dissensus.display.wording import sentence
from dissensus.report.html import embedded, render

_GROUPS_DRAWN, _GROUPS_LISTED, _QUANTITIES_DRAWN = 40, 200, 8
_MARKS = {
    "Judge alone": {"color": PALETTE[1], "marker": "^"},
    "Estimate": {"color": PALETTE[0], "marker": "o"},
    "People alone": {"color": "0.45", "marker": "s"},
}


def page(results: dict[str, dict[str, Any]], digests: list[str]) -> str:
    """The HTML for each question's result. It notes the `digests` of the tables beside it."""
    sections = []
    for question, result in results.items():
        quantities = list(by_quantity(result["estimates"]).values())[:_QUANTITIES_DRAWN]
        with themed(Look()):
            plots = [embedded(draw_intervals(rows)) for rows in quantities]
        sections.append(
            {
                "question": question,
                "sentences": sentences(result),
                "warnings": result["warnings"],
                "plots": plots,
                "tables": grids(result, _GROUPS_LISTED),
            }
        )
    return render("estimate.html", sections=sections, digests=digests)


def draw_intervals(rows: list[Row]) -> Figure:
    """One quantity: for each group, the estimate between the judge's figure and the people's."""
    shown, quantity = rows[:_GROUPS_DRAWN], rows[0]["quantity"]
    cut_short = f": the highest {len(shown)} of {len(rows):,}" if len(rows) > len(shown) else ""
    figure, (ax,) = panels([sentence(title(quantity)) + cut_short], 0.8 + 0.3 * len(shown))
    figures_of = {
        "Judge alone": [row["judge_alone"] for row in shown],
        "Estimate": [row if row["corrected"] else {} for row in shown],
        "People alone": [row["people_alone"] for row in shown],
    }
    for offset, (name, figures) in zip((-0.24, 0, 0.24), figures_of.items(), strict=True):
        value, low, high = (
            np.array([entry.get(key) for entry in figures], float)
            for key in ("value", "low", "high")
        )
        heights = np.arange(len(shown)) + offset
        ax.hlines(heights, low, high, color=_MARKS[name]["color"], linewidth=1.2)
        ax.plot(value, heights, linestyle="", markersize=3.5, **_MARKS[name])
    ax.set_yticks(range(len(shown)), [shortened(row["group"] or "All items", 28) for row in shown])
    ax.set_ylim(len(shown) - 0.5, -0.5)
    ax.grid(axis="y", visible=False)
    for boundary in np.arange(len(shown) - 1) + 0.5:
        ax.axhline(boundary, color="0.92", linewidth=0.8)
    if quantity != "mean":
        ax.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5]))
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    legend(figure, _MARKS)
    return figure
