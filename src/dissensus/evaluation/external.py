"""The metrics, with intervals, for predictions that any system made."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dissensus.core.errors import InputError, counted, listing
from dissensus.core.items import Items, Ratings
from dissensus.evaluation.matching import Matched, match, of_question, own_scale
from dissensus.metrics.bootstrap import Estimate, bootstrap, effective_groups, holm
from dissensus.metrics.claims import LEAST_GROUPS
from dissensus.metrics.measures import METRICS, or_none
from dissensus.metrics.scored import Scored
from dissensus.ratings.datasets import DatasetFiles
from dissensus.ratings.formats.table import Table, without_totals

DRAWS = 1000


def score(
    source: DatasetFiles, ratings: Ratings, tables: Sequence[Table], probability: str | None
) -> tuple[dict[str, Any], list[str]]:
    """What `score --json` prints of one table or two, and how the ratings were read for it."""
    dataset = source.dataset
    tables = [of_question(without_totals(table), dataset) for table in tables]
    free = not (dataset.scale or dataset.bins or dataset.multi_label)
    if free and (levels := own_scale(tables, ratings.items.scale.levels)):
        ratings = source.read(scale=levels)
        ratings.log.decisions.append("the scale is taken from the predictions' columns")
    cut = ratings.items.scale.cut(dataset.positive_from)
    files = [match(table, ratings.items, cut, dataset.reading, probability) for table in tables]
    result = _measured(ratings.items, cut, files)
    return result | {"dropped": dict(ratings.log.dropped)}, ratings.log.decisions


def _measured(items: Items, cut: int | None, files: Sequence[Matched]) -> dict[str, Any]:
    """One file's metrics, or two files' and their paired differences, on the items they share."""
    rows = sorted(set.intersection(*(set(file.q) for file in files)))
    if not rows:
        raise InputError(
            f"{' and '.join(f.name for f in files)} share no item. Predict the same items."
        )
    systems = {}
    for index, file in enumerate(files):
        with np.errstate(divide="ignore"):
            log_q = np.log([file.q[row] for row in rows])
        gold = None if items.gold is None else items.gold[rows]
        ordered = items.scale.ordered
        systems[index] = [Scored(items.counts[rows], log_q, cut, ordered, file.binary, gold)]
    estimates = bootstrap(systems, [[items.groups[row] for row in rows]], list(METRICS), DRAWS)

    warnings = [line for file in files for line in _warnings(file, rows)]
    warnings += too_few_groups(items, np.array(rows))
    if left_out := len(items) - len(rows):
        where = "both files" if len(files) > 1 else files[0].name
        warnings.append(
            f"{counted(left_out, 'rated item')} had no prediction in {where}, and were not scored."
        )
    described = [
        {
            "file": file.name,
            "matched_by": file.matched_by,
            "unmatched_predictions": len(file.unmatched),
            "unmatched_items": len(items) - len(file.q),
            "metrics": {
                name: with_interval(name, e) for (i, name), e in estimates.items() if i == index
            },
        }
        for index, file in enumerate(files)
    ]
    result = {
        "items": len(rows),
        "scale": list(items.scale.levels),
        "positive": list(items.scale.levels[cut:]) if cut else [],
        **described[0],
    }
    if len(files) > 1:
        result |= {"baseline": described[1], "difference": _differences(estimates)}
    return result | {"warnings": warnings}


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


def _differences(estimates: dict[tuple[int, str], Estimate]) -> dict[str, Any]:
    shared = [name for name in METRICS if (0, name) in estimates and (1, name) in estimates]
    deltas = [estimates[0, name] - estimates[1, name] for name in shared]
    adjusted = holm(np.array([delta.p for delta in deltas]))
    keys = ("delta", "low", "high", "p", "p_holm")
    return {
        name: dict(zip(keys, map(or_none, (d.value, *d.interval, d.p, p_holm)), strict=True))
        for name, d, p_holm in zip(shared, deltas, adjusted, strict=True)
    }


def _warnings(file: Matched, rows: list[int]) -> list[str]:
    lines = []
    if file.unmatched:
        lines.append(
            f"{file.name}: {counted(len(file.unmatched), 'row')} matched no rated item or held no "
            f"prediction ({file.unit} {listing(file.unmatched, 8)})."
        )
    if file.averaged:
        lines.append(
            f"{file.name}: {counted(file.averaged, 'item')} had rows with different predictions, "
            "which were averaged."
        )
    if file.other_cut:
        lines.append(
            f"{file.name}: its model counts other levels as positive than these metrics do. Pass "
            "the --positive-from that it was trained with."
        )
    for side, use in (("train", "trained on"), ("validation", "selected and calibrated on")):
        if seen := sum(file.seen.get(row) == side for row in rows):
            lines.append(
                f"{file.name}: the model was {use} {seen:,} of these {len(rows):,} items, so the "
                "results flatter it. Score items that it has not seen."
            )
    return lines
