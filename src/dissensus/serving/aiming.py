"""Setting a stored model's flag and its cut-off for review to what a user asks for."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from dissensus.core.errors import InputError
from dissensus.metrics.promises import (
    CONFIDENCE,
    Aims,
    Calibration,
    Review,
    decision_ladder,
    promised_review,
    promised_threshold,
)
from dissensus.metrics.threshold import Basis, Threshold, choose_threshold

Evidence = Mapping[str, np.ndarray]  # see `Export.evidence`


class CutOffs(NamedTuple):
    """What turns a model's probabilities into its flag and its decisions."""

    threshold: Threshold | None
    review: Review | None


def as_evidence(calibration: Calibration, met: int | None = None) -> dict[str, np.ndarray]:
    """Calibration items as a model stores them. Of fresh ones, `met` were left out."""
    evidence = {"calibration_score": calibration.score, "calibration_truth": calibration.truth}
    return evidence if met is None else evidence | {"calibration_met": np.array([met])}


def aimed(stored: CutOffs, evidence: Evidence, aims: Aims) -> CutOffs:
    """The cut-offs for these aims. Decisions follow the flag, so a stored review is set again."""
    aims.check()
    if aims.has_flag_aim and not stored.threshold:
        raise InputError("This model has no positive levels to flag. Train it with positive_from.")
    threshold, review = stored
    if aims.promises_flag:
        threshold = promised_threshold(*_calibration(evidence), aims, _basis(evidence, aims))
    elif aims.has_flag_aim:
        threshold = _plain_threshold(evidence, aims)
    if review and aims.max_error is None:
        aims = Aims(max_error=review.max_error, confidence=review.basis.confidence)
    if aims.max_error is not None:
        ladder = decision_ladder(*_calibration(evidence), threshold)
        review = promised_review(ladder, aims.max_error, aims.delta, _basis(evidence, aims))
    return CutOffs(threshold, review)


def stored_aims(stored: CutOffs) -> Aims:
    """The promises that a model holds, as they would be asked for."""
    aims: dict[str, Any] = {}
    if stored.threshold and stored.threshold.basis:
        name, value = stored.threshold.aim.split()
        aims |= {name: float(value), "confidence": stored.threshold.basis.confidence}
    if stored.review:
        aims |= {"max_error": stored.review.max_error, "confidence": stored.review.basis.confidence}
    return Aims(**aims)


def _calibration(evidence: Evidence) -> tuple[Calibration, np.ndarray]:
    """The calibration items, and other items' scores, at which the cuts are put."""
    if "calibration_score" not in evidence:
        raise InputError(
            "This model is from an earlier release, and holds no items to base a promise on. Give "
            "rated items that it has not met with --calibrate-on, or train it again."
        )
    calibration = Calibration(evidence["calibration_score"], evidence["calibration_truth"])
    return calibration, evidence.get("score", calibration.score)


def _basis(evidence: Evidence, aims: Aims) -> Basis:
    met = evidence.get("calibration_met")
    return Basis(
        confidence=aims.confidence or CONFIDENCE,
        items=len(evidence["calibration_score"]),
        fresh=met is not None,
        met=0 if met is None else int(met[0]),
    )


def _plain_threshold(evidence: Evidence, aims: Aims) -> Threshold:
    """The threshold that reached the aim on the validation items, which promises nothing."""
    chosen = choose_threshold(
        evidence["score"], evidence["positive"], precision=aims.precision, recall=aims.recall
    )
    if chosen.met:
        return chosen
    cause = (
        "none is positive"
        if chosen.reachable is None
        else f"the most precision is {chosen.reachable}"
    )
    raise InputError(
        f"The flag cannot be set for {chosen.aim}: on the validation items, {cause}. Ask for less, "
        "or train on more positive items."
    )
