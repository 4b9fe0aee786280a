"""Every system after each calibrator, and what is left of the gap between hard and soft labels."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from dissensus.core.labels import label_named
from dissensus.core.runs import System
from dissensus.model.selection import best_calibrator
from dissensus.render.display_names import main_metric_of, without_twins
from dissensus.render.text_tables import ABSENT, Tables, TextTable, heading, metric_value
from dissensus.render.theme import legend, panels, wrapped
from dissensus.render.wording import score_words
from dissensus.stats.claims import Verdict
from dissensus.stats.metrics import METRICS, measure
from dissensus.study.analyses.interface import AnalysisInputs
from dissensus.study.report.phrases import target_words, verdict_on_test
from dissensus.study.report.styles import styles_of
from dissensus.study.report.table_layouts import significance_table, with_sd
from dissensus.study.tables import (
    BASELINE_COLUMNS,
    frame,
    over_seeds,
    stacked_metrics,
    with_baseline,
)
from dissensus.training.predictions import Predictions, by_system

_TITLES = {
    "none": "As trained",
    "temperature": "Temperature",
    "bias": "Temperature and bias",
    "dirichlet": "Dirichlet",
    "median": "Median",
}
_GAP_COLUMNS = [*BASELINE_COLUMNS, "metric", "gap", "overconfidence", "shift", "left"]


def tables(given: AnalysisInputs) -> Tables:
    """The metrics under each calibrator, and the parts of the gap."""
    under = {
        system: {
            name: [run.under(name, cross_fitted=False) for run in seeds] for name in seeds[0].errors
        }
        for system, seeds in by_system(given.runs).items()
        if all(run.has_validation for run in seeds)
    }
    measured = [
        (run.run._asdict() | {"calibrator": name}, measure(run.scored("test"), given.metrics))
        for own in under.values()
        for name, seeds in own.items()
        for run in seeds
    ]
    return {
        "calibrators": over_seeds(stacked_metrics(given.dataset, measured), ["calibrator"]),
        "calibration_gap": _gap(given.dataset, by_system(given.runs)),
    }


def _test_error(seeds: list[Predictions], calibrator: str) -> float:
    """The main metric's mean over the seeds."""
    scored = [run.under(calibrator, cross_fitted=False).scored("test") for run in seeds]
    return float(np.mean([METRICS[own.main_metric](own) for own in scored]))


def _gap(dataset: str, trained: dict[System, list[Predictions]]) -> pd.DataFrame:
    """The first model's best hard label less its best soft one, and the parts of that gap.

    `overconfidence` is what a temperature takes away, and `shift` what the best calibrator takes
    away beyond that.
    """
    model = next(iter(trained)).model
    own = [s for s in trained if s.model == model and label_named(s.label).output == "levels"]
    best = {system: best_calibrator(trained[system]) for system in own}
    ranked = sorted(own, key=lambda system: best[system][1])
    soft = next((system for system in ranked if label_named(system.label).soft), None)
    hard = next((system for system in ranked if not label_named(system.label).soft), None)
    if not (soft and hard):
        return frame(dataset, [], _GAP_COLUMNS)
    gap, after_temperature, left = (
        _test_error(trained[hard], name or best[hard][0])
        - _test_error(trained[soft], name or best[soft][0])
        for name in ("none", "temperature", None)
    )
    metric = trained[soft][0].scored("test").main_metric
    row = (*soft, *hard[1:], metric, gap, gap - after_temperature, after_temperature - left, left)
    return frame(dataset, [row], _GAP_COLUMNS)


def gap_sentences(tables: Tables) -> list[str]:
    """The best soft label against the best hard one, and what the gap between them is made of."""
    if not len(tables["calibration_gap"]):
        return []
    gap = next(tables["calibration_gap"].itertuples())
    tests = with_baseline(gap.baseline, tables["calibrated_significance"])
    tests = tests[(tests["condition"] == gap.condition) & (tests["metric"] == gap.metric)]
    means = tables["calibrated_intervals"].set_index(["condition", "metric"])["mean"]
    soft, hard = (
        metric_value(means[name, gap.metric], gap.metric) for name in (gap.condition, gap.baseline)
    )
    sides = ("soft", "hard")[:: METRICS[gap.metric].sign]
    outcomes = {
        Verdict.BELOW: f": the {sides[0]} label is clearly better",
        Verdict.ABOVE: f": the {sides[1]} label is clearly better",
        Verdict.UNCLEAR: ": there is no clear difference",
        Verdict.TOO_FEW: ": there are too few seeds or items to tell them apart",
    }
    # Under a `baseline` that is neither of the two, they are not tested against each other.
    outcome = "".join(outcomes[verdict_on_test(test)] for test in tests.itertuples())
    parts = [
        metric_value(value, gap.metric, "+")
        for value in (gap.gap, gap.overconfidence, gap.shift, gap.left)
    ]
    return [
        f"The best soft label is {target_words(gap.label, gap.loss)}, and the best hard one is "
        f"{target_words(gap.baseline_label, gap.baseline_loss)}. Each under its best calibrator, "
        f"their {score_words(gap.metric)} is {soft} and {hard}{outcome}.",
        f"As trained, the hard label's score less the soft one's is {parts[0]}. Of that, "
        f"{parts[1]} is overconfidence, which a temperature removes; {parts[2]} is what the "
        f"best calibrator removes beyond that; and {parts[3]} is left.",
    ]


def sentences(tables: Tables) -> list[str]:
    """The answer in words."""
    return gap_sentences(tables) or ["The first model has no hard and soft label to compare."]


def _main_rows(tables: Tables) -> pd.DataFrame:
    """The main metric of each system that has it, as trained and under each calibrator."""
    both = pd.concat([tables["metrics"].assign(calibrator="none"), tables["calibrators"]])
    both = both.drop_duplicates(["condition", "calibrator", "metric"])
    return both[both["metric"] == main_metric_of(both)]


def text_tables(title: str, tables: Tables) -> list[TextTable]:
    """Systems by calibrators, and the tests under the best ones."""
    table, rows, bold = _main_rows(tables), list[list[str]](), set()
    names = list(table["calibrator"].unique())
    best = tables["calibrated_intervals"].groupby("condition")["calibrator"].first()
    for condition, own in table.groupby("condition", sort=False):
        cells = {row.calibrator: with_sd(row) for row in own.itertuples()}
        bold.add((len(rows), 1 + names.index(best[condition])))
        rows.append([str(condition), *(cells.get(name, ABSENT) for name in names)])
    caption = (
        f"{title}: test {heading(main_metric_of(table))} by calibrator; bold is the one that "
        "validation items choose"
    )
    return [
        TextTable(caption, ["Condition", *(_TITLES[name] for name in names)], rows, bold),
        significance_table(
            f"{title}, each under its best calibrator", tables["calibrated_significance"]
        ),
    ]


def draw_calibrators(tables: Tables) -> Figure:
    """A line for each system, from its error as trained to that after each calibrator."""
    table = without_twins(_main_rows(tables))
    names, styles = list(table["calibrator"].unique()), styles_of(table)
    figure, (ax,) = panels([""], 2.6)
    for condition, style in styles.items():
        own = table[table["condition"] == condition]
        ax.plot(own["calibrator"].map(names.index), own["mean"], markersize=4, **style)
    ax.set_xticks(range(len(names)), [wrapped(_TITLES[name], 0.8) for name in names])
    ax.set(ylabel=heading(main_metric_of(table)), xlim=(-0.25, len(names) - 0.75))
    legend(figure, styles)
    return figure
