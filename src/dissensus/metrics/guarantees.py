"""Cut-offs that keep a promise with a stated confidence: Learn-then-Test, with binomial tests.

`delta` is the chance that a promise may be broken. The calibration items must be a random sample
that had no part in training or in any choice. docs/decisions.md gives the method.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

_CUTS = 50
_GROWTH = (1.25, 1.5, 2, 3, 5, 10, 20, 50)  # the factors tried, to say how many items it takes


def least_tries(rate: float, delta: float) -> int:
    """The fewest tries without a failure that show the failure rate to be at most `rate`."""
    return math.ceil(math.log(delta) / math.log1p(-rate))


def recall_cut(positive_scores: np.ndarray, recall: float, delta: float) -> float | None:
    """The highest threshold that is shown to have this recall, unless positives are too few."""
    misses = np.arange(len(positive_scores))
    allowed = misses[bdtr(misses, len(positive_scores), 1 - recall) <= delta]
    return float(np.sort(positive_scores)[allowed[-1]]) if len(allowed) else None


class Ladder(NamedTuple):
    """Cuts on a score from strict to loose, and what each does to the calibration items."""

    cuts: np.ndarray
    taken: np.ndarray  # how many items have at least that score
    errors: np.ndarray  # how many of those are wrong
    items: int

    @classmethod
    def of(cls, score: np.ndarray, wrong: np.ndarray, other_scores: np.ndarray) -> "Ladder":
        """Put a cut at every 2% of the scores of other items, so that no label chooses one."""
        cuts = np.quantile(other_scores, 1 - np.arange(1, _CUTS + 1) / _CUTS)
        cuts[-1] = 0
        is_taken = score >= cuts[:, None]
        return cls(cuts, is_taken.sum(1), (is_taken & wrong).sum(1), len(score))

    def loosest(self, max_error: float, delta: float) -> int | None:
        """The index of the loosest cut whose error is shown to be at most `max_error`, if any.

        Three cuts each get a third of `delta`. A cut that passes hands all it has to the next.
        """
        least = least_tries(max_error, delta)
        if least > self.items:
            return None
        first = 2 * least / self.items
        shares = [first, first ** (2 / 3), first ** (1 / 3)] if first < 0.6 else [first / 2]
        budgets = np.zeros(_CUTS)
        for share in shares:
            budgets[math.ceil(share * _CUTS) - 1] += delta / len(shares)
        p = np.where(self.taken > 0, bdtr(self.errors, np.maximum(self.taken, 1), max_error), 1)
        passed, handed = None, 0.0
        for index, budget in enumerate(budgets):
            handed += budget
            if handed and p[index] <= handed:
                passed = index
            else:
                handed = 0
        return passed

    def least_error(self, delta: float) -> float | None:
        """The lowest error, in whole percent below a half, that these items could promise."""
        errors = (percent / 100 for percent in range(1, 50))
        return next((error for error in errors if self.loosest(error, delta) is not None), None)

    def items_needed(self, max_error: float, delta: float) -> int | None:
        """About how many items like these would pass; None if their error is simply too high."""
        if not self.errors[-1]:
            return max(least_tries(max_error, delta), self.items + 1)
        for factor in _GROWTH:
            taken, errors = (
                np.round(factor * count).astype(int) for count in (self.taken, self.errors)
            )
            grown = Ladder(self.cuts, taken, errors, round(factor * self.items))
            if grown.loosest(max_error, delta) is not None:
                return grown.items
        return None
