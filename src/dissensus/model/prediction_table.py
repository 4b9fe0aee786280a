"""From a model's probabilities to the table that `predict` gives."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dissensus.core.prediction_columns import (
    DECISION,
    FLAG,
    LEVEL_PREFIX,
    POSITIVE,
    PROMISE,
    REASON,
    REVIEW,
    SPOT_CHECK,
    UNSURE,
)
from dissensus.core.scale import Scale
from dissensus.model.record import ModelRecord
from dissensus.stats.calibration import median_shares
from dissensus.stats.scored import denoised, disagreement


class Reviews(NamedTuple):
    """What a promise says about the items of one batch."""

    reasons: np.ndarray  # why each goes to review whatever its score, or ""
    is_checked: np.ndarray  # whether it is a spot check, if the model would decide it
    promise: str


def prediction_table(model: ModelRecord, q: np.ndarray, reviews: Reviews | None) -> pd.DataFrame:
    """A row for each of the predicted distributions `q`, (items, outputs).

    Without `reviews`, no promise applies, and the table has no columns about one.
    """
    columns: dict[str, Any] = {}
    if not model.binary:
        shares = median_shares(q, model.median_of) if model.median_of else q
        columns = {f"{LEVEL_PREFIX}{level}": shares[:, k] for k, level in enumerate(model.scale)}
        if model.ordered:
            columns["expected_rating"] = q @ Scale(tuple(model.scale)).values
        else:
            columns["likeliest"] = [model.scale[k] for k in q.argmax(1)]
    if model.threshold:
        columns[POSITIVE] = np.minimum(q[:, 1 if model.binary else model.cut :].sum(1), 1)
        score = denoised(columns[POSITIVE])  # as the calibration items' scores are
        columns[FLAG] = score >= model.threshold.value
        decisions = pd.Series(columns[FLAG], dtype="boolean")
        if reviews and "drift" in reviews.reasons:
            columns[FLAG] = decisions.mask(np.ones(len(q), bool))
    else:
        score = q.max(1)
        decisions = pd.Series([model.scale[k] for k in q.argmax(1)], dtype=object)
    if reviews:
        is_unsure = (
            model.review.is_unsure(score, model.threshold)
            if model.review
            else np.zeros(len(q), bool)
        )
        causes = [reviews.reasons != "", is_unsure, reviews.is_checked]
        reasons = np.select(causes, [reviews.reasons, UNSURE, SPOT_CHECK], "")
        columns |= {REVIEW: reasons != "", REASON: pd.Series(reasons, dtype="str")}
        if model.review:
            columns[DECISION] = decisions.mask(columns[REVIEW])
        columns[PROMISE] = pd.Series([reviews.promise] * len(q), dtype="str")
    return pd.DataFrame(columns | {"disagreement": disagreement(q)})


def with_blank_rows(table: pd.DataFrame, is_filled: np.ndarray) -> pd.DataFrame:
    """Put an empty row where an item was blank. Such an item is always for review."""
    table = table.astype({name: "boolean" for name in (FLAG, REVIEW) if name in table})
    table = table.set_axis(np.flatnonzero(is_filled)).reindex(range(len(is_filled)))
    if REVIEW in table:
        table = table.fillna({REVIEW: True, REASON: "blank"}).astype({REVIEW: bool})
    return table
