"""From one dataset's trained runs to their logits for another dataset's items."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dissensus.core import parquet
from dissensus.core.errors import InputError
from dissensus.core.own_parts import look_in
from dissensus.study.settings import MetricSettings
from dissensus.study.stored_runs import load_predictions, open_matrix
from dissensus.study.transfer import unmet_items, write_transfer
from dissensus.training.encoders.frozen import open_encoder
from dissensus.training.encoders.pretrained import Pretrained
from dissensus.training.weights import from_bytes


def transfer(
    *,
    target: str,
    folder: Path | None,
    loss_folder: Path,
    items_table: Path,
    runs: list[Path],
    weights: list[Path],
    target_items: Path,
    vectors: list[Path],
    pretrained: Sequence[Path] = (),
    out: Path,
) -> None:
    """Store the logits. A fine-tuned run needs its `pretrained` encoder, and any `folder`."""
    look_in(loss_folder)
    items, found = parquet.read_items(target_items), []
    matrices = [open_matrix(path, len(items)) for path in vectors]
    encoder = (
        open_encoder(items.kind, Pretrained.read(*pretrained).at(folder)) if pretrained else None
    )
    loaded = load_predictions(runs, parquet.read_items(items_table), MetricSettings())
    by_split = {run.test_rows.tobytes(): run for run in loaded}
    unmet = {split: unmet_items(run, items, target) for split, run in by_split.items()}
    for run, path in zip(loaded, weights, strict=True):
        rows = unmet[run.test_rows.tobytes()]
        fitted, model = from_bytes(path.read_bytes(), path, encoder)
        if model.implementation.trains_encoder:
            inputs = np.array(items.fields, object)[rows]
        else:
            inputs = np.hstack([matrix[rows] for matrix in matrices[: len(fitted.sizes.blocks)]])
            if inputs.shape[1] != sum(fitted.sizes.blocks):
                raise InputError(f"test_on: {target} has another number of features. Take it out.")
        found.append((rows, fitted.predict(inputs)[0].astype(np.float32)))
    write_transfer(out, found)
