"""Every metric, as a function of predictions and item weights: (draws, items) -> (draws,).

A weight of 1 for every item gives the plain figure; the bootstrap passes its own. NaN means that
the metric is undefined on those items.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dissensus import labels

BINS = 10


def log_softmax(logits: np.ndarray, temperature: float = 1) -> np.ndarray:
    scaled = logits.astype(np.float64) / temperature
    scaled -= scaled.max(1, keepdims=True)
    return scaled - np.log(np.exp(scaled).sum(1, keepdims=True))


def confidence_bin(confidence: np.ndarray) -> np.ndarray:
    """Only the inner edges are searched, so a confidence of exactly 1 is in the last bin."""
    return np.searchsorted(np.arange(1, BINS) / BINS, confidence)


@dataclass(frozen=True)
class Scored:
    """Predictions beside the ratings that they are judged by."""

    counts: np.ndarray  # (items, levels)
    log_q: np.ndarray  # (items, levels), or (items, 2) if `binary`
    cut: int | None
    ordered: bool = True
    binary: bool = False

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def p(self) -> np.ndarray:
        return labels.distribution(self.counts)

    @cached_property
    def q(self) -> np.ndarray:
        return np.exp(self.log_q)

    @cached_property
    def p_positive(self) -> np.ndarray:
        return labels.distribution(labels.sides(self.counts, self.cut))[:, 1]

    @cached_property
    def q_positive(self) -> np.ndarray:
        # Rounded, so that 0.1 + 0.4 ties with 0.5 and reaches a threshold of ½.
        return self.q[:, 1 if self.binary else self.cut :].sum(1).round(14)

    @cached_property
    def positive(self) -> np.ndarray:
        return labels.mostly_positive(self.counts, self.cut)

    @cached_property
    def flagged(self) -> np.ndarray:
        return self.q_positive >= 0.5

    @cached_property
    def confidence(self) -> np.ndarray:
        return self.q.max(1).round(14)

    @cached_property
    def credit(self) -> np.ndarray:
        """Whether the top level is the most frequent rating; tied levels share the credit."""
        return labels.distribution(labels.most_frequent(self.counts))[
            np.arange(len(self)), self.q.argmax(1)
        ]


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > 0, bottom, np.nan)


def _mean(values: np.ndarray, w: np.ndarray) -> np.ndarray:
    if not np.isfinite(values).all():
        return np.full(len(w), np.nan)
    return _ratio(w @ values, w.sum(1))


def _surprise(p: np.ndarray, log_q: np.ndarray) -> np.ndarray:
    return -(p * np.where(p > 0, log_q, 0)).sum(1)


def _mean_level(distribution: np.ndarray) -> np.ndarray:
    return distribution @ np.arange(distribution.shape[1])


def cross_entropy(s: Scored, w: np.ndarray) -> np.ndarray:
    return _mean(_surprise(s.p, s.log_q), w)


def kl(s: Scored, w: np.ndarray) -> np.ndarray:
    return _mean(_surprise(s.p, s.log_q) - _surprise(s.p, np.log(np.where(s.p > 0, s.p, 1))), w)


def emd(s: Scored, w: np.ndarray) -> np.ndarray:
    return _mean(np.abs(s.p.cumsum(1) - s.q.cumsum(1)).sum(1), w)


def brier(s: Scored, w: np.ndarray) -> np.ndarray:
    return _mean(((s.p - s.q) ** 2).sum(1), w)


def brier_binary(s: Scored, w: np.ndarray) -> np.ndarray:
    return _mean((s.q_positive - s.p_positive) ** 2, w)


def brier_binary_hard(s: Scored, w: np.ndarray) -> np.ndarray:
    return _mean((s.q_positive - s.positive) ** 2, w)


def precision(s: Scored, w: np.ndarray) -> np.ndarray:
    return _ratio(w @ (s.flagged & s.positive), w @ s.flagged)


def recall(s: Scored, w: np.ndarray) -> np.ndarray:
    return _ratio(w @ (s.flagged & s.positive), w @ s.positive)


def f1(s: Scored, w: np.ndarray) -> np.ndarray:
    return _ratio(2 * (w @ (s.flagged & s.positive)), w @ s.flagged + w @ s.positive)


def by_score(score: np.ndarray, positive: np.ndarray, w: np.ndarray) -> tuple[np.ndarray, ...]:
    """The distinct scores, highest first, and the weight of positives and of negatives at each."""
    order = np.argsort(-score, kind="stable")
    starts = np.flatnonzero(np.diff(score[order], prepend=np.inf))
    ranked = w[:, order]
    hits = np.add.reduceat(ranked * positive[order], starts, axis=1)
    return score[order][starts], hits, np.add.reduceat(ranked, starts, axis=1) - hits


def auc(s: Scored, w: np.ndarray) -> np.ndarray:
    _, hits, misses = by_score(s.q_positive, s.positive, w)
    return _ratio((misses * (hits.cumsum(1) - hits / 2)).sum(1), hits.sum(1) * misses.sum(1))


def average_precision(s: Scored, w: np.ndarray) -> np.ndarray:
    _, hits, misses = by_score(s.q_positive, s.positive, w)
    precisions = np.nan_to_num(_ratio(hits.cumsum(1), (hits + misses).cumsum(1)))
    return _ratio((hits * precisions).sum(1), hits.sum(1))


def mean_mse(s: Scored, w: np.ndarray) -> np.ndarray:
    return _mean((_mean_level(s.q) - _mean_level(s.p)) ** 2, w)


def mean_pearson(s: Scored, w: np.ndarray) -> np.ndarray:
    x, y = s.q_positive if s.binary else _mean_level(s.q), _mean_level(s.p)
    x, y = x - x.mean(), y - y.mean()

    def covariance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        value = _mean(a * b, w) - _mean(a, w) * _mean(b, w)
        return np.where(np.abs(value) > 1e-14, value, 0)  # a constant has only rounding noise

    return _ratio(covariance(x, y), np.sqrt(covariance(x, x) * covariance(y, y)))


def _calibration_error(confidence: np.ndarray, correct: np.ndarray, w: np.ndarray) -> np.ndarray:
    gaps = np.eye(BINS)[confidence_bin(confidence)] * (correct - confidence)[:, None]
    return _ratio(np.abs(w @ gaps).sum(1), w.sum(1))


def ece(s: Scored, w: np.ndarray) -> np.ndarray:
    return _calibration_error(s.confidence, s.credit, w)


def ece_binary(s: Scored, w: np.ndarray) -> np.ndarray:
    confidence = np.maximum(s.q_positive, 1 - s.q_positive).round(14)
    return _calibration_error(confidence, s.flagged == s.positive, w)


def accuracy(s: Scored, w: np.ndarray) -> np.ndarray:
    return _mean(s.credit, w)


@dataclass(frozen=True)
class Metric:
    weighted: Callable[[Scored, np.ndarray], np.ndarray]
    title: str
    higher_is_better: bool = False
    needs_levels: bool = False  # a probability for every level, which a binary model lacks
    needs_order: bool = False
    needs_cut: bool = False
    undefined: str = ""  # when it is

    def applies(self, s: Scored) -> bool:
        return not (
            (self.needs_levels and s.binary)
            or (self.needs_order and not s.ordered)
            or (self.needs_cut and s.cut is None)
        )

    def __call__(self, s: Scored) -> float:
        return float(self.weighted(s, np.ones((1, len(s))))[0])


_ZERO = "a level that someone chose has probability 0, which makes it infinite"
_NONE = "no item is mostly rated positive"
METRICS = {
    "kl": Metric(kl, "KL", needs_levels=True, undefined=_ZERO),
    "emd": Metric(emd, "EMD", needs_levels=True, needs_order=True),
    "brier": Metric(brier, "Brier", needs_levels=True),
    "brier_binary": Metric(brier_binary, "Binary Brier", needs_cut=True),
    "brier_binary_hard": Metric(brier_binary_hard, "Binary Brier (hard)", needs_cut=True),
    "precision": Metric(
        precision, "Precision", True, needs_cut=True, undefined="no item is predicted positive"
    ),
    "recall": Metric(recall, "Recall", True, needs_cut=True, undefined=_NONE),
    "f1": Metric(f1, "F1", True, needs_cut=True, undefined=f"{_NONE}, or predicted so"),
    "auc": Metric(auc, "AUC", True, needs_cut=True, undefined="all items are on one side"),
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
    "ece": Metric(ece, "ECE", needs_levels=True),
    "ece_binary": Metric(ece_binary, "Binary ECE", needs_cut=True),
    "accuracy": Metric(accuracy, "Accuracy", True, needs_levels=True),
    "cross_entropy": Metric(cross_entropy, "Cross-entropy", needs_levels=True, undefined=_ZERO),
}


def or_none(value: float) -> float | None:
    """An undefined figure as None, since JSON has no NaN."""
    return None if np.isnan(value) else float(value)


def measure(scored: Scored, names: tuple[str, ...] = tuple(METRICS)) -> dict[str, float]:
    """Those of the named metrics that apply."""
    return {name: METRICS[name](scored) for name in names if METRICS[name].applies(scored)}
