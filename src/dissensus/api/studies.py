"""All that the calls need of the package `study`: to open a config, or a study's folder."""

from collections.abc import Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dissensus.core import migrations
from dissensus.core.checking import read_yaml
from dissensus.core.errors import InputError
from dissensus.reading.catalogue.entries import as_keys
from dissensus.reading.datasets import config_file

if TYPE_CHECKING:
    from dissensus.model.stored import StoredModel


def config_named(source: Any) -> Path | None:
    """The config that a source of ratings stands for, if it is one."""
    names = source if isinstance(source, list | tuple) else [source]
    is_named = names and all(isinstance(name, str | PathLike) for name in names)
    return config_file(list(map(fspath, names))) if is_named else None


def open_config(
    names: Sequence[str], mirror: str | None = None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keys of a config's only dataset, and the top-level keys that it states."""
    from dissensus.study.sources import settings_of  # a plain file needs no study

    settings = settings_of(names, {}, mirror, Path())
    if len(settings["datasets"]) != 1:
        raise InputError(f"{names[0]} has several datasets, or none. Name one file or dataset.")
    path = config_file(names)
    stated = {*(migrations.study_keys(read_yaml(path)) if path else ()), "mirror"}
    return as_keys(settings["datasets"][0]), {key: settings[key] for key in stated}


def models_in(path: Path) -> list["StoredModel"]:
    """The model in a folder, which may be a study's or one run's; or one for each question."""
    from dissensus.study.stored_models import open_models

    return open_models(path)
