"""Calibration against the annotators rather than their majority, after temperature scaling."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from dissensus.analyses.inputs import AnalysisInputs
from dissensus.core.labels import LABELS
from dissensus.display.grids import Grid, Tables
from dissensus.display.layouts import significance_grid
from dissensus.display.names import main_metric_of
from dissensus.display.numbers import ABSENT, heading, number
from dissensus.display.styles import styles_of
from dissensus.display.theme import legend, panels
from dissensus.display.wording import contrast, described, verdict_on_interval
from dissensus.evaluation import comparisons
from dissensus.evaluation.tables import frame
from dissensus.metrics.bootstrap import resampled
from dissensus.metrics.calibration import against_annotators
from dissensus.metrics.claims import Verdict
from dissensus.metrics.measures import METRICS, confidence_bin, share
from dissensus.metrics.predictions import Predictions, by_system
from dissensus.metrics.scored import BINS, Scored

_LEAST_IN_BIN = 5
MEASURES = (
    *("brier", "rps", "brier_binary", "dist_ce", "ent_ce"),
    *("rank_cs", "js_distance", "disagreement_pearson"),
)


def tables(given: AnalysisInputs) -> Tables:
    """The measures with their intervals, soft against hard labels, and the reliability bins."""
    systems = by_system(given.runs)
    pairs = [
        (soft, hard)
        for soft in systems
        for hard in systems
        if LABELS[soft.label].soft
        and not LABELS[hard.label].soft
        and soft.model == hard.model
        and (LABELS[soft.label].whole or LABELS[hard.label].binary)
    ]
    intervals, tests = comparisons.compare(
        given.dataset, given.runs, MEASURES, pairs, given.draws, calibrated=True
    )
    return {
        "rater_calibration": given.supported(intervals).assign(chosen=given.chosen(intervals)),
        "scaled_significance": tests,
        "rater_reliability": _reliability(given, list(systems.values())),
    }


def _binned(scored: Scored) -> np.ndarray:
    """Each item's count of predictions in each bin, their sum, and that of the rated shares."""
    predicted, observed = against_annotators(scored.rated)
    inside = confidence_bin(predicted, BINS)[..., None] == np.arange(BINS)
    sums = np.zeros((3, len(scored), BINS))
    for total, values in zip(sums, (np.ones_like(predicted), predicted, observed), strict=True):
        total[scored.has_ratings] = np.einsum("ik,ikb->ib", values, inside)
    return sums


def _reliability(given: AnalysisInputs, systems: list[list[Predictions]]) -> pd.DataFrame:
    statistics, points = {}, {}
    for seeds in systems:
        sums = [_binned(r.calibrated()) for r in seeds]
        count, predicted, _ = np.sum([part.sum(1) for part in sums], 0)
        for index in np.flatnonzero(count).tolist():
            key = (*seeds[0].run.system, index)
            statistics[key] = [share(part[2, :, index], part[0, :, index]) for part in sums]
            points[key] = count[index] / len(seeds), predicted[index] / count[index]
    observed = resampled(statistics, [r.test_groups for r in systems[0]], given.draws)
    rows = [(*key, *points[key], e.value, *e.interval) for key, e in observed.items()]
    return frame(given.dataset, rows, ["bin", "count", "predicted", "observed", "low", "high"])


def grids(title: str, tables: Tables) -> list[Grid]:
    """The tables, laid out for reading."""
    table = tables["rater_calibration"]
    shown = [name for name in MEASURES if name in set(table["metric"])]
    rows = []
    for condition, part in table.groupby("condition", sort=False):
        cells = {
            row.metric: number(row.mean, row.metric)
            + ("" if pd.isna(row.low) else f" ± {number((row.high - row.low) / 2, row.metric)}")
            for row in part.itertuples()
        }
        rows.append([str(condition), *(cells.get(name, ABSENT) for name in shown)])
    caption = f"{title}: test items at fitted temperatures, ± half the 95% interval"
    laid_out = [Grid(caption, ["Condition", *map(heading, shown)], rows)]
    if len(tests := tables["scaled_significance"]):
        laid_out.append(significance_grid(f"{title}, at fitted temperatures", tests))
    return laid_out


def sentences(tables: Tables) -> list[str]:
    """The answer in words: of the system that validation items choose, wherever it applies."""
    table, tests = tables["rater_calibration"], tables["scaled_significance"]
    metric = main_metric_of(tests)
    ranked = table[table["metric"] == metric].set_index("condition")["mean"]
    lines = []
    if len(tests := tests[tests["metric"] == metric]):
        order = tests.assign(a=tests["condition"].map(ranked), b=tests["baseline"].map(ranked))
        order["other"] = ~order["condition"].isin(table[table["chosen"]]["condition"])
        test = next(order.sort_values(["other", "a", "b"], kind="stable").itertuples())
        lines.append(
            f"After each has its fitted temperature, {described(test)}, is compared with the same "
            f"on {LABELS[test.baseline_label].meaning}. {contrast(test, test.a, test.b)}"
        )
    scores = table[(table["metric"] == main_metric_of(table)) & (table["metric"] != "brier_binary")]
    if not len(scores):
        return lines or ["The other measures need a probability for every level."]
    best = table[table["condition"] == scores.loc[scores["chosen"].idxmax(), "condition"]]
    by_metric = {row.metric: row for row in best.itertuples()}
    gap, r = by_metric["dist_ce"], by_metric["disagreement_pearson"]
    lines.append(
        f"On an average item, {described(gap)}, puts {gap.mean:.0%} of its probability where the "
        "annotators did not; part of that is the luck of a few annotators."
    )
    if pd.isna(r.mean):
        reason = METRICS[r.metric].undefined
        return [*lines, f"Whether it foresees their disagreement is unknown: {reason}."]
    if (outcome := verdict_on_interval(r)) == Verdict.TOO_FEW:
        return [*lines, f"Whether it foresees their disagreement: {outcome.value}."]
    strength = "weakly" if r.mean < 0.4 else "partly" if r.mean < 0.8 else "closely"
    links = {Verdict.ABOVE: f"{strength} follows", Verdict.BELOW: "runs against"}
    link = links.get(outcome, "has no clear link to")
    return [
        *lines,
        f"Its predicted disagreement {link} the annotators' (r = {r.mean:.2f}, 95% interval "
        f"{r.low:.2f} to {r.high:.2f}).",
    ]


def draw_rater_reliability(tables: Tables) -> Figure:
    """The best hard label beside the best soft one."""
    scores, bins = tables["rater_calibration"], tables["rater_reliability"]
    metric = main_metric_of(scores)
    ranked = scores[scores["metric"] == metric].sort_values(
        ["chosen", "mean"], ascending=[False, True]
    )
    best = ranked.groupby([LABELS[label].soft for label in ranked["label"]]).head(1)
    styles = styles_of(best)
    figure, (diagram, gaps) = panels(["", ""], 2.6)
    for condition, style in styles.items():
        line = bins[(bins["condition"] == condition) & (bins["count"] >= _LEAST_IN_BIN)]
        x = line["predicted"]
        for ax, base in ((diagram, 0), (gaps, x)):
            ax.plot(x, line["observed"] - base, markersize=4, linewidth=1, **style)
            ax.vlines(x, line["low"] - base, line["high"] - base, color=style["color"], linewidth=1)
    diagram.plot([0, 1], [0, 1], color="0.5", linewidth=0.8)
    gaps.axhline(0, color="0.5", linewidth=0.8)
    for ax, name in (
        (diagram, "Share of annotators who gave it"),
        (gaps, "That share − the probability"),
    ):
        ax.set(xlim=(-0.04, 1.04), xlabel="Predicted probability of an answer", ylabel=name)
    legend(figure, styles | {"95% interval": {"color": "0.3", "marker": "|", "linestyle": ""}})
    return figure
