"""What every file format is turned into: named columns of strings."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from dissensus.core.errors import InputError, listing, quoted, suggestion
from dissensus.core.scale import caseless
from dissensus.reading.formats.blocks import Block, Body, Row

JsonObject = dict[str, Any]
JsonObjects = Callable[
    [], Iterator[tuple[int, JsonObject]]
]  # places and records, afresh at each call

_SPACING = re.compile(r"[ _]")
_WHOLE = re.compile(r"-?\d+\.0+")


class Unfinished(NamedTuple):
    """Rows whose cell in this column passes the test are no finished work, for this reason."""

    column: int
    applies: Callable[[str], object]
    reason: str


@dataclass
class Table:
    """The cells of a file in any format, with the names of its columns."""

    name: str
    columns: list[str]
    body: Body
    unit: str = "line"
    notes: dict[str, None] = field(default_factory=dict)  # an ordered set
    # What a known export says about itself:
    shape: str | None = None
    roles: dict[str, list[int]] = field(default_factory=dict)  # columns that have a role
    candidates: dict[str, list[int]] = field(default_factory=dict)  # columns that may have it
    unfinished: list[Unfinished] = field(default_factory=list)
    aliases: dict[int, list[str]] = field(default_factory=dict)  # other names of a column
    warnings: dict[str, None] = field(default_factory=dict)
    sparse: bool = False  # it was made of records, so an empty cell may be a field that is absent
    types: dict[str, str] = field(
        default_factory=dict
    )  # Arrow's names, of columns that are no text
    tab: str = ""  # its name in its workbook, if several tabs are read
    nested: JsonObjects | None = None  # all of a nested file's records; `body` holds only the first

    @classmethod
    def of_rows(
        cls, name: str, columns: list[str], rows: Callable[[], Iterator[Row]], unit: str = "line"
    ) -> "Table":
        """The table of a format that is parsed row by row."""
        return cls(name, columns, Body(len(columns), rows), unit)

    @property
    def block(self) -> Block:
        """All the rows, by column."""
        return self.body.read()

    def holding(self, block: Block) -> "Table":
        """This table with other rows."""
        return replace(self, body=Body.of(block))

    def head(self, rows: int) -> "Table":
        """This table's first rows, for which the rest are not read."""
        return self.holding(Block.of(islice(self.body.rows(), rows), len(self.columns)))

    def records(self) -> Iterator[tuple[int, JsonObject]]:
        """Each row's place, and its fields by name."""
        if self.nested:
            return self.nested()
        return ((at, dict(zip(self.columns, cells, strict=True))) for at, cells in self.body.rows())

    def warn(self, text: str) -> None:
        """Add a warning about how the file was read."""
        self.warnings[f"{self.name}: {text}"] = None

    def where_named(self, test: Callable[[str], object]) -> list[int]:
        """The columns whose name, or one of whose other names, passes a test."""
        return [
            index
            for index, column in enumerate(self.columns)
            if test(column) or any(map(test, self.aliases.get(index, ())))
        ]

    def note(self, text: str) -> None:
        """Add a line to what the user is told of how the file was read."""
        self.notes[text] = None

    def note_first(self, text: str) -> None:
        """Put a line before all others that tell how the file was read."""
        others = list(self.notes)
        self.notes.clear()
        self.notes.update(dict.fromkeys([text, *others]))

    def at(self, place: int | np.integer) -> str:
        """A row's place, as a message names it."""
        return f"{self.name}, {self.unit} {place}"

    def titles(self, indices: Iterable[int]) -> list[str]:
        """The names of these columns."""
        return [self.columns[index] for index in indices]

    def matches(self, name: str) -> list[int]:
        """The columns that a name means: as typed, in any case or spacing, or after a prefix."""
        wanted = caseless(name)
        tests: list[Callable[[str], bool]] = [
            lambda column: column == name,
            lambda column: caseless(column) == wanted,
            lambda column: caseless(column).endswith((f".{wanted}", f":{wanted}")),
            lambda column: _SPACING.sub("", caseless(column)) == _SPACING.sub("", wanted),
        ]
        return next(filter(None, map(self.where_named, tests)), [])

    def find(self, name: str, flag: str) -> int:
        """The one column that a name means. An error says that `flag` gave the name."""
        columns = self.matches(name)
        if not columns:
            raise InputError(
                f"{self.name} has no column {quoted(name)} for {flag}. "
                f"{suggestion(name, filter(None, self.columns))}"
            )
        if len(columns) > 1:
            raise InputError(
                f"{self.name}: {flag} {quoted(name)} fits the columns "
                f"{listing(self.titles(columns))}. Give the full name, or rename one of them."
            )
        return columns[0]


def clean_text(text: str) -> str:
    """A text without the differences that only its storage made."""
    if not text.isascii():
        text = text.encode(errors="replace").decode() if _has_surrogate(text) else text
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\ufeff", "")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.strip()


def letters(text: str) -> str:
    """A text without its case, spacing and punctuation, unless that is all it has."""
    return re.sub(r"[\s.,;:!?'\"’“”-]", "", caseless(text)) or text


def replaced(text: str, changes: Mapping[str, str]) -> str:
    """A text after the changes of the key `replace`, and cleaned."""
    for old, new in changes.items():
        text = text.replace(old, new)
    return clean_text(text)


_has_surrogate = re.compile("[\ud800-\udfff]").search


def clean_id(text: str) -> str:
    """An id as typed, except that a spreadsheet's 12.0 is 12."""
    text = clean_text(text)
    return text.partition(".")[0] if "." in text and _WHOLE.fullmatch(text) else text
