"""Keeping a run whose job Snakemake repeats though nothing that it depends on has changed.

A job reruns whenever one before it did, even if that wrote the same bytes. So each run's files are
also linked into a cache, which takes no more room, under a seal of their inputs and contents.
No name is among those inputs, so a dataset or a model that is renamed finds its runs again.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from dissensus.core import storage
from dissensus.core.items import fingerprint
from dissensus.core.runs import JOIN
from dissensus.study import paths
from dissensus.workflow.plan import Plan


class RunCache:
    """The last result of one run. `key` stands for all that the result depends on."""

    def __init__(
        self, cache: Path, stage: str, outputs: Sequence[Path], key: Sequence[str]
    ) -> None:
        self._outputs, self._key = outputs, key
        self._folder = cache / paths.RUN_CACHE / stage / _name(cache, outputs[0].parent)
        self._pointer = self._folder.with_name(f"{fingerprint(key)}.last")  # names a folder
        self.checkpoint = self._folder / f"checkpoint-{fingerprint(key)}"  # of an unfinished run

    def restore(self) -> bool:
        """Put this run's files back, if they are whole and were made from the same inputs."""
        return self._restore(self._folder)

    def borrow(self) -> bool:
        """The same with the files of a run that had other names, which they still hold."""
        return self._pointer.is_file() and self._restore(
            self._folder.with_name(self._pointer.read_text())
        )

    def _restore(self, folder: Path) -> bool:
        with suppress(OSError):
            if (folder / "seal").read_bytes() == self._seal(folder).encode():
                for place, output in enumerate(self._outputs):
                    storage.link(folder / str(place), output)
                return True
        return False

    def keep(self) -> None:
        """Replace what was kept by the files just written."""
        for place, output in enumerate(self._outputs):
            storage.link(output, self._folder / str(place))
        storage.write_text(self._folder / "seal", self._seal(self._folder))
        storage.write_text(self._pointer, self._folder.name)
        for checkpoint in self._folder.glob("checkpoint-*"):
            checkpoint.unlink()

    def _seal(self, folder: Path) -> str:
        copies = (folder / str(place) for place in range(len(self._outputs)))
        return fingerprint([*self._key, *map(storage.sha256, copies)])


def forget_run(cache: Path, folder: Path) -> None:
    """Delete what is kept of the run whose outputs lie in this folder, if there is one."""
    for kept in (cache / paths.RUN_CACHE).glob(f"*/{_name(cache, folder)}"):
        storage.remove(kept)


def _name(cache: Path, folder: Path) -> str:
    """A run's name in the cache, however its folder is spelled and wherever the study lies."""
    return fingerprint([os.path.relpath(folder, cache)])


def clear_caches(plan: Plan, stages: set[str], files: set[Path]) -> None:
    """Forget the results of the forced stages' jobs, and of those that make the forced files."""
    cache = Path(plan.prefix, paths.CACHE)
    for stage in stages & {"train", "finetune"}:
        storage.remove(cache / paths.RUN_CACHE / stage)
    for file in files:
        forget_run(cache, file.parent)
    # Datasets share the cached vectors, and only the job knows which are its own.
    for dataset, whole in plan.blocks():
        for encoder in whole.split(JOIN):
            outputs = {
                Path(
                    os.path.relpath(plan.prefix + pattern.format(dataset=dataset, encoder=encoder))
                )
                for pattern in (paths.FEATURES, paths.LAYERS, paths.EMBEDDING)
            }
            if "embed" in stages or files & outputs:
                storage.write_text(request_to_encode_again(cache, dataset, encoder), "")


def request_to_encode_again(cache: Path, dataset: str, encoder: str) -> Path:
    """The file whose presence tells the jobs that encode a dataset to forget its vectors."""
    return cache / "forced" / fingerprint([dataset, encoder])
