"""The paths in a config: where they start, how they follow a move, and whether they exist."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dissensus.core.errors import InputError
from dissensus.core.user_code import is_defined
from dissensus.reading.datasets import dataset_entry
from dissensus.reading.settings import INPUT_KINDS, PATH_KEYS
from dissensus.study.settings import Study
from dissensus.training.datasets import DatasetEntry
from dissensus.training.parsing import parse_dataset


def anchored(settings: dict[str, Any], base: Path) -> dict[str, Any]:
    """A checked config with its relative paths started at `base`."""
    return _with_paths(settings, lambda name: base / Path(name).expanduser())


def relocated(settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A checked config that was written in another folder, and now lies in this one.

    A file that is gone from its place is looked for where it would be if it had moved along.
    """
    if not (before := settings.get("written_in")):
        return _with_paths(settings, Path)

    def follow(name: str) -> Path:
        moved = Path(os.path.normpath(folder.resolve() / os.path.relpath(name, before)))
        gone = Path(name).is_absolute() and not Path(name).exists()
        return moved if gone and moved.exists() else Path(name)

    return _with_paths(settings, follow)


def _with_paths(settings: dict[str, Any], place: Callable[[str], Path]) -> dict[str, Any]:
    """The settings of a study, a dataset, an encoder or a model, with each path put through
    `place`.
    """
    fetched = parse_dataset(settings).sources if settings.keys() & set(PATH_KEYS) else {}

    def placed(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: placed(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [placed(inner) for inner in value]
        return value if value in fetched else str(place(str(value)))

    changed = dict(settings)
    for key, value in settings.items():
        is_folder = key == "model" and value and place(value).is_dir()  # and no hub id
        if value and (key in (*PATH_KEYS, "mirror", "loss_folder", "predictions") or is_folder):
            changed[key] = placed(value)
        elif value and key == "predict":
            changed[key] = {name: _batch_with_paths(batch, place) for name, batch in value.items()}
        elif value and key in ("datasets", "encoders", "parts", "models"):
            changed[key] = [_with_paths(v, place) if isinstance(v, dict) else v for v in value]
    if "name" in changed and isinstance(path := changed.get("path"), str) and Path(path).is_dir():
        files = dataset_entry([path], Path())  # as for a folder on the command line
        changed = files | changed | {"path": files["path"]}
    return changed


def _batch_with_paths(batch: Any, place: Callable[[str], Path]) -> dict[str, Any]:
    keys = {"path": batch} if isinstance(batch, str) else batch
    return keys | {
        key: str(place(keys[key])) for key in ("path", "model", "images") if keys.get(key)
    }


def check_paths(study: Study, origin: str = "config") -> None:
    """Refuse, before any job, the files, folders and losses that the workflow could not open."""
    if study.mirror and not Path(study.mirror).is_dir():
        raise InputError(
            f"{origin}: mirror: there is no folder {Path(study.mirror).absolute()}. "
            "Correct the path, or remove the key."
        )
    for name, batch in study.batches.items():
        for path in map(Path, filter(None, [batch.path, batch.model, batch.images])):
            if not path.exists():
                raise InputError(
                    f"{origin}: predict: {name}: there is no {path.absolute()}. Correct the path; "
                    "a relative one starts at the working directory."
                )
    losses = Path(study.loss_folder or ".").absolute()
    for dataset in study.datasets:
        folders = dataset.media if INPUT_KINDS[dataset.kind].form == "file" else []
        for name in [*dataset.paths, *(model.predictions for model in study.outside_of(dataset))]:
            if not (
                name in dataset.sources
                or Path(name).is_file()
                or (name in folders and Path(name).is_dir())
            ):
                raise InputError(
                    f"{origin}: datasets: {dataset.name}: there is no file "
                    f"{Path(name).absolute()}. Correct the path; a relative one starts at the "
                    "working directory."
                )
        for part in study.own_parts(dataset):
            if not is_defined(part.function, losses):
                module, _, function = part.function.partition(":")
                raise InputError(
                    f"{origin}: there is no module {module} with a function "
                    f"{function}, in {losses} or on Python's path. Correct the name, or give its "
                    "folder as loss_folder."
                )


def available(study: Study) -> Study:
    """The study less each `optional` dataset whose files the user has yet to supply."""

    def supplied(dataset: DatasetEntry) -> bool:
        by_hand = [name for name in dataset.paths if (s := dataset.sources.get(name)) and s.request]
        return all(study.mirror and Path(study.mirror, dataset.name, n).is_file() for n in by_hand)

    kept = [dataset for dataset in study.datasets if not dataset.optional or supplied(dataset)]
    return study.model_copy(update={"datasets": kept or study.datasets})
