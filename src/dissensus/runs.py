"""A finished run's stored logits, beside the items that they are about."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dissensus import labels, parquet
from dissensus.calibration import fit_temperature
from dissensus.errors import InputError
from dissensus.items import Items
from dissensus.metrics import Scored, log_softmax
from dissensus.settings import Run


def identify(folder: Path) -> Run:
    """The run that a folder under results/runs holds."""
    encoder, model, label, loss, seed = folder.parts[-5:]
    return Run(encoder, model, label, loss, int(seed.removeprefix("seed")))


@dataclass(frozen=True)
class Predictions:
    run: Run
    folder: Path
    items: Items
    cut: int | None
    rows: np.ndarray  # into `items`
    sides: np.ndarray
    logits: np.ndarray

    @property
    def binary(self) -> bool:
        return labels.LABELS[self.run.label].binary

    def scored(self, side: str, temperature: float = 1) -> Scored:
        here = self.sides == side
        log_q = log_softmax(self.logits[here], temperature)
        counts = self.items.counts[self.rows[here]]
        return Scored(counts, log_q, self.cut, self.items.scale.ordered, self.binary)

    def groups(self, side: str) -> list[str]:
        return [self.items.groups[row] for row in self.rows[self.sides == side]]

    def training_rows(self) -> np.ndarray:
        return np.setdiff1d(np.arange(len(self.items)), self.rows)

    def fitted_temperature(self) -> float:
        """Fitted on the validation items, against the raters' distribution."""
        here = self.sides == "validation"
        counts = self.items.counts[self.rows[here]]
        target = labels.distribution(labels.sides(counts, self.cut) if self.binary else counts)
        return fit_temperature(self.logits[here], target)


def load_predictions(paths: list[Path], items: Items, cut: int | None) -> list[Predictions]:
    position = {item_id: row for row, item_id in enumerate(items.ids)}
    loaded = []
    for path in paths:
        ids, sides, logits = parquet.read_predictions(path)
        if not position.keys() >= set(ids):
            raise InputError(f"{path} is from before the ratings changed. Run the study again.")
        rows = np.array([position[item_id] for item_id in ids])
        folder = path.parent
        loaded.append(
            Predictions(identify(folder), folder, items, cut, rows, np.array(sides), logits)
        )
    return loaded
