"""What can be estimated, and each item's figure for it: the judges', and the people's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dissensus.core.items import Ratings
from dissensus.core.prediction_columns import SEEN
from dissensus.core.scale import Scale, caseless
from dissensus.judges.answers import ParsedColumn
from dissensus.judges.join.joined import Joined
from dissensus.judges.join.pairs import TURNED
from dissensus.reading.assemble.votes import FIRST, SECOND, TIE, VOTES
from dissensus.reading.settings import Reading


class Quantity(NamedTuple):
    """A mean or a share. Figures run from 0 to 1, which stands for `start` to `start + length`."""

    name: str
    of_level: np.ndarray  # the figure that each level has
    start: float = 0
    length: float = 1

    @property
    def step(self) -> float:
        """The least by which two levels' figures differ."""
        return float(np.diff(np.unique(self.of_level)).min())


def quantities(scale: Scale, cut: int | None, reading: Reading) -> list[Quantity]:
    """A scale's mean or each class's share, and the positive share; or those of pairwise votes."""
    levels = np.arange(len(scale))
    if scale is VOTES:
        return [
            Quantity("win_rate", 1 - levels / SECOND),
            Quantity("share:first", 1.0 * (levels == FIRST)),
            Quantity("share:tie", 1.0 * (levels == TIE)),
        ]
    positive = [Quantity("positive", 1.0 * (levels >= cut))] if cut else []
    if not scale.ordered:
        return [
            Quantity(f"share:{name}", 1.0 * (levels == k)) for k, name in enumerate(scale.levels)
        ] + positive
    values = np.array(scale.values)
    margin = abs(values[1] - values[0]) / 2 if reading.bins else 0  # a bin is named by its middle
    start, length = values.min() - margin, np.ptp(values) + 2 * margin
    return [Quantity("mean", (values - start) / length, start, length), *positive]


def rating_figures(ratings: Ratings, quantity: Quantity) -> np.ndarray:
    """Each rating's figure."""
    level = ratings.level
    if quantity.name == "share:first" and TURNED in ratings.attributes:  # as people saw the pair
        level = np.where(ratings.attributes[TURNED].codes, SECOND - level, level)
    if quantity.name == "mean" and ratings.scores is not None:
        return (ratings.scores - quantity.start) / quantity.length
    return quantity.of_level[level]


def people_figures(ratings: Ratings, quantity: Quantity) -> np.ndarray:
    """Each rated item's mean figure."""
    figures, items = rating_figures(ratings, quantity), len(ratings.items)
    return np.bincount(ratings.item, figures, items) / np.maximum(
        np.bincount(ratings.item, minlength=items), 1
    )


class Judges:
    """The judges' answers or a model's probabilities, for every item of a table."""

    def __init__(
        self,
        joined: Joined,
        answers: Sequence[ParsedColumn],
        q: np.ndarray | None,
        *,
        is_binary: bool = False,
    ) -> None:
        self._joined, self._answers, self._q, self._is_binary = joined, answers, q, is_binary
        self._has_met = np.zeros(len(joined.table.block), bool)
        # A model fits the items that it has met too well, so it is taken to have no answer there.
        for column in joined.table.matches(SEEN):
            self._has_met = joined.table.block.cells[column].array(
                lambda side: caseless(side) in ("train", "validation"), bool
            )

    @property
    def share_the_scale(self) -> bool:
        """Whether the judges' own mean is a figure on the people's scale."""
        return not any(column.own_scale for column in self._answers)

    def can_tell(self, quantity: Quantity) -> bool:
        """Whether they bear on it. A yes/no classifier bears on the positive share alone."""
        return not self._is_binary or quantity.name == "positive"

    def figures(self, quantity: Quantity) -> list[np.ndarray]:
        """Each judge's figure for each item, as the mean over its subject's rows; or NaN."""
        by_row = [self._of_answers(column, quantity) for column in self._answers]
        if self._q is not None:
            by_row.append(self._q[:, 1] if self._is_binary else self._q @ quantity.of_level)
        every, by_item = self._joined.every, []
        for figure in by_row or [np.full(len(every.subject), np.nan)]:
            is_known = ~np.isnan(figure) & ~self._has_met
            known = np.bincount(every.subject, is_known)
            means = np.bincount(every.subject, np.where(is_known, figure, 0)) / np.where(
                known, known, np.nan
            )
            by_item.append(means[every.subject[every.first_rows]])
        return by_item

    def _of_answers(self, column: ParsedColumn, quantity: Quantity) -> np.ndarray:
        level, position = column.answers
        of_level, is_answered = quantity.of_level, level >= 0
        if quantity.name == "share:first":  # as the judge saw the pair
            level = np.where(self._joined.is_turned & is_answered, SECOND - level, level)
        if (
            quantity.name == "mean"
            and self._joined.ratings.scores is not None
            and not column.own_scale
        ):
            return np.where(
                is_answered, (column.numbers - quantity.start) / quantity.length, np.nan
            )
        if quantity.name == "mean" or column.own_scale:
            return np.interp(position, np.arange(len(of_level)), of_level)
        return np.where(is_answered, of_level[level * is_answered], np.nan)
