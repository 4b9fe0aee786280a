"""Items' texts as feature vectors, through a cache that outlives any one run of the workflow."""

import sys
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file
from tqdm import tqdm

from dissensus import storage
from dissensus.encoders import TextEncoder
from dissensus.items import Fields, hash64

_SHARD_TEXTS = 4096  # a killed job loses at most this many texts' work


@dataclass(frozen=True)
class Embedded:
    features: np.ndarray  # (items, dimensions)
    texts: int  # distinct ones
    encoded: int  # those that the cache lacked
    truncated: int


def embed(encoder: TextEncoder, items: Sequence[Fields], cache: Path | None = None) -> Embedded:
    """Encode each distinct field once, and lay each item's fields side by side."""
    texts = sorted({text for fields in items for text in fields})
    keys = np.array([hash64([text]) for text in texts], np.uint64)
    folder = cache / encoder.identity if cache else None
    known = _read_cache(folder, set(keys.tolist())) if folder else {}
    new = np.array([row for row, key in enumerate(keys.tolist()) if key not in known], int)

    pending: list[int] = []
    batches = encoder.batches([texts[row] for row in new]) if len(new) else ()
    silent = cache is None and len(new) < 1000
    pace = 0.2 if sys.stderr.isatty() else 10
    with tqdm(
        total=len(new), desc="embedding", unit=" texts", disable=silent, mininterval=pace
    ) as bar:
        for rows, vectors, cut_short in batches:
            batch = keys[new[rows]].tolist()
            known.update(zip(batch, zip(vectors, cut_short, strict=True), strict=True))
            pending += batch
            bar.update(len(rows))
            if folder and len(pending) >= _SHARD_TEXTS:
                _write_shard(folder, pending, known)
                pending = []
    if folder and pending:
        _write_shard(folder, pending, known)

    found = {text: known[key] for text, key in zip(texts, keys.tolist(), strict=True)}
    by_field = [np.stack([found[text][0] for text in field]) for field in zip(*items, strict=True)]
    truncated = sum(bool(cut_short) for _, cut_short in found.values())
    return Embedded(combine(by_field), len(texts), len(new), truncated)


def combine(fields: list[np.ndarray]) -> np.ndarray:
    """The fields' vectors in a row. A pair (u, v) also gets |u − v|, u ⊙ v and their cosine."""
    if len(fields) == 2:
        u, v = fields
        norms = np.linalg.norm(u, axis=1, keepdims=True) * np.linalg.norm(v, axis=1, keepdims=True)
        cosine = (u * v).sum(1, keepdims=True) / np.maximum(norms, 1e-12)
        fields = [u, v, np.abs(u - v), u * v, cosine]
    return np.concatenate(fields, axis=1)


def _read_cache(folder: Path, wanted: set[int]) -> dict[int, tuple[np.ndarray, np.bool_]]:
    known: dict[int, tuple[np.ndarray, np.bool_]] = {}
    for path in sorted(folder.glob("*.safetensors")):
        try:
            shard = load_file(path)
        except SafetensorError:
            continue  # its texts are encoded again
        rows = [row for row, key in enumerate(shard["keys"].tolist()) if key in wanted]
        entries = zip(shard["vectors"][rows], shard["truncated"][rows], strict=True)
        known.update(zip(shard["keys"][rows].tolist(), entries, strict=True))
    return known


def _write_shard(
    folder: Path, keys: list[int], known: dict[int, tuple[np.ndarray, np.bool_]]
) -> None:
    shard = {
        "keys": np.array(keys, np.uint64),
        "vectors": np.stack([known[key][0] for key in keys]),
        "truncated": np.array([known[key][1] for key in keys]),
    }
    with storage.atomic(folder / f"{uuid.uuid4().hex}.safetensors") as temporary:
        save_file(shard, temporary, storage.tensor_metadata())
