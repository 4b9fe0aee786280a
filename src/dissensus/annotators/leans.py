"""How much higher or lower each annotator rates than the others do on the same items."""

from typing import NamedTuple

import numpy as np

from dissensus.annotators.agreement import LEAST_SHARED
from dissensus.annotators.design import Design
from dissensus.metrics.claims import t_quantile

_LEAST_DRAWS, _MOST_DRAWS = 16, 400
_SIMULATED_RATINGS = 10_000_000  # over all draws
_NOISE_PRIOR = 20  # an annotator's noise is shrunk towards the crowd's by this many ratings


class Leans(NamedTuple):
    """An entry for each annotator, in levels. NaN stands for what cannot be told."""

    value: np.ndarray  # above the median annotator of their subset
    error: np.ndarray  # its standard error
    margin: np.ndarray  # half of its 95% interval
    simulated_errors: np.ndarray  # (annotators, draws); they show which errors go together
    subset: np.ndarray  # annotators whom shared items link have the same number; 0 is the largest

    @classmethod
    def unknown(cls, annotators: int) -> "Leans":
        """The leans of annotators of whom none can be told."""
        nothing = np.full(annotators, np.nan)
        return cls(nothing, nothing, nothing, np.zeros((annotators, 2)), np.zeros(annotators, int))


def fit_leans(
    item: np.ndarray, annotator: np.ndarray, level: np.ndarray, weight: np.ndarray
) -> Leans:
    """Each annotator's lean, from ratings of items that have at least two.

    `weight` has an entry for each annotator, and says how much they count as a yardstick for the
    others. The errors come from a parametric bootstrap: noise alone is simulated, and fitted as the
    ratings were. So they hold the doubt about the others' leans too, which is large between teams
    that share few items.
    """
    order = np.argsort(item.astype(np.int64) * len(weight) + annotator)  # whatever the rows' order
    item, annotator, level = item[order], annotator[order], level[order].astype(float)
    design = Design(item, annotator, len(weight), weight[annotator])
    effects = design.solve(design.gaps(level)[:, None])[:, 0]
    subset, shared = design.subsets(), design.total(np.ones(len(item)))
    noise_sd = _noise_sd(design, level - effects[annotator], rank=len(weight) - subset.max() - 1)

    rng = np.random.default_rng(0)
    draws = int(np.clip(_SIMULATED_RATINGS // len(item), _LEAST_DRAWS, _MOST_DRAWS))
    noise_gaps = [design.gaps(rng.normal(0, noise_sd[annotator])) for _ in range(draws)]
    errors = design.solve(np.column_stack(noise_gaps))

    judged = shared >= LEAST_SHARED
    for number in np.unique(subset[judged]):
        members = subset == number
        candidates = members & judged
        yardstick = candidates & (weight == weight[candidates].max())
        effects[members] -= np.median(effects[yardstick])
        errors[members] -= np.median(effects[yardstick, None] + errors[yardstick], axis=0)

    error = np.where(judged, np.sqrt((errors**2).mean(1)), np.nan)
    degrees = 1 / (1 / draws + 1 / (shared + _NOISE_PRIOR))
    value = np.where(judged, effects, np.nan)
    return Leans(value, error, t_quantile(degrees) * error, errors, subset)


def _noise_sd(design: Design, without_leans: np.ndarray, rank: int) -> np.ndarray:
    """Each annotator's residual sd. `rank` is the number of leans that were fitted."""
    squares = design.total(design.deviations(without_leans) ** 2)
    degrees = design.total(1 - design.leverage)
    degrees *= max(1 - rank / degrees.sum(), 0.01)
    crowd = squares.sum() / degrees.sum()
    return np.sqrt((squares + _NOISE_PRIOR * crowd) / (degrees + _NOISE_PRIOR))


def shrunken_leans(
    item: np.ndarray, annotator: np.ndarray, level: np.ndarray, annotators: int
) -> np.ndarray:
    """The leans to correct ratings by: those of people with few ratings are pulled towards 0.

    The ridge is the variance of the noise over that of the leans, by a one-way analysis of
    variance. It fades for people with many ratings, or it would halve the gap between two teams
    that share few items.
    """
    design = Design(item, annotator, annotators, np.ones(len(item)))
    gaps, information = design.gaps(level), design.total(1 - design.leverage)
    compared = information > 1e-9
    if information.sum() <= compared.sum():
        return np.zeros(annotators)
    between = (gaps[compared] ** 2 / information[compared]).sum()
    within = max((design.deviations(level) ** 2).sum() - between, 0)
    noise_variance = within / (information.sum() - compared.sum())
    lean_variance = (between - compared.sum() * noise_variance) / information.sum()
    ridge = noise_variance / max(lean_variance, noise_variance / 1000, 1e-12)
    fading = (LEAST_SHARED / np.maximum(information, LEAST_SHARED)) ** 2
    return design.solve(gaps[:, None], ridge * fading)[:, 0]
