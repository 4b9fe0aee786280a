"""Annotator bias (the column `lean`): how much higher or lower each rates than the others.

It is least squares on rating = item + annotator + noise. Every item has a free effect of its own,
so only ratings of the same item are ever compared, and it does not matter who was given which
items.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg

from dissensus.stats.agreement import LEAST_SHARED
from dissensus.stats.claims import t_quantile

_MOST_PAIRS_PER_RATING = 20
_TOLERANCE = 1e-5
_LEAST_DRAWS, _MOST_DRAWS = 16, 400
_SIMULATED_RATINGS = 10_000_000  # over all draws
_NOISE_PRIOR = 20  # an annotator's noise is shrunk towards the crowd's by this many ratings


class NormalEquations:
    """The normal equations of the annotator effects, once the item effects are eliminated.

    The arrays that it is given have an entry for each rating.
    """

    def __init__(
        self, item: np.ndarray, annotator: np.ndarray, annotators: int, weight: np.ndarray
    ) -> None:
        self.item, self.annotator, self.annotators = item, annotator, annotators
        self.weight = weight
        self.item_weight = np.maximum(np.bincount(item, weight), 1e-12)
        self.leverage = weight / self.item_weight[item]  # a rating's part in its item's mean
        self._rated = sparse.csr_array(
            (weight, (item, annotator)), (len(self.item_weight), annotators)
        )
        # Overlapping batches need thousands of steps, which are cheap with this matrix at hand.
        # Items with very many ratings would fill it, but they link everyone in a few steps.
        is_thin = (np.bincount(item).astype(float) ** 2).sum() <= _MOST_PAIRS_PER_RATING * len(item)
        self._co_rated = (
            self._rated.T @ (self._rated / self.item_weight[:, None]) if is_thin else None
        )

    def total(self, values: np.ndarray) -> np.ndarray:
        """Each annotator's sum of a value that is given for each rating."""
        return np.bincount(self.annotator, values, self.annotators)

    def deviations(self, values: np.ndarray) -> np.ndarray:
        """Each rating's value less the weighted mean of its item."""
        return values - np.bincount(self.item, self.leverage * values)[self.item]

    def gaps(self, values: np.ndarray) -> np.ndarray:
        """Each annotator's weighted sum of deviations, which is the equations' right side."""
        means = np.bincount(self.item, self.leverage * values)
        return self.total(self.weight * values) - means @ self._rated

    def solve(self, gaps: np.ndarray, ridge: np.ndarray | float = 0) -> np.ndarray:
        """The annotator effects for each column of `gaps`: (annotators, k) -> (annotators, k).

        All the columns are solved as one system, by conjugate gradients with Jacobi's
        preconditioner.
        """
        diagonal = (self.total(self.weight) + ridge + 1e-9)[:, None]

        def left_side(flat: np.ndarray) -> np.ndarray:
            effects = flat.reshape(gaps.shape)
            return (diagonal * effects - self._through_items(effects)).ravel()

        shape = gaps.size, gaps.size
        jacobi = sparse.diags_array(np.broadcast_to(1 / diagonal, gaps.shape).ravel())
        system = LinearOperator(shape, left_side, dtype=float)
        effects, _ = cg(
            system, gaps.ravel(), rtol=_TOLERANCE, atol=1e-9, maxiter=10 * self.annotators, M=jacobi
        )
        return effects.reshape(gaps.shape)

    def _through_items(self, effects: np.ndarray) -> np.ndarray:
        """For each annotator, the sum over their items of the mean effect of the item's raters."""
        if self._co_rated is not None:
            return self._co_rated @ effects
        return self._rated.T @ (self._rated @ effects / self.item_weight[:, None])

    def subsets(self) -> np.ndarray:
        """Number the sets of annotators that shared items link, from the largest down."""
        graph = sparse.block_array([[None, self._rated.T], [self._rated, None]])
        component = connected_components(graph, directed=False)[1][: self.annotators]
        largest_first = np.argsort(-np.bincount(component), kind="stable")
        return np.argsort(largest_first)[component]


class AnnotatorBias(NamedTuple):
    """An entry for each annotator, in levels. NaN stands for what cannot be told."""

    value: np.ndarray  # above the median annotator of their subset
    error: np.ndarray  # its standard error
    margin: np.ndarray  # half of its 95% interval
    simulated_errors: np.ndarray  # (annotators, draws); they show which errors go together
    subset: np.ndarray  # annotators whom shared items link have the same number; 0 is the largest

    @classmethod
    def unknown(cls, annotators: int) -> "AnnotatorBias":
        """The leans of annotators of whom none can be told."""
        nothing = np.full(annotators, np.nan)
        return cls(nothing, nothing, nothing, np.zeros((annotators, 2)), np.zeros(annotators, int))


def fit_annotator_bias(
    item: np.ndarray, annotator: np.ndarray, level: np.ndarray, weight: np.ndarray
) -> AnnotatorBias:
    """Each annotator's lean, from ratings of items that have at least two.

    `weight` has an entry for each annotator, and says how much they count as a yardstick for the
    others. The errors come from a parametric bootstrap: noise alone is simulated, and fitted as the
    ratings were. So they hold the doubt about the others' leans too, which is large between teams
    that share few items.
    """
    order = np.argsort(item.astype(np.int64) * len(weight) + annotator)  # whatever the rows' order
    item, annotator, level = item[order], annotator[order], level[order].astype(float)
    design = NormalEquations(item, annotator, len(weight), weight[annotator])
    effects = design.solve(design.gaps(level)[:, None])[:, 0]
    subset, shared = design.subsets(), design.total(np.ones(len(item)))
    noise_sd = _noise_sd(design, level - effects[annotator], rank=len(weight) - subset.max() - 1)

    rng = np.random.default_rng(0)
    draws = int(np.clip(_SIMULATED_RATINGS // len(item), _LEAST_DRAWS, _MOST_DRAWS))
    own_sd = noise_sd[annotator]
    noise_gaps = [design.gaps(own_sd * rng.standard_normal(len(item))) for _ in range(draws)]
    errors = design.solve(np.column_stack(noise_gaps))

    judged = shared >= LEAST_SHARED
    for number in np.unique(subset[judged]):
        members = subset == number
        candidates = members & judged
        yardstick = candidates & (weight == weight[candidates].max())
        effects[members] -= np.median(effects[yardstick])
        errors[members] -= np.median(effects[yardstick, None] + errors[yardstick], axis=0)

    error = np.where(judged, np.sqrt((errors**2).mean(1)), np.nan)
    degrees = 1 / (1 / draws + 1 / (shared + _NOISE_PRIOR))
    value = np.where(judged, effects, np.nan)
    return AnnotatorBias(value, error, t_quantile(degrees) * error, errors, subset)


def _noise_sd(design: NormalEquations, without_leans: np.ndarray, rank: int) -> np.ndarray:
    """Each annotator's residual sd. `rank` is the number of leans that were fitted."""
    squares = design.total(design.deviations(without_leans) ** 2)
    degrees = design.total(1 - design.leverage)
    degrees *= max(1 - rank / degrees.sum(), 0.01)
    crowd = squares.sum() / degrees.sum()
    return np.sqrt((squares + _NOISE_PRIOR * crowd) / (degrees + _NOISE_PRIOR))


def shrunken_bias(
    item: np.ndarray, annotator: np.ndarray, level: np.ndarray, annotators: int
) -> np.ndarray:
    """The leans to correct ratings by: those of people with few ratings are pulled towards 0.

    The ridge is the variance of the noise over that of the leans, by a one-way analysis of
    variance. It fades for people with many ratings, or it would halve the gap between two teams
    that share few items.
    """
    design = NormalEquations(item, annotator, annotators, np.ones(len(item)))
    gaps, information = design.gaps(level), design.total(1 - design.leverage)
    compared = information > 1e-9
    if information.sum() <= compared.sum():
        return np.zeros(annotators)
    between = (gaps[compared] ** 2 / information[compared]).sum()
    within = max((design.deviations(level) ** 2).sum() - between, 0)
    noise_variance = within / (information.sum() - compared.sum())
    lean_variance = (between - compared.sum() * noise_variance) / information.sum()
    ridge = noise_variance / max(lean_variance, noise_variance / 1000, 1e-12)
    fading = (LEAST_SHARED / np.maximum(information, LEAST_SHARED)) ** 2
    return design.solve(gaps[:, None], ridge * fading)[:, 0]
