"""Submissions to the shared task LeWiDi 2025: for each item its id, a tab, and a list."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from dissensus.core.errors import InputError
from dissensus.core.prediction_columns import LEVEL_PREFIX
from dissensus.core.scale import caseless
from dissensus.model.item_files import LISTED_ANNOTATORS, Layout
from dissensus.model.record import ModelRecord
from dissensus.reading.formats import names
from dissensus.reading.formats.blocks import Row
from dissensus.stats.calibration import median_shares
from dissensus.stats.metrics import median_level


def submission(
    models: Sequence[ModelRecord], layout: Layout, rows: list[Row], predicted: pd.DataFrame
) -> bytes:
    """The list holds the levels' shares or, with annotators, each one's rating.

    Either is the answer that is best for the task's measure. Where an annotator may choose several
    classes, it holds such a list for each, in the order of the alphabet.
    """
    ids = [column for column, name in enumerate(layout.columns) if names.is_item(name)]
    if not ids or any(model.binary for model in models):
        raise InputError("--lewidi needs a column of ids, and a model that predicts every level.")
    lists = defaultdict[str, dict[str, list[Any]]](dict)
    for model in sorted(models, key=lambda own: own.question or ""):
        start = f"{model.question}_" if len(models) > 1 else ""
        q = predicted[[f"{start}{LEVEL_PREFIX}{level}" for level in model.scale]].to_numpy(float)
        if len(blank := np.flatnonzero(np.isnan(q[:, 0]))):
            raise InputError(
                f"{layout.name}, {layout.unit} {rows[blank[0]][0]} has no text, and a submission "
                "needs every item."
            )
        if layout.annotator is None:
            is_ordered = model.ordered or len(model.scale) == 2
            shares = median_shares(q, _panels(model, layout, rows)) if is_ordered else q
            answers = shares.round(8).tolist()
        else:
            levels = median_level(q) if model.ordered else q.argmax(1)
            answers = [[int(k) if start else model.scale[k]] for k in levels]
        for (_, cells), answer in zip(rows, answers, strict=True):
            lists[cells[ids[0]]].setdefault(start, []).extend(answer)
    whole = {item: [*own.values()] if len(models) > 1 else own[""] for item, own in lists.items()}
    return "".join(f"{item}\t{json.dumps(own)}\n" for item, own in whole.items()).encode()


def _panels(model: ModelRecord, layout: Layout, rows: list[Row]) -> np.ndarray:
    """How many people rate each item: those that the file lists, or as many as in training."""
    usual = round((model.ratings or 1) / sum(model.items.values())) or 1
    if LISTED_ANNOTATORS not in (header := list(map(caseless, layout.columns))):
        return np.full(len(rows), usual)
    listed = (cells[header.index(LISTED_ANNOTATORS)].split(",") for _, cells in rows)
    return np.array([len(set(filter(None, map(str.strip, own)))) or usual for own in listed])
