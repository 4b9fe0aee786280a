"""From ratings, and the folds' predictions, to the audit and to the annotators' terms."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from dissensus.annotators.audit import audit_ratings
from dissensus.core import parquet
from dissensus.core.errors import error_context
from dissensus.core.items import Ratings
from dissensus.core.scale import Level
from dissensus.model.annotator_effects import fit_annotator_effects
from dissensus.render.folders import write_files
from dissensus.study.settings import MetricSettings
from dissensus.study.stored_runs import load_predictions
from dissensus.training.folds import cross_fitted


def audit(
    *,
    dataset: str,
    question: str | None,
    positive_from: Level | None,
    ratings: Path,
    items_table: Path,
    folds: Path | None = None,
    written: Path,
) -> None:
    """Store the audit's tables and its page in the folder of `written`."""

    rated = parquet.read_ratings(ratings, parquet.read_items(items_table))
    with error_context(dataset):
        predicted = _cross_fitted(folds, rated) if folds else None
        result = audit_ratings(rated, positive_from, predicted)
    files = replace(result, dataset=dataset, question=question).own_files()
    for sentence in write_files(written.parent, files, keep_edited=True):
        print(sentence)
    written.touch()


def personal(*, dataset: str, ratings: Path, items_table: Path, folds: Path, out: Path) -> None:
    """Store the annotators' terms. No test item has a part in them."""

    rated = parquet.read_ratings(ratings, parquet.read_items(items_table))
    with error_context(dataset):
        fit_annotator_effects(rated, _cross_fitted(folds, rated)).write(out)


def _cross_fitted(predictions: Path, ratings: Ratings) -> np.ndarray:
    return cross_fitted(load_predictions([predictions], ratings.items, MetricSettings())[0])
