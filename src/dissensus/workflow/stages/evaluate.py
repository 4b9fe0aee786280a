"""From stored logits to one dataset and encoder's tables."""

from collections.abc import Sequence
from pathlib import Path

from dissensus.workflow import paths
from dissensus.workflow.job import (
    Files,
    Job,
    Settings,
    Wildcards,
    dataset_name,
)
from dissensus.workflow.plan import Plan, predictions_of
from dissensus.workflow.scoring import MetricSettings, scored_runs, scoring_settings


def _phase_one(plan: Plan, w: Wildcards) -> Files:
    """The predictions of the job's model, at each of its conditions."""
    runs = plan.study.runs_of(plan.dataset(w), plan.encoder(w).name)
    own = [run for run in runs if run.model == plan.model(w).name]
    return {"items_table": paths.ITEMS, "runs": predictions_of(w.dataset, own)}


CHOOSE = Job("choose", _phase_one, dataset_name)


def choose(*, dataset: str, items_table: Path, runs: list[Path], out: Path) -> None:
    """Store which of one model's conditions is the most accurate."""
    from dissensus.core import parquet
    from dissensus.evaluation import selection
    from dissensus.workflow.stored_runs import load_predictions

    best = selection.most_accurate(
        load_predictions(runs, parquet.read_items(items_table), MetricSettings())
    )
    print(f"{dataset}: {best.condition} is the most accurate on validation items")
    best.write(out)


MEASURE = Job("measure", scored_runs, scoring_settings)


def measure(
    *,
    dataset: str,
    scoring: MetricSettings,
    items_table: Path,
    runs: list[Path],
    posteriors: Sequence[Path] = (),
    per_run: Path,
    metrics: Path,
    fitted: Path,
    reliability: Path,
) -> None:
    """Store every run's metrics, their means, the fitted temperatures and the reliability bins."""
    from dissensus.core import parquet
    from dissensus.evaluation import tables
    from dissensus.workflow.stored_runs import load_predictions
    from dissensus.workflow.stored_tables import write_part

    loaded = load_predictions(runs, parquet.read_items(items_table), scoring, posteriors)
    write_part(per_run, table := tables.per_run(dataset, loaded))
    write_part(metrics, tables.over_seeds(table))
    write_part(fitted, tables.fitted_temperature(dataset, loaded))
    write_part(reliability, tables.reliability_bins(dataset, loaded))


def _temperature_inputs(plan: Plan, w: Wildcards) -> Files:
    return {"items_table": paths.ITEMS, "runs": plan.predictions(w)}


def _temperature_settings(plan: Plan, w: Wildcards) -> Settings:
    return scoring_settings(plan, w) | {"grid": plan.study.temperatures}


TEMPERATURE = Job("temperature", _temperature_inputs, _temperature_settings)


def temperature(
    *,
    dataset: str,
    scoring: MetricSettings,
    grid: list[float],
    items_table: Path,
    runs: list[Path],
    out: Path,
) -> None:
    """Store the metrics at each temperature of the grid."""
    from dissensus.core import parquet
    from dissensus.evaluation import tables
    from dissensus.workflow.stored_runs import load_predictions
    from dissensus.workflow.stored_tables import write_part

    loaded = load_predictions(runs, parquet.read_items(items_table), scoring)
    write_part(out, tables.temperature_grid(dataset, loaded, grid))


def _significance_settings(plan: Plan, w: Wildcards) -> Settings:
    return scoring_settings(plan, w) | {"draws": plan.study.bootstrap_draws}


SIGNIFICANCE = Job("significance", scored_runs, _significance_settings)


def significance(
    *,
    dataset: str,
    scoring: MetricSettings,
    draws: int,
    items_table: Path,
    runs: list[Path],
    posteriors: Sequence[Path] = (),
    intervals: Path,
    tests: Path,
    fitted_intervals: Path,
    fitted_tests: Path,
) -> None:
    """Store the intervals and the tests, at T = 1 and at the fitted temperatures."""
    from dissensus.core import parquet
    from dissensus.evaluation import comparisons
    from dissensus.workflow.stored_runs import load_predictions
    from dissensus.workflow.stored_tables import write_part

    loaded = load_predictions(runs, parquet.read_items(items_table), scoring, posteriors)
    plain = comparisons.significance(dataset, loaded, draws)
    means, differences = comparisons.significance(dataset, loaded, draws, calibrated=True)
    made = (*plain, comparisons.with_validation(means, loaded), differences)
    for path, table in zip((intervals, tests, fitted_intervals, fitted_tests), made, strict=True):
        write_part(path, table)
