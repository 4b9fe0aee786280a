"""From a dataset's items to its features: shard by shard, and for a join part by part."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import chain
from pathlib import Path

import numpy as np

from dissensus.core import parquet
from dissensus.study import paths
from dissensus.study.stored_runs import open_matrix, write_blocks
from dissensus.training.encoders.embeddings import (
    BLOCK_ITEMS,
    Embedded,
    EmbeddingRecord,
    embed_items,
    end_to_end,
    side_by_side,
)
from dissensus.training.encoders.pretrained import Pretrained
from dissensus.training.split import check_encodable
from dissensus.workflow.hardware import Hardware
from dissensus.workflow.resources import write_benchmark
from dissensus.workflow.run_cache import request_to_encode_again
from dissensus.workflow.shards import item_shards


def embed(
    *,
    dataset: str,
    encoder: str,
    shard: int = 0,
    shard_size: int | None = None,
    media: list[Path],
    folder: Path | None,
    cache: Path,
    hardware: Hardware,
    inputs: Path,
    pretrained: Path | None = None,
    features: Path,
    layers: Path,
    record: Path,
) -> None:
    """Store a shard's vectors, and those of the inner layers. Only new items are encoded.

    `folder` is where a local encoder now lies. Without a `shard_size`, all the items are one shard.
    """
    items = parquet.read_items(inputs, item_shards(inputs, shard_size)[shard])
    check_encodable(items, dataset)
    weights = Pretrained.read(pretrained).at(folder) if pretrained else None
    again = request_to_encode_again(cache, dataset, encoder).exists()
    with hardware.claimed() if weights else nullcontext():
        vectors = cache / paths.VECTOR_CACHE
        facts, blocks = embed_items(items, weights, media, vectors, hardware.device, again=again)
    if weights:
        print(
            f"{dataset}: {encoder} encoded {facts.encoded:,} new of {facts.texts:,} "
            f"{items.kind}s; {facts.truncated:,} were cut to its length limit"
        )
    write_blocks([features, layers], len(items), blocks)
    facts.write(record)
    if facts.encoded:
        write_benchmark()


def gather(
    *,
    dataset: str,
    encoder: str,
    shard_size: int,
    cache: Path,
    inputs: Path,
    shards: list[Path],
    features: Path,
    layers: Path,
    record: Path,
) -> None:
    """Put the shards end to end. `shards` has three files of each, like the three that are made."""
    sizes = list(map(len, item_shards(inputs, shard_size)))
    parts = _opened(shards, sizes)
    write_blocks([features, layers], sum(sizes), chain.from_iterable(own.blocks for own in parts))
    end_to_end([own.record for own in parts], sizes).write(record)
    request_to_encode_again(cache, dataset, encoder).unlink(missing_ok=True)


def join(*, inputs: Path, parts: list[Path], features: Path, layers: Path, record: Path) -> None:
    """Put the features of a join's parts side by side. `parts` has three files of each."""
    items = parquet.items_size(inputs)[0]
    facts, blocks = side_by_side(_opened(parts, [items] * (len(parts) // 3)))
    write_blocks([features, layers], items, blocks)
    facts.write(record)


def _opened(files: Sequence[Path], sizes: Sequence[int]) -> list[Embedded]:
    def blocks(features: Path, layers: Path, size: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for start in range(0, size, BLOCK_ITEMS):  # a file is mapped only while a block is read
            rows = slice(start, start + BLOCK_ITEMS)
            yield open_matrix(features, size)[rows], open_matrix(layers, size)[rows]

    return [
        Embedded(
            EmbeddingRecord.read(files[3 * k + 2]), blocks(files[3 * k], files[3 * k + 1], size)
        )
        for k, size in enumerate(sizes)
    ]
