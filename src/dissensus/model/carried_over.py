"""The settings that `train` takes over from the model in use, unless they are given anew."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dissensus.core import migrations, parquet
from dissensus.core.checking import read_yaml
from dissensus.core.items import hashes64
from dissensus.core.runs import JOIN
from dissensus.model.record import ModelRecord
from dissensus.model.risk_control import RiskTargets, promised_targets
from dissensus.model.stored import StoredModel
from dissensus.model.versions import Versions
from dissensus.reading.catalogue.entries import as_keys
from dissensus.reading.settings import PATH_KEYS, Dataset, OptionGroup, options_of
from dissensus.training.encoders.pretrained import Pretrained
from dissensus.training.settings import Encoder

# The keys of a dataset that say what the ratings mean. Those that say where they are, or how one
# file is encoded, belong to that file alone.
_LASTING = [
    key
    for key, option in options_of(Dataset).items()
    if option.section is not OptionGroup.FILE and key not in PATH_KEYS
]
_OF_FIT = ("seeds", "split_seed")


def lasting(settings: dict[str, Any]) -> dict[str, Any]:
    """Those of the settings that are noted beside a version."""
    return {
        key: value
        for key, value in settings.items()
        if key in (*_LASTING, *_OF_FIT) and value is not None
    }


def noted_settings(versions: Versions, number: int) -> dict[str, Any]:
    """The settings that a version was trained with, and that its record does not tell."""
    if note := versions.note(number):
        return note.settings
    config, _ = migrations.study_of_train(versions.out)
    if not config.exists():
        return {}
    study = read_yaml(config)
    return lasting({"split_seed": study.get("split_seed", 0)} | as_keys(study["datasets"][0]))


def recorded_settings(model: ModelRecord) -> dict[str, Any]:
    """The keywords of `fit` that a model's record tells, apart from its promises."""
    settings: dict[str, Any] = {
        "per_annotator": bool(model.personal),
        "numbers": model.number_columns,
    }
    if encoder := model.encoder:
        settings["encoder"] = _keys_of(encoder, model.run.encoder)
    checked = {} if model.spot_check is None else {"spot_check": model.spot_check}
    return {key: value for key, value in settings.items() if value} | checked


def _keys_of(encoder: Pretrained, name: str) -> dict[str, Any]:
    if encoder.parts:
        parts = list(map(_keys_of, encoder.parts, name.split(JOIN)))
        return {"parts": parts, "averaged": encoder.averaged}
    return {"name": name} | encoder.model_dump(include=set(Encoder.model_fields))


def recorded_targets(model: ModelRecord) -> RiskTargets:
    """A model's promises, and the aim of its flag even where that was no promise."""
    promised = promised_targets(model.threshold, model.review)
    return promised._replace(**model.threshold.target) if model.threshold else promised


def with_test_keys(model: StoredModel, out: Path) -> StoredModel:
    """The model with the keys of its test items, which up to format 3 lay in its study alone."""
    table = migrations.study_of_train(out)[1] / f"{model.record.dataset}.parquet"
    if "test" in model.evidence or not table.exists():
        return model
    items = parquet.read_items(table)
    names = zip(items.ids) if "met_ids" in model.evidence else items.fields
    keys = hashes64(names)[np.array(items.split) == "test"]
    return replace(model, evidence=model.evidence | {"test": keys})
