"""Votes between two systems, which people and the judge may have seen in either order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dissensus.core.items import Coded, Ratings, count_levels
from dissensus.judges.join.columns import UNKNOWN, KeyColumn
from dissensus.reading.assemble.votes import SECOND, VOTES, votes_of_levels
from dissensus.reading.formats.blocks import Cells

TURNED = "turned"  # an attribute of a vote: 1 if people saw its pair in the other order


def in_order(first: Cells, second: Cells) -> tuple[list[Cells], np.ndarray]:
    """Each row's two systems in alphabetical order, and whether that swapped them."""
    both = Cells.joined([first, second])
    systems = sorted(both.values)
    one, other = np.searchsorted(systems, both.values)[both.codes].reshape(2, -1)
    sides = [Cells(np.minimum(one, other), systems), Cells(np.maximum(one, other), systems)]
    return sides, one > other


def sort_across(columns: Sequence[KeyColumn]) -> np.ndarray:
    """Sort each row's cells, and each item's, across these columns.

    Gives whether that moved each item's first cell.
    """
    if not columns:
        return np.zeros(0, bool)
    values = sorted({value for own in columns for value in own.values})
    code_of = {value: code for code, value in enumerate(values)}
    codes = [np.array([*map(code_of.__getitem__, own.values), UNKNOWN]) for own in columns]
    of_rows = np.sort([new[own.of_rows] for own, new in zip(columns, codes, strict=True)], axis=0)
    given = np.array([new[own.of_items] for own, new in zip(columns, codes, strict=True)])
    for own, rows, items in zip(columns, of_rows, np.sort(given, axis=0), strict=True):
        own.of_rows, own.of_items, own.values, own.in_table = rows, items, values, len(values)
    return given[0] > given.min(0)


def as_seen(ratings: Ratings, item_is_swapped: np.ndarray) -> Ratings:
    """The ratings, with the order in which each one's pair was shown."""
    turned = Coded(item_is_swapped.astype(int)[ratings.item], ["no", "yes"])
    return replace(ratings, attributes=ratings.attributes | {TURNED: turned})


def as_votes(ratings: Ratings, subject_is_swapped: np.ndarray) -> Ratings:
    """The ratings as first, tie or second, with each pair in the order of its subject."""
    is_turned = (ratings.attributes[TURNED].codes == 1) != subject_is_swapped[ratings.item]
    vote = votes_of_levels(ratings.items.scale)[ratings.level]
    vote = np.where(is_turned, SECOND - vote, vote)
    counts = count_levels(ratings.item, vote, len(ratings.items), len(VOTES))
    return replace(
        ratings,
        items=replace(ratings.items, scale=VOTES, counts=counts, gold=None),
        level=vote,
        attributes=ratings.attributes | {TURNED: Coded(is_turned.astype(int), ["no", "yes"])},
    )
