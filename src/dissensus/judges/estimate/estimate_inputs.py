"""Reading all that an estimate rests on: the join, the judges' answers and the sample's design."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from dissensus.core.errors import InputError, counted, quoted
from dissensus.core.items import Ratings
from dissensus.core.scale import Level, Scale
from dissensus.judges.answers import ParsedColumn, commonest, parse_answers, system_columns
from dissensus.judges.estimate.advice import SampleAdvice
from dissensus.judges.estimate.population import EstimateOptions, Population, read_population
from dissensus.judges.estimate.quantities import Judges, Quantity, quantities
from dissensus.judges.join.joined import Fate, Joined, join
from dissensus.judges.join.keys import Roles
from dissensus.judges.other_tables import check_filtered
from dissensus.judges.probabilities import (
    columns_of_levels,
    probability_columns,
    read_probabilities,
)
from dissensus.reading.assemble.votes import VOTES, votes_of_levels
from dissensus.reading.formats.table import Table, clean_id
from dissensus.reading.settings import Dataset


@dataclass(frozen=True)
class EstimateInputs:
    """All that an estimate rests on."""

    joined: Joined
    population: Population
    judges: Judges
    quantities: list[Quantity]
    options: EstimateOptions
    positive: list[Level]
    doubt_about_positive: str | None  # why it is unknown which levels those are
    advice: SampleAdvice
    warnings: list[str]


def read_estimate_inputs(
    table: Table,
    ratings: Ratings,
    dataset: Dataset,
    options: EstimateOptions,
    *,
    for_sample: bool = False,
) -> EstimateInputs:
    """Join the table with ratings that were read by row, and read its judges' answers.

    A sample needs no judge, and all the ratings so far may have lapsed.
    """
    reading, scale = dataset.reading, ratings.items.scale
    cut = None if options.pair else scale.cut(dataset.positive_from)
    if options.pair and not (
        reading.scale or any(isinstance(level, str) for level in scale.levels)
    ):
        raise InputError(
            f"--pair: which of the votes {scale} is for the first system is unknown. Give them "
            "with --scale, from the first's win to the second's."
        )
    named = system_columns(table, options.answer, ratings, reading)
    columns, is_binary, q = list(named.values()), False, None
    if not named and (not for_sample or columns_of_levels(table)):
        columns, is_binary = probability_columns(table, ratings.items, cut, options.probability)
        q = read_probabilities(table, columns, binary=is_binary)
    joined = join(
        table, ratings, reading, Roles(columns, options.by, options.pair), may_lapse=for_sample
    )
    check_filtered(table, reading, matters=_has_rows_outside_where(joined))
    if q is not None and options.pair:
        q = q @ np.eye(len(VOTES))[votes_of_levels(scale)]
        q[joined.is_turned] = q[joined.is_turned, ::-1]
    answers = {
        name: parse_answers(joined, column, reading, scale) for name, column in named.items()
    }
    judges = Judges(joined, list(answers.values()), q, is_binary=is_binary)
    population = read_population(joined, reading, options, columns)
    return EstimateInputs(
        joined=joined,
        population=population,
        judges=judges,
        quantities=list(
            filter(judges.can_tell, quantities(joined.ratings.items.scale, cut, reading))
        ),
        options=options,
        positive=list(scale.levels[cut:]) if cut else [],
        doubt_about_positive=_doubt_about_positive(scale, dataset, answers.values()),
        advice=SampleAdvice(joined, dataset, options, columns),
        warnings=[
            *joined.ratings.log.warnings,
            *table.warnings,
            *_warnings(joined, population, answers),
        ],
    )


def _has_rows_outside_where(joined: Joined) -> bool:
    """Whether the table has items of which `where` left out all the ratings."""
    left_out = joined.ratings.rows.left_out if joined.ratings.rows else set()
    columns = (joined.table.block.cells[column] for column in joined.key_columns[:1])
    return bool(left_out) and any(
        not left_out.isdisjoint(map(clean_id, cells.distinct()[1])) for cells in columns
    )


def _doubt_about_positive(
    scale: Scale, dataset: Dataset, answers: Iterable[ParsedColumn]
) -> str | None:
    """A reason, if a judge uses a level beyond an inferred scale that would move its middle."""
    if dataset.scale or dataset.bins or dataset.positive_from is not None or not scale.ordered:
        return None
    if len(scale) < 3 or not all(isinstance(level, int) for level in scale.levels):
        return None
    lowest, highest = int(min(scale.values)), int(max(scale.values))
    for numbers in (column.numbers[~np.isnan(column.numbers)] for column in answers):
        low, high = numbers.min(initial=lowest), numbers.max(initial=highest)
        is_near = lowest - low in (0, 1) and high - highest in (0, 1)
        if is_near and (low + high + 1) // 2 != (lowest + highest + 1) // 2:
            return (
                f"People used the levels {lowest} to {highest} and the judge {low:g} to {high:g}, "
                "so it is unknown which are positive. Give the scale with --scale."
            )
    return None


def _groups_have_own_rounds(joined: Joined, population: Population) -> bool:
    """Whether there are several rounds of ratings, and none of them has every rated group."""
    group = np.zeros(joined.subjects, int)
    group[joined.every.subject[joined.every.first_rows]] = population.group
    is_rated = joined.drawn.fate == Fate.RATED
    rounds, groups = np.unique(
        [joined.drawn.round[is_rated], group[joined.drawn.subject[is_rated]]], axis=1
    )
    return population.opponent is None and np.bincount(rounds).max() < len(set(groups))


def _warnings(
    joined: Joined, population: Population, answers: dict[str, ParsedColumn]
) -> Iterator[str]:
    """Warn of answers and ratings that go unused, and of one person who gave most ratings."""
    for name, column in answers.items():
        if unanswered := (column.answers.level < 0).sum():
            examples = f" ({commonest(column.strays)})" if column.strays else ""
            yield (
                f"{quoted(name)} has no answer on the scale in {counted(unanswered, 'row')}"
                f"{examples}. Those items still count, without its help."
            )
    ratings = joined.ratings
    if joined.unmatched:
        items = counted(joined.unmatched, "rated item")
        yield f"{joined.table.name} has no row for {items}, so they are not used."
    yield from joined.warnings
    used = ratings.annotator.codes[joined.matched[ratings.item]]
    if (used < 0).any() and _groups_have_own_rounds(joined, population):
        yield (
            "The groups were rated in different rounds, and the ratings do not say by whom, so "
            "they count as one person's. If other people rated, fill in a column annotator."
        )
    given = np.bincount(used[used >= 0], minlength=1)
    if given.max() > len(used) / 2:
        yield (
            f"{quoted(ratings.annotator.names[given.argmax()])} gave {given.max() / len(used):.0%} "
            "of the ratings, so the estimates are mostly of that person's view, and other people's "
            "may lie outside the intervals. Spread the items over several annotators."
        )
