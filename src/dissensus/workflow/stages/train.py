"""One run: on frozen features or with its encoder, and perhaps cross-fitted or on a budget."""

import platform
import time
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from dissensus.core import parquet, storage
from dissensus.core.errors import error_context
from dissensus.core.labels import label_named
from dissensus.core.own_parts import look_in
from dissensus.core.runs import Budget, Run, Scope
from dissensus.core.scale import Level
from dissensus.study.stored_runs import open_matrix
from dissensus.training.budgets import on_budget
from dissensus.training.encoders.frozen import open_encoder
from dissensus.training.encoders.pretrained import Pretrained
from dissensus.training.fitting import fit_run
from dissensus.training.folds import fold_sides
from dissensus.training.record import RunRecord
from dissensus.training.settings import Model
from dissensus.training.split import split_of_run
from dissensus.training.weights import to_bytes
from dissensus.workflow.hardware import Hardware
from dissensus.workflow.resources import write_benchmark
from dissensus.workflow.run_cache import RunCache


def train(
    *,
    dataset: str,
    run: Run,
    model: Model,
    redraw: list[float] | None,
    positive_from: Level | None,
    budget: Budget | None = None,
    scope: Scope | None = None,
    folder: Path | None = None,
    loss_folder: Path | None = None,
    cache: Path,
    hardware: Hardware,
    digest: str,
    items_table: Path,
    embeddings: Sequence[Path] = (),
    pretrained: Path | None = None,
    posterior: Path | None = None,
    predictions: Path,
    record: Path,
    weights: Path | None = None,
) -> None:
    """Store a run's logits, its record and its weights, unless the cache has them.

    `digest` stands for the settings and the code. `folder` is that of a local encoder.
    """

    items = parquet.read_items(items_table)
    matrices = [open_matrix(path, len(items)) for path in embeddings]
    encoder = Pretrained.read(pretrained).at(folder) if pretrained else None
    contents = map(storage.sha256, filter(None, [items_table, posterior, *embeddings]))
    key = [digest, encoder.identity if encoder else "", *contents]
    outputs = [predictions, record, weights] if weights else [predictions, record]
    kept = RunCache(cache, "finetune" if encoder else "train", outputs, key)
    if kept.restore():
        return
    if kept.borrow():
        parquet.write_predictions(
            predictions, parquet.read_predictions(predictions)._replace(run=run)
        )
        found = RunRecord.read(record)
        renamed = found.model.model_copy(update={"name": model.name})
        found.model_copy(
            update={"dataset": dataset, "encoder": run.encoder, "model": renamed}
        ).write(record)
        kept.keep()
        return

    look_in(loss_folder)
    sides = (
        fold_sides(items, scope, dataset)
        if scope
        else split_of_run(items, run.seed, dataset, redraw)
    )
    items = on_budget(items, sides, budget, run.seed) if budget else items
    cut = items.scale.cut(positive_from) if label_named(run.label).binary else None
    fitted = parquet.read_posterior(posterior) if posterior else None
    features = open_encoder(items.kind, encoder) if encoder else matrices
    with (
        hardware.claimed(),
        error_context(f"{dataset}, {run.encoder}, {run.condition}, seed {run.seed}"),
    ):
        start = time.perf_counter()
        done = fit_run(
            items,
            features,
            sides,
            run.condition,
            model,
            run.seed,
            cut=cut,
            posterior=fitted,
            device=hardware.device,
            checkpoint=kept.checkpoint,
        )
        seconds = time.perf_counter() - start

    ids = [items.ids[row] for row in done.rows]
    stored = parquet.StoredPredictions(
        run, budget, ids, sides[done.rows].tolist(), done.logits, done.temperatures
    )
    parquet.write_predictions(predictions, stored)
    if weights:
        storage.write_bytes(weights, to_bytes(done.fitted, model))
    used = done.history.model_dump(include={"batch_size", "learning_rate"})
    learned_from = sides != "test" if model.folds > 1 else sides == "train"
    RunRecord(
        **dict(done.history),
        dataset=dataset,
        encoder=run.encoder,
        model=model.model_copy(update=used),
        label=run.label,
        loss=run.loss,
        seed=run.seed,
        resplit=bool(redraw),
        cut=cut,
        versions={"python": platform.python_version()}
        | {name: version(name) for name in ("dissensus", "numpy", "torch")},
        device=done.device,
        seconds=round(seconds, 2),
        items=int((learned_from & items.rated).sum()),
        ratings=int(items.counts[sides != "test"].sum()),
    ).write(record)
    kept.keep()
    write_benchmark()


finetune = train  # under a name of its own, for which the launcher imports an encoder's libraries
