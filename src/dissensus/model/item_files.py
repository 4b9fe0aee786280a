"""A file of items to predict: which of its columns the model reads, and its rows one by one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from dissensus.core.errors import InputError, counted, listing, quoted
from dissensus.core.scale import caseless
from dissensus.core.storage import Record
from dissensus.model.record import ModelRecord
from dissensus.reading.detect.layout import text_columns
from dissensus.reading.detect.row_sample import Sample
from dissensus.reading.formats import names
from dissensus.reading.formats.blocks import Body, Row
from dissensus.reading.formats.matrices import Features
from dissensus.reading.formats.opening import open_table
from dissensus.reading.formats.table import Table
from dissensus.reading.formats.text_files import text_file
from dissensus.reading.settings import INPUT_KINDS, Reading

ROWS_AT_A_TIME = 1000
LISTED_ANNOTATORS = "annotators"  # the column in which LeWiDi names all who rate an item
_SAMPLED_ROWS = 300  # of a file that has more than those


class Layout(Record):
    """All that is to be known of a file before any of its rows is predicted."""

    name: str
    unit: str  # what its rows' places count
    columns: list[str]
    types: dict[str, str]  # of the columns that a Parquet file holds as other than text
    texts: list[int]  # the columns that the model reads
    numbers: list[int]
    annotator: int | None  # the column that names whom each row is for
    rows: int
    sample: list[Row]  # by which the batch as a whole is judged, if anything is promised
    how_read: list[str]


def open_items(
    models: Sequence[ModelRecord], file: Path, reading: Reading, annotator_column: str | None = None
) -> tuple[Layout, Iterator[Row]]:
    """The file's layout and its rows, for the models of its questions.

    It is read through once for the layout, so a row that is at fault shows before any work.
    """
    model, form = models[0], INPUT_KINDS[models[0].kind].form
    table = _numbered(file, len(Features([file]))) if form == "row" else _open(file, reading)
    who = table.find(annotator_column, "--annotator") if annotator_column else None
    if who is not None:
        table = _one_annotator_a_row(table, who, models)
    texts = _text_columns(table, reading, model.fields, are_texts=form == "text")
    numbers = [table.find(name, "the model's --numbers") for name in model.number_columns]
    rows, sample = _counted_and_sampled(table.body.rows())
    layout = Layout(
        name=table.name,
        unit=table.unit,
        columns=table.columns,
        types=table.types,
        texts=texts,
        numbers=numbers,
        annotator=who,
        rows=rows,
        sample=sample if any(own.has_promise for own in models) else [],
        how_read=[
            *(f"{file.name}: {note}" for note in table.notes),
            f"{model.kind}: {listing(table.titles(texts))}",
        ],
    )
    return layout, table.body.rows()


def _counted_and_sampled(rows: Iterator[Row]) -> tuple[int, list[Row]]:
    """The number of the rows; and all of them if they are few, or else a reservoir sample."""
    sample = list(islice(rows, ROWS_AT_A_TIME))
    count, rng = len(sample), np.random.default_rng(0)
    while chunk := list(islice(rows, ROWS_AT_A_TIME)):
        places = rng.integers(count + 1 + np.arange(len(chunk)))
        for row in np.flatnonzero(places < len(sample)):
            sample[places[row]] = chunk[row]
        count += len(chunk)
    if count > len(sample):
        sample = [sample[place] for place in rng.choice(len(sample), _SAMPLED_ROWS, False)]
    return count, sample


def _one_annotator_a_row(table: Table, column: int, models: Sequence[ModelRecord]) -> Table:
    """The table with a row for each name where a cell lists several, as in "Ann1,Ann2"."""
    effects = [model.personal for model in models]
    known = {caseless(name) for own in effects if own for name in own.annotators}

    is_of_lists = caseless(table.columns[column]) == LISTED_ANNOTATORS

    def listed(cell: str) -> list[str]:
        parts = [part.strip() for part in cell.split(",")]
        is_list = is_of_lists or not known.isdisjoint(map(caseless, parts))
        return list(dict.fromkeys(parts)) if is_list and caseless(cell) not in known else [cell]

    def rows() -> Iterator[Row]:
        for place, cells in table.body.rows():
            for name in listed(cells[column]):
                yield place, [*cells[:column], name, *cells[column + 1 :]]

    return replace(table, body=Body(len(table.columns), rows))


def _numbered(path: Path, rows: int) -> Table:
    return Table.of_rows(
        str(path), ["row"], lambda: ((row, [str(row)]) for row in range(rows)), "row"
    )


def _open(path: Path, reading: Reading) -> Table:
    if path.suffix.lower() != ".txt" or reading.text or reading.separator:
        return open_table(path, reading)
    file = text_file(path, reading.encoding)

    def rows() -> Iterator[Row]:
        return ((place, [line.rstrip("\r\n")]) for place, line in enumerate(file.lines(), 1))

    table = Table.of_rows(str(path), ["text"], rows)
    table.note(f"{file}, one text per line")
    return table


def _text_columns(
    table: Table, reading: Reading, wanted: list[str], *, are_texts: bool
) -> list[int]:
    if reading.text:
        columns = [table.find(name, "--text") for name in reading.text]
    elif len(table.columns) == 1:
        columns, (name,) = [0], table.columns
        if " " in name and not (reading.columns or names.is_text(name) or table.matches(wanted[0])):
            raise InputError(
                f"{table.name}: its first row, {quoted(name)}, looks like a text and not like a "
                "header. If there is no header, pass --columns text; if it is one, name it with "
                "--text."
            )
        if are_texts and names.is_item(name) and not table.matches(wanted[0]):
            raise InputError(
                f"{table.name}: its only column, {quoted(name)}, looks like ids, not texts. "
                "Add the texts; or, if these are texts, name the column with --text."
            )
    else:
        columns = text_columns(table, wanted, set())
        if are_texts and len(columns) == 1 and not table.matches(wanted[0]):
            found = Sample(table.head(ROWS_AT_A_TIME), Reading()).column(columns[0])
            is_varied = found.unique or not found.like_ratings
            is_text = names.is_text(found.name) or (found.wordy and is_varied)
            columns = columns if is_text else []
    if len(columns) != len(wanted):
        raise InputError(
            f"{table.name}: the model reads {listing(wanted)}, and the columns are "
            f"{listing(table.columns)}. Name {counted(len(wanted), 'column')} with --text."
        )
    return columns
