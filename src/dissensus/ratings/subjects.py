"""What each row is about: its id, its text, its group, its side and its gold label."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import repeat
from typing import NamedTuple

import numpy as np

from dissensus.config.dataset import Reading
from dissensus.core import limits
from dissensus.core.errors import InputError, quoted
from dissensus.core.items import Fields, fingerprint
from dissensus.ratings.detect.layout import Layout
from dissensus.ratings.formats import cells, names
from dissensus.ratings.formats.columns import Block, Cells, distinct_rows
from dissensus.ratings.formats.table import Table, clean_id, clean_text, replaced
from dissensus.ratings.spans import span_fields


class Subject(NamedTuple):
    """What a row is about, before texts are pooled."""

    id: str
    fields: Fields
    group: str
    side: str
    gold: str


def subjects_of(
    table: Table, block: Block, layout: Layout, reading: Reading, side: str
) -> tuple[np.ndarray, np.ndarray, list[Subject]]:
    """Each row's index into the distinct subjects, the first row of each, and those subjects.

    `side` is that of the whole file, or empty.
    """
    if not (layout.item or layout.text):  # each row is an item, whose id is its number
        numbers = Cells.of(map(str, range(1, len(block) + 1)))
        block, layout = (
            Block(block.places, [*block.cells, numbers]),
            replace(layout, item=[len(block.cells)]),
        )
    roles = [*layout.item, *layout.text, *layout.group, *layout.split, *layout.gold]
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
    fields = zip(*texts, strict=True) if texts else repeat(())

    sides: Iterable[str] = repeat(side)
    if layout.split and not side:
        typed = block.cells[layout.split[0]]
        refuse_first(
            typed.array(lambda text: not names.side(text), bool), lambda row: _no_side(typed[row])
        )
        sides = ruled(layout.split[0], lambda text: names.side(text) or "")

    parts = [ruled(column, clean_id) for column in layout.item] or [[""] * len(block)]
    ids = (
        parts[0]
        if len(parts) == 1
        else ["/".join(own) if any(own) else "" for own in zip(*parts, strict=True)]
    )
    groups = ruled(layout.group[0], clean_id) if layout.group else repeat("")
    gold = (
        ruled(layout.gold[0], lambda text: "" if cells.is_blank(text) else text)
        if layout.gold
        else repeat("")
    )
    subjects = list(map(Subject, ids, fields, groups, sides, gold))
    return (
        subject,
        first_rows,
        _as_spans(table, block, layout, subjects) if reading.span else subjects,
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


def _as_spans(table: Table, block: Block, layout: Layout, subjects: list[Subject]) -> list[Subject]:
    """The subjects with their offsets checked. Spans of one text are one group."""
    typed = zip(*(block.cells[column].tolist() for column in layout.text), strict=True)
    spans = []
    for row, (subject, given) in enumerate(zip(subjects, typed, strict=True)):
        if subject.fields[0]:
            try:
                fields = tuple(span_fields(subject.id, *given))
            except InputError as error:
                raise InputError(f"{table.at(block.places[row])}: {error}") from None
            subject = subject._replace(
                fields=fields, group=subject.group or fingerprint(fields[:1])
            )
        spans.append(subject)
    return spans


def groups_of_texts(block: Block, layout: Layout, reading: Reading) -> set[Subject]:
    """Each text in these rows, with its group and nothing else."""
    group = block.cells[layout.group[0]].map(clean_id)
    texts = [
        block.cells[column].map(partial(replaced, changes=reading.replace))
        for column in layout.text
    ]
    _, first_rows = distinct_rows([group, *texts])
    rows = zip(*(column.take(first_rows).tolist() for column in [group, *texts]), strict=True)
    return {Subject("", tuple(fields), name, "", "") for name, *fields in rows}
