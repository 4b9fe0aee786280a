"""The rows that a batch has from another source than the rated items.

A single text does not show that. Many of one source do, as they pull the batch's mean their way.
The vectors are whitened by a factor model of the rated items. Each fifth of the batch is then
projected on the mean of the other four, so no row has a say in its own direction.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

SOURCE_KEYS = ("source_means", "source_scale", "source_factors", "source_items")  # in the evidence
_FACTORS, _FIFTHS = 32, 5
_LEAST_RATED, _MOST_RATED, _LEAST_BATCH = 100, 5000, 40
_FAR = 1.25  # standard deviations along the direction
# The squared distance between the means must pass this, and so many of its standard errors.
_LEAST_SHIFT, _CLEAR = 0.5, 4


def source_reference(vectors: np.ndarray, topics: list[np.ndarray]) -> dict[str, np.ndarray]:
    """The factor model of the rated items' vectors. `topics` say which are of each known topic."""
    if len(vectors) < _LEAST_RATED:
        return {}
    means = np.array([own.mean(0) for own in [vectors, *(vectors[is_of] for is_of in topics)]])
    some = vectors[:: -(-len(vectors) // _MOST_RATED)]
    deviation = some.std(0)
    scale = 1 / np.maximum(deviation, 0.1 * np.median(deviation) + 1e-8)
    standard = (some - means[0]) * scale
    variances, directions = np.linalg.eigh(standard.T @ standard / len(some))
    kept = min(_FACTORS, len(scale) // 2, len(some) // 10)
    rest = max(variances[: len(scale) - kept].mean(), 1e-6)
    # To whiten is to divide by the other directions' sd, and to shrink each factor down to it.
    shrinkage = 1 - np.sqrt(rest / np.maximum(variances[len(scale) - kept :], rest))
    factors = directions[:, len(scale) - kept :] * np.sqrt(shrinkage)
    values = means, scale / np.sqrt(rest), factors, np.array([len(vectors)])
    return {key: own.astype(np.float32) for key, own in zip(SOURCE_KEYS, values, strict=True)}


def with_topic(evidence: Mapping[str, np.ndarray], vectors: np.ndarray) -> dict[str, np.ndarray]:
    """The change to the reference after which items like these are of no other source."""
    if "source_means" not in evidence:
        return {}
    return {
        "source_means": np.vstack([evidence["source_means"], vectors.mean(0)], dtype=np.float32)
    }


def _whitened(evidence: Mapping[str, np.ndarray], vectors: np.ndarray) -> np.ndarray:
    """The vectors with unit variance among the rated items, less the known topics' directions."""
    means, scale, factors, _ = (evidence[key] for key in SOURCE_KEYS)
    standard = (np.vstack([means[1:], vectors]) - means[0]) * scale
    topics, white = np.split(standard - standard @ factors @ factors.T, [len(means) - 1])
    return white - white @ np.linalg.pinv(topics, 1e-4) @ topics if len(topics) else white


class OtherSource(NamedTuple):
    """Where a batch's rows from another source lie."""

    evidence: Mapping[str, np.ndarray]
    directions: np.ndarray  # (fifths, dimensions), each of length 1

    @classmethod
    def in_batch(
        cls, evidence: Mapping[str, np.ndarray], vectors: np.ndarray, keys: np.ndarray
    ) -> "OtherSource | None":
        """From a batch's distinct items; None unless their mean is clearly off the rated items'."""
        if SOURCE_KEYS[0] not in evidence or len(vectors) < _LEAST_BATCH:
            return None
        white, fifth = _whitened(evidence, vectors), (keys % _FIFTHS).astype(int)
        means = np.array([white[fifth != own].mean(0) for own in range(_FIFTHS)])
        products = (white * means[fifth]).sum(1)
        # The rated items' own mean has an error, which every batch would seem to be shifted by.
        dimensions, rated = white.shape[1], evidence["source_items"][0]
        shift = products.mean() - dimensions / rated
        error = np.sqrt(2 * dimensions) * (1 / len(white) + 1 / rated)
        if not shift > max(_LEAST_SHIFT, _CLEAR * error):
            return None
        return cls(evidence, means / np.linalg.norm(means, axis=1, keepdims=True))

    def has(self, vectors: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """Whether each row lies far along the batch's direction."""
        directions = self.directions[(keys % _FIFTHS).astype(int)]
        return (_whitened(self.evidence, vectors) * directions).sum(1) > _FAR
