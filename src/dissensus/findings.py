"""What the tables of one dataset and encoder say, in plain words."""

from typing import Any

import pandas as pd

from dissensus.labels import LABELS
from dissensus.layouts import calibration_metric, figure, interval
from dissensus.metrics import METRICS
from dissensus.significance import LEAST_SEEDS

LEVEL = 0.05


def findings(
    metrics: pd.DataFrame, tests: pd.DataFrame, fitted: pd.DataFrame, seeds: int
) -> list[str]:
    """The headline, then one statement per comparison. The tables have been through `named`."""
    names = set(metrics["condition"])
    twins = {n for n in names if n.endswith("/cum_kl") and f"{n[:-2]}ce" in names}
    metrics, tests, fitted = (t[~t["condition"].isin(twins)] for t in (metrics, tests, fitted))
    metric = calibration_metric(metrics)
    scores = metrics[metrics["metric"] == metric].sort_values("mean", kind="stable")
    ranked = {row.condition: row for row in scores.itertuples()}
    best = next(iter(ranked.values()))

    tests = tests[(tests["metric"] == metric) & ~tests["baseline"].isin(twins)]
    leader = next((row for name, row in ranked.items() if name in set(tests["condition"])), best)
    against = list(tests[tests["condition"] == leader.condition].sort_values("delta").itertuples())
    lines = [_headline(best, against, seeds, alone=len(ranked) == 1)]
    for test in against:
        subject = "Its score" if leader is best else f"The score of {leader.condition}"
        baseline = ranked[test.baseline]
        lines.append(
            f"{subject} is {_gap(leader.mean, baseline.mean)} that of {_meaning(baseline)}"
            f"{_verdict(test)}"
        )
    if seeds < LEAST_SEEDS and len(ranked) > 1:
        lines.append(
            f"With fewer than {LEAST_SEEDS} seeds there is no verdict: a difference may be chance."
        )
    tie = "cum_ce and cum_kl are a tie: they differ by a constant, so they train the same model."
    return lines + _temperature(fitted) + ([tie] if twins else [])


def _headline(best: Any, tests: list[Any], seeds: int, *, alone: bool) -> str:
    score = f"{METRICS[best.metric].title} score of {figure(best.mean, best.metric)}"
    if alone:
        return f"Only {best.condition} was trained, so nothing is compared. It has a {score}."
    verb = "gave the best-calibrated model" if seeds >= LEAST_SEEDS else "scored best"
    level = [
        test.baseline if test.condition == best.condition else test.condition
        for test in tests
        if best.condition in (test.condition, test.baseline) and test.p_holm > LEVEL
    ]
    doubt = f" Its lead over {_in_words(level)} may be chance." if level else ""
    return (
        f"Training on {_meaning(best)} {verb}, with a {score} on the test items (lower is "
        f"better).{doubt}"
    )


def _in_words(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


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
    if test.p_holm <= LEVEL:
        verdict = "unlikely to be chance"
    elif test.p <= LEVEL:
        verdict = "likely real, but not sure once all the tests are counted"
    else:
        verdict = "too close to call"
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
