"""`dissensus train`."""

import shlex
import textwrap
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dissensus.cli import aims, sources, studies
from dissensus.config import parsing
from dissensus.config.dataset import INPUT_KINDS, Dataset
from dissensus.core import parquet
from dissensus.core.errors import InputError
from dissensus.core.items import Items
from dissensus.encoders.embeddings import embed_items
from dissensus.evaluation import successor
from dissensus.metrics.promises import Aims
from dissensus.metrics.scored import Scored
from dissensus.ratings.datasets import DatasetFiles
from dissensus.serving import export
from dissensus.serving.verdict import verdict_text
from dissensus.workflow import paths, succession
from dissensus.workflow.stored_models import open_models


def main(args: Namespace) -> int:
    """Train the recommended model, compare it with the one in use, and put it in its place."""
    out = args.out or Path(f"{sources.default_out(args)}-model")
    succession.check_free(out)
    folder = out / paths.TRAINED_STUDY
    study, body = studies.checked(
        args, folder, _recipe(studies.settings(args, Path.cwd(), args.calibrate_on))
    )
    if len({dataset.origin for dataset in study.datasets}) > 1:
        raise InputError(f"{args.files[0]} has several datasets. Name one file or dataset.")
    fresh = aims.fresh_ratings(args)
    targets = [paths.MODEL.format(dataset=dataset.name) for dataset in study.datasets]
    outcome = studies.make(args, folder, study, body, targets)
    if outcome.status or not outcome.ran:
        return outcome.status

    models = [export.read((folder / target).resolve()) for target in targets]
    if fresh is not None:
        flags = {
            key: value for key, value in aims.asked(args)._asdict().items() if value is not None
        }
        models = aims.applied(models, Aims(**study.aims | flags), fresh, study.device)
    last = succession.in_use(out)
    for model in models:
        if model.record.promise_refused:
            kept = "The last model stays in use." if last else "No model was put in use."
            raise InputError(f"{model.record.promise_refused} {kept}")
    old_models = open_models(last) if last else []
    if succession.are_same(models, old_models):
        lines = ["The model in use is the one that these ratings give, so it stays."]
    else:
        lines = []
        for dataset, model in zip(study.datasets, models, strict=True):
            olds = [old for old in old_models if old.record.question == model.record.question]
            lines += ["", *(_compared(folder, dataset, study.mirror, model, old) for old in olds)]
            lines += verdict_text(model.record).splitlines()
        succession.promote(out, models)
    print(*(textwrap.fill(line, 100) for line in lines), "", sep="\n")
    example = INPUT_KINDS[study.datasets[0].kind].example_file
    print(f"Predict: dissensus predict {shlex.quote(str(out))} {example} --out predictions.csv")
    return 0


def _recipe(settings: dict[str, Any]) -> dict[str, Any]:
    """The config, with the recommended model and condition in place of any others."""
    datasets = []
    for entry in settings["datasets"]:
        recipe = {
            "models": ["tuned"],
            "conditions": [str(parsing.parse_dataset(entry).recommended)],
        }
        datasets.append(({"name": entry} if isinstance(entry, str) else entry) | recipe)
    return settings | {"datasets": datasets}


def _compared(
    folder: Path, dataset: Dataset, mirror: str | None, new: export.Export, old: export.Export
) -> str:
    """The sentence on a new model and the last one. The study's cache has the items' vectors."""
    items = parquet.read_items(folder / paths.ITEMS.format(dataset=dataset.name))
    if difference := successor.unlike(new, old):
        return f"The new model cannot be compared with the last one, as its {difference} changed."
    rows = successor.unmet_rows(items, old)
    if not len(rows):
        return (
            "The new model cannot be compared with the last one, which has met all its test items."
        )
    tested = replace(
        items, ids=[items.ids[row] for row in rows], fields=[items.fields[row] for row in rows]
    )
    media = DatasetFiles(dataset, mirror).media if dataset.media else []
    cache, counts = folder / paths.CACHE / paths.VECTOR_CACHE, items.counts[rows]
    new_side, old_side = (
        Scored(counts, _predicted(model, tested, media, cache), new.record.cut, items.scale.ordered)
        for model in (new, old)
    )
    return successor.comparison((new, old), (new_side, old_side), items.group_codes[rows])


def _predicted(model: export.Export, items: Items, media: list[Any], cache: Path) -> np.ndarray:
    from dissensus.serving.torch_backend import TorchBackend  # it imports torch

    backend = TorchBackend(model, "cpu")
    _, blocks = embed_items(items, model.record.encoder, media, cache)
    return backend.calibrated_blocks(blocks)
