"""A search's finished trainings, kept on disk until it ends, so that it goes on after a kill."""

from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import numpy as np
from safetensors.numpy import load, save

from dissensus.core import storage
from dissensus.core.items import fingerprint

Arrays = dict[str, np.ndarray]


class KeptRuns:
    """With no `folder`, nothing is kept."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def of(self, key: Callable[[], list[str]], train: Callable[[], Arrays]) -> Arrays:
        """What `train` gives. The `key` stands for all that this depends on."""
        if not self._folder:
            return train()
        path = self._folder / f"{fingerprint([version('dissensus'), *key()])}.safetensors"
        if not path.exists():
            storage.write_bytes(
                path, save({k: np.ascontiguousarray(v) for k, v in train().items()})
            )
        return load(path.read_bytes())

    def clear(self) -> None:
        """Delete them all."""
        if self._folder:
            storage.remove(self._folder)
