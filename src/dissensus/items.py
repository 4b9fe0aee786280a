"""The two tables that every stage after the readers works on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import blake2b

import numpy as np

from dissensus.scale import Scale

SIDES = ("train", "validation", "test")
Fields = tuple[str, ...]


@dataclass
class Items:
    """One entry per item in each list."""

    scale: Scale
    field_names: list[str]  # empty where the items have ids and no text
    ids: list[str]
    fields: list[Fields]
    source_ids: list[Fields]  # the file's own ids of all that was pooled into the item
    groups: list[str]
    split: list[str]  # "" until a side is drawn
    counts: np.ndarray  # (items, levels)
    own_split: bool = False

    def __len__(self) -> int:
        return len(self.ids)

    def text(self, index: int) -> str:
        return "\n".join(self.fields[index])


@dataclass
class Coded:
    """A column of few distinct strings. A code of -1 stands for no value."""

    codes: np.ndarray
    names: list[str]

    def take(self, rows: np.ndarray) -> "Coded":
        return Coded(self.codes[rows], self.names)


@dataclass
class Account:
    """What reading decided, left out and found doubtful."""

    decisions: list[str] = field(default_factory=list)
    dropped: dict[str, int] = field(default_factory=dict)  # reason -> ratings
    warnings: list[str] = field(default_factory=list)

    def drop(self, reason: str, ratings: int) -> None:
        if ratings:
            self.dropped[reason] = self.dropped.get(reason, 0) + int(ratings)


@dataclass
class Ratings:
    """One entry per rating in each array."""

    items: Items
    item: np.ndarray  # index into `items`
    level: np.ndarray  # index into the scale
    annotator: Coded
    attributes: dict[str, Coded]
    account: Account


def fingerprint(parts: Sequence[str]) -> str:
    """Sixteen hex digits that stand for a text. Stored models rely on them staying the same."""
    return blake2b("\x1f".join(parts).encode(), digest_size=8).hexdigest()


def hash64(parts: Sequence[str]) -> int:
    """The fingerprint as a number."""
    return int(fingerprint(parts), 16)


def count_levels(item: np.ndarray, level: np.ndarray, items: int, levels: int) -> np.ndarray:
    flat = np.bincount(item.astype(np.int64) * levels + level, minlength=items * levels)
    return flat.reshape(items, levels).astype(np.int32)
