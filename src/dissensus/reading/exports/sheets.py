"""The sheets of `sample`, in the forms in which annotators hand them back.

A sheet has the columns `id`, the texts, `annotator` and `rating`; with several questions, the last
is a `rating:<question>` for each. People add `rating 2`, or a column under each one's name.
"""

import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dissensus.core import escape
from dissensus.core.errors import InputError, listing
from dissensus.core.scale import caseless, number
from dissensus.reading.formats import cells, names
from dissensus.reading.formats.blocks import Block, Body, Cells
from dissensus.reading.formats.table import Table
from dissensus.reading.settings import Reading

ID, ANNOTATOR, RATING = "id", "annotator", "rating"
# `judges/join/sheet_keys.py` explains the parts. Releases up to 0.2 wrote the short form.
KEY = re.compile(
    r"k(?P<draw>[0-9a-f]{4})(?P<fields>[0-9a-f])(?P<by>[0-9a-f]{4})"
    r"-(?P<texts>[0-9a-f]{10})(?P<id>[0-9a-f]{8})(?P<system>[0-9a-f]{6})"
)
SHORT_KEY = re.compile(r"k(?P<by>[0-9a-f]{4})-[0-9a-f]{12}")
_FURTHER = re.compile(r"(.+?)[ _.]?\d{1,2}")  # as in "rating 2"
_MOST_LEVELS, _LONGEST_LEVEL = 11, 30  # of a column that is taken for one person's ratings


class _Rated(NamedTuple):
    """A column of ratings."""

    column: int
    question: str
    who: Cells


def is_sheet(table: Table) -> bool:
    """Whether a table has `sample`'s keys; or else its columns, where items have their own ids."""
    if _keys(table):
        return True
    titles = list(map(caseless, table.columns))
    further = [title for title in titles if _stem(title) == RATING]
    is_ours = any(title.startswith(f"{RATING}:") for title in titles)
    has_id = bool(titles) and names.is_item(titles[0]) and table.shape is None
    return has_id and (is_ours or (RATING in titles and len(further) > 1))


def draw_of(table: Table) -> str:
    """What the keys of a sheet's draw start with; nothing, for a table that has no such keys."""
    keys = _keys(table)
    return draw_of_key(keys[1][0]) if keys else ""


def draw_of_key(name: str) -> str:
    """The same for one id."""
    return name.partition("-")[0] if KEY.fullmatch(name) or SHORT_KEY.fullmatch(name) else ""


def _keys(table: Table) -> tuple[int, re.Match[str]] | None:
    """The column of `sample`'s keys, and the first of them."""
    ids = table.where_named(names.is_item)[:1] if len(table.block) else []
    first = table.block.cells[ids[0]][0].strip() if ids else ""
    key = KEY.fullmatch(first) or SHORT_KEY.fullmatch(first)
    return (ids[0], key) if key else None


def _stem(title: str) -> str:
    return further[1] if (further := _FURTHER.fullmatch(title)) else title


def melt_if_sheet(table: Table, reading: Reading) -> Table:
    """A sheet as one row per rating, with the roles of its columns; any other table as it is."""
    keys = _keys(table)
    is_told = any(table.matches(name) for name in reading.rating if name != reading.asked)
    if not is_sheet(table) or (not keys and (is_told or reading.shape)):
        return table
    named = [c for name in reading.item for c in table.matches(name)[:1]]
    ids = [keys[0]] if keys else named or [0]
    shown = int(keys[1].groupdict().get("fields", "0"), 16) if keys else 0
    people = table.where_named(lambda name: _stem(caseless(name)) == ANNOTATOR)
    called = table.where_named(names.is_annotator)  # "ann" may be a person, with her ratings
    people = people or [c for c in called if caseless(table.columns[c]) != "ann"][:1]
    people = table.matches(reading.annotator or ANNOTATOR)[:1] + people
    rated = _rating_columns(table, reading, people, {*ids, *range(ids[0], ids[0] + 1 + shown)})
    others = [
        c for c in range(len(table.columns)) if c not in {*ids, *people, *(r.column for r in rated)}
    ]
    rated = _for_the_question(table, rated, reading)

    block = table.block
    row = np.arange(len(block)).repeat(len(rated))
    columns = [
        *(block.cells[c].take(row) for c in ids),
        Cells.interleaved([own.who for own in rated]),
        Cells.interleaved([block.cells[own.column] for own in rated]),
        *(block.cells[c].map(escape.from_spreadsheet).take(row) for c in others),
    ]
    titles = [*table.titles(ids), ANNOTATOR, RATING, *table.titles(others)]
    if reading.question_by and not table.matches(reading.question_by):
        questions = Cells.of(own.question or reading.asked or RATING for own in rated)
        columns.append(questions.take(np.tile(np.arange(len(rated)), len(block))))
        titles.append(reading.question_by)
    last = min([*people, *(own.column for own in rated)])  # what people added stands after it
    texts = [
        len(ids) + 2 + place
        for place, c in enumerate(others)
        if keys and c < last and table.columns[c] and not _has_other_role(table, c, reading)
    ]
    table.note(
        f"a sheet of `sample`, with ratings in {listing(table.titles(r.column for r in rated))}"
    )
    return replace(
        table,
        columns=titles,
        body=Body.of(Block(block.places[row], columns)),
        shape="sheet",
        aliases={},
        roles={
            "item": list(range(len(ids))),
            "annotator": [len(ids)],
            "rating": [len(ids) + 1],
            "text": texts,
        },
    )


def _has_other_role(table: Table, column: int, reading: Reading) -> bool:
    roles = filter(None, [*reading.item_by, *reading.where, reading.question_by, reading.split])
    return any(column in table.matches(name) for name in roles)


def _rating_columns(
    table: Table, reading: Reading, people: list[int], shown: set[int]
) -> list[_Rated]:
    """`rating` and its like; and the columns under people's names, or else those that are named."""
    titles, block = list(map(caseless, table.columns)), table.block
    nobody = Cells.constant("", len(block))
    rated = []
    for column, title in enumerate(titles):
        stem = _stem(title) if _stem(title) in (RATING, *titles) else title
        if stem == RATING or stem.startswith(f"{RATING}:"):
            own = [c for c in people if titles[c] == ANNOTATOR + title.removeprefix(stem)]
            who = block.cells[(own or people)[0]] if own or (people and stem == title) else nobody
            if stem != title and not own:
                who = Cells.constant(table.columns[column], len(block))
            question = table.columns[column][len(RATING) + 1 : len(stem)]
            rated.append(_Rated(column, question, who))

    taken = {*shown, *people, *(own.column for own in rated)}
    named = [c for name in reading.rating for c in table.matches(name)]
    free = [c for c in range(len(titles)) if c not in taken]
    added = [c for c in free if c in named]
    if not named:
        added = [
            c for c in free if _holds_ratings(table, c) and not _has_other_role(table, c, reading)
        ]
    filled = [own.column for own in rated if _levels(block.cells[own.column])]
    if not named and filled:
        known = {level for c in filled for level in _levels(block.cells[c])}
        if added := [c for c in added if known & _levels(block.cells[c]).keys()]:
            raise InputError(
                f"{table.name} has ratings in {listing(table.titles(filled))}, and "
                f"{listing(table.titles(added))} may hold some too. Name each column of ratings "
                "with --rating."
            )
    if added and not set(filled) & set(named):
        rated = []
    for column in added:
        is_signed = len(added) == 1 and people and _levels(block.cells[people[0]])
        is_named_for_one = len(added) > 1 or rated or not names.is_rating(titles[column])
        who = Cells.constant(table.columns[column], len(block)) if is_named_for_one else nobody
        rated.append(_Rated(column, "", block.cells[people[0]] if is_signed and not rated else who))
    if not rated:
        raise InputError(
            f"{table.name} is a sheet of `sample`, and has no column {RATING}. Name the column of "
            "ratings with --rating."
        )
    return rated


def _levels(column: Cells) -> Counter[object]:
    """How often each answer occurs in a column, blanks aside."""
    texts = (caseless(text) for text in column.tolist() if not cells.is_blank(text))
    return Counter(text if number(text) is None else number(text) for text in texts)


def _holds_ratings(table: Table, column: int) -> bool:
    """Whether a column has a few short values that recur, and is not called like a note."""
    name, levels = table.columns[column], _levels(table.block.cells[column])
    if names.is_about(name) or names.key(name) in names.ASIDE or names.is_text(name):
        return False
    is_few = 0 < len(levels) <= _MOST_LEVELS and max(map(len, map(str, levels))) <= _LONGEST_LEVEL
    return is_few and not names.is_part(name)


def _for_the_question(table: Table, rated: list[_Rated], reading: Reading) -> list[_Rated]:
    """The columns of the question that is read; or all, where `question_by` tells them apart."""
    questions = list(dict.fromkeys(own.question for own in rated))
    if reading.question_by or len(questions) == 1:
        return rated
    wanted = {caseless(name).removeprefix(f"{RATING}:") for name in reading.rating}
    if chosen := [own for own in rated if caseless(own.question) in wanted]:
        return chosen
    raise InputError(
        f"{table.name} has ratings for the questions {listing(questions)}. Name each with "
        "--question, or pass the --question-by that `sample` was given."
    )
