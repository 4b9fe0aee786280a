"""Excel workbooks."""

import warnings
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from dissensus.core import limits
from dissensus.core.errors import InputError, quoted, suggestion
from dissensus.core.scale import caseless
from dissensus.reading.formats import names
from dissensus.reading.formats.blocks import Row
from dissensus.reading.formats.headers import filled, first_rows, from_grid
from dissensus.reading.formats.table import Table
from dissensus.reading.formats.text_files import too_large
from dissensus.reading.settings import Reading


def read_workbook(path: Path, reading: Reading) -> list[Table]:
    """The sheet of an xlsx file that is named, or else each that may hold the data."""
    try:
        sheets = _sheets(path)
    except InputError:
        raise
    except Exception:  # openpyxl passes on whatever its zip and XML parsers raise
        raise InputError(
            f"{path} is not a whole xlsx workbook. Save it again as xlsx or CSV; "
            "if it is a zip archive, unpack it first."
        ) from None

    tables = {
        title: from_grid(
            f"{path}, sheet {quoted(title)}", partial(iter, rows), "row", reading.columns
        )
        for title, rows in sheets.items()
        if first_rows(iter(rows))
    }
    if not tables:
        raise InputError(f"{path} is empty. Export the ratings again.")
    if reading.sheet:
        titles = [title for title in tables if caseless(title) == caseless(reading.sheet)]
        if not titles:
            raise InputError(
                f"{path} has no sheet {quoted(reading.sheet)} with data. "
                f"{suggestion(reading.sheet, tables)}"
            )
    else:
        text_tables = [title for title in tables if len(filled(tables[title].columns)) > 1] or [
            *tables
        ]
        titles = [
            title for title in text_tables if names.familiar(tables[title].columns)
        ] or text_tables
    for title in titles:
        tables[title].note_first(f"xlsx, sheet {quoted(title)}")
        tables[title].tab = title if len(titles) > 1 else ""
    return [tables[title] for title in titles]


def _sheets(path: Path) -> dict[str, list[Row]]:
    with zipfile.ZipFile(path) as archive:
        if sum(m.file_size for m in archive.infolist()) > limits.unpacked_limit(
            path.stat().st_size
        ):
            raise too_large(path)
        if b"purl.oclc.org/ooxml" in archive.read("_rels/.rels"):
            raise InputError(
                f'{path} is a Strict Open XML workbook. Save it as an "Excel Workbook (.xlsx)", or '
                "as CSV."
            )
        has_formulas = any(
            b"</f>" in archive.read(name) for name in archive.namelist() if "worksheets/" in name
        )
    sheets = _cells(path, computed=True)
    if has_formulas:
        # A script that saves the text =1+1 stores a formula with no result. Keep it as typed.
        for title, typed in _cells(path, computed=False).items():
            for (_, cells), (_, formulas) in zip(sheets[title], typed, strict=True):
                cells[:] = [
                    formula if cell is None else cell
                    for cell, formula in zip(cells, formulas, strict=True)
                ]
    return {
        title: [(place, [_text(cell) for cell in cells]) for place, cells in rows]
        for title, rows in sheets.items()
    }


def _cells(path: Path, *, computed: bool) -> dict[str, list[tuple[int, list[Any]]]]:
    def rows(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
        sheet.reset_dimensions()  # some writers state a wrong size, which would cut rows off
        for place, cells in enumerate(sheet.iter_rows(), 1):
            if cells:  # a formula whose result is "" has no value, but the type of a string
                yield (
                    place,
                    ["" if c.data_type == "str" and not c.value else c.value for c in cells],
                )

    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which are not read
        book = openpyxl.load_workbook(file, read_only=True, data_only=computed)
        return {sheet.title: list(rows(sheet)) for sheet in book.worksheets}


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    # Excel stores a control character, such as a carriage return, as _x000D_.
    return "" if cell is None else unescape(str(cell))
