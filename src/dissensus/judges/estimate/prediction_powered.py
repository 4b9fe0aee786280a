"""A judge's mean over all the items, corrected by people's ratings of a random few.

This is the regression estimator of survey sampling (Särndal, Swensson and Wretman, 1992), which
machine learning knows as prediction-powered inference. docs/methods.md gives the formulas. Every
value here lies between 0 and 1.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from dissensus.stats.claims import t_quantile

_IDLE_ITEMS = 2  # the slope is shrunk as if by so many items on which the judge tells nothing
# A sample may hold none of a good judge's misses, so the variance allows for this many. They take
# back at most a share of the variance that the judge saves, or a rare class would be better off
# with no judge.
_IMAGINED_MISSES, _MOST_TAKEN_BACK = 2, 0.25


class Means(NamedTuple):
    """An entry for each group. NaN stands for what cannot be told."""

    value: np.ndarray
    low: np.ndarray  # of the 95% interval
    high: np.ndarray
    variance: np.ndarray
    least_variance: np.ndarray  # the part of it that no further rating would remove
    miss_variance: np.ndarray  # the part that is owed to the imagined misses
    size: np.ndarray  # the effective number of independent rated items
    covariance: Callable[[], np.ndarray]  # (groups, groups); it is slow, and seldom needed

    def with_more_doubt(self, covariance: np.ndarray) -> "Means":
        """The same estimates, with errors from another source beside their own."""
        variance = self.variance + np.maximum(np.diag(covariance), 0)
        low, high = wilson(self.value, variance, self.size)
        return self._replace(
            low=low, high=high, variance=variance, covariance=lambda: self.covariance() + covariance
        )

    def skewed_by(self, share: np.ndarray) -> "Means":
        """The same estimates, if so much of each sample stands for items that could be anything."""
        return self._replace(low=self.low * (1 - share), high=self.high + share * (1 - self.high))


class Design:
    """How a sample was drawn: at random within each stratum of each group, in whole clusters.

    Each array has an entry for each item. A cell is one stratum of one group.
    """

    def __init__(
        self,
        is_rated: np.ndarray,
        group: np.ndarray,
        groups: int,
        cluster: np.ndarray | None = None,
        stratum: np.ndarray | None = None,
    ) -> None:
        self.is_rated, self.group, self.groups = is_rated, group, groups
        self.cell, self.group_of_cell = _crossed(
            np.zeros_like(group) if stratum is None else stratum, group
        )
        self.cluster = np.arange(len(group)) if cluster is None else cluster
        self.part, self.group_of_part = _crossed(self.cluster, group)  # a cluster within a group
        self.cell_size = np.bincount(self.cell)
        self.group_size = np.maximum(np.bincount(group, minlength=groups), 1)
        self.cell_share = self.cell_size / self.group_size[self.group_of_cell]
        self.rated = np.flatnonzero(is_rated)
        self.cell_rated = np.bincount(self.cell[self.rated], minlength=len(self.cell_size))
        self._alike = _crossed(self.cluster[self.rated], self.cell[self.rated])[0]

        weight = (self.cell_share / np.maximum(self.cell_rated, 1))[self.cell[self.rated]]
        squares = self._over_parts(self.part[self.rated], weight)
        self.size = np.where(squares > 0, 1 / np.maximum(squares, 1e-18), 0).round(9)  # Kish's

    def _over_parts(self, part: np.ndarray, values: np.ndarray) -> np.ndarray:
        """For each group, the sum of the squares of its clusters' totals."""
        totals = np.bincount(part, values, len(self.group_of_part))
        return np.bincount(self.group_of_part, totals**2, self.groups)

    def _over_cells(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.group_of_cell, values, self.groups)

    def centred(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each `x` less its cell's mean, with 0 where it is NaN; and how many each cell knows."""
        is_known = ~np.isnan(x)
        known = np.maximum(np.bincount(self.cell, is_known), 1)
        mean = np.bincount(self.cell, np.where(is_known, x, 0)) / known
        return np.where(is_known, x - mean[self.cell], 0), known

    def among_rated(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rated items' values less their cell's mean, and those means."""
        cell = self.cell[self.rated]
        means = np.bincount(cell, values, len(self.cell_size)) / np.where(
            self.cell_rated, self.cell_rated, np.nan
        )
        return values - means[cell], means

    def means(self, x: np.ndarray, y: np.ndarray, step: float = 0) -> Means:
        """Estimate each group's mean of `y`, which holds the rated items' figures.

        `x` is the judge's figure for every item, or NaN. If it is constant, the estimate is the
        people's mean alone. `step` is the size of the judge's smallest miss.
        """
        cell, own = self.cell[self.rated], self.group[self.rated]
        x, answered = self.centred(x)
        (dx, rated_x), (dy, rated_y) = self.among_rated(x[self.rated]), self.among_rated(y)
        variance_x = np.bincount(self.group, x * x, self.groups) / self.group_size
        spread = np.bincount(own, dx * dx, self.groups) + _IDLE_ITEMS * variance_x + 1e-12
        slope = np.bincount(own, dx * dy, self.groups) / spread
        cell_value = rated_y - slope[self.group_of_cell] * rated_x
        value = np.where(self.size > 0, self._over_cells(self.cell_share * cell_value), np.nan)

        # The items at hand are a sample too, of the process that made them.
        by_judge = slope[self.group] * x
        by_stratum = np.nan_to_num(cell_value - value[self.group_of_cell])
        influence = by_judge * (self.cell_share / answered)[self.cell]
        influence += (by_stratum / self.group_size[self.group_of_cell])[self.cell]
        least_variance = self._over_parts(self.part, influence)

        # Each residual is what it would be had its whole cluster been left out of the fit.
        rated, together = self.cell_rated[cell], np.bincount(self._alike)[self._alike]
        leverage = together / rated + np.bincount(self._alike, dx)[self._alike] ** 2 / (
            together * spread[own]
        )
        left_out = (dy - slope[own] * dx) / np.maximum(1 - leverage, 1e-9)
        influence[self.rated] += (
            left_out * np.sqrt(1 - together / rated) * self.cell_share[cell] / rated
        )

        # A stratum with one rated cluster shows no spread of its own, so it is given its group's.
        about_group = (y - slope[own] * x[self.rated] - value[own]) ** 2
        of_group = np.bincount(own, about_group, self.groups) / np.maximum(
            np.bincount(own, minlength=self.groups) - 1, 1
        )
        is_lone = np.bincount(cell, together == rated, len(self.cell_size)) > 0
        lone_variance = of_group * self._over_cells(is_lone * self.cell_share**2)

        reach = np.minimum(_ranges(by_judge + by_stratum[self.cell], self.group, self.groups), 1)
        one_miss = self.cell_share / np.maximum(self.cell_rated, 1)
        value, seen_variance = (
            np.clip(value, 0, 1),
            self._over_parts(self.part, influence) + lone_variance,
        )
        saved = np.maximum(value * (1 - value) / np.maximum(self.size, 1) - seen_variance, 0)
        miss_variance = np.fmin(
            _IMAGINED_MISSES * (step * reach) ** 2 * self._over_cells(one_miss**2),
            _MOST_TAKEN_BACK * saved,
        )
        variance = seen_variance + miss_variance

        def covariance() -> np.ndarray:
            totals = sparse.csr_array(
                (influence, (self.cluster, self.group)), (self.cluster.max() + 1, self.groups)
            )
            is_dense = totals.nnz > 0.1 * np.prod(totals.shape)
            shared = (
                (dense := totals.toarray()).T @ dense if is_dense else (totals.T @ totals).toarray()
            )
            return shared + np.diag(miss_variance + lone_variance)

        low, high = wilson(value, variance, self.size)
        return Means(
            value, low, high, variance, least_variance, miss_variance, self.size, covariance
        )


def _crossed(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A number for each pair of values that occurs, and the second value of each such pair."""
    width = int(second.max(initial=0)) + 1
    number, pairs = pd.factorize(first.astype(np.int64) * width + second)
    return number, pairs % width


def _ranges(values: np.ndarray, group: np.ndarray, groups: int) -> np.ndarray:
    """For each group, the span of values that lie about 0."""
    highest, lowest = np.zeros((2, groups))
    np.maximum.at(highest, group, values)
    np.minimum.at(lowest, group, values)
    return highest - lowest


def plain_means(
    values: np.ndarray, group: np.ndarray, groups: int, cluster: np.ndarray | None = None
) -> Means:
    """Each group's mean of the values that are not NaN, with its interval."""
    is_known = ~np.isnan(values)
    return Design(is_known, group, groups, cluster).means(np.zeros(len(values)), values[is_known])


def wilson(p: np.ndarray, variance: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's interval at the sample size that gives this variance, with Student's t for z."""
    is_known = (variance > 1e-18) & (p > 0) & (p < 1)
    size = np.where(is_known, p * (1 - p) / np.maximum(variance, 1e-18), np.maximum(n, 1))
    t = t_quantile(np.where(n > 1, np.maximum(n - 1, 1), np.nan))
    centre = (p + t * t / (2 * size)) / (1 + t * t / size)
    half = t * np.sqrt(p * (1 - p) / size + (t / (2 * size)) ** 2) / (1 + t * t / size)
    return np.clip(centre - half, 0, 1), np.clip(centre + half, 0, 1)


def pooled_judges(figures: Sequence[np.ndarray], y: np.ndarray, design: Design) -> np.ndarray:
    """The judges' weighted mean for each item, less its cell's; or NaN where none has answered.

    A judge's weight is its signal-to-noise ratio, r² / (1 - r²), where r is its correlation with
    the people within cells. One that runs against the people gets next to none. For a rated item,
    r leaves out the item's own cluster, or many weak judges would seem to fit it by luck.
    """
    if len(figures) == 1:
        return figures[0]
    dy, cluster = design.among_rated(y)[0], pd.factorize(design.cluster[design.rated])[0]

    def sums(values: np.ndarray) -> np.ndarray:
        """The total without each rated item's cluster, and last the whole total."""
        return values.sum() - np.append(np.bincount(cluster, values)[cluster], 0)

    place = np.full(len(design.group), -1)
    place[design.rated] = np.arange(len(design.rated))
    total, weights = np.zeros((2, len(design.group)))
    for x in figures:
        centred = design.centred(x)[0]
        dx = design.among_rated(centred[design.rated])[0]
        r = sums(dx * dy) / np.sqrt(np.abs(sums(dx * dx) * sums(dy * dy)) + 1e-18)
        r = np.clip(r, 1e-3, 1)
        weight = (r * r / (1.001 - r * r))[place]
        total += weight * centred
        weights += weight * ~np.isnan(x)
    return total / np.where(weights > 0, weights, np.nan)
