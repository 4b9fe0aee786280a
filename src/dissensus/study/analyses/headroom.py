"""Each result between the class prior and the floor that so few annotators set."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from dissensus.render.display_names import main_metric_of, without_twins
from dissensus.render.look import current_look
from dissensus.render.text_tables import ABSENT, Tables, TextTable, heading, metric_value
from dissensus.render.theme import is_wide, legend, row_panels
from dissensus.render.wording import score_words
from dissensus.stats.bootstrap import bootstrap
from dissensus.stats.claims import Verdict, verdict
from dissensus.stats.metrics import METRICS, floors, measure
from dissensus.study.analyses.interface import AnalysisInputs
from dissensus.study.report.phrases import described
from dissensus.study.report.styles import styles_of
from dissensus.study.tables import SYSTEM_COLUMNS, frame

FLOORED = ("brier", "rps", "brier_binary", "mean_mse")
_LEAST_GAP = 1e-9


def tables(given: AnalysisInputs) -> Tables:
    """Each metric at fitted temperatures, beside the prior's and the floor.

    `low` and `high` bound the chosen system's main metric less the prior's.
    """
    rows = []
    for r in given.runs:
        scored = r.calibrated()
        prior, floor = measure(r.prior()), floors(scored)
        for metric, value in measure(scored).items():
            rows.append((*r.run.system, metric, value, prior[metric], floor.get(metric, np.nan)))
    per_run = frame(given.dataset, rows, ["metric", "mean", "prior", "floor"])
    table = per_run.groupby([*SYSTEM_COLUMNS, "metric"], sort=False).mean().reset_index()
    room = table["prior"] - table["floor"]
    covered = (table["prior"] - table["mean"]) / room.where(room > _LEAST_GAP)
    chosen = given.chosen(table)
    table = table.assign(covered=covered, chosen=chosen, low=np.nan, high=np.nan)
    main = given.best[0].calibrated().main_metric
    both = {"model": [r.calibrated() for r in given.best], "prior": [r.prior() for r in given.best]}
    estimates = bootstrap(both, [r.test_groups for r in given.best], [main], given.draws)
    gap = estimates["model", main] - estimates["prior", main]
    table.loc[chosen & (table["metric"] == main), ["low", "high"]] = gap.interval
    return {"headroom": given.supported(table)}


def _shown(table: pd.DataFrame) -> list[str]:
    """The metric that was asked for, or else those that have a floor."""
    asked = current_look.get().metric
    return [name for name in ([asked] if asked else FLOORED) if name in set(table["metric"])]


def text_tables(title: str, tables: Tables) -> list[TextTable]:
    """The tables, laid out for reading."""
    table = tables["headroom"]
    rows = [
        [
            heading(metric),
            row.condition,
            *(metric_value(value, metric) for value in (row.prior, row.mean, row.floor)),
            ABSENT if pd.isna(row.covered) else f"{row.covered:.0%}".replace("-", "−"),
        ]
        for metric in _shown(table)
        for row in table[table["metric"] == metric].itertuples()
    ]
    header = ["Metric", "Condition", "Class prior", "Model", "Floor", "Distance covered"]
    return [
        TextTable(
            f"{title}: test items at fitted temperatures, mean over seeds", header, rows, names=2
        )
    ]


def sentences(tables: Tables) -> list[str]:
    """The answer in words."""
    table = tables["headroom"]
    metric = main_metric_of(table)
    best = next(table[(table["metric"] == metric) & table["chosen"]].itertuples())
    mean, prior, floor = (
        metric_value(value, metric) for value in (best.mean, best.prior, best.floor)
    )
    ends = sorted(METRICS[metric].sign * end for end in (best.low, best.high))
    outcome = verdict(*ends, items=best.test_groups)
    lines = [
        f"With this encoder, validation items choose {described(best)}. Over its seeds, its "
        f"{score_words(metric)} is {mean}, against {prior} for giving every item the same answer: "
        f"{outcome.value}."
    ]
    if outcome == Verdict.TOO_FEW or metric not in FLOORED:
        return lines
    if pd.isna(best.floor):
        return [*lines, "No test item has two ratings, so the best possible score is unknown."]
    lines.append(f"With this few ratings an item, even a perfect model would score about {floor}.")
    if outcome != Verdict.BELOW or pd.isna(best.covered):
        return lines
    if best.covered >= 1:
        lines.append("The model is at that floor, as far as these test items can tell.")
    else:
        lines.append(f"The model covers {best.covered:.0%} of the distance between the two.")
    return lines


def draw_headroom(tables: Tables) -> Figure:
    """Each system between the class prior and the floor."""
    table = without_twins(tables["headroom"])
    metrics = _shown(table)
    metrics = metrics if is_wide() else metrics[:2]  # which then stand below each other
    styles = styles_of(table[table["metric"].isin(metrics)])
    figure, (axes,) = row_panels([("", list(styles))], len(metrics))
    marks: dict[str, dict[str, Any]] = {
        "Floor: a perfect model": {"color": "0.2", "linestyle": "-", "linewidth": 1},
        "Class prior": {"color": "0.2", "linestyle": ":", "linewidth": 1.2},
    }
    for ax, metric in zip(axes, metrics, strict=True):
        part = table[table["metric"] == metric]
        for row in part.itertuples():
            ax.plot(row.mean, list(styles).index(row.condition), **styles[row.condition])
        for column, style in zip(("floor", "prior"), marks.values(), strict=True):
            if part[column].notna().any():
                ax.axvline(part[column].mean(), **style)
        ax.set_xlabel(heading(metric))
        ax.set_xlim(left=0)
    has_floor = not set(metrics).isdisjoint(FLOORED)
    legend(figure, dict(list(marks.items())[0 if has_floor else 1 :]))
    return figure
