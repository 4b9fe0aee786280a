"""Parquet files."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dissensus.core import limits
from dissensus.core.errors import InputError
from dissensus.reading.formats.arrow_columns import CODED, cells_of
from dissensus.reading.formats.blocks import Block, Body, Cells, Row
from dissensus.reading.formats.nested import head_table
from dissensus.reading.formats.table import JsonObject, Table, clean_text
from dissensus.reading.formats.text_files import too_large


def read_parquet(path: Path) -> Table:
    """A Parquet file as a table. One with nested fields is read as records, as JSON is."""
    damaged = InputError(f"{path} is a damaged or cut-off Parquet file. Copy it again.")
    try:
        schema, about = pq.read_schema(path), pq.read_metadata(path)
    except (pa.ArrowException, OSError):
        raise damaged from None
    size = sum(about.row_group(index).total_byte_size for index in range(about.num_row_groups))
    if size > limits.unpacked_limit(path.stat().st_size) or about.num_rows > limits.RATINGS:
        raise too_large(path)

    def batches(rows: int) -> Iterator[pa.RecordBatch]:
        try:
            yield from pq.ParquetFile(path).iter_batches(batch_size=rows)
        except (pa.ArrowException, OSError):
            raise damaged from None

    def rows() -> Iterator[Row]:
        columns = (
            [_strings(column).to_pylist() for column in batch.columns] for batch in batches(4096)
        )
        return enumerate((list(row) for batch in columns for row in zip(*batch, strict=True)), 1)

    def read_all() -> Block:
        coded = [
            [_strings(c).dictionary_encode() for c in batch.columns] for batch in batches(2**16)
        ]
        columns = (
            pa.chunked_array([batch[c] for batch in coded], CODED) for c in range(len(schema))
        )
        return Block(np.arange(1, about.num_rows + 1, dtype=np.int32), list(map(cells_of, columns)))

    def records() -> Iterator[tuple[int, JsonObject]]:
        lists = (batch.to_pylist(maps_as_pydicts="lossy") for batch in batches(4096))
        return enumerate((record for batch in lists for record in batch), 1)

    if any(pa.types.is_nested(kind) for kind in schema.types):
        table = head_table(str(path), records, "row")
    else:
        table = Table(
            str(path), list(map(clean_text, schema.names)), Body(len(schema), rows, read_all), "row"
        )
        table.types = {clean_text(own.name): str(own.type) for own in schema if _is_plain(own.type)}
    table = _with_pandas_index(table, schema)
    table.note_first("Parquet")
    return table


def _is_plain(kind: pa.DataType) -> bool:
    """Whether Arrow knows the type by its name, and reads its values back from their text."""
    is_time = pa.types.is_date32(kind) or (pa.types.is_timestamp(kind) and not kind.tz)
    is_number = pa.types.is_integer(kind) or kind in (pa.float32(), pa.float64())
    return is_time or is_number or pa.types.is_boolean(kind)


def _strings(column: pa.Array) -> pa.Array:
    """The column as text. A whole number keeps all its digits, though it is stored as a float."""
    if pa.types.is_floating(column.type):
        numbers = column.cast(pa.float64())
        is_whole = pc.and_(pc.equal(pc.floor(numbers), numbers), pc.less(pc.abs(numbers), 2.0**63))
        whole = pc.if_else(is_whole, numbers, None).cast(pa.int64(), safe=False)
        return pc.coalesce(whole.cast(pa.string()), column.cast(pa.string())).fill_null("")
    try:
        return column.cast(pa.string()).fill_null("")
    except pa.ArrowException:
        return pa.array(["" if value is None else str(value) for value in column.to_pylist()])


def _with_pandas_index(table: Table, schema: pa.Schema) -> Table:
    """The table with pandas' index as a CSV file would have it: under its name, or under none.

    An index that counts in even steps is stored as its start and its step, and as no column.
    """
    columns = ["" if name.startswith("__index_level_") else name for name in table.columns]
    table = replace(table, columns=columns)
    for index in (schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index.get("name") and not table.nested:
            ids = Cells.of(map(str, range(index["start"], index["stop"], index["step"])))
            if len(ids) == len(block := table.block):
                table = table.holding(Block(block.places, [*block.cells, ids]))
                table.columns = [*table.columns, clean_text(str(index["name"]))]
    return table
