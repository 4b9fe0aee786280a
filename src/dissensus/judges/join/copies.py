"""Texts that several rows have: which rows are items, and which of those count as rated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from dissensus.core.items import Ratings
from dissensus.judges.join.checks import is_sample
from dissensus.judges.join.columns import id_columns, row_ids
from dissensus.judges.join.keys import Roles
from dissensus.reading.assemble.copies import one_item_per_row, rated_copies
from dissensus.reading.formats.blocks import Cells, distinct_rows
from dissensus.reading.formats.table import Table
from dissensus.reading.settings import Reading

NO_SUBJECT = -1


class TableItems(NamedTuple):
    """Every item of a table, rated or not."""

    subject: np.ndarray  # of each row
    first_rows: np.ndarray  # of each item
    of_row: np.ndarray  # each row's item


def occurrence(values: np.ndarray) -> np.ndarray:
    """For each entry, how many equal ones stand before it."""
    return pd.Series(values).groupby(values).cumcount().to_numpy()


def with_copies(table: Table, subject: np.ndarray, reading: Reading, roles: Roles) -> TableItems:
    """Tell the copies of each text apart: by their ids, or else each row is one.

    A text that stands once for each annotator, or for each sample of the judge, is one copy.
    """
    of_subject = Cells(subject, [""] * (int(subject.max()) + 1))
    if ids := id_columns(table, reading):
        copy = row_ids(table, ids)
    else:
        columns = {*table.where_named(is_sample), *roles.annotators} - set(roles.values)
        samples = [table.block.cells[column] for column in columns]
        earlier = occurrence(distinct_rows([of_subject, *samples])[0])
        copy = Cells(earlier, [""] * (int(earlier.max()) + 1))
    of_row, rows = distinct_rows([of_subject, copy])
    return TableItems(subject, rows, of_row)


def lasting_order(
    key_of_item: np.ndarray,
    key_of_subject: np.ndarray,
    lacking: Sequence[Cells],
    first_rows: np.ndarray,
) -> np.ndarray:
    """The rated subjects, in an order that does not depend on the order of either file's rows."""
    first_item = np.full(max(key_of_item.max(), key_of_subject.max()) + 1, len(key_of_item))
    np.minimum.at(first_item, key_of_item, np.arange(len(key_of_item)))
    rated = np.flatnonzero(first_item[key_of_subject] < len(key_of_item))
    groups = [column.take(first_rows[rated]).tolist() for column in lacking]
    return rated[np.lexsort([*groups, first_item[key_of_subject[rated]]])]


def rated_items(
    ratings: Ratings,
    key_of_item: np.ndarray,
    key_of_subject: np.ndarray,
    copies: np.ndarray,
    rated_subjects: np.ndarray,
    is_void: np.ndarray,
    keep_repeats: bool,
) -> tuple[Ratings, np.ndarray, np.ndarray]:
    """The ratings with an item for each rated copy, and each such item's origin and subject.

    An item that no row has stays, with NO_SUBJECT, unless it `is_void`.
    """
    key_of_item, distinct = pd.factorize(key_of_item)
    in_table = pd.Series(copies).groupby(key_of_subject).sum()
    most = in_table.reindex(distinct, fill_value=0).to_numpy()
    shared_out = rated_copies(
        ratings,
        key_of_item,
        np.where(most, most, np.bincount(key_of_item)),
        keep_repeats=keep_repeats,
    )
    if any(ratings.items.source_ids):
        drawn = shared_out.rated.astype(float)
    else:
        drawn = _expected_draws(most, in_table.to_numpy())

    key = pd.Index(distinct).get_indexer(key_of_subject[rated_subjects])
    expected = copies[rated_subjects] * (drawn / np.maximum(most, 1))[key]
    times = np.diff(np.floor(expected.cumsum() + 0.5), prepend=0).astype(int)
    times = np.minimum(times, copies[rated_subjects])
    is_lacking = (most == 0) & (np.bincount(key_of_item, ~is_void) > 0)
    lacking = np.flatnonzero(is_lacking).repeat(shared_out.rated[is_lacking])
    rows = np.append(key.repeat(times), lacking)
    subject = np.append(rated_subjects.repeat(times), np.full(len(lacking), NO_SUBJECT))
    order = np.argsort(rows, kind="stable")
    rated, origin = one_item_per_row(ratings, key_of_item, shared_out, rows[order])
    return rated, origin, subject[order]


def _expected_draws(copies_of_rated: np.ndarray, copies_of_all: np.ndarray) -> np.ndarray:
    """How many copies of each rated text a random sample holds, given that it holds one.

    Ratings without ids cannot say. A text with m copies is in a sample of the share f with the
    chance 1 - (1 - f)^m, and f is the share at which as many texts are expected as were rated.
    """
    from scipy.optimize import brentq  # slow to import

    sizes, texts = np.unique(copies_of_all, return_counts=True)
    rated = np.count_nonzero(copies_of_rated)
    share = brentq(lambda f: texts @ (1 - (1 - f) ** sizes) - rated, 0, 1)
    copies = np.maximum(copies_of_rated, 1)
    return copies * share / (1 - (1 - share) ** copies)
