"""From a dataset's runs to the model that is handed over."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dissensus.workflow import paths
from dissensus.workflow.job import (
    PACKAGE,
    Code,
    Files,
    Job,
    Settings,
    Wildcards,
)
from dissensus.workflow.plan import Plan, encoder_folder
from dissensus.workflow.scoring import MetricSettings, scored_runs, scoring_settings


def _inputs(plan: Plan, w: Wildcards) -> Files:
    encoders = plan.study.encoders_of(plan.dataset(w))
    return scored_runs(plan, w) | {
        "waits_for": [str(Path(path).with_name(paths.WEIGHTS)) for path in plan.predictions(w)],
        "embeddings": [paths.EMBEDDING.replace("{encoder}", encoder.name) for encoder in encoders],
        "personal": paths.PERSONAL if plan.study.per_annotator else [],
    }


def _settings(plan: Plan, w: Wildcards) -> Settings:
    study, dataset = plan.study, plan.dataset(w)
    return scoring_settings(plan, w) | {
        "select_by": study.select_by,
        "finetuned": study.finetuned,
        "aims": study.aims,
        "folders": {
            encoder.name: encoder_folder(encoder) for encoder in study.encoders_of(dataset)
        },
        "facts": {
            "credit": dataset.credit,
            "replace": dataset.replace,
            "resplit": study.resplit,
            "question": dataset.asked,
            "questions": [question.asked for question in plan.questions(w)],
        },
    }


EXPORT = Job("export", _inputs, _settings, Code(files=(PACKAGE / "serving/model_card.md",)))


def export(
    *,
    dataset: str,
    scoring: MetricSettings,
    select_by: str | None,
    finetuned: list[str],
    aims: dict[str, float | None],
    folders: dict[str, Path | None],
    facts: dict[str, Any],
    items_table: Path,
    runs: list[Path],
    posteriors: Sequence[Path] = (),
    embeddings: list[Path],
    personal: Path | None = None,
    out: Path,
) -> None:
    """Store the best model. `folders` and `embeddings` are those of each encoder, in one order."""
    from dissensus.annotators.personal import Personal
    from dissensus.core import parquet
    from dissensus.encoders.embeddings import EmbeddingRecord
    from dissensus.evaluation import selection
    from dissensus.metrics.promises import Aims
    from dissensus.serving import export as exports
    from dissensus.workflow.stored_runs import load_predictions

    loaded = load_predictions(runs, parquet.read_items(items_table), scoring, posteriors)
    seeds, choice = selection.recommend(loaded, select_by, finetuned)
    files = {run.run: path.with_name(paths.WEIGHTS) for run, path in zip(loaded, runs, strict=True)}
    name = seeds[0].run.encoder
    encoder = EmbeddingRecord.read(dict(zip(folders, embeddings, strict=True))[name]).encoder
    model = exports.export(
        seeds,
        [files[run.run].read_bytes() for run in seeds],
        aims=Aims(**aims),
        made=exports.now(),
        dataset=dataset,
        encoder=encoder and encoder.at(folders[name]),
        choice=choice,
        personal=Personal.read(personal) if personal else None,
        **facts,
    )
    exports.write(out, model)
