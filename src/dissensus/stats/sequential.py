"""Bounds on an error rate that hold however often one looks, as more checks come in.

Each is a mixture of likelihood ratios against the rate. While the rate is true, such a mixture
passes 1 / δ with a chance of at most δ, ever (Ville's inequality).
"""

import numpy as np
from scipy.special import logsumexp

_DELTA = 0.05  # of each bound
_ODDS_RATIOS, _THEIR_WEIGHTS = np.array([1.4, 2.25, 4.5]), np.array([0.2, 0.6, 0.2])
# A rate may rise after good weeks. So this much of the weight goes to tests that start later.
_LATER, _CHECKS_BETWEEN_STARTS = 0.1, 200
_RATES = np.linspace(0, 1, 2001)[1:-1]


def _log_evidence(errors: float, checks: float, rate: np.ndarray | float) -> np.ndarray:
    """The logarithm of the evidence that the true rate is above `rate`."""
    normalisers = np.log1p(np.multiply.outer(rate, _ODDS_RATIOS - 1))
    return logsumexp(errors * np.log(_ODDS_RATIOS) - checks * normalisers, -1, _THEIR_WEIGHTS)


def is_shown_above(is_wrong: np.ndarray, weight: np.ndarray, rate: float) -> bool:
    """Whether the checks, which are in the order of time, show that the rate has been higher.

    The weights of checks that may err together add up to 1.
    """
    starts = np.arange(0, len(weight), _CHECKS_BETWEEN_STARTS)
    errors, checks = (own[::-1].cumsum()[::-1][starts] for own in (weight * is_wrong, weight))
    later = np.arange(1, len(starts))
    weights = np.append(1 - _LATER, _LATER / (later * (later + 1)))
    evidence = [_log_evidence(*counts, rate) for counts in zip(errors, checks, strict=True)]
    return bool(evidence) and bool(logsumexp(evidence, b=weights) >= -np.log(_DELTA))


def lasting_bounds(errors: float, checks: float) -> tuple[float, float]:
    """The lowest and the highest rate that so many errors allow. Each holds at 95%."""
    least = -np.log(_DELTA * (1 - _LATER))
    low = _RATES[_log_evidence(errors, checks, _RATES) >= least].max(initial=0)
    high = _RATES[_log_evidence(checks - errors, checks, 1 - _RATES) >= least].min(initial=1)
    return float(low), float(high)
