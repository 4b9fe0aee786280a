"""Stopping where someone has used the scale the wrong way round."""

import shlex

import numpy as np
import pandas as pd
from scipy.special import stdtr

from dissensus.core.errors import InputError, listing
from dissensus.judges.estimate.leans import Raters

_REVERSED = -0.3  # a correlation below it, and clearly below 0, is no mere carelessness
_CLEAR = 0.002  # the one-sided p-value, over all the people
_LEAST_DEGREES = 6


def check_direction(raters: Raters, figures: np.ndarray, judged: np.ndarray) -> None:
    """Refuse ratings that run against the judge where others' follow it, or against other people's.

    `figures` has an entry for each rating, and `judged` for each rated item.
    """
    if len(raters.names) < 2:
        return
    y = figures[raters.used]
    with np.errstate(invalid="ignore", divide="ignore"):
        others = (np.bincount(raters.item, y)[raters.item] - y) / (raters.company - 1)
    x = judged[raters.item]
    is_against = _runs_against(raters.who, raters.cell, x, y)
    if is_against.any():  # it may be the judge whose scale is reversed
        is_rest = ~is_against[raters.who]
        cell = raters.cell.astype(np.int64) * len(raters.names) + raters.who
        is_against &= _runs_against(0 * raters.who, cell, np.where(is_rest, -x, np.nan), y, 0)[0]
    if not is_against.any():
        of_others = np.where(raters.company > 1, others, np.nan)
        is_against = _runs_against(raters.who, raters.cell, of_others, y)
        is_against &= ~_runs_against(raters.who, raters.cell, -x, y, 0)  # these follow the judge
    if names := [raters.names[k] for k in np.flatnonzero(is_against)]:
        whose = listing(filter(None, names)) or "those who are not named"
        is_one = len(names) == 1 and names[0]
        other_way = f", or pass --exclude-annotators {shlex.quote(names[0])}" if is_one else ""
        raise InputError(
            f"The ratings of {whose} run against the others', as if the scale were reversed. Turn "
            f"the reversed ones round{other_way}."
        )


def _runs_against(
    who: np.ndarray, cell: np.ndarray, x: np.ndarray, y: np.ndarray, below: float = _REVERSED
) -> np.ndarray:
    """Whether each person's `y` clearly falls as `x` rises, within the cells. `x` may be NaN."""
    people, is_known = who.max() + 1, ~np.isnan(x)
    who, x, y = who[is_known], x[is_known], y[is_known]
    part = pd.factorize(cell[is_known].astype(np.int64) * people + who)[0]
    size = np.bincount(part)[part]
    dx, dy = (own - np.bincount(part, own)[part] / size for own in (x, y))
    xy, xx, yy, degrees = (
        np.bincount(who, own, people) for own in (dx * dy, dx * dx, dy * dy, 1 - 1 / size)
    )
    r, is_tested = xy / np.sqrt(xx * yy + 1e-12), degrees - 1 >= _LEAST_DEGREES
    degrees = np.maximum(degrees - 1, 1)
    p = stdtr(degrees, r * np.sqrt(degrees / np.maximum(1 - r * r, 1e-9)))
    return is_tested & (r < below) & (p * is_tested.sum() < _CLEAR)
