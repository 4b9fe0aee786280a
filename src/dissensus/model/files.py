"""Predicting for the rows of a file, and writing them back with their predictions."""

import hashlib
import io
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from importlib.metadata import version
from itertools import count, islice
from pathlib import Path
from typing import Any

import pandas as pd

from dissensus.core import storage
from dissensus.core.errors import InputError, counted, listing
from dissensus.core.prediction_columns import REVIEW
from dissensus.core.progress import progress
from dissensus.core.storage import Record
from dissensus.model.item_files import ROWS_AT_A_TIME, Layout
from dissensus.model.journal import Journal
from dissensus.model.model_folders import earlier_model_note
from dissensus.model.new_items import UnknownAnnotator, unknown_annotators
from dissensus.model.output_formats import CsvFormat, Format, ParquetFormat, without_clashes
from dissensus.model.predictor import Predictor, UnknownTokens
from dissensus.model.result import PredictResult
from dissensus.model.several_questions import Predictors
from dissensus.model.stored import StoredModel
from dissensus.model.topics import drift_advice
from dissensus.reading.formats.archives import files_under, open_archive
from dissensus.reading.formats.blocks import Row
from dissensus.reading.formats.matrices import Features
from dissensus.reading.settings import INPUT_KINDS
from dissensus.render.folders import write_new_file
from dissensus.training.encoders.embeddings import unknown_warning

_OTHER_FORMATS = (".tsv", ".json", ".jsonl", ".xlsx", ".gz")


class Tally(Record):
    """What was counted among some predictions, and what was said of them."""

    counts: dict[str, int] = {}
    told: dict[str, str] = {}
    columns: list[str] = []
    strangers: list[str] = []  # annotators whom the model does not know

    @classmethod
    def of(cls, predicted: pd.DataFrame) -> "Tally":
        """That of one table of predictions."""
        reviews = predicted.filter(regex=f"(^|_){REVIEW}$").select_dtypes(bool).to_numpy()
        attrs = predicted.attrs
        counts = {
            "rows": len(predicted),
            "blank": predicted.iloc[:, 0].isna().sum(),
            "review": reviews.sum(),
            "decisions": reviews.size,
            **{key: attrs[key] for key in ("truncated", "unknown")},
        }
        keys = "threshold", "promise", "drift", "no_promise"
        return cls(
            counts=counts,
            told={key: attrs[key] for key in keys if attrs.get(key)},
            columns=list(predicted),
            strangers=attrs.get("unknown_annotators", []),
        )

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            counts={key: self.counts.get(key, 0) + own for key, own in other.counts.items()},
            told=self.told | other.told,
            columns=other.columns,
            strangers=list(dict.fromkeys([*self.strangers, *other.strangers])),
        )


class FilePrediction:
    """One model's work on the rows of one file. Only a chunk of them is ever in memory.

    `annotator` is whom all the rows are predicted for.
    """

    def __init__(
        self,
        model: Predictor | Predictors,
        layout: Layout,
        file: Path,
        *,
        images: Path | None = None,
        annotator: str | None = None,
        allow_drift: bool = False,
    ) -> None:
        self._given, self._layout, self._file = model, layout, file
        self._annotator, self._allow_drift = annotator, allow_drift
        form = INPUT_KINDS[model.kind].form
        self._matrix = Features([file]) if form == "row" else None
        self._images = (images or file.parent) if form == "file" else None
        self._archive: Any = self._images and open_archive(self._images, model.kind)
        self.tally = Tally()

    @cached_property
    def _model(self) -> Predictor | Predictors:
        """The model, once it has settled what the batch as a whole is like."""
        sample = self._layout.sample
        return (
            self._given.for_batch_like(self._items(sample), self._archive)
            if sample
            else self._given
        )

    def _items(self, rows: list[Row]) -> Any:
        """What the model reads of some rows, indexed so that an error names a row's place."""
        layout = self._layout
        places = pd.Index([place for place, _ in rows], int, name=f"{layout.name}, {layout.unit}")
        if self._matrix is not None:
            return self._matrix.take(places.to_numpy())
        read = layout.texts + layout.numbers
        given = [[cells[column] for column in read] for _, cells in rows]
        return pd.DataFrame(given, places, self._given.fields + self._given.number_columns)

    def predict(self, rows: list[Row]) -> pd.DataFrame:
        """The predictions for some of the rows."""
        column = self._layout.annotator
        who = self._annotator if column is None else [cells[column] for _, cells in rows]
        # A file that is one chunk is judged as it is read, and no rows need no judging.
        model = self._given if len(rows) in (0, self._layout.rows) else self._model
        with warnings.catch_warnings():  # these two are told once, in the result
            warnings.simplefilter("ignore", UnknownTokens)
            warnings.simplefilter("ignore", UnknownAnnotator)
            return model.predict(
                self._items(rows),
                images=self._archive,
                annotator=who,
                allow_drift=self._allow_drift,
            )

    def output(
        self,
        rows: Iterator[Row],
        form: Format,
        journal: Journal | None = None,
        total: int | None = None,
    ) -> Iterator[bytes]:
        """The file of these rows with their predictions, in pieces."""
        empty = self.predict([])
        writer = form(self._layout, [own.record for own in self._given.stored_models], empty)
        self.tally = Tally.of(empty).model_copy(update={"told": {}} if self._layout.rows else {})

        def made(chunk: list[Row]) -> bytes:
            predicted = self.predict(chunk)
            return f"{Tally.of(predicted).model_dump_json()}\n".encode() + writer.piece(
                chunk, predicted
            )

        def pieces() -> Iterator[bytes]:
            with progress("Predicting", "rows", total, time_left=True) as bar:
                for number in count():
                    if not (chunk := list(islice(rows, ROWS_AT_A_TIME))):
                        return
                    both = journal.piece(number, partial(made, chunk)) if journal else made(chunk)
                    tally, _, piece = both.partition(b"\n")
                    self.tally += Tally.model_validate_json(tally)
                    yield piece
                    bar.update(len(chunk))

        return writer.whole(pieces())

    def write(self, rows: Iterator[Row], out: Path | None, *, force: bool) -> None:
        """Write all the rows with their predictions, to a file or else to standard output."""
        form = ParquetFormat if out and out.suffix.lower() == ".parquet" else CsvFormat
        is_long = self._layout.rows > ROWS_AT_A_TIME
        journal = Journal(out, self._key()) if out and is_long else None
        write_out(self.output(rows, form, journal, self._layout.rows), out, force=force)
        if journal:
            journal.clear()

    def _key(self) -> list[str]:
        """What stands for the model, the options and the files."""
        models = self._given.stored_models
        stored = [
            own
            for model in models
            for own in (*model.weights, *map(bytes, model.evidence.values()))
        ]
        images = self._images
        files = (
            []
            if not images
            else files_under(images, self._given.kind)
            if images.is_dir()
            else [images]
        )
        return [
            repr([version("dissensus"), self._annotator, self._allow_drift]),
            self._layout.model_dump_json(),
            storage.sha256(self._file),
            *(model.record.model_dump_json() for model in models),
            *(hashlib.sha256(content).hexdigest() for content in stored),
            *(f"{file} {file.stat().st_ctime_ns}" for file in files),
        ]


def write_out(pieces: Iterable[bytes], out: Path | None, *, force: bool) -> None:
    """Write a file, which appears only once it is whole; or with none, to standard output."""
    if out:
        write_new_file(out, pieces, force=force)
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    sys.stdout.writelines(piece.decode() for piece in pieces)


def told_of(
    models: Sequence[StoredModel], layout: Layout, tally: Tally, out: Path | None
) -> PredictResult:
    """What to say once all of a file's rows are written."""
    counts, told = tally.counts, tally.told
    neediest = max((own.record for own in models), key=lambda own: own.ratings_for_topic or 0)
    texts = [layout.columns[column] for column in layout.texts]
    return PredictResult(
        rows=counts["rows"],
        out=str(out) if out else None,
        threshold=told.get("threshold"),
        promise=told.get("promise"),
        drift=told.get("drift") and drift_advice(neediest, layout.name, texts),
        review=counts["review"] / counts["decisions"] if counts["decisions"] else None,
        warnings=list(_warnings(models, layout, tally)),
        how_read=layout.how_read,
    )


def _warnings(models: Sequence[StoredModel], layout: Layout, tally: Tally) -> Iterator[str]:
    """What was renamed, cut short, not understood or not predicted."""
    yield from filter(None, (earlier_model_note(model.folder) for model in models))
    if no_promise := tally.told.get("no_promise"):
        yield no_promise
    header = without_clashes(layout.columns, tally.columns)
    if renamed := [name for name in header if name not in layout.columns]:
        yield f"To avoid a clash, the input's columns became {listing(renamed)}."
    if truncated := tally.counts["truncated"]:
        yield f"The encoder read only the start of {counted(truncated, 'long text')}."
    if unknown := tally.counts["unknown"]:
        yield unknown_warning(unknown)
    if blank := tally.counts["blank"]:
        yield f"There is nothing to read, and so no prediction, in {counted(blank, 'row')}."
    if tally.strangers:
        yield unknown_annotators(tally.strangers)


def check_output_file(out: Path, file: Path, *, lewidi: bool) -> None:
    """Refuse an output that is named as another format, or that is the input."""
    if out.is_dir() or (out.suffix.lower() in _OTHER_FORMATS and not lewidi):
        raise InputError(
            f"{out}: predictions are written as CSV or Parquet. Give --out a .csv or .parquet file."
        )
    if out.exists() and file.exists() and out.samefile(file):
        raise InputError(f"{out} is the input file, which is never replaced. Give another --out.")
