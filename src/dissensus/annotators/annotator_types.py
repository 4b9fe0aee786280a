"""Each annotator's type (the column `habit`), judged against the others on the same items.

It tells a different view from careless work. docs/methods.md gives the rules.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from dissensus.annotators.bias import AnnotatorBias, fit_annotator_bias
from dissensus.annotators.correlation import (
    SharedRatings,
    correlate_with_others,
    intraclass_correlation,
    shortfall_z,
)
from dissensus.annotators.held_out import one_per_annotator
from dissensus.core.items import Ratings, count_levels
from dissensus.stats.agreement import LEAST_SHARED
from dissensus.stats.claims import benjamini_hochberg

HABITS = {
    "typical": "shows none of the other habits",
    "higher": "follows the others, with higher ratings",
    "lower": "follows the others, with lower ratings",
    "noisy": "follows neither the others nor any like-minded group",
    "constant": "gives nearly one answer where the others vary",
    "too_few": f"shares under {LEAST_SHARED} items with the others",
}
CARELESS = ("noisy", "constant")
_CONSTANT_SHARE = 0.9
# In sds of all the ratings: the least lean that is named, and how far typical people spread.
_LEAST_LEAN, _USUAL_LEAN = 0.25, 0.1
_UNTRUSTED_WEIGHT = 0.01  # as a yardstick for the others' leans
_ROUNDS = 4


class AnnotatorTypes(NamedTuple):
    """An entry for each of the ratings' annotators."""

    ratings: np.ndarray
    habit: np.ndarray  # a key of `HABITS`
    leans: AnnotatorBias
    like_minded: np.ndarray  # they differ from most annotators, and agree with some
    opposed: np.ndarray  # their ratings run against the others', as if on a reversed scale
    hard_items: np.ndarray  # they follow the others little, but so does everyone on their items


def classify_annotators(ratings: Ratings) -> AnnotatorTypes:
    """Judge every annotator. The false discovery rate is controlled within each habit."""
    codes, scale = ratings.annotator.codes, ratings.items.scale
    people = len(ratings.annotator.names)
    sizes = np.bincount(codes[codes >= 0], minlength=people)
    shared = SharedRatings.of(one_per_annotator(ratings))
    judged, nobody = shared.total() >= LEAST_SHARED, np.zeros(people, bool)
    if not judged.any():
        too_few = np.full(people, "too_few")
        return AnnotatorTypes(sizes, too_few, AnnotatorBias.unknown(people), nobody, nobody, nobody)

    def significant(p: np.ndarray) -> np.ndarray:
        marked = judged.copy()
        marked[judged] = benjamini_hochberg(p[judged])
        return marked

    trusted = np.ones(people, bool)
    for _ in range(2):  # the second time, without those who blurred the first
        icc = intraclass_correlation(shared.by(trusted))
        correlation = correlate_with_others(shared, trusted, icc)
        follows_little = significant(ndtr(correlation.z(correlation.usual))) & correlation.weak
        # Hard items lower everyone's agreement, so the others must do better on the same ones.
        apart = follows_little & (follows_little.any() and shortfall_z(shared, trusted) < -1.96)
        trusted = ~apart
        if trusted.all():
            break
    constant = significant(_constancy_p(shared, len(scale))) & correlation.weak
    doubtful = judged & ~constant & (correlation.r < 0.75 * correlation.usual)
    like_minded = apart & _like_minded(shared, doubtful, icc)
    opposed = apart & significant(ndtr(correlation.z(0)))
    opposed &= correlation.r < -correlation.usual / 2
    noisy = apart & ~like_minded & ~opposed

    leans, leaning = AnnotatorBias.unknown(people), nobody
    if scale.ordered:
        weight = np.where(trusted & ~constant, 1, _UNTRUSTED_WEIGHT)
        leans = fit_annotator_bias(shared.item, shared.who, shared.level, weight)
        size, spread = np.abs(leans.value), shared.level.std() + 1e-9
        z = np.nan_to_num(size / np.hypot(leans.error, _USUAL_LEAN * spread))
        leaning = significant(2 * ndtr(-z)) & (size >= _LEAST_LEAN * spread) & ~opposed
    habit = np.select(
        [~judged, constant, noisy, leaning & (leans.value > 0), leaning],
        ["too_few", "constant", "noisy", "higher", "lower"],
        "typical",
    )
    return AnnotatorTypes(
        sizes, habit, leans, like_minded, opposed, follows_little & ~apart & ~constant
    )


def _like_minded(shared: SharedRatings, doubtful: np.ndarray, icc: float) -> np.ndarray:
    """Which of the doubtful annotators follow each other, if any do more than chance explains."""
    own, members, nobody = shared.by(doubtful), doubtful, np.zeros_like(doubtful)
    if not doubtful.any():
        return nobody
    z = correlate_with_others(own, members, icc).z(0)[doubtful]
    # Each pair counts for both of its annotators, which doubles the variance of the sum.
    if z.sum() < 3 * math.sqrt(2 * len(z)) and len(z) * ndtr(-z.max()) > 0.005:
        return nobody
    for _ in range(_ROUNDS):
        correlation = correlate_with_others(own, members, icc)
        members = doubtful & ~(correlation.weak & (correlation.z(correlation.usual) < -1.64))
    return members


def _constancy_p(shared: SharedRatings, levels: int) -> np.ndarray:
    """The p that an annotator's commonest answer is no commoner than the others' on those items."""
    commonest = count_levels(shared.who, shared.level, shared.people, levels).argmax(1)[shared.who]
    is_commonest = shared.level == commonest
    counts = count_levels(shared.item, shared.level, shared.item.max() + 1, levels)
    other_votes = counts[shared.item, commonest] - is_commonest
    own = shared.mean(is_commonest)
    usual = shared.mean(other_votes / (counts.sum(1)[shared.item] - 1))
    z = (own - usual) * np.sqrt(shared.total() / (usual * (1 - usual) + 1e-9))
    return np.where((own >= _CONSTANT_SHARE) & (1 - own < (1 - usual) / 3), ndtr(-z), 1)
