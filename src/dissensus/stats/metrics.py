"""Every metric, under item weights: (draws, items) -> (draws,).

A weight of 1 for every item gives the plain figure; the bootstrap passes its own. Most metrics
are a function of a few weighted sums, which makes their bootstrap one matrix product. NaN means
that the metric is undefined on those items.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import entr

from dissensus.core.counts import distances, pair_distance
from dissensus.core.errors import InputError
from dissensus.core.own_parts import OwnPart, is_own
from dissensus.stats.scored import Scored, denoised

_FEW_SCORES = 40  # as from plain answers; a column for each is then quicker than sorting


@dataclass(frozen=True)
class Sums:
    """A statistic made of sums over items, so that many draws take one matrix product."""

    columns: np.ndarray  # (items, k)
    finish: Callable[[np.ndarray], np.ndarray]  # their weighted sums, (draws, k) -> (draws,)
    is_inflated: bool = False  # noise can only raise it; its first column then counts the items

    def __call__(self, w: np.ndarray) -> np.ndarray:
        """Its value under each row of item weights: (draws, items) -> (draws,)."""
        return self.finish(w @ self.columns)

    def spread_over(self, counted: np.ndarray) -> "Sums":
        """The statistic on a longer list of items, of which only the `counted` ones are its own."""
        columns = np.zeros((len(counted), self.columns.shape[1]))
        columns[counted] = self.columns
        return replace(self, columns=columns)

    def noise(self) -> "Sums":
        """How far a draw's noise alone would raise an inflated statistic from 0."""
        count, others = self.columns[:, :1], self.columns[:, 1:]
        centred = others - count * others.sum(0) / (count.sum() or 1)
        return Sums(np.hstack([count, centred]), self.finish)


Weighted = Callable[[np.ndarray], np.ndarray]


def confidence_bin(confidence: np.ndarray, bins: int) -> np.ndarray:
    """Each confidence's bin. One of exactly 1 is in the last."""
    return np.searchsorted(np.arange(1, bins) / bins, confidence)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > 0, bottom, np.nan)


def share(top: np.ndarray, bottom: np.ndarray) -> Sums:
    """The total of `top` over that of `bottom`; undefined where that is 0."""
    return Sums(np.column_stack([top, bottom]).astype(float), lambda sums: _ratio(*sums.T))


def mean(values: np.ndarray) -> Sums:
    """The mean over items; undefined if any value is not finite."""
    defined = np.isfinite(values).all()
    return share(np.where(defined, values, 0), np.full(len(values), defined))


def pearson(x: np.ndarray, y: np.ndarray) -> Sums:
    """Over the items where `y` is known."""
    known = ~np.isnan(y)
    x, y = (np.where(known, v - v[known].sum() / max(1, known.sum()), 0) for v in (x, y))

    def finish(sums: np.ndarray) -> np.ndarray:
        mean_x, mean_y, xx, yy, xy = _ratio(sums[:, 1:], sums[:, :1]).T
        moments = np.array([xx - mean_x**2, yy - mean_y**2, xy - mean_x * mean_y])
        xx, yy, xy = np.where(np.abs(moments) > 1e-14, moments, 0)  # a constant has rounding noise
        return _ratio(xy, np.sqrt(xx * yy))

    return Sums(np.column_stack([known, x, y, x * x, y * y, x * y]), finish)


def _cross_entropy(p: np.ndarray, log_q: np.ndarray) -> np.ndarray:
    return -(p * np.where(p > 0, log_q, 0)).sum(1)


def entropy(p: np.ndarray) -> np.ndarray:
    """Each row's entropy, in nats."""
    return entr(p).sum(1)


def mean_level(distribution: np.ndarray) -> np.ndarray:
    """Each row's expected level, counted from 0."""
    return distribution @ np.arange(distribution.shape[1])


def median_level(distribution: np.ndarray) -> np.ndarray:
    """Each row's median level, counted from 0: the one with the least expected distance."""
    return (distribution.cumsum(1) >= 0.5 - 1e-9).argmax(1)


def cross_entropy(s: Scored) -> Sums:
    """Cross-entropy against the dataset's soft label, or else the ratings' shares."""
    return mean(_cross_entropy(s.p if s.target is None else s.target, s.log_q))


def kl(s: Scored) -> Sums:
    """The KL divergence KL(p ‖ q), of the ratings' shares p and the predictions q."""
    return mean(_cross_entropy(s.p, s.log_q) - entropy(s.p))


def emd(s: Scored) -> Sums:
    """The earth mover's distance, in levels."""
    return mean(np.abs(s.p.cumsum(1) - s.q.cumsum(1)).sum(1))


def brier(s: Scored) -> Sums:
    """The squared gaps between the rated and the predicted shares, summed over the levels."""
    return mean(((s.p - s.q) ** 2).sum(1))


def rps(s: Scored) -> Sums:
    """The ranked probability score: the same for the cumulative shares, so that order counts."""
    return mean(((s.p - s.q).cumsum(1) ** 2).sum(1))


def brier_binary(s: Scored) -> Sums:
    """The squared gap between the rated and the predicted share of positive."""
    return mean((s.q_positive - s.p_positive) ** 2)


def brier_binary_hard(s: Scored) -> Sums:
    """The squared gap between the probability of positive and the yes/no majority vote."""
    return mean((s.q_positive - s.positive) ** 2)


def precision(s: Scored) -> Sums:
    """The share of flagged items that are mostly rated positive."""
    return share(s.flagged & s.positive, s.flagged)


def recall(s: Scored) -> Sums:
    """The share of items mostly rated positive that are flagged."""
    return share(s.flagged & s.positive, s.positive)


def f1(s: Scored) -> Sums:
    """The harmonic mean of precision and recall."""
    return share(2 * (s.flagged & s.positive), s.flagged.astype(int) + s.positive)


def by_score(score: np.ndarray, positive: np.ndarray, w: np.ndarray) -> tuple[np.ndarray, ...]:
    """The distinct scores, highest first, and the weight of positives and of negatives at each."""
    order = np.argsort(-score, kind="stable")
    starts = np.flatnonzero(np.diff(score[order], prepend=np.inf))
    ranked = w[:, order]
    hits = np.add.reduceat(ranked * positive[order], starts, axis=1)
    return score[order][starts], hits, np.add.reduceat(ranked, starts, axis=1) - hits


def _of_ranking(s: Scored, finish: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Weighted:
    """A statistic of the positives' and the negatives' weights at each score, from the top."""
    scores, place = np.unique(-s.q_positive, return_inverse=True)
    if len(scores) > _FEW_SCORES:
        return lambda w: finish(*by_score(s.q_positive, s.positive, w)[1:])
    columns = np.eye(2 * len(scores))[place + len(scores) * ~s.positive]
    return Sums(columns, lambda sums: finish(*np.hsplit(sums, 2)))


def auc(s: Scored) -> Weighted:
    """The chance that a positive item scores above a negative one; a tie counts half."""

    def finish(hits: np.ndarray, misses: np.ndarray) -> np.ndarray:
        return _ratio((misses * (hits.cumsum(1) - hits / 2)).sum(1), hits.sum(1) * misses.sum(1))

    return _of_ranking(s, finish)


def least_auc(s: Scored, value: float) -> float:
    """The lower end of Newcombe's (2006) score interval for an AUC.

    A few positive items may all rank high by luck, and then no resample shows a doubt.
    """
    positives, negatives = s.positive.sum(), (~s.positive).sum()
    area = np.linspace(0, 1, 2001)
    spread = 1 + ((positives + negatives) / 2 - 1) * ((1 - area) / (2 - area) + area / (1 + area))
    variance = area * (1 - area) * spread / max(positives * negatives, 1)
    return float(area[(value - area) ** 2 <= 1.96**2 * variance].min(initial=np.inf))


def average_precision(s: Scored) -> Weighted:
    """The mean precision at the score of each positive item."""

    def finish(hits: np.ndarray, misses: np.ndarray) -> np.ndarray:
        precisions = np.nan_to_num(_ratio(hits.cumsum(1), (hits + misses).cumsum(1)))
        return _ratio((hits * precisions).sum(1), hits.sum(1))

    return _of_ranking(s, finish)


def mean_mse(s: Scored) -> Sums:
    """The squared gap between the rated and the predicted mean level."""
    return mean((mean_level(s.q) - mean_level(s.p)) ** 2)


def mean_pearson(s: Scored) -> Sums:
    """The correlation of the predicted with the rated mean level."""
    return pearson(s.q_positive if s.binary else mean_level(s.q), mean_level(s.p))


def _calibration_error(confidence: np.ndarray, correct: np.ndarray, bins: int) -> Sums:
    gaps = np.zeros((len(confidence), bins), order="F")
    gaps[np.arange(len(gaps)), confidence_bin(confidence, bins)] = correct - confidence

    def finish(sums: np.ndarray) -> np.ndarray:
        return _ratio(np.abs(sums[:, 1:]).sum(1), sums[:, 0])

    return Sums(np.column_stack([np.ones(len(gaps)), gaps]), finish, is_inflated=True)


def ece(s: Scored) -> Sums:
    """The expected calibration error of the top level, against the most frequent rating."""
    return _calibration_error(s.confidence, s.credit, s.bins)


def ece_binary(s: Scored) -> Sums:
    """The expected calibration error of the yes/no decision."""
    confidence = np.maximum(s.q_positive, 1 - s.q_positive).round(14)
    return _calibration_error(confidence, (s.q_positive >= 0.5) == s.positive, s.bins)


def accuracy(s: Scored) -> Sums:
    """How often the top level is the gold label or, lacking one, the most frequent rating."""
    return mean(s.correct)


def accuracy_gold(s: Scored) -> Sums:
    """The accuracy on the items that have a gold label and no rating."""
    return share(s.correct * ~s.has_ratings, ~s.has_ratings)


def dist_ce(s: Scored) -> Sums:
    """The total variation distance. This and the next two are from Baan et al. (2022)."""
    return mean(np.abs(s.p - s.q).sum(1) / 2)


def ent_ce(s: Scored) -> Sums:
    """The absolute gap between the predicted and the rated entropy."""
    return mean(np.abs(entropy(s.q) - entropy(s.p)))


def rank_cs(s: Scored) -> Sums:
    """Whether the model ranks all levels as the ratings do. Tied levels fit either way."""
    order = np.lexsort((s.p, -denoised(s.q)), axis=1)  # the model's own ties count against it
    return mean(np.diff(np.take_along_axis(s.p, order, 1), axis=1).max(1) <= 0)


def js_distance(s: Scored) -> Sums:
    """The root of the Jensen–Shannon divergence."""
    divergence = entropy((s.p + s.q) / 2) - (entropy(s.p) + entropy(s.q)) / 2
    return mean(np.sqrt(np.maximum(divergence, 0)))


def disagreement_pearson(s: Scored) -> Sums:
    """The correlation of the predicted with the observed chance that two ratings differ."""
    return pearson(s.disagreement, pair_distance(s.counts, ordered=False))


def _of_single_ratings(s: Scored, column: int) -> Sums:
    assert s.single is not None
    return share(s.single[:, column], s.single[:, 2])


@dataclass(frozen=True)
class Metric:
    """A formula, its title, and what it can be applied to."""

    formula: Callable[[Scored], Weighted]
    title: str
    higher_is_better: bool = False
    needs_levels: bool = False  # a probability for every level, which a binary model lacks
    needs_order: bool = False
    needs_cut: bool = False
    needs_many_levels: bool = False  # on any other scale it adds nothing, unless it is asked for
    needs_ratings: bool = True  # so it leaves out the items that have gold alone
    needs_gold_alone: bool = False  # some items that have no ratings
    needs_single: bool = False  # a prediction for each annotator
    ranks: bool = True  # ECE does not: where annotators disagree, it penalises a perfect model
    undefined: str = ""  # when it is
    least: Callable[[Scored, float], float] | None = None  # its interval reaches down to this

    def applies(self, s: Scored) -> bool:
        """Whether it can be computed for these predictions."""
        suits = self.suits(binary=s.binary, ordered=s.ordered, has_cut=s.cut is not None)
        suits = suits and (s.has_many_levels or s.main == "rps" or not self.needs_many_levels)
        suits = suits and (s.single is not None if self.needs_single else not s.is_single_alone)
        return suits and not (self.needs_gold_alone and s.has_ratings.all())

    def suits(self, *, binary: bool, ordered: bool, has_cut: bool) -> bool:
        """Whether it applies to such a model, on such a scale."""
        return not (
            (self.needs_levels and binary)
            or (self.needs_order and not ordered)
            or (self.needs_cut and not has_cut)
        )

    def of(self, s: Scored) -> Weighted:
        """The metric as a function of item weights, for the bootstrap."""
        if not self.needs_ratings or s.rated is s:
            return self.formula(s)
        if not s.has_ratings.any():
            return mean(np.full(len(s), np.nan))
        inner = self.formula(s.rated)
        if not isinstance(inner, Sums):
            return lambda w: inner(w[:, s.has_ratings])
        return inner.spread_over(s.has_ratings)

    @property
    def sign(self) -> int:
        """What its value is multiplied by, so that lower is better."""
        return -1 if self.higher_is_better else 1

    def __call__(self, s: Scored) -> float:
        """Its value, with every item counted once."""
        return float(self.of(s)(np.ones((1, len(s))))[0])


_ZERO = "a level that someone chose has probability 0, which makes it infinite"
_UNPREDICTED = "there is no prediction for some of the ratings of the scored items"
_NONE = "no item is mostly rated positive"
METRICS = {
    "kl": Metric(kl, "KL", needs_levels=True, undefined=_ZERO),
    "emd": Metric(emd, "EMD", needs_levels=True, needs_order=True),
    "brier": Metric(brier, "Brier", needs_levels=True),
    "rps": Metric(rps, "RPS", needs_levels=True, needs_order=True, needs_many_levels=True),
    "brier_binary": Metric(brier_binary, "Binary Brier", needs_cut=True),
    "brier_binary_hard": Metric(brier_binary_hard, "Binary Brier (hard)", needs_cut=True),
    "precision": Metric(
        precision, "Precision", True, needs_cut=True, undefined="no item is predicted positive"
    ),
    "recall": Metric(recall, "Recall", True, needs_cut=True, undefined=_NONE),
    "f1": Metric(f1, "F1", True, needs_cut=True, undefined=f"{_NONE}, or predicted so"),
    "auc": Metric(
        auc,
        "AUC",
        True,
        needs_cut=True,
        undefined="all items are positive, or none is",
        least=least_auc,
    ),
    "average_precision": Metric(
        average_precision, "Avg. precision", True, needs_cut=True, undefined=_NONE
    ),
    "mean_mse": Metric(mean_mse, "Mean MSE", needs_levels=True, needs_order=True),
    "mean_pearson": Metric(
        mean_pearson,
        "Mean Pearson",
        True,
        needs_order=True,
        undefined="the predicted or the rated mean is the same for all items",
    ),
    "ece": Metric(ece, "ECE", needs_levels=True, ranks=False),
    "ece_binary": Metric(ece_binary, "Binary ECE", needs_cut=True, ranks=False),
    "accuracy": Metric(accuracy, "Accuracy", True, needs_levels=True, needs_ratings=False),
    "accuracy_rated": Metric(
        accuracy,
        "Accuracy (rated)",
        True,
        needs_levels=True,
        needs_gold_alone=True,
        undefined="no item has ratings",
    ),
    "accuracy_gold": Metric(
        accuracy_gold,
        "Accuracy (gold alone)",
        True,
        needs_levels=True,
        needs_ratings=False,
        needs_gold_alone=True,
        undefined="every item has ratings",
    ),
    "cross_entropy": Metric(cross_entropy, "Cross-entropy", needs_levels=True, undefined=_ZERO),
    "dist_ce": Metric(dist_ce, "DistCE", needs_levels=True),
    "ent_ce": Metric(ent_ce, "EntCE", needs_levels=True),
    "rank_cs": Metric(rank_cs, "RankCS", True, needs_levels=True),
    "js_distance": Metric(js_distance, "JS distance", needs_levels=True),
    "disagreement_pearson": Metric(
        disagreement_pearson,
        "Disagreement r",
        True,
        needs_levels=True,
        undefined="no item has two ratings, or the disagreement is the same for all items",
    ),
    "error_rate": Metric(
        partial(_of_single_ratings, column=0),
        "Error rate",
        needs_levels=True,
        needs_single=True,
        undefined=_UNPREDICTED,
    ),
    "distance": Metric(
        partial(_of_single_ratings, column=1),
        "Distance",
        needs_levels=True,
        needs_order=True,
        needs_single=True,
        undefined=_UNPREDICTED,
    ),
}


def metric_named(name: str) -> Metric:
    """A built-in metric or a user's own, which is an error for each item: lower is better."""
    if not is_own(name):
        return METRICS[name]

    def formula(s: Scored) -> Sums:
        values = np.asarray(OwnPart.parse(name).load()(s.q.copy(), s.p.copy()), float)
        if values.shape != (len(s),):
            raise InputError(
                f"the metric {name} gave the shape {values.shape} for {len(s)} items. Return one "
                "value for each item, and leave the mean to dissensus."
            )
        return mean(values)

    return Metric(
        formula,
        name.partition(":")[2],
        needs_levels=True,
        undefined="it is not finite for some item",
    )


def or_none(value: float) -> float | None:
    """An undefined figure as None, since JSON has no NaN."""
    return None if np.isnan(value) else float(value)


def measure(scored: Scored, names: Iterable[str] = tuple(METRICS)) -> dict[str, float]:
    """The value of each of the named metrics that applies to these predictions."""
    metrics = {name: metric_named(name) for name in names}
    return {name: metric(scored) for name, metric in metrics.items() if metric.applies(scored)}


def floor(counts: np.ndarray, values: np.ndarray) -> float:
    """The expected squared gap between the annotators' mean and the true mean of `values`.

    `values` is (levels, d): what a rating at each level counts as. An item's own ratings estimate
    its variance without bias; one with a single rating is given the mean of the others'.
    """
    n = counts.sum(1)
    if not (several := n > 1).any():
        return np.nan
    p = counts / n[:, None]
    variance = (p @ values**2 - (p @ values) ** 2).sum(1) * n / np.maximum(n - 1, 1)
    return float((np.where(several, variance, variance[several].mean()) / n).mean())


def floors(scored: Scored) -> dict[str, float]:
    """A perfect model's expected squared errors. No other metric has an unbiased estimate."""
    steps = np.arange(scored.counts.shape[1])[:, None]
    values = {
        "brier": np.eye(len(steps)),
        "rps": (steps <= steps.T).astype(float),
        "brier_binary": (steps >= (scored.cut or 0)).astype(float),
        "mean_mse": steps,
    }
    applying = [name for name in values if METRICS[name].applies(scored)]
    return {name: floor(scored.rated.counts, values[name]) for name in applying}


def spearman(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Sums:
    """Spearman's rank correlation. A bootstrap draw keeps the sample's ranks."""

    def ranks(values: np.ndarray) -> np.ndarray:
        place = np.unique(values.round(9), return_inverse=True)[1]
        sizes = np.bincount(place, weights) / weights.sum()
        return (sizes.cumsum() - sizes / 2)[place]

    return pearson(ranks(x), ranks(y))


def rank_correlation(x: np.ndarray, y: np.ndarray) -> float:
    """Spearman's rank correlation, with every entry counted once."""
    once = np.ones(len(x))
    return float(spearman(x, y, once)(once[None])[0])


def weighted_kappa(s: Scored) -> Sums:
    """Cohen's kappa against a random annotator of each item, with quadratic weights on a scale."""
    cost = distances(s.p.shape[1], ordered=s.ordered) ** 2

    def finish(sums: np.ndarray) -> np.ndarray:
        q, p = np.hsplit(sums[:, 1:], 2)
        by_chance = ((q @ cost) * p).sum(1)
        return 1 - sums[:, 0] * p.sum(1) / np.where(by_chance > 0, by_chance, np.nan)

    return Sums(np.column_stack([((s.q @ cost) * s.p).sum(1), s.q, s.p]), finish)
