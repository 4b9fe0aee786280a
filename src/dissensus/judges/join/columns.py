"""Which columns say what a row is about, and their cells in one spelling for both files."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dissensus.core import escape
from dissensus.core.errors import InputError
from dissensus.core.items import NO_COLUMN
from dissensus.core.scale import caseless
from dissensus.reading.detect.layout import text_columns
from dissensus.reading.formats import names
from dissensus.reading.formats.blocks import Cells, distinct_rows
from dissensus.reading.formats.table import Table, clean_id, replaced
from dissensus.reading.settings import Reading

UNKNOWN = NO_ROW = -1


@dataclass
class KeyColumn:
    """One part of the key. Each of a table's rows, and each rated item, has a code into `values`.

    The codes below `in_table` are the table's. An item whose file lacks the column has UNKNOWN.
    """

    column: int  # of the table
    of_rows: np.ndarray
    of_items: np.ndarray
    values: list[str]
    in_table: int

    @classmethod
    def of(cls, column: int, rows: Cells, items: Cells) -> "KeyColumn":
        """From the cells of both sides. Each of the rows' values must occur, and only once."""
        code_of = dict.fromkeys(items.values, UNKNOWN)
        code_of |= {value: code for code, value in enumerate(rows.values) if value in code_of}
        new = [value for value, code in code_of.items() if code == UNKNOWN and value != NO_COLUMN]
        code_of |= {value: code for code, value in enumerate(new, len(rows.values))}
        of_items = items.array(code_of.__getitem__, np.int32)
        return cls(column, rows.codes, of_items, rows.values + new, len(rows.values))

    @property
    def is_known(self) -> np.ndarray:
        """Whether each item has a cell."""
        return self.of_items != UNKNOWN

    def at(self, rows: np.ndarray) -> "KeyColumn":
        """The same for some of the table's rows."""
        return replace(self, of_rows=self.of_rows[rows])

    def adopt(self, items: np.ndarray, rows: np.ndarray) -> None:
        """Give these items the cells of those rows."""
        self.of_items[items] = self.of_rows[rows]

    def name(self, items: Sequence[int], values: Sequence[str]) -> None:
        """Give these items values that no row has."""
        new = Cells.of(values)
        self.of_items[list(items)] = len(self.values) + new.codes
        self.values += new.values


def numbered(key: Sequence[KeyColumn]) -> tuple[np.ndarray, np.ndarray]:
    """A number for each distinct key: that of each row, and that of each rated item."""
    columns = [
        Cells(np.append(own.of_rows, own.of_items) + 1, [""] * (len(own.values) + 1)) for own in key
    ]
    number, rows = distinct_rows(columns)[0], len(key[0].of_rows)
    return number[:rows], number[rows:]


def first_rows(key: Sequence[KeyColumn]) -> np.ndarray:
    """For each item, the first row that has its cells in these columns, or NO_ROW."""
    of_rows, of_items = numbered(key)
    first = np.full(max(of_rows.max(), of_items.max()) + 1, NO_ROW)
    first[of_rows[::-1]] = np.arange(len(of_rows))[::-1]
    return first[of_items]


def id_columns(table: Table, reading: Reading) -> list[int]:
    """The columns that `--item` names, if the table has them all; or else one called like an id."""
    named = [c for name in reading.item for c in table.matches(name)[:1]]
    if named and len(named) == len(reading.item):
        return named
    return table.where_named(names.is_item)[:1]


def row_ids(table: Table, columns: list[int]) -> Cells:
    """Each row's id, with its parts joined as the reader joins them."""
    parts = [table.block.cells[column].map(plain_id) for column in columns]
    if len(parts) == 1:
        return parts[0]
    return Cells.of(map("/".join, zip(*(part.tolist() for part in parts), strict=True)))


def part_cells(table: Table, column: int) -> Cells:
    """A column of systems or groups, in the spelling that the reader gives to `item_by`."""
    return table.block.cells[column].map(lambda text: caseless(plain_id(text)))


def text_cells(table: Table, column: int, reading: Reading) -> Cells:
    """A column of texts, in the spelling that the reader gives them."""
    return table.block.cells[column].map(lambda text: unescaped(replaced(text, reading.replace)))


def plain_id(text: str) -> str:
    """An id as it was before a spreadsheet held it."""
    return unescaped(clean_id(text))


def unescaped(text: str) -> str:
    """A text less the apostrophe that our own tables put before one such as @name or =1."""
    return text.lstrip("'") if text[:1] == "'" and escape.from_spreadsheet(text) != text else text


def paired_texts(
    table: Table, fields: dict[str, Cells], taken: Collection[int], *, needs_one: bool
) -> dict[str, int]:
    """The table's column for each of the ratings' fields that it has.

    They are paired by their names, and then by their contents. An output may have been renamed and
    changed at once, so a last field is paired with a last column of its kind.
    """
    paired: dict[str, int] = {}
    for name in fields:
        # `predict` puts input_ before the name of a column that is called like one of its own.
        spellings = (f"input_{name}", name, name.rpartition(".")[2])
        found = next(filter(None, map(table.matches, spellings)), [])
        if len(found) == 1 and found[0] not in taken:
            paired[name] = found[0]

    def free() -> list[int]:
        return [c for c in range(len(table.columns)) if c not in {*taken, *paired.values()}]

    for name in [name for name in fields if name not in paired]:
        texts = set(fields[name].values) - {"", NO_COLUMN}
        shared = {c: len(texts.intersection(table.block.cells[c].values)) for c in free()}
        if 2 * max(shared.values(), default=0) > len(texts):
            paired[name] = max(shared, key=shared.__getitem__)
    for are_prompts in (True, False):
        left = [n for n in fields if n not in paired and _is_text(n, is_prompt=are_prompts)]
        columns = [c for c in free() if _is_text(table.columns[c], is_prompt=are_prompts)]
        if len(left) == len(columns) == 1:
            paired[left[0]] = columns[0]
    if needs_one and not paired and len(fields) == 1:
        try:
            paired = dict(zip(fields, text_columns(table, list(fields), {*taken}), strict=False))
        except InputError:
            return {}
    return paired


def _is_text(name: str, *, is_prompt: bool) -> bool:
    """Whether a column is called like a prompt, or else like an output."""
    is_called = not (names.PROMPTS | names.OUTPUTS).isdisjoint(names.words(name))
    is_other = names.is_verdict(name) or names.is_about(name)
    return is_called and not is_other and names.is_prompt(name) == is_prompt
