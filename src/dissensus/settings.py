"""The typed settings of a study. Defaults of the top-level keys are in config.yaml."""

import codecs
from collections.abc import Callable
from pathlib import Path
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
from dissensus.errors import InputError, listing, quoted, suggestion
from dissensus.items import Kind
from dissensus.labels import LABELS
from dissensus.losses import LOSSES
from dissensus.scale import Level, Scale, canonical, number
from dissensus.split import SHARES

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


def _as_ats(value: Any) -> Any:
    return "class" if value is True else None if value is False else value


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
    if loss not in (fitting := [key for key, each in LOSSES.items() if each.fits(LABELS[label])]):
        raise ValueError(f"in {name}, the loss does not fit the label. Use {listing(fitting)}.")
    return name


Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[list[Text], BeforeValidator(_as_list)]
LevelName = Annotated[Level, BeforeValidator(_as_level)]
Name = Annotated[Text, AfterValidator(_safe_name)]
Condition = Annotated[str, AfterValidator(_known_condition)]
Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(gt=0, le=1)]
Rate = Annotated[float, Field(ge=0, lt=1)]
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
    model: str  # a hub id or a folder; empty for ready features
    revision: Text | None = None
    max_tokens: Count | None = None
    prefix: str = ""
    image_size: Annotated[int, Field(ge=16, le=2048)] | None = None
    precision: Literal["auto", "float32", "bfloat16"] = "auto"


class Model(Strict):
    name: Name
    hidden: list[Count] = [512, 256]
    dropout: Rate = 0.2
    batch_size: Count | None = None  # None follows the size of the training set
    learning_rate: Positive | None = None  # None follows the batch size
    patience: Count = 5
    max_epochs: Count = 200
    ats: Annotated[Literal["class", "item"] | None, BeforeValidator(_as_ats)] = None
    finetune: bool = False
    max_tokens: Count | None = None  # of a text, when fine-tuning
    layers: bool = False  # also read the encoder's inner layers
    standardise: bool = False
    neighbours: bool = False
    weighting: bool = False  # an item with more ratings counts for more
    input_dropout: Rate = 0
    heads: Annotated[int, Field(ge=1, le=64)] = 1
    weight_decay: Annotated[float, Field(ge=0, le=10)] = 0
    averaging: Annotated[float, Field(ge=0, le=100)] = 0  # the weights' memory, in epochs
    # These two decide which runs there are, and change none of them.
    conditions: Annotated[list[Condition], Field(min_length=1)] | None = None
    after: Name | None = None  # train only at the condition that is best for this other model

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for key in ("layers", "standardise", "neighbours", "averaging"):
            if self.finetune and getattr(self, key):
                raise ValueError(f"{key} needs a frozen encoder. Remove it, or finetune.")
        if self.after and self.conditions:
            raise ValueError("after chooses the condition. Remove it, or conditions.")
        if self.max_tokens and not self.finetune:
            raise ValueError("max_tokens is for finetune. Set it on the encoder instead.")
        return self

    @property
    def recipe(self) -> "Model":
        return self.model_copy(update={"conditions": None, "after": None})


class Source(Strict):
    """Where one file of a catalogue dataset comes from."""

    url: str | None = None
    sha256: str | None = None
    archive: str | None = None  # the url is a .tgz of this name, which holds the file
    archive_sha256: str | None = None
    package: str | None = None  # an installed Python package holds the file
    request: str | None = None  # the page on which to ask for it
    note: str | None = None  # what to do with it then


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
    gold: Text | None = None
    span: Texts = []  # the columns of its start and end
    image: Text | None = None
    row: Text | None = None  # the item's place in the features or the images, from 0
    format: Literal["gimpel", "labelme", "cifar10h"] | None = None  # a publisher's own layout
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

    @model_validator(mode="after")
    def _one_kind_of_input(self) -> Self:
        if self.span and (len(self.span), len(self.text)) != (2, 1):
            raise ValueError(
                "span (--span) takes two columns, the start and the end, and needs text (--text) "
                "to name the one column that they point into."
            )
        if self.span and self.replace:
            raise ValueError("replace would shift the spans. Make the changes in the file.")
        if len(named := [key for key in ("text", "image", "row") if getattr(self, key)]) > 1:
            raise ValueError(f"{' and '.join(named)} each say what an item is. Keep one of them.")
        return self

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
    images: str | None = None  # a folder or an archive
    features: Texts = []  # .npy files, whose rows run on from one to the next
    shares: tuple[Positive, Positive, Positive] = SHARES
    soft_label: str | None = None  # what cross_entropy is scored against
    by: Texts = []
    by_annotator: Texts = []
    annotators: str | None = None  # a file with a row for each
    positive_from: LevelName | None = None
    encoders: Annotated[list[Encoder], Field(min_length=1)] | None = None
    models: Annotated[list[Model], Field(min_length=1)] | None = None
    conditions: Annotated[list[Condition], Field(min_length=1)] | None = None
    seeds: Count | None = None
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
        kinds = {"span": self.span, "features": self.features, "images": self.images or self.image}
        if len(named := [key for key, value in kinds.items() if value]) > 1:
            raise ValueError(f"{' and '.join(named)} are different kinds of input. Keep one.")
        if self.row and not (self.features or self.images):
            raise ValueError("row points into features or images. Give one of them.")
        soft = [name for name, label in LABELS.items() if label.whole]
        if self.soft_label and self.soft_label not in soft:
            raise ValueError(
                f"soft_label: {quoted(self.soft_label)} is no distribution over the levels. "
                f"{suggestion(self.soft_label, soft)}"
            )
        if self.annotators and not self.by_annotator:
            raise ValueError("annotators holds the columns of by_annotator. Name them.")
        return self

    @property
    def kind(self) -> Kind:
        if self.features:
            return "features"
        return "image" if self.images or self.image else "span" if self.span else "text"

    @property
    def media(self) -> list[str]:
        """The files of features, or where the images are: by default, beside the ratings."""
        if self.kind == "image":
            return [self.images or str(Path(self.files[0]).parent)]
        return self.features

    @property
    def paths(self) -> list[str]:
        return [*self.files, *filter(None, [self.texts, self.annotators]), *self.media]

    @property
    def files(self) -> list[str]:
        return list(self.path.values() if isinstance(self.path, dict) else self.path)

    @property
    def file_sides(self) -> list[Side]:
        return list(self.path) if isinstance(self.path, dict) else []

    @property
    def reading(self) -> Reading:
        return Reading(**{key: getattr(self, key) for key in Reading.model_fields})


class Scoring(Strict):
    """The keys of a dataset that decide how its predictions are judged."""

    positive_from: LevelName | None = None
    soft_label: str | None = None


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
    budget: bool
    environment: Literal["cpu", "cuda"]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.flag_precision and self.flag_recall:
            raise ValueError("flag_precision and flag_recall: one threshold serves one of them.")
        models = [model for dataset in self.datasets for model in self.models_of(dataset)]
        if both := {m.name for m in models if m.finetune} & {m.name for m in models if not m.finetune}:
            raise ValueError(f"models: {listing(both)} is both fine-tuned and frozen. Rename one.")
        _no_repeat("datasets", [dataset.name for dataset in self.datasets])
        for dataset in self.datasets:
            _no_repeat("encoders", [encoder.name for encoder in self.encoders_of(dataset)])
            _no_repeat("models", [model.name for model in self.models_of(dataset)])
            for model in self.models_of(dataset):
                self._check_model(model, dataset)
            for encoder in self.encoders_of(dataset):
                if self.budget:
                    self.budget_runs(dataset, encoder.name)
                if bool(encoder.model) == (dataset.kind == "features"):
                    raise ValueError(
                        f"encoders: {encoder.name} does not suit {dataset.name}. The encoder "
                        "`features` is for datasets with `features`, and they take no other."
                    )
        return self

    def _check_model(self, model: Model, dataset: Dataset) -> None:
        _no_repeat("conditions", self.conditions_of(dataset, model))
        for condition in self.conditions_of(dataset, model):
            check_fits(condition, dataset)
            if model.ats and LABELS[condition.partition("/")[0]].output == "mean":
                raise ValueError(f"models: {model.name}: ats scales logits; {condition} has none.")
        if model.finetune and dataset.kind != "text":
            raise ValueError(
                f"models: {model.name}: finetune is for whole texts, which {dataset.name} does not "
                "have. Give that dataset its own `models`."
            )
        first = {m.name: m for m in self.models_of(dataset) if not m.after}
        if model.after and model.after not in first:
            raise ValueError(
                f"models: {model.name}: after must name a model that has no after itself, not "
                f"{quoted(model.after)}. {suggestion(model.after, first)}"
            )
        for condition in self.conditions_of(dataset, first[model.after]) if model.after else ():
            if LABELS[condition.partition("/")[0]].output != "levels":
                raise ValueError(
                    f"models: {model.name}: after chooses by accuracy over the levels, which does "
                    f"not suit {condition}. Take it out of the conditions."
                )

    def encoders_of(self, dataset: Dataset) -> list[Encoder]:
        return dataset.encoders or self.encoders

    def models_of(self, dataset: Dataset) -> list[Model]:
        return dataset.models or self.models

    def seeds_of(self, dataset: Dataset) -> range:
        return range(dataset.seeds or self.seeds)

    def conditions_of(self, dataset: Dataset, model: Model) -> list[str]:
        """None yet, for a model that waits for another's best."""
        return [] if model.after else model.conditions or dataset.conditions or self.conditions

    def runs_of(
        self, dataset: Dataset, encoder: str, best: Callable[[str], str] | None = None
    ) -> list[Run]:
        """`best` gives a model's best condition. Without it, the runs that need one are left out."""
        return [
            Run(encoder, model.name, label, loss, seed)
            for model in self.models_of(dataset)
            for label, loss in (
                name.split("/")
                for name in (
                    [best(model.after)]
                    if model.after and best
                    else self.conditions_of(dataset, model)
                )
            )
            for seed in self.seeds_of(dataset)
        ]

    def budget_runs(self, dataset: Dataset, encoder: str) -> list[Run]:
        """The seeds that smaller budgets repeat: `tuned` at `cum_ce`, or the first alternative."""
        frozen = {model.name for model in self.models_of(dataset) if not model.finetune}
        runs = [r for r in self.runs_of(dataset, encoder) if LABELS[r.label].raw and r.model in frozen]
        if not runs:
            raise InputError(
                f"budget: {dataset.name} needs a condition with the label likert_soft or "
                "normalised, on a frozen encoder. Add one."
            )
        first = min(runs, key=lambda run: (run.model != "tuned", run.loss != "cum_ce"))
        return [run for run in runs if run[:4] == first[:4]]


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
