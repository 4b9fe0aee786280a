"""What the tables of one dataset and encoder say, in plain words."""

from typing import Any

import pandas as pd

from dissensus.labels import LABELS
from dissensus.layouts import calibration_metric, figure, interval
from dissensus.metrics import METRICS
from dissensus.significance import LEAST_SEEDS

LEVEL = 0.05  # for the Holm-adjusted p


def findings(
    metrics: pd.DataFrame, tests: pd.DataFrame, fitted: pd.DataFrame, seeds: int
) -> list[str]:
    """The headline, then one statement per comparison. The tables have been through `named`."""
    metric = calibration_metric(metrics)
    ranked = list(
        metrics[metrics["metric"] == metric].sort_values("mean", kind="stable").itertuples()
    )
    best, value = ranked[0], {row.condition: row.mean for row in ranked}
    score = f"{METRICS[metric].title} score of {figure(best.mean, metric)} on the test items"
    if len(ranked) == 1:
        return [f"Only {best.condition} was trained, so nothing is compared. It has a {score}."]
    verb = "gave the best-calibrated model" if seeds >= LEAST_SEEDS else "scored best"
    lines = [f"Training on {_meaning(best)} {verb}, with a {score} (lower is better)."]

    tests = tests[tests["metric"] == metric]
    if len(tests):
        leader = next(row for row in ranked if row.condition in set(tests["condition"]))
        against = tests[tests["condition"] == leader.condition].sort_values("delta")
        for test in against.itertuples():
            baseline = next(row for row in ranked if row.condition == test.baseline)
            subject = "Its score" if leader is best else f"The score of {leader.condition}"
            lines.append(
                f"{subject} is {_gap(leader.mean, value[test.baseline])} that of "
                f"{_meaning(baseline)}{_verdict(test)}"
            )
    if seeds < LEAST_SEEDS:
        lines.append(
            f"With fewer than {LEAST_SEEDS} seeds there is no verdict: a difference may be chance."
        )
    return lines + _temperature(fitted) + _ties(metrics)


def _meaning(row: Any) -> str:
    return f"{LABELS[row.label].meaning} ({row.condition})"


def _gap(ours: float, theirs: float) -> str:
    if ours == theirs or not theirs:
        return "the same as" if ours == theirs else "above"
    share = abs(ours - theirs) / theirs
    return f"{share:.{1 if share < 0.1 else 0}%} {'below' if ours < theirs else 'above'}"


def _verdict(test: Any) -> str:
    if pd.isna(test.p_holm):
        return "."
    verdict = "unlikely to be chance" if test.p_holm <= LEVEL else "too close to call"
    return f": {verdict} (95% interval {interval(test)}, Holm-adjusted p = {test.p_holm:.3f})."


def _temperature(fitted: pd.DataFrame) -> list[str]:
    """Whether scaling lets the best hard label catch up with the best full distribution."""
    scaled = list(fitted[fitted["metric"] == "brier"].sort_values("mean").itertuples())
    hard = next((row for row in scaled if not LABELS[row.label].soft), None)
    soft = next((row for row in scaled if LABELS[row.label].soft), None)
    if not (hard and soft):
        return []
    temperatures = fitted[fitted["metric"] == "temperature"].set_index("condition")["mean"]
    behind = figure(hard.mean, "brier") != figure(soft.mean, "brier") and hard.mean > soft.mean
    return [
        f"The fitted temperature is {temperatures[hard.condition]:.2f} for {hard.condition} and "
        f"{temperatures[soft.condition]:.2f} for {soft.condition}; above 1 means overconfident. "
        f"Scaled by it, the hard label {'is still behind' if behind else 'is level or ahead'}: "
        f"Brier {figure(hard.mean, 'brier')} against {figure(soft.mean, 'brier')}."
    ]


def _ties(metrics: pd.DataFrame) -> list[str]:
    losses = metrics.groupby("label")["loss"].agg(set)
    if not any({"cum_ce", "cum_kl"} <= each for each in losses):
        return []
    return ["cum_ce and cum_kl are a tie: they differ by a constant, so they train the same model."]


def undefined(runs: pd.DataFrame) -> list[str]:
    """Why each figure that some seed lacks is missing."""
    lines = []
    for (condition, metric), values in runs.groupby(["condition", "metric"], sort=False)["value"]:
        if lacking := int(values.isna().sum()):
            lines.append(
                f"{METRICS[metric].title} of {condition} is undefined for {lacking} of "
                f"{len(values)} seeds: {METRICS[metric].undefined}."
            )
    return lines
