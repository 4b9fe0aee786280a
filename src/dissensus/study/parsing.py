"""From a user's YAML to a checked `Study`: defaults, short names and the catalogue."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from dissensus.core import locations, migrations
from dissensus.core.checking import read_yaml, validate
from dissensus.core.errors import InputError, error_context
from dissensus.reading.datasets import DatasetFiles
from dissensus.reading.questions import as_datasets
from dissensus.reading.settings import INPUT_KINDS, kinds_named
from dissensus.study.settings import Study
from dissensus.training.parsing import dataset_keys, suitable_encoders, with_lists_expanded


def with_defaults(given: Mapping[str, Any]) -> dict[str, Any]:
    """A config with every top-level key."""
    without_study: dict[str, Any] = {"datasets": []} if given.get("predict") else {}
    return read_yaml(locations.DEFAULTS) | without_study | migrations.study_keys(dict(given))


def parse_study(given: Mapping[str, Any], origin: str = "config") -> Study:
    """Check a config, with the defaults behind it. `origin` names it in errors."""
    merged = with_defaults(given)
    with error_context(origin):
        settings = with_lists_expanded(merged)
        if isinstance(datasets := settings["datasets"], list):
            with error_context("datasets"):
                settings["datasets"] = [
                    _with_encoders(dataset_keys(entry), settings["encoders"]) for entry in datasets
                ]
        return validate(Study, settings)


def _with_encoders(entry: Any, listed: Any) -> Any:
    """Items that are no texts, and have no encoders of their own, get ones that can read them."""
    if not isinstance(entry, dict) or entry.get("encoders") or not (kinds := kinds_named(entry)):
        return entry
    if not INPUT_KINDS[kinds[0]].default_encoder:
        return entry
    return entry | {"encoders": suitable_encoders(kinds[0], listed)}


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
