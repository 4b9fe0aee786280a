"""The join itself, and its result."""

from copy import deepcopy
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dissensus.core.errors import InputError, counted, listing
from dissensus.core.items import Ratings
from dissensus.judges.join.checks import check_one_thing, check_systems_are_named, no_match
from dissensus.judges.join.columns import NO_ROW, KeyColumn, numbered, part_cells
from dissensus.judges.join.copies import (
    NO_SUBJECT,
    TableItems,
    lasting_order,
    occurrence,
    rated_items,
    with_copies,
)
from dissensus.judges.join.keys import Matched, Roles, match_keys
from dissensus.judges.join.pairs import as_seen, as_votes, in_order
from dissensus.judges.other_tables import Narrowed
from dissensus.reading.detect.filters import OUTSIDE_WHERE
from dissensus.reading.formats.blocks import Cells, distinct_rows
from dissensus.reading.formats.table import Table
from dissensus.reading.settings import Reading

UNRATED = -1
_REPLACED = 0.9  # a system that lost this share of a round's rows was run again, under new ids


class Fate(IntEnum):
    """What became of an item that was put before people."""

    RATED = 0
    BLANK = 1  # nobody rated it
    LAPSED = 2  # its text has changed since
    NO_ROW = 3  # the table lacks it
    OTHER_SYSTEM = 4  # the table lacks its whole system
    LEFT_OUT = 5  # its row is outside `where`


class Drawn(NamedTuple):
    """An entry for each item that was put before people, and for each round in which it was."""

    fate: np.ndarray
    subject: np.ndarray  # that has its texts or, if it lapsed, its place; or NO_SUBJECT
    system: np.ndarray  # a subject of the same system, or NO_SUBJECT if that is unknown
    round: np.ndarray
    was_rated: np.ndarray


@dataclass(frozen=True)
class Joined:
    """A table beside the ratings."""

    table: Table
    matched_by: str
    key_columns: list[int]
    text_columns: list[int]  # those of them that hold what was rated
    every: TableItems
    is_turned: np.ndarray  # whether each row has its pair in the other order than its subject's
    ratings: Ratings  # with an item for each rated item of the table, and for each that it lacks
    subject: np.ndarray  # of each of those items, or NO_SUBJECT
    origin: np.ndarray  # of each of those, its place among the items as they were read
    subject_of_origin: np.ndarray
    drawn: Drawn
    pair: list[int]  # the columns of a vote's two systems

    @property
    def subjects(self) -> int:
        """How many subjects there are."""
        return int(self.every.subject.max()) + 1

    @property
    def matched(self) -> np.ndarray:
        """Whether the table has a row for each item of `ratings`."""
        return self.subject != NO_SUBJECT

    @cached_property
    def rated_rows(self) -> np.ndarray:
        """The rows of the table that are about a rated item."""
        return np.flatnonzero(np.isin(self.every.subject, self.subject))

    @cached_property
    def rated_as(self) -> np.ndarray:
        """For each item of the table, its place in `ratings`, or UNRATED."""
        subject = self.every.subject[self.every.first_rows]
        order = np.argsort(subject, kind="stable")
        rated = np.flatnonzero(self.matched & self.ratings.items.rated)
        places = np.searchsorted(subject[order], self.subject[rated]) + occurrence(
            self.subject[rated]
        )
        rated_as = np.full(len(subject), UNRATED)
        rated_as[order[places]] = rated
        return rated_as

    @property
    def unmatched(self) -> int:
        """How many rated items the table lacks."""
        return int((self.ratings.items.rated & ~self.matched).sum())

    @property
    def lapsed(self) -> int:
        """How many rated items have another text now."""
        return int(((self.drawn.fate == Fate.LAPSED) & self.drawn.was_rated).sum())

    @property
    def warnings(self) -> list[str]:
        """What is to be said of the ratings that lapsed, and of those of other systems."""
        others = int(((self.drawn.fate == Fate.OTHER_SYSTEM) & self.drawn.was_rated).sum())
        lines = {
            f"The ratings of {counted(self.lapsed, 'item')} have lapsed, as {self.table.name} has "
            "other texts than were rated.": self.lapsed,
            f"The ratings of {counted(others, 'item')} are not used, as {self.table.name} does not "
            "have their systems.": others,
        }
        return [line for line, count in lines.items() if count]


def join(
    table: Table, ratings: Ratings, reading: Reading, roles: Roles, *, may_lapse: bool = False
) -> Joined:
    """Join the table with ratings that were read by row, or stop where the key is ambiguous.

    It also stops if no rating counts, unless all have lapsed and they `may_lapse`.
    """
    items, blank = ratings.items, [ratings.rows.blank] if ratings.rows else []
    whole, rows = (table.whole, table.rows) if isinstance(table, Narrowed) else (table, None)
    matched = match_keys(whole, [items, *blank], reading, roles)
    key = [own if rows is None else own.at(rows) for own in matched.columns]
    key_of_row, key_of_drawn = numbered(key)
    key_of_item = key_of_drawn[: len(items)]

    pair = [table.find(name, "--pair") for name in roles.pair]
    lacking, is_swapped = _systems_of_rows(table, pair, roles, [own.column for own in key])
    keys = 1 + max(key_of_row.max(), key_of_drawn.max())
    subject, first_rows = distinct_rows([Cells(key_of_row, [""] * keys), *lacking])
    key_of_subject = key_of_row[first_rows]
    subject_of_key = np.full(keys, NO_SUBJECT)
    subject_of_key[key_of_subject] = np.arange(len(key_of_subject))
    fate, placed, system = _fates(matched, rows, subject, subject_of_key[key_of_drawn])
    fate[len(items) :][fate[len(items) :] == Fate.RATED] = Fate.BLANK

    has_text = _texts_tell_rows_apart(matched, key)
    matched_by = "text" if has_text else "id"
    if not ((fate == Fate.RATED).any() or (may_lapse and (fate != Fate.NO_ROW).any())):
        raise _nothing_counts(table, matched, fate, matched_by)
    check_systems_are_named(table, key_of_subject, key_of_item, roles, has_text=has_text)
    used = {*(own.column for own in key), *roles.values, *roles.annotators}
    check_one_thing(table, subject, used, has_text=has_text)
    is_turned = is_swapped != is_swapped[first_rows][subject]
    if is_turned.any() and matched.item_is_swapped is None:
        raise InputError(
            f"{table.name} has pairs in both orders, and the ratings do not say which order people "
            f"saw. Add the columns {listing(roles.pair)} to the ratings."
        )

    every = TableItems(subject, first_rows, subject)
    if not matched.id and len(first_rows) < len(subject):
        every = with_copies(table, subject, reading, roles)
    ratings = _with_a_log_of_its_own(ratings, fate, matched.notes)
    seen = matched.item_is_swapped
    if pair:
        ratings = as_seen(ratings, np.zeros(len(items), bool) if seen is None else seen)
    rated, origin, subject_of_item = rated_items(
        ratings,
        key_of_item,
        key_of_subject,
        np.bincount(subject[every.first_rows]),
        lasting_order(key_of_item, key_of_subject, lacking, first_rows),
        is_void=fate[: len(items)] != Fate.NO_ROW,
        keep_repeats=bool(pair) or reading.repeats == "keep",
    )
    if pair:
        rated = as_votes(rated, is_swapped[first_rows][subject_of_item] & (seen is not None))

    once = np.unique(key_of_drawn * np.int64(matched.round.max() + 1) + matched.round, True)[1]
    return Joined(
        table=table,
        matched_by=matched_by,
        key_columns=[own.column for own in key],
        text_columns=[own.column for own in matched.texts],
        every=every,
        is_turned=is_turned,
        ratings=rated,
        subject=subject_of_item,
        origin=origin,
        subject_of_origin=subject_of_key[key_of_item],
        drawn=Drawn(fate[once], placed[once], system[once], matched.round[once], once < len(items)),
        pair=pair,
    )


def _systems_of_rows(
    table: Table, pair: list[int], roles: Roles, in_key: list[int]
) -> tuple[list[Cells], np.ndarray]:
    """The systems' columns that the ratings lack, and whether each row's pair is out of order."""
    if pair:
        systems, is_swapped = in_order(*(part_cells(table, column) for column in pair))
        return [] if pair[0] in in_key else systems, is_swapped
    by = [table.find(roles.by, "--by")] if roles.by else []
    return [part_cells(table, c) for c in by if c not in in_key], np.zeros(len(table.block), bool)


def _fates(
    matched: Matched, rows: np.ndarray | None, subject: np.ndarray, found: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each item's fate, its subject and a subject of its system.

    `rows` are those that `where` keeps, and `found` is the subject that has each item's key.
    """
    of_row = np.full(len(matched.columns[0].of_rows) + 1, NO_SUBJECT)  # the last is for NO_ROW
    of_row[slice(-1) if rows is None else rows] = subject
    placed = np.where(found == NO_SUBJECT, of_row[matched.place], found)
    is_lost, system = matched.place == NO_ROW, placed
    is_of_other = is_replaced = np.zeros(len(found), bool)
    if len(matched.systems) == 1 and is_lost.any():
        systems = matched.systems[0]
        of_system = np.full(len(systems.values) + 1, NO_SUBJECT)
        np.maximum.at(of_system, systems.of_rows, of_row[:-1])
        system = np.where(is_lost, of_system[systems.of_items], placed)
        is_of_other = is_lost & systems.is_known & (system == NO_SUBJECT)
        cell = np.unique([matched.round, systems.of_items], axis=1, return_inverse=True)[1]
        is_replaced = (np.bincount(cell, is_lost) >= _REPLACED * np.bincount(cell))[cell]
        is_replaced &= systems.is_known
    causes = {
        Fate.RATED: found != NO_SUBJECT,
        Fate.OTHER_SYSTEM: is_of_other,
        Fate.LEFT_OUT: ~is_lost & (placed == NO_SUBJECT),
        Fate.LAPSED: matched.has_changed | is_replaced,
    }
    return np.select(list(causes.values()), list(causes), Fate.NO_ROW), placed, system


def _texts_tell_rows_apart(matched: Matched, key: list[KeyColumn]) -> bool:
    """Whether the key has no id, or one that stands beside several texts, as a prompt's does."""
    if not matched.id:
        return True
    ids, texts = key[0].of_rows, key[len(key) - len(matched.texts) :]
    some_row = np.zeros(matched.id.in_table, int)
    some_row[ids] = np.arange(len(ids))
    return any((own.of_rows != own.of_rows[some_row[ids]]).any() for own in texts)


def _nothing_counts(table: Table, matched: Matched, fate: np.ndarray, by: str) -> InputError:
    if not matched.has_changed.any():
        return no_match(table, by)
    return InputError(
        f"{table.name}: the ratings of all {counted((fate == Fate.LAPSED).sum(), 'item')} have "
        f"lapsed, as the texts in {listing(table.titles(own.column for own in matched.texts))} "
        "are not those that were rated. Have the new texts rated. If the two files only hold "
        "different things in those columns, pass --no-text to join them by their ids."
    )


def _with_a_log_of_its_own(ratings: Ratings, fate: np.ndarray, notes: list[str]) -> Ratings:
    """The ratings with a copy of their log, which also counts those that the join leaves out."""
    log = deepcopy(ratings.log)
    log.decisions += notes
    reasons = {
        Fate.LAPSED: "lapsed, as the text has changed",
        Fate.OTHER_SYSTEM: "of a system that the table lacks",
        Fate.LEFT_OUT: OUTSIDE_WHERE,
    }
    for cause, reason in reasons.items():
        log.drop(reason, int((fate[ratings.item] == cause).sum()))
    return replace(ratings, log=log)
