"""A model's files in memory, each checked against its checksum. Nothing here imports torch."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from dissensus.core import migrations, storage
from dissensus.core.errors import InputError
from dissensus.core.items import fingerprint
from dissensus.model.record import ModelRecord
from dissensus.model.topics import without_labels
from dissensus.training.encoders.pretrained import Pretrained, folder_revision

RECORD = "model.json"
WEIGHTS = "model.safetensors"
EVIDENCE = "evidence.safetensors"
ENCODER = "encoder"
ONNX_FILES = ["model.onnx", "tokenizer.json"]


@dataclass(frozen=True)
class StoredModel:
    """A model's files, in memory."""

    record: ModelRecord
    evidence: dict[str, np.ndarray]  # `model.evidence` says what it holds
    weights: list[bytes]  # of each seed; in ONNX, the graph and the tokenizers
    folder: Path = Path()  # where they were read from

    @property
    def weight_files(self) -> list[str]:
        """The name of each file of `weights`."""
        return _weight_files(self.record)

    @property
    def has_neighbours(self) -> bool:
        """Whether the weights hold training items, as a model with `neighbours` keeps them."""
        return self.record.neighbours or b"preparation.voters." in self.weights[0]


def _weight_files(record: ModelRecord) -> list[str]:
    """Those of an averaged model come part by part. In ONNX, each part has a tokenizer."""
    parts = range(1, len(record.encoder.singles) + 1 if record.encoder else 2)
    if record.onnx:
        return [*ONNX_FILES, *(f"tokenizer{part}.json" for part in parts[1:])]
    ends = [f".part{part}" for part in parts] if record.is_averaged else [""]
    names = [f"model.seed{seed}{end}.safetensors" for end in ends for seed in record.seeds]
    return [WEIGHTS, *names[1:]]


def encoder_folders(encoder: Pretrained) -> list[str]:
    """Where a model's folder keeps each part of an encoder that is not from the hub."""
    return [f"{ENCODER}/{part + 1}" for part in range(len(encoder.parts))] or [ENCODER]


def as_files(model: StoredModel) -> dict[str, bytes]:
    """The model in its stored format: each file's contents by its name."""
    files = dict(zip(model.weight_files, model.weights, strict=True))
    kept = without_labels(model.record, model.evidence)  # one of an earlier format has them
    evidence = {key: np.ascontiguousarray(values) for key, values in kept.items()}
    files[EVIDENCE] = save(evidence, storage.tensor_metadata())
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    record = model.record.model_copy(update={"checksums": checksums})
    return files | {RECORD: record.stored().encode()}


def read_model(folder: Path) -> StoredModel:
    """The model that a folder holds."""
    record = ModelRecord.read(folder / RECORD)
    names = [RECORD, EVIDENCE, *_weight_files(record)]
    files = {name: (folder / name).read_bytes() for name in names if (folder / name).is_file()}
    return from_files(files, folder)


def from_files(files: Mapping[str, bytes], folder: Path = Path()) -> StoredModel:
    """The model that `as_files` gave, with each file checked against its checksum."""
    record = ModelRecord.parse(files.get(RECORD, b""), folder / RECORD)

    def content(name: str) -> bytes:
        digest = hashlib.sha256(files.get(name, b"")).hexdigest()
        if not files.get(name) or record.checksums.get(name, digest) != digest:
            raise storage.damaged(folder / name)
        return files[name]

    try:
        evidence = load(content(EVIDENCE))
    except SafetensorError:
        raise storage.damaged(folder / EVIDENCE) from None
    if record.encoder and not record.onnx:
        encoder = record.encoder.at(*(folder / part.model for part in record.encoder.singles))
        check_unchanged(encoder)
        record = record.model_copy(update={"encoder": encoder})
    return StoredModel(record, evidence, list(map(content, _weight_files(record))), folder)


def is_unchanged(encoder: Pretrained) -> bool:
    """Whether an encoder's folder, if it has one, still holds the files that were trained on."""
    folder = Path(encoder.model)
    return (
        not encoder.local
        or folder_revision(folder) == encoder.revision
        or fingerprint(migrations.encoder_digests(folder)) == encoder.revision
    )


def check_unchanged(encoder: Pretrained) -> None:
    """Refuse an encoder that would give other vectors than those that the model learned from."""
    if changed := [part.model for part in encoder.singles if not is_unchanged(part)]:
        raise InputError(
            f"The encoder's folder {changed[0]} is missing, or its files have changed since the "
            "model was trained. Restore it, or train again."
        )
