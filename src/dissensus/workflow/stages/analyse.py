"""From stored logits to the tables of one analysis."""

from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name

from dissensus.analyses import ANALYSES
from dissensus.workflow import paths
from dissensus.workflow.job import (
    Code,
    Files,
    Job,
    Settings,
    Wildcards,
)
from dissensus.workflow.plan import Plan
from dissensus.workflow.scoring import MetricSettings, scoring_settings


def analysis_job(name: str) -> Job:
    """The job of the analysis with this name, which gets only what its entry `needs`."""
    needs, function = ANALYSES[name].needs, f"dissensus.analyses.{name}:tables"

    def inputs(plan: Plan, w: Wildcards) -> Files:
        dataset = plan.dataset(w)
        files: Files = {"items_table": paths.ITEMS, "posteriors": plan.soft_targets(w)}
        if "runs" in needs:
            files["runs"] = plan.predictions(w)
        if "budget_runs" in needs:
            files["budget_runs"] = plan.budget_predictions(w)
        if "columns" in needs and (dataset.by or dataset.by_annotator):
            files["columns"] = paths.COLUMNS
        if "ratings" in needs:
            files["ratings"] = plan.ratings(w)
        if "personal" in needs and plan.study.per_annotator:
            files["personal"] = paths.PERSONAL
        return files

    def settings(plan: Plan, w: Wildcards) -> Settings:
        return scoring_settings(plan, w) | {
            "analysis": function,
            "encoder": w.encoder,
            "draws": plan.study.bootstrap_draws if "draws" in needs else 0,
            "select_by": plan.study.select_by if "runs" in needs else None,
        }

    return Job("analyse", inputs, settings, Code((function,)))


def analyse(
    *,
    analysis: str,
    dataset: str,
    encoder: str,
    scoring: MetricSettings,
    draws: int,
    select_by: str | None,
    items_table: Path,
    posteriors: Sequence[Path] = (),
    runs: Sequence[Path] = (),
    budget_runs: Sequence[Path] = (),
    columns: Path | None = None,
    ratings: Path | None = None,
    personal: Path | None = None,
    out: list[Path],
) -> None:
    """Store the tables that the function `analysis` gives."""
    from dissensus.analyses.inputs import AnalysisInputs
    from dissensus.annotators.personal import Personal
    from dissensus.core import parquet
    from dissensus.workflow.stored_runs import load_predictions
    from dissensus.workflow.stored_tables import write_part

    items = parquet.read_items(items_table)
    given = AnalysisInputs(
        dataset,
        encoder,
        items,
        runs=load_predictions(runs, items, scoring, posteriors),
        draws=draws,
        select_by=select_by,
        columns=parquet.read_ratings(columns, items) if columns else None,
        budget_runs=load_predictions(budget_runs, items, scoring, posteriors),
        ratings=parquet.read_ratings(ratings, items) if ratings else None,
        personal=Personal.read(personal) if personal else None,
    )
    tables = resolve_name(analysis)(given)
    for path in out:
        write_part(path, tables[path.stem])
