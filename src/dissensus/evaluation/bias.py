"""How a judge errs: its lean, its confusions, and its lean on slices of the items."""

from typing import Any

import numpy as np

from dissensus.core.counts import distribution, most_frequent, rounded_mean
from dissensus.core.items import Items, count_levels
from dissensus.evaluation.answers import Answers
from dissensus.metrics.concordance import rank_correlation
from dissensus.metrics.corrected import corrected_means
from dissensus.metrics.measures import mean_level, or_none

Slices = tuple[np.ndarray, np.ndarray, list[str]]  # each item and slice that go together; the names


def bias(items: Items, answers: Answers, slices: Slices | None) -> dict[str, Any]:
    """A system's `lean` and `confusion`; and with slices, `slices` and `slice_order`."""
    rows = np.flatnonzero(answers.level >= 0)
    (overall,) = _leans(items, answers, rows, np.zeros(len(rows), int), 1)
    result = {"lean": overall["lean"], "confusion": _confusion(items, answers.level, rows)}
    if slices:
        item, of_slice, names = slices
        answered = answers.level[item] >= 0
        parts = _leans(items, answers, item[answered], of_slice[answered], len(names))
        result["slices"] = {n: part for n, part in zip(names, parts, strict=True) if part["items"]}
        means = [
            [part[side] for part in result["slices"].values()] for side in ("system", "people")
        ]
        can_rank = items.scale.ordered and len(means[0]) > 2
        result["slice_order"] = or_none(rank_correlation(*np.array(means))) if can_rank else None
    return result


def _leans(
    items: Items, answers: Answers, rows: np.ndarray, part: np.ndarray, parts: int
) -> list[dict[str, Any]]:
    """For each part: its items, each side's mean rating, and the system's lean in levels."""
    sizes = np.bincount(part, minlength=parts)
    if not items.scale.ordered:
        return [
            {"items": int(size), "system": None, "people": None, "lean": None} for size in sizes
        ]
    last = len(items.scale) - 1
    system, people = answers.position[rows], mean_level(distribution(items.counts[rows]))
    gap = (system - people + last) / (2 * last)  # from 0 to 1
    leans = corrected_means(np.zeros(len(rows)), gap, part, parts, items.group_codes[rows])
    means = [
        np.bincount(part, side, parts) / np.where(sizes, sizes, np.nan) for side in (system, people)
    ]
    means = [np.interp(mean, np.arange(last + 1), items.scale.values) for mean in means]
    ends = np.array([leans.value, leans.low, leans.high]) * 2 * last - last
    return [
        {
            "items": int(sizes[k]),
            "system": or_none(means[0][k]),
            "people": or_none(means[1][k]),
            "lean": dict(zip(("value", "low", "high"), map(or_none, ends[:, k]), strict=True)),
        }
        for k in range(parts)
    ]


def _confusion(items: Items, level: np.ndarray, rows: np.ndarray) -> dict[str, dict[str, int]]:
    """For each of the people's levels, how many items got each answer from the system.

    The people's level is the rounded mean on a scale. For classes it is the majority, and a tie
    that includes the system's answer goes to that.
    """
    counts, levels = items.counts[rows], list(map(str, items.scale.levels))
    is_answer = np.arange(len(levels)) == level[rows, None]
    people = (
        rounded_mean(counts)
        if items.scale.ordered
        else (most_frequent(counts) * (1 + is_answer)).argmax(1)
    )
    table = count_levels(people, level[rows], len(levels), len(levels)).tolist()
    return {
        name: dict(zip(levels, row, strict=True)) for name, row in zip(levels, table, strict=True)
    }
