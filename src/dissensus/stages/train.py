"""One run."""

import platform
from importlib.metadata import version
from pathlib import Path

import numpy as np

from dissensus import models, parquet, split, storage, training
from dissensus.errors import InputError
from dissensus.labels import LABELS
from dissensus.losses import LOSSES
from dissensus.scale import Level
from dissensus.settings import Model


def train(
    *,
    dataset: str,
    encoder: str,
    model: Model,
    label: str,
    loss: str,
    seed: int,
    resplit: bool,
    positive_from: Level | None,
    items: Path,
    embeddings: Path,
    predictions: Path,
    weights: Path,
    record: Path,
) -> None:
    table = parquet.read_items(items)
    features = np.load(embeddings, mmap_mode="r")
    sides = np.array(split.of_run(table, seed, resplit, dataset))
    cut = table.scale.cut(positive_from) if LABELS[label].binary else None
    targets = LABELS[label].target(table.counts, cut, seed)
    try:
        done = training.train(
            features, targets, sides, loss=LOSSES[loss].per_item, model=model, seed=seed
        )
    except InputError as error:
        raise InputError(f"{dataset}, {encoder}, {label}/{loss}, seed {seed}: {error}") from None

    held = np.flatnonzero(sides != "train")
    logits = models.predict_logits(done.network, features[held])
    parquet.write_predictions(
        predictions, [table.ids[row] for row in held], sides[held].tolist(), logits
    )
    models.save_weights(done.network, weights)
    used = {"batch_size": done.batch_size, "learning_rate": done.learning_rate}
    storage.write_json(
        record,
        {
            "dataset": dataset,
            "encoder": encoder,
            "model": model.model_dump() | used,
            "label": label,
            "loss": loss,
            "seed": seed,
            "resplit": resplit,
            "cut": cut,
            "versions": {
                "python": platform.python_version(),
                **{name: version(name) for name in ("dissensus", "numpy", "torch")},
            },
            "device": done.device,
            "best_epoch": done.best_epoch,
            "train_loss": done.train_loss,
            "validation_loss": done.validation_loss,
        },
    )
