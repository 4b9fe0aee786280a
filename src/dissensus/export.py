"""Choosing the model to hand over, and the folder that holds it."""

import shutil
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save

from dissensus import labels, parquet, storage
from dissensus.agreement import brier_floor
from dissensus.encoders import folder_files
from dissensus.items import hash64
from dissensus.metrics import METRICS, Scored, measure, or_none
from dissensus.pages import render
from dissensus.runs import Predictions, load_predictions
from dissensus.threshold import choose_threshold

RECORD = "model.json"
WEIGHTS = "model.safetensors"
EVIDENCE = "evidence.safetensors"
ENCODER_FOLDER = "encoder"


@dataclass(frozen=True)
class Export:
    """All that prediction needs, apart from the weights."""

    record: dict[str, Any]
    # The validation scores, to choose another threshold, and hashes of the texts that were seen.
    evidence: dict[str, np.ndarray]


def recommend(runs: list[Predictions], *, resplit: bool) -> tuple[Predictions, dict[str, Any]]:
    """The best seed of the condition that is best on validation items at its fitted temperature.

    Binary models take part only if there is no other, as they give no distribution.
    """
    rivals = [r for r in runs if not r.binary] or runs
    metric = "brier_binary" if rivals[0].binary else "brier"
    scores = defaultdict(list)
    for r in rivals:
        scores[r.run[:4]].append(
            (METRICS[metric](r.scored("validation", r.fitted_temperature())), r)
        )
    means = {
        system: float(np.mean([value for value, _ in each])) for system, each in scores.items()
    }
    seeds = scores[min(means, key=means.__getitem__)]
    # With a split per seed, the best seed would only be the one with the easiest items.
    _, chosen = seeds[0] if resplit else min(seeds, key=lambda pair: pair[0])
    return chosen, {"metric": metric, "validation": {"/".join(s): v for s, v in means.items()}}


def describe(
    chosen: Predictions,
    dataset: str,
    encoder: dict[str, Any],
    *,
    precision: float | None = None,
    recall: float | None = None,
) -> Export:
    items, cut = chosen.items, chosen.cut
    temperature = chosen.fitted_temperature()
    validation, test = (chosen.scored(side, temperature) for side in ("validation", "test"))
    trained_on = chosen.training_rows()

    def hashes(rows: np.ndarray) -> np.ndarray:
        return np.array([hash64(items.fields[row]) for row in rows], np.uint64)

    evidence = {
        "train": hashes(trained_on),
        "validation": hashes(chosen.rows[chosen.sides == "validation"]),
    }
    threshold, flag = None, None
    if cut:
        evidence |= {"score": validation.q_positive, "positive": validation.positive}
        threshold = choose_threshold(
            validation.q_positive, validation.positive, precision=precision, recall=recall
        )
        flagged = test.q_positive >= threshold.value
        hits = int((flagged & test.positive).sum())
        flag = {"flagged": int(flagged.sum()), "positive": int(test.positive.sum()), "hits": hits}

    prior = labels.distribution(items.counts[trained_on]).mean(0)
    with np.errstate(divide="ignore"):
        guess = np.tile(np.log(prior), (len(test), 1))
    record = {
        "dataset": dataset,
        "run": chosen.run._asdict(),
        "scale": list(items.scale.levels),
        "ordered": items.scale.ordered,
        "cut": cut,
        "binary": chosen.binary,
        "fields": items.field_names,
        "encoder": encoder,
        "temperature": temperature,
        "threshold": threshold and asdict(threshold),
        "items": {"train": len(trained_on), "validation": len(validation), "test": len(test)},
        "test": _defined(measure(test)),
        "test_flag": flag,
        "test_floor": None if chosen.binary else brier_floor(test.counts),
        "test_prior": _defined(measure(Scored(test.counts, guess, cut, items.scale.ordered))),
    }
    return Export(record, evidence)


def describe_run(folder: Path) -> Export:
    """One run's folder as a model, from the results that it lies among."""
    results, dataset, encoder = folder.parents[6], folder.parts[-6], folder.parts[-5]
    items = parquet.read_items(results / "items" / f"{dataset}.parquet")
    cut = storage.read_json(folder / "run.json")["cut"]
    if cut is None:
        positive = storage.read_json(results / "summaries" / f"{dataset}.json")["positive"]
        cut = len(items.scale) - len(positive) if positive else None
    (run,) = load_predictions([folder / "predictions.parquet"], items, cut)
    used = storage.read_json(results / "embeddings" / dataset / f"{encoder}.json")["encoder"]
    return describe(run, dataset, used)


def write(folder: Path, export: Export, weights: Path) -> None:
    """A folder that needs nothing outside itself, other than a hub's encoder."""
    record = dict(export.record)
    with storage.atomic(folder) as temporary:
        temporary.mkdir()
        if record["encoder"]["local"]:
            source = Path(record["encoder"]["model"])
            for file in folder_files(source):
                copy = temporary / ENCODER_FOLDER / file.relative_to(source)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
            record["encoder"] = {**record["encoder"], "model": ENCODER_FOLDER}
        shutil.copyfile(weights, temporary / WEIGHTS)
        (temporary / EVIDENCE).write_bytes(save(export.evidence, storage.tensor_metadata()))
        storage.write_json(temporary / RECORD, record)
        storage.write_text(temporary / "README.md", render("model_card.md", model=record))


def _defined(figures: dict[str, float]) -> dict[str, float | None]:
    return {name: or_none(value) for name, value in figures.items()}
