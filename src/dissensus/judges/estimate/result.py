"""The result of `estimate`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Literal, Self

import pandas as pd

from dissensus.core.scale import Level
from dissensus.judges.measurements import Measurement
from dissensus.render.folders import Files
from dissensus.render.result import Result, fields_as_json, stacked
from dissensus.render.text_tables import csv_file


@dataclass(frozen=True)
class GroupEstimate:
    """What people would say of one group's items, on one quantity."""

    group: str | None  # None stands for all the items
    quantity: str
    items: int
    rated: int
    value: float | None
    low: float | None  # of the 95% interval
    high: float | None
    withheld: str | None  # why there is no value
    corrected: bool  # whether there is one
    rank: int | None  # its place from the top, among the groups of its league
    rank_low: int | None  # the best place that the data allow, for all the groups at once
    rank_high: int | None
    league: int | None  # systems that a chain of votes links share it
    worth: float | None  # the relative efficiency against the ratings alone
    to_halve: int | None  # how many more rated items would halve the interval
    judge_alone: Measurement
    people_alone: Measurement

    @property
    def measurement(self) -> Measurement:
        """The estimate with its interval."""
        return Measurement(self.value, self.low, self.high)


@dataclass(frozen=True)
class GroupDifference:
    """One group's estimate less that of the group `against`."""

    group: str
    against: str
    quantity: str
    value: float | None
    low: float | None
    high: float | None
    p: float | None
    p_holm: float | None
    withheld: str | None


@dataclass(frozen=True)
class Condition:
    """What came of one condition of a gate, on one figure."""

    figure: str  # its path in the JSON
    outcome: Literal["met", "shown_to_fail", "too_few_ratings", "withheld", "not_met"]
    explanation: str
    command: str | None  # the one that draws the ratings that are likely to settle it


@dataclass(repr=False)
class EstimateResult(Result):
    """What `dissensus.estimate` returns.

    Attributes
    ----------
    estimates : pandas.DataFrame
        A row for each group and quantity: `value`, `low` and `high`, the same three after
        `judge_alone_` and `people_alone_`, and how many ratings one is `worth`.
    differences : pandas.DataFrame
        Each group less the group `against`, with `p` and `p_holm`.
    gate : list
        For each figure that `require` names, its `outcome`, an `explanation` and any `command`.
    warnings : list of str
    """

    JOB = "estimate"
    FILES = ("estimates.csv", "differences.csv", "estimate.html")

    rows: list[GroupEstimate]
    gaps: list[GroupDifference]
    warnings: list[str]
    positive: list[Level]
    dropped: dict[str, int]  # ratings, by the reason
    lapsed_items: int  # that were rated, and have another text now
    unmatched_items: int  # that were rated, and have no row
    gate: list[Condition] = field(default_factory=list)
    how_read: Sequence[str] = ()
    question: str | None = None

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """A row for each group and quantity."""
        return pd.json_normalize(fields_as_json(self.rows), sep="_")

    @cached_property
    def differences(self) -> pd.DataFrame:
        """A row for each pair of groups that was compared, and each quantity."""
        columns = [own.name for own in fields(GroupDifference)]
        return pd.DataFrame(fields_as_json(self.gaps), columns=columns)

    def to_json(self) -> dict[str, Any]:
        """The two tables as lists of rows, the warnings, and how the ratings were taken."""
        return {
            "estimates": fields_as_json(self.rows),
            "differences": fields_as_json(self.gaps),
            "warnings": self.warnings,
            "positive": self.positive,
            "dropped": self.dropped,
            "lapsed_items": self.lapsed_items,
            "unmatched_items": self.unmatched_items,
            "gate": fields_as_json(self.gate),
        }

    def text(self) -> str:
        """The answer in sentences, and then its tables."""
        from dissensus.judges.estimate.report import estimates_text  # it imports this module

        return estimates_text(self)

    @classmethod
    def files(cls, results: Sequence[Self]) -> Files:
        """The two tables and the page, each with all the questions."""
        from dissensus.judges.estimate.page import estimate_page  # drawing is slow to import

        differences = stacked({result.question: result.differences for result in results})
        return {
            "estimates.csv": csv_file(stacked({r.question: r.estimates for r in results})),
            "differences.csv": csv_file(differences) if len(differences) else None,
            "estimate.html": estimate_page(results).encode(),
        }
