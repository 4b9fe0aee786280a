"""Predictions for single annotators, by the two measures of the shared task LeWiDi 2025.

Both are means over an item's annotators, and then over the items. The error rate is the share of
ratings that the likeliest level misses. The distance is the gap between the median level and the
rating, over the number of levels.
"""

import numpy as np

from dissensus.core.items import Ratings, count_levels
from dissensus.stats.metrics import median_level


def named_ratings(ratings: Ratings, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ratings of these items that have an annotator, and each one's place among the items."""
    place = np.full(len(ratings.items), -1)
    place[rows] = np.arange(len(rows))
    used = np.flatnonzero((place[ratings.item] >= 0) & (ratings.annotator.codes >= 0))
    return used, place[ratings.item[used]]


def single_errors(q: np.ndarray, level: np.ndarray, item: np.ndarray, items: int) -> np.ndarray:
    """Each item's error rate, its distance, and whether it has any of these ratings: (items, 3).

    The arguments have an entry for each rating. A `q` of NaN makes its item's figures NaN too.
    """
    lacking = np.where(np.isnan(q[:, 0]), np.nan, 0)
    errors = q.argmax(1) != level, np.abs(median_level(q) - level) / q.shape[1]
    counts = np.bincount(item, minlength=items)
    means = (np.bincount(item, own + lacking, items) / np.maximum(counts, 1) for own in errors)
    return np.column_stack([*means, counts > 0])


def most_frequent_ratings(ratings: Ratings, used: np.ndarray) -> np.ndarray:
    """The task's baseline for the `used` ratings, as a `q`: the annotator's commonest other rating.

    For someone who gave no other, it is their commonest of these.
    """
    who, levels = ratings.annotator.codes, len(ratings.items.scale)
    others, own = (
        count_levels(who[part], ratings.level[part], len(ratings.annotator.names), levels)
        for part in (np.setdiff1d(np.flatnonzero(who >= 0), used), used)
    )
    return np.eye(levels)[np.where(others.any(1), others.argmax(1), own.argmax(1))[who[used]]]
