"""The paired bootstrap over groups of items and over seeds."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import betaincinv, ndtr

from dissensus.stats.claims import LEAST_GROUPS, LEVEL, t_quantile
from dissensus.stats.metrics import Sums, Weighted, metric_named, share
from dissensus.stats.scored import Scored

_WEIGHTS_AT_A_TIME = 2_000_000
DRAWS = 1000  # where no setting says how many
_JACKKNIFE_BLOCKS = 100
_MOST_GROUPS = 5000  # more are merged into so many, which moves no interval and saves time

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Estimate:
    """A statistic, and its value in each bootstrap draw.

    A plain bootstrap is too sure where groups are few, or where a few of them carry the statistic,
    as with a rare class. So its intervals and p-values are widened as Student's t would widen them.
    """

    value: float
    draws: np.ndarray  # NaN where a draw leaves it undefined
    jackknife: np.ndarray  # its value without each block of groups in turn
    groups: float  # their effective number, which is lower where their sizes differ
    least: float = np.inf  # the interval reaches down to this, where resampling would stop short

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(
            self.value - other.value,
            self.draws - other.draws,
            self.jackknife - other.jackknife,
            self.groups,
        )

    def __truediv__(self, other: "Estimate") -> "Estimate":
        with np.errstate(divide="ignore", invalid="ignore"):
            value = self.value / other.value if other.value else np.nan
            draws = np.where(other.draws == 0, np.nan, self.draws / other.draws)
            return Estimate(value, draws, self.jackknife / other.jackknife, self.groups)

    @property
    def _defined(self) -> np.ndarray:
        """The draws that count. There are none if the groups are too few, or one decides all."""
        if self.groups < LEAST_GROUPS or not np.isfinite(self.jackknife).all():
            return self.draws[:0]
        return self.draws[~np.isnan(self.draws - self.value)]

    @property
    def _widening(self) -> float:
        """Student's t over the normal quantile, at Satterthwaite's degrees of freedom.

        The heavier the tails of the groups' influence, the less surely its variance is known.
        """
        squares = (self.jackknife - self.jackknife.mean()) ** 2
        excess_kurtosis = (squares**2).mean() / (squares.mean() ** 2 + 1e-48) - 3
        degrees = 2 / (2 / (self.groups - 1) + max(excess_kurtosis, 0) / len(squares))
        return float(np.sqrt(self.groups / (self.groups - 1)) * t_quantile(degrees) / 1.96)

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% expanded percentile interval (Hesterberg, 2015); NaN where it cannot be told.

        Where the groups' influence is skewed, that side reaches further, by Efron's acceleration.
        """
        if not len(self._defined):
            return np.nan, np.nan
        influence = self.jackknife.mean() - self.jackknife
        acceleration = (influence**3).sum() / (6 * (influence @ influence) ** 1.5 + 1e-36)
        z = 1.96 * self._widening
        shifts = np.array([min(acceleration, 0), max(acceleration, 0)]) * (2 * z * z + 1)
        low, high = np.quantile(self._defined, ndtr(np.array([-z, z]) + shifts))
        return min(float(low), self.least), float(high)

    @property
    def p(self) -> float:
        """Two-sided, against a true value of 0. Rounding noise does not count as a difference."""
        if not len(self._defined):
            return np.nan
        extreme = np.abs(self._defined - self.value) * self._widening >= abs(self.value) - 1e-12
        return (1 + int(extreme.sum())) / (1 + len(extreme))


def bootstrap(
    systems: Mapping[Key, Sequence[Scored]],
    groups: Sequence[ArrayLike],
    metrics: Sequence[str],
    draws: int,
    seed: int = 0,
) -> dict[tuple[Key, str], Estimate]:
    """Each system's mean over seeds of each metric that applies to it, with its draws.

    A system has one `Scored` per seed, and `groups` holds each seed's items' groups. One draw gives
    a weight to every group and every seed, and all systems get the same draw, so the difference of
    two estimates is paired. Seeds may have been tested on different items.
    """
    wanted = {
        (system, metric): [metric_named(metric).of(scored) for scored in runs]
        for system, runs in systems.items()
        for metric in metrics
        if metric_named(metric).applies(runs[0])
    }
    estimates = resampled(wanted, groups, draws, seed)
    for (system, metric), estimate in estimates.items():
        if (least := metric_named(metric).least) and len(systems[system]) == 1:
            lowest = least(systems[system][0], estimate.value)
            estimates[system, metric] = replace(estimate, least=lowest)
    return estimates


def resampled(
    statistics: Mapping[Key, Sequence[Weighted]],
    groups: Sequence[ArrayLike],
    draws: int,
    seed: int = 0,
    *,
    cases: sparse.csr_array | None = None,
) -> dict[Key, Estimate]:
    """Bootstrap any statistics, each given for every seed as a function of item weights.

    `groups` holds each seed's items' groups. All the statistics get the same draws. Where many
    items are alike, the statistics may be those of the distinct cases: `cases` then gives each
    item's weight in each, as (items, cases).
    """
    codes = np.unique(np.concatenate(groups), return_inverse=True)[1] % _MOST_GROUPS
    units = int(codes.max(initial=-1)) + 1
    by_seed = np.split(codes, np.cumsum([np.size(of_seed) for of_seed in groups])[:-1])
    members = [_members(of_items, units, cases) for of_items in by_seed]
    summed = {key: list(map(_summed_by_group, seeds, members)) for key, seeds in statistics.items()}
    noise = {
        key: [part.noise() for part in seeds if isinstance(part, Sums) and part.is_inflated]
        for key, seeds in summed.items()
    }
    inflated = [key for key in statistics if noise[key]]
    wanted: list[Sequence[Weighted]] = [*summed.values(), *(noise[key] for key in inflated)]
    together = [_together([seeds[run] for seeds in wanted], own) for run, own in enumerate(members)]
    # A statistic that is made of sums needs a weight for each group, and any other for each item.
    are_sums = all(isinstance(part, Sums) for seeds in wanted for part in seeds)
    step = max(1, _WEIGHTS_AT_A_TIME // max(1, units if are_sums else max(map(len, by_seed))))

    def under(rows: int, weights_of: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Every statistic under each row of group weights: (statistics, rows, seeds)."""
        values = np.empty((len(wanted), rows, len(groups)))
        for start in range(0, rows if wanted else 0, step):
            weights = weights_of(np.arange(start, min(start + step, rows)))
            for run, all_statistics in enumerate(together):
                values[:, start : start + step, run] = all_statistics(weights)
        return values

    group_weights, seed_weights = _drawn_weights(seed, units, len(groups), draws)
    blocks = min(units, _JACKKNIFE_BLOCKS)
    block = np.arange(units) % max(blocks, 1)
    # No group is in the block after the last, so leaving that out gives the plain figure.
    jackknife = under(blocks + 1, lambda rows: (block != rows[:, None]).astype(float))
    jackknife = _mean_of_defined(jackknife, np.ones(len(groups)))
    drawn = under(draws, lambda rows: group_weights[rows].astype(float))
    drawn = _mean_of_defined(drawn, seed_weights)

    size = float(np.mean([effective_groups(of_items) for of_items in by_seed]))
    estimates = {
        key: Estimate(float(jackknife[k, -1]), drawn[k], jackknife[k, :-1], size)
        for k, key in enumerate(statistics)
    }
    for key, noise_draws in zip(inflated, drawn[len(statistics) :], strict=True):
        least = max(estimates[key].value - np.quantile(np.nan_to_num(noise_draws), 1 - LEVEL), 0)
        estimates[key] = replace(estimates[key], least=float(least))
    return estimates


def effective_groups(codes: np.ndarray) -> float:
    """Kish's effective number of groups: so many of equal size would be worth as much."""
    sizes = np.bincount(codes).astype(float)
    return float(sizes.sum() ** 2 / max(sizes @ sizes, 1))


def _members(group: np.ndarray, groups: int, cases: sparse.csr_array | None) -> sparse.csr_array:
    """The weight that each group gives to each item, or to each case: (groups, items or cases)."""
    items = len(group)
    members = sparse.csr_array((np.ones(items), (group, np.arange(items))), (groups, items))
    return members if cases is None else members @ cases


def _summed_by_group(statistic: Weighted, members: sparse.csr_array) -> Weighted:
    """A statistic that is made of sums, with a row for each group. Any other stays as it is."""
    if isinstance(statistic, Sums):
        return replace(statistic, columns=members @ statistic.columns)
    return statistic


def _together(
    statistics: list[Weighted], members: sparse.csr_array
) -> Callable[[np.ndarray], list[np.ndarray]]:
    """All the statistics as one function of the groups' weights.

    Those that are made of sums have been summed by group, and share one matrix product.
    """
    summed = [statistic.columns for statistic in statistics if isinstance(statistic, Sums)]
    columns = np.hstack(summed or [np.empty((members.shape[0], 0))])
    edges = np.cumsum([part.shape[1] for part in summed], dtype=int)

    def at(weights: np.ndarray) -> list[np.ndarray]:
        sums = iter(np.split(weights @ columns, edges[:-1], axis=1))
        of_items = weights @ members if len(summed) < len(statistics) else weights
        return [f.finish(next(sums)) if isinstance(f, Sums) else f(of_items) for f in statistics]

    return at


@lru_cache(maxsize=1)  # a command often asks for the same draws several times in a row
def _drawn_weights(seed: int, groups: int, seeds: int, draws: int) -> tuple[np.ndarray, np.ndarray]:
    """The weights of the groups, and those of the seeds, in each draw."""
    group_rng, seed_rng = np.random.default_rng(seed).spawn(2)
    return _resample(group_rng, groups, draws), _resample(seed_rng, seeds, draws)


def _resample(rng: np.random.Generator, size: int, draws: int) -> np.ndarray:
    """How often each of `size` units is drawn, with replacement: (draws, size)."""
    counts = np.empty((draws, size), np.uint8)  # the chance of a count past 255 is below 1e-500
    for drawn in counts:
        drawn[:] = np.bincount(rng.integers(size, size=size), minlength=size)
    return counts


def _mean_of_defined(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    total = (weights * ~np.isnan(values)).sum(-1)
    return np.nansum(values * weights, -1) / np.where(total > 0, total, np.nan)


def enough_draws(draws: int, tests: int) -> int:
    """At least `draws`, and so many that Holm's p among this many tests can reach half of `LEVEL`.

    The least raw p is 1 / (draws + 1), and Holm's method multiplies it by the number of tests.
    """
    return max(draws, round(2 * tests / LEVEL))


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment. NaN stays NaN, and is not counted as a test."""
    adjusted = np.full(len(p), np.nan)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)))
    return adjusted


def stars(p: float) -> int:
    """One, two or three for a p of at most 0.1, 0.05 or 0.01, as in the papers."""
    return sum(bool(p <= level) for level in (0.01, 0.05, 0.1))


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
