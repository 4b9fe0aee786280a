"""What an analysis starts from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from typing import NamedTuple

import pandas as pd

from dissensus.core.items import Items, Ratings
from dissensus.core.runs import System
from dissensus.model.annotator_effects import AnnotatorEffects
from dissensus.model.selection import best_system
from dissensus.render.text_tables import Tables, TextTable
from dissensus.stats.metrics import METRICS
from dissensus.study.analyses import ANALYSES, Analysis
from dissensus.study.settings import ComparisonSettings
from dissensus.training.predictions import Predictions


@dataclass(frozen=True)
class AnalysisInputs:
    """One dataset and encoder. A field with a default is filled if the analysis `needs` it."""

    dataset: str
    encoder: str
    items: Items
    runs: list[Predictions] = field(default_factory=list)  # of a sweep, the chosen setting's
    every_setting: list[Predictions] = field(default_factory=list)  # it comes with `runs`
    most_frequent: list[Predictions] = field(default_factory=list)  # the baseline for annotators
    transfers: dict[str, list[Predictions]] = field(default_factory=dict)  # `runs` on each target
    own_metrics: Sequence[str] = ()
    comparison: ComparisonSettings = field(default_factory=ComparisonSettings)
    draws: int = 0
    temperatures: Sequence[float] = ()
    columns: Ratings | None = None  # with the columns of `by` and `by_annotator`, if there are any
    budget_runs: list[Predictions] = field(default_factory=list)  # on each budget, and on none
    ratings: Ratings | None = None
    personal: AnnotatorEffects | None = None

    @cached_property
    def best(self) -> list[Predictions]:
        """The seeds of the system that is best on validation items."""
        return best_system(self.runs)[0]

    @property
    def metrics(self) -> list[str]:
        """The built-in metrics, and the user's own."""
        return [*METRICS, *self.own_metrics]

    def supported(self, table: pd.DataFrame) -> pd.DataFrame:
        """Add the columns `test_items`, `seeds` and `test_groups`, on which a verdict rests."""
        rated = self.items.rated[self.best[0].test_rows]
        groups = len(set(self.best[0].test_groups[rated].tolist()))
        return table.assign(test_items=rated.sum(), seeds=len(self.best), test_groups=groups)

    def chosen(self, table: pd.DataFrame) -> pd.Series:
        """Which of its rows are about the best system."""
        return (table[list(System._fields)] == list(self.best[0].run.system)).all(axis=1)


class Findings(NamedTuple):
    """What one analysis says of one dataset and encoder."""

    analysis: Analysis
    sentences: list[str]
    text_tables: list[TextTable]


def findings_of(name: str, title: str, tables: Tables) -> Findings:
    """One analysis's sentences, tables and figures. Its `tables` name the systems already."""
    module, analysis = import_module(f"dissensus.study.analyses.{name}"), ANALYSES[name]
    return Findings(analysis, module.sentences(tables), module.text_tables(title, tables))
