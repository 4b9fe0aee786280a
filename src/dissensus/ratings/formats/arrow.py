"""Whole columns from Arrow: those of a Parquet file, and of a large, regular CSV file."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from dissensus.core import limits
from dissensus.core.errors import InputError
from dissensus.ratings.formats.columns import Block, Body, Cells, Places, Row
from dissensus.ratings.formats.files import TextFile, too_large
from dissensus.ratings.formats.records import head_table
from dissensus.ratings.formats.table import Record, Table, clean_text

_CODED = pa.dictionary(pa.int32(), pa.string())
_QUOTE, _SPACE, _LINE_ENDS = ord('"'), ord(" "), [ord("\n"), ord("\r")]


def _cells(column: pa.ChunkedArray) -> Cells:
    """A dictionary-encoded column of strings."""
    whole = column.combine_chunks()
    # Arrow's own pool would keep the values' memory once they are freed.
    values = pa.concat_arrays([whole.dictionary], pa.system_memory_pool())
    return Cells(np.array(whole.indices, np.int32), values)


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
            pa.chunked_array([batch[c] for batch in coded], _CODED) for c in range(len(schema))
        )
        return Block(
            Places(np.arange(1, about.num_rows + 1, dtype=np.int32)), list(map(_cells, columns))
        )

    def records() -> Iterator[tuple[int, Record]]:
        lists = (batch.to_pylist(maps_as_pydicts="lossy") for batch in batches(4096))
        return enumerate((record for batch in lists for record in batch), 1)

    if any(pa.types.is_nested(kind) for kind in schema.types):
        table = head_table(str(path), records, "row")
    else:
        table = Table(
            str(path), list(map(clean_text, schema.names)), Body(len(schema), rows, read_all), "row"
        )
    table.note_first("Parquet")
    return table


def _strings(column: pa.Array) -> pa.Array:
    try:
        return column.cast(pa.string()).fill_null("")
    except pa.ArrowException:
        return pa.array(["" if value is None else str(value) for value in column.to_pylist()])


def read_csv(
    file: TextFile, separator: str, skipped_lines: int, width: int, *, quoted: bool
) -> list[Cells] | None:
    """The columns of a file's records that are not empty, below its first lines.

    Gives None for a file with anything irregular, which Arrow might read otherwise than Python's
    `csv` does: rows of other lengths, loose quotes, or a space that starts a cell.
    """
    if (
        file.encoding != "utf-8-sig"
        or not separator.isascii()
        or (quoted and not _is_regular(file, separator))
    ):
        return None
    names = list(map(str, range(width)))
    try:
        with file.binary() as stream:
            table = pyarrow.csv.open_csv(
                stream,
                pyarrow.csv.ReadOptions(
                    column_names=names, skip_rows=skipped_lines, use_threads=False
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=separator,
                    quote_char='"' if quoted else False,
                    newlines_in_values=quoted,
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, _CODED)),
            ).read_all()
        columns = list(map(_cells, table.columns))
    except pa.ArrowException:
        return None
    del table
    pa.default_memory_pool().release_unused()
    longest = max(pc.max(pc.binary_length(column.values)).as_py() or 0 for column in columns)
    return columns if longest <= limits.TEXT_CHARACTERS else None


def _is_regular(file: TextFile, separator: str) -> bool:
    """Whether quotes stand only around whole cells, and no bare cell starts with a space."""
    boundaries, open_quotes, before = [ord(separator), *_LINE_ENDS], 0, b"\n"
    with file.binary() as stream:
        block = stream.read(2**22).removeprefix(b"\xef\xbb\xbf")
        while block:
            following = stream.read(2**22)
            padded = np.frombuffer(before + block + (following[:1] or b"\n"), np.uint8)
            previous, text, after = padded[:-2], padded[1:-1], padded[2:]
            quotes = np.flatnonzero(text == _QUOTE)
            opening, closing = quotes[open_quotes::2], quotes[1 - open_quotes :: 2]
            # A doubled quote counts as one that closes, beside one that opens.
            if not np.isin(
                np.append(previous[opening], after[closing]), [*boundaries, _QUOTE]
            ).all():
                return False
            starts_cell = (
                (previous == boundaries[0])
                | (previous == boundaries[1])
                | (previous == boundaries[2])
            )
            spaces = np.flatnonzero(starts_cell & (text == _SPACE))
            if ((np.searchsorted(quotes, spaces) + open_quotes) % 2 == 0).any():
                return False
            open_quotes, before, block = (open_quotes + len(quotes)) % 2, block[-1:], following
    return not open_quotes
