"""Predicting for every row of a file, and writing the rows back with their predictions."""

import csv
import io
import json
import sys
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dissensus.core import escape
from dissensus.core.errors import InputError, counted, listing, quoted
from dissensus.core.prediction_columns import LEVEL_PREFIX, REVIEW
from dissensus.core.progress import progress
from dissensus.core.scale import caseless
from dissensus.model.model_folders import earlier_model_note
from dissensus.model.new_items import UnknownAnnotator, unknown_annotators
from dissensus.model.predictor import Predictor, UnknownTokens
from dissensus.model.result import PredictResult
from dissensus.model.several_questions import Predictors
from dissensus.model.topics import drift_advice
from dissensus.reading.detect.layout import text_columns
from dissensus.reading.detect.row_sample import Sample
from dissensus.reading.formats import names
from dissensus.reading.formats.archives import open_archive
from dissensus.reading.formats.blocks import Body, Row
from dissensus.reading.formats.matrices import Features
from dissensus.reading.formats.opening import open_table
from dissensus.reading.formats.table import Table
from dissensus.reading.formats.text_files import text_file
from dissensus.reading.settings import INPUT_KINDS, Reading
from dissensus.render.folders import write_new_file
from dissensus.stats.metrics import median_level
from dissensus.training.encoders.embeddings import unknown_warning

_NOT_CSV = (".tsv", ".json", ".jsonl", ".parquet", ".xlsx", ".gz")
_ROWS_AT_A_TIME = 1000
_ROWS_FOR_DRIFT = 300


class FilePrediction:
    """One model's work on one file. Only a chunk of predictions is ever in memory.

    `annotator` is whom all the rows are predicted for, and `annotator_column` names that person
    for each row.
    """

    def __init__(
        self,
        model: Predictor | Predictors,
        file: Path,
        reading: Reading,
        *,
        images: Path | None = None,
        annotator: str | None = None,
        annotator_column: str | None = None,
        allow_drift: bool = False,
    ) -> None:
        self._model, self._annotator, form = model, annotator, INPUT_KINDS[model.kind].form
        self._matrix = Features([file]) if form == "row" else None
        table = _open(file, reading) if self._matrix is None else _numbered(file, len(self._matrix))
        self._who = table.find(annotator_column, "--annotator") if annotator_column else None
        if self._who is not None:
            table = _one_annotator_a_row(table, self._who, model)
        self._table, self._file = table, str(file)
        self._fields = _text_columns(table, reading, model.fields, are_texts=form == "text")
        self._numbers = [table.find(name, "the model's --numbers") for name in model.number_columns]
        self._allow_drift = allow_drift
        self._archive: Any = form == "file" and open_archive(images or file.parent, model.kind)
        self._totals, self._strangers = Counter[str](), dict[str, None]()
        self._how_read = [f"{file.name}: {note}" for note in table.notes]
        self._how_read.append(f"{model.kind}: {listing(table.titles(self._fields))}")
        if len(table.block) > _ROWS_AT_A_TIME:
            drawn = np.random.default_rng(0).choice(len(table.block), _ROWS_FOR_DRIFT, False)
            sample = list(table.block.take(np.sort(drawn)).rows())
            self._model = model.for_batch_like(self._items(sample), self._archive)
        self._empty = self._predict([])
        self._attrs = self._empty.attrs
        self._header = _without_clashes(table.columns, list(self._empty.columns))

    def _items(self, rows: list[Row]) -> Any:
        """What the model reads of some rows, indexed so that an error names a row's place."""
        name = f"{self._table.name}, {self._table.unit}"
        places = pd.Index([place for place, _ in rows], int, name=name)
        if self._matrix is not None:
            return self._matrix.take(places.to_numpy())
        given = [[cells[column] for column in self._fields + self._numbers] for _, cells in rows]
        return pd.DataFrame(given, places, self._model.fields + self._model.number_columns)

    def _predict(self, rows: list[Row]) -> pd.DataFrame:
        who = self._annotator if self._who is None else [cells[self._who] for _, cells in rows]
        with warnings.catch_warnings():  # these two are told once, in the result
            warnings.simplefilter("ignore", UnknownTokens)
            warnings.simplefilter("ignore", UnknownAnnotator)
            return self._model.predict(
                self._items(rows),
                images=self._archive,
                annotator=who,
                allow_drift=self._allow_drift,
            )

    def _count(self, predicted: pd.DataFrame) -> None:
        """Add a chunk's rows, blanks, reviews and unknown annotators to the totals."""
        reviews = predicted.filter(regex=f"(^|_){REVIEW}$").select_dtypes(bool).to_numpy()
        self._totals.update({key: predicted.attrs[key] for key in ("truncated", "unknown")})
        self._totals.update(rows=len(predicted), blank=int(predicted.iloc[:, 0].isna().sum()))
        self._totals.update(review=int(reviews.sum()), decisions=reviews.size)
        self._attrs = predicted.attrs
        self._strangers.update(dict.fromkeys(predicted.attrs.get("unknown_annotators", [])))

    def _csv(self) -> Iterator[bytes]:
        """The output, in chunks: the header, and then each row with its prediction."""
        yield _as_csv([[*self._header, *self._empty.columns]])
        rows = self._table.body.rows()
        with progress("Predicting", "rows") as bar:
            while chunk := list(islice(rows, _ROWS_AT_A_TIME)):
                predicted = self._predict(chunk)
                self._count(predicted)
                values = predicted.astype(object).where(predicted.notna(), "").to_numpy().tolist()
                yield _as_csv([*cells, *new] for (_, cells), new in zip(chunk, values, strict=True))
                bar.update(len(chunk))

    def _submission(self) -> Iterator[bytes]:
        """LeWiDi 2025's format: an item's id, a tab, and a list.

        The list holds the levels' probabilities or, with annotators, each one's rating.
        """
        model, ids = self._model, self._table.where_named(names.is_item)
        if not (isinstance(model, Predictor) and ids and not model.record.binary):
            raise InputError(
                "--lewidi needs a column of ids, and a model of one question's levels."
            )
        rows = list(self._table.body.rows())
        self._count(predicted := self._predict(rows))
        q = predicted[[f"{LEVEL_PREFIX}{level}" for level in model.scale]].to_numpy(float)
        if len(blank := np.flatnonzero(np.isnan(q[:, 0]))):
            raise InputError(
                f"{self._table.at(rows[blank[0]][0])} has no text, and a submission needs every "
                "item."
            )
        levels = median_level(q) if model.record.ordered else q.argmax(1)
        answers = defaultdict[str, list[Any]](list)
        for (_, cells), shares, level in zip(rows, q.round(8).tolist(), levels, strict=True):
            answers[cells[ids[0]]] += shares if self._who is None else [model.scale[level]]
        yield "".join(f"{item}\t{json.dumps(own)}\n" for item, own in answers.items()).encode()

    def write(self, out: Path | None, *, force: bool, lewidi: bool = False) -> PredictResult:
        """Write the rows with their predictions, to a file or else to standard output."""
        chunks = self._submission() if lewidi else self._csv()
        if out:
            write_new_file(out, chunks, force=force)
        else:
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8")
            sys.stdout.writelines(chunk.decode() for chunk in chunks)
        totals = self._totals
        return PredictResult(
            rows=totals["rows"],
            out=str(out) if out else None,
            threshold=self._attrs["threshold"],
            promise=self._attrs.get("promise"),
            drift=self._attrs.get("drift") and self._drift_advice(),
            review=totals["review"] / totals["decisions"] if totals["decisions"] else None,
            warnings=list(self._warnings()),
            how_read=self._how_read,
        )

    def _drift_advice(self) -> str:
        """The advice with this file's name and columns, for the question that needs most."""
        records = [stored.record for stored in self._model.stored_models]
        record = max(records, key=lambda own: own.ratings_for_topic or 0)
        return drift_advice(record, self._file, self._table.titles(self._fields))

    def _warnings(self) -> Iterator[str]:
        """What was renamed, cut short, not understood or not predicted."""
        yield from filter(None, (earlier_model_note(m.folder) for m in self._model.stored_models))
        if no_promise := self._attrs.get("no_promise"):
            yield no_promise
        if renamed := [name for name in self._header if name not in self._table.columns]:
            yield f"To avoid a clash, the input's columns became {listing(renamed)}."
        if truncated := self._totals["truncated"]:
            yield f"The encoder read only the start of {counted(truncated, 'long text')}."
        if unknown := self._totals["unknown"]:
            yield unknown_warning(unknown)
        if blank := self._totals["blank"]:
            yield f"There is nothing to read, and so no prediction, in {counted(blank, 'row')}."
        if self._strangers:
            yield unknown_annotators(self._strangers)


def check_output_file(out: Path, file: Path, *, lewidi: bool) -> None:
    """Refuse an output that is not named as a CSV file, or that is the input."""
    if out.is_dir() or (out.suffix.lower() in _NOT_CSV and not lewidi):
        raise InputError(f"{out}: predictions are written as CSV. Give --out a .csv file.")
    if out.exists() and file.exists() and out.samefile(file):
        raise InputError(f"{out} is the input file, which is never replaced. Give another --out.")


def _one_annotator_a_row(table: Table, column: int, model: Predictor | Predictors) -> Table:
    """The table with a row for each name where a cell lists several, as in "Ann1,Ann2"."""
    effects = [stored.record.personal for stored in model.stored_models]
    known = {caseless(name) for own in effects if own for name in own.annotators}

    def listed(cell: str) -> list[str]:
        parts = [part.strip() for part in cell.split(",")]
        is_list = caseless(cell) not in known and not known.isdisjoint(map(caseless, parts))
        return parts if is_list else [cell]

    def rows() -> Iterator[Row]:
        for place, cells in table.body.rows():
            for name in listed(cells[column]):
                yield place, [*cells[:column], name, *cells[column + 1 :]]

    return replace(table, body=Body(len(table.columns), rows))


def _without_clashes(given: list[str], added: list[str]) -> list[str]:
    """The input's column names. One that a new column has too gets input_ in front."""
    header: list[str] = []
    for name in given:
        while name.lower() in map(str.lower, added) or (
            name.startswith("input_") and name in header
        ):
            name = f"input_{name}"
        header.append(name)
    return header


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
            found = Sample(table.head(_ROWS_AT_A_TIME), Reading()).column(columns[0])
            is_varied = found.unique or not found.like_ratings
            is_text = names.is_text(found.name) or (found.wordy and is_varied)
            columns = columns if is_text else []
    if len(columns) != len(wanted):
        raise InputError(
            f"{table.name}: the model reads {listing(wanted)}, and the columns are "
            f"{listing(table.columns)}. Name {counted(len(wanted), 'column')} with --text."
        )
    return columns


def _as_csv(rows: Iterable[list[Any]]) -> bytes:
    def safe(cell: Any) -> Any:
        if isinstance(cell, float):
            return float(f"{cell:.8g}")
        return escape.spreadsheet(cell) if isinstance(cell, str) else cell

    # Quoting every text also protects it in a spreadsheet that splits at semicolons.
    writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows(map(safe, row) for row in rows)
    return text.getvalue().encode()
