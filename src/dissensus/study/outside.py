"""Predictions that were made elsewhere, as a model of a study."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from dissensus.core import parquet
from dissensus.core.errors import InputError, counted, quoted
from dissensus.core.items import Ratings
from dissensus.core.labels import NO_LOSS, OUTSIDE, OUTSIDE_BINARY
from dissensus.core.prediction_columns import SEEN
from dissensus.core.runs import Run
from dissensus.judges.other_tables import open_other, part_for
from dissensus.judges.score.of_annotators import with_labels_as_shares
from dissensus.judges.score.prediction_file import read_predicted
from dissensus.reading.settings import Reading
from dissensus.training.predictions import Predictions
from dissensus.training.settings import OutsideModel

SMOOTHING = 0.001  # the weight of the uniform distribution, in a prediction that has a zero


def read_outside(
    model: OutsideModel, ratings: Ratings, reading: Reading, cut: int | None
) -> tuple[parquet.StoredPredictions, np.ndarray | None]:
    """The file's log-probabilities of the items that it covers, less any that it was trained on.

    If its rows name annotators, it also gives the probabilities for each rating, or NaN.
    """
    table = part_for(open_other(Path(model.predictions), reading), reading)
    if model.answer:
        table = with_labels_as_shares(table, model.answer, reading, ratings.items.scale)
    read = read_predicted(table, ratings, cut, reading, model.probability)
    subjects = read.joined.subject_of_origin
    q = read.q.reindex(subjects).to_numpy()
    is_covered = ~np.isnan(q[:, 0])
    if SEEN in read.written:
        is_covered &= ~read.written[SEEN].reindex(subjects).isin(["train", "validation"]).to_numpy()
    q = q[is_covered]
    has_zero = (q == 0).any(1, keepdims=True)
    q = np.where(has_zero, (1 - SMOOTHING) * q + SMOOTHING / q.shape[1], q)
    ids = list(compress(ratings.items.ids, is_covered))
    run = Run("", model.name, OUTSIDE_BINARY if read.binary else OUTSIDE, NO_LOSS, 0)
    stored = parquet.StoredPredictions(run, None, ids, [""] * len(ids), np.log(q))
    return stored, read.of_ratings(ratings, subjects)


def beside(stored: parquet.StoredPredictions, seeds: Sequence[Predictions]) -> list[Predictions]:
    """An outside model's predictions as a run beside each of a trained system's seeds, on its
    split.

    It must cover every test item. Unless it covers every validation item too, none is used.
    """
    assert stored.run
    items, name = seeds[0].items, stored.run.model
    place = {item: row for row, item in enumerate(stored.ids)}
    of_item = np.array([place.get(item, -1) for item in items.ids])
    runs = []
    for seed in seeds:
        rows, sides = (
            seed.rows[seed.sides != "train"],
            seed.sides[seed.sides != "train"].astype(object),
        )
        is_missing = of_item[rows] < 0
        if len(missing := rows[is_missing & (sides == "test")]):
            raise InputError(
                f"models: {name} has no prediction for {counted(len(missing), 'test item')}, such "
                f"as {quoted(items.text(missing[0]) or items.ids[missing[0]])}, or was trained on "
                "them. Predict them all; results/items lists them."
            )
        if is_missing.any():
            sides[sides == "validation"] = "unpredicted"
        run = stored.run._replace(encoder=seed.run.encoder, seed=seed.run.seed)
        runs.append(
            replace(
                seed,
                run=run,
                rows=rows,
                sides=sides,
                logits=stored.logits[of_item[rows]],
                temperatures=None,
                setting="",
                errors={},
            )
        )
    return runs
