"""CSV, TSV and their kin."""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice

import numpy as np

from dissensus.config.dataset import Reading
from dissensus.core import limits
from dissensus.core.errors import InputError
from dissensus.ratings.formats import names
from dissensus.ratings.formats.columns import Block, Places, Row
from dissensus.ratings.formats.files import TextFile
from dissensus.ratings.formats.grids import filled, find_header, first_rows, from_grid
from dissensus.ratings.formats.table import Table

# In order of preference: a comma is the likeliest to be part of a text or a number.
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
LARGE_BYTES = 2**21  # below this, parsing a file takes less time than importing Arrow

csv.field_size_limit(limits.TEXT_CHARACTERS)


def read_delimited(file: TextFile, reading: Reading) -> Table:
    """A CSV file, or one with another separator, as a table."""
    head = list(islice(file.lines(), 400))
    declared = re.fullmatch(r'"?sep=(.)"?\s*', head[0]) if head else None
    separator = reading.separator or (declared[1] if declared else _separator(head))
    bare = separator == "\t" and _one_row_per_line(file)

    def grid() -> Iterator[Row]:
        rows = _bare_rows(file) if bare else _quoted_rows(file, separator)
        return islice(rows, 1, None) if declared else rows

    def read_below(header_line: int, width: int) -> Block | None:
        from dissensus.ratings.formats.arrow import read_csv  # slow to import

        def lines() -> Iterator[int]:
            return (
                line for line, cells in grid() if line > header_line and cells not in ([], [""])
            )

        columns = read_csv(file, separator, next(lines(), 1) - 1, width, quoted=not bare)
        if columns is None:
            return None
        places = Places(
            np.arange(len(columns[0]), dtype=np.int32),
            cache(lambda: np.fromiter(lines(), np.int32)),
        )
        return Block(places, [column.map(_unquoted) for column in columns] if bare else columns)

    is_large = file.path.stat().st_size >= LARGE_BYTES
    table = from_grid(
        str(file.path), grid, "line", reading.columns, read_below if is_large else None
    )
    kind = SEPARATORS.get(separator, repr(separator))
    table.note_first(f"{file}, separated by {kind}")
    return table


def _separator(head: list[str]) -> str:
    def fit(separator: str) -> tuple[bool, bool, int]:
        rows = first_rows(_lenient_rows(head, separator))
        if not rows:
            return False, False, 0
        position = find_header(rows)
        header = rows[position][1]
        one_text = len(header) == 1 and names.key(header[0]) in names.TEXT and position == 0
        if one_text and all(len(cells) == 1 for _, cells in rows):
            return True, True, len(rows)
        alike = sum(len(cells) == len(header) for _, cells in rows[position:])
        divided = sum(len(cells) > 1 for _, cells in rows)
        several = len(filled(header)) > 1 and (
            2 * divided > len(rows) or names.familiar(header) > 1
        )
        return several, several and names.familiar(header) > 0, alike

    return max(SEPARATORS, key=fit)


def _lenient_rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    try:
        yield from enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return  # the real read names the fault


def _quoted_rows(file: TextFile, separator: str) -> Iterator[Row]:
    reader = csv.reader(file.lines(), delimiter=separator, skipinitialspace=True, strict=True)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        if "limit" in str(error):
            raise InputError(
                f"{file.path}, line {start}: a cell is longer than {limits.TEXT_CHARACTERS:,} "
                "characters, the limit. Shorten it, or close the quote that opens there."
            ) from None
        raise InputError(
            f"{file.path}, line {start}: a quote is not closed where its cell ends. Put the whole "
            'cell in quotes and double those inside it, as in "she said ""no""".'
        ) from None


def _one_row_per_line(file: TextFile) -> bool:
    """Whether every line has the same number of tabs, as in TSV that gives quotes no meaning."""
    tabs = {line.count("\t") for line in file.lines() if line.strip()}
    return len(tabs) == 1 and tabs != {0}


def _bare_rows(file: TextFile) -> Iterator[Row]:
    for place, line in enumerate(file.lines(), 1):
        cells = line.rstrip("\r\n").split("\t")
        yield place, list(map(_unquoted, cells)) if '"' in line else cells


def _unquoted(cell: str) -> str:
    match = _QUOTED.fullmatch(cell)
    return match[1].replace('""', '"') if match else cell
