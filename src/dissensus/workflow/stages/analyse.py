"""From stored logits to the tables of one analysis, and to the choice of a model's condition."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from dissensus.core import parquet
from dissensus.core.own_parts import look_in
from dissensus.core.scale import Level
from dissensus.model import selection
from dissensus.model.annotator_effects import AnnotatorEffects
from dissensus.study import single_annotators
from dissensus.study.analyses.interface import AnalysisInputs
from dissensus.study.outside import beside
from dissensus.study.settings import ComparisonSettings, MetricSettings
from dissensus.study.stored_runs import load_predictions, with_stored_errors, write_errors
from dissensus.study.stored_tables import write_partial_table
from dissensus.study.sweeps import chosen_settings, under_sweep_names
from dissensus.study.transfer import on_target
from dissensus.training.predictions import by_system


def validate_runs(
    *,
    scoring: MetricSettings,
    calibrators: list[str],
    loss_folder: Path,
    items_table: Path,
    posteriors: Sequence[Path] = (),
    runs: list[Path],
    out: Path,
) -> None:
    """Store each run's error on validation items under each calibrator, for every choice."""
    look_in(loss_folder)
    loaded = load_predictions(runs, parquet.read_items(items_table), scoring, posteriors)
    write_errors(out, [selection.with_errors(run, calibrators) for run in loaded])


def analyse(
    *,
    analysis: str,
    dataset: str,
    encoder: str,
    scoring: MetricSettings,
    swept: dict[str, str],
    loss_folder: Path,
    calibrators: Sequence[str] = (),
    draws: int = 0,
    temperatures: Sequence[float] = (),
    own_metrics: Sequence[str] = (),
    comparison: ComparisonSettings | None = None,
    single: bool = False,
    transfers: Mapping[str, Level | None] = {},
    items_table: Path,
    posteriors: Sequence[Path] = (),
    runs: Sequence[Path] = (),
    errors: Sequence[Path] = (),
    outside: Sequence[Path] = (),
    budget_runs: Sequence[Path] = (),
    columns: Path | None = None,
    ratings: Path | None = None,
    personal: Path | None = None,
    targets: Sequence[Path] = (),
    out: list[Path],
) -> None:
    """Store the tables that the function `analysis` gives.

    With `single`, each annotator's ratings are scored too. `outside` has two files for each model
    from elsewhere. `transfers` has each target's `positive_from`, and `targets` two files for each.
    """
    look_in(loss_folder)
    items = parquet.read_items(items_table)
    rated = parquet.read_ratings(ratings, items) if ratings else None
    terms = AnnotatorEffects.read(personal) if personal else None
    loaded = with_stored_errors(load_predictions(runs, items, scoring, posteriors), errors)
    every = under_sweep_names(loaded, swept)
    if single and rated and terms:
        every = single_annotators.with_terms(every, rated, terms)
    chosen = chosen_settings(every)
    first_seeds, others = next(iter(by_system(chosen).values()), []), []
    for path, of_ratings in zip(outside[::2], outside[1::2], strict=True):
        own = [
            selection.with_errors(r, calibrators)
            for r in beside(parquet.read_predictions(path), first_seeds)
        ]
        if single and rated:
            levels = parquet.read_table(of_ratings).columns
            own = single_annotators.with_own(
                own, rated, np.column_stack(levels) if levels else None
            )
        others += own
    moved = {}
    for (name, positive_from), logits, path in zip(
        transfers.items(), targets[::2], targets[1::2], strict=True
    ):
        target = parquet.read_items(path)
        found = on_target(every, logits, target, target.scale.cut(positive_from), name)
        by_setting = {(run.run, run.setting): run for run in found}
        moved[name] = [by_setting[run.run, run.setting] for run in chosen]
    given = AnalysisInputs(
        dataset,
        encoder,
        items,
        runs=chosen + others,
        every_setting=every + others,
        most_frequent=single_annotators.most_frequent(first_seeds, rated)
        if single and rated
        else [],
        transfers=moved,
        own_metrics=own_metrics,
        comparison=comparison or ComparisonSettings(),
        draws=draws,
        temperatures=temperatures,
        columns=parquet.read_ratings(columns, items) if columns else None,
        budget_runs=load_predictions(budget_runs, items, scoring, posteriors),
        ratings=rated,
        personal=terms,
    )
    tables = resolve_name(analysis)(given)
    for path in out:
        write_partial_table(path, tables[path.stem])


def choose(*, dataset: str, items_table: Path, runs: list[Path], out: Path) -> None:
    """Store which of one model's conditions is the most accurate."""

    best = selection.most_accurate(
        load_predictions(runs, parquet.read_items(items_table), MetricSettings())
    )
    print(f"{dataset}: {best.condition} is the most accurate on validation items")
    best.write(out)
