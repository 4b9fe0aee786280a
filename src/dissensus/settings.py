"""The typed settings of a study. Defaults of the top-level keys are in config.yaml."""

import codecs
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from dissensus import limits
from dissensus.errors import listing, quoted, suggestion
from dissensus.labels import LABELS
from dissensus.losses import LOSSES
from dissensus.scale import Level, Scale, canonical, number

Side = Literal["train", "validation", "test"]
Shape = Literal["long", "wide", "survey", "list", "counts"]


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(
            f"YAML read a bare word such as no, yes, off or true as {value}. "
            'Put it in quotes, as in ["no", "yes"].'
        )
    return str(value) if isinstance(value, int | float) else value


def _as_level(value: Any) -> Level:
    text = _as_text(value)
    if not isinstance(text, str) or not text.strip():
        raise ValueError("a level must be a number or a word.")
    parsed = number(text)
    return text.strip() if parsed is None else parsed


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


def _safe_name(name: str) -> str:
    bare = name.replace("_", "").replace("-", "").replace(".", "")
    if not (name[:1].isalnum() and bare.isascii() and bare.isalnum() and len(name) <= 80):
        raise ValueError(
            f"{quoted(name)} becomes a folder's name: use up to 80 letters, digits, _, - and . "
            "and start with a letter or digit."
        )
    return name


def _known_condition(name: str) -> str:
    label, slash, loss = name.partition("/")
    if not slash:
        raise ValueError(f"{quoted(name)} is not label/loss, as in likert_soft/cum_ce.")
    if label not in LABELS:
        raise ValueError(f"unknown label {quoted(label)}. {suggestion(label, LABELS)}")
    if loss not in LOSSES:
        raise ValueError(f"unknown loss {quoted(loss)}. {suggestion(loss, LOSSES)}")
    if LABELS[label].binary != LOSSES[loss].binary:
        fitting = [key for key, each in LOSSES.items() if each.binary == LABELS[label].binary]
        raise ValueError(f"in {name}, the loss does not fit the label. Use {listing(fitting)}.")
    return name


Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[list[Text], BeforeValidator(_as_list)]
LevelName = Annotated[Level, BeforeValidator(_as_level)]
Name = Annotated[Text, AfterValidator(_safe_name)]
Condition = Annotated[str, AfterValidator(_known_condition)]
Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(gt=0, le=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _no_unknown_key(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {quoted(key)}. {suggestion(key, cls.model_fields)}")
        return given


class Encoder(Strict):
    name: Name
    model: str  # a hub id or a folder
    revision: Text | None = None
    max_tokens: Count | None = None
    prefix: str = ""


class Model(Strict):
    name: Name
    hidden: list[Count] = [512, 256]
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.2
    batch_size: Count | None = None  # None follows the size of the training set
    learning_rate: Positive | None = None  # None follows the batch size
    patience: Count = 5
    max_epochs: Count = 200


class Source(Strict):
    """Where one file of a catalogue dataset comes from."""

    url: str | None = None
    sha256: str | None = None
    archive: str | None = None  # the url is a .tgz of this name, which holds the file
    archive_sha256: str | None = None
    package: str | None = None  # an installed Python package holds the file
    request: str | None = None  # the page on which to ask for it


class Subsample(Strict):
    """Thin out the items whose rounded mean is `level`, until `items` are left in all."""

    level: LevelName
    items: Count
    seed: int = 0


class Reading(Strict):
    """The keys that decide which ratings a file gives. docs/ratings.md explains each."""

    text: Texts = []
    item: Texts = []
    rating: Texts = []
    annotator: Text | None = None
    group: Text | None = None
    split: Text | None = None
    keep: Texts = []
    shape: Shape | None = None
    scale: list[LevelName] | None = None
    nominal: bool = False
    missing: Texts = []
    recode: dict[Text, LevelName] = {}
    where: dict[Text, Texts] = {}
    unless: dict[Text, Texts] = {}
    exclude_annotators: Texts = []
    repeats: Literal["first", "keep"] = "first"
    min_ratings: Count = 1
    subsample: Subsample | None = None
    replace: dict[str, str] = {}
    columns: Texts = []
    sheet: Text | None = None
    encoding: str | None = None
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None

    @field_validator("scale")
    @classmethod
    def _distinct_levels(cls, levels: list[Level] | None) -> list[Level] | None:
        if levels is not None and not 2 <= len(levels) <= limits.LEVELS:
            raise ValueError(f"a scale has 2 to {limits.LEVELS} levels, not {len(levels):,}.")
        if levels is not None and len(set(map(canonical, levels))) < len(levels):
            raise ValueError(f"{listing(levels)} holds a level twice. Name each once.")
        return levels

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "".encode(name or "utf-8")
        except LookupError:
            raise ValueError(f"unknown encoding {quoted(name)}. Try utf-8 or cp1251.") from None
        return name and codecs.lookup(name).name

    @field_validator("keep")
    @classmethod
    def _free_names(cls, names: list[str]) -> list[str]:
        if taken := {"item_id", "annotator", "level"} & set(names):
            raise ValueError(f"the ratings table has its own {listing(sorted(taken))} already.")
        return list(dict.fromkeys(names))

    @property
    def level_answers(self) -> set[Level]:
        """The answers that `scale` and `recode` make levels, in canonical form."""
        return set(map(canonical, [*(self.scale or []), *self.recode]))

    @property
    def missing_answers(self) -> set[Level]:
        return set(map(canonical, self.missing))


class Dataset(Reading):
    name: Name
    path: dict[Side, str] | Texts  # one file, several, or one per split
    texts: str | None = None
    positive_from: LevelName | None = None
    encoders: Annotated[list[Encoder], Field(min_length=1)] | None = None
    models: Annotated[list[Model], Field(min_length=1)] | None = None
    conditions: Annotated[list[Condition], Field(min_length=1)] | None = None
    sources: dict[str, Source] = {}  # the names in `path` and `texts` that are fetched
    credit: str = ""
    published_as: str | None = None  # whose published figures stand beside this dataset's

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.path:
            raise ValueError("path names no file.")
        if isinstance(self.path, dict) and "train" not in self.path:
            raise ValueError("with one file per split, path needs a train file.")
        if self.scale:
            Scale(tuple(self.scale), not self.nominal).cut(self.positive_from)
        return self

    @property
    def files(self) -> list[str]:
        return list(self.path.values() if isinstance(self.path, dict) else self.path)

    @property
    def file_sides(self) -> list[Side]:
        return list(self.path) if isinstance(self.path, dict) else []

    @property
    def reading(self) -> Reading:
        return Reading(**{key: getattr(self, key) for key in Reading.model_fields})


class Run(NamedTuple):
    """One training, within a dataset."""

    encoder: str
    model: str
    label: str
    loss: str
    seed: int


class Study(Strict):
    datasets: Annotated[list[Dataset], Field(min_length=1)]
    encoders: Annotated[list[Encoder], Field(min_length=1)]
    models: Annotated[list[Model], Field(min_length=1)]
    conditions: Annotated[list[Condition], Field(min_length=1)]
    seeds: Count
    split_seed: int
    resplit: bool
    temperatures: Annotated[list[Positive], Field(min_length=1)]
    bootstrap_draws: Annotated[int, Field(ge=100, le=100_000)]
    flag_precision: Share | None
    flag_recall: Share | None
    mirror: str | None
    published: str | None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.flag_precision and self.flag_recall:
            raise ValueError("flag_precision and flag_recall: one threshold serves one of them.")
        _no_repeat("datasets", [dataset.name for dataset in self.datasets])
        for dataset in self.datasets:
            _no_repeat("encoders", [encoder.name for encoder in self.encoders_of(dataset)])
            _no_repeat("models", [model.name for model in self.models_of(dataset)])
            _no_repeat("conditions", self.conditions_of(dataset))
            for condition in self.conditions_of(dataset):
                check_fits(condition, dataset)
        return self

    def encoders_of(self, dataset: Dataset) -> list[Encoder]:
        return dataset.encoders or self.encoders

    def models_of(self, dataset: Dataset) -> list[Model]:
        return dataset.models or self.models

    def conditions_of(self, dataset: Dataset) -> list[str]:
        return dataset.conditions or self.conditions

    def runs_of(self, dataset: Dataset) -> list[Run]:
        return [
            Run(encoder.name, model.name, label, loss, seed)
            for encoder in self.encoders_of(dataset)
            for model in self.models_of(dataset)
            for label, loss in (name.split("/") for name in self.conditions_of(dataset))
            for seed in range(self.seeds)
        ]


def check_fits(condition: str, dataset: Dataset) -> None:
    """Refuse a condition that needs an order, or a positive side, which the dataset lacks."""
    label, loss = _known_condition(condition).split("/")
    no_sides = LABELS[label].binary and dataset.positive_from is None
    if dataset.nominal and (no_sides or LABELS[label].needs_order or LOSSES[loss].needs_order):
        raise ValueError(
            f"conditions: {condition} needs ordered levels, and {dataset.name} is nominal. "
            "Give that dataset `conditions: [majority/ce, normalised/ce]`."
        )


def _no_repeat(key: str, names: list[str]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"{key}: {quoted(name)} is listed twice. Name each once.")
