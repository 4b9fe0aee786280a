"""The metrics of a judge's plain answers, as given and once calibrated, and of an annotator's."""

from typing import Any

import numpy as np

from dissensus.core.counts import distances, distribution
from dissensus.core.items import Items, hash64
from dissensus.core.runs import FOLDS
from dissensus.core.scale import FINE, Scale
from dissensus.evaluation.answers import Answers
from dissensus.evaluation.external import DRAWS, with_interval
from dissensus.metrics import concordance
from dissensus.metrics.alt_test import BLANK, OFF_SCALE
from dissensus.metrics.bootstrap import resampled
from dissensus.metrics.measures import METRICS, Sums, Weighted, mean_level
from dissensus.metrics.scored import Scored

_PRIOR_ITEMS = 2  # an answer's distribution starts as that of all items, with this weight


def scores(items: Items, answers: Answers, matched: np.ndarray, cut: int | None) -> dict[str, Any]:
    """One system's metrics on the items that it answered: as given, and once calibrated."""
    rows = np.flatnonzero(answers.level != BLANK)
    counts, given = items.counts[rows], answers.level[rows]
    worst = (counts @ distances(len(items.scale), ordered=items.scale.ordered)).argmax(1)
    plain = np.eye(len(items.scale))[np.where(given == OFF_SCALE, worst, given)]
    position = np.where(given == OFF_SCALE, worst, answers.position[rows])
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
        "metrics": _measured(items, rows, counts, plain, cut, position=position),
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


def held_out_annotator(items: Items, matched: np.ndarray, cut: int | None) -> dict[str, Any] | None:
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
    position: np.ndarray | None = None,
) -> dict[str, Any]:
    """Every metric of the shares `q`. Spearman's rho takes the `position` of unrounded answers."""
    base = np.ones(len(rows)) if weights is None else weights
    gold = None if items.gold is None else items.gold[rows]
    with np.errstate(divide="ignore"):
        s = Scored(counts, np.log(q), cut, items.scale.ordered, gold=gold)
    statistics = {name: metric.of(s) for name, metric in METRICS.items() if metric.applies(s)}
    if s.ordered:
        predicted = mean_level(q) if position is None else position
        statistics["spearman"] = concordance.spearman(predicted, mean_level(s.p), base)
    statistics["weighted_kappa"] = concordance.weighted_kappa(s)

    def weighted(statistic: Weighted) -> Weighted:
        if weights is None:
            return statistic
        if isinstance(statistic, Sums):
            return Sums(statistic.columns * weights[:, None], statistic.finish)
        return lambda w: statistic(w * weights)

    wanted = {name: [weighted(statistic)] for name, statistic in statistics.items()}
    estimates = resampled(wanted, [items.group_codes[rows]], DRAWS)
    return {name: with_interval(name, estimate) for name, estimate in estimates.items()}
