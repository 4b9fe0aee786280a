"""Taking out the annotators' leans, where the groups were not rated by the same people alike.

It is the audit's least squares. An item with several ratings compares its raters directly. The
other items of one group were drawn alike, so they compare their raters too, with more noise.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import chdtrc

from dissensus.annotators.bias import NormalEquations
from dissensus.core.items import Ratings
from dissensus.judges.estimate.prediction_powered import Design

# The next three are shares of the scale's length.
_UNKNOWN_LEAN = 0.25  # the sd that is assumed of one person's lean, before their ratings are seen
_LEAST_NOISE = 0.05
MOST_DOUBT = 0.1  # a difference whose standard error from the leans is larger is withheld
_MAIN_SHARE = 0.1  # of a group's ratings. The leans of people with less are told by the crowd's.
# The p-values at which people are taken to be spread unevenly: a few people, and a crowd.
_UNEVEN_FEW, _UNEVEN_CROWD = 0.2, 0.01


class Correction(NamedTuple):
    """What the leans add to each rated item's figure, and to the groups' covariance."""

    of_items: np.ndarray
    covariance: np.ndarray


class Raters:
    """Who gave each of the ratings that count. Ratings without a name are one person's."""

    def __init__(self, ratings: Ratings, rated_as: np.ndarray, design: Design) -> None:
        place = np.full(len(ratings.items), -1)
        place[rated_as[design.rated]] = np.arange(len(design.rated))
        self.used = np.flatnonzero(place[ratings.item] >= 0)  # among all the ratings
        self.item = place[ratings.item[self.used]]  # among the design's rated items
        self.who, codes = pd.factorize(ratings.annotator.codes[self.used])
        self.names = [ratings.annotator.names[code] if code >= 0 else "" for code in codes]
        self.cell, self.group = (
            own[design.rated][self.item] for own in (design.cell, design.group)
        )
        self.company = np.bincount(self.item)[self.item]  # how many ratings its item has
        weight = (design.cell_share / np.maximum(design.cell_rated, 1))[self.cell] / self.company
        self._shape = design.groups, len(self.names)
        self._shares = sparse.csr_array((weight, (self.group, self.who)), self._shape)

    def main(self, group: int) -> list[str]:
        """The names of those who gave most of a group's ratings."""
        shares = self._shares[[group]].toarray()[0]
        return [self.names[k] for k in np.flatnonzero(shares > _MAIN_SHARE) if self.names[k]]

    def are_uneven(self) -> bool:
        """Whether any group's raters differ from the other groups', by a chi-squared test."""
        sizes, total = np.bincount(self.group, minlength=self._shape[0]), len(self.group)
        is_tested = (sizes > 0) & (sizes < total)
        if len(self.names) < 2 or not is_tested.any():
            return False
        counts = sparse.csr_array((np.ones(total), (self.group, self.who)), self._shape)
        overall, sizes = np.bincount(self.who) / total, sizes[is_tested]
        squares = (counts.power(2) @ (1 / overall))[is_tested]
        p = chdtrc(
            len(self.names) - 1, np.maximum(squares / sizes - sizes, 0) / (1 - sizes / total)
        )
        level = _UNEVEN_FEW if overall @ overall > _MAIN_SHARE else _UNEVEN_CROWD
        return bool(p.min() * (len(p) - 1) < level)

    def correction(self, figures: np.ndarray, judged: np.ndarray) -> Correction:
        """The leans in all the ratings' `figures`. `judged` is each rated item's centred judge."""
        x, y = judged[self.item], figures[self.used]
        within = y - (np.bincount(self.cell, y) / np.maximum(np.bincount(self.cell), 1))[self.cell]
        values = y - x * (x @ within) / (x @ x + 1e-9)
        is_alone = self.company == 1
        block = pd.factorize(np.where(is_alone, -1 - self.cell, self.item))[0]
        equations = NormalEquations(
            block, self.who, len(self.names), 1 / self._noise(block, values, is_alone)
        )
        gaps = equations.gaps(values)

        # Each group's raters, less those of all the groups together.
        overall = np.bincount(self.who, 1 / self.company) / (self.item.max() + 1)
        contrasts = (self._shares.toarray() - overall).T
        solved = equations.solve(
            np.column_stack([gaps, contrasts]), 1 / self._prior(equations, gaps)
        )
        leans, covariance = solved[:, 0] - overall @ solved[:, 0], contrasts.T @ solved[:, 1:]
        of_items = np.bincount(self.item, leans[self.who] / self.company)
        return Correction(of_items, (covariance + covariance.T) / 2)

    def _noise(self, block: np.ndarray, values: np.ndarray, is_alone: np.ndarray) -> np.ndarray:
        """Each rating's variance about its block's mean, once the leans are out."""
        plain = NormalEquations(block, self.who, len(self.names), np.ones(len(block)))
        leans = plain.solve(plain.gaps(values)[:, None], 1)[:, 0]
        squares, degrees = plain.deviations(values - leans[self.who]) ** 2, 1 - plain.leverage
        information = plain.total(degrees)[self.who]
        degrees = degrees * information / (information + 1)  # each lean takes nearly one
        # One more degree of freedom, at the variance of all the values, steadies a small count.
        noise = (np.bincount(is_alone, squares, 2) + values.var()) / (
            np.bincount(is_alone, degrees, 2) + 1
        )
        return np.maximum(noise, _LEAST_NOISE**2)[is_alone.astype(int)]

    def _prior(self, equations: NormalEquations, gaps: np.ndarray) -> np.ndarray:
        """The variance of each lean: a wide one, or the crowd's by the method of moments."""
        information = equations.total(equations.weight * (1 - equations.leverage))
        is_told = information > 1e-9
        people = is_told.sum()
        excess = (gaps[is_told] ** 2 / information[is_told]).sum() - people
        found = max(excess, 0) / max(information.sum(), 1e-9)
        of_crowd = (people * found + 2 * _UNKNOWN_LEAN**2) / (people + 2)
        is_main = self._shares.max(axis=0).toarray().ravel() > _MAIN_SHARE
        return np.where(is_main, max(_UNKNOWN_LEAN**2, of_crowd), of_crowd)
