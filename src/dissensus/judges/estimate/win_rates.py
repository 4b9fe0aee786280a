"""Win rates against all opponents equally, from those against the opponents that were met.

A Bradley–Terry model is fitted to each system's total of wins, so those totals may be ones that
were corrected for the judge. Ties are of two kinds. Those of close calls fade as the gap between
two systems grows, as in Rao and Kupper (1967). Others, such as "both are bad", do not. Which kind
they are decides how a gap carries over to opponents that were never met, so several mixes are
fitted, and the interval spans those that the ties bear out.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, xlogy

from dissensus.judges.estimate.differences import correlations
from dissensus.judges.estimate.prediction_powered import Means, wilson

_RIDGE = 1e-3  # in votes; it keeps the strength of an unbeaten system finite
_STEPS = 100
_LASTING_SHARES = (0, 0.25, 0.5, 0.75, 1)  # of the ties, that do not fade
_PLAUSIBLE = 1.92  # a mix's log-likelihood may be this far below the best, for 95%


class Ties(NamedTuple):
    """Both are (systems, systems)."""

    tied: np.ndarray
    votes: np.ndarray  # of which it is known whether they are ties


class _Fit(NamedTuple):
    """One league's win rates against all, under one mix of ties."""

    value: np.ndarray
    derivative: np.ndarray  # by the raw win rates
    likelihood: float  # the logarithm of that of the ties


def meetings(
    first: np.ndarray, second: np.ndarray, systems: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """How many votes each two systems have between them: (systems, systems)."""
    counts = np.bincount(first * systems + second, weights, systems**2).reshape(systems, systems)
    return (counts + counts.T).astype(float)


def leagues(met: np.ndarray) -> np.ndarray:
    """A number for each system, which those share that a chain of votes links."""
    return connected_components(met)[1]


def against_all(raw: Means, met: np.ndarray, ties: Ties | None = None) -> Means:
    """Each system's win rate against every other of its league, with intervals by the delta method.

    `raw` holds the win rates against the opponents that were `met`.
    """
    # Votes that all went one way show no error, so they are given that of half a vote more.
    errors = np.nan_to_num(
        np.fmax(np.sqrt(raw.variance), np.sqrt(raw.size / 2 + 0.25) / (raw.size + 1) ** 1.5)
    )
    correlation = correlations(raw)
    np.fill_diagonal(correlation, 1)
    raw_covariance = correlation * np.outer(errors, errors)

    league, ties = leagues(met), ties or Ties(0 * met, met)
    (value, low, high), covariance = np.full((3, len(met)), np.nan), np.zeros_like(met)
    for number in np.unique(league):
        members = np.flatnonzero(league == number)
        if len(members) < 2 or np.isnan(raw.value[members]).any():
            continue
        within, size = np.ix_(members, members), raw.size[members]
        own = Ties(ties.tied[within], ties.votes[within])
        mixes = _LASTING_SHARES if own.tied.any() else _LASTING_SHARES[:1]
        fits = [_fitted(raw.value[members], size, met[within], own, share) for share in mixes]
        best = max(fit.likelihood for fit in fits)
        for fit in sorted(
            fits, key=lambda fit: fit.likelihood
        ):  # the likeliest is the last to write
            if fit.likelihood >= best - _PLAUSIBLE:
                covariance[within] = fit.derivative @ raw_covariance[within] @ fit.derivative.T
                ends = wilson(fit.value, np.diag(covariance)[members], size)
                value[members] = fit.value
                low[members] = np.fmin(low[members], ends[0])
                high[members] = np.fmax(high[members], ends[1])
    variance = np.diag(covariance).copy()
    scale = variance / np.maximum(errors**2, 1e-18)
    least, misses = scale * raw.least_variance, scale * raw.miss_variance
    return Means(value, low, high, variance, least, misses, raw.size, lambda: covariance)


def _fitted(
    rates: np.ndarray, size: np.ndarray, met: np.ndarray, ties: Ties, lasting_share: float
) -> _Fit:
    """Fit the strengths, and the gap within which a close call is a tie, by Newton's method."""
    systems, votes = len(met), met.sum(1)
    tie_rate = ties.tied.sum() / (ties.votes.sum() + 1)
    lasting = lasting_share * tie_rate
    # Each system is corrected by itself, so the totals may add up to more wins than there are
    # votes. A few votes that all went one way are taken as if there were half a vote the other way.
    wins_by_rate = np.diag(votes) - np.outer(votes, votes) / votes.sum()
    least = lasting / 2 + (1 - lasting) * 0.5 / (size + 1)
    wins = np.clip(wins_by_rate @ rates + votes / 2, least * votes, (1 - least) * votes)

    def chances(strength: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each pair's expected share of wins, its slope by the gap, and its chance of a tie."""
        gap = strength[:, None] - strength
        ahead, not_behind = expit(gap - reach), expit(gap + reach)
        slope = ahead * (1 - ahead) + not_behind * (1 - not_behind)
        return (
            lasting / 2 + (1 - lasting) * (ahead + not_behind) / 2,
            (1 - lasting) * slope / 2,
            lasting + (1 - lasting) * (not_behind - ahead),
        )

    strength, reach = np.zeros(systems), 0.0
    for _ in range(_STEPS):
        share, slope, tie = chances(strength, reach)
        information = _laplacian(met * slope) + _RIDGE * np.eye(systems)
        step = np.linalg.solve(information, wins - (met * share).sum(1) - _RIDGE * strength)
        step -= step.mean()
        wider = (ties.votes * (tie_rate - tie)).sum() / (2 * (ties.votes * slope).sum() + 1e-12)
        longest = max(np.abs(step).max(), abs(wider))
        strength += step / max(1, longest)
        reach = max(reach + wider / max(1, longest), 0)
        if longest < 1e-7:
            break
    share, slope, tie = chances(strength, reach)
    likelihood = xlogy(ties.tied, tie + 1e-12) + xlogy(ties.votes - ties.tied, 1 - tie + 1e-12)
    return _Fit(
        (share.sum(1) - 0.5) / (systems - 1),
        _laplacian(slope) / (systems - 1) @ np.linalg.solve(information, wins_by_rate),
        float(likelihood.sum() / 2),
    )


def _laplacian(weights: np.ndarray) -> np.ndarray:
    return np.diag(weights.sum(1)) - weights
