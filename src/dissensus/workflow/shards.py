"""How the items that are to be encoded or predicted are cut into jobs."""

from pathlib import Path

from dissensus.core.batches import shards_of

# Either is some minutes of work on a CPU, for the usual encoder.
_USUAL_TEXTS, _USUAL_IMAGES = 50_000, 5000


def shard_size(asked: int | None, kind: str) -> int:
    """The most units of this kind of input that one job takes."""
    return asked or (_USUAL_IMAGES if kind == "image" else _USUAL_TEXTS)


def item_shards(inputs: Path, size: int | None) -> list[range]:
    """The rows of each shard of the stored items. With no `size`, there is one."""
    from dissensus.core.parquet import items_size  # Parquet is slow to import

    items, units = items_size(inputs)
    return shards_of(items, size // max(units, 1) if size else items)
