"""Differences between groups' estimates, and the ranks that they allow."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr

from dissensus.judges.estimate.prediction_powered import Means
from dissensus.stats.claims import LEVEL, t_quantile

_SIMULATIONS = 1000


class Gaps(NamedTuple):
    """Differences, with their 95% intervals and two-sided p-values."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p: np.ndarray


def correlations(means: Means) -> np.ndarray:
    """How the groups' errors go together, as they do over shared prompts: (groups, groups)."""
    covariance = np.nan_to_num(means.covariance())
    errors = np.sqrt(np.maximum(np.diag(covariance), 1e-18))
    return covariance / np.outer(errors, errors)


def gaps_between(
    means: Means,
    correlation: np.ndarray,
    one: np.ndarray,
    other: np.ndarray,
    lacking: np.ndarray | None = None,
) -> Gaps:
    """The groups `one` less the groups `other`, by Newcombe's method for paired intervals.

    `lacking` is the share of its items that each group lacks beyond each other. The intervals hold
    whatever people would have said of those.
    """
    rho = np.clip(correlation[one, other], -1, 0.99)

    def joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.sqrt(first**2 + second**2 - 2 * rho * first * second)

    below, above = means.value - means.low, means.high - means.value
    gap = means.value[one] - means.value[other]
    down, up = joined(below[one], above[other]), joined(above[one], below[other])
    lacks, other_lacks = (0, 0) if lacking is None else (lacking[one, other], lacking[other, one])
    worst = lacks * means.value[one] + other_lacks * (1 - means.value[other])
    best = lacks * (1 - means.value[one]) + other_lacks * means.value[other]
    # This p is under 0.05 just when the interval leaves out 0.
    degrees = np.maximum(np.minimum(means.size[one], means.size[other]) - 1, 1)
    sure = np.maximum(np.abs(gap) - np.where(gap > 0, worst, best), 0)
    t = t_quantile(degrees) * sure / np.maximum(np.where(gap > 0, down, up), 1e-18)
    return Gaps(gap, gap - down - worst, gap + up + best, 2 * stdtr(degrees, -t))


def rank_intervals(
    means: Means,
    correlation: np.ndarray,
    members: np.ndarray,
    lacking: np.ndarray | None = None,
    is_withheld: np.ndarray | None = None,
) -> np.ndarray:
    """Each member's place from the top, and the best and the worst that it may have: (members, 3).

    The places hold for all the members at once, at 95% (Mogstad, Romano, Shaikh and Wilhelm, 2024):
    one is above another only if their difference exceeds the largest that luck gives among all
    pairs. Of two whose difference `is_withheld`, neither is above the other.
    """
    first, second = np.triu_indices(len(members), 1)
    gaps = gaps_between(means, correlation, members[first], members[second], lacking)
    errors = (means.high - means.low)[members]
    covariance = correlation[np.ix_(members, members)] * np.outer(errors, errors)
    np.fill_diagonal(covariance, errors**2)
    is_clear = -ndtri(gaps.p / 2) > _largest_by_luck(covariance, first, second)
    if is_withheld is not None:
        is_clear &= ~is_withheld[members[first], members[second]]
    winner, loser = np.where(gaps.value > 0, [first, second], [second, first])[:, is_clear]
    value = means.value[members].round(12)
    rank = 1 + (value[None, :] > value[:, None]).sum(1)
    best = 1 + np.bincount(loser, minlength=len(members))
    return np.column_stack([rank, best, len(members) - np.bincount(winner, minlength=len(members))])


def _largest_by_luck(covariance: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
    """The 95% point of the largest standardised difference among normal errors of this
    covariance."""
    if len(first) <= 1:
        return float(-ndtri(LEVEL / 2))
    strengths, directions = np.linalg.eigh(covariance)
    root = (directions * np.sqrt(np.maximum(strengths, 0))) @ directions.T
    draws = np.random.default_rng(0).standard_normal((_SIMULATIONS, len(root))) @ root
    variances = (
        covariance[first, first] + covariance[second, second] - 2 * covariance[first, second]
    )
    errors = np.sqrt(np.maximum(variances, 1e-18))
    parts = np.array_split(draws, min(1 + len(first) // 200, _SIMULATIONS))  # to bound the memory
    largest = [(np.abs(part[:, first] - part[:, second]) / errors).max(1) for part in parts]
    return float(np.quantile(np.concatenate(largest), 1 - LEVEL))
