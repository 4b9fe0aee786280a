"""The random few of a model's decisions that people check, and the promise that they check."""

import numpy as np

from dissensus.core.errors import InputError
from dissensus.core.items import hash64
from dissensus.model.record import ModelRecord
from dissensus.model.risk_control import promised_targets

USUAL_SHARE, SHARE_UNDER_DRIFT = 0.02, 0.1


def check_share(share: float | None) -> None:
    """Refuse a value that is no share."""
    if share is not None and not 0 <= share <= 1:
        raise InputError(f"--spot-check is {share:g}. Give a share from 0 to 1, such as 0.02.")


def share_checked(model: ModelRecord, *, allow_drift: bool = False) -> float:
    """The share that was asked for, or else the usual one."""
    usual = SHARE_UNDER_DRIFT if allow_drift else USUAL_SHARE
    return usual if model.spot_check is None else model.spot_check


def salt(model: ModelRecord) -> int:
    """What makes each model check other items. Its export checks the same ones."""
    return hash64([repr(model.temperature)])


def is_checked(model: ModelRecord, keys: np.ndarray, share: float) -> np.ndarray:
    """Whether each item is drawn, by its hash. So it is the same in a batch and by itself."""
    return (keys + np.uint64(salt(model))) / 2**64 < share


def promise_cell(model: ModelRecord, *, holds: bool) -> str:
    """The promises as a file of predictions states them, for `score` to read."""
    targets = promised_targets(model.threshold, model.review)
    bounds = {
        "error<=": targets.max_error,
        "recall>=": targets.recall,
        "precision>=": targets.precision,
    }
    stated = " and ".join(f"{name}{share:g}" for name, share in bounds.items() if share)
    return stated if holds else f"none, as the batch has drifted (was {stated})"


def condition(share: float) -> str:
    """What a promise is conditional on, and what confirms it."""
    start = "That holds as long as new items are like those, and people would rate them alike."
    if not share:
        return f"{start} Nothing confirms it, as spot checks are off."
    return (
        f"{start} Only spot checks can confirm it: {100 * share:g}% of what the model would decide "
        "goes to review too, and `dissensus score` says from their ratings whether the promise "
        "held."
    )
