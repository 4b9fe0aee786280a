"""Rows with their predictions as CSV or as Parquet. Either is made a piece at a time."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from dissensus.core import escape
from dissensus.core.prediction_columns import DECISION
from dissensus.model.item_files import Layout
from dissensus.model.record import ModelRecord
from dissensus.reading.formats.blocks import Row

_GROUP_BYTES = 2**23  # of a group of rows in Parquet, which is in memory until it is written


class CsvFormat:
    """`empty` has the columns of the `models`' predictions, and no row."""

    def __init__(self, layout: Layout, models: Sequence[ModelRecord], empty: pd.DataFrame) -> None:
        self._header = [*without_clashes(layout.columns, list(empty)), *empty]

    def piece(self, rows: list[Row], predicted: pd.DataFrame) -> bytes:
        """Some rows with their predictions."""
        values = predicted.astype(object).where(predicted.notna(), "").to_numpy().tolist()
        return _as_csv([*cells, *new] for (_, cells), new in zip(rows, values, strict=True))

    def whole(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        """The file that the pieces make."""
        yield _as_csv([self._header])
        yield from pieces


class ParquetFormat:
    """As `CsvFormat`. The input's columns are text, but for those that were typed in Parquet."""

    def __init__(self, layout: Layout, models: Sequence[ModelRecord], empty: pd.DataFrame) -> None:
        given = [pa.type_for_alias(layout.types.get(name, "string")) for name in layout.columns]
        added = {name: _arrow_type(dtype) for name, dtype in empty.dtypes.items()}
        for model in models:
            start = f"{model.question}_" if len(models) > 1 else ""
            are_whole = all(isinstance(level, int) for level in model.scale)
            for name in ["likeliest", *([] if model.threshold else [DECISION])]:
                if start + name in added:
                    added[start + name] = pa.int64() if are_whole else pa.string()
        header = without_clashes(layout.columns, list(empty))
        self._schema = pa.schema([*zip(header, given, strict=True), *added.items()])

    def piece(self, rows: list[Row], predicted: pd.DataFrame) -> bytes:
        """Some rows with their predictions."""
        given = zip(*(cells for _, cells in rows), strict=True)
        types = iter(self._schema.types)
        columns = [
            pa.array(
                cells if kind == pa.string() else [cell or None for cell in cells], pa.string()
            ).cast(kind)
            for cells, kind in zip(given, types, strict=False)
        ]
        columns += [
            pa.array(
                column.astype("str") if kind == pa.string() else column, kind, from_pandas=True
            )
            for (_, column), kind in zip(predicted.items(), types, strict=True)
        ]
        return bytes(pa.record_batch(columns, self._schema).serialize())

    def whole(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        """The file that the pieces make."""
        batches = (pa.ipc.read_record_batch(piece, self._schema) for piece in pieces)
        return parquet_bytes(self._schema, batches)


Format = type[CsvFormat] | type[ParquetFormat]


def _arrow_type(dtype: Any) -> pa.DataType:
    return {"f": pa.float64(), "b": pa.bool_()}.get(dtype.kind, pa.string())


def parquet_bytes(schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> Iterator[bytes]:
    """The Parquet file of these rows, a group of rows at a time."""
    sink, group, size = io.BytesIO(), [], 0
    with pq.ParquetWriter(sink, schema) as writer:  # it keeps its own count of the bytes
        for batch in batches:
            group.append(batch)
            if (size := size + batch.nbytes) > _GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                yield sink.getvalue()
                group, size = [], sink.truncate(sink.seek(0))
        writer.write_table(pa.Table.from_batches(group, schema))
    yield sink.getvalue()


def without_clashes(given: list[str], added: list[str]) -> list[str]:
    """The input's column names. One that a new column has too gets input_ in front."""
    header: list[str] = []
    for name in given:
        while name.lower() in map(str.lower, added) or (
            name.startswith("input_") and name in header
        ):
            name = f"input_{name}"
        header.append(name)
    return header


def _as_csv(rows: Iterable[list[Any]]) -> bytes:
    def safe(cell: Any) -> Any:
        if isinstance(cell, float):
            return float(f"{cell:.8g}")
        return escape.spreadsheet(cell) if isinstance(cell, str) else cell

    # Quoting every text also protects it in a spreadsheet that splits at semicolons.
    writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows(map(safe, row) for row in rows)
    return text.getvalue().encode()
