"""The metrics, with intervals, for predictions that any system made."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dissensus.core.counts import distribution
from dissensus.core.errors import InputError, counted
from dissensus.core.items import Items, Ratings
from dissensus.core.scale import caseless
from dissensus.evaluation.matching import own_scale
from dissensus.evaluation.predictions import Predicted, read_predictions
from dissensus.evaluation.written_decisions import score_written
from dissensus.metrics.bootstrap import Estimate, bootstrap, effective_groups, holm
from dissensus.metrics.claims import LEAST_GROUPS
from dissensus.metrics.measures import METRICS, measure, or_none
from dissensus.metrics.scored import Scored
from dissensus.ratings.datasets import DatasetFiles
from dissensus.ratings.formats.table import Table
from dissensus.serving.columns import SEEN

DRAWS = 1000


def score(
    source: DatasetFiles, ratings: Ratings, tables: Sequence[Table], probability: str | None
) -> tuple[dict[str, Any], list[str]]:
    """What `score --json` prints of one table or two, and how the ratings were read for it."""
    dataset = source.dataset
    is_inferred = not (dataset.scale or dataset.bins or dataset.multi_label)
    if is_inferred and (levels := own_scale(tables, ratings.items.scale.levels)):
        ratings = source.read(scale=levels)
        ratings.log.decisions.append("the scale is taken from the predictions' columns")
    items, cut = ratings.items, ratings.items.scale.cut(dataset.positive_from)
    files = [read_predictions(table, items, cut, dataset.reading, probability) for table in tables]
    result = _measured(items, cut, files)
    return result | {"dropped": dict(ratings.log.dropped)}, ratings.log.decisions


def _measured(items: Items, cut: int | None, files: Sequence[Predicted]) -> dict[str, Any]:
    """One file's metrics, or two files' and their paired differences, on the items they share."""
    rows = np.array(sorted(set.intersection(*(set(file.q.index) for file in files))), int)
    if not len(rows):
        raise InputError(
            f"{' and '.join(f.name for f in files)} share no item. Predict the same items."
        )
    counts, gold = items.counts[rows], None if items.gold is None else items.gold[rows]
    mean_shares = distribution(counts[counts.any(1)] if counts.any() else counts + 1).mean(0)
    guesses = [(file.q.loc[rows].to_numpy(), file.binary) for file in files]
    with np.errstate(divide="ignore"):
        *systems, prior = (
            Scored(counts, np.log(q), cut, items.scale.ordered, binary, gold)
            for q, binary in [*guesses, (np.tile(mean_shares, (len(rows), 1)), False)]
        )
    primary = "brier_binary" if any(s.binary for s in systems) else systems[0].main_metric
    groups = [items.group_codes[rows]]
    estimates = bootstrap({k: [s] for k, s in enumerate(systems)}, groups, list(METRICS), DRAWS)
    rival = (
        estimates.get((1, primary)) or bootstrap({1: [prior]}, groups, [primary], DRAWS)[1, primary]
    )

    described = [
        {
            "file": file.name,
            "matched_by": file.matched_by,
            "unmatched_predictions": file.unmatched_rows,
            "unmatched_items": len(items) - len(file.q),
            "metrics": {
                name: with_interval(name, e) for (k, name), e in estimates.items() if k == index
            },
            **score_written(file.name, file.written.loc[rows], items, cut, DRAWS),
        }
        for index, file in enumerate(files)
    ]
    result = {
        "items": len(rows),
        "scale": list(items.scale.levels),
        "positive": list(items.scale.levels[cut:]) if cut else [],
        "primary": {"metric": primary, **as_test(estimates[0, primary] - rival)},
        **described[0],
        "prior": {name: or_none(value) for name, value in measure(prior).items()},
    }
    if len(files) > 1:
        result |= {"baseline": described[1], "difference": _differences(estimates)}
    return result | {"warnings": _warnings(items, files, rows)}


def too_few_groups(items: Items, rows: np.ndarray) -> list[str]:
    """A warning, if these items are too few, or in too few groups, for the bootstrap."""
    groups = items.group_codes[rows]
    if effective_groups(groups) >= LEAST_GROUPS:
        return []
    return [
        f"Too few to tell how far the figures are luck: they rest on {counted(len(rows), 'item')} "
        f"in {counted(len(np.unique(groups)), 'group')}. Intervals and p-values need "
        f"{LEAST_GROUPS} groups of like size."
    ]


def with_interval(name: str, estimate: Estimate) -> dict[str, Any]:
    """A metric as JSON has it, with the reason if it is undefined."""
    value, low, high = map(or_none, (estimate.value, *estimate.interval))
    if low is not None and high is not None and high - low < 1e-12:
        low = high = (
            None  # no draw differs, as at a recall of 1, and that says nothing of the error
        )
    why = METRICS[name].undefined if name in METRICS else "the answers or the ratings never vary"
    reason = {"undefined": why} if value is None else {}
    return {"value": value, "low": low, "high": high, **reason}


def as_test(gap: Estimate, p_holm: float | None = None) -> dict[str, float | None]:
    """A difference as JSON has it."""
    figures = dict(
        zip(("delta", "low", "high", "p"), (gap.value, *gap.interval, gap.p), strict=True)
    )
    figures |= {} if p_holm is None else {"p_holm": p_holm}
    return {key: or_none(value) for key, value in figures.items()}


def _differences(estimates: dict[tuple[int, str], Estimate]) -> dict[str, Any]:
    shared = [name for name in METRICS if (0, name) in estimates and (1, name) in estimates]
    gaps = [estimates[0, name] - estimates[1, name] for name in shared]
    adjusted = holm(np.array([gap.p for gap in gaps]))
    return dict(zip(shared, map(as_test, gaps, adjusted), strict=True))


def _warnings(items: Items, files: Sequence[Predicted], rows: np.ndarray) -> list[str]:
    lines = []
    for file in files:
        lines += file.warnings
        sides = file.written.loc[rows, SEEN].map(caseless) if SEEN in file.written else ""
        for side, use in (("train", "trained on"), ("validation", "selected and calibrated on")):
            if seen := np.sum(sides == side):
                lines.append(
                    f"{file.name}: the model was {use} {seen:,} of these {len(rows):,} items, so "
                    "the results flatter it. Score items that it has not seen."
                )
    lines += too_few_groups(items, rows)
    if left_out := len(items) - len(rows):
        where = "both files" if len(files) > 1 else files[0].name
        lines.append(
            f"{counted(left_out, 'rated item')} had no prediction in {where}, and were not scored."
        )
    return lines
