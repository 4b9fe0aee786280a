"""From a user's YAML to a checked `Study`: defaults, short names and the catalogue."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from dissensus.core import locations, migrations
from dissensus.core.errors import InputError, error_context, quoted, suggestion
from dissensus.core.runs import SETTING
from dissensus.core.settings import folder_name
from dissensus.reading.datasets import DatasetFiles
from dissensus.reading.questions import as_datasets
from dissensus.reading.settings import INPUT_KINDS, kinds_named
from dissensus.study.settings import Study, StudyDataset
from dissensus.training.settings import ENCODERS, MODELS, Model, usual_prefix

_MOST_SETTINGS = 1000
Settings = TypeVar("Settings", bound=BaseModel)


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping that a YAML file holds."""
    try:
        content = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", "it is not UTF-8 text")
        raise InputError(f"{path}{place}: not valid YAML ({problem}). Correct it.") from None
    if not isinstance(content, dict):
        raise InputError(
            f"{path} holds no settings. Start with a line such as `datasets: [vader]`."
        )
    return content


def with_defaults(given: Mapping[str, Any]) -> dict[str, Any]:
    """A config with every top-level key."""
    return read_yaml(locations.DEFAULTS) | migrations.study_keys(dict(given))


def parse_study(given: Mapping[str, Any], origin: str = "config") -> Study:
    """Check a config, with the defaults behind it. `origin` names it in errors."""
    merged = with_defaults(given)
    with error_context(origin):
        return validate(Study, _with_suitable_encoders(_expand_lists(merged)))


def parse_dataset(entry: str | dict[str, Any]) -> StudyDataset:
    """Check one entry of `datasets`."""
    return validate(StudyDataset, _dataset(entry))


def parse_model(entry: str | dict[str, Any]) -> Model:
    """Check one entry of `models`."""
    return validate(Model, _model(entry))


def parse_models(entries: list[Any]) -> list[Model]:
    """Check the entries of `models`, with each setting of a sweep as a model."""
    return [validate(Model, one) for entry in entries for one in _swept(_model(entry))]


def encoder_entry(given: str | PathLike[str]) -> str | dict[str, str]:
    """The entry of `encoders` that a built-in name, a hub id or a folder stands for."""
    if isinstance(given, str) and given in ENCODERS:
        return given
    model = str(Path(given).resolve() if Path(given).is_dir() else given)
    return {"name": folder_name(Path(model).name, "encoder"), "model": model}


def _expand_lists(settings: dict[str, Any]) -> dict[str, Any]:
    """Replace short names by the mappings that they stand for."""
    expanders: dict[str, Callable[[Any], Any]] = {
        "datasets": _dataset,
        "encoders": _encoder,
    }
    expanded = dict(settings)
    for key, expand in expanders.items():
        if isinstance(settings.get(key), list):
            with error_context(key):
                expanded[key] = [expand(entry) for entry in settings[key]]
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


def _with_suitable_encoders(settings: dict[str, Any]) -> dict[str, Any]:
    """Items that are no texts, and have no encoders of their own, get ones that can read them."""

    def suited(entry: Any) -> Any:
        if not isinstance(entry, dict) or entry.get("encoders") or not kinds_named(entry):
            return entry
        name = kinds_named(entry)[0]
        kind, listed = INPUT_KINDS[name], settings["encoders"]
        if not kind.default_encoder:
            return entry
        unfit = [key for key, encoder in ENCODERS.items() if encoder.reads != name]
        offered = listed if kind.encoder and isinstance(listed, list) else []
        fitting = [
            candidate
            for candidate in offered
            if isinstance(candidate, dict) and candidate.get("name") not in unfit
        ]
        return entry | {"encoders": fitting or [_encoder(kind.default_encoder)]}

    datasets = settings["datasets"]
    return (
        settings | {"datasets": list(map(suited, datasets))} if type(datasets) is list else settings
    )


def _dataset(entry: Any) -> Any:
    keys = {"name": entry} if isinstance(entry, str) else entry
    if not isinstance(keys, dict):
        return entry
    catalogue = locations.names(locations.CATALOGUE)
    if keys.get("name") in catalogue:
        listed = read_yaml(locations.CATALOGUE / f"{keys['name']}.yaml")
        keys = {**listed, **keys, "sources": _merged(listed["sources"], keys.get("sources", {}))}
    elif "name" in keys and keys.keys() <= {"name"}:
        raise InputError(
            f"unknown dataset {quoted(keys['name'])}. {suggestion(keys['name'], catalogue)} "
            "For a file of your own, write {name: mine, path: ratings.csv}."
        )
    return _expand_lists(keys)


def _merged(listed: Any, given: Any) -> Any:
    """Overriding one checksum leaves the rest of the sources as they are."""
    if not (isinstance(listed, dict) and isinstance(given, dict)):
        return given
    return listed | {key: _merged(listed.get(key), value) for key, value in given.items()}


def _encoder(entry: Any) -> Any:
    if isinstance(entry, str) and entry not in ENCODERS:
        raise InputError(
            f"unknown encoder {quoted(entry)}. {suggestion(entry, ENCODERS)} "
            "For any other, write {name: e5, model: <hub id or folder>}."
        )
    keys = {"name": entry} if isinstance(entry, str) else entry
    if isinstance(keys, dict) and str(keys.get("name")) in ENCODERS and "model" not in keys:
        known = ENCODERS[keys["name"]]
        return {"model": known.model, "revision": known.revision, **keys}
    if isinstance(keys, dict) and (prefix := usual_prefix(str(keys.get("model")))):
        return {"prefix": prefix, **keys}
    return keys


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


def validate(kind: type[Settings], given: dict[str, Any]) -> Settings:
    """Check settings, and say in plain words which key is at fault."""
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
    if fault["type"] == "value_error":
        message = str(fault["ctx"]["error"])
    elif fault["type"] == "missing":
        message = "this key is needed. Add it."
    else:
        message = f"{fault['msg'].replace('Input should', 'must')}, not {quoted(fault['input'])}."
    raise InputError(": ".join([*_place(fault["loc"], given), message]))


def _place(location: tuple[int | str, ...], given: Any) -> list[str]:
    """The keys that lead to a fault, with a list's entries called by their names."""
    steps = []
    for step in location:
        if isinstance(step, int) and isinstance(given, list):
            given = given[step]
            if isinstance(given, dict):
                steps.append(str(given.get("name", f"entry {step + 1}")))
        elif isinstance(step, str) and "[" not in step:  # pydantic also names a union's members
            steps.append(step)
            given = given.get(step) if isinstance(given, dict) else None
    return steps


def with_questions(study: Study) -> Study:
    """The study in which each question is a dataset. Files are read only to learn the questions."""
    datasets = []
    for dataset in study.datasets:
        if not dataset.has_questions:
            datasets.append(dataset)
        elif dataset.question:
            datasets += as_datasets(dataset, dataset.question)
        else:
            datasets += as_datasets(dataset, list(DatasetFiles(dataset, study.mirror).questions()))
    if twice := [name for name, uses in Counter(d.name for d in datasets).items() if uses > 1]:
        raise InputError(
            f"datasets: {twice[0]} is also the name of a question's dataset. Rename it."
        )
    return study.model_copy(update={"datasets": datasets})
