"""The settings of encoders and models, the kinds of model, and the built-in ones."""

import re
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    model_validator,
)

from dissensus.core import migrations
from dissensus.core.errors import quoted, suggestion
from dissensus.core.runs import JOIN, SETTING
from dissensus.core.settings import (
    Conditions,
    Count,
    Name,
    OwnPartName,
    Positive,
    Rate,
    Strict,
    Text,
    check_keys,
    safe_name,
)


def _encoder_name(name: str) -> str:
    return JOIN.join(map(safe_name, name.split(JOIN)))


class Encoder(Strict):
    """A pretrained network that turns an item into a vector; or a join of several."""

    name: Annotated[Text, AfterValidator(_encoder_name)]
    model: str  # a hub id or a folder; empty for ready features
    revision: Text | None = None
    max_tokens: Count | None = None
    prefix: str = ""
    image_size: Annotated[int, Field(ge=16, le=2048)] | None = None
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    parts: list["Encoder"] = []  # of a join, whose features stand side by side
    averaged: bool = False  # each part has a network of its own, and those are averaged

    @classmethod
    def joining(cls, parts: list["Encoder"], *, averaged: bool = False) -> "Encoder":
        """The join of these encoders, each of which may be a join too."""
        single = [own for part in parts for own in part.singles]
        name, model = (JOIN.join(getattr(own, key) for own in single) for key in ("name", "model"))
        return cls.model_construct(name=name, model=model, parts=single, averaged=averaged)

    @model_validator(mode="after")
    def _is_one_or_a_join(self) -> Self:
        if not self.parts:
            if self.averaged or JOIN in self.name:
                raise ValueError(f"{self.name} is no join. List its encoders under `parts`.")
            return self
        names = {part.name for part in self.parts if part.model and not part.parts}
        if not 2 <= len(names) == len(self.parts):
            raise ValueError("a join takes two or more encoders, each with a name of its own.")
        if self.model_dump() != self.joining(self.parts, averaged=self.averaged).model_dump():
            raise ValueError("a join has only `parts`. Set the other keys on each of those.")
        return self

    @property
    def title(self) -> str:
        """Its name, with / between parts that are averaged."""
        return self.name.replace(JOIN, "/") if self.averaged else self.name

    @property
    def singles(self) -> list["Encoder"]:
        """The parts of a join, or else the encoder itself."""
        return self.parts or [self]

    def has_met(self, dataset: str) -> bool:
        """Whether it is known to have been trained on this dataset of the catalogue."""
        models = {part.model for part in self.singles}
        return any(own.model in models and dataset in own.trained_on for own in ENCODERS.values())


class BuiltIn(NamedTuple):
    """An encoder that has a short name."""

    model: str
    revision: str | None  # a commit on the hub, so that the name means the same weights for all
    reads: str = "text"  # a kind of input
    trained_on: tuple[str, ...] = ()  # datasets of the catalogue
    size: tuple[int, int] | None = None  # megabytes, and millions of products for a token


ENCODERS = {
    "sbert": BuiltIn(
        "sentence-transformers/all-MiniLM-L6-v2",
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        size=(90, 11),
    ),
    "mpnet": BuiltIn(
        "sentence-transformers/all-mpnet-base-v2", "e8c3b32edf5434bc2275fc9bab85f82640a19130"
    ),
    "toxic_bert": BuiltIn(
        "unitary/toxic-bert", "4d6c22e74ba2fdd26bc4f7238f50766b045a0d94", trained_on=("aggression",)
    ),
    "roberta": BuiltIn("FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b"),
    "multilingual": BuiltIn(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        size=(470, 21),
    ),
    "multilingual_mpnet": BuiltIn(
        "sentence-transformers/paraphrase-multilingual-mpnet-base-v2",
        "4328cf26390c98c5e3c738b4460a05b95f4911f5",
        size=(1100, 85),
    ),
    "dinov2": BuiltIn("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056", "image"),
    "resnet50": BuiltIn("microsoft/resnet-50", "34c2154c194f829b11125337b98c8f5f9965ff19", "image"),
    "features": BuiltIn("", None, "features"),  # they are used as they are
}


# What these families' cards ask to have before a text that is to be classified.
_PREFIXES = {
    r"(multilingual-)?e5-(small|base|large)(-v2|-unsupervised)?": "query: ",
    r"nomic-embed-text-.+": "classification: ",
}


def usual_prefix(model: str) -> str:
    """The prefix that an encoder was trained with, by the last part of its hub id or its path."""
    name = model.rstrip("/").rpartition("/")[2].lower()
    return next((prefix for known, prefix in _PREFIXES.items() if re.fullmatch(known, name)), "")


def _as_ats(value: Any) -> Any:
    return "class" if value is True else None if value is False else value


def _model_name(name: str) -> str:
    """One setting of a sweep is named as model@key=value, which only the parser writes."""
    family, _, setting = name.partition(SETTING)
    safe_name(family)
    if not re.fullmatch(r"[\w.=,+-]*", setting, re.ASCII):
        raise ValueError(f"{quoted(name)} becomes a folder's name. Leave out {SETTING}.")
    return name


class OutsideModel(Strict):
    """A model whose predictions were made elsewhere."""

    name: Name
    predictions: str  # a file, as `dissensus score` reads it
    probability: Text | None = None  # its one column, for a yes/no classifier
    answer: Text | None = None  # its column of labels, each for one annotator


class ModelKind(NamedTuple):
    """A way to train and to predict. `training.interface` says what its module has."""

    module: str
    trains_encoder: bool = False  # it reads the texts themselves, and not their embeddings


MODEL_KINDS = {
    "network": ModelKind("dissensus.training.loop"),
    "linear": ModelKind("dissensus.training.linear"),
    "finetuned": ModelKind("dissensus.training.finetuning", trains_encoder=True),
}


class Model(Strict):
    """What is trained on the encoder's output. docs/methods.md explains each key."""

    name: Annotated[Text, AfterValidator(_model_name)]
    kind: str = "network"
    network: OwnPartName | None = None  # a torch module, in the place of the hidden layers
    hidden: list[Count] = [512, 256]
    dropout: Rate = 0.2
    batch_size: Count | None = None  # None follows the size of the training set
    learning_rate: Positive | None = None  # None follows the batch size
    patience: Count = 5
    max_epochs: Count = 200
    ats: Annotated[
        Literal["class", "item"] | None,
        BeforeValidator(_as_ats, json_schema_input_type=Literal["class", "item"] | bool | None),
    ] = None
    max_tokens: Count | None = None  # of a text, when fine-tuning
    top_layers: Count | None = None  # of the encoder, which alone are trained; None is all
    head_learning_rate: Positive | None = None  # for features of length 1; None is learning_rate
    warm_up: Rate | None = None  # the share of the steps before the rate decays; None is no decay
    layers: bool = False  # also read the encoder's inner layers
    standardise: bool = False
    neighbours: bool = False
    weighting: bool = False  # an item with more ratings counts for more
    input_dropout: Rate | None = 0  # None follows the number of features
    heads: Annotated[int, Field(ge=1, le=64)] = 1  # of each fold
    # With several folds, the validation items are trained on too, and each head leaves one fold
    # out.
    folds: Annotated[int, Field(ge=1, le=20)] = 1
    weight_decay: Annotated[float, Field(ge=0, le=10)] = 0
    averaging: Annotated[float, Field(ge=0, le=100)] = 0  # the weights' memory, in epochs
    l2: Positive | None = None  # the penalty on the weights of the kind `linear`
    # These two decide which runs there are, and change none of them.
    conditions: Conditions | None = None
    after: Name | None = None  # train at the condition that is best for this other model

    @model_validator(mode="before")
    @classmethod
    def _no_unknown_key(cls, given: Any) -> Any:
        """Stored runs and weights hold their settings under the keys of their time."""
        return check_keys(cls, migrations.model_keys(given) if isinstance(given, dict) else given)

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.kind not in MODEL_KINDS:
            raise ValueError(
                f"unknown kind {quoted(self.kind)}. {suggestion(self.kind, MODEL_KINDS)}"
            )
        finetunes = self.implementation.trains_encoder
        for key in ("layers", "standardise", "neighbours", "averaging"):
            if finetunes and getattr(self, key):
                raise ValueError(f"{key} needs a frozen encoder. Remove it, or change the kind.")
        if self.kind == "linear" and (self.hidden or self.ats or self.heads > 1):
            raise ValueError(
                "the kind linear is one layer, with `hidden: []`, one head and no ats. Remove "
                "those "
                "keys, or the kind."
            )
        if self.folds > 1 and self.kind in ("linear", "finetuned"):
            raise ValueError("folds is for the kind network. Remove it, or the kind.")
        if self.network and (self.kind == "linear" or self.heads * self.folds > 1):
            raise ValueError("a network of your own is one head. Set `heads: 1` and `folds: 1`.")
        if self.l2 and self.kind in ("network", "finetuned"):
            raise ValueError("l2 is for the kind linear. Remove it, or the kind.")
        if self.max_tokens and not finetunes:
            raise ValueError("max_tokens is for fine-tuning. Set it on the encoder instead.")
        for key in ("top_layers", "head_learning_rate", "warm_up"):
            if getattr(self, key) is not None and not finetunes:
                raise ValueError(f"{key} is for fine-tuning. Remove it, or add `like: finetuned`.")
        return self

    @property
    def implementation(self) -> ModelKind:
        """The entry of its kind."""
        return MODEL_KINDS[self.kind]

    @property
    def family(self) -> str:
        """Its name in the config, which all the settings of a sweep share."""
        return self.name.partition(SETTING)[0]

    @property
    def recipe(self) -> "Model":
        """The settings that change a training."""
        return self.model_copy(update={"conditions": None, "after": None})


MODELS: dict[str, dict[str, Any]] = {
    "mlp": {},
    "tuned": {
        "hidden": [128, 128],
        "layers": True,
        "standardise": True,
        "weighting": True,
        "input_dropout": None,
        "dropout": 0.1,
        "patience": 3,  # averaged weights give a smooth curve
        "folds": 5,
        "weight_decay": 1,
        "averaging": 3,
    },
    "finetuned": {
        "kind": "finetuned",
        "hidden": [],
        "max_tokens": 128,
        "max_epochs": 4,
        "warm_up": 0.1,
        "head_learning_rate": 1e-2,
        "weight_decay": 0.01,
        "weighting": True,
    },
    # What users do today: these penalties are the defaults of scikit-learn's Ridge and
    # LogisticRegression.
    "regression": {"kind": "linear", "hidden": [], "l2": 1, "conditions": ["mean/mse"]},
    "logistic": {"kind": "linear", "hidden": [], "l2": 0.5, "conditions": ["majority/ce"]},
}
MODELS |= {f"{name}_ats": {**MODELS[name], "ats": "class"} for name in ("mlp", "tuned")}
MODELS["mlp_ats_item"] = {"ats": "item"}
