"""From ratings to items with their sides, and what follows from those without a model."""

import csv
import io
from pathlib import Path

from dissensus.core import escape, storage
from dissensus.core.errors import placed
from dissensus.core.scale import Level
from dissensus.models.purchases import BudgetPlan, budgets
from dissensus.ratings.split import check_trainable, of_run, split_warnings, with_sides
from dissensus.workflow import paths
from dissensus.workflow.job import (
    BEFORE_TRAINING,
    Files,
    Job,
    Settings,
    Wildcards,
)
from dissensus.workflow.plan import Plan

_RATED_ITEMS: Files = {"ratings": paths.RATINGS, "items_table": paths.ITEMS}


def _split_settings(plan: Plan, w: Wildcards) -> Settings:
    """With resplit each run draws its own split, and the items table shows the first seed's."""
    study, dataset = plan.study, plan.dataset(w)
    seed = study.seeds_of(dataset)[0] if study.resplit else study.split_seed
    return {"dataset": w.dataset, "seed": seed, "shares": dataset.shares}


SPLIT = Job(
    "split", {"ratings": paths.RATINGS, "inputs": paths.INPUTS}, _split_settings, BEFORE_TRAINING
)


def split(
    *, dataset: str, seed: int, shares: list[float], ratings: Path, inputs: Path, out: Path
) -> None:
    """Store the items with their counts and sides."""
    from dissensus.core import parquet

    items = parquet.read_ratings(ratings, parquet.read_items(inputs)).items
    check_trainable(items, dataset)
    parquet.write_items(out, with_sides(items, seed, dataset, shares))


def _summary_settings(plan: Plan, w: Wildcards) -> Settings:
    return {key: getattr(plan.dataset(w), key) for key in ("positive_from", "credit", "replace")}


SUMMARY = Job("summary", _RATED_ITEMS, _summary_settings, BEFORE_TRAINING)


def summary(
    *,
    positive_from: Level | None,
    credit: str,
    replace: dict[str, str],
    ratings: Path,
    items_table: Path,
    out: Path,
) -> None:
    """Store the facts about a dataset."""
    from dissensus.annotators.summary import summarise_split
    from dissensus.core import parquet

    rated = parquet.read_ratings(ratings, parquet.read_items(items_table))
    rated.log.warnings += split_warnings(rated.items)
    summarise_split(rated, positive_from, credit, replace).write(out)


def _fit_label_settings(plan: Plan, w: Wildcards) -> Settings:
    return {"dataset": w.dataset, "label": w.label, "seed": int(w.seed), "redraw": plan.redraw(w)}


FIT_LABEL = Job("fit_label", _RATED_ITEMS, _fit_label_settings, BEFORE_TRAINING)


def fit_label(
    *,
    dataset: str,
    label: str,
    seed: int,
    redraw: list[float] | None,
    ratings: Path,
    items_table: Path,
    posterior: Path,
    annotators: Path,
) -> None:
    """Store an annotator model's posterior, and each annotator's competence."""
    from dissensus.annotators.consensus import Competence, estimate
    from dissensus.core import parquet

    rated = parquet.read_ratings(ratings, parquet.read_items(items_table))
    sides = of_run(rated.items, seed, dataset, redraw)
    with placed(dataset):
        fitted, people = estimate(label, rated, sides)
    parquet.write_posterior(posterior, rated.items.ids, fitted)
    rows = [(escape.spreadsheet(name), *numbers) for name, *numbers in people]
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows([Competence._fields, *rows])
    storage.write_text(annotators, text.getvalue())


PLAN_BUDGET = Job("plan_budget", {"items_table": paths.ITEMS}, {}, BEFORE_TRAINING)


def plan_budget(*, items_table: Path, out: Path) -> None:
    """Store the smaller budgets that are worth a training."""
    from dissensus.core import parquet

    BudgetPlan(sizes=budgets(parquet.read_items(items_table).counts)).write(out)
