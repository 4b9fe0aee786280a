"""The model that is handed over, and the folder that holds it. Nothing here imports torch."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from dissensus.config.dataset import INPUT_KINDS
from dissensus.core import storage
from dissensus.core.errors import InputError
from dissensus.core.items import hashes64
from dissensus.encoders.pretrained import Pretrained, folder_files, folder_revision
from dissensus.metrics.assessment import assess
from dissensus.metrics.floors import floors
from dissensus.metrics.measures import measure, or_none
from dissensus.metrics.predictions import Predictions
from dissensus.metrics.promises import Aims, Calibration
from dissensus.metrics.scored import averaged
from dissensus.metrics.threshold import choose_threshold
from dissensus.serving.aiming import CutOffs, aimed, as_evidence
from dissensus.serving.card import model_card
from dissensus.serving.record import FlagCounts, ModelRecord

RECORD = "model.json"
WEIGHTS = "model.safetensors"
_EVIDENCE = "evidence.safetensors"
_CARD = "README.md"
ENCODER = "encoder"
_ONNX = ["model.onnx", "tokenizer.json"]
_NO_AIMS = Aims()


@dataclass(frozen=True)
class Export:
    """A model's files, in memory."""

    record: ModelRecord
    # The validation and calibration items' scores, to set other cut-offs, and hashes of the items
    # that were met in training.
    evidence: dict[str, np.ndarray]
    weights: list[bytes]  # of each seed; in ONNX, the graph and the tokenizer
    folder: Path = Path()  # where they were read from

    @property
    def weight_files(self) -> list[str]:
        """The name of each file of `weights`."""
        return _weight_files(self.record)


def _weight_files(record: ModelRecord) -> list[str]:
    later = (f"model.seed{seed}.safetensors" for seed in record.seeds[1:])
    return _ONNX if record.onnx else [WEIGHTS, *later]


def export(
    seeds: Sequence[Predictions],
    weights: list[bytes],
    *,
    aims: Aims = _NO_AIMS,
    **facts: Any,
) -> Export:
    """The seeds' average, with its own temperature, and with cut-offs for the aims.

    `facts` are the fields of `ModelRecord` that predictions do not tell, such as the encoder.
    """
    chosen = replace(seeds[0], logits=averaged([seed.logits for seed in seeds]))
    items = chosen.items
    validation = chosen.calibrated("validation")
    test = chosen.calibrated()
    rated, training_rows = test.rated, chosen.training_rows

    def hashes(rows: np.ndarray) -> np.ndarray:
        known = rows if INPUT_KINDS[items.kind].textual else ()  # a name or a row tells nothing
        return hashes64(items.fields[row] for row in known)

    evidence = {"train": hashes(training_rows), "validation": hashes(chosen.validation_rows)}
    if not INPUT_KINDS[items.kind].textual:
        met_rows = np.append(training_rows, chosen.validation_rows)
        evidence["met_ids"] = hashes64([items.ids[row]] for row in met_rows)
    evidence |= as_evidence(Calibration.of(test, chosen.test_groups))
    evidence["score"] = validation.q_positive if chosen.cut else validation.confidence
    threshold, review, refusal, flag = None, None, "", None
    if chosen.cut:
        evidence["positive"] = validation.positive
        threshold = choose_threshold(
            validation.q_positive, validation.positive, precision=aims.precision, recall=aims.recall
        )
    promises = aims if aims.promises_flag else aims._replace(precision=None, recall=None)
    if promises != Aims():
        try:
            threshold, review = aimed(CutOffs(threshold, None), evidence, promises)
        except InputError as error:
            refusal = str(error)
    if threshold:
        flagged, positive = rated.q_positive >= threshold.value, rated.positive
        flag = FlagCounts(
            flagged=flagged.sum(), positive=positive.sum(), hits=(flagged & positive).sum()
        )

    record = ModelRecord(
        run=chosen.run,
        seeds=[seed.run.seed for seed in seeds],
        scale=list(items.scale.levels),
        ordered=items.scale.ordered,
        cut=chosen.cut,
        binary=chosen.binary,
        kind=items.kind,
        fields=items.field_names,
        temperature=chosen.fitted_temperature,
        threshold=threshold,
        review=review,
        promise_refused=refusal,
        ratings=int(items.counts.sum()),
        items={"train": len(training_rows), "validation": len(validation), "test": len(test)},
        test={name: or_none(value) for name, value in measure(test).items()},
        test_flag=flag,
        test_floor=or_none(floors(rated)[test.main_metric]),
        worth=assess(test, chosen.prior(), chosen.test_groups, threshold),
        test_prior={name: or_none(value) for name, value in measure(chosen.prior()).items()},
        **facts,
    )
    return Export(record, evidence, weights)


def now() -> str:
    """The present time, as a model records when it was made."""
    return datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")


def write(folder: Path, model: Export) -> None:
    """A folder that needs nothing outside itself, other than a hub's encoder."""
    check_replaceable(folder, onnx=model.record.onnx)
    files = dict(zip(model.weight_files, model.weights, strict=True))
    files[_EVIDENCE] = save(model.evidence, storage.tensor_metadata())
    encoder = model.record.encoder
    record = model.record.model_copy(
        update={
            "encoder": encoder and encoder.at(ENCODER),
            "checksums": {
                name: hashlib.sha256(stored).hexdigest() for name, stored in files.items()
            },
        }
    )
    with storage.atomic(folder) as temporary:
        temporary.mkdir()
        if encoder and encoder.local and not record.onnx:
            check_unchanged(encoder)
            for file in folder_files(source := Path(encoder.model)):
                (copy := temporary / ENCODER / file.relative_to(source)).parent.mkdir(
                    parents=True, exist_ok=True
                )
                shutil.copyfile(file, copy)
        for name, content in files.items():
            (temporary / name).write_bytes(content)
        record.write(temporary / RECORD)
        storage.write_text(temporary / _CARD, model_card(record))
        storage.remove(folder)


def check_replaceable(folder: Path, *, onnx: bool) -> None:
    """Refuse a folder that holds anything but an earlier model of the same form."""
    if onnx and (folder / WEIGHTS).exists():
        raise InputError(f"{folder} holds a model that is not in ONNX. Name a new folder.")
    inside = list(folder.iterdir()) if folder.is_dir() else []
    ours = [
        p
        for p in inside
        if p.name in (RECORD, _EVIDENCE, _CARD, ENCODER, *_ONNX) or p.match("model*.safetensors")
    ]
    if folder.is_file() or inside != (ours if (folder / _EVIDENCE).exists() else []):
        raise InputError(f"{folder} holds files that are no part of a model. Name a new folder.")


def read(folder: Path) -> Export:
    """An exported model, with each file checked against its checksum."""
    record = ModelRecord.read(folder / RECORD)

    def content(name: str) -> bytes:
        stored = (folder / name).read_bytes() if (folder / name).is_file() else b""
        digest = hashlib.sha256(stored).hexdigest()
        if not stored or record.checksums.get(name, digest) != digest:
            raise storage.damaged(folder / name)
        return stored

    try:
        evidence = load(content(_EVIDENCE))
    except SafetensorError:
        raise storage.damaged(folder / _EVIDENCE) from None
    if record.encoder and not record.onnx:
        check_unchanged(encoder := record.encoder.at(folder / record.encoder.model))
        record = record.model_copy(update={"encoder": encoder})
    return Export(record, evidence, list(map(content, _weight_files(record))), folder)


def is_unchanged(encoder: Pretrained) -> bool:
    """Whether an encoder's folder, if it has one, still holds the files that were trained on."""
    return not encoder.local or folder_revision(Path(encoder.model)) == encoder.revision


def check_unchanged(encoder: Pretrained) -> None:
    """Refuse an encoder that would give other vectors than those that the model learned from."""
    if not is_unchanged(encoder):
        raise InputError(
            f"The encoder's folder {encoder.model} is missing, or its files have changed since the "
            "model was trained. Restore it, or train again."
        )
