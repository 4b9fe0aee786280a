"""Using a trained model on new texts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from safetensors import SafetensorError
from safetensors.numpy import load_file

from dissensus import export, storage
from dissensus.embeddings import embed
from dissensus.encoders import TextEncoder
from dissensus.errors import InputError, counted, listing, quoted
from dissensus.items import Fields, hash64
from dissensus.metrics import log_softmax
from dissensus.models import load_mlp, predict_logits
from dissensus.prediction_columns import LEVEL_PREFIX, POSITIVE, SEEN
from dissensus.readers.table import clean_text
from dissensus.scale import Level, Scale
from dissensus.threshold import Threshold, choose_threshold

_CHUNK = 50_000  # texts whose features are in memory at once


class Predictor:
    """A calibrated model. Get one from `dissensus.load`."""

    def __init__(self, stored: export.Export, weights: Path, encoder_base: Path) -> None:
        self._record, self._evidence = stored.record, stored.evidence
        self._network = load_mlp(weights)
        self._scale = Scale(tuple(self._record["scale"]), self._record["ordered"])
        encoder = dict(self._record["encoder"])
        if encoder["local"]:
            encoder["model"] = str(encoder_base / encoder["model"])
        self._encoder = TextEncoder(**encoder)

    @classmethod
    def open(cls, path: str | PathLike[str]) -> Predictor:
        folder = _locate(Path(path)).resolve()
        if not (folder / export.RECORD).exists():
            return cls(export.describe_run(folder), folder / export.WEIGHTS, folder.parents[7])
        record = storage.read_json(folder / export.RECORD)
        try:
            evidence = load_file(folder / export.EVIDENCE)
        except (OSError, SafetensorError):
            raise storage.damaged(folder / export.EVIDENCE) from None
        return cls(export.Export(record, evidence), folder / export.WEIGHTS, folder)

    @property
    def scale(self) -> list[Level]:
        return list(self._scale.levels)

    @property
    def fields(self) -> list[str]:
        """The names of the text's fields, in the order that `predict` takes them."""
        return list(self._record["fields"])

    def predict(
        self,
        texts: Iterable[str | Sequence[str]] | str,
        *,
        precision: float | None = None,
        recall: float | None = None,
    ) -> pd.DataFrame:
        """One row per text, with the columns that docs/models.md lists.

        A text of several fields is a sequence of strings. `precision` or `recall` moves the flag's
        threshold to one that reached it on the validation items. The frame's `attrs` hold that
        `threshold` in words, and the number of `truncated` texts.
        """
        threshold = self._threshold(precision, recall)
        items = self._as_items(texts)
        binary, cut = self._record["binary"], self._record["cut"]
        logits, truncated = np.zeros((len(items), 2 if binary else len(self._scale))), 0
        for start in range(0, len(items), _CHUNK):
            embedded = embed(self._encoder, items[start : start + _CHUNK])
            logits[start : start + _CHUNK] = predict_logits(self._network, embedded.features)
            truncated += embedded.truncated
        q = np.exp(log_softmax(logits, self._record["temperature"]))

        columns: dict[str, Any] = {}
        if not binary:
            columns |= {f"{LEVEL_PREFIX}{level}": q[:, k] for k, level in enumerate(self.scale)}
            if self._scale.ordered:
                columns["expected_rating"] = q @ self._scale.values
            else:
                columns["likeliest"] = [self.scale[k] for k in q.argmax(1)]
        if threshold:
            columns[POSITIVE] = np.minimum(q[:, 1 if binary else cut :].sum(1), 1)
            columns["flag"] = columns[POSITIVE] >= threshold.value
        columns["disagreement"] = 1 - (q**2).sum(1)
        seen = {
            key: side for side in ("validation", "train") for key in self._evidence[side].tolist()
        }
        columns[SEEN] = [seen.get(hash64(item), "") for item in items]
        table = pd.DataFrame(columns)
        table.attrs = {"threshold": threshold and str(threshold), "truncated": truncated}
        return table

    def _threshold(self, precision: float | None, recall: float | None) -> Threshold | None:
        stored = self._record["threshold"]
        if precision is None and recall is None:
            return stored and Threshold(**stored)
        if not stored:
            raise InputError(
                "This model has no positive side to flag. Train it with --positive-from."
            )
        chosen = choose_threshold(
            self._evidence["score"], self._evidence["positive"], precision=precision, recall=recall
        )
        if not chosen.met:
            raise InputError(
                f"The flag cannot be set as asked: its threshold would be {chosen}. Ask for less, "
                "or train on more positive items."
            )
        return chosen

    def _as_items(self, texts: Any) -> list[Fields]:
        if isinstance(texts, pd.DataFrame):
            if not set(self.fields) <= set(texts.columns):
                raise InputError(f"The data frame needs the columns {listing(self.fields)}.")
            texts = texts[self.fields].to_numpy()
        items = []
        for position, text in enumerate([texts] if isinstance(texts, str) else texts):
            fields = list(text) if isinstance(text, list | tuple | np.ndarray) else [text]
            if len(fields) != len(self.fields) or not all(isinstance(f, str) for f in fields):
                raise InputError(
                    f"texts[{position}] is {quoted(repr(text))}. Give "
                    f"{counted(len(self.fields), 'string')} for each text: {listing(self.fields)}."
                )
            items.append(tuple(map(clean_text, fields)))
        return items


def _locate(path: Path) -> Path:
    is_run = (path / "run.json").is_file() and path.resolve().parts[-7:-6] == ("runs",)
    if (path / export.RECORD).is_file() or is_run:
        return path
    inside = [
        record.parent
        for pattern in ("results/models/*", "models/*", "*")
        for record in sorted(path.glob(f"{pattern}/{export.RECORD}"))
    ]
    if len(inside) > 1:
        raise InputError(f"{path} holds several models. Name one: {', '.join(map(str, inside))}.")
    if not inside:
        raise InputError(
            f"{path} holds no model. Give the --out folder of a finished `dissensus run`, a folder "
            "from its results/models, or a run's folder where it lies under results/runs."
        )
    return inside[0]
