"""The groups that a breakdown looks at: some of the items, or some of their raters."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dissensus import agreement, readers
from dissensus.analyses import Columns
from dissensus.errors import InputError, quoted
from dissensus.items import Coded, Items, Ratings, count_levels
from dissensus.readers.annotator_file import annotator_columns

BLANK = "(blank)"


class Slice(NamedTuple):
    kind: str  # agreement, items or annotators
    by: str
    group: str
    rows: np.ndarray  # of the items, ascending
    counts: np.ndarray  # theirs, or those of the group's ratings of them


def by_agreement(items: Items) -> Iterator[Slice]:
    """Thirds of the items by how far their raters are apart. Equal items stay together."""
    apart = agreement.dispute(items.counts, ordered=items.scale.ordered).round(9)
    known = apart[~np.isnan(apart)]
    low, high = np.quantile(known, [1 / 3, 2 / 3], method="lower") if len(known) else (0, 0)
    top = apart > high if (known > high).any() else apart > low
    for name, inside in {
        "high": apart <= low,
        "middle": (apart > low) & ~top,
        "low": top,
        "one rating": items.counts.sum(1) == 1,
    }.items():
        if inside.any():
            yield Slice(
                "agreement", "agreement", name, np.flatnonzero(inside), items.counts[inside]
            )


def read_columns(columns: Columns, paths: list[Path]) -> Ratings:
    """The dataset's ratings again, with the named columns as their attributes."""
    files: dict[str, list[Path]] = {role: [] for role in ("files", "texts", "annotators", "media")}
    for role, path in zip(columns.paths, paths, strict=True):
        files[role].append(path)
    inline = [] if files["annotators"] else columns.by_annotator
    inline = [name for name in inline if name != "annotator"]
    ratings = readers.read(
        files["files"],
        columns.reading.model_copy(update={"keep": list(dict.fromkeys(columns.by + inline))}),
        texts=next(iter(files["texts"]), None),
        sides=columns.sides,
        kind=columns.kind,
        media=files["media"],
        per_rating=inline,
    )
    joined = [name for name in columns.by_annotator if name not in (*inline, "annotator")]
    if len(inline) < len(columns.by_annotator) and not ratings.annotator.names:
        raise InputError("by_annotator needs to know who rated. Name their column with annotator.")
    more = annotator_columns(files["annotators"][0], joined, ratings.annotator) if joined else {}
    return replace(ratings, attributes={"annotator": ratings.annotator} | ratings.attributes | more)


def by_columns(items: Items, ratings: Ratings, columns: Columns) -> Iterator[Slice]:
    if ratings.items.ids != items.ids:
        named = quoted(", ".join(columns.by + columns.by_annotator))
        raise InputError(
            f"by, by_annotator: {named} names a column that the items were made from. Name the "
            "text and the rating with text and rating."
        )
    for name in columns.by:
        for group, chosen in _groups(ratings.attributes[name]):
            rows = np.unique(ratings.item[chosen])  # a pooled text may be in several groups
            yield Slice("items", name, group, rows, items.counts[rows])
    for name in columns.by_annotator:
        for group, chosen in _groups(ratings.attributes[name]):
            rows, item = np.unique(ratings.item[chosen], return_inverse=True)
            counts = count_levels(item, ratings.level[chosen], len(rows), len(items.scale))
            yield Slice("annotators", name, group, rows, counts)


def _groups(column: Coded) -> Iterator[tuple[str, np.ndarray]]:
    order = np.argsort(column.codes, kind="stable")
    codes, starts = np.unique(column.codes[order], return_index=True)
    for code, chosen in zip(codes, np.split(order, starts[1:]), strict=True):
        yield column.names[code] if code >= 0 else BLANK, chosen
