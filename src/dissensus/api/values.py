"""Between the values of NumPy and pandas that callers hold, and the plain ones that keys take."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from dissensus.ratings.formats import names
from dissensus.ratings.formats.records import cell
from dissensus.ratings.formats.table import clean_id
from dissensus.ratings.matrices import NamedMatrix

_SWITCHES = ("no_text", "nominal", "multi_label", "pool", "optional", "file_per_annotator")


def plain_keys(keys: Mapping[str, Any]) -> dict[str, Any]:
    """A dataset's keys in Python's own types, less those that are None."""
    given = {key: value for key, value in keys.items() if value is not None}
    return {key: value if key in _SWITCHES else plain(value) for key, value in given.items()}


def plain(value: Any) -> Any:
    """Arrays, Series and sets as lists, and True as the level "true" that a file would hold."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bool):
        return cell(value)
    if isinstance(value, Mapping):
        return {plain(key): plain(inner) for key, inner in value.items()}
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(
        value, list | tuple | np.ndarray | pd.Series | pd.Index | pd.api.extensions.ExtensionArray
    ):
        return [plain(inner) for inner in value]
    return value


def column_names(given: str | Iterable[str] | None) -> list[str]:
    """One name, several or none, as a list."""
    if given is None:
        return []
    return [given] if isinstance(given, str) else list(map(str, given))


def as_matrix(features: pd.DataFrame) -> NamedMatrix:
    """A frame of features, with its rows' ids and its columns' names."""
    is_numeric = all(map(pd.api.types.is_numeric_dtype, features.dtypes))
    values = features.to_numpy(np.float32, na_value=np.nan) if is_numeric else features.to_numpy()
    has_names = all(isinstance(name, str) for name in features.columns)
    index = features.index
    return NamedMatrix(
        values,
        ids=[clean_id(cell(label)) for label in index.tolist()],
        ids_are_meant=index.name is not None or not pd.api.types.is_integer_dtype(index),
        columns=list(features.columns) if has_names else [],
    )


def declared_scale(frame: pd.DataFrame, rating: list[str]) -> list[Any] | None:
    """The categories of the ratings, if they are ordered Categoricals.

    With no `rating` named, those are a column called like a rating, or several with one type.
    """
    ordered = {
        str(name): dtype
        for name, dtype in frame.dtypes.items()
        if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered
    }
    types = list(ordered.values())
    scales = {
        dtype
        for name, dtype in ordered.items()
        if (name in rating if rating else names.is_rating(name) or types.count(dtype) > 1)
    }
    return plain(scales.pop().categories) if len(scales) == 1 else None


def as_given(ids: pd.Series, columns: Iterable[pd.Series]) -> pd.Index | None:
    """These ids in the type and name of the first of a caller's columns that holds them all."""
    for column in columns:
        typed = {
            clean_id(cell(value)): value for value in column.dropna().drop_duplicates().tolist()
        }
        if len(ids) and ids.isin(list(typed)).all():
            return pd.Index(ids.map(typed).tolist(), name=column.name)
    return None
