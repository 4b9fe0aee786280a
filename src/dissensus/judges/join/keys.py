"""The key on which rows and ratings meet: the id, the system and the texts that both files have."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from dissensus.core.errors import InputError, listing, quoted
from dissensus.core.items import NO_COLUMN, Items
from dissensus.core.scale import caseless
from dissensus.judges.join import sheet_keys
from dissensus.judges.join.columns import (
    NO_ROW,
    KeyColumn,
    first_rows,
    id_columns,
    numbered,
    paired_texts,
    part_cells,
    plain_id,
    row_ids,
    text_cells,
    unescaped,
)
from dissensus.judges.join.pairs import sort_across
from dissensus.judges.probabilities import columns_of_levels
from dissensus.reading.formats import names
from dissensus.reading.formats.blocks import Cells
from dissensus.reading.formats.table import Table
from dissensus.reading.settings import Reading

_MOVED = 0.1  # if more of the rated texts stand under another id, each file has its own ids
# A system was renamed if another one has this share of its rated texts; or the second share, if
# its name is gone and the other's is new.
_RENAMED, _RENAMED_IF_GONE = 0.9, 0.5


@dataclass(frozen=True)
class Roles:
    """What a command says about the table's columns."""

    values: Sequence[int] = ()  # hold the answers or the probabilities
    by: str | None = None
    pair: Sequence[str] = ()
    annotators: Sequence[int] = ()  # may say whom each prediction is for


class Key:
    """The key's columns, while the items' cells are brought into the table's spelling."""

    def __init__(self, table: Table, reading: Reading, items: int, taken: set[int]) -> None:
        self.table, self.taken, self._reading = table, taken, reading
        self._unknown = Cells.constant(NO_COLUMN, items)
        self.id: KeyColumn | None = None
        self.parts: dict[int, KeyColumn] = {}  # the systems, by the table's column
        self.texts: dict[str, KeyColumn] = {}  # by their names in the ratings

    @property
    def columns(self) -> list[KeyColumn]:
        """All of them."""
        return [*filter(None, [self.id]), *self.parts.values(), *self.texts.values()]

    def part(self, column: int, of_items: Cells | None = None) -> KeyColumn:
        """A column of systems, which is added if it is not yet a part of the key."""
        if column not in self.parts:
            cells = part_cells(self.table, column)
            self.parts[column] = KeyColumn.of(column, cells, of_items or self._unknown)
        return self.parts[column]

    def text(self, column: int, name: str = "", of_items: Cells | None = None) -> KeyColumn:
        """A column of texts, likewise."""
        if not name and (known := [own for own in self.texts.values() if own.column == column]):
            return known[0]
        added = KeyColumn.of(
            column, text_cells(self.table, column, self._reading), of_items or self._unknown
        )
        self.texts[caseless(name or self.table.columns[column])] = added
        return added


class Matched(NamedTuple):
    """The finished key. The arrays have an entry for each item, but for `row_is_swapped`."""

    id: KeyColumn | None
    systems: list[KeyColumn]
    texts: list[KeyColumn]
    place: np.ndarray  # the row with its texts or, if those have changed, in its place; or NO_ROW
    has_changed: np.ndarray
    round: np.ndarray  # those of one draw, or else of one file, have the same number
    item_is_swapped: np.ndarray | None  # whether its pair was put in the other order, if it has one
    notes: list[str]

    @property
    def columns(self) -> list[KeyColumn]:
        """All the key's columns."""
        return [*filter(None, [self.id]), *self.systems, *self.texts]


def match_keys(table: Table, parts: Sequence[Items], reading: Reading, roles: Roles) -> Matched:
    """The key of a table's rows, and of the items of all the `parts` in turn."""
    ids = [plain_id(own[0]) if own else NO_COLUMN for items in parts for own in items.source_ids]
    key = _named_columns(table, parts, ids, reading, roles)
    files = [np.zeros(len(own), int) if own.files is None else own.files for own in parts]
    rounds, by = np.concatenate(files), table.find(roles.by, "--by") if roles.by else None
    for number, draw in enumerate(sheet_keys.draws_among(ids).values(), rounds.max() + 1):
        sheet_keys.read_keys(key, draw, sheet_keys.systems_column(table, draw, by))
        rounds[list(draw)] = number
    if not (key.id or key.texts):
        raise InputError(
            f"{table.name} has no column to match with the ratings: neither the text "
            f"({listing(parts[0].field_names) or 'they have none'}) nor an id that they share. "
            "Add the text, or name the id column with --item."
        )
    key.parts = {column: own for column, own in key.parts.items() if own.is_known.any()}
    item_is_swapped = None
    if roles.pair and key.parts:  # people may have seen a pair, and its texts, in the other order
        item_is_swapped = sort_across(list(key.parts.values()))
        sort_across(list(key.texts.values()))

    place, notes = first_rows(key.columns), list[str]()
    has_changed = np.zeros(len(place), bool)
    if (place == NO_ROW).any():
        notes += [] if roles.pair else _follow_renames(key, rounds)
        _forgive_spacing(key)
        have_moved = _ids_have_moved(key)
        needs_no_id = have_moved or (key.id and key.texts and not key.id.is_known.all())
        _fill_unknown(key)
        where = _place_columns(key, by_id=not have_moved)
        key.id = None if needs_no_id else key.id
        place = first_rows(key.columns)
        there = first_rows(where) if where else place
        has_changed = (place == NO_ROW) & (there != NO_ROW)
        place = np.where(has_changed, there, place)
    systems, texts = list(key.parts.values()), list(key.texts.values())
    return Matched(key.id, systems, texts, place, has_changed, rounds, item_is_swapped, notes)


def _named_columns(
    table: Table, parts: Sequence[Items], ids: list[str], reading: Reading, roles: Roles
) -> Key:
    """The columns that both files have, with the cells that the ratings' files give."""
    first, flag = parts[0], "--pair" if roles.pair else "--by"
    systems = {name: table.find(name, flag) for name in filter(None, [roles.by, *roles.pair])}
    own_ids = id_columns(table, reading) if ids.count(NO_COLUMN) < len(ids) else []
    taken = {*roles.values, *columns_of_levels(table), *own_ids, *systems.values()}
    key = Key(table, reading, len(ids), taken)
    if own_ids:
        key.id = KeyColumn.of(own_ids[0], row_ids(table, own_ids), Cells.of(ids))
    if set(systems) <= set(first.parts):
        for name, column in systems.items():
            cells = (plain_id(own) or NO_COLUMN for items in parts for own in items.parts[name])
            key.part(column, Cells.of(cells))
    if first.kind == "text" or not own_ids:  # the fields of other kinds only point to the item
        fields = {
            name: Cells.of(row[place] for items in parts for row in items.fields).map(unescaped)
            for place, name in enumerate(first.field_names)
        }
        for name, column in paired_texts(table, fields, taken, needs_one=not own_ids).items():
            key.text(column, name, fields[name])
    return key


def _outputs(key: Key) -> list[KeyColumn]:
    """The texts that a system wrote."""
    return [own for own in key.texts.values() if not names.is_prompt(key.table.columns[own.column])]


def _follow_renames(key: Key, rounds: np.ndarray) -> list[str]:
    """Give each round's systems the names under which their texts now stand. Says which."""
    notes: dict[str, None] = {}
    for systems in key.parts.values() if _outputs(key) else ():
        of_rows, of_items = numbered(_outputs(key))
        rated = pd.DataFrame({"round": rounds, "was": systems.of_items, "text": of_items})
        rated = rated[systems.is_known]
        rows = pd.DataFrame({"text": of_rows, "now": systems.of_rows})[np.isin(of_rows, of_items)]
        votes = rated.merge(rows.drop_duplicates()).value_counts(["round", "was", "now"])
        sizes, renamed = rated.value_counts(["round", "was"]), systems.of_items.copy()
        for (number, was), own in votes.groupby(level=["round", "was"]):
            now, share = own.idxmax()[2], own.max() / sizes[number, was]
            is_gone = was >= systems.in_table and (number, now) not in sizes
            is_clear = (own == own.max()).sum() == 1
            if now != was and is_clear and share > (_RENAMED_IF_GONE if is_gone else _RENAMED):
                renamed[(rounds == number) & (systems.of_items == was)] = now
                notes[f"ratings follow their texts to {quoted(systems.values[now])}"] = None
        systems.of_items = renamed
    return list(notes)


def _forgive_spacing(key: Key) -> None:
    """Let a text that differs from its id's row only in its white space count as that row's."""
    if not (key.id and key.texts):
        return
    row = first_rows([key.id, *(own for own in key.parts.values() if own.is_known.all())])
    for text in key.texts.values():
        differing = np.flatnonzero((row != NO_ROW) & text.is_known)
        differing = differing[text.of_items[differing] != text.of_rows[row[differing]]]
        codes = zip(
            text.of_items[differing].tolist(), text.of_rows[row[differing]].tolist(), strict=True
        )
        is_same = [text.values[one].split() == text.values[other].split() for one, other in codes]
        same = differing[np.array(is_same, bool)]
        text.adopt(same, row[same])


def _ids_have_moved(key: Key) -> bool:
    """Whether the rated texts that only one item has stand under other ids in the table."""
    if not (key.id and key.texts):
        return False
    known = [own for own in key.parts.values() if own.is_known.all()]
    of_rows, of_items = numbered([*known, *key.texts.values()])
    pairs = pd.DataFrame({"text": of_rows, "id": key.id.of_rows})[np.isin(of_rows, of_items)]
    id_of = pairs.drop_duplicates().drop_duplicates("text", keep=False).set_index("text")["id"]
    now = id_of.reindex(of_items).to_numpy()
    is_told = ~np.isnan(now) & key.id.is_known
    return bool((now != key.id.of_items)[is_told].sum() > _MOVED * is_told.sum())


def _fill_unknown(key: Key) -> None:
    """Give the items whose files lack a column the cells of the row that their others point to."""
    columns = key.columns
    is_known = np.column_stack([own.is_known for own in columns])
    for pattern in np.unique(is_known[~is_known.all(1)], axis=0):
        given = [own for own, has in zip(columns, pattern, strict=True) if has]
        lacking = [own for own, has in zip(columns, pattern, strict=True) if not has]
        has_texts = any(own is text for own in given for text in key.texts.values())
        if not (has_texts or any(own is key.id for own in given)):
            continue
        row = first_rows(given)
        items = np.flatnonzero((is_known == pattern).all(1) & (row != NO_ROW))
        if not has_texts:
            _check_one_row(key.table, given, lacking, items)
        for own in lacking:
            own.adopt(items, row[items])


def _check_one_row(
    table: Table, given: list[KeyColumn], lacking: list[KeyColumn], items: np.ndarray
) -> None:
    """Refuse items whose id stands for rows that differ in a column that their file lacks."""
    of_rows, of_items = numbered(given)
    rows = np.isin(of_rows, of_items[items])
    for own in lacking:
        if (pd.Series(own.of_rows[rows]).groupby(of_rows[rows]).nunique() > 1).any():
            name = quoted(table.columns[own.column])
            raise InputError(
                f"{table.name}: one id stands for several items, which differ in {name}, and some "
                f"ratings do not say which of them was rated. Add {name} to all the ratings."
            )


def _place_columns(key: Key, *, by_id: bool) -> list[KeyColumn]:
    """What stays the same when an output changes: its system, and its id or else its prompt."""
    outputs = _outputs(key)
    prompts = [own for own in key.texts.values() if not any(own is other for other in outputs)]
    where = [key.id] if key.id and by_id else prompts if outputs else []
    systems = [own for own in key.parts.values() if own.is_known.all()]
    return where and where + systems
