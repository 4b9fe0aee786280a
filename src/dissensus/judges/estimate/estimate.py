"""What people would say of all the items, from a judge on all of them and people on a few."""

import numpy as np

from dissensus.core import limits
from dissensus.core.errors import InputError, quoted, suggestion
from dissensus.core.scale import caseless
from dissensus.judges.estimate.differences import Gaps, correlations, gaps_between, rank_intervals
from dissensus.judges.estimate.estimate_inputs import EstimateInputs
from dissensus.judges.estimate.grouping import Grouping
from dissensus.judges.estimate.population import Population
from dissensus.judges.estimate.prediction_powered import Means
from dissensus.judges.estimate.quantities import Quantity
from dissensus.judges.estimate.result import EstimateResult, GroupDifference, GroupEstimate
from dissensus.judges.estimate.withholding import Comparisons, reasons_for_groups
from dissensus.judges.measurements import Measurement
from dissensus.reading.formats.table import clean_id
from dissensus.stats.bootstrap import holm
from dissensus.stats.metrics import or_none

EVERY_PAIR = "all"  # as the value of `against`
_LEANS_TAKEN_OUT = (
    "the annotators were spread unevenly over the groups, so their leans are taken out"
)
_NOTHING = Measurement(None, None, None)


def estimate_population(inputs: EstimateInputs) -> EstimateResult:
    """Each group's estimate and rank for each quantity, and the differences that were asked for."""
    population, ratings = inputs.population, inputs.joined.ratings
    if (inputs.options.against or inputs.options.pair) and len(
        population.groups
    ) > limits.COMPARED_GROUPS:
        raise InputError(
            f"{len(population.groups):,} groups are past the limit of {limits.COMPARED_GROUPS:,} "
            "that can be compared. "
            "Check the column that names them."
        )
    result = EstimateResult(
        rows=[],
        gaps=[],
        warnings=inputs.warnings,
        positive=inputs.positive,
        dropped=dict(ratings.log.dropped),
        lapsed_items=inputs.joined.lapsed,
        unmatched_items=inputs.joined.unmatched,
        how_read=[
            *ratings.log.lines,
            f"{inputs.joined.table.name}: matched by {inputs.joined.matched_by}",
            *population.notes,
        ],
    )
    parts = [(Grouping(inputs), inputs.quantities)]
    if inputs.options.pair:
        parts = [
            (Grouping(inputs, sides=True), inputs.quantities[:1]),
            (parts[0][0], inputs.quantities[1:]),
        ]
    for grouping, wanted in parts:
        withheld = reasons_for_groups(grouping, wanted)
        for quantity in wanted:
            doubt = inputs.doubt_about_positive if quantity.name == "positive" else None
            _add_quantity(result, inputs, grouping, quantity, [own or doubt for own in withheld])
        if grouping.has_leans:
            result.how_read = [*result.how_read, _LEANS_TAKEN_OUT]
        given = np.array([reason is None for reason in withheld])
        if len(set(grouping.league[given])) > 1:
            result.warnings.append(
                "No chain of votes links all the systems. Win rates and ranks hold only within a "
                "league, and the column league says which."
            )
    return result


def _add_quantity(
    result: EstimateResult,
    inputs: EstimateInputs,
    grouping: Grouping,
    quantity: Quantity,
    withheld: list[str | None],
) -> None:
    """Add one quantity's row for each group, and its differences."""
    both, judge, people, is_unlinked = grouping.estimate(quantity)
    is_given = np.array([reason is None for reason in withheld])
    has_groups = grouping.names[0] is not None
    ranks = np.zeros((len(is_given), 3), int)
    if has_groups and len(is_given) <= limits.COMPARED_GROUPS:
        correlation, between = correlations(both), Comparisons(grouping, is_unlinked)
        for league in np.unique(grouping.league[is_given]):
            members = np.flatnonzero(is_given & (grouping.league == league))
            ranks[members] = rank_intervals(
                both, correlation, members, between.lacking, between.is_withheld
            )
        if inputs.options.against:
            one, other = compared(inputs.options.against, inputs.population.groups)
            gaps = gaps_between(both, correlation, one, other, between.lacking)
            reasons = [
                withheld[a] or withheld[b] or between.reason(a, b)
                for a, b in zip(one, other, strict=True)
            ]
            result.gaps += _differences(gaps, one, other, grouping, quantity, reasons)

    def figures(means: Means, k: int) -> Measurement:
        ends = means.value[k], means.low[k], means.high[k]
        return Measurement.of(*(quantity.start + quantity.length * end for end in ends))

    sizes, rated = _sizes(inputs.population, has_groups=has_groups)
    league_number = {
        league: k for k, league in enumerate(dict.fromkeys(grouping.league[is_given]), 1)
    }
    for k, name in enumerate(grouping.names):
        shown = figures(both, k) if is_given[k] else _NOTHING
        has_error = is_given[k] and both.variance[k] > 0
        rank, best, worst = (int(place) or None for place in ranks[k])
        result.rows.append(
            GroupEstimate(
                group=name,
                quantity=quantity.name,
                items=int(sizes[k]),
                rated=int(rated[k]),
                value=shown.value,
                low=shown.low,
                high=shown.high,
                withheld=withheld[k],
                corrected=bool(is_given[k]),
                rank=rank,
                rank_low=best,
                rank_high=worst,
                league=league_number[grouping.league[k]] if rank else None,
                worth=float(people.variance[k] / both.variance[k]) if has_error else None,
                to_halve=_to_halve(both, k, rated[k], sizes[k]) if has_error else None,
                judge_alone=figures(judge, k) if inputs.judges.share_the_scale else _NOTHING,
                people_alone=figures(people, k) if is_given[k] else _NOTHING,
            )
        )


def _sizes(population: Population, *, has_groups: bool) -> tuple[np.ndarray, np.ndarray]:
    """How many items each group has, and how many of them were rated."""
    sides = [population.group if has_groups else np.zeros_like(population.group)]
    if has_groups and population.opponent is not None:
        sides.append(population.opponent)
    group = np.concatenate(sides)
    return np.bincount(group), np.bincount(group, np.tile(population.is_rated, len(sides)))


def _to_halve(means: Means, k: int, rated: float, size: int) -> int | None:
    """About how many more rated items would halve a group's interval; None if all would not."""
    floor = means.least_variance[k]
    room = means.variance[k] / 4 - floor
    needed = rated * (means.variance[k] - floor) / room if room > 0 else np.inf
    return int(np.ceil(needed - rated)) if needed <= size else None


def compared(against: str, groups: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of the groups in each comparison: the one, and the other that it is set
    against."""
    folded, wanted = list(map(caseless, groups)), caseless(clean_id(against))
    if wanted in folded:
        others = np.delete(np.arange(len(groups)), folded.index(wanted))
        return others, np.full(len(others), folded.index(wanted))
    if wanted != EVERY_PAIR:
        raise InputError(
            f"--against {quoted(against)} is no group. {suggestion(against, [*groups, EVERY_PAIR])}"
        )
    earlier, later = np.triu_indices(len(groups), 1)
    return later, earlier


def _differences(
    gaps: Gaps,
    one: np.ndarray,
    other: np.ndarray,
    grouping: Grouping,
    quantity: Quantity,
    reasons: list[str | None],
) -> list[GroupDifference]:
    """A row for each comparison, with Holm's adjustment among those that no reason withholds."""
    value, low, high, p = np.where([reason is None for reason in reasons], gaps, np.nan)
    p_holm = holm(p)
    return [
        GroupDifference(
            group=str(grouping.names[one[k]]),
            against=str(grouping.names[other[k]]),
            quantity=quantity.name,
            value=or_none(quantity.length * value[k]),
            low=or_none(quantity.length * low[k]),
            high=or_none(quantity.length * high[k]),
            p=or_none(p[k]),
            p_holm=or_none(p_holm[k]),
            withheld=reason,
        )
        for k, reason in enumerate(reasons)
    ]
