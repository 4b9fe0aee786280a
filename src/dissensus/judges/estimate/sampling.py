"""What the rated items show about how they were drawn: in clusters, in strata, or not at random."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import chdtrc, ndtri

from dissensus.judges.estimate.prediction_powered import Design

_MOST_STRATA = 100
_NEGLIGIBLE = 0.02  # of a group's items; strata with no rated item join the largest, up to this
_SUGGESTIVE, _CLEAR = 0.01, 1e-4  # p-values of the test that all strata were sampled alike
_FALSE_ALARMS = 0.004  # the share of random samples in which any group's is taken for a chosen one


def is_mark_of_rated(column: np.ndarray, is_rated: np.ndarray) -> bool:
    """Whether a column only says which items were rated, as one of ratings or of annotators
    does."""
    others = np.unique(column[~is_rated])
    return len(others) == 1 and not np.isin(column[is_rated], others).any()


def pairs_in_clusters(column: np.ndarray, is_rated: np.ndarray) -> float:
    """How many pairs of rated items share a value, if far more do than in a random sample; or 0."""
    sizes = np.bincount(column).astype(float)
    rated = np.bincount(column[is_rated], minlength=len(sizes))
    pairs, n = float((rated * (rated - 1)).sum() / 2), rated.sum()
    expected = (
        (sizes * (sizes - 1)).sum() / 2 * n * (n - 1) / max(len(column) * (len(column) - 1), 1)
    )
    share = n / len(column)
    untouched, by_luck = (rated == 0).sum(), ((1 - share) ** sizes).sum()
    has_company = rated[rated > 1].sum() > n / 2 and np.count_nonzero(rated > 1) > 1
    is_clear = (
        pairs > expected + 3 * np.sqrt(expected)
        and untouched > by_luck + 3 * np.sqrt(by_luck * (1 - by_luck / len(sizes))) + 1
    )
    is_whole = (rated[rated > 0] == sizes[rated > 0]).all() and np.count_nonzero(rated > 1) > 2
    return pairs if has_company and untouched and (is_clear or is_whole) else 0


def merged_clusters(columns: Sequence[np.ndarray]) -> np.ndarray:
    """A number for each item, which those share that have a value in common in any column."""
    items = len(columns[0])
    starts = np.cumsum([items, *(column.max() + 1 for column in columns)])
    values = np.concatenate(
        [start + column for start, column in zip(starts, columns, strict=False)]
    )
    rows = np.tile(np.arange(items), len(columns))
    links = sparse.csr_array((np.ones(len(rows)), (rows, values)), (starts[-1], starts[-1]))
    return connected_components(links, directed=False)[1][:items]


def looks_stratified(column: np.ndarray, is_rated: np.ndarray, group: np.ndarray) -> bool:
    """Whether a column's values were sampled at different rates, within the groups.

    Taking them for strata costs little where they were not, so suggestive evidence is enough if
    each has rated items.
    """
    strata = int(column.max()) + 1
    if not 1 < strata <= _MOST_STRATA or is_rated.all():
        return False
    cells, cell = np.unique(group.astype(np.int64) * strata + column, return_inverse=True)
    sizes, rated = np.bincount(cell), np.bincount(cell, is_rated)
    share = (np.bincount(group, is_rated) / np.maximum(np.bincount(group), 1))[cells // strata]
    is_tested = (share > 0) & (share < 1)
    degrees = is_tested.sum() - len(np.unique((cells // strata)[is_tested]))
    if degrees < 1:
        return False
    expected = (sizes * share)[is_tested]
    rated, sizes = rated[is_tested], sizes[is_tested]
    p = chdtrc(
        degrees,
        ((rated - expected) ** 2 / (np.maximum(expected, 2) * (1 - share[is_tested]))).sum(),
    )
    is_equal_sample = (
        np.ptp(rated[rated < sizes] if (rated < sizes).any() else rated) == 0 and np.ptp(sizes) > 1
    )
    return bool(p < _CLEAR or (rated.min() > 1 and (p < _SUGGESTIVE or is_equal_sample)))


def without_negligible_strata(
    stratum: np.ndarray, is_rated: np.ndarray, group: np.ndarray
) -> np.ndarray:
    """The strata, with those of a group that nobody rated put into its largest, if they are
    tiny."""
    table = pd.DataFrame({"group": group, "stratum": stratum, "rated": is_rated})
    is_unrated = ~table.groupby(["group", "stratum"])["rated"].transform("any")
    is_tiny = is_unrated & (is_unrated.groupby(group).transform("mean") <= _NEGLIGIBLE)
    largest = table[~is_unrated].groupby("group")["stratum"].agg(lambda own: own.mode()[0])
    return np.where(is_tiny, largest.reindex(group, fill_value=0), stratum)


def unlike_random(
    x: np.ndarray, design: Design, *, tests: int = 1, clusters_are_known: bool = True
) -> np.ndarray:
    """Whether each group's rated items differ from its others in the judge's figure `x`, beyond
    luck.

    Both the mean and the spread are compared, as rating only the closest calls leaves the mean
    alone. `tests` is the number of figures that are checked in this way.
    """
    centred = design.centred(x)[0]
    spread = design.centred(np.where(np.isnan(x), np.nan, centred**2))[0]
    divisions = [(design.group, np.arange(design.groups))]
    if len(design.cell_size) > design.groups:
        divisions.append((design.cell, design.group_of_cell))
    is_unlike, groups = np.zeros(design.groups, bool), int(np.count_nonzero(design.size)) or 1
    for part, group_of_part in divisions:
        per_group = np.bincount(group_of_part)[group_of_part]
        z = -ndtri(_FALSE_ALARMS / (4 * tests * len(divisions) * per_group * groups))
        for values in (centred, spread):
            is_beyond = _is_beyond_luck(values, design, part, z, clusters_are_known)
            is_unlike |= np.bincount(group_of_part, is_beyond, design.groups) > 0
    return is_unlike


def _is_beyond_luck(
    values: np.ndarray, design: Design, part: np.ndarray, z: np.ndarray, clusters_are_known: bool
) -> np.ndarray:
    """Whether the rated items' total lies over `z` standard errors from 0, in each part."""
    parts, share = len(z), (design.cell_rated / design.cell_size)[design.cell]
    scaled = values * np.sqrt(share * (1 - share))
    alone = np.bincount(part, scaled**2, parts) + 1e-12
    cluster, clusters = pd.factorize(design.part.astype(np.int64) * parts + part)
    variance: np.ndarray = np.bincount(clusters % parts, np.bincount(cluster, scaled) ** 2, parts)
    if not clusters_are_known:  # only the rated items' are, so their items are taken to be alike
        sizes = np.bincount(cluster, design.is_rated)
        variance = (
            alone
            * np.bincount(clusters % parts, sizes**2, parts)
            / np.maximum(np.bincount(part, design.is_rated, parts), 1)
        )
    variance = np.maximum(variance, alone)
    total = np.bincount(part, values * design.is_rated, parts)
    # A rare answer makes the total's distribution skewed, which Cornish and Fisher's term allows
    # for.
    third = np.bincount(part, scaled**2 * values * (1 - 2 * share), parts)
    skewness = third / alone**1.5 * np.sqrt(variance / alone)
    critical = z + np.maximum(np.sign(total) * skewness, 0) * (z * z - 1) / 6
    return np.abs(total) > critical * np.sqrt(variance)
