"""Which systems are tested against which, and the tables of those tests."""

from collections.abc import Sequence, Sized
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from dissensus.core.labels import label_named
from dissensus.core.losses import TWINS
from dissensus.core.own_parts import is_own
from dissensus.core.runs import System
from dissensus.model.selection import on_first_split
from dissensus.stats.bootstrap import bootstrap, enough_draws, holm, stars
from dissensus.stats.claims import enough
from dissensus.stats.metrics import measure
from dissensus.study.settings import ComparisonSettings
from dissensus.study.tables import BASELINE_COLUMNS, frame
from dissensus.training.predictions import Predictions, by_system

Pair = tuple[System, System]  # the second is the baseline


def label_pairs(systems: Sequence[System]) -> list[Pair]:
    """Within a model, each full distribution against each reduced label; lacking one, soft against
    hard; and among labels of one kind, each against the first."""
    pairs = []
    for model in dict.fromkeys(system.model for system in systems):
        own = [system for system in systems if system.model == model]
        leading = [s for s in own if label_named(s.label).whole] or [
            s for s in own if label_named(s.label).soft
        ]
        unlike = [(a, b) for a in leading for b in own if b not in leading]
        pairs += unlike or [(later, own[0]) for later in own[1:]]
    return pairs


def model_pairs(systems: Sequence[System]) -> list[Pair]:
    """Each model against the earlier ones at the same condition; and each full distribution
    against the models that are trained on hard labels alone, which are the baselines."""
    pairs = [
        (later, first)
        for first, later in combinations(systems, 2)
        if first.condition == later.condition
    ]
    soft = {system.model for system in systems if label_named(system.label).soft}
    whole = [system for system in systems if label_named(system.label).whole]
    return pairs + [(a, b) for a in whole for b in systems if b.model not in soft]


def own_pairs(systems: Sequence[System], *, ordered: bool) -> list[Pair]:
    """A user's loss against the standard loss at its label, or else against the first built-in one;
    and a user's label against the annotators' own distribution at its loss.
    """
    standard = ("cum_ce" if ordered else "ce", "ce", "bce", "mse")
    pairs = []
    for system in systems:
        siblings = [other for other in systems if other.model == system.model]
        built_in = [s for s in siblings if s.label == system.label and not is_own(s.loss)]
        if is_own(system.loss) and built_in:
            usual = (s for loss in standard for s in built_in if s.loss == loss)
            pairs.append((system, next(usual, built_in[0])))
        if is_own(system.label):
            pairs += [
                (system, s) for s in siblings if s.loss == system.loss and label_named(s.label).raw
            ]
    return pairs


def usual_pairs(systems: Sequence[System], *, ordered: bool) -> list[Pair]:
    """What is tested where no baseline is named. Every system meets each model from elsewhere."""
    outside = [pair for pair in combinations(systems, 2) if pair[1].is_outside]
    pairs = (
        outside + label_pairs(systems) + model_pairs(systems) + own_pairs(systems, ordered=ordered)
    )
    return distinct_pairs(pairs)


def baseline_pairs(systems: Sequence[System], baseline: str | None) -> list[Pair]:
    """Each system against the baseline: that of its own model, if the name fits several."""
    named = [system for system in systems if baseline and system.is_named_by(baseline)]
    pairs = []
    for system in systems if named else []:
        own = next((other for other in named if other.model == system.model), named[0])
        pairs.append((system, named[0] if own == system else own))
    return [pair for pair in pairs if pair[0] != pair[1]]


def distinct_pairs(pairs: Sequence[Pair]) -> list[Pair]:
    """The pairs, less any that repeats an earlier one in either order."""
    return [pair for place, pair in enumerate(pairs) if not {pair, pair[::-1]} & set(pairs[:place])]


def asked_pairs(runs: Sequence[Predictions], asked: ComparisonSettings) -> list[Pair]:
    """Each system against any baseline that is named; or else, and for a paper, the usual pairs."""
    systems = list(by_system(runs))
    usual = usual_pairs(systems, ordered=runs[0].items.scale.ordered)
    pairs = baseline_pairs(systems, asked.baseline) or usual
    return distinct_pairs([*usual * asked.keeps_usual, *pairs])


def asked_metrics(runs: Sequence[Predictions], asked: ComparisonSettings) -> list[str]:
    """The metrics that are tested: those of the two papers, the main one, and any named."""
    metrics = ["brier_binary", "f1", "brier", "rps", "distance", "error_rate"]
    has_several_models = len({run.run.model for run in runs if not run.is_single_alone}) > 1
    if has_several_models or not runs[0].items.scale.ordered or runs[0].target is not None:
        metrics += ["accuracy", "accuracy_rated", "accuracy_gold", "cross_entropy", "kl"]
    named = [*filter(None, [runs[0].main]), *asked.test_metrics, *asked.further_metrics]
    return list(dict.fromkeys([*metrics, *named]))


def with_validation(intervals: pd.DataFrame, runs: Sequence[Predictions]) -> pd.DataFrame:
    """Add each system's score on the `validation` items, and whether it has `ats`."""
    scores: dict[tuple[System, Any], float] = {}
    names = {"brier", "rps", "brier_binary", "accuracy", runs[0].main or "brier"}
    for system, seeds in by_system(on_first_split(runs)).items():
        measured = pd.DataFrame(measure(run.scored("validation"), names) for run in seeds)
        scores |= {(system, metric): value for metric, value in measured.mean().items()}
    scaling = {run.run.system for run in runs if run.temperatures is not None}
    systems = list(map(System._make, intervals[list(System._fields)].to_numpy()))
    return intervals.assign(
        validation=[
            scores.get(key, np.nan) for key in zip(systems, intervals["metric"], strict=True)
        ],
        ats=[system in scaling for system in systems],
    )


def compare(
    dataset: str,
    runs: list[Predictions],
    metrics: Sequence[str],
    pairs: Sequence[Pair],
    draws: int,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each system's intervals, and the tests of the pairs."""
    seeds = by_system(runs)
    first = next(iter(seeds.values()))
    scored = {system: [run.scored("test") for run in own] for system, own in seeds.items()}
    estimates = bootstrap(
        scored,
        [r.test_groups for r in first],
        metrics,
        enough_draws(draws, len(set(map(_distinct, pairs)))),
    )
    intervals = frame(
        dataset,
        ((*system, metric, e.value, *e.interval) for (system, metric), e in estimates.items()),
        ["metric", "mean", "low", "high"],
    )

    rows, same = [], []
    for system, baseline in pairs:
        for metric in metrics:
            if (system, metric) in estimates and (baseline, metric) in estimates:
                same.append(_distinct((system, baseline)))
                delta = estimates[system, metric] - estimates[baseline, metric]
                rows.append(
                    (
                        *system,
                        baseline.model,
                        *baseline.condition,
                        metric,
                        delta.value,
                        *delta.interval,
                        delta.p,
                    )
                )
    tests = frame(dataset, rows, [*BASELINE_COLUMNS, "metric", "delta", "low", "high", "p"])
    return intervals, adjusted(tests, first, same)


def _distinct(pair: Pair) -> frozenset[System]:
    """The models that a pair compares. Twin losses train one and the same."""
    return frozenset(system._replace(loss=TWINS.get(system.loss, system.loss)) for system in pair)


def adjusted(
    tests: pd.DataFrame, seeds: list[Predictions], same: Sequence[Sized] | None = None
) -> pd.DataFrame:
    """Add Holm's p within each metric, and stars. With too little data, only `delta` stays.

    Rows that compare the `same` models are one test, and a model against itself is none.
    """
    if not enough(items=len(np.unique(seeds[0].test_groups)), seeds=len(seeds)):
        tests[["low", "high", "p"]] = np.nan
    keys = list(
        zip(tests["metric"], same or [(row, None) for row in range(len(tests))], strict=True)
    )
    raw = dict(zip(keys, tests["p"], strict=True))
    holm_p = dict(raw)
    for metric in set(tests["metric"]):
        family = [key for key in raw if key[0] == metric and len(key[1]) > 1]
        holm_p |= dict(
            zip(family, holm(np.array([raw[key] for key in family], float)), strict=True)
        )
    tests["p_holm"] = np.array([holm_p[key] for key in keys], float)
    tests["stars"] = pd.array([None if np.isnan(p) else stars(p) for p in tests["p"]], "Int64")
    return tests
