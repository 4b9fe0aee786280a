"""Reading a file of predictions, and matching its rows to rated items."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dissensus.config.dataset import Reading
from dissensus.core import escape, limits
from dissensus.core.errors import InputError, listing, quoted
from dissensus.core.items import Fields, Items
from dissensus.core.scale import Level, canonical, fold, number
from dissensus.ratings.detect.columns import Sample
from dissensus.ratings.detect.layout import find_text
from dissensus.ratings.formats import names
from dissensus.ratings.formats.table import Table, clean_id, replaced
from dissensus.serving.columns import LEVEL_PREFIX, POSITIVE, SEEN

_LEVEL = re.compile(r"p[_ ](.+)|p ?\((.+)\)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Matcher:
    """Finds the rated items that a row of another table is about."""

    by: str  # "text" or "id"
    key: Callable[[list[str]], Fields]  # of a row's cells
    rows: dict[Fields, list[int]]  # the items that each key stands for
    is_ours: bool  # the table is from `predict` or `audit`

    def __call__(self, cells: list[str]) -> list[int]:
        """The items' rows. Our own tables put an apostrophe before a text such as @name or =1."""

        def as_typed() -> list[int]:
            return self.rows.get(self.key(cells), [])

        def unescaped() -> list[int]:
            plain = [escape.from_spreadsheet(cell.strip()) for cell in cells]
            return self.rows.get(self.key(plain), [])

        return (unescaped() or as_typed()) if self.is_ours else (as_typed() or unescaped())


@dataclass(frozen=True)
class Matched:
    """One system's predictions, by the rated item that each is about."""

    name: str
    unit: str
    matched_by: str
    binary: bool
    q: dict[int, np.ndarray]  # by the item's row
    seen: dict[int, str]
    unmatched: list[int]  # places in the file
    averaged: int
    other_cut: bool  # its own probability of positive is not the sum over our positive levels


def level_columns(table: Table) -> dict[int, str]:
    """The level that each p_<level> column names."""
    found = enumerate(map(_LEVEL.fullmatch, table.columns))
    return {c: match[1] or match[2] for c, match in found if match}


def of_question(table: Table, reading: Reading) -> Table:
    """One question's part: the columns with its prefix, or the rows that name it."""
    if not reading.asked:
        return table
    prefix = re.compile(f"{re.escape(reading.asked)}[_ ]", re.IGNORECASE)
    by = table.matches(reading.question_by) if reading.question_by else []
    if not table.where_named(prefix.match) and by:
        asked = canonical(reading.asked)
        return replace(
            table, rows=lambda: (r for r in table.rows() if canonical(r[1][by[0]]) == asked)
        )
    if not (own := table.where_named(prefix.match)) and level_columns(table):
        raise InputError(
            f"{table.name} does not say which question it answers. Put {reading.asked}_ before "
            f"the columns for {quoted(reading.asked)}, and so on for each question."
        )
    bare = [prefix.sub("", n, count=1) if c in own else n for c, n in enumerate(table.columns)]
    return replace(table, columns=bare, aliases={c: [table.columns[c]] for c in own})


def own_scale(tables: Sequence[Table], inferred: tuple[Level, ...]) -> list[Level] | None:
    """The predictions' scale, if it holds all the rated numbers and is not the inferred one.

    It may add levels that nobody chose. Only `predict` is known to write columns in its order.
    """
    for table in tables:
        numbers = [n for name in level_columns(table).values() if (n := number(name)) is not None]
        levels: list[Level] = [*(numbers if table.matches(SEEN) else sorted(numbers))]
        if set(inferred) <= set(levels) and len(set(levels)) == len(levels) <= limits.LEVELS:
            return levels if tuple(levels) != inferred else None
    return None


def match(
    table: Table, items: Items, cut: int | None, reading: Reading, probability: str | None
) -> Matched:
    """Match a table's rows to the items, by text or by id."""
    columns, binary = _probability_columns(table, items, cut, probability)
    items_of = matcher(table, items, reading, set(columns))
    seen_column = table.matches(SEEN)
    own_positive = table.matches(POSITIVE) if cut and not binary else []
    found, seen, unmatched, other_cut = defaultdict(list), {}, [], False
    for place, cells in table.rows():
        q = _probabilities(table, place, cells, columns, binary)
        rows = items_of(cells)
        if q is None or not rows:
            unmatched.append(place)
            continue
        for column in own_positive:
            other_cut |= abs((number(cells[column]) or 0) - q[cut:].sum()) > 0.03
        for row in rows:
            found[row].append(q)
            seen[row] = fold(cells[seen_column[0]]) if seen_column else ""
    if not found:
        raise InputError(
            f"{table.name}: no row matches a rated item by {items_of.by}. Check that both files "
            "are about the same items, or name the id column that they share with --item."
        )
    averaged = sum(
        not np.allclose(each, each[0], atol=1e-5) for each in found.values() if len(each) > 1
    )
    means = {row: np.mean(each, axis=0) for row, each in found.items()}
    return Matched(
        table.name,
        table.unit,
        items_of.by,
        binary,
        means,
        seen,
        unmatched,
        averaged,
        bool(other_cut),
    )


def _probability_columns(
    table: Table, items: Items, cut: int | None, probability: str | None
) -> tuple[list[int], bool]:
    """One column per level, in the scale's order; or one for the probability of positive."""
    scale, levels = items.scale, level_columns(table)
    positions = {c: scale.index(name) for c, name in levels.items()}
    on_scale = sorted((k, c) for c, k in positions.items() if k is not None)
    named = table.matches(probability) if probability else []
    if not named and [k for k, _ in on_scale] == list(range(len(scale))):
        return [c for _, c in on_scale], False
    if probability and not named:
        table.find(probability, "--probability")
    single = named or (table.matches(POSITIVE) if not on_scale else [])
    if single and cut is None:
        raise InputError(
            f"{table.name} gives only a probability of positive. Pass --positive-from."
        )
    if single:
        return single[:1], True
    wanted = [f"{LEVEL_PREFIX}{level}" for level in scale.levels]
    raise InputError(
        f"{table.name} needs one column for each level, {listing(wanted, 20)}, and has "
        f"{listing(table.titles(levels), 20) or 'none'}. Rename them, give the scale with --scale, "
        "name a yes/no classifier's column with --probability, or one of plain answers with "
        "--answer."
    )


def matcher(table: Table, items: Items, reading: Reading, taken: set[int]) -> Matcher:
    """Choose the columns by which a table's rows are matched. None of them is among `taken`."""
    is_ours = bool(table.matches(SEEN) or table.matches("rate_again"))
    by_id: dict[Fields, list[int]] = defaultdict(list)
    by_text: dict[Fields, list[int]] = defaultdict(list)
    for row in range(len(items)):
        by_text[items.fields[row]].append(row)
        for source in items.source_ids[row]:
            by_id[source,].append(row)
    unique_ids = bool(by_id) and all(len(rows) == 1 for rows in by_id.values())
    named = [c for name in reading.item for c in table.matches(name)[:1]]
    named = named if len(named) == len(reading.item) else []
    ids = named or [c for c, name in enumerate(table.columns) if names.is_item(name)][:1]

    if items.field_names and not (named and unique_ids):
        try:
            texts = text_columns(table, items.field_names, taken | set(level_columns(table)))
        except InputError:
            texts = []
        if texts and not (unique_ids and texts == ids):  # a column of ids may look like text
            return Matcher(
                "text",
                lambda cells: tuple(replaced(cells[c], reading.replace) for c in texts),
                by_text,
                is_ours,
            )
    if not (ids and unique_ids):
        raise InputError(
            f"{table.name} has no column to match with the ratings: neither the text "
            f"({listing(items.field_names) or 'they have none'}) nor an id that stands for one "
            "item. Add the text, or name the id column that they share with --item."
        )
    return Matcher("id", lambda cells: ("/".join(clean_id(cells[c]) for c in ids),), by_id, is_ours)


def text_columns(table: Table, fields: list[str], taken: set[int]) -> list[int]:
    """The columns that hold these fields: by name, or by looks where there is one field."""
    found = [table.matches(name) or table.matches(name.rpartition(".")[2]) for name in fields]
    if all(len(each) == 1 for each in found):
        return [each[0] for each in found]
    ours = {*table.matches(SEEN), *table.matches("flag"), *table.matches("likeliest")}
    return find_text(Sample(table, Reading()), taken | ours) if len(fields) == 1 else []


def _probabilities(
    table: Table, place: int, cells: list[str], columns: list[int], binary: bool
) -> np.ndarray | None:
    """None for a row that holds no prediction at all."""
    if not any(cells[c].strip() for c in columns):
        return None
    values = []
    for c in columns:
        try:
            value = float(cells[c].replace(",", "."))
        except ValueError:
            value = math.nan
        if not 0 <= value <= 1 + 1e-6:
            raise InputError(
                f"{table.at(place)}: {quoted(cells[c])} in {quoted(table.columns[c])} is not a "
                "probability. Give numbers from 0 to 1, not logits or percentages."
            )
        values.append(min(value, 1))
    if binary:
        return np.array([1 - values[0], values[0]])
    # Rounding each to two decimals can move the sum by half a hundredth a level.
    if abs(sum(values) - 1) > min(0.05, 0.005 * len(values)) + 1e-9:
        raise InputError(
            f"{table.at(place)}: the probabilities add up to {sum(values):.4g}, not 1. Give a "
            "distribution over all the levels."
        )
    return np.array(values) / sum(values)
