"""Scoring the columns `flag` and `decision` of a table of predictions, as they were written."""

from typing import Any

import numpy as np
import pandas as pd

from dissensus.core.counts import distribution, most_frequent, mostly_positive
from dissensus.core.errors import InputError, quoted
from dissensus.core.items import Items
from dissensus.evaluation.answer_cells import truth_value
from dissensus.metrics.measures import or_none
from dissensus.metrics.shares import shares_with_intervals
from dissensus.serving.columns import DECISION, FLAG, REVIEW


def score_written(
    name: str, written: pd.DataFrame, items: Items, cut: int | None, draws: int
) -> dict[str, Any]:
    """The JSON's `flag` and `decision`, for those columns that the table `name` has."""
    written = written[items.rated[written.index]]
    counts, groups = items.counts[written.index], items.group_codes[written.index]
    parts = {}
    if FLAG in written and cut:
        flagged, positive = _truths(name, written[FLAG]), mostly_positive(counts, cut)
        hits = flagged & positive
        parts[FLAG, "precision"], parts[FLAG, "recall"] = (hits, flagged), (hits, positive)
        parts[FLAG, "f1"] = (
            hits,
            flagged | positive,
        )  # this is Jaccard's index, from which F1 follows
    if DECISION in written and REVIEW in written:
        decided = ~_truths(name, written[REVIEW])
        if cut:
            wrong = _truths(name, written[DECISION]) != mostly_positive(counts, cut)
        else:
            chosen = written[DECISION].map(items.scale.index).to_numpy()[:, None]
            is_chosen = chosen == np.arange(len(items.scale))
            wrong = 1 - (distribution(most_frequent(counts)) * is_chosen).sum(1)
        parts[DECISION, "error"] = wrong * decided, decided
        parts[DECISION, REVIEW] = ~decided, np.ones(len(counts), bool)

    result: dict[str, Any] = {}
    for (column, figure), ends in shares_with_intervals(parts, groups, draws).items():
        values = [2 * end / (1 + end) for end in ends] if figure == "f1" else ends
        described = dict(zip(("value", "low", "high"), map(or_none, values), strict=True))
        result.setdefault(column, {})[figure] = described
    return result


def _truths(name: str, cells: pd.Series) -> np.ndarray:
    """A column of true and false. An empty cell is false."""
    truths = {text: truth_value(text) if text.strip() else False for text in cells.unique()}
    if strays := [text for text, truth in truths.items() if truth is None]:
        raise InputError(
            f"{name}: {quoted(strays[0])} in {quoted(cells.name)} is neither true nor false. "
            "Correct it, or rename the column."
        )
    return cells.map(truths).to_numpy(bool)
