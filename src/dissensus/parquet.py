"""The stored form of ratings, items and predictions. docs/outputs.md lists the columns."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dissensus import storage
from dissensus.items import Account, Coded, Items, Ratings, count_levels
from dissensus.scale import Scale

_KEY = b"dissensus"
_CHUNK = 500_000  # ratings spelled out at a time, to bound memory
_STRINGS = pa.list_(pa.string())


def write_items(path: Path, items: Items, *, with_counts: bool = True) -> None:
    columns = {"item_id": pa.array(items.ids, pa.string())}
    if items.field_names:
        columns["text"] = pa.array(map(items.text, range(len(items))), pa.string())
    if len(items.field_names) > 1:
        columns["fields"] = pa.array(items.fields, _STRINGS)
    if with_counts:
        columns["counts"] = _rows(items.counts)
    columns["group"] = pa.array(items.groups, pa.string())
    columns["split"] = pa.array(items.split, pa.string())
    columns["source_ids"] = pa.array(items.source_ids, _STRINGS)
    record = {**_scale(items.scale), "fields": items.field_names, "own_split": items.own_split}
    _write(path, pa.table(columns), record)


def read_items(path: Path) -> Items:
    table, record = _read(path)
    names = table.column_names
    if "fields" in names:
        fields = [tuple(each) for each in table["fields"].to_pylist()]
    elif "text" in names:
        fields = [(text,) for text in table["text"].to_pylist()]
    else:
        fields = [()] * len(table)
    return Items(
        scale=Scale(tuple(record["scale"]), record["ordered"]),
        field_names=record["fields"],
        ids=table["item_id"].to_pylist(),
        fields=fields,
        source_ids=[tuple(each) for each in table["source_ids"].to_pylist()],
        groups=table["group"].to_pylist(),
        split=table["split"].to_pylist(),
        counts=_matrix(table["counts"]) if "counts" in names else np.zeros((len(table), 0), int),
        own_split=record["own_split"],
    )


def write_ratings(path: Path, ratings: Ratings) -> None:
    coded = {"item_id": Coded(ratings.item, ratings.items.ids)}
    if ratings.annotator.names:
        coded["annotator"] = ratings.annotator
    columns = {name: _dictionary(column) for name, column in coded.items()}
    columns["level"] = pa.array(ratings.level, pa.int32())
    columns |= {name: _dictionary(column) for name, column in ratings.attributes.items()}
    table = pa.table(columns)
    schema = pa.schema(
        [(name, pa.int32() if name == "level" else pa.string()) for name in columns],
        {_KEY: storage.versioned({**_scale(ratings.items.scale), **asdict(ratings.account)})},
    )
    with storage.atomic(path) as temporary, pq.ParquetWriter(temporary, schema) as writer:
        for start in range(0, len(table), _CHUNK):
            writer.write_table(table.slice(start, _CHUNK).cast(schema))


def read_ratings(path: Path, items: Items) -> Ratings:
    """The stored ratings of `items`, whose counts are filled in from them."""
    table, record = _read(path, coded=True)
    coded = {name: _coded(table[name]) for name in table.column_names if name != "level"}
    rows = {item_id: row for row, item_id in enumerate(items.ids)}
    ids = coded.pop("item_id")
    item = np.array([rows[name] for name in ids.names], np.int32)[ids.codes]
    level = table["level"].to_numpy()
    items.counts = count_levels(item, level, len(items), len(items.scale))
    annotator = coded.pop("annotator", Coded(np.full(len(item), -1, np.int32), []))
    account = Account(record["decisions"], record["dropped"], record["warnings"])
    return Ratings(items, item, level, annotator, coded, account)


def write_predictions(path: Path, ids: list[str], sides: list[str], logits: np.ndarray) -> None:
    _write(path, pa.table({"item_id": ids, "split": sides, "logits": _rows(logits)}), {})


def read_predictions(path: Path) -> tuple[list[str], list[str], np.ndarray]:
    table, _ = _read(path)
    return table["item_id"].to_pylist(), table["split"].to_pylist(), _matrix(table["logits"])


def _scale(scale: Scale) -> dict[str, Any]:
    return {"scale": scale.levels, "ordered": scale.ordered}


def _rows(matrix: np.ndarray) -> pa.Array:
    offsets = np.arange(len(matrix) + 1, dtype=np.int32) * matrix.shape[1]
    return pa.ListArray.from_arrays(offsets, matrix.ravel())


def _matrix(column: pa.ChunkedArray) -> np.ndarray:
    return column.combine_chunks().flatten().to_numpy().reshape(len(column), -1)


def _dictionary(column: Coded) -> pa.Array:
    codes = pa.array(column.codes, pa.int32(), mask=column.codes < 0)
    return pa.DictionaryArray.from_arrays(codes, pa.array(column.names, pa.string()))


def _coded(column: pa.ChunkedArray) -> Coded:
    whole = column.unify_dictionaries().combine_chunks()
    return Coded(whole.indices.fill_null(-1).to_numpy(), whole.dictionary.to_pylist())


def _write(path: Path, table: pa.Table, record: dict[str, Any]) -> None:
    with storage.atomic(path) as temporary:
        pq.write_table(table.replace_schema_metadata({_KEY: storage.versioned(record)}), temporary)


def _read(path: Path, *, coded: bool = False) -> tuple[pa.Table, dict[str, Any]]:
    try:
        names = pq.read_schema(path).names if coded else None
        table = pq.ParquetFile(path, read_dictionary=names).read()
    except (OSError, pa.ArrowException):
        raise storage.damaged(path) from None
    return table, storage.unversioned((table.schema.metadata or {}).get(_KEY, b""), path)
