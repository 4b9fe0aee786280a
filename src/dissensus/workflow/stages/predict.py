"""Predicting a file in shards, with the code of `dissensus predict`. `model` is a folder."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from dissensus.core import storage
from dissensus.core.batches import shards_of
from dissensus.model.files import FilePrediction, Tally, told_of
from dissensus.model.item_files import ROWS_AT_A_TIME, Layout, open_items
from dissensus.model.output_formats import ParquetFormat, parquet_bytes
from dissensus.model.several_questions import as_one
from dissensus.reading.formats.blocks import Row, chunks
from dissensus.reading.settings import Reading
from dissensus.study import paths
from dissensus.study.stored_models import open_models
from dissensus.workflow.hardware import Hardware
from dissensus.workflow.resources import write_benchmark
from dissensus.workflow.shards import shard_size

_ROWS = pa.schema({"place": pa.int64(), "cells": pa.list_(pa.string())})


def cut(*, model: Path, file: Path, reading: Reading, most: int | None, out: Path) -> None:
    """Store the file's rows in shards of at `most` so many texts, and fetch the model's encoder."""
    records = [stored.record for stored in open_models(model)]
    layout, rows = open_items(records, file, reading)
    size = shard_size(most, records[0].kind) // (
        len(layout.texts) if records[0].kind == "text" else 1
    )
    with storage.atomic(out) as folder:
        layout.write(folder / paths.LAYOUT)
        for number, shard in enumerate(shards_of(layout.rows, size)):
            with pq.ParquetWriter(folder / f"{number}.parquet", _ROWS) as writer:
                for chunk in chunks(islice(rows, len(shard)), len(layout.columns)):
                    writer.write_batch(pa.record_batch(list(zip(*chunk, strict=True)), _ROWS))
    for record in records:
        for part in record.encoder.singles if record.encoder and not record.onnx else []:
            if not part.at_hand:
                part.fetch()


def predict(
    *,
    model: Path,
    file: Path,
    images: Path | None,
    allow_drift: bool,
    spot_check: float | None,
    shard: int,
    hardware: Hardware,
    folder: Path,
    out: Path,
    tally: Path,
) -> None:
    """Store one shard's rows with their predictions, and what was counted among them."""

    def rows() -> Iterator[Row]:
        for batch in pq.ParquetFile(folder / f"{shard}.parquet").iter_batches(ROWS_AT_A_TIME):
            yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)

    with hardware.claimed():
        work = FilePrediction(
            as_one(open_models(model), hardware.device).with_spot_checks(spot_check),
            Layout.read(folder / paths.LAYOUT),
            file,
            images=images,
            allow_drift=allow_drift,
        )
        _write(out, work.output(rows(), ParquetFormat))
    work.tally.write(tally)
    write_benchmark()


def collect(
    *, name: str, model: Path, folder: Path, shards: list[Path], out: Path, note: Path
) -> None:
    """Put the shards end to end, and say what the command would. `shards` has two files of each."""
    batches = (
        batch for path in shards[::2] for batch in pq.ParquetFile(path).iter_batches(ROWS_AT_A_TIME)
    )
    _write(out, parquet_bytes(pq.read_schema(shards[0]), batches))
    total = sum(map(Tally.read, shards[1::2]), Tally())
    result = told_of(open_models(model), Layout.read(folder / paths.LAYOUT), total, out)
    storage.write_text(note, json.dumps(result.to_json(), indent=1))
    print(f"{name}: {result}")


def _write(path: Path, pieces: Iterator[bytes]) -> None:
    with storage.atomic(path) as temporary, temporary.open("wb") as file:
        file.writelines(pieces)
