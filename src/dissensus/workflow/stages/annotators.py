"""From ratings, and the folds' predictions, to the audit and to the annotators' terms."""

from collections.abc import Sequence
from pathlib import Path

from dissensus.annotators.personal import fit_personal
from dissensus.core import parquet
from dissensus.core.errors import placed
from dissensus.core.scale import Level
from dissensus.models.folds import cross_fitted
from dissensus.workflow.stored_runs import MetricSettings, load_predictions


def audit(
    *,
    dataset: str,
    question: str | None,
    positive_from: Level | None,
    ratings: Path,
    items_table: Path,
    folds: Sequence[Path] = (),
    out: Path,
) -> None:
    """Store the audit's tables and its page."""
    from dissensus.annotators.audit import audit
    from dissensus.workflow import stored_audits  # it draws, which is slow to import

    found = parquet.read_ratings(ratings, parquet.read_items(items_table))
    runs = load_predictions(folds, found.items, MetricSettings())
    with placed(dataset):
        done = audit(found, positive_from, cross_fitted(found.items, "all", runs) if runs else None)
    stored_audits.save({out: stored_audits.files_of(done, dataset, question)})


def personal(
    *, dataset: str, ratings: Path, items_table: Path, folds: list[Path], out: Path
) -> None:
    """Store the annotators' terms. No test item has a part in them."""
    found = parquet.read_ratings(ratings, parquet.read_items(items_table))
    runs = load_predictions(folds, found.items, MetricSettings())
    with placed(dataset):
        fit_personal(found, cross_fitted(found.items, "seen", runs)).write(out)
