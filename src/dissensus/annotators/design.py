"""Who rated which item, and least squares on rating = item + annotator + noise.

Every item has a free effect of its own, so only ratings of the same item are ever compared, and it
does not matter who was given which items. Small designs need NumPy alone, as importing SciPy would
double the time of `inspect`.
"""

from typing import Any

import numpy as np

_MOST_DENSE_CELLS = 1_000_000
_MOST_PAIRS_PER_RATING = 20
_TOLERANCE = 1e-5


class Design:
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
        self._rated = self._matrix()
        # Overlapping batches need thousands of steps, which are cheap with this matrix at hand.
        # Items with very many ratings would fill it, but they link everyone in a few steps.
        is_thin = (np.bincount(item).astype(float) ** 2).sum() <= _MOST_PAIRS_PER_RATING * len(item)
        self._co_rated = (
            self._rated.T @ (self._rated / self.item_weight[:, None]) if is_thin else None
        )

    def _matrix(self) -> Any:
        """The weight of each annotator's rating of each item: (items, annotators)."""
        shape = len(self.item_weight), self.annotators
        if max(shape) * self.annotators <= _MOST_DENSE_CELLS:
            rated = np.zeros(shape)
            np.add.at(rated, (self.item, self.annotator), self.weight)
            return rated
        from scipy import sparse

        return sparse.csr_array((self.weight, (self.item, self.annotator)), shape)

    def total(self, values: np.ndarray) -> np.ndarray:
        """Each annotator's sum of a value that is given for each rating."""
        return np.bincount(self.annotator, values, self.annotators)

    def deviations(self, values: np.ndarray) -> np.ndarray:
        """Each rating's value less the weighted mean of its item."""
        return values - np.bincount(self.item, self.leverage * values)[self.item]

    def gaps(self, values: np.ndarray) -> np.ndarray:
        """Each annotator's weighted sum of deviations, which is the equations' right side."""
        return self.total(self.weight * self.deviations(values))

    def solve(self, gaps: np.ndarray, ridge: np.ndarray | float = 0) -> np.ndarray:
        """The annotator effects for each column of `gaps`, by conjugate gradients."""
        diagonal = (self.total(self.weight) + ridge + 1e-9)[:, None]
        effects, residual = np.zeros_like(gaps), gaps.copy()
        direction = residual / diagonal
        size = np.vdot(residual, direction)
        small_enough = _TOLERANCE**2 * size + 1e-18
        for _ in range(10 * self.annotators):
            if size <= small_enough:
                break
            change = diagonal * direction - self._through_items(direction)
            step = size / np.vdot(direction, change)
            effects += step * direction
            residual -= step * change
            size, last_size = np.vdot(residual, residual / diagonal), size
            direction = residual / diagonal + size / last_size * direction
        return effects

    def _through_items(self, effects: np.ndarray) -> np.ndarray:
        """For each annotator, the sum over their items of the mean effect of the item's raters."""
        if self._co_rated is not None:
            return self._co_rated @ effects
        return self._rated.T @ (self._rated @ effects / self.item_weight[:, None])

    def subsets(self) -> np.ndarray:
        """Number the sets of annotators that shared items link, from the largest down."""
        label = np.arange(
            self.annotators
        )  # the lowest annotator that each is known to be linked to
        while True:
            lowest = np.full(len(self.item_weight), self.annotators)
            np.minimum.at(lowest, self.item, label[self.annotator])
            lowered = label.copy()
            np.minimum.at(lowered, label[self.annotator], lowest[self.item])
            lowered = lowered[lowered]
            if np.array_equal(lowered, label):
                break
            label = lowered
        largest_first = np.argsort(-np.bincount(label), kind="stable")
        return np.argsort(largest_first)[label]
