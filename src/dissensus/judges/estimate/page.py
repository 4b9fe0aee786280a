"""An estimate as one page, with a plot of each group's three intervals."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from dissensus.judges.estimate.report import by_quantity, leaderboard, sentences, text_tables, title
from dissensus.judges.estimate.result import EstimateResult, GroupEstimate
from dissensus.render.html import embedded, render
from dissensus.render.look import Look
from dissensus.render.theme import PALETTE, legend, panels, shortened, themed
from dissensus.render.wording import sentence

_GROUPS_DRAWN, _GROUPS_LISTED, _QUANTITIES_DRAWN = 40, 200, 8
_MARKS = {
    "Judge alone": {"color": PALETTE[1], "marker": "^"},
    "Estimate": {"color": PALETTE[0], "marker": "o"},
    "People alone": {"color": "0.45", "marker": "s"},
}


def estimate_page(results: Sequence[EstimateResult]) -> str:
    """One page of HTML, with a section for each question's result."""
    sections = []
    for result in results:
        quantities = list(by_quantity(result.rows).values())[:_QUANTITIES_DRAWN]
        with themed(Look()):
            plots = [embedded(draw_intervals(rows)) for rows in quantities]
        sections.append(
            {
                "question": result.question,
                "sentences": sentences(result),
                "gate": result.gate,
                "warnings": result.warnings,
                "plots": plots,
                "tables": text_tables(result, _GROUPS_LISTED),
            }
        )
    return render(
        "judges/estimate/estimate.html", sections=sections, leaderboard=leaderboard(results)
    )


def draw_intervals(rows: list[GroupEstimate]) -> Figure:
    """One quantity: for each group, the estimate between the judge's figure and the people's."""
    shown, quantity = rows[:_GROUPS_DRAWN], rows[0].quantity
    cut_short = f": the highest {len(shown)} of {len(rows):,}" if len(rows) > len(shown) else ""
    figure, (ax,) = panels([sentence(title(quantity)) + cut_short], 0.8 + 0.3 * len(shown))
    figures_of = {
        "Judge alone": [row.judge_alone for row in shown],
        "Estimate": [row.measurement for row in shown],
        "People alone": [row.people_alone for row in shown],
    }
    for offset, (name, figures) in zip((-0.24, 0, 0.24), figures_of.items(), strict=True):
        value, low, high = (
            np.array([getattr(entry, key) for entry in figures], float)
            for key in ("value", "low", "high")
        )
        heights = np.arange(len(shown)) + offset
        ax.hlines(heights, low, high, color=_MARKS[name]["color"], linewidth=1.2)
        ax.plot(value, heights, linestyle="", markersize=3.5, **_MARKS[name])
    ax.set_yticks(range(len(shown)), [shortened(row.group or "All items", 28) for row in shown])
    ax.set_ylim(len(shown) - 0.5, -0.5)
    ax.grid(axis="y", visible=False)
    for boundary in np.arange(len(shown) - 1) + 0.5:
        ax.axhline(boundary, color="0.92", linewidth=0.8)
    if quantity != "mean":
        ax.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5]))
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    legend(figure, _MARKS)
    return figure
