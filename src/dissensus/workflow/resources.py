"""The memory and time that the heavy jobs ask a cluster for. They follow the work to be done.

The times are several times those of one CPU core, so they hold whatever the job is given.
"""

import os
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

from dissensus.core import storage
from dissensus.reading.settings import INPUT_KINDS
from dissensus.training.encoders.pretrained import Pretrained
from dissensus.workflow import IS_FORK, LOG_FILE
from dissensus.workflow.plan import Plan
from dissensus.workflow.shards import item_shards

Need = tuple[float, float]  # megabytes and minutes
_MOST_MINUTES = 24 * 60  # an embedding that is cut short goes on from where it was
_TOKENS_PER_MEGABYTE = 500_000  # of packed text
_TWO_ENCODERS = 900  # megabytes
_TOKENS_PER_IMAGE = 257
_MINUTES_PER_TOKEN_AND_MEGABYTE = 2e-7  # of the encoder's weights


def requests(plan: Plan, need: Callable[[Plan, Any, Any], Need]) -> dict[str, Any]:
    """A rule's `resources`. Each attempt asks for that much more."""

    def mem_mb(wildcards: Any, input: Any, attempt: int) -> int:
        return int(attempt * need(plan, wildcards, input)[0])

    def runtime(wildcards: Any, input: Any, attempt: int) -> int:
        return int(attempt * min(need(plan, wildcards, input)[1], _MOST_MINUTES))

    return {"mem_mb": mem_mb, "runtime": runtime}


def reading(plan: Plan, w: Any, input: Any) -> Need:
    """Reading's need, by the size of the tables, which grow tenfold in memory."""
    dataset = plan.dataset(w)
    fetched = {Path(name).name: name for name in input}
    tables = (
        fetched[n] if n in dataset.sources else n for n in [*dataset.files, dataset.texts] if n
    )
    size = sum(map(_megabytes, tables))
    return 1500 + 12 * size, 10 + size / 20


def embedding(plan: Plan, w: Any, input: Any) -> Need:
    """The need of one shard, by the encoder's size and the tokens that go through it."""
    weights, minutes = _encoding(plan, w, input.pretrained, input.inputs)
    shards = len(item_shards(Path(input.inputs), plan.shard_size(w))) if weights else 1
    return 3000 + 3 * weights + 12 * _megabytes(input.inputs) / shards, 15 + minutes / shards


def copying(plan: Plan, w: Any, input: Any) -> Need:
    """The need of a job that holds only a block of its files at a time."""
    return 1500, 10 + sum(map(_megabytes, input)) / 1000


def predicting(plan: Plan, w: Any, input: Any) -> Need:
    """The need of one shard of a batch. Any model's encoders are taken to be two large ones."""
    tokens = _TOKENS_PER_MEGABYTE * _megabytes(f"{input.folder}/{w.shard}.parquet")
    return 3000 + 3 * _TWO_ENCODERS, 60 + _MINUTES_PER_TOKEN_AND_MEGABYTE * tokens * _TWO_ENCODERS


def finetuning(plan: Plan, w: Any, input: Any) -> Need:
    """A fine-tuning's need: room for gradients and Adam's moments, and three passes an epoch."""
    weights, minutes = _encoding(plan, w, input.pretrained, input.items_table)
    memory = 4000 + 10 * weights + 12 * _megabytes(input.items_table)
    return memory, 15 + 3 * plan.model(w).max_epochs * minutes


def _encoding(plan: Plan, w: Any, record: str, items: str) -> Need:
    """The size of the weights, and the minutes of one pass. A dry run may lack both files."""
    if not (Path(record).is_file() and Path(items).is_file()):
        return 0, 0
    weights = Pretrained.read(Path(record)).at(plan.encoder(w).model).megabytes
    tokens = _TOKENS_PER_MEGABYTE * _megabytes(items)
    if not INPUT_KINDS[plan.dataset(w).kind].textual:
        from pyarrow.parquet import read_metadata  # slow to import

        tokens = _TOKENS_PER_IMAGE * read_metadata(items).num_rows
    return weights, _MINUTES_PER_TOKEN_AND_MEGABYTE * tokens * weights


def _megabytes(name: str) -> float:
    return Path(name).stat().st_size / 2**20 if Path(name).is_file() else 0


def write_benchmark() -> None:
    """Write this process's figures beside its log, as a .tsv file with Snakemake's column names.

    A fork of the launcher has paid for no import, and holds the memory of all. It writes none.
    """
    if LOG_FILE not in os.environ:
        return
    path = Path(os.environ[LOG_FILE]).with_suffix(".tsv")
    if IS_FORK in os.environ:
        path.unlink(missing_ok=True)
        return
    usage = resource.getrusage(resource.RUSAGE_SELF)
    seconds = time.time() - psutil.Process().create_time()
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    figures = f"{seconds:.2f}\t{megabytes:.1f}\t{usage.ru_utime + usage.ru_stime:.2f}"
    storage.write_text(path, f"s\tmax_rss\tcpu_time\n{figures}\n")
