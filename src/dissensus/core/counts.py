"""What follows from counts of ratings alone. Counts are (items, levels).

`cut` is the index of the first positive level.
"""

import numpy as np


def distribution(counts: np.ndarray) -> np.ndarray:
    """Each row as shares that add up to 1."""
    return counts / counts.sum(1, keepdims=True)


def distribution_or_uniform(counts: np.ndarray) -> np.ndarray:
    """Each item's share of ratings at each level; equal shares for an item with no rating."""
    return distribution(counts + ~counts.any(1, keepdims=True))


def binarise(values: np.ndarray, cut: int | None) -> np.ndarray:
    """Counts or probabilities as negative and positive: (items, levels) -> (items, 2)."""
    return np.stack([values[:, :cut].sum(1), values[:, cut:].sum(1)], 1)


def mostly_positive(counts: np.ndarray, cut: int | None) -> np.ndarray:
    """Whether at least half of each item's ratings are positive."""
    negative, positive = binarise(counts, cut).T
    return positive >= negative


def rounded_mean(counts: np.ndarray) -> np.ndarray:
    """The mean level's index, halves going up. Integers keep 2.5 from turning into 2.4999."""
    n = counts.sum(1)
    return ((2 * (counts @ np.arange(counts.shape[1])) + n) // (2 * n)).astype(np.int64)


def most_frequent(counts: np.ndarray) -> np.ndarray:
    """Which levels have the most ratings; several, in a tie."""
    return counts == counts.max(1, keepdims=True)


def distances(levels: int, *, ordered: bool) -> np.ndarray:
    """How far apart two ratings are: in steps of the scale, or 1 for different classes."""
    steps = np.abs(np.subtract.outer(np.arange(levels), np.arange(levels))).astype(float)
    return steps if ordered else np.minimum(steps, 1)


def pair_distance(counts: np.ndarray, *, ordered: bool) -> np.ndarray:
    """The mean distance between two of an item's ratings; NaN where it has only one."""
    n = counts.sum(1).astype(float)
    total = ((counts @ distances(counts.shape[1], ordered=ordered)) * counts).sum(1)
    return total / np.where(n > 1, n * (n - 1), np.nan)
