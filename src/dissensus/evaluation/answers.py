"""Reading systems' plain answers, and matching them to rated items."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from dissensus.config.dataset import Reading
from dissensus.core import escape
from dissensus.core.errors import InputError, counted, listing, quoted
from dissensus.core.items import Ratings
from dissensus.core.scale import fold
from dissensus.evaluation.matching import matcher, of_question
from dissensus.metrics.alt_test import BLANK, OFF_SCALE
from dissensus.ratings.formats.table import Table, without_totals
from dissensus.ratings.levels import answer_levels


class Answers(NamedTuple):
    """One table's answers."""

    levels: dict[str, np.ndarray]  # each system's for each item, or BLANK or OFF_SCALE
    matched: np.ndarray  # whether each item has a row
    matched_by: str
    warnings: list[str]


def read_answers(table: Table, names: Sequence[str], ratings: Ratings, reading: Reading) -> Answers:
    """Each of the named columns is a system. Of an item's rows, the first with an answer counts."""
    items, table = ratings.items, of_question(without_totals(table), reading)
    columns = {name: table.find(name, "--answer") for name in names}
    _check_distinct(table, columns, ratings, reading)
    items_of = matcher(table, items, reading, set(columns.values()))
    level_of = cache(answer_levels(reading, items.scale))
    levels = {name: np.full(len(items), BLANK) for name in columns}
    matched, unmatched, differing = np.zeros(len(items), bool), [], set()
    strays = {name: Counter[str]() for name in columns}
    for place, cells in table.rows():
        if not (rows := [row for row in items_of(cells) if items.counts[row].any()]):
            unmatched.append(place)
        for row in rows:
            matched[row] = True
            for name, column in columns.items():
                blank, level = level_of(escape.from_spreadsheet(cells[column]))
                level = BLANK if blank else OFF_SCALE if level is None else level
                if levels[name][row] == BLANK:
                    levels[name][row] = level
                    strays[name].update([cells[column].strip()] * (level == OFF_SCALE))
                elif level not in (BLANK, levels[name][row]):
                    differing.add(row)
    if not matched.any():
        raise InputError(
            f"{table.name}: no row matches a rated item by {items_of.by}. Check that both files "
            "are about the same items, or name the id column that they share with --item."
        )

    warnings = []
    for name, own in levels.items():
        typed = listing([text for text, _ in strays[name].most_common()], 5)
        if not (own >= 0).any():
            raise InputError(
                f"{table.name}: no answer in {quoted(name)} is on the scale {items.scale}; it "
                f"holds {typed or 'none'}. Write them as the ratings are, or give the scale with "
                "--scale."
            )
        if blank := (own[matched] == BLANK).sum():
            warnings.append(
                f"{quoted(name)} left {counted(blank, 'item')} blank, which it is not scored on."
            )
        if typed:
            warnings.append(
                f"{quoted(name)} gave {counted(strays[name].total(), 'answer')} off the scale "
                f"({typed}), each scored as its item's worst level. If they are levels that nobody "
                "chose, give the full scale with --scale."
            )
    if unmatched:
        warnings.append(
            f"{table.name}: {counted(len(unmatched), 'row')} matched no rated item "
            f"({table.unit} {listing(unmatched, 8)})."
        )
    if differing:
        warnings.append(
            f"{table.name}: {counted(len(differing), 'item')} had rows with different answers. "
            "The first counts."
        )
    if left_out := (items.rated & ~matched).sum():
        warnings.append(f"{table.name} has no row for {counted(left_out, 'rated item')}.")
    return Answers(levels, matched, items_of.by, warnings)


def _check_distinct(
    table: Table, columns: dict[str, int], ratings: Ratings, reading: Reading
) -> None:
    """A system that was read as an annotator too would be scored against itself."""
    people = set(map(fold, ratings.annotator.names)) - set(map(fold, reading.exclude_annotators))
    for name, column in columns.items():
        if fold(table.columns[column]) in people:
            raise InputError(
                f"{quoted(name)} is among the ratings' annotators too, so it would be scored "
                "against itself. Leave it out of them with --exclude-annotators."
            )
