"""From a dataset's items to its features. `folder` is where a local encoder now lies."""

from contextlib import nullcontext
from itertools import takewhile
from pathlib import Path

from dissensus.config.dataset import INPUT_KINDS
from dissensus.config.encoders import Encoder
from dissensus.encoders.pretrained import Pretrained
from dissensus.workflow import paths
from dissensus.workflow.forcing import request_to_encode_again
from dissensus.workflow.hardware import Hardware
from dissensus.workflow.job import (
    BEFORE_TRAINING,
    Code,
    Files,
    Job,
    Settings,
    Wildcards,
)
from dissensus.workflow.plan import Plan, encoder_folder


def _fetch_settings(plan: Plan, w: Wildcards) -> Settings:
    """An encoder's folder, if it has one, counts by its contents alone."""
    encoder = plan.encoder(w)
    folder = encoder_folder(encoder)
    return {"encoder": encoder.model_copy(update={"model": ""} if folder else {}), "folder": folder}


FETCH_ENCODER = Job("fetch_encoder", {}, _fetch_settings, BEFORE_TRAINING)


def fetch_encoder(*, encoder: Encoder, folder: Path | None, out: Path) -> None:
    """Settle the revision and download it, so that no later job needs a network."""
    weights = Pretrained.resolve(encoder.model_copy(update={"model": str(folder or encoder.model)}))
    if not weights.at_hand:
        print(f"Fetching {weights.model}", flush=True)
        weights.fetch()
    weights.write(out)


def ready_features(plan: Plan) -> list[str]:
    """The names of the encoders that stand for ready features."""
    encoders = (e for dataset in plan.study.datasets for e in plan.study.encoders_of(dataset))
    return [encoder.name for encoder in encoders if not encoder.model]


def of_the_question_before(plan: Plan, w: Wildcards) -> list[str]:
    """The embedding to wait for, so that the texts that two questions share are encoded once."""
    before = list(takewhile(lambda dataset: dataset.name != w.dataset, plan.questions(w)))
    return [paths.EMBEDDING.format(dataset=before[-1].name, encoder=w.encoder)] if before else []


def _embed_inputs(plan: Plan, w: Wildcards) -> Files:
    """Ready features have no encoder."""
    return {"inputs": paths.INPUTS, "pretrained": paths.PRETRAINED if plan.encoder(w).model else []}


def _embed_settings(plan: Plan, w: Wildcards) -> Settings:
    dataset = plan.dataset(w)
    media = [plan.source(dataset, name) for name in dataset.media]
    return {"dataset": w.dataset, "media": media, "folder": encoder_folder(plan.encoder(w))}


def _embed_code(plan: Plan, w: Wildcards) -> Code:
    """The encoder of the dataset's kind of input."""
    kind = plan.dataset(w).kind
    encoder = INPUT_KINDS[kind].encoder
    return Code((encoder,) if encoder else (), labels=(), input_kinds=(kind,))


EMBED = Job("embed", _embed_inputs, _embed_settings, _embed_code, untracked=("cache", "hardware"))


def embed(
    *,
    dataset: str,
    media: list[Path],
    folder: Path | None,
    cache: Path,
    hardware: Hardware,
    inputs: Path,
    pretrained: Path | None = None,
    features: Path,
    layers: Path,
    record: Path,
) -> None:
    """Store each item's vector, and those of the inner layers. Only new items are encoded."""
    from dissensus.core import parquet
    from dissensus.encoders.embeddings import embed_items
    from dissensus.ratings.split import check_encodable
    from dissensus.workflow.benchmark import write_benchmark
    from dissensus.workflow.stored_embeddings import write_blocks

    items = parquet.read_items(inputs)
    check_encodable(items, dataset)
    weights = Pretrained.read(pretrained).at(folder) if pretrained else None
    request = request_to_encode_again(cache, features)
    with hardware.claimed() if weights else nullcontext():
        vectors = cache / paths.VECTOR_CACHE
        facts, blocks = embed_items(
            items, weights, media, vectors, hardware.device, again=request.exists()
        )
    request.unlink(missing_ok=True)
    if weights:
        print(
            f"{dataset}: {features.stem} encoded {facts.encoded:,} new of {facts.texts:,} "
            f"{items.kind}s; {facts.truncated:,} were cut to its length limit"
        )
    write_blocks([features, layers], len(items), blocks)
    facts.write(record)
    if facts.encoded:
        write_benchmark()
