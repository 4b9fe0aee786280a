"""From ratings, and the folds' predictions, to the audit and to the annotators' terms."""

from collections.abc import Sequence
from pathlib import Path

from dissensus.core.errors import placed
from dissensus.core.runs import FOLDS
from dissensus.core.scale import Level
from dissensus.workflow import paths
from dissensus.workflow.job import (
    PACKAGE,
    Code,
    Files,
    Job,
    Settings,
    Wildcards,
    dataset_name,
)
from dissensus.workflow.plan import Plan
from dissensus.workflow.scoring import MetricSettings


def _folds(plan: Plan, w: Wildcards, scope: str) -> list[str]:
    """The predictions of each fold: of `all` the items, or of those that are `seen` in training."""
    run, pattern = plan.study.fold_run(plan.dataset(w)), f"{paths.FOLD_RUN}/{paths.PREDICTIONS}"
    named = {"dataset": w.dataset, "scope": scope, **run._asdict()}
    return [pattern.format(fold=fold, **named) for fold in range(FOLDS)]


def _audit_inputs(plan: Plan, w: Wildcards) -> Files:
    """Without a model an audit needs no split, and so takes any items."""
    if not plan.study.with_model:
        return {"ratings": plan.ratings(w), "items_table": paths.INPUTS}
    return {"ratings": plan.ratings(w), "items_table": paths.ITEMS, "folds": _folds(plan, w, "all")}


def _audit_settings(plan: Plan, w: Wildcards) -> Settings:
    dataset = plan.dataset(w)
    return {"dataset": w.dataset, "question": dataset.asked, "positive_from": dataset.positive_from}


_TEMPLATES = PACKAGE / "report/frame.html", PACKAGE / "report/audit.html"
AUDIT = Job("audit", _audit_inputs, _audit_settings, Code(files=_TEMPLATES))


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
    from dissensus.core import parquet
    from dissensus.models.folds import cross_fitted
    from dissensus.workflow.stored_audits import AUDIT_FILES, files_of
    from dissensus.workflow.stored_runs import load_predictions

    rated = parquet.read_ratings(ratings, parquet.read_items(items_table))
    runs = load_predictions(folds, rated.items, MetricSettings())
    with placed(dataset):
        result = audit(
            rated, positive_from, cross_fitted(rated.items, "all", runs) if runs else None
        )
    AUDIT_FILES.save({out: files_of(result, dataset, question)})


def _personal_inputs(plan: Plan, w: Wildcards) -> Files:
    return {
        "ratings": plan.ratings(w),
        "items_table": paths.ITEMS,
        "folds": _folds(plan, w, "seen"),
    }


PERSONAL = Job("personal", _personal_inputs, dataset_name)


def personal(
    *, dataset: str, ratings: Path, items_table: Path, folds: list[Path], out: Path
) -> None:
    """Store the annotators' terms. No test item has a part in them."""
    from dissensus.annotators.personal import fit_personal
    from dissensus.core import parquet
    from dissensus.models.folds import cross_fitted
    from dissensus.workflow.stored_runs import load_predictions

    rated = parquet.read_ratings(ratings, parquet.read_items(items_table))
    runs = load_predictions(folds, rated.items, MetricSettings())
    with placed(dataset):
        fit_personal(rated, cross_fitted(rated.items, "seen", runs)).write(out)
