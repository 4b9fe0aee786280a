"""Temperature scaling (Guo and others, 2017): along a grid, and as fitted on validation items."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from dissensus.render.display_names import main_metric_of, without_twins
from dissensus.render.text_tables import Tables, TextTable, heading
from dissensus.render.theme import BAND, Styles, is_wide, legend, panels
from dissensus.stats.metrics import measure, metric_named
from dissensus.study.analyses.interface import AnalysisInputs
from dissensus.study.report.styles import styles_of
from dissensus.study.report.table_layouts import with_sd
from dissensus.study.tables import over_seeds, stacked_metrics

SCALED_METRICS = ("brier", "rps", "ece", "kl", "brier_binary", "ece_binary")
_FITTED: dict[str, Any] = {"marker": "x", "markersize": 7, "markeredgewidth": 1.5, "linestyle": ""}


def tables(given: AnalysisInputs) -> Tables:
    """The test metrics at each temperature of the grid, and at each run's fitted temperature.

    The second table has the fitted temperature itself as one more metric.
    """
    along_grid, at_fitted = [], []
    names = dict.fromkeys([*SCALED_METRICS, *filter(None, [given.runs[0].main])])
    for run in given.runs:
        for temperature in sorted(set(given.temperatures)):
            metrics = measure(run.scored("test", temperature), names)
            along_grid.append((run.run._asdict() | {"temperature": temperature}, metrics))
        metrics = measure(run.scored("test", run.fitted_temperature), names)
        at_fitted.append((run.run._asdict(), {"temperature": run.fitted_temperature} | metrics))
    return {
        "temperature": over_seeds(stacked_metrics(given.dataset, along_grid), ["temperature"]),
        "fitted_temperature": over_seeds(stacked_metrics(given.dataset, at_fitted)),
    }


def text_tables(title: str, tables: Tables) -> list[TextTable]:
    """The main metric at each temperature of the grid, and at the fitted one."""
    grid, fitted = tables["temperature"], tables["fitted_temperature"]
    metric = main_metric_of(grid)
    rows: list[list[str]] = []
    bold = set()
    for condition, line in grid[grid["metric"] == metric].groupby("condition", sort=False):
        fit = {row.metric: row for row in fitted[fitted["condition"] == condition].itertuples()}
        bold.add(
            (len(rows), 1 + int((metric_named(metric).sign * line["mean"]).fillna(np.inf).argmin()))
        )
        cells = [with_sd(row) for row in [*line.itertuples(), fit["temperature"], fit[metric]]]
        rows.append([str(condition), *cells])
    temperatures = [f"T = {value:g}" for value in grid["temperature"].unique()]
    caption = f"{title}: test {metric_named(metric).title} by temperature; each row's best is bold"
    return [TextTable(caption, ["Condition", *temperatures, "Fitted T", "At fitted T"], rows, bold)]


def sentences(tables: Tables) -> list[str]:
    """The range of the fitted temperatures."""
    fitted = tables["fitted_temperature"]
    values = fitted[fitted["metric"] == "temperature"]["mean"]
    span = " to ".join(dict.fromkeys(f"{value:.2f}" for value in (values.min(), values.max())))
    return [f"The fitted temperature is {span}. Above 1, it means that a model was overconfident."]


def draw_temperature(tables: Tables) -> Figure:
    """The main metric against temperature; and ECE, where the figure has room beside it."""
    main = main_metric_of(tables["temperature"])
    metrics = [main, "ece_binary" if main == "brier_binary" else "ece"][: 2 if is_wide() else 1]
    figure, axes = panels([""] * len(metrics), 2.4)
    for ax, metric in zip(axes, metrics, strict=True):
        styles = plot_temperature(ax, tables["temperature"], tables["fitted_temperature"], metric)
    temperature_legend(figure, styles)
    return figure


def plot_temperature(ax: Any, grid: pd.DataFrame, fitted: pd.DataFrame, metric: str) -> Styles:
    """One panel of it, for the systems of `grid`. Gives their styles."""
    grid, fitted = without_twins(grid[grid["metric"] == metric]), without_twins(fitted)
    styles, at_fitted = styles_of(grid), fitted.set_index(["condition", "metric"])["mean"]
    for name, style in styles.items():
        line = grid[grid["condition"] == name]
        x, y, sd = line["temperature"], line["mean"], line["sd"].fillna(0)
        ax.plot(x, y, markersize=4, **style)
        ax.fill_between(x, y - sd, y + sd, color=style["color"], **BAND)
        point = at_fitted[name, "temperature"], at_fitted[name, metric]
        ax.plot(*point, color=style["color"], zorder=3, **_FITTED)
    ax.axvline(1, color="0.5", linewidth=0.8, zorder=1)
    ax.set(xscale="log", xlabel="Temperature T", ylabel=heading(metric))
    ticks = _spaced(grid["temperature"].unique())
    ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    ax.xaxis.set_minor_locator(NullLocator())
    return styles


def temperature_legend(figure: Figure, styles: Styles) -> None:
    """The key to such panels."""
    legend(figure, styles | {"Fitted T": _FITTED | {"color": "0.2"}}, "±1 sd over seeds")


def _spaced(grid: np.ndarray) -> list[float]:
    """As many of the grid's values as have room for a label on a log axis."""
    room, ticks = np.log(grid.max() / grid.min()) / 7, [grid.min()]
    for value in np.sort(grid)[1:]:
        if np.log(value / ticks[-1]) >= room:
            ticks.append(value)
    return ticks
