"""Opening a table of predictions or answers, and taking the part that goes with some ratings."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from dissensus.core.errors import InputError, listing, quoted
from dissensus.core.items import Items
from dissensus.core.scale import caseless
from dissensus.reading.detect.filters import kept_rows, reasons_to_leave_out
from dissensus.reading.formats import names
from dissensus.reading.formats.blocks import Block, Cells
from dissensus.reading.formats.frames import Frame
from dissensus.reading.formats.opening import open_table
from dissensus.reading.formats.table import Table, clean_id
from dissensus.reading.formats.totals import without_totals
from dissensus.reading.settings import Reading

# A filter on such a column chooses among people or among rounds, and not among the items.
_OF_RATERS = names.ANNOTATOR | names.PERSON | {"source", "status", "team", "round", "week", "batch"}
Where = Mapping[str, Sequence[str]]


@dataclass
class Narrowed(Table):
    """The rows of a table that `where` keeps. Ratings of the others are known to be left out."""

    whole: Table = field(kw_only=True)
    rows: np.ndarray = field(kw_only=True)


def open_other(
    source: Path | Frame,
    reading: Reading,
    answer_columns: Sequence[str] = (),
    other_columns: Sequence[str] = (),
) -> Table:
    """Open a table as the ratings were opened. The named columns may be paths into its records.

    A table with a row for each system is turned on its side.
    """
    keys = {key: getattr(reading, key) for key in ("encoding", "sheet", "records", "text", "item")}
    named = [*answer_columns, *other_columns, *reading.item_by, *reading.where]
    table = open_table(source, Reading(**keys, ignore=named, question_by=reading.question_by))
    if answer_columns and not any(map(table.matches, answer_columns)) and table.columns[0] == "id":
        rows = [cells for _, cells in table.block.rows()]
        if set(answer_columns) <= {cells[0] for cells in rows}:
            header, *turned = map(list, zip(table.columns, *rows, strict=True))
            return Table.of_rows(
                table.name, ["item", *header[1:]], lambda: enumerate(turned, 1), "item"
            )
    table = without_totals(table)
    if not len(table.block):
        raise InputError(f"{table.name} has a header and no rows. Export it again.")
    return table


def stacked_tables(tables: Sequence[Table]) -> Table:
    """Several days' tables as one, with their columns matched by name."""
    first = tables[0]
    for table in tables[1:]:
        if differing := set(table.columns) ^ set(first.columns):
            raise InputError(
                f"{table.name} and {first.name} differ in the columns "
                f"{listing(sorted(differing))}. Give only files with the same columns."
            )
    columns = [
        Cells.joined([table.block.cells[table.columns.index(name)] for table in tables])
        for name in first.columns
    ]
    block = Block(np.concatenate([table.block.places for table in tables]), columns)
    name = f"{first.name} to {Path(tables[-1].name).name}" if len(tables) > 1 else first.name
    return replace(first.holding(block), name=name)


def part_for(table: Table, reading: Reading, own_where: Mapping[str, Sequence[str]] = {}) -> Table:
    """The columns and rows that are about the ratings' question, and within `where`.

    `own_where` is for this table alone, and takes the place of the ratings' on the same column.
    """
    prefix = _prefix(reading)
    own = table.where_named(prefix.match) if prefix else []
    if prefix and own:
        bare = [prefix.sub("", n, count=1) if c in own else n for c, n in enumerate(table.columns)]
        table = replace(table, columns=bare, aliases={c: [table.columns[c]] for c in own})
    if reading.question_by and table.matches(reading.question_by):
        asked = Reading(question_by=reading.question_by, asked=reading.asked)
        table = table.holding(table.block.take(kept_rows(reasons_to_leave_out(table, asked))))
        if not len(table.block):
            raise InputError(
                f"{table.name} has no row for the question {quoted(reading.asked)}. Add its rows, "
                "or name the other questions with --question."
            )
    replaced = {table.find(name, "--answers-where") for name in own_where}
    where = {
        name: list(values)
        for name, values in reading.where.items()
        if (columns := table.matches(name)) and columns[0] not in replaced
    } | {name: list(values) for name, values in own_where.items()}
    unless = reading.unless if all(map(table.matches, reading.unless)) else {}
    rows = kept_rows(reasons_to_leave_out(table, Reading(where=where, unless=unless)))
    if isinstance(rows, slice):
        return table
    if not len(rows):
        held = [
            f"{quoted(name)} holds {listing(table.block.cells[table.find(name, '--where')].values)}"
            for name in where
        ]
        raise InputError(f"{table.name}: no row passes --where: {'; '.join(held)}. Correct it.")
    return Narrowed(**vars(table.holding(table.block.take(rows))), whole=table, rows=rows)


def _prefix(reading: Reading) -> re.Pattern[str] | None:
    """What starts the names of the columns that are about the reading's question."""
    return re.compile(f"{re.escape(reading.asked)}[_ ]", re.IGNORECASE) if reading.asked else None


def check_questions_are_named(table: Table, questions: Sequence[tuple[Reading, Items]]) -> None:
    """Refuse a table that would answer several questions about one item with the same cell."""
    seen: set[object] = set()
    for reading, items in questions:
        prefix = _prefix(reading)
        by_column = prefix and table.where_named(prefix.match)
        if by_column or (reading.question_by and table.matches(reading.question_by)):
            continue
        keys = set(items.fields if items.field_names else items.ids)
        if keys & seen:
            column = (
                f", add the column {quoted(reading.question_by)}" if reading.question_by else ""
            )
            raise InputError(
                f"{table.name} does not say which question it answers. Put {reading.asked}_ before "
                f"the columns for {quoted(reading.asked)} and so on{column}, or name one question "
                "with --question."
            )
        seen |= keys


def questions_in(table: Table, reading: Reading) -> list[str]:
    """The questions that are named, or else those that the table's rows have."""
    if reading.multi_label:  # one cell holds all the classes
        return []
    if reading.question or not reading.question_by:
        return reading.question
    typed = table.block.cells[table.find(reading.question_by, "--question-by")].distinct()[1]
    return sorted({caseless(name): name for name in map(clean_id, typed) if name}.values())


def check_filtered(table: Table, reading: Reading, *, matters: bool = True) -> None:
    """Refuse a table that `where` cannot narrow as it did the ratings, if that `matters`."""
    lacking = [
        name
        for name in reading.where
        if not table.matches(name) and name != reading.annotator
        if _OF_RATERS.isdisjoint(names.words(name))
    ]
    if lacking and matters:
        raise InputError(
            f"{table.name} has no column {listing(lacking)}, by which --where could choose among "
            "its rows. Add that column, or keep only the rows that apply in both files."
        )
