"""Whether a batch is unlike the calibration items: a two-sample test of their mean vectors.

The statistic is that of Bai and Saranadasa (1996), on standardised vectors. Its variance is taken
over whole groups, and its distribution is a scaled chi-squared (Satterthwaite).
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import chdtri

DRIFT_KEYS = ("drift_mean", "drift_scale", "drift_spread")  # in a model's evidence
DRIFT_ALLOWED = (
    "These items are clearly unlike those on which the promise rests, so no promise holds for them."
)
_LEAST_BATCH = 20  # distinct items
# A larger batch counts as this many, so that a slight shift, or threads in it, do not stop it.
_MOST_BATCH = 40
_FALSE_ALARMS = 1e-5
_MOST_DEVIATIONS = 5


def drift_reference(vectors: np.ndarray, groups: np.ndarray) -> dict[str, np.ndarray]:
    """The mean and the spread of the calibration items' vectors, (items, dimensions)."""
    if len(vectors) < _LEAST_BATCH:
        return {}
    mean, deviation = vectors.mean(0), vectors.std(0)
    scale = 1 / np.maximum(deviation, 0.1 * np.median(deviation) + 1e-8)
    group = np.unique(groups, return_inverse=True)[1]
    sums = np.zeros((group.max() + 1, vectors.shape[1]))
    np.add.at(sums, group, _standardised(vectors, mean, scale))
    gram = (sums @ sums.T if len(sums) < sums.shape[1] else sums.T @ sums) / len(vectors)
    spread = np.array([len(vectors), np.trace(gram), (gram**2).sum()])
    return dict(zip(DRIFT_KEYS, (mean, scale, spread), strict=True))


def has_drifted(evidence: Mapping[str, np.ndarray], vectors: np.ndarray) -> bool:
    """Whether the vectors of these distinct items lie clearly away from the reference."""
    return drift_of(evidence, vectors) > 1


def drift_of(evidence: Mapping[str, np.ndarray], vectors: np.ndarray) -> float:
    """The test's statistic over its critical value; 0 where there is no test."""
    if DRIFT_KEYS[0] not in evidence or len(vectors) < _LEAST_BATCH:
        return 0
    mean, scale, (items, trace, trace_of_square) = (evidence[key] for key in DRIFT_KEYS)
    if not trace:
        return 0
    shift = _standardised(vectors, mean, scale).mean(0)
    statistic = shift @ shift / (1 / min(len(vectors), _MOST_BATCH) + 1 / items)
    degrees = trace**2 / trace_of_square
    return float(statistic / trace * degrees / chdtri(degrees, _FALSE_ALARMS))


def _standardised(vectors: np.ndarray, mean: np.ndarray, scale: np.ndarray) -> np.ndarray:
    return np.clip((vectors - mean) * scale, -_MOST_DEVIATIONS, _MOST_DEVIATIONS)
