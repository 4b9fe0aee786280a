"""A pandas DataFrame as a source of ratings or predictions. Its rows count from 0."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from dissensus.core.errors import InputError
from dissensus.reading.formats.blocks import Block, Body, Cells
from dissensus.reading.formats.nested import cell, head_table
from dissensus.reading.formats.table import JsonObject, Table, clean_text


class Frame:
    """A copy of a DataFrame, in which a named index is a column. Messages call it by `name`."""

    def __init__(self, data: Any, name: str) -> None:
        if data.empty:
            raise InputError(f"{name} is empty. Give it a row for each rating or item.")
        named = [level for level in data.index.names if level not in (None, *data.columns)]
        self.name, self._data = name, data.reset_index(named) if named else data.copy()
        self._titles = [
            ".".join(filter(None, map(str, title))) if isinstance(title, tuple) else str(title)
            for title in self._data.columns
        ]

    def table(self) -> Table:
        """The frame as strings, less its blank rows; as records, if any cell is nested."""
        columns = [column for _, column in self._data.items()]
        types = {
            kind
            for column in columns
            if column.dtype.kind == "O" and column.dtype != "str"
            for kind in map(type, column)
        }
        if any(issubclass(kind, list | tuple | dict | np.ndarray) for kind in types):
            return head_table(self.name, self._records, "row")
        block = Block(np.arange(len(self._data)), list(map(_cells, columns)))
        return Table(
            self.name,
            list(map(clean_text, self._titles)),
            Body.of(block.without_blank_rows()),
            "row",
        )

    def _records(self) -> Iterator[tuple[int, JsonObject]]:
        """Each row's place, and the row as a JSON file would have it."""
        rows = zip(*(_values(column) for _, column in self._data.items()), strict=True)
        return enumerate(dict(zip(self._titles, row, strict=True)) for row in rows)


def _cells(column: Any) -> Cells:
    if column.dtype == object:  # 1, 1.0 and True may stand side by side, and pandas equates them
        return Cells.of(map(cell, _values(column)))
    codes, distinct = column.factorize()
    is_plain = column.dtype == "str" or column.dtype.kind in "iu"
    values = (
        map(str, distinct.tolist())
        if is_plain
        else (cell(_plain(v)) for v in distinct.astype(object))
    )
    texts = Cells.of([*values, ""])
    return texts.take(codes)  # a missing value has the code -1, and so is ""


def _values(column: Any) -> Iterator[Any]:
    return map(_plain, column.astype(object).where(column.notna(), None))


def _plain(value: Any) -> Any:
    """A value in Python's own types, with None for NaN."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {str(key): _plain(inner) for key, inner in value.items()}
    return None if isinstance(value, float) and np.isnan(value) else value
