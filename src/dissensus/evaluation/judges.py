"""Systems that give plain answers, such as language models, set against the annotators."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dissensus.annotators.repeats import one_per_annotator
from dissensus.config.dataset import Dataset
from dissensus.core.counts import distances, distribution
from dissensus.core.errors import InputError, listing
from dissensus.core.items import Items, Ratings, hash64
from dissensus.core.runs import FOLDS
from dissensus.core.scale import FINE, Scale
from dissensus.evaluation.answers import read_answers
from dissensus.evaluation.external import DRAWS, too_few_groups, with_interval
from dissensus.evaluation.standing import (
    best_fixed_answer,
    judge_standing,
    passing_fixed_answer,
    skips_too_much,
)
from dissensus.metrics import concordance
from dissensus.metrics.alt_test import BLANK, EPSILON, OFF_SCALE, alt_test
from dissensus.metrics.bootstrap import resampled
from dissensus.metrics.measures import METRICS, Weighted, or_none
from dissensus.metrics.scored import Scored
from dissensus.ratings.formats.table import Table

_PRIOR_ITEMS = 2  # an answer's distribution starts as that of all items, with this weight


def check_options(
    answers: object, epsilon: float | None, baseline: object, probability: object
) -> None:
    """Refuse the options for probabilities beside those for plain answers."""
    if answers and (baseline is not None or probability):
        raise InputError(
            "--answer takes one file, and no --probability. Put every system's answers in it, a "
            "column for each."
        )
    if epsilon is not None and not answers:
        raise InputError("--epsilon is for plain answers. Name their column with --answer.")
    if not 0 <= (epsilon or 0) < 1:
        raise InputError(f"--epsilon is {epsilon:g}. Give a share from 0 up to 1, such as 0.15.")


def score_answers(
    dataset: Dataset, ratings: Ratings, table: Table, names: Sequence[str], epsilon: float | None
) -> dict[str, Any]:
    """What `score --answer --json` prints, with the best system first."""
    epsilon = EPSILON if epsilon is None else epsilon
    answers = read_answers(table, names, ratings, dataset.reading)
    distinct = one_per_annotator(ratings)
    items, cut = ratings.items, ratings.items.scale.cut(dataset.positive_from)
    fixed_level = best_fixed_answer(items, answers.matched)
    fixed = np.where(answers.matched, fixed_level, BLANK)

    def described(levels: np.ndarray) -> dict[str, Any]:
        test = alt_test(distinct, levels, epsilon)
        standing = judge_standing(items, levels, fixed, test)
        return _scores(items, levels, answers.matched, cut) | {
            "winning_rate": or_none(test.winning_rate),
            "advantage": or_none(test.advantage),
            "annotators_tested": test.annotators,
            "verdict": test.verdict,
            "stands_in": standing.stands_in,
            "reason": standing.value,
        }

    systems = {name: described(levels) for name, levels in answers.levels.items()}
    shared = np.all([levels != BLANK for levels in answers.levels.values()], axis=0)

    def place(name: str) -> tuple[bool, bool, bool, float, float]:
        """Systems may skip different items, so the advantage is on those that all answered."""
        system, levels = systems[name], answers.levels[name]
        beats_chance = (system["metrics"]["weighted_kappa"]["value"] or 0) > 1e-9
        advantage = alt_test(distinct, np.where(shared, levels, BLANK), epsilon).advantage
        return (
            not system["stands_in"],
            not beats_chance,
            skips_too_much(items, levels, answers.matched),
            -np.nan_to_num(advantage),
            system["metrics"]["brier"]["value"],
        )

    warnings = answers.warnings + too_few_groups(items, np.flatnonzero(answers.matched))
    if (level := passing_fixed_answer(distinct, answers.matched, epsilon)) is not None:
        warnings.append(
            f"Always answering {listing([items.scale.levels[level]])} passes the alternative "
            "annotator test too, so that test cannot tell on these ratings whether a system is of "
            "any use. Go by whether it is clearly better than the fixed answer."
        )
    return {
        "items": int(answers.matched.sum()),
        "scale": list(items.scale.levels),
        "positive": list(items.scale.levels[cut:]) if cut else [],
        "file": table.name,
        "matched_by": answers.matched_by,
        "epsilon": epsilon,
        "systems": {name: systems[name] for name in sorted(systems, key=place)},
        "fixed_answer": {"answer": items.scale.levels[fixed_level], **described(fixed)},
        "held_out_annotator": _held_out(distinct.items, answers.matched, cut),
        "warnings": warnings,
        "dropped": dict(ratings.log.dropped),
    }


def _scores(
    items: Items, answers: np.ndarray, matched: np.ndarray, cut: int | None
) -> dict[str, Any]:
    """One system's metrics on the items that it answered: as given, and once calibrated."""
    rows = np.flatnonzero(answers != BLANK)
    counts, given = items.counts[rows], answers[rows]
    worst = (counts @ distances(len(items.scale), ordered=items.scale.ordered)).argmax(1)
    plain = np.eye(len(items.scale))[np.where(given == OFF_SCALE, worst, given)]
    p = distribution(counts)
    fold = np.array([hash64(["fold", items.groups[r]]) % FOLDS for r in rows])
    calibrated = np.empty_like(p)
    for number in range(FOLDS):
        held = fold == number
        calibrated[held] = _calibration(given[~held], p[~held], items.scale)[given[held]]
    table_of_all = _calibration(given, p, items.scale).round(4).tolist()
    return {
        "items": len(rows),
        "blank": int(matched.sum()) - len(rows),
        "off_scale": int((given == OFF_SCALE).sum()),
        "metrics": _measured(items, rows, counts, plain, cut),
        "calibrated": _measured(items, rows, counts, calibrated, cut),
        "calibration": dict(zip(map(str, items.scale.levels), table_of_all, strict=False)),
    }


def _calibration(answers: np.ndarray, p: np.ndarray, scale: Scale) -> np.ndarray:
    """The annotators' mean distribution given each answer. OFF_SCALE indexes a row of its own."""
    size = len(scale) - OFF_SCALE
    totals, near = np.zeros((size, len(scale))), np.eye(size)
    np.add.at(totals, answers, p)
    if scale.fine:  # each answer is rare, so its neighbours count too
        apart = distances(len(scale), ordered=True) * FINE / len(scale)
        near[: len(scale), : len(scale)] = np.exp(-(apart**2))
    prior = (p.sum(0) + 1 / len(scale)) / (len(p) + 1)
    return distribution(near @ totals + _PRIOR_ITEMS * prior)


def _held_out(items: Items, matched: np.ndarray, cut: int | None) -> dict[str, Any] | None:
    """Each rating as an answer, against its item's other ratings. Every item counts once."""
    n = items.counts.sum(1)
    rows, level = np.nonzero(items.counts * (matched & (n > 1))[:, None])
    if not len(rows):
        return None
    own, weights = np.eye(len(items.scale), dtype=int)[level], items.counts[rows, level] / n[rows]
    metrics = _measured(items, rows, items.counts[rows] - own, own, cut, weights)
    return {"items": len(set(rows.tolist())), "metrics": metrics}


def _measured(
    items: Items,
    rows: np.ndarray,
    counts: np.ndarray,
    q: np.ndarray,
    cut: int | None,
    weights: np.ndarray | None = None,
) -> dict[str, Any]:
    base = np.ones(len(rows)) if weights is None else weights
    gold = None if items.gold is None else items.gold[rows]
    with np.errstate(divide="ignore"):
        s = Scored(counts, np.log(q), cut, items.scale.ordered, gold=gold)
    statistics = {name: metric.of(s) for name, metric in METRICS.items() if metric.applies(s)}
    statistics |= {"spearman": concordance.spearman(s, base)} if s.ordered else {}
    statistics["weighted_kappa"] = concordance.weighted_kappa(s)

    def weighted(statistic: Weighted) -> Weighted:
        return statistic if weights is None else lambda w: statistic(w * base)

    wanted = {name: [weighted(statistic)] for name, statistic in statistics.items()}
    estimates = resampled(wanted, [items.group_codes[rows]], DRAWS)
    return {name: with_interval(name, estimate) for name, estimate in estimates.items()}
