"""The items that a sample can be drawn from, and what the ratings so far say about them."""

from dataclasses import dataclass, field

import numpy as np

from dissensus.core.errors import InputError
from dissensus.core.scale import Level, Scale, number
from dissensus.judges.answers import group_codes
from dissensus.judges.estimate.estimate_inputs import EstimateInputs
from dissensus.judges.estimate.grouping import Grouping
from dissensus.judges.estimate.population import EstimateOptions
from dissensus.judges.estimate.quantities import Quantity, quantities
from dissensus.judges.estimate.withholding import LEAST_RATED
from dissensus.judges.join.checks import check_one_thing
from dissensus.judges.join.columns import id_columns, part_cells, row_ids
from dissensus.judges.join.copies import with_copies
from dissensus.judges.join.keys import Roles
from dissensus.judges.sample.size import Outlook
from dissensus.reading.formats.blocks import distinct_rows
from dissensus.reading.formats.table import Table
from dissensus.reading.settings import Reading


@dataclass(frozen=True)
class Candidates:
    """One question's items. The arrays have an entry for each, but for `owed`."""

    table: Table
    rows: np.ndarray  # the first of each item
    group: np.ndarray
    groups: list[str]
    is_rated: np.ndarray
    outlooks: list[Outlook]
    knows_scale: bool = True  # if not, margins are shares of the scale's length
    levels: tuple[Level, ...] = ()
    # The items that were drawn before, and were left blank or have changed since.
    owed: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    lapsed: int = 0
    annotators: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def unrated_candidates(
    table: Table, reading: Reading, options: EstimateOptions, texts: list[int]
) -> Candidates:
    """The items of a table of which nothing has been rated, told apart as the join will."""
    named = [table.find(name, "--by") for name in filter(None, [options.by])]
    named += [table.find(name, "--pair") for name in options.pair]
    answers = [table.find(name, "--answer") for name in options.answer]
    ids = [table.find(name, "--item") for name in reading.item] or id_columns(table, reading)
    if not (ids or texts):
        raise InputError(
            f"{table.name} has no column that is called like an id or a text, so ratings could not "
            "be joined to it. Name one with --item or --text."
        )
    key = [*([row_ids(table, ids)] if ids else []), *(table.block.cells[c] for c in texts)]
    subject, rows = distinct_rows([*key, *(part_cells(table, column) for column in named)])
    check_one_thing(table, subject, {*ids, *texts, *named, *answers}, has_text=bool(texts))
    if not ids and len(rows) < len(subject):
        rows = with_copies(table, subject, reading, Roles(answers)).first_rows
    group, groups = np.zeros(len(rows), int), list[str]()
    if options.by:
        group, groups = group_codes(table.block.cells[named[0]].take(rows))
    length = _scale_length(table, reading, answers)
    outlook = Outlook.cautious(len(groups) or 1, length or 1)
    levels = () if reading.bins else tuple(reading.scale or ())
    is_rated = np.zeros(len(rows), bool)
    return Candidates(table, rows, group, groups, is_rated, [outlook], bool(length), levels)


def _scale_length(table: Table, reading: Reading, answers: list[int]) -> float | None:
    """The length of the scale that is given, or else of the judges'. A share's is 1."""
    if reading.nominal or reading.multi_label:
        return 1
    if reading.scale:
        return quantities(Scale(tuple(reading.scale)), None, Reading())[0].length
    texts = {text.strip() for column in answers for text in table.block.cells[column].values} - {""}
    numbers = [value for value in map(number, texts) if value is not None and value >= 0]
    if numbers:
        return max(max(numbers) - min(*numbers, 1), 1)
    return 1 if len(texts) == 2 else None


def rated_candidates(inputs: EstimateInputs) -> Candidates:
    """The items of a table that has been joined with the ratings so far."""
    joined, population, grouping = inputs.joined, inputs.population, Grouping(inputs)
    has_mean = inputs.quantities[0].name in ("mean", "win_rate")
    wanted = inputs.quantities[:1] if has_mean else inputs.quantities
    if (grouping.is_chosen(wanted) & (grouping.owed == 0)).any():
        raise InputError(
            "The ratings so far are no random sample, and more would not mend that. Draw a new one "
            f"with `{inputs.advice.command('--size', str(LEAST_RATED), anew=True)}`, and use it "
            "alone."
        )
    return Candidates(
        table=joined.table,
        rows=joined.every.first_rows,
        group=grouping.design.group,
        groups=[] if inputs.options.pair else population.groups,
        is_rated=population.is_rated,
        outlooks=[outlook_of(grouping, quantity) for quantity in wanted],
        levels=() if joined.ratings.scores is not None else joined.ratings.items.scale.levels,
        owed=grouping.missing.owed,
        lapsed=joined.lapsed,
        annotators=joined.ratings.annotator.names,
        warnings=inputs.warnings,
    )


def outlook_of(grouping: Grouping, quantity: Quantity) -> Outlook:
    """What the ratings so far say of a quantity's error."""
    design = grouping.design
    if not len(design.rated):
        return Outlook.cautious(design.groups, quantity.length)
    rated = np.bincount(design.group, design.is_rated, design.groups)
    paired = bool(grouping.inputs.options.paired_by)
    return Outlook.of(grouping.estimate(quantity).both, rated, quantity.length, paired=paired)
