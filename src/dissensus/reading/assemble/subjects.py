"""What each row is about: its id, its text, its group, its side and its gold label."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from dissensus.core import limits
from dissensus.core.errors import InputError, quoted
from dissensus.core.items import NO_COLUMN, Fields, fingerprint
from dissensus.core.scale import caseless, number
from dissensus.reading.detect.layout import Layout
from dissensus.reading.formats import cells, names
from dissensus.reading.formats.blocks import Block, Cells, distinct_rows
from dissensus.reading.formats.table import Table, clean_id, clean_text, replaced
from dissensus.reading.settings import Reading


@dataclass
class Subjects:
    """What the rows are about, before texts are pooled. Each list has an entry for each subject."""

    ids: list[str] = field(default_factory=list)
    fields: list[Fields] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    sides: list[str] = field(default_factory=list)
    gold: list[str] = field(default_factory=list)
    parts: list[Fields] = field(default_factory=list)  # the cells in the columns of `item_by`

    def __len__(self) -> int:
        return len(self.ids)

    def extend(self, other: "Subjects") -> None:
        """Add another file's subjects."""
        for name, entries in vars(self).items():
            entries += getattr(other, name)


def aligned(
    old: list[Fields], old_names: list[str], new: list[Fields], new_names: list[str]
) -> list[str]:
    """Give two files' rows, in place, a cell for every name that either has. Gives those names."""
    known = set(map(caseless, old_names))
    every = old_names + [name for name in new_names if caseless(name) not in known]
    for rows, own in ((old, old_names), (new, new_names)):
        if own != every:
            place = {caseless(name): k for k, name in enumerate(own)}
            places = [place.get(caseless(name)) for name in every]
            rows[:] = [tuple(NO_COLUMN if k is None else row[k] for k in places) for row in rows]
    return every


def subjects_of(
    table: Table, block: Block, layout: Layout, reading: Reading, side: str
) -> tuple[np.ndarray, np.ndarray, Subjects]:
    """Each row's index into the distinct subjects, the first row of each, and those subjects.

    `side` is that of the whole file, or empty.
    """
    if not (layout.item or layout.text):  # each row is an item, whose id is its number
        numbers = Cells.of(map(str, range(1, len(block) + 1)))
        block, layout = (
            Block(block.places, [*block.cells, numbers]),
            replace(layout, item=[len(block.cells)]),
        )
    roles = [
        *layout.item,
        *layout.text,
        *layout.group,
        *layout.split,
        *layout.gold,
        *layout.item_by,
    ]
    subject, first_rows = distinct_rows([block.cells[column] for column in roles])
    block = block.take(first_rows)

    def ruled(column: int, rule: Callable[[str], str]) -> list[str]:
        return block.cells[column].array(rule, object).tolist()

    def refuse_first(is_faulty: np.ndarray, problem: Callable[[int], str]) -> None:
        if is_faulty.any():
            row = int(is_faulty.argmax())
            raise InputError(f"{table.at(block.places[row])}: {problem(row)}")

    cleaned = partial(replaced, changes=reading.replace) if reading.replace else clean_text
    texts = [ruled(column, cleaned) for column in layout.text]
    for column_texts in texts:
        refuse_first(
            np.fromiter(map(len, column_texts), int) > limits.TEXT_CHARACTERS, lambda _: _TOO_LONG
        )
        refuse_first(
            np.fromiter(map(_SHEET_ERRORS.__contains__, column_texts), bool), lambda _: _LOST
        )
    fields: list[Fields] = list(zip(*texts, strict=True)) if texts else [()] * len(block)

    blank, sides = [""] * len(block), [side] * len(block)
    if layout.split and not side:
        typed = block.cells[layout.split[0]]
        refuse_first(
            typed.array(lambda text: not names.side(text), bool), lambda row: _no_side(typed[row])
        )
        sides = ruled(layout.split[0], lambda text: names.side(text) or "")

    ids, *more = [ruled(column, clean_id) for column in layout.item] or [blank]
    if more:
        ids = ["/".join(parts) if any(parts) else "" for parts in zip(ids, *more, strict=True)]
    groups = ruled(layout.group[0], clean_id) if layout.group else list(blank)
    gold = (
        ruled(layout.gold[0], lambda text: "" if cells.is_blank(text) else text)
        if layout.gold
        else blank
    )
    by_column = [ruled(column, lambda text: caseless(clean_id(text))) for column in layout.item_by]
    parts: list[Fields] = list(zip(*by_column, strict=True)) if by_column else [()] * len(block)
    subjects = Subjects(ids, fields, groups, sides, gold, parts)
    if reading.span:
        _check_spans(table, block, layout, subjects)
    return subject, first_rows, subjects


# What a spreadsheet leaves of a text that it took for a formula, such as one that starts with "-".
_SHEET_ERRORS = frozenset({"#NAME?", "#VALUE!", "#REF!", "#DIV/0!"})
_LOST = (
    "a spreadsheet has replaced the text by an error, such as #NAME?. Restore the text, with an "
    "apostrophe before it, or delete the row."
)
_TOO_LONG = (
    f"the text is longer than {limits.TEXT_CHARACTERS:,} characters, the limit. Shorten it: an "
    "encoder reads a few hundred words."
)


def _no_side(text: str) -> str:
    return (
        f"the split {quoted(text)} is not train, validation (or dev) or test. Correct it, or leave "
        "such rows out with --where."
    )


def _check_spans(table: Table, block: Block, layout: Layout, subjects: Subjects) -> None:
    """Check and tidy the subjects' offsets. Spans of one text become one group."""
    typed = zip(*(block.cells[column].tolist() for column in layout.text), strict=True)
    for row, given in enumerate(typed):
        if not subjects.fields[row][0]:
            continue
        try:
            subjects.fields[row] = fields = tuple(span_fields(subjects.ids[row], *given))
        except InputError as error:
            raise InputError(f"{table.at(block.places[row])}: {error}") from None
        subjects.groups[row] = subjects.groups[row] or fingerprint(fields[:1])


def groups_of_texts(block: Block, layout: Layout, reading: Reading) -> set[tuple[Fields, str]]:
    """Each text in these rows, with its group."""
    group = block.cells[layout.group[0]].map(clean_id)
    texts = [
        block.cells[column].map(partial(replaced, changes=reading.replace))
        for column in layout.text
    ]
    _, first_rows = distinct_rows([group, *texts])
    rows = zip(*(column.take(first_rows).tolist() for column in [group, *texts]), strict=True)
    return {(tuple(fields), name) for name, *fields in rows}


def span_fields(item: str, text: str, start: str, end: str) -> list[str]:
    """The cleaned text, and where the span lies in it. The offsets count in the text as typed."""
    first, last = number(start), number(end)
    whose = f" of the item {quoted(item)}" if item else ""
    if not (isinstance(first, int) and isinstance(last, int) and 0 <= first < last <= len(text)):
        raise InputError(
            f"the span{whose}, {quoted(start)} to {quoted(end)}, is not inside its text of "
            f"{len(text):,} characters, {quoted(text, 40)}. Give the offset of its first "
            "character, from 0, and that just after its last."
        )
    if not (inside := clean_text(text[first:last])):
        raise InputError(f"the span{whose}, {first} to {last}, is only white space. Correct it.")
    stop = len(clean_text(text[:last]))
    return [clean_text(text), str(max(0, stop - len(inside))), str(stop)]
