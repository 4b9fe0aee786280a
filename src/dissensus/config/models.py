"""The settings of a model, its kinds, and the built-in models."""

from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    BeforeValidator,
    Field,
    model_validator,
)

from dissensus.config.values import Conditions, Count, Name, Positive, Rate, Strict
from dissensus.core.errors import quoted, suggestion


def _as_ats(value: Any) -> Any:
    return "class" if value is True else None if value is False else value


class ModelKind(NamedTuple):
    """A way to train and to predict. Its module has the `fit` and `load` of `models.fitted`."""

    module: str
    trains_encoder: bool = False  # it reads the texts themselves, and not their embeddings


MODEL_KINDS = {
    "network": ModelKind("dissensus.models.descent"),
    "linear": ModelKind("dissensus.models.linear"),
    "finetuned": ModelKind("dissensus.models.finetuned", trains_encoder=True),
}


class Model(Strict):
    """What is trained on the encoder's output. docs/method.md explains each key."""

    name: Name
    kind: str | None = None  # None follows `finetune` and `l2`
    hidden: list[Count] = [512, 256]
    dropout: Rate = 0.2
    batch_size: Count | None = None  # None follows the size of the training set
    learning_rate: Positive | None = None  # None follows the batch size
    patience: Count = 5
    max_epochs: Count = 200
    ats: Annotated[Literal["class", "item"] | None, BeforeValidator(_as_ats)] = None
    finetune: bool = False
    max_tokens: Count | None = None  # of a text, when fine-tuning
    top_layers: Count | None = None  # of the encoder, which alone are trained; None is all
    head_learning_rate: Positive | None = None  # for features of length 1; None is learning_rate
    warm_up: Rate | None = None  # the share of the steps before the rate decays; None is no decay
    layers: bool = False  # also read the encoder's inner layers
    standardise: bool = False
    neighbours: bool = False
    weighting: bool = False  # an item with more ratings counts for more
    input_dropout: Rate | None = 0  # None follows the number of features
    heads: Annotated[int, Field(ge=1, le=64)] = 1
    weight_decay: Annotated[float, Field(ge=0, le=10)] = 0
    averaging: Annotated[float, Field(ge=0, le=100)] = 0  # the weights' memory, in epochs
    l2: Positive | None = None  # fit a linear model by L-BFGS, with this penalty on its weights
    # These two decide which runs there are, and change none of them.
    conditions: Conditions | None = None
    after: Name | None = None  # train at the condition that is best for this other model

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.kind and self.kind not in MODEL_KINDS:
            raise ValueError(
                f"unknown kind {quoted(self.kind)}. {suggestion(self.kind, MODEL_KINDS)}"
            )
        for key in ("layers", "standardise", "neighbours", "averaging"):
            if self.finetune and getattr(self, key):
                raise ValueError(f"{key} needs a frozen encoder. Remove it, or finetune.")
        if self.l2 and (self.hidden or self.finetune or self.ats or self.heads > 1):
            raise ValueError("l2 is for a plain linear model, with `hidden: []`. Remove it.")
        if self.max_tokens and not self.finetune:
            raise ValueError("max_tokens is for finetune. Set it on the encoder instead.")
        for key in ("top_layers", "head_learning_rate", "warm_up"):
            if getattr(self, key) is not None and not self.finetune:
                raise ValueError(f"{key} is for fine-tuning. Remove it, or add `like: finetuned`.")
        return self

    @property
    def implementation(self) -> ModelKind:
        """The entry of its kind."""
        implied = "finetuned" if self.finetune else "linear" if self.l2 else "network"
        return MODEL_KINDS[self.kind or implied]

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
        "neighbours": True,
        "weighting": True,
        "input_dropout": None,
        "dropout": 0.1,
        "patience": 3,  # averaged weights give a smooth curve
        "heads": 2,
        "weight_decay": 1,
        "averaging": 3,
    },
    "finetuned": {
        "finetune": True,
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
    "regression": {"hidden": [], "l2": 1, "conditions": ["mean/mse"]},
    "logistic": {"hidden": [], "l2": 0.5, "conditions": ["majority/ce"]},
}
MODELS |= {f"{name}_ats": {**MODELS[name], "ats": "class"} for name in ("mlp", "tuned")}
MODELS["mlp_ats_item"] = {"ats": "item"}
# What a plain `finetune: true` starts from: the settings of Uma, Almanea and Poesio for ArMIS.
FINETUNE = {
    "hidden": [],
    "max_tokens": 128,
    "learning_rate": 1e-5,
    "batch_size": 8,
    "max_epochs": 10,
}
