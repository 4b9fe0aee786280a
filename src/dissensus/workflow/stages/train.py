"""One run: on frozen features or with its encoder, and perhaps on a fold or a smaller budget."""

import platform
import sys
import time
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from dissensus.config.dataset import INPUT_KINDS
from dissensus.config.models import Model
from dissensus.core import storage
from dissensus.core.errors import placed
from dissensus.core.labels import LABELS
from dissensus.core.runs import Budget, Fold, Run
from dissensus.core.scale import Level
from dissensus.encoders.pretrained import Pretrained
from dissensus.workflow import paths
from dissensus.workflow.hardware import Hardware
from dissensus.workflow.job import (
    Code,
    Files,
    Job,
    Settings,
    UserPath,
    Wildcards,
)
from dissensus.workflow.plan import Plan, encoder_folder
from dissensus.workflow.run_cache import RunCache


def _inputs(plan: Plan, w: Wildcards) -> Files:
    model, label = plan.model(w), plan.condition(w).label
    files: Files = {"items_table": paths.ITEMS}
    if model.implementation.trains_encoder:
        files["pretrained"] = paths.PRETRAINED
    else:
        files["embeddings"] = [paths.FEATURES, paths.LAYERS] if model.layers else [paths.FEATURES]
    if LABELS[label].fitted:
        split = w.seed if plan.study.resplit else 0
        files["posterior"] = paths.POSTERIOR.format(dataset=w.dataset, label=label, seed=split)
    return files


def _settings(plan: Plan, w: Wildcards) -> Settings:
    model, condition = plan.model(w), plan.condition(w)
    settings = {
        "dataset": w.dataset,
        "run": (w.encoder, w.model, *condition, int(w.seed)),
        "model": model.recipe,
        "redraw": plan.redraw(w),
        "positive_from": plan.dataset(w).positive_from if LABELS[condition.label].binary else None,
    }
    if hasattr(w, "purchase"):
        settings["budget"] = (w.purchase, int(w.size))
    if hasattr(w, "fold"):
        settings |= {"fold": (w.scope, int(w.fold)), "redraw": None}
    if model.implementation.trains_encoder:
        settings["folder"] = encoder_folder(plan.encoder(w))
    if condition.has_own_loss:
        settings["loss_folder"] = UserPath(_loss_folder(plan))
    return settings


def _code(plan: Plan, w: Wildcards) -> Code:
    """The run's own label, loss and kind of model; and the encoder, if it is trained too."""
    kind, condition = plan.model(w).implementation, plan.condition(w)
    roots = [f"{kind.module}:fit"]
    if kind.trains_encoder:
        roots.append(str(INPUT_KINDS[plan.dataset(w).kind].encoder))
    if condition.has_own_loss:
        roots.append(condition.loss)
    return Code(
        tuple(roots),
        folder=_loss_folder(plan) if condition.has_own_loss else None,
        labels=(condition.label,),
        losses=(condition.loss,),
        input_kinds=(),
    )


def _loss_folder(plan: Plan) -> Path:
    return Path(plan.study.loss_folder or ".").absolute()


TRAIN = Job("train", _inputs, _settings, _code, untracked=("cache", "hardware", "digest"))
FINETUNE = TRAIN._replace(script="finetune")


def train(
    *,
    dataset: str,
    run: Run,
    model: Model,
    redraw: list[float] | None,
    positive_from: Level | None,
    budget: Budget | None = None,
    fold: Fold | None = None,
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
    from dissensus.core import parquet
    from dissensus.encoders.frozen import open_encoder
    from dissensus.models.fit import fit_run
    from dissensus.models.folds import fold_sides
    from dissensus.models.purchases import on_budget
    from dissensus.models.record import RunRecord
    from dissensus.models.weights import to_bytes
    from dissensus.ratings.split import of_run
    from dissensus.workflow.benchmark import write_benchmark
    from dissensus.workflow.stored_embeddings import open_matrix

    items = parquet.read_items(items_table)
    matrices = [open_matrix(path, len(items)) for path in embeddings]
    encoder = Pretrained.read(pretrained).at(folder) if pretrained else None
    contents = map(storage.sha256, filter(None, [items_table, posterior, *embeddings]))
    key = [digest, encoder.identity if encoder else "", *contents]
    outputs = [predictions, record, weights] if weights else [predictions, record]
    kept = RunCache(cache, "finetune" if encoder else "train", outputs, key)
    if kept.restore():
        return

    if loss_folder:
        sys.path.append(str(loss_folder))
        sys.dont_write_bytecode = True  # a .pyc file would miss an edit within the same second
    sides = fold_sides(items, fold, dataset) if fold else of_run(items, run.seed, dataset, redraw)
    items = on_budget(items, sides, budget, run.seed) if budget else items
    cut = items.scale.cut(positive_from) if LABELS[run.label].binary else None
    fitted = parquet.read_posterior(posterior) if posterior else None
    features = open_encoder(items.kind, encoder) if encoder else matrices
    with hardware.claimed(), placed(f"{dataset}, {run.encoder}, {run.condition}, seed {run.seed}"):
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
        items=int(((sides == "train") & items.rated).sum()),
        ratings=int(items.counts[sides != "test"].sum()),
    ).write(record)
    kept.keep()
    write_benchmark()
