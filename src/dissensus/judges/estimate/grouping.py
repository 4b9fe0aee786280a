"""Estimates in each group of the items."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dissensus.core import limits
from dissensus.judges.estimate.estimate_inputs import EstimateInputs
from dissensus.judges.estimate.leans import MOST_DOUBT, Raters
from dissensus.judges.estimate.missing import Missing
from dissensus.judges.estimate.population import Population
from dissensus.judges.estimate.prediction_powered import Design, Means, pooled_judges
from dissensus.judges.estimate.quantities import Quantity, people_figures, rating_figures
from dissensus.judges.estimate.reversed_scales import check_direction
from dissensus.judges.estimate.sampling import unlike_random
from dissensus.judges.estimate.win_rates import Ties, against_all, leagues, meetings
from dissensus.judges.join.joined import UNRATED

_QUANTITIES_CHECKED = 12  # of many classes, the first stand for the rest


class Estimated(NamedTuple):
    """One quantity in each group: the estimate, and each side's own figure."""

    both: Means
    judge: Means
    people: Means
    is_unlinked: np.ndarray | None = None  # whether too little links each two groups' raters


class Grouping:
    """The items in their groups. With `sides`, a vote is an item for each of its two systems."""

    def __init__(self, inputs: EstimateInputs, *, sides: bool = False) -> None:
        self.inputs, self.sides = inputs, sides
        population = inputs.population
        self.rows = np.arange(
            len(population.group)
        )  # the population's item, for each of the design's
        self.names: Sequence[str | None] = population.groups or [None]
        group, self._met = population.group, None
        if sides and population.opponent is not None:
            self.rows = _votes_between_rated(population)
            first, second = population.group[self.rows], population.opponent[self.rows]
            self._met = meetings(first, second, len(self.names))
            group, self.rows = np.append(first, second), np.tile(self.rows, 2)
        elif population.opponent is not None:
            group, self.names = np.zeros_like(group), [None]
        self._rated_as = population.rated_as[self.rows]
        self._cluster = population.cluster[self.rows]
        self.design = Design(
            self._rated_as != UNRATED,
            group,
            len(self.names),
            self._cluster,
            population.stratum[self.rows],
        )
        self.league = np.zeros(len(self.names), int) if self._met is None else leagues(self._met)
        self._of_answered: Design | None = None

        self.missing = Missing(inputs.joined, population)
        of_items = [population.group * (len(self.names) > 1)]
        of_items += [population.opponent] if sides and population.opponent is not None else []
        self.skew = self.missing.skew(of_items, len(self.names))
        self.raters = None
        if population.opponent is None and len(self.design.rated):
            self.raters = Raters(inputs.joined.ratings, self._rated_as, self.design)
        is_compared = len(self.names) <= limits.COMPARED_GROUPS
        self.has_leans = bool(self.raters and is_compared and self.raters.are_uneven())

    def _for_each_side(self, figures: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Figures as each side saw them: the second system wins what the first does not."""
        return np.where(rows >= len(self.rows) / 2, 1 - figures, figures) if self.sides else figures

    def _judged(self, quantity: Quantity) -> list[np.ndarray]:
        rows = np.arange(len(self.rows))
        return [
            self._for_each_side(x[self.rows], rows) for x in self.inputs.judges.figures(quantity)
        ]

    def estimate(self, quantity: Quantity) -> Estimated:
        """The quantity in each group."""
        design, judged = self.design, self._judged(quantity)
        y = people_figures(self.inputs.joined.ratings, quantity)[self._rated_as[design.rated]]
        y = self._for_each_side(y, design.rated)

        x, ratings = pooled_judges(judged, y, design), self.inputs.joined.ratings
        if self.raters and quantity is self.inputs.quantities[0] and ratings.items.scale.ordered:
            check_direction(self.raters, rating_figures(ratings, quantity), x[design.rated])
        leans = None
        if self.raters and self.has_leans:
            centred = design.centred(x)[0][design.rated]
            leans = self.raters.correction(rating_figures(ratings, quantity), centred)
            y = y - leans.of_items

        both, people = design.means(x, y, quantity.step), design.means(np.zeros(len(x)), y)
        judge, is_unlinked = self._judges_alone(_mean_of_known(judged)), None
        if leans:
            both, people = (means.with_more_doubt(leans.covariance) for means in (both, people))
            own = np.diag(leans.covariance)
            is_unlinked = own[:, None] + own - 2 * leans.covariance > MOST_DOUBT**2
        if self._met is not None:
            of_people, of_judge = self._ties()
            both, people = (against_all(means, self._met, of_people) for means in (both, people))
            judge = against_all(judge, self._met, of_judge)
        return Estimated(both.skewed_by(self.skew), judge, people.skewed_by(self.skew), is_unlinked)

    def _ties(self) -> list[Ties]:
        """Between each two systems, the people's ties and the judges'."""
        quantity = next(own for own in self.inputs.quantities if own.name == "share:tie")
        votes = len(self.rows) // 2
        first, second = self.design.group[:votes], self.design.group[votes:]
        of_rated = np.append(people_figures(self.inputs.joined.ratings, quantity), np.nan)
        of_judges = _mean_of_known(self.inputs.judges.figures(quantity))
        return [
            Ties(
                meetings(first, second, len(self.names), np.nan_to_num(tied)),
                meetings(first, second, len(self.names), ~np.isnan(tied)),
            )
            for tied in (of_rated[self._rated_as[:votes]], of_judges[self.rows[:votes]])
        ]

    def _judges_alone(self, x: np.ndarray) -> Means:
        """The judges' own mean. Its design is kept, as each class has the same answered items."""
        is_answered, design = ~np.isnan(x), self._of_answered
        if design is None or not np.array_equal(design.is_rated, is_answered):
            design = Design(is_answered, self.design.group, self.design.groups, self._cluster)
            self._of_answered = design
        return design.means(np.zeros(len(x)), x[is_answered])

    def is_chosen(self, quantities: Sequence[Quantity]) -> np.ndarray:
        """Whether the judge's answers show that each group's rated items are no random sample."""
        is_chosen = np.zeros(self.design.groups, bool)
        checked = quantities[:_QUANTITIES_CHECKED] if len(self.design.group) else []
        are_known = self.inputs.population.clusters_are_known
        for quantity in checked:
            x = _mean_of_known(self._judged(quantity))
            is_chosen |= unlike_random(
                x, self.design, tests=len(checked), clusters_are_known=are_known
            )
        return is_chosen

    @property
    def owed(self) -> np.ndarray:
        """How many of each group's drawn items were left blank or have changed."""
        is_owed = np.isin(self.rows, self.missing.owed)
        return np.bincount(self.design.group[is_owed], minlength=self.design.groups)


def _mean_of_known(figures: Sequence[np.ndarray]) -> np.ndarray:
    known = np.sum([~np.isnan(x) for x in figures], axis=0)
    return np.nansum(figures, axis=0) / np.where(known, known, np.nan)


def _votes_between_rated(population: Population) -> np.ndarray:
    """The votes between two different systems that both have enough rated votes for an interval."""
    first, second, systems = population.group, population.opponent, len(population.groups)
    assert second is not None
    is_kept = first != second
    while True:
        rated = np.flatnonzero(is_kept & population.is_rated)
        sides = np.unique(
            [np.append(first[rated], second[rated]), np.tile(population.cluster[rated], 2)], axis=1
        )
        has_enough = np.bincount(sides[0], minlength=systems) > 1
        is_still_kept = is_kept & has_enough[first] & has_enough[second]
        if is_still_kept.sum() == is_kept.sum():
            return np.flatnonzero(is_kept)
        is_kept = is_still_kept
