"""A study's stored predictions, beside the items that they are about."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from dissensus.core import parquet, storage
from dissensus.core.errors import InputError
from dissensus.core.items import Items
from dissensus.core.runs import Budget, Run
from dissensus.evaluation.targets import soft_target
from dissensus.metrics.predictions import Predictions
from dissensus.workflow.scoring import MetricSettings

# Format 1 names a run by its folder alone.
_FORMAT_1 = re.compile(
    r"(?:/budget/[^/]+/(ratings|items)(\d+))?/([^/]+)/([^/]+)/(\w+)/(\w+)/seed(\d+)/[^/]+$"
)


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
            )
        )
    return loaded


def _named_by_folder(path: Path) -> tuple[Run, Budget | None]:
    if not (match := _FORMAT_1.search(path.absolute().as_posix())):
        raise storage.damaged(path)
    purchase, size, encoder, model, label, loss, seed = match.groups()
    budget = Budget._make((purchase, int(size))) if purchase else None
    return Run(encoder, model, label, loss, int(seed)), budget
