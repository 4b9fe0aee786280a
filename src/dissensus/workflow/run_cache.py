"""Keeping a run whose job Snakemake repeats though nothing that it depends on has changed.

A job reruns whenever one before it did, even if that wrote the same bytes. So each run's files are
also linked into a cache, which takes no more room, under a seal of their inputs and contents.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from dissensus.core import storage
from dissensus.core.items import fingerprint
from dissensus.study import paths
from dissensus.workflow.plan import Plan


class RunCache:
    """The last result of one run. `key` stands for all that the result depends on."""

    def __init__(
        self, cache: Path, script: str, outputs: Sequence[Path], key: Sequence[str]
    ) -> None:
        self._outputs, self._key = outputs, key
        self._folder = cache / paths.RUN_CACHE / script / _name(cache, outputs[0].parent)
        self._copies = [self._folder / str(place) for place in range(len(outputs))]
        self.checkpoint = self._folder / f"checkpoint-{fingerprint(key)}"  # of an unfinished run

    def restore(self) -> bool:
        """Put the kept files back, if they are whole and were made from the same inputs."""
        with suppress(OSError):
            if (self._folder / "seal").read_bytes() == self._seal().encode():
                for copy, output in zip(self._copies, self._outputs, strict=True):
                    storage.link(copy, output)
                return True
        return False

    def keep(self) -> None:
        """Replace what was kept by the files just written."""
        for copy, output in zip(self._copies, self._outputs, strict=True):
            storage.link(output, copy)
        storage.write_text(self._folder / "seal", self._seal())
        for checkpoint in self._folder.glob("checkpoint-*"):
            checkpoint.unlink()

    def _seal(self) -> str:
        return fingerprint([*self._key, *map(storage.sha256, self._copies)])


def forget_run(cache: Path, folder: Path) -> None:
    """Delete what is kept of the run whose outputs lie in this folder, if there is one."""
    for kept in (cache / paths.RUN_CACHE).glob(f"*/{_name(cache, folder)}"):
        storage.remove(kept)


def _name(cache: Path, folder: Path) -> str:
    """A run's name in the cache, however its folder is spelled and wherever the study lies."""
    return fingerprint([os.path.relpath(folder, cache)])


def clear_caches(plan: Plan, scripts: set[str], files: set[Path]) -> None:
    """Forget the results of the forced scripts' jobs, and of those that make the forced files."""
    cache = Path(plan.prefix, paths.CACHE)
    for script in scripts & {"train", "finetune"}:
        storage.remove(cache / paths.RUN_CACHE / script)
    for file in files:
        forget_run(cache, file.parent)
    # Datasets share the cached vectors, and only the job knows which are its own.
    for dataset, encoder in plan.blocks():
        outputs = [
            Path(plan.prefix + pattern.format(dataset=dataset, encoder=encoder))
            for pattern in (paths.FEATURES, paths.LAYERS, paths.EMBEDDING)
        ]
        if "embed" in scripts or files & {Path(os.path.relpath(path)) for path in outputs}:
            storage.write_text(request_to_encode_again(cache, outputs[0]), "")


def request_to_encode_again(cache: Path, features: Path) -> Path:
    """The file whose presence tells the job that makes `features` to forget its vectors."""
    return cache / "forced" / fingerprint([str(features)])
