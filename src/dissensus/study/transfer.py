"""A dataset's runs on the items of another, less the texts that they have met."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from dissensus.core import parquet
from dissensus.core.errors import InputError
from dissensus.core.items import Items
from dissensus.model.output import loose_keys
from dissensus.training.predictions import Predictions


def unmet_items(run: Predictions, target: Items, name: str) -> np.ndarray:
    """The rows of the target's validation and test items whose texts the run has not met."""
    if len(run.items.field_names) != len(target.field_names):
        raise InputError(f"test_on: {name} has another number of text fields. Give both as many.")
    is_wanted = (np.array(target.split) != "train") & target.rated
    if target.kind in ("text", "span"):
        met = np.delete(loose_keys(run.items.fields), run.test_rows)
        is_wanted &= ~np.isin(loose_keys(target.fields), met)
    if not is_wanted[np.array(target.split) == "test"].any():
        raise InputError(f"test_on: the runs have met every test item of {name}. Take it out.")
    return np.flatnonzero(is_wanted)


def write_transfer(path: Path, found: Sequence[tuple[np.ndarray, np.ndarray]]) -> None:
    """Store the rows and the logits of each run, in the order of the runs."""
    rows, logits = ([own.ravel() for own in column] for column in zip(*found, strict=True))
    parquet.write_table(path, pa.table({"rows": rows, "logits": logits}))


def on_target(
    runs: Sequence[Predictions], path: Path, target: Items, cut: int | None, name: str
) -> list[Predictions]:
    """The runs with what `write_transfer` stored. On another scale, they give yes or no."""
    stored, sides, moved = parquet.read_table(path), np.array(target.split), []
    is_cut = (runs[0].items.scale, runs[0].cut) != (target.scale, cut)
    if is_cut and not (cut and runs[0].cut):
        raise InputError(
            f"test_on: {name} has other levels, so only the yes/no metrics could be given. Give "
            "both datasets a positive_from."
        )
    for run, own_rows, own_logits in zip(runs, stored["rows"], stored["logits"], strict=True):
        rows = own_rows.values.to_numpy()
        logits = own_logits.values.to_numpy().reshape(len(rows), -1)
        if is_cut and not run.binary:
            halves = np.split(logits, [run.cut or 0], axis=1)
            logits = np.column_stack([np.logaddexp.reduce(half, 1) for half in halves])
        where = {"items": target, "cut": cut, "rows": rows, "sides": sides[rows], "logits": logits}
        moved.append(replace(run, **where, temperatures=None, target=None, is_cut=is_cut))
    return moved
