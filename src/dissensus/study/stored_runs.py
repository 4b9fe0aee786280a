"""A study's stored predictions, beside the items that they are about."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.lib.format import open_memmap

from dissensus.core import migrations, parquet, storage
from dissensus.core.errors import InputError
from dissensus.core.items import Items
from dissensus.core.runs import Budget, Run
from dissensus.study.settings import MetricSettings
from dissensus.training.predictions import Predictions, soft_target


def load_predictions(
    paths: Sequence[Path], items: Items, settings: MetricSettings, posteriors: Sequence[Path] = ()
) -> list[Predictions]:
    """Load each run's predictions.

    `posteriors` are those of a fitted soft label: one for all runs, or one for each seed's split.
    """
    by_split = {
        int(path.stem.removeprefix("split")): parquet.read_posterior(path) for path in posteriors
    }

    @cache
    def target(seed: int) -> np.ndarray | None:
        return soft_target(items, settings.soft_label, by_split.get(seed, by_split.get(0)))

    cut = items.scale.cut(settings.positive_from)
    position = {item_id: row for row, item_id in enumerate(items.ids)}
    loaded = []
    for path in paths:
        stored = parquet.read_predictions(path)
        if not position.keys() >= set(stored.ids):
            raise InputError(f"{path} is from before the ratings changed. Run the study again.")
        run, budget = (stored.run, stored.budget) if stored.run else _named_by_folder(path)
        rows = np.array([position[name] for name in stored.ids])
        sides = np.array(stored.sides)
        loaded.append(
            Predictions(
                run,
                items,
                cut,
                rows,
                sides,
                stored.logits,
                stored.temperatures,
                target=target(run.seed),
                budget=budget,
                bins=settings.ece_bins,
                main=settings.main,
            )
        )
    return loaded


def write_errors(path: Path, runs: Sequence[Predictions]) -> None:
    """Store each run's error on the validation items under each calibrator."""
    rows = [
        {"run": str(tuple(run.run)), "calibrator": name, "error": error}
        for run in runs
        for name, error in run.errors.items()
    ]
    parquet.write_table(path, pa.Table.from_pylist(rows))


def with_stored_errors(runs: Sequence[Predictions], paths: Sequence[Path]) -> list[Predictions]:
    """The runs with what `write_errors` stored of them."""
    errors = defaultdict[str, dict[str, float]](dict)
    for row in (row for path in paths for row in parquet.read_table(path).to_pylist()):
        errors[row["run"]][row["calibrator"]] = row["error"]
    return [replace(run, errors=errors[str(tuple(run.run))]) for run in runs]


def _named_by_folder(path: Path) -> tuple[Run, Budget | None]:
    """The run and any budget of a predictions file that does not name them itself."""
    if not (named := migrations.run_in_folder(path)):
        raise storage.damaged(path)
    run, budget = named
    return Run._make(run), Budget._make(budget) if budget else None


def write_blocks(files: Sequence[Path], rows: int, blocks: Iterable[Sequence[np.ndarray]]) -> None:
    """Each block holds the next rows of every file."""
    with ExitStack() as stack:
        temporaries, start = [stack.enter_context(storage.atomic(file)) for file in files], 0
        for block in blocks:
            for temporary, values in zip(temporaries, block, strict=True):
                if not start:
                    _create(temporary, (rows, values.shape[1]))
                open_memmap(temporary, "r+")[start : start + len(values)] = values
            start += len(block[0])


def _create(path: Path, shape: tuple[int, int]) -> None:
    open_memmap(path, "w+", np.float32, shape)
    if hasattr(os, "posix_fallocate"):  # a full disk is then an error here, and no crash later
        with path.open("r+b") as file:
            os.posix_fallocate(file.fileno(), 0, path.stat().st_size)


def open_matrix(path: Path, rows: int) -> np.ndarray:
    """A stored matrix, which must have a row for each item."""
    try:
        matrix = open_memmap(path, "r")
    except (OSError, ValueError):
        raise storage.damaged(path) from None
    if len(matrix) != rows:
        raise storage.damaged(path)
    return matrix
