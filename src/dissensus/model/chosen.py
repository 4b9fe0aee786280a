"""Whether items were chosen by a model's scores, as when people rate only what it flags.

Such ratings can train a model. They are no random sample, so they cannot calibrate one.
"""

from typing import NamedTuple

import numpy as np

from dissensus.model.risk_control import CutOffs, certainty

_UNSURE = 1 / 3  # the share of a random sample that counts as the closest calls
_LEVEL = 0.0025  # of each of the four one-sided tests


class Tolerance(NamedTuple):
    """Items count as chosen if at most this multiple of the usual share lies outside the choice."""

    harder: float  # for a choice of those that the model flags, or is unsure of
    easier: float  # for a choice of the others, which a cleaner stream resembles


FOR_TRAINING = Tolerance(1, 1)  # a false alarm costs little, as the ratings are still learnt from
FOR_CALIBRATION = Tolerance(0.6, 0.02)
FOR_ANOTHER_STREAM = Tolerance(0.15, 0.02)  # its scores may differ of themselves


def _selections(
    score: np.ndarray, usual: np.ndarray, cutoffs: CutOffs
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each way of choosing items, which of these and of the usual ones it would take."""
    threshold, review = cutoffs
    own, theirs = certainty(score, threshold), certainty(usual, threshold)
    limit = np.quantile(theirs, _UNSURE)
    ways = {
        "is unsure of": (own <= limit, theirs <= limit),
        "is sure of": (own > limit, theirs > limit),
    }
    if threshold:
        own, theirs = score >= threshold.value, usual >= threshold.value
        ways = {"flags": (own, theirs), "does not flag": (~own, ~theirs)} | ways
    if review:
        ways["sends to review"] = (
            review.is_unsure(score, threshold),
            review.is_unsure(usual, threshold),
        )
    return ways


def chosen_as(
    score: np.ndarray, usual: np.ndarray, cutoffs: CutOffs, tolerance: Tolerance
) -> str | None:
    """How items with these scores seem to have been chosen, beside a random sample's `usual` ones.

    A way of choosing counts if clearly fewer items lie outside it than usual, by Fisher's exact
    test. The result ends the phrase "items that the model".
    """
    from scipy.stats import hypergeom  # slow to import

    for way, (own, theirs) in _selections(score, usual, cutoffs).items():
        left, usually_left = (~own).sum(), (~theirs).sum()
        p = hypergeom.cdf(left, len(own) + len(theirs), left + usually_left, len(own))
        most = tolerance.easier if way in ("does not flag", "is sure of") else tolerance.harder
        if p < _LEVEL and left / len(own) <= most * usually_left / len(theirs):
            return way
    return None
