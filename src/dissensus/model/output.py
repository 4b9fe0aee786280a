"""What a model makes of some items, whatever runs it; and how it knows an item again."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Any, NamedTuple, Protocol

import numpy as np

from dissensus.core.items import Fields, hashes64
from dissensus.core.scale import caseless

NO_KEY = 0


class ModelOutput(NamedTuple):
    """An entry for each item."""

    log_q: np.ndarray  # (items, outputs), calibrated
    vectors: np.ndarray  # (items, dimensions), from the encoder
    is_cut: np.ndarray  # whether a text of it was cut to the encoder's limit
    unknown: int = 0  # how many of the texts are mostly unknown tokens


class BatchRead(NamedTuple):
    """A batch as a model has read it. All but `is_filled` leave out the blank items."""

    is_filled: np.ndarray
    output: ModelOutput
    keys: np.ndarray
    reasons: np.ndarray  # why each goes to review whatever its score, or ""

    @property
    def distinct(self) -> np.ndarray:
        """The rows of the items that the model can judge, with each text once."""
        rows = np.flatnonzero(self.reasons == "")
        return rows[np.unique(self.keys[rows], return_index=True)[1]]


class Backend(Protocol):
    """torch, or onnxruntime."""

    def read(
        self, items: list[Fields], archive: Any, encodings: dict[str, Any] | None
    ) -> ModelOutput:
        """Files lie in the `archive`. Models that are given the same `encodings` share them."""


def item_keys(items: Sequence[Fields], archive: Any = None) -> np.ndarray:
    """A hash of each item's texts or, if the items are files in an `archive`, of its bytes."""
    return (
        np.array([archive.key(name) for (name,) in items], np.uint64)
        if archive
        else hashes64(items)
    )


def loose_keys(items: Sequence[Fields]) -> np.ndarray:
    """A hash of each item's texts less their case and spacing, which an encoder hardly sees."""
    return hashes64(list(map(caseless, item)) for item in items)


def feature_keys(features: np.ndarray) -> np.ndarray:
    """A hash of each row of features."""
    rows = np.ascontiguousarray(features, np.float32)
    return np.fromiter((blake2b(row, digest_size=8).digest() for row in rows), "S8").view(np.uint64)


def naming_keys(features: np.ndarray) -> np.ndarray:
    """The keys of rated items' features. A row that several of them share names none."""
    keys = feature_keys(features)
    _, of_item, users = np.unique(keys, return_inverse=True, return_counts=True)
    return np.where(users[of_item] > 1, np.uint64(NO_KEY), keys)
