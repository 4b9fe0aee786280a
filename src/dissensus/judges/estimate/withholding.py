"""The reasons for which a group gets no estimate, and two groups no difference."""

from collections.abc import Sequence

import numpy as np

from dissensus.core.errors import listing, quoted
from dissensus.judges.estimate.advice import with_commas
from dissensus.judges.estimate.grouping import Grouping
from dissensus.judges.estimate.quantities import Quantity

LEAST_RATED = 30  # items that the advice asks for, where a group has none that serve
_MOST_SKEW = 0.2  # of a group's rated items, that may stand in for items whose text has changed


def reasons_for_groups(grouping: Grouping, quantities: Sequence[Quantity]) -> list[str | None]:
    """For each group, why it can have no estimate; or None."""
    design, inputs = grouping.design, grouping.inputs
    is_unrated_cell, is_chosen = design.cell_rated == 0, grouping.is_chosen(quantities)
    causes = {
        "stratum": (design.size > 0)
        & (np.bincount(design.group_of_cell, is_unrated_cell, design.groups) > 0),
        "none": design.size == 0,
        "one": design.size <= 1,
        "owed": (grouping.skew > _MOST_SKEW) | (is_chosen & (grouping.owed > 0)),
        "chosen": is_chosen,
    }
    found = np.select(list(causes.values()), list(causes), "")

    def worded(cause: str) -> str:
        is_meant = found == cause
        names = [str(grouping.names[k]) for k in np.flatnonzero(is_meant).tolist()]
        only = {inputs.options.by: [] if is_meant.all() else names}
        if cause == "stratum" and (cells := inputs.population.stratum_cells):
            items = np.flatnonzero(is_unrated_cell[design.cell] & is_meant[design.group])
            only[inputs.population.strata] = cells.take(grouping.rows[items]).distinct()[1]
        size = grouping.owed[is_meant].max() if cause == "owed" else 0
        amount = "--size", str(size or LEAST_RATED)
        command = inputs.advice.command(*amount, only=only, anew=cause == "chosen")
        return {
            "stratum": "Nobody rated the items of some values of "
            f"{quoted(inputs.population.strata)}. Draw from those with",
            "none": "No item was rated. Draw some with",
            "one": "Only one item or cluster was rated. Draw more with",
            "owed": "Some drawn items have changed or were left blank, and those may be its worst: "
            "the rest are no random sample. Have them rated, with",
            "chosen": "The rated items are no random sample: the judge's answers on them differ "
            "from the others' by more than chance allows. If they were drawn at random within each "
            "value of a column, name it with --strata. If not, use only items that are drawn with",
        }[cause] + f" `{command}`."

    words = {cause: worded(cause) for cause in set(found) - {""}}
    reasons = [words.get(cause) for cause in found]
    if grouping.sides:  # a win rate rests on the other systems' too
        shared = {
            grouping.league[k]: words[found[k]]
            for k in np.flatnonzero((found != "") & (design.size > 1))
        }
        reasons = [
            own or shared.get(league) for own, league in zip(reasons, grouping.league, strict=True)
        ]
    return reasons


class Comparisons:
    """What stands in the way of comparing each two groups. Each array is (groups, groups)."""

    def __init__(self, grouping: Grouping, is_unlinked: np.ndarray | None) -> None:
        self._grouping, groups = grouping, len(grouping.names)
        nothing = np.zeros((groups, groups), bool)
        self._is_unlinked = nothing if is_unlinked is None else is_unlinked
        self._skips, self._is_unrated = nothing, nothing
        self.lacking = np.zeros(
            (groups, groups)
        )  # the share of the items that one lacks beyond the other
        if not grouping.sides:
            skipped, unrated = grouping.missing.skipped, grouping.missing.unrated
            self._skips, self._is_unrated = skipped.is_clear, unrated.is_clear
            self.lacking = np.minimum(skipped.share + unrated.share, 1)
        lacks_more = self._skips | self._is_unrated
        is_apart = grouping.league[:, None] != grouping.league
        self.is_withheld = lacks_more | lacks_more.T | self._is_unlinked | is_apart

    def reason(self, one: int, other: int) -> str | None:
        """Why the difference between two groups is withheld, if it is."""
        grouping = self._grouping
        if not self.is_withheld[one, other]:
            return None
        for first, second in ((one, other), (other, one)):
            lacks, has = quoted(grouping.names[first]), quoted(grouping.names[second])
            if self._skips[first, second]:
                return (
                    f"{lacks} has no output for prompts that {has} has, and those may be its "
                    "worst. Give each a row, with an empty output if there is none, and have it "
                    "rated. If they were never meant to be run, take them out for both."
                )
            if self._is_unrated[first, second]:
                return (
                    f"Far more of the drawn items of {lacks} than of {has} were left blank or have "
                    "no row, and those may be its worst. Give each a row and a rating, which is "
                    "the worst level if there is nothing to rate."
                )
        if not (self._is_unlinked[one, other] and grouping.raters):
            return "No chain of votes links the two systems."
        people = list(dict.fromkeys(grouping.raters.main(one) + grouping.raters.main(other)))
        names = [str(grouping.names[k]) for k in (one, other)]
        command = grouping.inputs.advice.command(
            "--size",
            str(LEAST_RATED),
            *(["--assign", with_commas(people)] if people else []),
            only={grouping.inputs.options.by: names if len(grouping.names) > 2 else []},
        )
        return (
            f"Different people rated {listing(names)}, and too little shows how far they lean "
            f"apart. Have the same people rate some of each, with `{command}`."
        )
