"""The stored form of ratings, items and predictions. docs/reference/files.md lists the columns."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dissensus.core import storage
from dissensus.core.items import NO_GOLD, Coded, Items, Ratings, ReadingLog, count_levels
from dissensus.core.runs import Budget, Run
from dissensus.core.scale import Scale

_KEY = b"dissensus"
_CHUNK = 100_000  # rows converted at a time, so that the texts are never in memory twice
_STRINGS = pa.list_(pa.string())


def items_tables(items: Items, *, with_counts: bool = True) -> Iterator[pa.Table]:
    """The items table, some rows at a time."""

    def part(rows: slice) -> pa.Table:
        columns = {"item_id": pa.array(items.ids[rows], pa.string())}
        if items.field_names and items.kind != "features":
            columns["text"] = pa.array(items.texts(rows), pa.string())
        if len(items.field_names) > 1 or items.kind == "features":
            columns["fields"] = pa.array(items.fields[rows], _STRINGS)
        if with_counts:
            columns["counts"] = _rows(items.counts[rows])
        columns["group"] = pa.array(items.groups[rows], pa.string())
        columns["split"] = pa.array(items.split[rows], pa.string())
        columns["source_ids"] = pa.array(items.source_ids[rows], _STRINGS)
        if items.gold is not None:
            gold = items.gold[rows]
            columns["gold"] = pa.array(gold, pa.int32(), mask=gold == NO_GOLD)
        if items.copies is not None and with_counts:
            columns["copies"] = pa.array(items.copies[rows], pa.int32())
        return pa.table(columns)

    return map(part, _chunks(len(items)))


def write_items(path: Path, items: Items, *, with_counts: bool = True) -> None:
    """Store the items. Without counts, the file changes only when an item does."""
    record = {**_scale(items.scale), "fields": items.field_names, "kind": items.kind}
    record |= {"own_split": items.own_split, "drawn": items.drawn}
    _write(path, items_tables(items, with_counts=with_counts), record)


def items_size(path: Path) -> tuple[int, int]:
    """The number of the items that are stored, and of the units that each is encoded as."""
    with _opened(path) as (file, record):
        return file.metadata.num_rows, len(record["fields"]) if record["kind"] == "text" else 1


def _batches(file: pq.ParquetFile, rows: range) -> Iterator[pa.RecordBatch]:
    """Some rows of a file. Only the groups that hold them are read."""
    start = 0
    for group in range(file.num_row_groups):
        size = file.metadata.row_group(group).num_rows
        first, last = max(rows.start - start, 0), min(rows.stop - start, size)
        if first < last:
            yield from file.read_row_group(group)[first:last].to_batches(_CHUNK)
        start += size


def read_items(path: Path, rows: range = range(sys.maxsize)) -> Items:
    """What `write_items` stored, or some `rows` of it."""
    with _opened(path) as (file, record):
        scale = Scale(tuple(record["scale"]), record["ordered"])
        items = Items(scale, record["fields"], [], [], [], [], [], np.zeros(0), record["own_split"])
        items.kind, items.drawn = record["kind"], record["drawn"]
        counts, gold, copies = [], [], []
        for batch in _batches(file, rows):
            items.ids += batch["item_id"].to_pylist()
            if "fields" in batch.column_names:
                items.fields += map(tuple, batch["fields"].to_pylist())
            elif "text" in batch.column_names:
                items.fields += zip(batch["text"].to_pylist())
            else:
                items.fields += [()] * len(batch)
            items.source_ids += map(tuple, batch["source_ids"].to_pylist())
            items.groups += batch["group"].to_pylist()
            items.split += map(sys.intern, batch["split"].to_pylist())
            if "counts" in batch.column_names:
                counts.append(_matrix(batch["counts"]))
            if "gold" in batch.column_names:
                gold.append(batch["gold"].fill_null(NO_GOLD).to_numpy())
            if "copies" in batch.column_names:
                copies.append(batch["copies"].to_numpy())
    if copies:
        items.copies = np.concatenate(copies)
    if gold:
        items.gold = np.concatenate(gold)
    if counts:
        items.counts = np.concatenate(counts)
    return items


def write_ratings(path: Path, ratings: Ratings) -> None:
    """Store a row for each rating, with the reading's log in the metadata."""
    coded = {"item_id": Coded(ratings.item, ratings.items.ids)}
    if ratings.annotator.names:
        coded["annotator"] = ratings.annotator
    coded |= ratings.attributes
    names = {name: pa.array(column.names, pa.string()) for name, column in coded.items()}

    def part(rows: slice) -> pa.Table:
        table = pa.table({name: _spelled(names[name], c.codes[rows]) for name, c in coded.items()})
        level = pa.array(ratings.level[rows], pa.int32())
        return table.add_column(len(coded) - len(ratings.attributes), "level", level)

    record = {**_scale(ratings.items.scale), **asdict(ratings.log)}
    if (copies := ratings.items.copies) is not None:
        record["copies"] = {
            ratings.items.ids[row]: int(copies[row]) for row in np.flatnonzero(copies > 1)
        }
    _write(path, map(part, _chunks(len(ratings.level))), record)


def read_ratings(path: Path, items: Items) -> Ratings:
    """The stored ratings of `items`, whose counts are filled in from them."""
    with _opened(path, coded=True) as (file, record):
        table = file.read()
    coded = {name: _coded(table[name]) for name in table.column_names if name != "level"}
    rows = {item_id: row for row, item_id in enumerate(items.ids)}
    ids = coded.pop("item_id")
    item = np.array([rows[name] for name in ids.names], np.int32)[ids.codes]
    level = table["level"].to_numpy()
    items.counts = count_levels(item, level, len(items), len(items.scale))
    if "copies" in record:
        items.copies = np.array([record["copies"].get(name, 1) for name in items.ids], np.int32)
    annotator = coded.pop("annotator", Coded(np.full(len(item), -1, np.int32), []))
    log = ReadingLog(record["decisions"], record["dropped"], record["warnings"])
    return Ratings(items, item, level, annotator, coded, log)


class StoredPredictions(NamedTuple):
    """The contents of a run's predictions file."""

    run: Run | None  # format 1 does not name it
    budget: Budget | None
    ids: list[str]
    sides: list[str]
    logits: np.ndarray
    temperatures: np.ndarray | None = None  # those that ATS learned; the logits already hold them


def write_predictions(path: Path, stored: StoredPredictions) -> None:
    """Store a run's logits, with the run itself in the metadata."""
    columns = {"item_id": stored.ids, "split": stored.sides, "logits": _rows(stored.logits)}
    if stored.temperatures is not None:
        columns["temperature"] = _rows(stored.temperatures)
    named = {"run": stored.run, "budget": stored.budget}
    _write(path, [pa.table(columns)], {key: part._asdict() for key, part in named.items() if part})


def read_predictions(path: Path) -> StoredPredictions:
    """What `write_predictions` stored."""
    with _opened(path) as (file, record):
        table = file.read()
    logits, temperatures = (
        _matrix(table[name].combine_chunks()) if name in table.column_names else None
        for name in ("logits", "temperature")
    )
    if logits is None:
        raise storage.damaged(path)
    run = Run(**record["run"]) if "run" in record else None
    budget = Budget(**record["budget"]) if "budget" in record else None
    ids, sides = table["item_id"].to_pylist(), table["split"].to_pylist()
    return StoredPredictions(run, budget, ids, sides, logits, temperatures)


def write_posterior(path: Path, ids: list[str], posterior: np.ndarray) -> None:
    """Store each item's chance of each class."""
    _write(path, [pa.table({"item_id": ids, "posterior": _rows(posterior)})], {})


def read_posterior(path: Path) -> np.ndarray:
    """What `write_posterior` stored: (items, levels)."""
    return _matrix(read_table(path)["posterior"].combine_chunks())


def write_table(path: Path, table: pa.Table) -> None:
    """Store any table, with the format version."""
    _write(path, [table], {})


def read_table(path: Path) -> pa.Table:
    """Any table of ours, once its format version is checked."""
    with _opened(path) as (file, _):
        return file.read()


def _scale(scale: Scale) -> dict[str, Any]:
    return {"scale": scale.levels, "ordered": scale.ordered}


def _rows(matrix: np.ndarray) -> pa.Array:
    offsets = np.arange(len(matrix) + 1, dtype=np.int32) * matrix.shape[1]
    return pa.ListArray.from_arrays(offsets, matrix.ravel())


def _matrix(column: pa.Array) -> np.ndarray:
    return column.flatten().to_numpy().reshape(len(column), -1)


def _spelled(names: pa.Array, codes: np.ndarray) -> pa.Array:
    return names.take(pa.array(codes, mask=codes < 0))


def _coded(column: pa.ChunkedArray) -> Coded:
    whole = column.unify_dictionaries().combine_chunks()
    return Coded(whole.indices.fill_null(-1).to_numpy(), whole.dictionary.to_pylist())


def _chunks(rows: int) -> Iterator[slice]:
    return (slice(start, start + _CHUNK) for start in range(0, rows, _CHUNK))


def _write(path: Path, parts: Iterable[pa.Table], record: dict[str, Any]) -> None:
    rest = iter(parts)
    first = next(rest)
    schema = first.schema.with_metadata({_KEY: storage.versioned(record)})
    with storage.atomic(path) as temporary, pq.ParquetWriter(temporary, schema) as writer:
        for part in chain([first], rest):
            writer.write_table(part)


@contextmanager
def _opened(path: Path, *, coded: bool = False) -> Iterator[tuple[pq.ParquetFile, dict[str, Any]]]:
    try:
        schema = pq.read_schema(path)
        record = storage.unversioned((schema.metadata or {}).get(_KEY, b""), path)
        with pq.ParquetFile(path, read_dictionary=schema.names if coded else None) as file:
            yield file, record
    except (OSError, pa.ArrowException):
        raise storage.damaged(path) from None


def items_frame(items: Items) -> Any:
    """The items table as a pandas DataFrame."""
    return pa.concat_tables(items_tables(items)).to_pandas()
