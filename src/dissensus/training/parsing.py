"""From the short names and keys of datasets, encoders and models to their checked settings."""

import math
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

from dissensus.core import migrations
from dissensus.core.checking import validate
from dissensus.core.errors import InputError, error_context, quoted, suggestion
from dissensus.core.runs import JOIN, SETTING
from dissensus.core.settings import folder_name
from dissensus.reading.catalogue.entries import as_keys, with_catalogue
from dissensus.reading.settings import INPUT_KINDS
from dissensus.training.datasets import DatasetEntry
from dissensus.training.settings import ENCODERS, MODELS, Encoder, Model, usual_prefix

_MOST_SETTINGS = 1000


def parse_dataset(entry: str | dict[str, Any]) -> DatasetEntry:
    """Check one entry of `datasets`."""
    return validate(DatasetEntry, dataset_keys(entry))


def parse_encoder(given: str | PathLike[str] | dict[str, Any]) -> Encoder:
    """Check an encoder's keys, or whatever `encoder_entry` takes."""
    return validate(
        Encoder, encoder_keys(given if isinstance(given, dict) else encoder_entry(given))
    )


def parse_model(entry: str | dict[str, Any]) -> Model:
    """Check one entry of `models`."""
    return validate(Model, _model(entry))


def parse_models(entries: list[Any]) -> list[Model]:
    """Check the entries of `models`, with each setting of a sweep as a model."""
    return [validate(Model, one) for entry in entries for one in _swept(_model(entry))]


def encoder_entry(given: str | PathLike[str]) -> str | dict[str, Any]:
    """The entry of `encoders` for a built-in name, a hub id, a folder, or a join of those."""
    if isinstance(given, str) and given in ENCODERS:
        return given
    if isinstance(given, str) and JOIN in given and not Path(given).is_dir():
        return {"parts": [encoder_entry(part) for part in given.split(JOIN)]}
    model = str(Path(given).resolve() if Path(given).is_dir() else given)
    return {"name": folder_name(Path(model).name, "encoder"), "model": model}


def dataset_keys(entry: Any) -> Any:
    """An entry of `datasets` with the catalogue's keys, and with its lists written out."""
    keys = as_keys(entry)
    return with_lists_expanded(with_catalogue(keys)) if isinstance(keys, dict) else entry


def with_lists_expanded(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings with each short name in `encoders` and `models` written out as keys."""
    expanded = dict(settings)
    if isinstance(encoders := settings.get("encoders"), list):
        with error_context("encoders"):
            expanded["encoders"] = list(map(encoder_keys, encoders))
    if isinstance(models := settings.get("models"), list):
        outside = [entry for entry in models if isinstance(entry, dict) and "predictions" in entry]
        with error_context("models"):
            trained = [
                one for entry in models if entry not in outside for one in _swept(_model(entry))
            ]
            if outside and not trained:
                raise InputError("a study needs a model that it trains. Add one, such as logistic.")
        expanded |= {"models": trained} | ({"outside_models": outside} if outside else {})
    return expanded


def suitable_encoders(kind: str, listed: Any) -> Any:
    """Those of the listed encoders' keys that can read this kind of input, or its usual one."""
    default = INPUT_KINDS[kind].default_encoder
    if not default:
        return listed
    unfit = {name for name, encoder in ENCODERS.items() if encoder.reads != kind}
    offered = listed if INPUT_KINDS[kind].encoder and isinstance(listed, list) else []
    fitting = [
        keys
        for keys in offered
        if isinstance(keys, dict) and unfit.isdisjoint(str(keys.get("name")).split(JOIN))
    ]
    return fitting or [encoder_keys(default)]


def encoder_keys(entry: Any) -> Any:
    """An entry of `encoders` as all the keys that it stands for."""
    if isinstance(entry, str) and JOIN in entry:
        entry = {"parts": [encoder_entry(p) if "/" in p else p for p in entry.split(JOIN)]}
    if isinstance(entry, str) and entry not in ENCODERS:
        raise InputError(
            f"unknown encoder {quoted(entry)}. {suggestion(entry, ENCODERS)} "
            "For any other, write {name: e5, model: <hub id or folder>}."
        )
    keys = {"name": entry} if isinstance(entry, str) else entry
    if not isinstance(keys, dict):
        return entry
    if (listed := keys.get("parts")) and isinstance(listed, list):
        parts = [validate(Encoder, encoder_keys(part)) for part in listed]
        return Encoder.joining(parts).model_dump() | keys | {"parts": parts}
    if str(keys.get("name")) in ENCODERS and "model" not in keys:
        known = ENCODERS[keys["name"]]
        return {"model": known.model, "revision": known.revision, **keys}
    prefix = usual_prefix(str(keys.get("model")))
    return {"prefix": prefix, **keys} if prefix else keys


def _model(entry: Any) -> Any:
    if isinstance(entry, str) and entry not in MODELS:
        raise InputError(
            f"unknown model {quoted(entry)}. {suggestion(entry, MODELS)} "
            "For other sizes, write {name: wide, hidden: [1024]}."
        )
    keys = {"name": entry} if isinstance(entry, str) else entry
    if not isinstance(keys, dict):
        return entry
    keys = migrations.model_keys(keys)
    like = str(keys.get("like", keys.get("name")))
    if "like" in keys and like not in MODELS:
        raise InputError(f"like: unknown model {quoted(like)}. {suggestion(like, MODELS)}")
    own = {key: value for key, value in keys.items() if key != "like"}
    one_layer: dict[str, Any] = {"hidden": []} if keys.get("kind") == "linear" else {}
    return one_layer | MODELS.get(like, {}) | own


def _swept(model: Any) -> list[Any]:
    """A model for each combination of the values that are listed for its numbers."""
    if not isinstance(model, dict):
        return [model]
    lists = {
        key: values
        for key, values in model.items()
        if key != "conditions"
        and values
        and isinstance(values, list)
        and (key != "hidden" or isinstance(values[0], list))
    }
    if math.prod(map(len, lists.values())) > _MOST_SETTINGS:
        raise InputError(
            f"{model.get('name')}: a sweep has at most {_MOST_SETTINGS:,} settings. List fewer "
            "values."
        )

    def spelled(value: Any) -> str:
        return "x".join(map(str, value)) or "none" if isinstance(value, list) else str(value)

    models = []
    for values in product(*lists.values()):
        setting = dict(zip(lists, values, strict=True))
        words = ",".join(f"{key}={spelled(value)}" for key, value in sorted(setting.items()))
        models.append(
            model | setting | ({"name": f"{model.get('name')}{SETTING}{words}"} if words else {})
        )
    return models
