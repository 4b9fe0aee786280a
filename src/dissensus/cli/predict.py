"""`dissensus predict`."""

import csv
import io
import sys
import warnings
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from dissensus.cli import aims
from dissensus.cli.sources import flag_keys
from dissensus.config import parsing
from dissensus.config.dataset import INPUT_KINDS, Reading
from dissensus.core import escape, storage
from dissensus.core.errors import InputError, counted, listing, quoted
from dissensus.core.meter import Meter
from dissensus.encoders.embeddings import unknown_warning
from dissensus.evaluation.matching import text_columns
from dissensus.ratings.archives import open_archive
from dissensus.ratings.formats import names
from dissensus.ratings.formats.columns import Row
from dissensus.ratings.formats.files import text_file
from dissensus.ratings.formats.opening import open_table
from dissensus.ratings.formats.table import Table
from dissensus.ratings.matrices import Features
from dissensus.serving.audience import UnknownAnnotator, unknown_annotators
from dissensus.serving.columns import REVIEW
from dissensus.serving.predictor import NO_PROMISE_FOR_ONE, UnknownTokens
from dissensus.serving.questions import as_one
from dissensus.workflow.stored_models import open_models

_NOT_CSV = (".tsv", ".json", ".jsonl", ".parquet", ".xlsx", ".gz")

_ROWS_AT_A_TIME = 1000


def main(args: Namespace) -> int:
    """Write each row of FILE with its prediction. Only a chunk of rows is ever in memory."""
    _check_out(args)
    if (args.audience or args.annotator) and (args.max_error or args.confidence):
        raise InputError(NO_PROMISE_FOR_ONE)
    model = as_one(open_models(args.model), args.device or "auto")
    model = model._aimed(aims.asked(args), aims.fresh_ratings(args))
    keys = {
        key: value for key, value in flag_keys(args).items() if key not in ("images", "annotator")
    }
    reading, form = parsing.validate(Reading, keys), INPUT_KINDS[model.kind].form
    matrix = Features([args.file]) if form == "row" else None
    table = _open(args.file, reading) if matrix is None else _numbered(args.file, len(matrix))
    fields = _text_columns(table, reading, model.fields, are_texts=form == "text")
    _tell(
        *(f"{args.file.name}: {note}" for note in table.notes),
        f"{model.kind}: {listing(table.titles(fields))}",
    )
    archive: Any = form == "file" and open_archive(
        Path(args.images or args.file.parent), model.kind
    )
    totals, strangers = Counter[str](), dict[str, None]()
    who = table.find(args.annotator, "--annotator") if args.annotator else None

    def predict(rows: list[Row]) -> pd.DataFrame:
        places = pd.Index([place for place, _ in rows], int, name=f"{table.name}, {table.unit}")
        texts = pd.DataFrame(
            [[cells[c] for c in fields] for _, cells in rows], places, model.fields
        )
        items = texts if matrix is None else matrix.take(places.to_numpy())
        audience = args.audience if who is None else [cells[who] for _, cells in rows]
        with warnings.catch_warnings():  # these two are told once, at the end
            warnings.simplefilter("ignore", UnknownTokens)
            warnings.simplefilter("ignore", UnknownAnnotator)
            predicted = model.predict(items, images=archive, annotator=audience)
        strangers.update(dict.fromkeys(predicted.attrs.get("unknown_annotators", [])))
        return predicted

    def chunks() -> Iterator[bytes]:
        yield _as_csv([_header(table.columns, list(empty.columns))])
        rows, meter = table.body.rows(), Meter("Predicted", "rows", delay=10)
        while chunk := list(islice(rows, _ROWS_AT_A_TIME)):
            predicted = predict(chunk)
            totals.update({key: predicted.attrs[key] for key in ("truncated", "unknown")})
            totals.update(rows=len(chunk), blank=predicted.iloc[:, 0].isna().sum())
            reviews = predicted.filter(regex=f"(^|_){REVIEW}$").select_dtypes(bool).to_numpy()
            totals.update(review=int(reviews.sum()), decisions=reviews.size)
            values = predicted.astype(object).where(predicted.notna(), "").to_numpy().tolist()
            yield _as_csv([*cells, *new] for (_, cells), new in zip(chunk, values, strict=True))
            meter.advance(len(chunk))
        meter.close()

    empty = predict([])
    if args.out:
        _save(args.out, chunks(), force=args.force)
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        sys.stdout.writelines(chunk.decode() for chunk in chunks())
    _tell(*_notes(empty.attrs, totals))
    if strangers:
        _tell(f"Warning: {unknown_annotators(strangers)}")
    _tell(f"Wrote {counted(totals['rows'], 'row')} to {args.out or 'standard output'}.")
    return 0


def _notes(attrs: dict[Any, Any], totals: Counter[str]) -> Iterator[str]:
    if promise := attrs.get("promise"):
        yield promise
        if totals["rows"]:
            yield f"Here, {totals['review'] / totals['decisions']:.0%} go to review."
    if threshold := attrs["threshold"]:
        yield f"flag threshold: {threshold}"
    if truncated := totals["truncated"]:
        yield f"Warning: the encoder read only the start of {counted(truncated, 'long text')}."
    if unknown := totals["unknown"]:
        yield f"Warning: {unknown_warning(unknown)}"
    if blank := totals["blank"]:
        yield f"Warning: no text, and so no prediction, in {counted(blank, 'row')}."


def _tell(*lines: str) -> None:
    for line in lines:
        print(line, file=sys.stderr)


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
    if len(columns) != len(wanted):
        raise InputError(
            f"{table.name}: the model reads {listing(wanted)}, and the columns are "
            f"{listing(table.columns)}. Name {counted(len(wanted), 'column')} with --text."
        )
    return columns


def _header(given: list[str], added: list[str]) -> list[str]:
    """Input columns that clash with a new one, as an earlier prediction's would, are renamed."""
    header = []
    for name in given:
        while name.lower() in map(str.lower, added) or (
            name.startswith("input_") and name in header
        ):
            name = f"input_{name}"
        header.append(name)
    if renamed := [new for old, new in zip(given, header, strict=True) if old != new]:
        _tell(f"Warning: to avoid a clash, the input's columns became {listing(renamed)}.")
    return header + added


def _check_out(args: Namespace) -> None:
    if not args.out:
        return
    if args.out.is_dir() or args.out.suffix.lower() in _NOT_CSV:
        raise InputError(f"{args.out}: predictions are written as CSV. Give --out a .csv file.")
    if args.out.exists() and args.out.samefile(args.file):
        raise InputError(
            f"{args.out} is the input file, which is never replaced. Give another --out."
        )


def _save(out: Path, chunks: Iterable[bytes], *, force: bool) -> None:
    """A file that is there may stay the same. It is refused at the first difference."""
    differs = InputError(f"{out} exists, and differs. Give another --out, or pass --force.")
    with storage.atomic(out) as temporary, ExitStack() as files:
        old = files.enter_context(out.open("rb")) if out.exists() and not force else None
        new = files.enter_context(temporary.open("wb"))
        for chunk in chunks:
            if old and old.read(len(chunk)) != chunk:
                raise differs
            new.write(chunk)
        if old and old.read(1):
            raise differs


def _as_csv(rows: Iterable[list[Any]]) -> bytes:
    def safe(cell: Any) -> Any:
        if isinstance(cell, float):
            return float(f"{cell:.8g}")
        return escape.spreadsheet(cell) if isinstance(cell, str) else cell

    # Quoting every text also protects it in a spreadsheet that splits at semicolons.
    writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows(map(safe, row) for row in rows)
    return text.getvalue().encode()
