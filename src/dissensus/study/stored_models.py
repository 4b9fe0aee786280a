"""Finding the model that a path means: an exported one, a study's, or a single run."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from dissensus.annotators.summary import StudySummary
from dissensus.core import parquet, storage
from dissensus.core.errors import InputError
from dissensus.model.build import build_model, item_inputs
from dissensus.model.model_folders import REFUSED, model_folders
from dissensus.model.record import ModelRecord
from dissensus.model.stored import (
    RECORD,
    StoredModel,
    check_unchanged,
    encoder_folders,
    is_unchanged,
    read_model,
)
from dissensus.model.versions import CURRENT, model_in_use
from dissensus.study import paths
from dissensus.study.settings import MetricSettings
from dissensus.study.stored_runs import load_predictions, open_matrix
from dissensus.training.encoders.embeddings import EmbeddingRecord
from dissensus.training.encoders.pretrained import Pretrained
from dissensus.training.record import RunRecord

_MOST_TRIES = 5


def open_models(path: Path) -> list[StoredModel]:
    """The model in this folder or the only one below it; or one for each question of a file.

    If another command replaces the model while it is read, it is read again.
    """
    for _ in range(_MOST_TRIES):
        before = _last_changes(path)
        try:
            models = _open_models(path)
        except (InputError, OSError):
            if _last_changes(path) == before:
                raise
        else:
            if _last_changes(path) == before:
                return models
    return _open_models(path)


def _last_changes(path: Path) -> list[tuple[int, int]]:
    """What differs once any folder that could hold the model has been replaced or changed."""
    folders = [path, path / CURRENT, *_study_models(path)]
    return [(f.stat().st_ino, f.stat().st_ctime_ns) for f in folders if f.exists()]


def _study_models(path: Path) -> list[Path]:
    return storage.visible(path / "results/models") or storage.visible(path / "models")


def _open_models(path: Path) -> list[StoredModel]:
    if (path / paths.RUN_RECORD).is_file() and path.resolve().match("runs/*/*/*/*/*/seed*"):
        return [_single_run(path.resolve())]
    path = model_in_use(path) or path
    of_study = [model for folder in _study_models(path) for model in model_folders(folder)]
    folders = of_study if of_study and not (path / RECORD).exists() else model_folders(path)
    if len(folders) > 1:
        folders = _of_one_file(path, folders)
    if not folders and (
        refused := [*path.glob(REFUSED), *path.glob(f"results/models/*/{REFUSED}")]
    ):
        raise InputError(f"{path} holds no model. {ModelRecord.read(refused[0]).promise_refused}")
    if not folders:
        raise InputError(
            f"{path} holds no model. Give the --out folder of a finished `dissensus train` or "
            "`run`, a folder from results/models, or a run's folder that lies under results/runs."
        )
    return [read_model(folder.resolve()) for folder in folders]


def _of_one_file(path: Path, folders: list[Path]) -> list[Path]:
    """The one whole set of questions. A question that is no longer asked names an older set."""
    sets = defaultdict(list)
    for folder in folders:
        record = ModelRecord.read(folder / RECORD)
        sets[tuple(record.questions)].append((record.question or "", folder))
    whole = [
        [dict(models)[name] for name in asked]
        for asked, models in sets.items()
        if sorted(name for name, _ in models) == sorted(asked)
    ]
    if len(whole) != 1 or () in sets:
        raise InputError(f"{path} holds several models. Name one: {', '.join(map(str, folders))}.")
    return whole[0]


def _single_run(folder: Path) -> StoredModel:
    """One run as a model, calibrated from the results that it lies among."""
    results = folder.parents[paths.RUN.count("/") - 1]
    run = RunRecord.read(folder / paths.RUN_RECORD)

    def file(pattern: str) -> Path:
        name = pattern.format(dataset=run.dataset, encoder=run.encoder)
        return results / name.removeprefix("results/")

    items = parquet.read_items(file(paths.ITEMS))
    summary = StudySummary.read(file(paths.SUMMARY))
    positive_from = items.scale.levels[run.cut] if run.cut else next(iter(summary.positive), None)
    embedding = EmbeddingRecord.read(file(paths.EMBEDDING))
    encoder, is_frozen = embedding.encoder, not run.model.implementation.trains_encoder
    patterns = [paths.FEATURES, paths.LAYERS] if is_frozen else []
    blocks = [open_matrix(file(pattern), len(items)) for pattern in patterns]
    if not (folder / paths.WEIGHTS).is_file():
        raise storage.damaged(folder / paths.WEIGHTS)
    model = build_model(
        load_predictions([folder / paths.PREDICTIONS], items, MetricSettings(positive_from)),
        [(folder / paths.WEIGHTS).read_bytes()],
        item_inputs(items, [], blocks, embedding.truncated_items),
        dataset=run.dataset,
        encoder=encoder and _found(encoder, results.parent, file(paths.MODEL)),
        replace=summary.replace,
        credit=summary.credit,
        resplit=run.resplit,
    )
    return replace(model, folder=folder)


def _found(encoder: Pretrained, study: Path, model: Path) -> Pretrained:
    """The encoder in its own folders or, as a study may have been moved, in its model's."""
    folders = [
        study / part.model if is_unchanged(part.at(study / part.model)) else model / inside
        for part, inside in zip(encoder.singles, encoder_folders(encoder), strict=True)
    ]
    check_unchanged(placed := encoder.at(*folders))
    return placed
