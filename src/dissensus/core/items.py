"""The two tables that every stage after the readers works on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import blake2b
from typing import Any

import numpy as np

from dissensus.core.errors import listing
from dissensus.core.scale import Level, Scale

SIDES = ("train", "validation", "test")
SHARES = (0.6, 0.2, 0.2)  # of the items, on each side of the split
LEAST_PER_SIDE = 3
NO_GOLD = -1
_MOST_POSITIVE = 0.8  # of the ratings; what a flag is meant to find is seldom commoner

# An item's fields are its texts; a text with a span's start and end; an image's name; or its row
# in the features.
Fields = tuple[str, ...]
NO_COLUMN = "\0"  # in ratings by row, stands for a cell of a column that the item's file lacks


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
    counts: np.ndarray  # (items, levels); all 0 for an item with gold alone
    own_split: bool = False
    kind: str = "text"  # of input
    gold: np.ndarray | None = None  # a level's index, or NO_GOLD
    drawn: list[str] = field(default_factory=list)  # the sides that an own split left to be drawn

    parts: dict[str, list[str]] = field(default_factory=dict)  # the columns of `item_by`, caseless
    copies: np.ndarray | None = None  # how often each occurs in the file; None stands for once
    files: np.ndarray | None = None  # in ratings by row, the number of each one's first file

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Sequence[int] | np.ndarray) -> "Items":
        """Some of the items, each as often as `rows` names it."""
        rows = np.asarray(rows, int)

        def picked(entries: list[Any]) -> list[Any]:
            return [entries[row] for row in rows.tolist()]

        return replace(
            self,
            ids=picked(self.ids),
            fields=picked(self.fields),
            source_ids=picked(self.source_ids),
            groups=picked(self.groups),
            split=picked(self.split),
            counts=self.counts[rows],
            gold=None if self.gold is None else self.gold[rows],
            copies=None if self.copies is None else self.copies[rows],
            files=None if self.files is None else self.files[rows],
            parts={name: picked(values) for name, values in self.parts.items()},
        )

    def text(self, index: int) -> str:
        """The item as a person would read it."""
        if self.kind == "span":
            text, start, end = self.fields[index][0], *map(int, self.fields[index][1:])
            return f"{text[:start]}[{text[start:end]}]{text[end:]}"
        return "" if self.kind == "features" else "\n".join(self.fields[index])

    def texts(self, rows: slice) -> list[str]:
        """Several items as a person would read them."""
        if self.kind == "text":
            return list(map("\n".join, self.fields[rows]))
        return list(map(self.text, range(len(self))[rows]))

    @property
    def rated(self) -> np.ndarray:
        """Whether each item has a rating."""
        return self.counts.sum(1) > 0

    @property
    def occurrences(self) -> np.ndarray:
        """How often each item occurs in the file."""
        return np.ones(len(self), int) if self.copies is None else self.copies

    @cached_property
    def group_codes(self) -> np.ndarray:
        """The groups as numbers, in the order of their names."""
        code = {name: number for number, name in enumerate(sorted(set(self.groups)))}
        return np.array([code[name] for name in self.groups])

    def reference(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
        """What validation items are judged by: their ratings or, lacking those, their gold.

        Gives those of `rows` that have it, their counts, and whether it is gold.
        """
        rated = rows[self.rated[rows]]
        if len(rated) >= LEAST_PER_SIDE or self.gold is None:
            return rated, self.counts[rated], False
        known = rows[self.gold[rows] != NO_GOLD]
        return known, np.eye(len(self.scale), dtype=np.int32)[self.gold[known]], True


@dataclass
class Coded:
    """A column of few distinct strings. A code of -1 stands for no value."""

    codes: np.ndarray
    names: list[str]

    def take(self, rows: np.ndarray) -> "Coded":
        """The column at these rows."""
        return Coded(self.codes[rows], self.names)


@dataclass
class ReadingLog:
    """What reading decided, left out and found doubtful."""

    decisions: list[str] = field(default_factory=list)
    dropped: dict[str, int] = field(default_factory=dict)  # reason -> ratings
    warnings: list[str] = field(default_factory=list)

    @property
    def lines(self) -> list[str]:
        """How the files were read, and how many ratings were left out for each reason."""
        dropped = [f"ratings dropped: {count:,} ({why})" for why, count in self.dropped.items()]
        return [*self.decisions, *dropped]

    def drop(self, reason: str, ratings: int) -> None:
        """Count ratings that were left out."""
        if ratings:
            self.dropped[reason] = self.dropped.get(reason, 0) + int(ratings)


@dataclass
class RowRecord:
    """What ratings by row keep of their files, for the join with another table."""

    blank: Items  # that have a row, and that nobody rated
    rating_columns: list[str]
    found: set[str]  # the columns of `where` and `text` that a file has
    left_out: set[str]  # the ids, or else the texts, that only rows outside `where` have


@dataclass
class Ratings:
    """One entry per rating in each array."""

    items: Items
    item: np.ndarray  # index into `items`
    level: np.ndarray  # index into the scale
    annotator: Coded
    attributes: dict[str, Coded]
    log: ReadingLog
    scores: np.ndarray | None = None  # the numbers as they were given, where `bins` cut them
    rows: RowRecord | None = None  # if they were read by row


def fingerprint(parts: Sequence[str]) -> str:
    """Sixteen hex digits that stand for a text. Stored models rely on them staying the same."""
    return blake2b("\x1f".join(parts).encode(), digest_size=8).hexdigest()


def hash64(parts: Sequence[str]) -> int:
    """The fingerprint as a number."""
    return int(fingerprint(parts), 16)


def hashes64(texts: Iterable[Sequence[str]]) -> np.ndarray:
    """The `hash64` of many texts, as an array."""
    digests = (blake2b("\x1f".join(parts).encode(), digest_size=8).digest() for parts in texts)
    return np.fromiter(digests, "S8").view(">u8").astype(np.uint64)


def count_levels(item: np.ndarray, level: np.ndarray, items: int, levels: int) -> np.ndarray:
    """From each rating's item and level to counts: (items, levels)."""
    cell = item.astype(np.int64)
    cell *= levels
    cell += level
    counts = np.zeros(items * levels, np.int32)
    np.add.at(counts, cell, np.int32(1))
    return counts.reshape(items, levels)


def uniform_hash(seed: int, name: str) -> float:
    """A number in [0, 1) that depends on the seed and the name alone."""
    return hash64([str(seed), name]) / 2**64


def doubt_about_positive(items: Items, positive_from: Level | None) -> str | None:
    """Why the default flag may mark the wrong end of the scale; None if nothing suggests it."""
    scale, cut = items.scale, items.scale.cut(positive_from)
    if positive_from is not None or not cut or len(scale) == 2:
        return None
    share = items.counts[:, cut:].sum() / items.counts.sum()
    if share <= _MOST_POSITIVE:
        return None
    return (
        f"By default the levels {listing(scale.levels[cut:])} are positive, which is {share:.0%} "
        "of the "
        "ratings. Name the first positive level with --positive-from. To flag the other end, give "
        "the levels in reverse with --scale too."
    )
