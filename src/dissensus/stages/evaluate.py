"""From stored logits to one dataset and encoder's tables, and to the exported model."""

from pathlib import Path

from dissensus import evaluation, parquet, storage
from dissensus import export as exports
from dissensus.runs import Predictions, load_predictions
from dissensus.scale import Level
from dissensus.tables import write_csv


def _load(items: Path, predictions: list[Path], positive_from: Level | None) -> list[Predictions]:
    table = parquet.read_items(items)
    return load_predictions(predictions, table, table.scale.cut(positive_from))


def measure(
    *,
    positive_from: Level | None,
    items: Path,
    predictions: list[Path],
    runs: Path,
    metrics: Path,
    fitted: Path,
    reliability: Path,
) -> None:
    loaded = _load(items, predictions, positive_from)
    write_csv(runs, table := evaluation.per_run(items.stem, loaded))
    write_csv(metrics, evaluation.over_seeds(table))
    write_csv(fitted, evaluation.fitted_temperature(items.stem, loaded))
    write_csv(reliability, evaluation.reliability_bins(items.stem, loaded))


def temperature(
    *,
    positive_from: Level | None,
    grid: list[float],
    items: Path,
    predictions: list[Path],
    out: Path,
) -> None:
    write_csv(
        out, evaluation.temperature_grid(items.stem, _load(items, predictions, positive_from), grid)
    )


def significance(
    *,
    positive_from: Level | None,
    draws: int,
    items: Path,
    predictions: list[Path],
    intervals: Path,
    tests: Path,
) -> None:
    tables = evaluation.compare(items.stem, _load(items, predictions, positive_from), draws)
    for path, table in zip((intervals, tests), tables, strict=True):
        write_csv(path, table)


def export(
    *,
    positive_from: Level | None,
    resplit: bool,
    precision: float | None,
    recall: float | None,
    credit: str,
    items: Path,
    predictions: list[Path],
    encoders: list[Path],
    out: Path,
) -> None:
    chosen, choice = exports.recommend(_load(items, predictions, positive_from), resplit=resplit)
    (encoder,) = (storage.read_json(p)["encoder"] for p in encoders if p.stem == chosen.run.encoder)
    described = exports.describe(chosen, items.stem, encoder, precision=precision, recall=recall)
    described.record.update(choice=choice, credit=credit, resplit=resplit)
    exports.write(out, described, chosen.folder / exports.WEIGHTS)
