"""What the tables of one dataset and encoder say, in plain words."""

from typing import Any

import pandas as pd

from dissensus.core.labels import NO_LOSS, label_named
from dissensus.core.losses import TWINS
from dissensus.render.display_names import (
    main_metric_of,
    same_condition,
    shared_metric_of,
    twins_in,
)
from dissensus.render.text_tables import interval, metric_value
from dissensus.render.wording import score_words, sentence
from dissensus.stats.claims import LEVEL, TOO_LITTLE, Verdict
from dissensus.stats.metrics import metric_named
from dissensus.study.report.phrases import (
    contrast,
    described,
    loss_words,
    model_words,
    target_words,
    verdict_on_test,
)
from dissensus.study.tables import turned


def findings(metrics: pd.DataFrame, tests: pd.DataFrame) -> list[str]:
    """Which target is best for the first model: the headline, then a statement per comparison.

    `metrics` and `tests` are under the best calibrators, and the best is chosen by the column
    `validation`. The tables have been through `named`.
    """
    model, several = metrics["model"].iloc[0], metrics["model"].nunique() > 1
    metrics, tests = (table[table["model"] == model] for table in (metrics, tests))
    twins = metrics[metrics["condition"].isin(twins_in(metrics))]
    metrics, tests = (t[~t["condition"].isin(twins["condition"])] for t in (metrics, tests))
    metric = shared_metric_of(metrics)
    is_lower_better = not metric_named(metric).higher_is_better
    scores = metrics[metrics["metric"] == metric]
    if not len(scores):  # this model is binary, and the metric is for the levels
        metric, scores = "brier_binary", metrics[metrics["metric"] == "brier_binary"]
    scores = scores.sort_values("validation", ascending=is_lower_better, kind="stable")
    ranked = {row.condition: row for row in scores.itertuples()}
    best = next(iter(ranked.values()))

    tests = tests[(tests["metric"] == metric) & tests["baseline"].isin(ranked)]
    if metrics["label"].nunique() == 1:  # losses are tested against the first, whichever is best
        tests = _from_side_of(best.condition, tests)
    leader = next((row for name, row in ranked.items() if name in set(tests["condition"])), best)
    against = list(tests[tests["condition"] == leader.condition].sort_values("delta").itertuples())
    if len(ranked) > 1:
        lines = [_headline(best, list(tests.itertuples()), ranked)]
    else:
        alone = "" if several else " No other was trained, so nothing is compared."
        lines = [f"{sentence(described(best))}, has {_score(best)}.{alone}"]
    for test in against if tests["p"].notna().any() else []:  # the headline says so, once
        subject = "Its score" if leader is best else f"The score of {_target(leader)}"
        baseline = ranked[test.baseline]
        lines.append(
            f"{subject} is {_gap(leader.mean, baseline.mean)} that of {_target(baseline)}"
            f"{_verdict(test)}"
        )
    ties = [
        f"{sentence(loss_words(TWINS[loss]))} and {loss_words(loss)} are a tie: they differ by a "
        "constant, so they train the same model."
        for loss in dict.fromkeys(twins["loss"])
    ]
    return lines + ties


def model_findings(metrics: pd.DataFrame, tests: pd.DataFrame) -> list[str]:
    """Each further model against the first, at its best condition; then the baselines."""
    indexed = metrics.set_index(["condition", "metric"])
    means, validation = indexed["mean"], indexed["validation"]
    tests = tests[tests["model"] != tests["baseline_model"]]
    tests = tests[tests["loss"] != NO_LOSS]  # two models from elsewhere are left to the tables
    same = same_condition(tests)
    soft = {row.model for row in metrics.itertuples() if label_named(row.label).soft}
    main = main_metric_of(metrics)
    baselines = tests[~same & (tests["metric"] == main)]
    alike = tests[same & (tests["baseline_model"] == metrics["model"].iloc[0])]
    if len(baselines):
        alike = alike[alike["model"].isin(soft)]

    def best(part: pd.DataFrame) -> str:
        metric = main_metric_of(part)
        return str(
            min(
                part[part["metric"] == metric]["condition"],
                key=lambda c: metric_named(metric).sign * validation[c, metric],
            )
        )

    def told(part: pd.DataFrame) -> str:
        rows = list(part.itertuples())
        compared = (
            contrast(t, means[t.condition, t.metric], means[t.baseline, t.metric]) for t in rows
        )
        first, other = rows[0], model_words(rows[0].baseline_model)
        is_outside = first.baseline_loss == NO_LOSS
        if not is_outside and (first.label, first.loss) != (
            first.baseline_label,
            first.baseline_loss,
        ):
            other += f" on {label_named(first.baseline_label).meaning}"
        return f"{sentence(described(first))}, is compared with {other}. {' '.join(compared)}"

    lines, scaling = [], set(metrics[metrics["ats"]]["model"])
    for model, part in alike.groupby("model", sort=False):
        part = part[part["condition"] == best(part)]
        wanted = ["accuracy", "cross_entropy"] if model in scaling else [main, "kl"]
        wanted = wanted if "brier" in set(part["metric"]) else ["brier_binary"]
        lines.append(told(part[part["metric"].isin(wanted)]))
    if len(baselines):
        leading = baselines[baselines["condition"] == best(baselines)]
        lines += [told(part) for _, part in leading.groupby("baseline", sort=False)]
    return lines


def _from_side_of(condition: str, tests: pd.DataFrame) -> pd.DataFrame:
    """The tests in which this condition is the baseline, turned round; and the others."""
    mine = tests["baseline"] == condition
    return pd.concat([tests[~mine], turned(tests[mine])])


def _target(row: Any) -> str:
    return target_words(row.label, row.loss)


def _score(row: Any) -> str:
    article = "an" if score_words(row.metric)[0] in "aeiou" else "a"
    score = f"{article} {score_words(row.metric)} of {metric_value(row.mean, row.metric)}"
    return f"{score} on the test items, under its best calibrator"


def _headline(best: Any, tests: list[Any], ranked: dict[str, Any]) -> str:
    """The finding on training targets, with the model held fixed. It recommends no model."""
    verdicts = {
        test.baseline if test.condition == best.condition else test.condition: verdict_on_test(test)
        for test in tests
        if best.condition in (test.condition, test.baseline)
    }
    level = [
        _target(ranked[name]) for name, outcome in verdicts.items() if outcome == Verdict.UNCLEAR
    ]
    doubt = f" Its lead over {_in_words(level)} may be chance." if level else ""
    if set(verdicts.values()) <= {Verdict.TOO_FEW}:
        doubt = f" Whether its lead is chance: {TOO_LITTLE}."
    better = "higher" if metric_named(best.metric).higher_is_better else "lower"
    return (
        f"For {model_words(best.model)}, the training target that scored best on the validation "
        f"items is {_target(best)}. It has {_score(best)} ({better} is better).{doubt}"
    )


def _in_words(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _gap(ours: float, theirs: float) -> str:
    if ours == theirs or not theirs:
        return "the same as" if ours == theirs else "above"
    share = abs(ours - theirs) / theirs
    return f"{share:.{1 if share < 0.1 else 0}%} {'below' if ours < theirs else 'above'}"


def _verdict(test: Any) -> str:
    if (outcome := verdict_on_test(test)) == Verdict.TOO_FEW:
        return f": {outcome.value}."
    if outcome != Verdict.UNCLEAR:
        verdict = "unlikely to be chance"
    elif test.p <= LEVEL:
        verdict = "likely real, but not sure once all the tests are counted"
    else:
        verdict = "no clear difference"
    return f": {verdict} (95% interval {interval(test)}, Holm-adjusted p = {test.p_holm:.3f})."
