"""The results of `train`, `models`, `predict` and `export`. That of `fit` is the model itself."""

import shlex
import textwrap
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from tabulate import tabulate

from dissensus.core.errors import counted, quoted
from dissensus.render.result import Result

_TRY_BEST = "For a better model in several times the time, add --effort best."


@dataclass(repr=False)
class PredictResult(Result):
    """What `dissensus.predict` returns, once it has written the predictions."""

    JOB = "predict"

    rows: int
    out: str | None  # None stands for standard output
    threshold: str | None  # of the flag, in words
    promise: str | None
    drift: str | None  # why nothing was decided, if the rows are unlike the calibration items
    review: float | None  # the share of the rows that go to review
    warnings: list[str]
    how_read: Sequence[str] = ()

    def to_json(self) -> dict[str, Any]:
        """The result's fields."""
        return {key: value for key, value in asdict(self).items() if key != "how_read"}

    def text(self) -> str:
        """How many rows were written, and under which promise and threshold."""
        lines = [f"Wrote {counted(self.rows, 'row')} to {self.out or 'standard output'}."]
        lines += filter(None, [self.promise, self.drift])
        if self.review is not None:
            lines.append(f"Here, {self.review:.0%} go to review.")
        if self.threshold and self.threshold not in (self.promise or ""):
            lines.append(f"flag threshold: {self.threshold}")
        return "\n".join(lines)


@dataclass(repr=False)
class ExportResult(Result):
    """What `dissensus.export` returns, once it has written the ONNX model."""

    JOB = "export"

    folders: list[str]  # one for each question
    promises: list[str]
    warnings: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        """The result's fields."""
        return asdict(self)

    def text(self) -> str:
        """Where each model lies, and what it promises."""
        wrote = [f"Wrote {to}. Its README.md has the lines that serve it." for to in self.folders]
        return "\n".join([*wrote, *self.promises])


@dataclass(repr=False)
class TrainResult(Result):
    """What `dissensus.train` returns."""

    JOB = "train"

    out: str
    version: int
    in_use: int
    objections: list[str]  # why the new version was not put in use
    verdict: str  # how it compares with the last one, and what it is worth
    example_file: str
    could_try_more: bool
    warnings: list[str]
    how_read: Sequence[str] = ()

    def to_json(self) -> dict[str, Any]:
        """The versions, the objections, the verdict and the warnings."""
        return {
            key: value
            for key, value in asdict(self).items()
            if key not in ("how_read", "example_file", "could_try_more")
        }

    def text(self) -> str:
        """Which version is in use and why, and then the verdict."""
        out = shlex.quote(self.out)
        if self.objections:
            lines = [
                f"Version {self.version} was not put in use, and version {self.in_use} stays.",
                *self.objections,
            ]
            command = f"To use it all the same: dissensus models {out} --use {self.version}"
        else:
            lines = [f"Version {self.version} is in use."]
            command = f"Predict: dissensus predict {out} {self.example_file} --out predictions.csv"
        lines += ["", *self.verdict.splitlines()]
        told = (line if line.startswith("|") else textwrap.fill(line, 100) for line in lines)
        hint = [_TRY_BEST] if self.could_try_more else []
        return "\n".join([*told, "", *hint, command])


@dataclass
class Version:
    """One version's model of one question."""

    version: int
    in_use: bool
    question: str | None
    made: str | None
    ratings: int | None
    metric: str  # the main one
    test: dict[str, float | None]
    promises: dict[str, float]
    review: float | None  # the share of the items that go to review
    objections: list[str]


@dataclass(repr=False)
class VersionsResult(Result):
    """What `dissensus.versions` returns."""

    JOB = "models"

    versions: list[Version]
    warnings: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        """The number of the version in use, and every version."""
        return {"in_use": self.in_use, "versions": list(map(asdict, self.versions))}

    @property
    def in_use(self) -> int | None:
        """The number of the version in use."""
        return next((own.version for own in self.versions if own.in_use), None)

    def text(self) -> str:
        """A line for each version, and why some were not put in use."""
        rows = [
            [
                own.version,
                "in use" if own.in_use else "",
                quoted(own.question) if own.question else "",
                own.made or "",
                f"{own.ratings:,}" if own.ratings else "",
                f"{own.metric} {own.test.get(own.metric) or 0:.4f}",
                ", ".join(f"{name} {value:g}" for name, value in own.promises.items()),
                "" if own.review is None else f"{own.review:.0%}",
            ]
            for own in self.versions
        ]
        table = tabulate(
            rows,
            ["Version", "", "", "Made", "Ratings", "Test error", "Promises", "For review"],
            disable_numparse=True,
        )
        objections = {
            own.version: " ".join(own.objections) for own in self.versions if own.objections
        }
        reasons = [
            textwrap.fill(f"Version {number}: {why}", 100) for number, why in objections.items()
        ]
        answer = f"Version {self.in_use} is in use." if self.in_use else "No version is in use."
        return "\n\n".join([answer, table, *reasons])
