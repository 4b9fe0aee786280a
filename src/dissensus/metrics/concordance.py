"""The two figures by which a judge is usually set against annotators, under item weights."""

import numpy as np

from dissensus.core.counts import distances
from dissensus.metrics.measures import Sums, pearson
from dissensus.metrics.scored import Scored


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
