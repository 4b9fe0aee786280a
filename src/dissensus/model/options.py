"""The options of `fit`, checked, and with the defaults that suit a dataset."""

from collections.abc import Collection, Sequence
from os import PathLike
from typing import Annotated, Any, Literal

from pydantic import Field

from dissensus.core.checking import validate
from dissensus.core.errors import InputError
from dissensus.core.items import Items
from dissensus.core.settings import Conditions, Device, Seeds, Strict
from dissensus.model.readiness import needs_multilingual
from dissensus.training.datasets import DatasetEntry
from dissensus.training.grid import Grid
from dissensus.training.parsing import encoder_keys, parse_encoder, parse_models, suitable_encoders
from dissensus.training.settings import Encoder, Model

Effort = Literal["quick", "best"]
Setting = str | dict[str, Any]  # a name, or the keys that a config would have
EncoderSetting = Setting | PathLike[str]
_SEEDS_WITHOUT_FOLDS = 5  # a model with folds is an ensemble already, and is trained once


class FitOptions(Strict):
    """How one question's model is trained and chosen."""

    dataset: DatasetEntry
    encoders: Annotated[list[Encoder], Field(min_length=1)]
    models: Annotated[list[Model], Field(min_length=1)]
    conditions: Conditions
    seeds: Seeds
    is_encoder_named: bool
    is_english: bool
    effort: Effort
    select_by: str | None
    per_annotator: bool
    split_seed: int
    device: Device

    @property
    def grid(self) -> Grid:
        """The runs."""
        return Grid(self.dataset, self.encoders, self.models, self.conditions, self.seeds)


def fit_options(
    dataset: DatasetEntry,
    own_keys: Collection[str],
    items: Items,
    *,
    encoder: EncoderSetting | Sequence[EncoderSetting] | None = None,
    model: Setting | Sequence[Setting] | None = None,
    condition: str | Sequence[str] | None = None,
    seeds: int | list[int] | None = None,
    effort: Effort = "quick",
    select_by: str | None = None,
    per_annotator: bool = False,
    split_seed: int = 0,
    device: Device = "auto",
) -> FitOptions:
    """What is given comes first, then what the user's `own_keys` of the dataset say.

    The catalogue's models and conditions are those of a study, and are not taken.
    """

    def own(key: str) -> Any:
        return getattr(dataset, key) if key in own_keys else None

    named = dataset.encoders if encoder is None else list(map(parse_encoder, _listed(encoder)))
    is_english = (bool(named) and effort == "quick") or not needs_multilingual(dataset, items)
    usual = [encoder_keys("sbert" if is_english else "multilingual")]
    models = (
        (own("models") or parse_models(["tuned"]))
        if model is None
        else parse_models(_listed(model))
    )
    if condition is not None:  # it also takes the place of a model's own
        models = [one.model_copy(update={"conditions": None}) for one in models]
    usual_seeds = 1 if all(one.folds > 1 for one in models) else _SEEDS_WITHOUT_FOLDS
    keys = {
        "dataset": dataset,
        "encoders": suitable_encoders(dataset.kind, usual) if named is None else named,
        "models": models,
        "conditions": (own("conditions") or [dataset.recommended])
        if condition is None
        else _listed(condition),
        "seeds": (own("seeds") or usual_seeds) if seeds is None else seeds,
        "is_encoder_named": bool(named),
        "is_english": is_english,
        "effort": effort,
        "select_by": select_by,
        "per_annotator": per_annotator,
        "split_seed": split_seed,
        "device": device,
    }
    options = validate(FitOptions, keys)
    options.grid.check(select_by, per_annotator=per_annotator)
    if effort == "best" and (dataset.kind != "text" or options.grid.finetuned):
        raise InputError(
            "--effort best chooses among frozen encoders of whole texts. Leave it out, and name "
            "the encoders to compare with --encoder."
        )
    return options


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
