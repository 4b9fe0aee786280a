"""From a dataset's files to its ratings, items and summary."""

from collections import Counter
from pathlib import Path

from dissensus import download as downloads
from dissensus import parquet, readers, storage
from dissensus import split as splits
from dissensus.items import SIDES
from dissensus.scale import Level
from dissensus.settings import Reading, Source
from dissensus.summary import summarise


def download(*, dataset: str, source: Source, local: Path | None, cache: Path, out: Path) -> None:
    downloads.fetch(dataset, source, out, local=local, cache=cache)


def read(
    *,
    dataset: str,
    reading: Reading,
    sides: list[str],
    files: list[Path],
    texts: Path | None,
    ratings: Path,
    inputs: Path,
) -> None:
    found = readers.read(files, reading, texts=texts, sides=sides)
    for line in [*found.account.decisions, *found.account.warnings]:
        print(f"{dataset}: {line}")
    splits.check_trainable(found.items, dataset)
    parquet.write_ratings(ratings, found)
    parquet.write_items(inputs, found.items, with_counts=False)


def split(*, dataset: str, seed: int, ratings: Path, inputs: Path, out: Path) -> None:
    items = parquet.read_ratings(ratings, parquet.read_items(inputs)).items
    items.split = splits.assign(items, seed, dataset)
    parquet.write_items(out, items)


def summary(
    *, positive_from: Level | None, credit: str, ratings: Path, items: Path, out: Path
) -> None:
    found = parquet.read_ratings(ratings, parquet.read_items(items))
    sizes = Counter(found.items.split)
    facts = {
        **summarise(found, positive_from),
        "split": {side: sizes[side] for side in SIDES},
        "own_split": found.items.own_split,
        "decisions": found.account.decisions,
        "credit": credit,
    }
    storage.write_json(out, facts)
