"""What model.json holds."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from dissensus.core.scale import Level
from dissensus.core.storage import Record, StoredRun
from dissensus.model.annotator_effects import AnnotatorEffects
from dissensus.model.assessment import Assessment
from dissensus.model.numbers import NumberEffects
from dissensus.model.risk_control import Review
from dissensus.model.threshold import Threshold
from dissensus.model.unreadable import TextLimits
from dissensus.reading.settings import INPUT_KINDS
from dissensus.stats.calibration import Calibrator
from dissensus.training.encoders.pretrained import Pretrained

Metrics = dict[str, float | None]  # None where one is undefined


class Choice(Record):
    """The metric that chose the model, and each system's value of it on validation items."""

    metric: str
    validation: Metrics
    calibrator: str = "temperature"  # the best one of the system that was chosen


class Candidate(Record):
    """How one encoder did on held-out items, and what it costs."""

    name: str
    error: float
    review: float | None  # the share that would go to review; None if no promise could be made
    milliseconds: float  # to predict one item among others


class Search(Record):
    """What `--effort best` tried, and which it kept."""

    chosen: str
    metric: str
    max_error: float  # at which the shares for review are given
    candidates: list[Candidate]


class FlagCounts(Record):
    """The test items that are flagged, that are positive, and that are both."""

    flagged: int
    positive: int
    hits: int


class Topic(Record):
    """The cut-offs for batches of one topic, or why its items support no promise yet."""

    threshold: Threshold | None
    review: Review | None
    refused: str = ""


class ModelRecord(Record):
    """All that prediction needs apart from the weights, and how the model did."""

    dataset: str
    run: StoredRun
    seeds: Annotated[list[int], Field(min_length=1)]
    scale: Annotated[list[Level], Field(min_length=2)]
    ordered: bool
    cut: int | None
    binary: bool
    kind: str
    fields: list[str]
    encoder: Pretrained | None
    temperature: Annotated[float, Field(gt=0)]
    threshold: Threshold | None
    items: dict[str, int]  # on each side
    test: Metrics
    test_flag: FlagCounts | None
    test_floor: float | None
    test_prior: Metrics
    bias: list[float] | None = None  # of a calibrator, as is the next
    mixing: list[list[float]] | None = None
    median_of: Annotated[int, Field(ge=1)] | None = None  # raters, whose median shares it gives
    review: Review | None = None
    promise_refused: str = ""  # why a promise that a study asked for was not made
    topics: list[Topic] = []
    ratings_for_topic: int | None = None  # how many items of a new one people should rate
    spot_check: Annotated[float, Field(ge=0, le=1)] | None = None  # None is the usual share
    made: str | None = None  # as in 2025-01-31 09:30 UTC; models before format 3 have none
    ratings: int | None = None  # of all three sides
    feature_names: list[str] = []  # the columns of a DataFrame of features
    worth: Assessment | None = None  # models of format 1 have none
    choice: Choice | None = None
    search: Search | None = None
    credit: str = ""
    notes: list[str] = []  # what training decided unasked
    question: str | None = None  # its own, of the `questions` that one file asked
    questions: list[str] = []
    resplit: bool = False
    replace: dict[str, str] = {}  # what is changed in a text before anything reads it
    personal: AnnotatorEffects | None = None
    numbers: NumberEffects | None = None
    limits: TextLimits | None = None  # of a model of whole texts, from format 4 on
    onnx: bool = False
    neighbours: bool = False  # whether a graph in ONNX holds training items; up to format 4
    checksums: dict[str, str] = {}  # the sha256 of the weights and of the evidence

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.kind not in INPUT_KINDS or bool(self.encoder) != bool(
            INPUT_KINDS[self.kind].encoder
        ):
            raise ValueError("kind is unknown, or does not fit encoder")
        if (self.threshold or self.binary) and not 0 < (self.cut or 0) < len(self.scale):
            raise ValueError("cut is not the index of a level after the first")
        terms = [self.personal.annotators, *self.personal.groups.values()] if self.personal else []
        if any(len(term) != self.outputs + 1 for by_name in terms for term in by_name.values()):
            raise ValueError("the terms in personal do not fit the scale")
        return self

    @property
    def outputs(self) -> int:
        """How many probabilities the model gives."""
        return 2 if self.binary else len(self.scale)

    @property
    def number_columns(self) -> list[str]:
        """The columns of the numbers that the model reads beside the item."""
        return self.numbers.columns if self.numbers else []

    @property
    def calibrator(self) -> Calibrator:
        """What turns the networks' mean into its probabilities."""
        return Calibrator(self.temperature, self.bias, self.mixing)

    @property
    def is_averaged(self) -> bool:
        """Whether each part of its encoder has networks of its own."""
        return bool(self.encoder and self.encoder.averaged)

    @property
    def has_promise(self) -> bool:
        """Whether its decisions or its flag are guaranteed."""
        return bool(self.review or (self.threshold and self.threshold.basis))
