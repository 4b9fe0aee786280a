"""A model as a folder: one model, or a folder inside it for each question."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dissensus.core import storage
from dissensus.core.errors import InputError
from dissensus.model.record import ModelRecord
from dissensus.model.report import model_card
from dissensus.model.stored import (
    ENCODER,
    EVIDENCE,
    ONNX_FILES,
    RECORD,
    WEIGHTS,
    StoredModel,
    as_files,
    check_unchanged,
    encoder_folders,
)
from dissensus.render.folders import (
    MANIFEST,
    PENDING,
    Files,
    check_files,
    manifest_of,
    write_files,
)
from dissensus.training.encoders.pretrained import folder_files

CARD = "README.md"
REFUSED = "refused.json"  # the record of a study's model whose promise was refused
_PATTERNS = [RECORD, CARD, EVIDENCE, WEIGHTS, "model.seed*.safetensors", *ONNX_FILES, REFUSED]
_PATTERNS += ["tokenizer[2-9].json"]


def model_folders(folder: Path) -> list[Path]:
    """Where the folder's model lies, or that of each question. A pending write comes first."""
    for place in (folder / PENDING, folder):
        if (place / RECORD).is_file():
            return [place]
        if inside := [inner for inner in storage.visible(place) if (inner / RECORD).is_file()]:
            return inside
    return []


def _files_in(model: Path) -> dict[str, Path]:
    """The files of one model's folder by their names, without any notes that lie among them."""
    paths = [path for pattern in _PATTERNS for path in model.glob(pattern)]
    paths += folder_files(model / ENCODER)
    return {path.relative_to(model).as_posix(): path for path in paths}


def _files_of(model: StoredModel) -> Files:
    """The files of a folder that needs nothing outside itself, other than a hub's encoder."""
    encoder = model.record.encoder
    inside = encoder_folders(encoder) if encoder else []
    record = model.record.model_copy(update={"encoder": encoder and encoder.at(*inside)})
    files: Files = {CARD: model_card(record, has_neighbours=model.has_neighbours).encode()}
    if encoder and not record.onnx:
        check_unchanged(encoder)
        for part, folder in zip(encoder.singles, inside, strict=True):
            for file in folder_files(Path(part.model)) if part.local else []:
                files[f"{folder}/{file.relative_to(part.model).as_posix()}"] = file
    return files | as_files(replace(model, record=record))


def _replace_models(folder: Path, models: dict[str, Files], *, keep_edited: bool) -> list[str]:
    """Put these models, by the names of their folders, in the place of those that are there."""
    files: Files = dict.fromkeys(_files_in(folder))
    for inner in [] if (folder / RECORD).exists() else storage.visible(folder):
        if (inner / RECORD).exists():
            files |= {f"{inner.name}/{name}": None for name in [*_files_in(inner), MANIFEST]}
    if len(models) == 1:
        (only,) = models.values()
        return write_files(folder, files | only, keep_edited=keep_edited)
    for inner_name, model in models.items():  # with a manifest, each can be moved by itself
        named = model | {MANIFEST: manifest_of(model)}
        files |= {f"{inner_name}/{name}": content for name, content in named.items()}
    return write_files(folder, files, keep_edited=keep_edited)


def check_destination(folder: Path, datasets: Sequence[str], *, onnx: bool) -> None:
    """Refuse a folder that is neither empty nor holds an earlier model of the same form.

    `datasets` names each of the models that are to be written.
    """
    earlier = model_folders(folder)
    if onnx and any((model / WEIGHTS).exists() for model in earlier):
        raise InputError(f"{folder} holds a model that is not in ONNX. Name a new folder.")
    inner = {model.name for model in earlier if model not in (folder, folder / PENDING)}
    is_same_form = inner and inner <= set(datasets) if len(datasets) > 1 else not inner
    if storage.visible(folder) and not (earlier and is_same_form):
        raise InputError(f"{folder} holds files that are no part of this model. Name a new folder.")
    check_files(folder, [CARD, *(f"{name}/{CARD}" for name in inner)] if earlier else [])


def save_models(folder: Path, models: Sequence[StoredModel]) -> None:
    """Write a model, or one for each question. Only an earlier model that is unedited gives way."""
    by_dataset = {model.record.dataset: _files_of(model) for model in models}
    check_destination(folder, list(by_dataset), onnx=models[0].record.onnx)
    _replace_models(folder, by_dataset, keep_edited=False)


def copy_models(source: Path, folder: Path) -> list[str]:
    """Copy a folder's models byte for byte. Gives a sentence on each edited file that was kept."""
    models: dict[str, Files] = {m.name: {**_files_in(m)} for m in model_folders(source)}
    return _replace_models(folder, models, keep_edited=True)


def export_from_study(folder: Path, model: StoredModel) -> list[str]:
    """Write a study's model. If its promise was refused, the reason goes beside the last model.

    Gives a sentence on each edited file that was kept.
    """
    if model.record.promise_refused:
        return write_files(folder, {REFUSED: model.record.stored().encode()}, keep_edited=True)
    return _replace_models(folder, {"": _files_of(model)}, keep_edited=True)


def latest_record(folder: Path) -> ModelRecord:
    """The record of a study's latest model, whether or not its promise was refused."""
    return ModelRecord.read(folder / (REFUSED if (folder / REFUSED).exists() else RECORD))


def earlier_model_note(folder: Path) -> str:
    """What to say of a model that stayed because its study's promise was refused; or nothing."""
    if not (folder.name and (folder / REFUSED).exists() and (folder / RECORD).exists()):
        return ""
    made = ModelRecord.read(folder / RECORD).made
    return (
        f"The study's latest promise was refused, so its folder {folder.name} still holds the "
        f"earlier model{f', which was made on {made}' if made else ''}."
    )
