"""The index of the figures of one dataset and encoder. The Snakefile imports it, so it is light."""

from typing import NamedTuple

from dissensus.analyses import ANALYSES


class FigureEntry(NamedTuple):
    """A figure. Its module's `draw_<name>` draws it from these tables or else from the items."""

    module: str
    tables: tuple[str, ...]
    caption: str
    analysis: str | None = None


_CONDITIONS = "dissensus.report.condition_figures"
FIGURES = {
    "comparison": FigureEntry(
        _CONDITIONS,
        ("intervals", "significance"),
        "Before temperature scaling, as in the paper: 95% bootstrap intervals over groups of items "
        "and seeds. Those of the paired differences are the ones to judge by.",
    ),
    "temperature": FigureEntry(
        _CONDITIONS,
        ("temperature", "fitted_temperature"),
        "Logits divided by T, on the test items. A calibrated model has its lowest error at "
        "T = 1. The cross is at the T that was fitted on validation items.",
    ),
    "reliability": FigureEntry(
        _CONDITIONS,
        ("reliability",),
        "The share of ratings against the probability that was predicted for them, at T = 1 and "
        "for all seeds together. A calibrated model follows the diagonal, which the top level need "
        "not where annotators disagree. Nearly empty bins are left out.",
    ),
    "disagreement": FigureEntry(
        "dissensus.report.data_figures",
        (),
        "How the ratings spread over the levels, and how far two ratings of one item are apart.",
    ),
} | {
    figure: FigureEntry(f"dissensus.analyses.{name}", analysis.tables, caption, name)
    for name, analysis in ANALYSES.items()
    for figure, caption in analysis.figures.items()
}


def drawing(name: str) -> str:
    """The function that draws a figure, as module:name."""
    return f"{FIGURES[name].module}:draw_{name}"
