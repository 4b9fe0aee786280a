"""Calibration against the annotators rather than their majority, after temperature scaling."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from dissensus.core.labels import LABELS, NO_LOSS, label_named
from dissensus.render.display_names import main_metric_of
from dissensus.render.text_tables import ABSENT, Tables, TextTable, heading, metric_value
from dissensus.render.theme import legend, panels
from dissensus.stats.bootstrap import resampled
from dissensus.stats.calibration import against_annotators
from dissensus.stats.claims import Verdict
from dissensus.stats.metrics import confidence_bin, metric_named, share
from dissensus.stats.scored import BINS, Scored
from dissensus.study.analyses.interface import AnalysisInputs
from dissensus.study.report.phrases import contrast, described, verdict_on_interval
from dissensus.study.report.styles import styles_of
from dissensus.study.report.table_layouts import RATER_METRICS
from dissensus.training.predictions import by_system

_LEAST_IN_BIN = 5


class _BinSums(NamedTuple):
    """Sums over the answers whose predicted probability is in a bin: each is (items, bins)."""

    answers: np.ndarray
    predicted: np.ndarray  # their probabilities
    observed: np.ndarray  # the shares of annotators who gave them


def _bin_sums(scored: Scored) -> _BinSums:
    predicted, observed = against_annotators(scored.rated)
    is_in_bin = confidence_bin(predicted, BINS)[..., None] == np.arange(BINS)

    def summed(values: np.ndarray) -> np.ndarray:
        total = np.zeros((len(scored), BINS))
        total[scored.has_ratings] = np.einsum("ik,ikb->ib", values, is_in_bin)
        return total

    return _BinSums(summed(np.ones_like(predicted)), summed(predicted), summed(observed))


def tables(given: AnalysisInputs) -> Tables:
    """The points of each system's reliability diagram, with bootstrap intervals."""
    systems = by_system(given.runs)
    statistics, points = {}, {}
    for system, seeds in systems.items():
        sums = [_bin_sums(run.calibrated()) for run in seeds]
        answers = np.sum([seed.answers.sum(0) for seed in sums], 0)
        predicted = np.sum([seed.predicted.sum(0) for seed in sums], 0)
        for index in np.flatnonzero(answers).tolist():
            statistics[system, index] = [
                share(seed.observed[:, index], seed.answers[:, index]) for seed in sums
            ]
            points[system, index] = {
                "dataset": given.dataset,
                **system._asdict(),
                "bin": index,
                "count": answers[index] / len(seeds),
                "predicted": predicted[index] / answers[index],
            }
    groups = [run.test_groups for run in next(iter(systems.values()))]
    rows = [
        points[key]
        | {"observed": estimate.value, "low": estimate.interval[0], "high": estimate.interval[1]}
        for key, estimate in resampled(statistics, groups, given.draws).items()
    ]
    return {"rater_reliability": pd.DataFrame(rows)}


def _soft_against_hard(tests: pd.DataFrame) -> pd.DataFrame:
    """The tests of a soft label against a hard one, within one model."""
    soft = [name for name, label in LABELS.items() if label.soft]
    is_one_model = tests["model"] == tests["baseline_model"]
    return tests[is_one_model & tests["label"].isin(soft) & ~tests["baseline_label"].isin(soft)]


def text_tables(title: str, tables: Tables) -> list[TextTable]:
    """The tables, laid out for reading."""
    table = tables["rater_calibration"]
    shown = [name for name in RATER_METRICS if name in set(table["metric"])]
    rows = []
    for condition, part in table.groupby("condition", sort=False):
        cells = {
            row.metric: metric_value(row.mean, row.metric)
            + (
                ""
                if pd.isna(row.low)
                else f" ± {metric_value((row.high - row.low) / 2, row.metric)}"
            )
            for row in part.itertuples()
        }
        rows.append([str(condition), *(cells.get(name, ABSENT) for name in shown)])
    caption = f"{title}: test items at fitted temperatures, ± half the 95% interval"
    return [TextTable(caption, ["Condition", *map(heading, shown)], rows)]


def sentences(tables: Tables) -> list[str]:
    """The answer in words: of the system that validation items choose, wherever it applies."""
    table, tests = tables["rater_calibration"], _soft_against_hard(tables["fitted_significance"])
    metric = main_metric_of(tests)
    ranked = table[table["metric"] == metric].set_index("condition")["mean"]
    lines = []
    if len(tests := tests[tests["metric"] == metric]):
        order = tests.assign(a=tests["condition"].map(ranked), b=tests["baseline"].map(ranked))
        order["other"] = ~order["condition"].isin(table[table["chosen"]]["condition"])
        test = next(order.sort_values(["other", "a", "b"], kind="stable").itertuples())
        lines.append(
            f"After each has its fitted temperature, {described(test)}, is compared with the same "
            f"on {label_named(test.baseline_label).meaning}. {contrast(test, test.a, test.b)}"
        )
    scores = table[table["metric"] == "dist_ce"]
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
        reason = metric_named(r.metric).undefined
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
    """The best hard label beside the best soft one, and the best model from elsewhere."""
    scores, bins = tables["rater_calibration"], tables["rater_reliability"]
    metric = main_metric_of(scores)
    ranked = scores[scores["metric"] == metric].sort_values(
        ["chosen", "mean"], ascending=[False, not metric_named(metric).higher_is_better]
    )
    kinds = ranked["label"].map(lambda label: label_named(label).soft), ranked["loss"] == NO_LOSS
    best = ranked.groupby(list(kinds)).head(1)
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
