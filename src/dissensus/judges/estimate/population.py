"""Every item of a table, rated or not, with its group and the way in which the sample was drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dissensus.core.errors import InputError, quoted
from dissensus.core.prediction_columns import is_predicted
from dissensus.core.scale import MANY_LEVELS, number
from dissensus.judges.answers import group_codes
from dissensus.judges.estimate.sampling import (
    is_mark_of_rated,
    looks_stratified,
    merged_clusters,
    pairs_in_clusters,
    without_negligible_strata,
)
from dissensus.judges.join.columns import part_cells
from dissensus.judges.join.joined import UNRATED, Joined
from dissensus.judges.other_tables import Where
from dissensus.reading.formats import names
from dissensus.reading.formats.blocks import Cells
from dissensus.reading.formats.table import Table
from dissensus.reading.settings import Reading


@dataclass(frozen=True)
class EstimateOptions:
    """The columns of the table that `estimate` uses, by name; and its rows."""

    answer: Sequence[str] = ()
    probability: str | None = None
    by: str | None = None
    against: str | None = None  # a group, or "all"
    paired_by: str | None = None
    pair: Sequence[str] = ()
    strata: str | None = None
    answers_where: Where = field(default_factory=dict)
    # The ratings' files and folders, and the table, as the user named them.
    sources: Sequence[str] = ()
    table: str = ""

    @property
    def other_columns(self) -> list[str]:
        """All that are named, but for the answers."""
        single = filter(None, [self.probability, self.by, self.paired_by, self.strata])
        return [*single, *self.pair, *self.answers_where]

    def check(self) -> None:
        """Refuse options that do not go together."""
        if self.answer and self.probability:
            raise InputError("--answer and --probability each name the judge's column. Keep one.")
        if self.pair and (len(self.pair) != 2 or self.by):
            raise InputError("--pair takes two columns, which name the systems, and no --by.")
        if self.against and not (self.by or self.pair):
            raise InputError("--against names a group. Name the groups' column with --by.")
        if self.paired_by and not (self.by or self.pair):
            raise InputError("--paired-by is what groups share. Name the groups' column with --by.")


@dataclass(frozen=True)
class Population:
    """The arrays have an entry for each item."""

    rated_as: np.ndarray  # its place among the rated items, or UNRATED
    group: np.ndarray
    groups: list[str]  # empty, if there are none
    opponent: np.ndarray | None  # in pairwise votes, the group that `group` is set against
    cluster: np.ndarray  # items that share it were drawn together, or err together
    clusters_are_known: bool  # for the items that nobody rated, too
    stratum: np.ndarray
    strata: str | None  # the name of their column
    stratum_cells: Cells | None  # each item's cell in it
    prompts: list[np.ndarray]  # codes of what the groups share, or may share
    notes: list[str]  # what was found about the sample

    @property
    def is_rated(self) -> np.ndarray:
        """Whether people rated each item."""
        return self.rated_as != UNRATED


def read_population(
    joined: Joined, reading: Reading, options: EstimateOptions, values: Sequence[int]
) -> Population:
    """The table's items. `values` are the columns of the judges' answers."""
    table, rated_as = joined.table, joined.rated_as
    is_rated, rows = rated_as != UNRATED, joined.every.first_rows

    def cells(column: int) -> Cells:
        return table.block.cells[column].take(rows)

    def codes(column: int) -> np.ndarray:
        return part_cells(table, column).take(rows).distinct()[0]

    group, opponent, groups = np.zeros(len(rows), int), None, list[str]()
    named = [table.find(name, "--pair") for name in options.pair]
    if named:
        both, groups = group_codes(Cells.joined(list(map(cells, named))))
        group, opponent = np.split(both, 2)
    elif options.by:
        named = [table.find(options.by, "--by")]
        group, groups = group_codes(cells(named[0]))

    shared = [table.find(options.paired_by, "--paired-by")] if options.paired_by else []
    shared += table.matches(reading.group) if reading.group else []
    strata = [table.find(options.strata, "--strata")] if options.strata else []
    others = {
        column: coded
        for column in _telling_columns(joined, {*values, *named, *shared, *strata})
        if 0 < (coded := codes(column)).max() < len(rows) - 1
        and (names.is_part(table.columns[column]) or not is_mark_of_rated(coded, is_rated))
    }
    prompts = [codes(shared[0])] if options.paired_by else []
    prompts = prompts or [own for c, own in others.items() if _may_be_prompt(table.columns[c])]
    notes = []
    pairs = {
        column: pairs_in_clusters(coded, is_rated)
        for column, coded in others.items()
        if not names.is_annotator(table.columns[column], names.SYSTEMS)
        and not _is_score(table, column, coded)
    }
    if any(pairs.values()):
        shared.append(found := max(pairs, key=pairs.__getitem__))
        notes.append(
            f"people rated whole clusters of {quoted(table.columns[found])}, which the intervals "
            "allow for"
        )
    elif not strata:
        strata = [
            c
            for c, coded in others.items()
            if looks_stratified(coded, is_rated, group * (opponent is None))
        ]
        strata = sorted(strata, key=lambda column: not names.is_part(table.columns[column]))[:1]
        notes += [
            f"the values of {quoted(table.columns[c])} were sampled at different rates, so they "
            "are strata"
            for c in strata
        ]

    # Among the rated items, the ratings' own groups count too.
    of_ratings = np.arange(len(rows))
    of_ratings[is_rated] = len(rows) + joined.ratings.items.group_codes[rated_as[is_rated]]
    stratum = np.zeros(len(rows), int)
    if strata:
        stratum = without_negligible_strata(codes(strata[0]), is_rated, group * (opponent is None))
    return Population(
        rated_as=rated_as,
        group=group,
        groups=groups,
        opponent=opponent,
        cluster=merged_clusters([of_ratings, *map(codes, shared)]),
        clusters_are_known=bool(shared) or not reading.group,
        stratum=stratum,
        strata=table.columns[strata[0]] if strata else None,
        stratum_cells=cells(strata[0]) if strata else None,
        prompts=prompts,
        notes=notes,
    )


def _may_be_prompt(name: str) -> bool:
    return names.is_item(name) or (names.is_prompt(name) and not names.is_verdict(name))


def _telling_columns(joined: Joined, used: set[int]) -> list[int]:
    """The columns that could show how the sample was drawn."""
    is_copied = joined.subjects < len(joined.every.first_rows)  # it is unknown which copy was rated
    return [
        column
        for column, name in enumerate(joined.table.columns)
        if column not in used
        and np.bincount(joined.table.block.cells[column].codes).max() > 1
        and not is_predicted(name, [""])
        and not (is_copied and column in joined.key_columns)
    ]


def _is_score(table: Table, column: int, codes: np.ndarray) -> bool:
    """Whether a column holds a few numbers, as another judge's does. Those are no clusters."""
    return codes.max() <= MANY_LEVELS and number(table.block.cells[column][0]) is not None
