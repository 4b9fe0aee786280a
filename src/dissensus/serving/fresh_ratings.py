"""The rated items that `calibrate_on` stands for, put on a model's scale."""

from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias, runtime_checkable

import numpy as np
import pandas as pd

from dissensus.config.dataset import Reading
from dissensus.core.errors import InputError, listing, placed, quoted
from dissensus.core.items import Items
from dissensus.core.scale import Scale
from dissensus.ratings.formats.frames import Frame
from dissensus.ratings.formats.opening import open_table
from dissensus.ratings.reading import read_ratings
from dissensus.serving.record import ModelRecord


class FreshItems(NamedTuple):
    """Rated items, and their features or the place of their images."""

    items: Items
    media: list[Any]


@runtime_checkable
class ReadRatings(Protocol):
    """What `dissensus.read` returns."""

    def _fresh_items(self, question: str | None) -> FreshItems:
        """The items that were rated on this question."""


FreshRatings: TypeAlias = ReadRatings | pd.DataFrame | str | PathLike[str]


def fresh_items(given: FreshRatings, model: ModelRecord) -> FreshItems:
    """The items of ratings that were read already, or of a table of rated texts."""
    fresh = (
        given._fresh_items(model.question)
        if isinstance(given, ReadRatings)
        else _read(given, model)
    )
    items = fresh.items
    if items.kind != model.kind or (
        model.kind == "text" and len(items.field_names) != len(model.fields)
    ):
        raise InputError(
            f"--calibrate-on: the model reads the {model.kind} {listing(model.fields)}, and these "
            f"ratings have {listing(items.field_names) or 'none'}. Read them as it was trained."
        )
    return fresh


def counts_on_scale(items: Items, scale: Scale) -> np.ndarray:
    """The items' counts of a model's levels, of which the ratings may have used only some."""
    counts = np.zeros((len(items), len(scale)), int)
    for column, level in enumerate(items.scale.levels):
        index = scale.index(str(level))
        if index is None:
            raise InputError(
                f"--calibrate-on: the rating {quoted(level)} is not on the model's scale, {scale}. "
                "Give ratings on that scale."
            )
        counts[:, index] += items.counts[:, column]
    return counts


def _read(given: object, model: ModelRecord) -> FreshItems:
    if not isinstance(given, pd.DataFrame | str | PathLike):
        raise InputError(f"calibrate_on is a {type(given).__name__}. Give a DataFrame or a path.")
    source = Frame(given, "calibrate_on") if isinstance(given, pd.DataFrame) else Path(given)
    table = open_table(source, Reading())
    keys: dict[str, Any] = {"scale": model.scale, "nominal": not model.ordered}
    if model.kind == "text" and all(map(table.matches, model.fields)):
        keys["text"] = model.fields
    if model.question:
        keys["rating"] = [model.question]
    with placed("--calibrate-on (a config, or dissensus.read, can name its columns)"):
        return FreshItems(read_ratings([source], Reading(**keys)).items, [])
