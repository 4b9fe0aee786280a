"""The opaque keys of `sample`'s sheets, which record what was drawn.

A key holds hashes, so an annotator learns nothing from it. Its first half is the same for a whole
draw: the draw's own mark, the number of texts that were shown, and the name of the systems' column.
Its second half stands for the item's texts, its id and its system. So a rating finds its row though
the texts were cut from the sheet or garbled, and it lapses if the row's texts have changed.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import TYPE_CHECKING
from zlib import crc32

import numpy as np
import pandas as pd

from dissensus.core.items import fingerprint
from dissensus.core.scale import caseless
from dissensus.judges.join.columns import UNKNOWN, part_cells, text_cells
from dissensus.reading.exports.sheets import KEY, SHORT_KEY
from dissensus.reading.formats import names
from dissensus.reading.formats.blocks import Cells, distinct_rows
from dissensus.reading.formats.table import Table

if TYPE_CHECKING:
    from dissensus.judges.join.keys import Key
from dissensus.reading.settings import Reading

MOST_TEXTS = 15  # their number is one hex digit
_MOST_TRIES = 30  # sets of columns that are tried as the texts of a sheet that has lost them
Keyed = dict[int, re.Match[str]]  # by the item's place


def sheet_keys(drawn: Table, ids: Cells | None, shown: list[int], by: int | None) -> list[str]:
    """The key of each row that was drawn. Without `ids`, the copies of a text are numbered."""
    texts = _text_marks(drawn, sorted(shown, key=lambda c: caseless(drawn.columns[c])))
    own = ids.tolist() if ids else [f"#{place}" for place in range(len(texts))]
    items = [text + _checksum(name) for text, name in zip(texts, own, strict=True)]
    systems = [""] * len(items) if by is None else part_cells(drawn, by).tolist()
    ends = [
        f"{item}{_system_mark(system) ^ _mask(item):06x}"
        for item, system in zip(items, systems, strict=True)
    ]
    start = (
        fingerprint(ends)[:4] + f"{len(shown):x}" + _mark("" if by is None else drawn.columns[by])
    )
    return [f"k{start}-{end}" for end in ends]


def _text_marks(table: Table, columns: Sequence[int]) -> list[str]:
    texts = [text_cells(table, column, Reading()).tolist() for column in columns]
    rows = zip(*texts, strict=True) if texts else [()] * len(table.block)
    return [fingerprint([" ".join(text.split()) for text in row])[:10] for row in rows]


def _checksum(text: str) -> str:
    """A quicker hash than `fingerprint`, as every row's id needs one."""
    return f"{crc32(text.encode()):08x}"


def _system_mark(system: str) -> int:
    return int(fingerprint([system])[:6], 16)


def _mask(item: str) -> int:
    """What hides the system's mark, which would otherwise be the same in all its keys."""
    return int(fingerprint([item])[:6], 16)


def _mark(column_name: str) -> str:
    return fingerprint([caseless(column_name)])[:4]


def draws_among(ids: Sequence[str]) -> dict[str, Keyed]:
    """The ids that are keys, by the half that their draw shares."""
    draws = defaultdict[str, Keyed](dict)
    for item, name in enumerate(ids):
        if name[:1] == "k" and (match := KEY.fullmatch(name) or SHORT_KEY.fullmatch(name)):
            draws[name.partition("-")[0]][item] = match
    return draws


def systems_column(table: Table, draw: Keyed, by: int | None) -> int | None:
    """The column from whose values a sheet was drawn. If it was renamed, it is the command's."""
    mark = next(iter(draw.values()))["by"]
    marked = (c for c, name in enumerate(table.columns) if name and _mark(name) == mark)
    return None if mark == _mark("") else next(marked, by)


def read_keys(key: "Key", draw: Keyed, by: int | None) -> None:
    """Give a draw's items the cells that their keys stand for. `by` is the systems' column."""
    items, first = list(draw), next(iter(draw.values()))
    if first.re is SHORT_KEY:
        _read_short_keys(key, draw, by)
        return
    if by is not None:
        systems = key.part(by)
        code_of = {
            _system_mark(name): k for k, name in enumerate(systems.values[: systems.in_table])
        }
        marks = [int(own["system"], 16) ^ _mask(own["texts"] + own["id"]) for own in draw.values()]
        systems.name(items, list(map(str, marks)))
        for item, mark in zip(items, marks, strict=True):
            systems.of_items[item] = code_of.get(mark, systems.of_items[item])

    rows, checksums = np.arange(len(key.table.block)), [""] * len(key.table.block)
    if key.id:
        values = key.id.values[: key.id.in_table]
        of_values = np.fromiter(map(crc32, map(str.encode, values)), np.int64, len(values))
        wanted = [int(own["id"], 16) for own in draw.values()]
        rows = np.flatnonzero(np.isin(of_values, wanted)[key.id.of_rows])
        checksums = [f"{value:08x}" for value in of_values[key.id.of_rows[rows]].tolist()]
        row_of = dict(zip(checksums, rows.tolist(), strict=True))
        found = {item: row_of[own["id"]] for item, own in draw.items() if own["id"] in row_of}
        key.id.adopt(np.array(list(found), int), np.array(list(found.values()), int))
    if int(first["fields"], 16) and len(rows):
        _read_texts(key, draw, rows, checksums)


def _read_texts(key: "Key", draw: Keyed, rows: np.ndarray, checksums: list[str]) -> None:
    """Find the columns that a draw showed, and the rows that still have its texts."""
    items, part = list(draw), key.table.holding(key.table.block.take(rows))
    fields = int(draw[items[0]]["fields"], 16)
    on_sheet = [own.column for _, own in sorted(key.texts.items()) if own.is_known[items[0]]]
    plain = [
        c for c, name in enumerate(part.columns) if names.is_shown(name) and c not in key.taken
    ]
    for columns in islice(_sets_to_try(key, on_sheet, plain, fields), _MOST_TRIES):
        marks = zip(checksums, _text_marks(part, columns), strict=True)
        row_of = dict(zip(marks, rows.tolist(), strict=True))
        wanted = {item: (own["id"] if key.id else "", own["texts"]) for item, own in draw.items()}
        if found := {item: row_of[mark] for item, mark in wanted.items() if mark in row_of}:
            changed = [item for item in items if item not in found]
            for text in map(key.text, columns):
                lost = [item for item in changed if text.of_items[item] == UNKNOWN]
                text.name(lost, [draw[item]["texts"] for item in lost])
                text.adopt(np.array(list(found)), np.array(list(found.values())))
            if key.id:  # two ids may have one checksum
                key.id.adopt(np.array(list(found)), np.array(list(found.values())))
            return
    if not on_sheet and len(plain) >= fields:  # the table has texts, and none is as it was
        last = next((c for c in plain if not names.is_prompt(part.columns[c])), plain[0])
        key.text(last).name(items, [draw[item]["texts"] for item in items])


def _sets_to_try(
    key: "Key", on_sheet: list[int], plain: list[int], fields: int
) -> Iterator[tuple[int, ...]]:
    """Sets of columns that a sheet may have shown, in the order of their names at that time."""
    yield from combinations(on_sheet, fields)
    if len(on_sheet) < fields:
        others = [c for c in range(len(key.table.columns)) if c not in key.taken]
        for among in (plain, others):
            in_order = sorted(among, key=lambda c: caseless(key.table.columns[c]))
            yield from combinations(in_order, fields)


def _read_short_keys(key: "Key", draw: Keyed, by: int | None) -> None:
    """A short key is one hash of the id, or else of the texts, with the system and the copy.

    Where no row has it, the texts on the sheet are all that can say which row was meant.
    """
    table = key.table
    ids = table.where_named(names.is_item)[:1]
    own = ids or [text.column for text in key.texts.values()]
    columns = [part_cells(table, column) for column in [*own, *([] if by is None else [by])]]
    row_of = {}
    if own:
        number = distinct_rows(columns)[0]
        copy = np.zeros(len(number), int) if ids else pd.Series(number).groupby(number).cumcount()
        cells = zip(*(column.tolist() for column in columns), map(str, copy.tolist()), strict=True)
        row_of = {fingerprint(row)[:12]: place for place, row in enumerate(cells)}
    found = {
        item: row_of[match[0][-12:]] for item, match in draw.items() if match[0][-12:] in row_of
    }
    lost = [item for item in draw if item not in found]
    for column in filter(None, [key.id, None if by is None else key.part(by)]):
        column.adopt(np.array(list(found), int), np.array(list(found.values()), int))
        column.of_items[lost] = UNKNOWN if key.texts else column.of_items[lost]
