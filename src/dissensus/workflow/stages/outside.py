"""From a user's file of predictions to the logits of the study's items."""

from pathlib import Path

import pyarrow as pa

from dissensus.core import parquet
from dissensus.core.errors import error_context
from dissensus.core.scale import Level
from dissensus.reading.settings import Reading
from dissensus.study.outside import read_outside
from dissensus.training.settings import OutsideModel


def outside(
    *,
    name: str,
    file: Path,
    probability: str | None,
    answer: str | None,
    reading: Reading,
    positive_from: Level | None,
    ratings: Path,
    items_table: Path,
    out: Path,
    single: Path,
) -> None:
    """Store what a model from elsewhere predicts, and in `single` any of that for each rating."""
    rated = parquet.read_ratings(ratings, parquet.read_items(items_table))
    model = OutsideModel(name=name, predictions=str(file), probability=probability, answer=answer)
    with error_context(f"models: {name}"):
        stored, of_ratings = read_outside(
            model, rated, reading, rated.items.scale.cut(positive_from)
        )
    print(f"{name} predicts {len(stored.ids):,} of the {len(rated.items):,} items")
    parquet.write_predictions(out, stored)
    parquet.write_table(
        single,
        pa.table({} if of_ratings is None else {str(k): own for k, own in enumerate(of_ratings.T)}),
    )
