"""The error that even a perfect model would show, because each item has so few annotators."""

import numpy as np

from dissensus.metrics.measures import METRICS
from dissensus.metrics.scored import Scored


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
