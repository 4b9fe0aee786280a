"""How many rated items make each group's interval as narrow as is wanted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dissensus.core.errors import InputError, quoted
from dissensus.judges.estimate.differences import correlations
from dissensus.judges.estimate.prediction_powered import Means, wilson

_LEAST_PILOT = 10  # rated items, below which their spread says little


class Outlook(NamedTuple):
    """What is known of one quantity's error in each group, from the ratings so far."""

    value: np.ndarray
    least_variance: np.ndarray  # that no rating removes
    per_rating: np.ndarray  # a variance that falls with the number of rated items
    per_square: np.ndarray  # one that falls with its square
    length: float  # of the scale
    correlation: np.ndarray | None = None  # of the groups' errors, where they share prompts

    @classmethod
    def cautious(cls, groups: int, length: float) -> "Outlook":
        """The worst case: half of the items at each end of the scale, and a useless judge."""
        return cls(
            np.full(groups, 0.5), np.zeros(groups), np.full(groups, 0.25), np.zeros(groups), length
        )

    @classmethod
    def of(cls, means: Means, rated: np.ndarray, length: float, *, paired: bool) -> "Outlook":
        """From an estimate. A group with few rated items is taken to be like the hardest other."""
        by_ratings = np.maximum(means.variance - means.least_variance - means.miss_variance, 0)
        found = (
            means.value,
            means.least_variance,
            by_ratings * rated,
            means.miss_variance * rated**2,
        )
        is_told = means.size >= _LEAST_PILOT
        if not is_told.any():
            return cls.cautious(len(rated), length)
        hardest = np.argmax(np.where(is_told, found[2], -1))
        value, least, per_rating, per_square = (
            np.where(is_told, own, own[hardest]) for own in found
        )
        correlation = (
            np.clip(correlations(means), 0, 0.99) * np.outer(is_told, is_told) if paired else None
        )
        return cls(value, least, per_rating, per_square, length, correlation)

    def margins(self, rated: np.ndarray) -> np.ndarray:
        """Half the width of each group's 95% interval, with so many rated items."""
        n = np.maximum(rated, 2).astype(float)
        low, high = wilson(
            self.value, self.least_variance + self.per_rating / n + self.per_square / n**2, n
        )
        return self.length * (high - low) / 2

    def margins_between(self, rated: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """The same for the difference of each group in `one` from that in `other`."""
        margins = self.margins(rated)
        rho = 0 if self.correlation is None else self.correlation[one, other]
        return np.sqrt(
            margins[one] ** 2 + margins[other] ** 2 - 2 * rho * margins[one] * margins[other]
        )


class Aim(NamedTuple):
    """Whose intervals are to be narrow: each group's own, or those of the `pairs`' differences."""

    outlooks: Sequence[Outlook]
    pairs: tuple[np.ndarray, np.ndarray] | None = None

    def margins(self, rated: np.ndarray) -> np.ndarray:
        """The widest margin in which each group has a part, with so many rated items."""
        if self.pairs is None:
            return np.max([outlook.margins(rated) for outlook in self.outlooks], axis=0)
        between = np.max([own.margins_between(rated, *self.pairs) for own in self.outlooks], axis=0)
        widest = np.zeros(len(rated))
        for side in self.pairs:
            np.maximum.at(widest, side, between)
        return widest

    def rated_for(self, margin: float, rated: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """How many rated items each group needs in all. The margin must be within reach.

        All the groups are filled up to one level, and each stops once its margins are reached.
        """

        def filled(level: np.ndarray | int) -> np.ndarray:
            return np.clip(level, rated, sizes)

        # No group needs more than the level that serves them all. With the others at that level,
        # the group that is compared with all of them needs it too, and each other only its own.
        too_few, enough = -1, int(sizes.max())
        while enough - too_few > 1:
            middle = (too_few + enough) // 2
            is_enough = (self.margins(filled(middle)) <= margin).all()
            too_few, enough = (too_few, middle) if is_enough else (middle, enough)
        lows, highs = rated - 1, filled(enough)
        if self.pairs is not None:
            lows[self.pairs[1]] = highs[self.pairs[1]] - 1
        while (highs - lows > 1).any():
            middles = (lows + highs + 1) // 2
            are_enough = self.margins(middles) <= margin
            lows, highs = np.where(are_enough, lows, middles), np.where(are_enough, middles, highs)
        return highs

    def check_reach(self, margin: float, sizes: np.ndarray, groups: Sequence[str]) -> None:
        """Refuse a margin that rating every item would not give."""
        best = self.margins(sizes)
        if (best > margin).any():
            worst = int(best.argmax())
            whose = f" of {quoted(groups[worst])}" if groups else ""
            wider = float(f"{1.05 * best[worst]:.2g}")
            raise InputError(
                f"No number of ratings is likely to reach a margin of {margin:g}: with all "
                f"{sizes[worst]:,} items{whose} rated, it would be about {best[worst]:.2g}. Add "
                f"items, or pass --margin {wider:g}."
            )
