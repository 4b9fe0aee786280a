"""The alternative annotator test of Calderon, Reichart and Dror (2025)."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from dissensus.core.items import Ratings
from dissensus.metrics.claims import LEAST_ITEMS, Verdict, discoveries

BLANK, OFF_SCALE = -1, -2  # in place of an answer's level
EPSILON = 0.1
LEAST_ANNOTATORS = 3


class AltTest(NamedTuple):
    """NaN where no annotator shares enough items with the system."""

    winning_rate: float
    advantage: float
    annotators: int  # who were tested

    @property
    def passes(self) -> bool | None:
        """Whether the system beats half of the annotators; None if too few were tested."""
        return self.winning_rate >= 0.5 if self.annotators >= LEAST_ANNOTATORS else None

    @property
    def verdict(self) -> str:
        """The outcome in words."""
        return {True: "passes", False: "does not pass", None: Verdict.TOO_FEW.value}[self.passes]


def nearness(
    ratings: Ratings, answers: np.ndarray, usable: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How near each `usable` rating is to its item's other ratings, and how near the answer is."""
    counts, scale = ratings.items.counts, ratings.items.scale
    item, level = ratings.item[usable], ratings.level[usable]
    answer = answers[item]
    if scale.ordered:  # the nearer to the others' mean has the lower squared error against them
        values = np.array(scale.values)
        others = ((counts @ values)[item] - values[level]) / (counts.sum(1)[item] - 1)
        person, system = (-np.abs(values[given] - others).round(9) for given in (level, answer))
    else:
        person = counts[item, level] - 1
        system = counts[item, answer] - (answer == level)
    return person, np.where(answer == OFF_SCALE, -np.inf if scale.ordered else 0, system)


def comparable(ratings: Ratings, answers: np.ndarray) -> np.ndarray:
    """Which ratings are of an item that has an answer, and another rating."""
    return ((answers != BLANK) & (ratings.items.counts.sum(1) > 1))[ratings.item]


def alt_test(ratings: Ratings, answers: np.ndarray, epsilon: float) -> AltTest:
    """Set the system against each annotator in turn, at agreeing with the item's other ratings.

    Each annotator must have at most one rating of an item, or their second counts among the others.
    """
    usable = comparable(ratings, answers) & (ratings.annotator.codes >= 0)
    who, (person, system) = ratings.annotator.codes[usable], nearness(ratings, answers, usable)
    tested = np.bincount(who) >= LEAST_ITEMS
    if not tested.any():
        return AltTest(np.nan, np.nan, 0)
    n = np.bincount(who)[tested]
    lead = (person >= system).astype(float) - (system >= person)
    mean, square, wins = (
        np.bincount(who, x)[tested] / n for x in (lead, lead**2, system >= person)
    )
    error = np.sqrt(np.maximum(square - mean**2, 1e-18) / (n - 1))
    p = stdtr(n - 1, (mean - epsilon) / error)
    dependence = (1 / np.arange(1, len(p) + 1)).sum()  # Benjamini and Yekutieli's factor
    return AltTest(float(discoveries(p * dependence).mean()), float(wins.mean()), len(p))
