"""Telling a file's format by its content, and opening it as a table."""

from dataclasses import replace
from pathlib import Path

from dissensus.core.errors import InputError, listing
from dissensus.reading.exports.recognise import as_exported
from dissensus.reading.exports.sheets import is_sheet
from dissensus.reading.formats.delimited import read_delimited
from dissensus.reading.formats.dotted_paths import with_paths
from dissensus.reading.formats.frames import Frame
from dissensus.reading.formats.nested import flat_table, head_table, json_records, rating_table
from dissensus.reading.formats.table import Table
from dissensus.reading.formats.text_files import text_file
from dissensus.reading.formats.totals import without_totals
from dissensus.reading.settings import Reading

# The keys in which the views of one dataset differ. None of them bears on a table's shape.
_OF_A_VIEW = {"by_row", "item_by", "ignore", "scale", "no_text", "repeats", "keep"}


class Opened:
    """The tables of a dataset's files, which its questions and its views share."""

    def __init__(self) -> None:
        self._parsed: dict[Path | Frame, list[Table]] = {}
        self._shaped: dict[Path | Frame, tuple[object, list[Table]]] = {}

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """A pickle holds no table, so its files are read again if a view needs them."""
        return Opened, ()

    def parsed(self, source: Path | Frame, reading: Reading) -> list[Table]:
        """A file's one table, or a workbook's tabs, as they stand."""
        if source not in self._parsed:
            self._parsed[source] = _parse(source, reading)
        return self._parsed[source]

    def ratings(self, source: Path | Frame, reading: Reading) -> list[Table]:
        """The same with a row for each rating, where the ratings are nested in a record."""
        keys = reading.model_dump(exclude=_OF_A_VIEW)
        if source not in self._shaped or self._shaped[source][0] != keys:
            tables = self.parsed(source, reading)
            if not (all(map(is_sheet, tables)) or (reading.by_row and _are_alike(tables))):
                _refuse_several(source, tables)
            self._shaped[source] = keys, [_of_ratings(table, reading) for table in tables]
        return [with_paths(_copy(own), reading.named_columns) for own in self._shaped[source][1]]


def open_table(source: Path | Frame, reading: Reading, opened: Opened | None = None) -> Table:
    """Open a file or a frame that has a row for each item."""
    tables = (opened or Opened()).parsed(source, reading)
    _refuse_several(source, tables)
    table = _copy(tables[0])
    flat = as_exported(table, reading, one_row_per_rating=False) or flat_table(table)
    return with_paths(flat, reading.named_columns)


def _of_ratings(shared: Table, reading: Reading) -> Table:
    shared.body.read()  # this may add notes, which the copy must have
    table = _copy(shared)
    export = as_exported(table, reading, one_row_per_rating=True)
    return without_totals(export or rating_table(table, reading.rating))


def _copy(table: Table) -> Table:
    return replace(table, notes=dict(table.notes), warnings=dict(table.warnings))


def _are_alike(tables: list[Table]) -> bool:
    return all(set(table.columns) == set(tables[0].columns) for table in tables)


def _refuse_several(source: Path | Frame, tables: list[Table]) -> None:
    if len(tables) > 1:
        raise InputError(
            f"{source}: the sheets {listing(table.tab for table in tables)} could each hold the "
            "data. Name one with --sheet."
        )


def _parse(path: Path | Frame, reading: Reading) -> list[Table]:
    if isinstance(path, Frame):
        return [path.table()]
    if not path.is_file():  # a pipe will not do: the file is read more than once
        raise InputError(f"{path} is not there, or is not a plain file. Check the path.")
    with path.open("rb") as binary:
        magic = binary.read(4)
    if magic == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{path} is an old or locked Excel file. Save it as plain xlsx or CSV.")
    if magic == b"PAR1":
        from dissensus.reading.formats.parquet_files import read_parquet  # Arrow is slow to import

        return [read_parquet(path)]
    if magic == b"PK\x03\x04":
        from dissensus.reading.formats.workbook import read_workbook  # openpyxl is slow to import

        return read_workbook(path, reading)
    file = text_file(path, reading.encoding)
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    with file.open() as text:
        bracket = text.read(4096).lstrip()[:2].rstrip() in ("[{", '{"', "[", "{")
    if suffixes & {".json", ".jsonl", ".ndjson"} or (bracket and not suffixes & {".csv", ".tsv"}):
        table = head_table(str(path), *json_records(file, reading))
        table.note_first(f"{file}, JSON")
        return [table]
    return [read_delimited(file, reading)]
