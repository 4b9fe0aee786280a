"""The results of `score`: one for predicted probabilities, and one for plain answers."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Self

import pandas as pd

from dissensus.core.scale import Level
from dissensus.judges.measurements import AdjustedDifference, Measurement, PairedDifference
from dissensus.judges.score.of_promises import PromiseCheck
from dissensus.render.folders import Files
from dissensus.render.result import Result, fields_as_json, stacked
from dissensus.render.text_tables import TextTable, csv_file
from dissensus.render.wording import paragraphs

Measurements = dict[str, Measurement]  # by the metric's name


@dataclass(frozen=True)
class FileScores:
    """How one file of predictions does."""

    file: str
    matched_by: str
    unmatched_predictions: int
    unmatched_items: int
    lapsed_items: int  # that were rated, and have another text in the file
    seen_items: int  # that the model has met, and that are left out
    metrics: Measurements
    flag: Measurements | None = None  # of its own column `flag`, as it was written
    decision: Measurements | None = None  # of its own columns `decision` and `review`
    promises: list[PromiseCheck] | None = None  # that its column `promise` states


@dataclass(repr=False, kw_only=True)
class ScoreResult(Result):
    """What both results of `score` hold."""

    JOB = "score"
    FILES = ("score.json", "scores.csv", "score.html")

    items: int  # that were scored
    scale: list[Level]
    positive: list[Level]
    warnings: list[str]
    dropped: dict[str, int]  # ratings, by the reason
    withheld: str | None = None  # why no item could be scored
    how_read: Sequence[str] = ()
    question: str | None = None

    def to_json(self) -> dict[str, Any]:
        """Every field that is a part of the answer."""
        every = fields_as_json(self)
        shown = {key: value for key, value in every.items() if key not in ("how_read", "question")}
        return shown | {"withheld": self.withheld}

    @abstractmethod
    def sentences(self) -> list[str]:
        """The verdicts."""

    @abstractmethod
    def text_tables(self) -> list[TextTable]:
        """The figures, laid out for reading."""

    @abstractmethod
    def explanations(self) -> list[str]:
        """What the figures mean, and why any is missing."""

    @abstractmethod
    def figures(self) -> pd.DataFrame:
        """A row for each system and metric, with its `value`, `low` and `high`."""

    @property
    def broken_promises(self) -> list[str]:
        """A sentence on each promise of the predictions that the ratings show to be broken."""
        return []

    def text(self) -> str:
        """The verdicts in sentences, the tables, and what they mean."""
        tables = [table.text() for table in self.text_tables()]
        return "\n".join(
            [paragraphs(self.sentences()), "", *tables, paragraphs(self.explanations())]
        )

    @classmethod
    def files(cls, results: Sequence[Self]) -> Files:
        """The JSON, the table of figures and the page, each with all the questions."""
        from dissensus.render.html import render  # Jinja is slow to import

        return super().files(results) | {
            "scores.csv": csv_file(
                stacked({result.question: result.figures() for result in results})
            ),
            "score.html": render("judges/score/score.html", results=results).encode(),
        }


def _rows(
    system: str, prefix: str, figures: Mapping[str, Measurement | None] | None
) -> list[dict[str, Any]]:
    return [
        {
            "system": system,
            "metric": prefix + name,
            "value": figure.value,
            "low": figure.low,
            "high": figure.high,
        }
        for name, figure in (figures or {}).items()
        if figure
    ]


@dataclass(repr=False, kw_only=True)
class PredictionScores(ScoreResult):
    """The metrics of predicted probabilities, and their test against a baseline or the prior."""

    predictions: FileScores
    primary_metric: str  # the proper score on which the verdict rests
    primary: PairedDifference  # against the baseline, or else against the prior
    prior: dict[str, float | None]  # the metrics of always predicting the mean shares
    most_frequent: dict[str, float] | None = None  # of each annotator's own commonest rating
    baseline: FileScores | None = None
    difference: dict[str, AdjustedDifference] | None = None

    @property
    def scored_files(self) -> list[FileScores]:
        """The predictions, and any baseline."""
        return [self.predictions, self.baseline] if self.baseline else [self.predictions]

    def to_json(self) -> dict[str, Any]:
        """The fields, with those of the predictions at the top level."""
        every = super().to_json()
        every["primary"] = {"metric": every.pop("primary_metric"), **every["primary"]}
        own = every.pop("predictions")
        for check in self.predictions.promises or ():
            own["decision" if check.figure == "error" else "flag"]["promise"] = check.outcome
        return own | every

    @property
    def broken_promises(self) -> list[str]:
        """A sentence on each."""
        checks = self.predictions.promises or ()
        return [check.sentence() for check in checks if check.outcome == "broken"]

    def sentences(self) -> list[str]:
        """The verdicts."""
        return _report().prediction_verdict(self)

    def text_tables(self) -> list[TextTable]:
        """The figures, laid out for reading."""
        return _report().prediction_tables(self)

    def explanations(self) -> list[str]:
        """What the figures mean, and why any is missing."""
        return _report().prediction_notes(self)

    def figures(self) -> pd.DataFrame:
        """A row for each system and metric, with its `value`, `low` and `high`."""
        rows = []
        for file in self.scored_files:
            rows += _rows(file.file, "", file.metrics)
            rows += _rows(file.file, "flag.", file.flag) + _rows(
                file.file, "decision.", file.decision
            )
        return pd.DataFrame(rows)


@dataclass(frozen=True)
class SliceScores:
    """A system's mean answer and the people's mean rating, on some of the items."""

    items: int
    system: float | None  # None for classes, which have no mean
    people: float | None
    lean: Measurement | None  # the system's bias, in levels


@dataclass(frozen=True)
class SystemScores:
    """How one system's plain answers do."""

    items: int  # that it answered
    blank: int
    off_scale: int
    metrics: Measurements
    calibrated: Measurements  # once each answer stands for the ratings that go with it
    calibration: dict[str, list[float]]  # those ratings' shares, for each answer
    lean: Measurement | None
    confusion: dict[str, dict[str, int]]  # items by the people's level, and then by the answer
    winning_rate: float | None
    advantage: float | None
    annotators_tested: int
    pooled_lead: Measurement | None
    stands_in: bool | None
    reason: str
    withheld: str | None = None  # why some of its figures are null
    slices: dict[str, SliceScores] | None = None
    slice_order: float | None = None  # Spearman's rho between the two sides' means of the slices


@dataclass(frozen=True)
class AnnotatorScores:
    """How one rating does as an answer, against the other ratings of its item."""

    items: int
    metrics: Measurements


@dataclass(repr=False, kw_only=True)
class AnswerScores(ScoreResult):
    """The metrics of systems that give plain answers, and whether each can replace an annotator."""

    file: str
    matched_by: str
    unrated_rows: int
    unmatched_items: int  # that were rated, and have no row
    lapsed_items: int  # that were rated, and have another text now
    epsilon: float
    systems: dict[str, SystemScores]  # the best first
    against_best: dict[str, AdjustedDifference]
    fixed_level: Level  # the best answer to give to every item
    fixed_answer: SystemScores
    held_out_annotator: AnnotatorScores | None

    def to_json(self) -> dict[str, Any]:
        """The fields, with the fixed answer's level beside its scores."""
        every = super().to_json()
        for system in [*every["systems"].values(), every["fixed_answer"]]:
            system.setdefault("withheld", None)
            if "slices" in system:
                system.setdefault("slice_order", None)
        every["fixed_answer"] = {"answer": every.pop("fixed_level"), **every["fixed_answer"]}
        return every

    def sentences(self) -> list[str]:
        """The verdicts."""
        return _report().answer_verdicts(self)

    def text_tables(self) -> list[TextTable]:
        """The figures, laid out for reading."""
        return _report().answer_tables(self)

    def explanations(self) -> list[str]:
        """What the figures mean, and why any is missing."""
        return _report().answer_notes(self)

    def figures(self) -> pd.DataFrame:
        """A row for each system and metric, with its `value`, `low` and `high`."""
        rows = []
        for name, system in self.systems.items():
            rows += _rows(
                name, "", system.metrics | {"lean": system.lean, "pooled_lead": system.pooled_lead}
            )
            rows += _rows(name, "calibrated.", system.calibrated)
        return pd.DataFrame(rows)


def _report() -> Any:
    """The module that words a result. It imports this one, so it is imported late."""
    return import_module("dissensus.judges.score.report")
