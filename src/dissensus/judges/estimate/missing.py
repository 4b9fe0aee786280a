"""What is missing is not neutral: ratings that lapsed, items left blank, and skipped outputs."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import bdtr

from dissensus.judges.estimate.population import Population
from dissensus.judges.join.copies import NO_SUBJECT
from dissensus.judges.join.joined import Fate, Joined

_CLEAR = (
    0.01  # the p-value, over all pairs of groups, at which two clearly differ in what they lack
)
_NEGLIGIBLE = 0.02  # a share of the items that widens an interval, and withholds none
_LISTED = 0.9  # ratings whose rows cover this share of the table list all items, drawn or not
_SHARING = 0.5  # two groups share their prompts if the smaller has this share in the larger


class Excess(NamedTuple):
    """Each array is (groups, groups), and is about the first group beside the second."""

    share: np.ndarray  # of its items, that it lacks beyond the other and beyond luck
    is_clear: np.ndarray


class Missing:
    """The items that were put before people, by their group and by what became of them."""

    def __init__(self, joined: Joined, population: Population) -> None:
        self._population, self._drawn = population, joined.drawn
        subject_of_item = joined.every.subject[joined.every.first_rows]
        # The last entry is for NO_SUBJECT.
        self._item_of = np.full(joined.subjects + 1, NO_SUBJECT)
        self._item_of[subject_of_item[::-1]] = np.arange(len(subject_of_item))[::-1]
        is_rated = np.zeros(joined.subjects + 1, bool)
        is_rated[subject_of_item[population.is_rated]] = True

        fate, is_open = self._drawn.fate, ~is_rated[self._drawn.subject]
        has_row = (fate == Fate.RATED) | (fate == Fate.BLANK)
        were_drawn = len(np.unique(self._drawn.subject[has_row])) < _LISTED * joined.subjects
        self._is_lapsed = (fate == Fate.LAPSED) & is_open
        self._is_blank = (fate == Fate.BLANK) & is_open & were_drawn

    @property
    def owed(self) -> np.ndarray:
        """The items that were drawn, and whose text as it now stands nobody has rated."""
        items = np.unique(self._item_of[self._drawn.subject[self._is_lapsed | self._is_blank]])
        return items[items != NO_SUBJECT]

    def _counts(self, is_counted: np.ndarray, group: np.ndarray, groups: int) -> np.ndarray:
        """How many such items each group has in each round: (groups, rounds)."""
        item = self._item_of[self._drawn.system]
        rounds = self._drawn.round.max() + 1
        is_counted = is_counted & ((item != NO_SUBJECT) | (groups == 1))
        cell = group[item] * rounds + self._drawn.round
        return np.bincount(cell[is_counted], minlength=groups * rounds).reshape(groups, rounds)

    def skew(self, sides: list[np.ndarray], groups: int) -> np.ndarray:
        """The share of each group's rated items that stand in for items whose text has changed.

        What is left of a round after some of its ratings lapsed is a sample of the unchanged items
        alone. `sides` give each item's group, or a vote's two.
        """
        fate = self._drawn.fate
        kept, lapsed, owed = (
            np.sum([self._counts(is_counted, group, groups) for group in sides], axis=0)
            for is_counted in (fate == Fate.RATED, fate == Fate.LAPSED, self._is_lapsed)
        )
        return (kept * owed / np.maximum(kept + lapsed, 1)).sum(1) / np.maximum(kept.sum(1), 1)

    @cached_property
    def unrated(self) -> Excess:
        """Of the drawn items, those that were left blank or have no row."""
        group, groups, fate = self._population.group, len(self._population.groups), self._drawn.fate
        lacking = self._counts(self._is_blank | (fate == Fate.NO_ROW), group, groups).sum(1)
        drawn = np.maximum(lacking + self._counts(fate == Fate.RATED, group, groups).sum(1), 1)
        share, both = lacking / drawn, drawn[:, None] + drawn
        lead, least = share[:, None] - share, np.minimum(share[:, None], share)
        luck = np.sqrt(least * (1 - least) * (1 / drawn[:, None] + 1 / drawn))
        p, (one, other) = np.ones(lead.shape), np.nonzero(lead > _NEGLIGIBLE)
        if len(one):  # Fisher's exact test
            from scipy.stats import hypergeom  # slow to import

            total = lacking[one] + lacking[other]
            p[one, other] = hypergeom.sf(lacking[one] - 1, both[one, other], total, drawn[one])
        return Excess(np.maximum(lead - luck, 0), _is_clear(p))

    @cached_property
    def skipped(self) -> Excess:
        """Of the prompts that two groups share, those for which one has no row."""
        group, groups = self._population.group, len(self._population.groups)
        found = Excess(np.zeros((groups, groups)), np.zeros((groups, groups), bool))
        for prompt in self._population.prompts:
            has = sparse.csr_array((np.ones(len(group)), (group, prompt))).sign()
            shared = (has @ has.T).toarray()
            own = np.diag(shared)
            lacking, every = own - shared, own[:, None] + own - shared
            lead = (lacking - lacking.T) / every
            lead[shared < _SHARING * np.minimum(own[:, None], own)] = 0
            luck = np.sqrt(2 * np.minimum(lacking, lacking.T)) / every
            # McNemar's exact test.
            p = bdtr(lacking.T, (lacking + lacking.T).astype(int), 0.5)
            found = Excess(
                np.maximum(found.share, lead - luck),
                found.is_clear | (_is_clear(p) & (lead > _NEGLIGIBLE)),
            )
        return found


def _is_clear(p: np.ndarray) -> np.ndarray:
    return p < _CLEAR / max(len(p) * (len(p) - 1), 1)
