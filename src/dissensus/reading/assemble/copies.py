"""Ratings of one text as ratings of each of its copies, so that every row counts once."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dissensus.core.items import Ratings, count_levels
from dissensus.reading.assemble.pooling import REPEAT


class Copies(NamedTuple):
    """The ratings, shared out among the copies that were rated."""

    of_rating: np.ndarray  # its copy, counted from 0 within its key; or -1 for a repeat
    rated: np.ndarray  # for each key, how many copies have ratings of their own


def rated_copies(
    ratings: Ratings, key: np.ndarray, most: np.ndarray, *, keep_repeats: bool = False
) -> Copies:
    """Share out the ratings of each key, which is a number for each item, among its rated copies.

    `most` says how many copies of each key exist. Where the ratings have ids, each is a copy.
    Without ids, a text was rated as many times as one annotator rated it, or as its ratings are a
    multiple of the usual number.
    """
    table = pd.DataFrame(
        {"key": key[ratings.item], "who": ratings.annotator.codes, "level": ratings.level}
    )
    repeat = table.groupby(["key", "who"]).cumcount().to_numpy() * (ratings.annotator.codes >= 0)
    is_kept = keep_repeats | (repeat < most[table["key"]])
    if any(ratings.items.source_ids):
        rated = np.minimum(np.bincount(key, minlength=len(most)), most)
        copy = pd.Series(key).groupby(key).cumcount().to_numpy()[ratings.item]
    else:
        sizes = np.bincount(table["key"], is_kept, len(most))
        single = sizes[(most == 1) & (sizes > 0)]
        usual = np.median(single if len(single) else sizes[sizes > 0])
        rated = np.maximum(np.round(sizes / usual), 1).astype(int)
        np.maximum.at(rated, table["key"], repeat + 1)
        rated, copy = np.minimum(rated, most), _dealt(table, is_kept)
    ratings.log.drop(REPEAT, int((~is_kept).sum()))
    return Copies(np.where(is_kept, copy % np.maximum(rated[table["key"]], 1), -1), rated)


def _dealt(table: pd.DataFrame, is_kept: np.ndarray) -> np.ndarray:
    """Number each key's ratings, with one annotator's together, whatever the order of the file."""
    ordered = table[is_kept].sort_values(["key", "who", "level"])
    ordered["luck"] = np.random.default_rng(0).random(len(ordered))
    places = ordered.sort_values(["key", "who", "luck"]).groupby("key").cumcount()
    return places.reindex(table.index, fill_value=0).to_numpy()


def one_item_per_row(
    ratings: Ratings, key: np.ndarray, copies: Copies, rows: np.ndarray
) -> tuple[Ratings, np.ndarray]:
    """The ratings with an item for each of `rows`, which holds keys; and each one's first item.

    A key's rows take its rated copies in turn. Rows that must share a copy are one group, as their
    ratings are the same.
    """
    place = pd.Series(rows).groupby(rows).cumcount().to_numpy()
    used = np.minimum(
        np.maximum(copies.rated, 1), np.maximum(np.bincount(rows, minlength=len(copies.rated)), 1)
    )
    wanted = pd.DataFrame({"key": rows, "copy": place % used[rows], "item": np.arange(len(rows))})
    own_key = key[ratings.item]
    given = pd.DataFrame(
        {
            "key": own_key,
            "copy": copies.of_rating % used[own_key],
            "rating": np.arange(len(own_key)),
        }
    )
    pairs = given[copies.of_rating >= 0].merge(wanted)
    item, rating = pairs["item"].to_numpy(), pairs["rating"].to_numpy()

    origin = np.unique(key, return_index=True)[1][rows]
    origin[item[::-1]] = ratings.item[rating[::-1]]
    items = ratings.items.take(origin)
    items.counts = count_levels(item, ratings.level[rating], len(rows), len(items.scale))
    if not any(items.source_ids):  # the copies of a text were drawn each by itself
        items.groups = [
            f"{group}/{copy}" if copy and group == name else group
            for group, name, copy in zip(items.groups, items.ids, wanted["copy"], strict=True)
        ]
    attributes = {name: column.take(rating) for name, column in ratings.attributes.items()}
    scores = None if ratings.scores is None else ratings.scores[rating]
    level, annotator = ratings.level[rating], ratings.annotator.take(rating)
    return Ratings(
        items, item, level, annotator, attributes, ratings.log, scores, ratings.rows
    ), origin
