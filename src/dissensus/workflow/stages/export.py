"""From a dataset's runs to the model that is handed over."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dissensus.core import parquet
from dissensus.core.own_parts import look_in
from dissensus.model import selection
from dissensus.model.annotator_effects import AnnotatorEffects
from dissensus.model.build import build_model, item_inputs, now
from dissensus.model.model_folders import export_from_study
from dissensus.model.risk_control import RiskTargets
from dissensus.study.settings import MetricSettings
from dissensus.study.stored_runs import load_predictions, open_matrix, with_stored_errors
from dissensus.training.encoders.embeddings import EmbeddingRecord


def export(
    *,
    dataset: str,
    scoring: MetricSettings,
    finetuned: list[str],
    targets: dict[str, float | None],
    folders: dict[str, list[Path | None]],
    facts: dict[str, Any],
    loss_folder: Path,
    media: list[Path],
    items_table: Path,
    runs: list[Path],
    weights: list[Path],
    errors: list[Path],
    posteriors: Sequence[Path] = (),
    embeddings: list[Path],
    vectors: list[Path],
    personal: Path | None = None,
    written: Path,
) -> None:
    """Store the best model in the folder of `written`. If its promise is refused, the last stays.

    `folders` and `embeddings` have an entry for each encoder, and `vectors` has two: its features
    and its layers.
    """

    look_in(loss_folder)
    loaded = load_predictions(runs, parquet.read_items(items_table), scoring, posteriors)
    seeds, choice = selection.recommend(with_stored_errors(loaded, errors), finetuned)
    files = {run.run: path for run, path in zip(loaded, weights, strict=True)}
    name = seeds[0].run.encoder
    items, place = seeds[0].items, list(folders).index(name)
    embedding = EmbeddingRecord.read(embeddings[place])
    encoder, own = embedding.encoder, vectors[2 * place : 2 * place + 2]
    blocks = (
        [] if seeds[0].run.model in finetuned else [open_matrix(path, len(items)) for path in own]
    )
    model = build_model(
        seeds,
        [files[run.run].read_bytes() for run in seeds],
        item_inputs(items, media, blocks, embedding.truncated_items),
        targets=RiskTargets(**targets),
        made=now(),
        dataset=dataset,
        encoder=encoder and encoder.at(*folders[name]),
        choice=choice,
        personal=AnnotatorEffects.read(personal) if personal else None,
        **facts,
    )
    for sentence in export_from_study(written.parent, model):
        print(sentence)
    written.touch()
