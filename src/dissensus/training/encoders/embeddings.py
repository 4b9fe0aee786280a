"""Items as feature vectors. Only a batch or a block of them is ever in memory."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dissensus.core.code_digest import code_digest
from dissensus.core.errors import InputError, counted, quoted
from dissensus.core.items import Fields, Items, fingerprint
from dissensus.core.progress import progress
from dissensus.core.storage import Record
from dissensus.reading.formats.matrices import Features
from dissensus.training.encoders.frozen import Frozen, open_encoder
from dissensus.training.encoders.pretrained import Pretrained
from dissensus.training.encoders.vector_cache import VectorCache

BLOCK_ITEMS = 2048
# Units are sorted by length only so many at a time, so that neighbouring items lie in few chunks.
_WINDOW_UNITS = 65_536


class EmbeddingRecord(Record):
    """What was encoded, and how much of it the encoder could not read."""

    encoder: Pretrained | None  # none for ready features
    texts: int  # distinct units, of whatever kind
    encoded: int = 0  # those that the cache lacked
    truncated: int = 0
    unknown: int = 0  # those that are mostly unknown tokens
    truncated_items: list[int] = []  # the rows of the items of which a unit was cut


class Embedded(NamedTuple):
    """Items' features. `blocks` gives them in order, each beside those from the inner layers."""

    record: EmbeddingRecord
    blocks: Iterator[tuple[np.ndarray, np.ndarray]]


def unknown_warning(texts: int, option: str = "--encoder ") -> str:
    """What to say of texts that the encoder cannot read."""
    return (
        f"The encoder knows less than half of the tokens of {counted(texts, 'text')}, and can "
        f"hardly tell such texts apart. For another script, train with {option}multilingual."
    )


def embed_items(
    items: Items,
    weights: Pretrained | None,
    media: Sequence[Any],
    cache: Path | None = None,
    device: str = "auto",
    *,
    again: bool = False,
) -> Embedded:
    """A dataset's features: from the encoder with these weights or, with none, ready in `media`.

    With `again`, the items are encoded though the cache has them.
    """
    if weights:
        archive = next(iter(media), None)
        encoders = (open_encoder(items.kind, part, archive, device) for part in weights.singles)
        return side_by_side([embed(own, items.fields, cache, again=again) for own in encoders])
    given = Features(media)

    def blocks() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for start in range(0, len(items), BLOCK_ITEMS):
            block = slice(start, start + BLOCK_ITEMS)
            rows = np.array([int(row) for (row,) in items.fields[block]])
            yield given.take(rows, list(map(quoted, items.ids[block]))), np.empty((len(rows), 0))

    return Embedded(EmbeddingRecord(encoder=None, texts=len(items)), blocks())


def side_by_side(parts: Sequence[Embedded]) -> Embedded:
    """The features of a join, from those of its parts."""
    if len(parts) == 1:
        return parts[0]
    records = [part.record for part in parts]
    record = EmbeddingRecord(
        encoder=Pretrained.joining([own.encoder for own in records if own.encoder]),
        texts=records[0].texts,
        encoded=sum(own.encoded for own in records),
        truncated=max(own.truncated for own in records),
        unknown=max(own.unknown for own in records),
        truncated_items=sorted({row for own in records for row in own.truncated_items}),
    )
    blocks = (
        (np.hstack([vectors for vectors, _ in own]), np.hstack([layers for _, layers in own]))
        for own in zip(*(part.blocks for part in parts), strict=True)
    )
    return Embedded(record, blocks)


def end_to_end(records: Sequence[EmbeddingRecord], sizes: Sequence[int]) -> EmbeddingRecord:
    """The record of a dataset, from those of its shards, which have so many items each."""
    starts = np.cumsum([0, *sizes[:-1]]).tolist()
    counts = {
        key: sum(getattr(own, key) for own in records)
        for key in ("texts", "encoded", "truncated", "unknown")
    }
    rows = [
        start + row
        for start, own in zip(starts, records, strict=True)
        for row in own.truncated_items
    ]
    return EmbeddingRecord(encoder=records[0].encoder, truncated_items=rows, **counts)


def cache_name(encoder: Frozen) -> str:
    """A folder name that two encoders share only if their weights, precision and code agree."""
    roots = [f"{cls.__module__}:{cls.__name__}" for cls in (type(encoder), VectorCache)]
    code = code_digest(roots, {"INPUT_KINDS": ()})
    return f"{encoder.noun}-{fingerprint([encoder.weights.identity, encoder.precision, code])}"


def embed(
    encoder: Frozen, items: Sequence[Fields], folder: Path | None = None, *, again: bool = False
) -> Embedded:
    """Encode each distinct unit once, unless the cache in `folder` has it and `again` is false."""
    distinct = list(dict.fromkeys(unit for item in items for unit in encoder.units(item)))
    windows = [
        encoder.ordered(set(distinct[start : start + _WINDOW_UNITS]))
        for start in range(0, len(distinct), _WINDOW_UNITS)
    ]
    keys = {unit: encoder.key(unit) for window in windows for unit in window}
    cache = VectorCache(folder and folder / cache_name(encoder), set(keys.values()), forget=again)
    new = list({key: unit for unit, key in keys.items() if key not in cache}.values())
    with progress("Encoding", f"{encoder.noun}s", len(new)) as bar:
        for start in range(0, len(new), _WINDOW_UNITS):  # with none, the encoder is not loaded
            window = new[start : start + _WINDOW_UNITS]
            for batch in encoder.batches(window):
                if len(broken := batch.rows[~np.isfinite(batch.vectors).all(1)]):
                    raise InputError(
                        f"The encoder {encoder.weights.model} gave NaN for "
                        f"{quoted(window[broken[0]][0])}. Set its precision to float32, or use "
                        "another."
                    )
                cache.add(np.array([keys[window[row]] for row in batch.rows], np.uint64), batch)
                bar.update(len(batch.rows))
    cache.flush()

    by_item = np.array([[keys[unit] for unit in encoder.units(item)] for item in items], np.uint64)

    def blocks() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for start in range(0, len(by_item), BLOCK_ITEMS):
            fields = [
                cache.take(field_keys)
                for field_keys in by_item[start : start + BLOCK_ITEMS].T.tolist()
            ]
            yield combine([f["vectors"] for f in fields]), combine([f["layers"] for f in fields])

    flagged = {
        flag: len(flagged_keys & {*keys.values()}) for flag, flagged_keys in cache.flagged.items()
    }
    is_cut = np.isin(by_item, np.fromiter(cache.flagged["truncated"], np.uint64)).any(1)
    record = EmbeddingRecord(
        encoder=encoder.weights,
        texts=len(keys),
        encoded=len(new),
        truncated_items=np.flatnonzero(is_cut).tolist(),
        **flagged,
    )
    return Embedded(record, blocks())


def combine(fields: list[Any], concatenate: Callable[..., Any] = np.concatenate) -> Any:
    """The fields' vectors in a row. A pair (u, v) also gets |u − v|, u ⊙ v and their cosine.

    They may be arrays or, with `torch.cat`, tensors.
    """
    if len(fields) == 2:
        u, v = fields
        cosine = (u * v).sum(1) / ((u * u).sum(1) * (v * v).sum(1) + 1e-24) ** 0.5
        fields = [u, v, abs(u - v), u * v, cosine[:, None]]
    return concatenate(fields, 1)
