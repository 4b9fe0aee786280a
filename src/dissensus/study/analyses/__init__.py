"""The questions that users ask once a model is trained, a module for each.

The module has `tables(given: AnalysisInputs)`; and `text_tables`, `sentences` and a `draw_<name>`
for each figure, which all take those tables for one dataset and encoder. Its rules and its part of
the report follow from its entry here. The Snakefile imports this index, so it stays light.
"""

from collections.abc import Callable
from typing import Any, NamedTuple


class Analysis(NamedTuple):
    """What an analysis makes, when, and from what."""

    question: str
    tables: tuple[str, ...]
    figures: dict[str, str]  # name -> caption
    wanted: Callable[[Any, Any], object] = lambda study, dataset: True
    needs: tuple[str, ...] = ("runs", "draws")  # of the attributes of `AnalysisInputs`
    also_shows: tuple[str, ...] = ()  # tables that other analyses make
    in_overview: bool = False  # its sentences are printed at the end of a run
    as_list: bool = False  # its sentences stand each by itself

    @property
    def shown_tables(self) -> tuple[str, ...]:
        """The tables that its sentences, text tables and figures are given."""
        return *self.tables, *self.also_shows


ANALYSES = {
    "headroom": Analysis(
        "How good can a model get?",
        ("headroom",),
        {
            "headroom": "Each model between the class prior, which ignores the item, and the "
            "floor, which even a perfect model would show against so few annotators."
        },
    ),
    "flag": Analysis(
        "What can the flag reach?",
        ("flag", "flag_curve"),
        {
            "flag": "Each threshold's precision against its recall on the test items, with 95% "
            "intervals. The marks are the thresholds that validation items choose for an aim."
        },
        wanted=lambda study, dataset: not dataset.nominal or dataset.positive_from is not None,
    ),
    "raters": Analysis(
        "Can its uncertainty be trusted?",
        ("rater_reliability",),
        {
            "rater_reliability": "The share of annotators who gave an answer, against the "
            "probability that the model gave it, at fitted temperatures and with 95% "
            "intervals. A calibrated model follows the diagonal."
        },
        also_shows=("rater_calibration", "fitted_significance"),
    ),
    "breakdown": Analysis(
        "Where, and for whom, does it fail?",
        ("breakdown", "misses"),
        {"breakdown": "The best model's error in each group, with 95% intervals."},
        needs=("runs", "draws", "columns"),
        as_list=True,
    ),
    "review": Analysis(
        "Which items should people review?",
        ("review", "guarantees"),
        {
            "review": "The error that is left when people settle the items on which the model "
            "expects most disagreement, beside a random choice of as many. Each mark is an "
            "error that can be promised with 95% confidence, at the share that it sends to review."
        },
    ),
    "budget": Analysis(
        "More ratings, or more items?",
        ("budget", "budget_significance"),
        {
            "budget": "The same model trained on smaller budgets, spent in two ways, and always "
            "scored against all the test ratings. Bands are 95% intervals."
        },
        wanted=lambda study, dataset: study.budget,
        needs=("budget_runs", "draws"),
        in_overview=True,
    ),
    "per_annotator": Analysis(
        "Does it help to know the annotator?",
        ("per_annotator",),
        {},
        wanted=lambda study, dataset: study.per_annotator,
        needs=("runs", "draws", "personal"),
        in_overview=True,
    ),
    "ats": Analysis(
        "What did automatic temperature scaling learn?",
        ("ats_correlation", "ats_seeds", "ats_classes", "ats_items"),
        {
            "ats_correlation": "Each test item's learned temperature against its annotators' "
            "agreement. The logits are multiplied by it, so a low one means an unsure model.",
            "ats_classes": "The classes of the quarter of test items with the lowest temperature, "
            "beside those of all test items.",
        },
        wanted=lambda study, dataset: any(model.ats for model in study.models_of(dataset)),
    ),
    "confusion": Analysis(
        "Where does the majority miss the gold label?",
        ("confusion",),
        {"confusion": "For each gold class, the share of its items that the majority put in each."},
        wanted=lambda study, dataset: dataset.gold,
        needs=(),
    ),
    "transfer": Analysis(
        "Does it carry over to other datasets?",
        ("transfer", "transfer_significance"),
        {},
        wanted=lambda study, dataset: dataset.test_on,
        needs=("runs", "draws", "comparison", "transfers"),
        as_list=True,
    ),
    "calibrators": Analysis(
        "Does calibration close the gap between hard and soft labels?",
        ("calibrators", "calibration_gap"),
        {
            "calibrators": "Each system's test error as it was trained, and after each calibrator, "
            "which is fitted on validation items."
        },
        needs=("runs", "own_metrics", "single"),
        also_shows=("metrics", "calibrated_intervals", "calibrated_significance"),
        in_overview=True,
    ),
    "validation": Analysis(
        "How does each setting score on the validation items?",
        ("validation",),
        {},
        needs=("runs", "own_metrics", "single"),
    ),
    "metrics": Analysis(
        "How does each system score?",
        ("metrics", "runs"),
        {},
        needs=("runs", "own_metrics", "single"),
        also_shows=("headroom",),
        as_list=True,
    ),
    "significance": Analysis(
        "Which differences are more than chance?",
        (
            *("tests", "significance", "fitted_significance", "calibrated_significance"),
            *("intervals", "fitted_intervals", "calibrated_intervals"),
            "rater_calibration",
        ),
        {
            "comparison": "95% bootstrap intervals over groups of items and seeds, before "
            "calibration or after it, as in the main table. Those of the paired differences are "
            "the ones to judge by."
        },
        needs=("runs", "draws", "own_metrics", "comparison", "single"),
    ),
    "temperature": Analysis(
        "What does temperature scaling change?",
        ("temperature", "fitted_temperature"),
        {
            "temperature": "Logits divided by T, on the test items. A calibrated model has its "
            "lowest Brier score at T = 1. The cross is at the T that was fitted on validation "
            "items."
        },
        needs=("runs", "temperatures"),
    ),
}
# The main table and the findings rest on these, so they are made whatever `analyses` lists.
ALWAYS_MADE = ("headroom", "calibrators", "validation", "metrics", "significance")
MAIN_TABLES = ("metrics", "tests", "calibrators", "calibrated_intervals", "validation", "headroom")
