"""Cutting work into batches, and the cores that they are spread over."""

import os
from collections.abc import Iterator

import numpy as np
from threadpoolctl import threadpool_info


def by_length(lengths: np.ndarray, tokens: int) -> Iterator[np.ndarray]:
    """Batches of like length, longest first, each within this budget of tokens."""
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        size = max(1, tokens // max(1, lengths[order[0]]))
        yield order[:size]
        order = order[size:]


def usable_cores() -> int:
    """As many as NumPy's matrix products may use, which heeds a job's limits."""
    return max((pool["num_threads"] for pool in threadpool_info()), default=os.cpu_count() or 1)


def shards_of(rows: int, most: int) -> list[range]:
    """The rows of each shard. The shards are of like size, and there is at least one."""
    count = max(-(-rows // max(most, 1)), 1)
    return [range(k * rows // count, (k + 1) * rows // count) for k in range(count)]
