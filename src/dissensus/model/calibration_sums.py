"""The calibration set in sums, which is all that a stored model keeps of its items' labels.

The scores are cut into cells of several items each. A cell says how many of its items are positive,
and not which. A later promise can put its cut-offs only at the cells' edges.
"""

from itertools import pairwise

import numpy as np

from dissensus.model.calibration_set import BY_ITEM, CalibrationSet, Evidence
from dissensus.model.risk_control import Trials, decision_errors
from dissensus.model.threshold import Threshold

_LEAST_IN_CELL, _MOST_CELLS = 10, 500
_LEAST_COPIES = (
    1  # in items of the sample. Fewer would tell the label of the one text that has any.
)


def in_sums(evidence: Evidence, threshold: Threshold | None) -> dict[str, np.ndarray]:
    """The evidence with sums in the place of any entries for single items."""
    if "calibration_score" not in evidence:
        return dict(evidence)
    calibration = CalibrationSet.stored_in(evidence)
    score, is_readable = calibration.score, calibration.is_readable
    edges = _edges(score[calibration.is_sampled & is_readable], threshold)
    cell = 2 * np.searchsorted(edges[1:-1], score, "right") + calibration.truth
    counts, weights = (
        np.bincount(cell, own * is_readable, 2 * len(edges) - 2).reshape(-1, 2)
        for own in (calibration.is_sampled, calibration.copies)
    )
    by_item = {f"calibration_{name}" for name in BY_ITEM}
    return {key: values for key, values in evidence.items() if key not in by_item} | {
        "calibration_edges": edges,
        "calibration_counts": counts.astype(int),
        "calibration_weights": weights * (weights.sum(1, keepdims=True) >= _LEAST_COPIES),
        "calibration_unreadable": np.array([(calibration.is_sampled & ~is_readable).sum()]),
        "calibration_design_effect": np.array([_design_effect(calibration, threshold)]),
    }


def _edges(scores: np.ndarray, threshold: Threshold | None) -> np.ndarray:
    """From 0 to 1, with the threshold among them. The others lie halfway between two scores."""
    size = max(_LEAST_IN_CELL, len(scores) // _MOST_CELLS)
    ends, edges = [0, *([threshold.value] if threshold else []), np.inf], [0.0]
    for low, high in pairwise(ends):
        own, in_cell = np.sort(scores[(scores >= low) & (scores < high)]), 0
        for place in range(1, len(own) - size + 1):
            in_cell += 1
            if in_cell >= size and own[place] > own[place - 1]:
                edges.append((own[place - 1] + own[place]) / 2)
                in_cell = 0
        edges.append(min(high, 1))
    return np.array(edges)


def _design_effect(calibration: CalibrationSet, threshold: Threshold | None) -> float:
    """The one figure that stands for the groups: the largest that any usual promise would meet."""
    sure, is_wrong = decision_errors(calibration, threshold)
    is_sampled, effects = calibration.is_sampled, [calibration.design_effect]
    if not is_sampled.any():
        return effects[0]
    parts = [sure >= cut for cut in np.quantile(sure[is_sampled], [0, 0.25, 0.5])]
    for is_taken in [*parts, *([calibration.truth] if threshold else [])]:
        if size := (is_taken & is_sampled).sum():
            worth = Trials.of(calibration, is_taken, is_wrong).taken / size
            effects.append(1 + (1 / worth - 1) * is_sampled.sum() / size)
    return round(max(effects), 9)
