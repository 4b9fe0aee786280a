"""Running a model's safetensors weights, and its encoder, with torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dissensus.core.errors import InputError
from dissensus.core.items import Fields
from dissensus.model.output import ModelOutput
from dissensus.model.stored import RECORD, StoredModel
from dissensus.stats.scored import averaged
from dissensus.training.encoders.devices import choose_device
from dissensus.training.encoders.embeddings import Embedded, embed, side_by_side
from dissensus.training.encoders.frozen import open_encoder
from dissensus.training.weights import from_bytes


class TorchBackend:
    """Runs one network for each seed. The encoder is loaded when it is first needed."""

    def __init__(self, stored: StoredModel, device: str, cache: Path | None = None) -> None:
        """The encoder's vectors are kept in the folder `cache`, if there is one."""
        self._cache = cache
        if device not in ("auto", "cpu"):
            choose_device(device)  # it refuses one that is not there, before any work
        self._record = record = stored.record
        parts = record.encoder.singles if record.encoder else []
        self.encoders: list[Any] = [open_encoder(record.kind, own, device=device) for own in parts]
        self.models: list[Any] = []
        for name, content in zip(stored.weight_files, stored.weights, strict=True):
            fitted, settings = from_bytes(
                content, stored.folder / name, next(iter(self.encoders), None)
            )
            sizes = fitted.sizes
            if sizes.levels != len(record.scale) or sizes.outputs not in (1, record.outputs):
                raise InputError(
                    f"{stored.folder / RECORD}: its scale does not fit the weights in {name}. "
                    "Restore the file."
                )
            self.models.append(fitted)
        self.blocks, self.finetuned = sizes.blocks, settings.implementation.trains_encoder
        self.columns = self._columns()

    def _columns(self) -> list[list[slice]]:
        """The columns that each network reads of each block: all, or those of its own part."""
        if not self._record.is_averaged:
            return [[slice(None)] * len(self.blocks)] * len(self.models)
        seeds = len(self._record.seeds)
        widths = np.array([model.sizes.blocks for model in self.models[::seeds]])
        ends = widths.cumsum(0)
        by_part = [
            list(map(slice, *own))
            for own in zip((ends - widths).tolist(), ends.tolist(), strict=True)
        ]
        return [columns for columns in by_part for _ in range(seeds)]

    def _calibrated(self, logits: list[np.ndarray]) -> np.ndarray:
        return self._record.calibrator(averaged(logits))

    def read_vectors(self, blocks: Sequence[np.ndarray]) -> ModelOutput:
        """The answers for items' vectors, beside which may stand those of the inner layers."""
        logits = [
            model.predict(
                np.hstack([block[:, own] for block, own in zip(blocks, columns, strict=False)])
            )[0]
            for model, columns in zip(self.models, self.columns, strict=True)
        ]
        return ModelOutput(self._calibrated(logits), blocks[0], np.zeros(len(blocks[0]), bool))

    def _embedded(
        self, encoder: Any, items: list[Fields], archive: Any, encodings: dict[str, Any]
    ) -> Embedded:
        if (key := encoder.weights.identity) not in encodings:
            encoder.archive = archive
            record, blocks = embed(encoder, items, self._cache)
            encodings[key] = record, list(blocks)
        return Embedded(encodings[key][0], iter(encodings[key][1]))

    def read(
        self, items: list[Fields], archive: Any, encodings: dict[str, Any] | None
    ) -> ModelOutput:
        """Encode the items, unless `encodings` has their vectors, and give the answers."""
        if self.finetuned:
            texts = np.array(items, object)
            logits, vectors = zip(*(model.read(texts) for model in self.models), strict=True)
            is_cut, is_unknown = self.models[0].unread(texts)
            return ModelOutput(
                self._calibrated(list(logits)), vectors[0], is_cut, int(is_unknown.sum())
            )
        shared = {} if encodings is None else encodings
        record, blocks = side_by_side(
            [self._embedded(encoder, items, archive, shared) for encoder in self.encoders]
        )
        parts = list(map(self.read_vectors, blocks))
        return ModelOutput(
            np.concatenate([part.log_q for part in parts]),
            np.concatenate([part.vectors for part in parts]),
            np.isin(np.arange(len(items)), record.truncated_items),
            record.unknown,
        )
