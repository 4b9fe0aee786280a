"""A sheet as an Excel workbook, in which each rating's cell offers the scale's levels."""

import io
import re
from collections.abc import Sequence

import pandas as pd
from openpyxl import Workbook
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from dissensus.core.errors import InputError, quoted
from dissensus.core.scale import Level
from dissensus.reading.exports.sheets import ANNOTATOR

_LONGEST_CELL, _LONGEST_LIST = 32_767, 255  # characters; Excel's limits
# XML has no control characters, so Excel writes them as _x000C_, and guards a text that looks so.
_TO_SPELL_OUT = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def as_workbook(sheet: pd.DataFrame, levels: Sequence[Level]) -> bytes:
    """The contents of an xlsx file. No cell is a formula."""
    book = Workbook()
    tab = book.active
    tab.title, tab.freeze_panes = "ratings", "A2"
    wrapped, first_rating = (
        Alignment(wrap_text=True, vertical="top"),
        list(sheet).index(ANNOTATOR) + 2,
    )
    for column, (name, texts) in enumerate(sheet.items(), 1):
        for row, text in enumerate([str(name), *texts], 1):
            stored = _TO_SPELL_OUT.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
            if len(stored) > _LONGEST_CELL:
                raise InputError(
                    f"A text in {quoted(name)} has over {_LONGEST_CELL:,} characters, which is "
                    "more than a workbook's cell holds. Give --out a name that ends in .csv."
                )
            if stored:
                cell = tab.cell(row, column, stored)
                cell.data_type, cell.alignment = "s", wrapped
        tab.cell(1, column).font = Font(bold=True)
        is_text = 1 < column < first_rating - 1
        tab.column_dimensions[get_column_letter(column)].width = 70 if is_text else 14
    if levels:
        listed = ",".join(map(str, levels))
        choices = f'"{listed}"'
        if len(listed) > _LONGEST_LIST or listed.count(",") >= len(levels) or '"' in listed:
            hidden = book.create_sheet("levels")
            hidden.sheet_state, choices = "hidden", f"levels!$A$1:$A${len(levels)}"
            for row, level in enumerate(levels, 1):
                hidden.cell(row, 1, str(level)).data_type = "s"
        offer = DataValidation("list", choices, allow_blank=True)
        last = get_column_letter(sheet.shape[1])
        offer.add(f"{get_column_letter(first_rating)}2:{last}{len(sheet) + 1}")
        tab.add_data_validation(offer)
    book.save(file := io.BytesIO())
    return file.getvalue()
