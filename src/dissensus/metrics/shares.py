"""Shares of items, such as a precision or a recall, with intervals that hold at 0% and 100% too."""

from collections.abc import Mapping

import numpy as np
from scipy.special import betaincinv

from dissensus.metrics.bootstrap import Key, resampled
from dissensus.metrics.measures import share


def shares_with_intervals(
    parts: Mapping[Key, tuple[np.ndarray, np.ndarray]], groups: np.ndarray, draws: int
) -> dict[Key, tuple[float, float, float]]:
    """Each share's value and 95% interval. A part says which items are hits, and which are tried.

    The interval covers the bootstrap's and Jeffreys's, as the first has no width at 100%.
    """
    estimates = resampled({key: [share(*part)] for key, part in parts.items()}, [groups], draws)
    shares = {}
    for key, estimate in estimates.items():
        hits, tries = (items.sum() for items in parts[key])
        ends = [*estimate.interval, *betaincinv(hits + 0.5, tries - hits + 0.5, [0.025, 0.975])]
        shares[key] = estimate.value, float(np.min(ends)), float(np.max(ends))
    return shares
