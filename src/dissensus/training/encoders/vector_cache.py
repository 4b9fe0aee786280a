"""Encoded units, in chunks. On disk they outlive any one run of the workflow.

A stored chunk is a .npy file of records, named by a hash of its bytes. One that does not match its
name is deleted, and its units are encoded again. A list of its keys lies beside it, so that a job
reads only the chunks that it needs. No file is ever changed, so jobs on many nodes need no lock.
"""

import hashlib
import io
from contextlib import suppress
from pathlib import Path

import numpy as np

from dissensus.core import storage
from dissensus.training.encoders.frozen import Batch

CHUNK_UNITS = 1024  # a killed job loses about this many units' work
_KEYS = ".keys"
_FLAGS = ("truncated", "unknown")


class VectorCache:
    """Vectors by the key of their text, in chunks on disk or, with no folder, in memory."""

    def __init__(self, folder: Path | None, wanted: set[int], *, forget: bool = False) -> None:
        """It finds the vectors of the `wanted` keys or, with `forget`, deletes them."""
        self.folder = folder
        self.flagged: dict[str, set[int]] = {flag: set() for flag in _FLAGS}
        self._chunks: list[Path | np.ndarray] = []
        self._places: dict[int, tuple[int, int]] = {}  # key -> chunk, row
        self._pending: list[np.ndarray] = []
        if not folder:
            return
        for path in sorted(folder.glob("*.npy")):
            with suppress(FileNotFoundError):  # another job has deleted it
                if not _lacks_all(path, wanted):
                    self._open(path, wanted if forget else set())

    def _open(self, path: Path, forgotten: set[int]) -> None:
        content = path.read_bytes()
        if path.stem == _name(content):
            records = np.load(io.BytesIO(content))
            is_kept = np.array([key not in forgotten for key in records["key"].tolist()])
            if is_kept.all():
                return self._index(path, records)
            self._pending += [records[is_kept]] if is_kept.any() else []
        path.unlink()
        path.with_suffix(_KEYS).unlink(missing_ok=True)
        return self.flush()

    def __contains__(self, key: int) -> bool:
        return key in self._places

    def add(self, keys: np.ndarray, batch: Batch) -> None:
        """Chunks end where batches do, so a resumed job goes on with the same batches."""
        columns = {"key": keys} | {
            name: getattr(batch, name) for name in (*_FLAGS, "vectors", "layers")
        }
        records = np.empty(len(keys), [(name, v.dtype, v.shape[1:]) for name, v in columns.items()])
        for name, values in columns.items():
            records[name] = values
        self._pending.append(records)
        if sum(map(len, self._pending)) >= CHUNK_UNITS:
            self.flush()

    def flush(self) -> None:
        """Make a chunk of what was added since the last."""
        if not self._pending:
            return
        records, self._pending = np.concatenate(self._pending), []
        if not self.folder:
            self._index(records, records)
            return
        np.save(file := io.BytesIO(), records)
        path = self.folder / f"{_name(file.getvalue())}.npy"
        storage.write_bytes(path.with_suffix(_KEYS), records["key"].tobytes())
        storage.write_bytes(path, file.getvalue())
        self._index(path, records)

    def take(self, keys: list[int]) -> np.ndarray:
        """The records of these keys. Each chunk is mapped only while it is read."""
        chunks, rows = np.array([self._places[key] for key in keys]).T
        wanted = [np.flatnonzero(chunks == chunk) for chunk in np.unique(chunks)]
        parts = [_opened(self._chunks[chunks[at[0]]])[rows[at]] for at in wanted]
        return np.concatenate(parts)[np.argsort(np.concatenate(wanted))]

    def _index(self, chunk: Path | np.ndarray, records: np.ndarray) -> None:
        for row, key in enumerate(records["key"].tolist()):
            self._places.setdefault(key, (len(self._chunks), row))
        for flag, keys in self.flagged.items():
            keys.update(records["key"][records[flag]].tolist())
        self._chunks.append(chunk)


def _lacks_all(chunk: Path, wanted: set[int]) -> bool:
    listed = chunk.with_suffix(_KEYS)
    return listed.exists() and wanted.isdisjoint(np.fromfile(listed, np.uint64).tolist())


def _opened(chunk: Path | np.ndarray) -> np.ndarray:
    return np.load(chunk, mmap_mode="r") if isinstance(chunk, Path) else chunk


def _name(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
