"""Between the values of NumPy and pandas that callers hold, and the plain ones that keys take."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from dissensus.core.settings import comma_list
from dissensus.reading.formats.nested import cell
from dissensus.training.datasets import DatasetEntry

_SWITCHES = [key for key, field in DatasetEntry.model_fields.items() if field.annotation is bool]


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
    if isinstance(value, list | tuple) or hasattr(value, "__array__"):
        return [plain(inner) for inner in value]
    return value


def column_names(given: str | Iterable[str] | None) -> list[str]:
    """One name, several or none, as a list."""
    if given is None:
        return []
    return [given] if isinstance(given, str) else list(map(str, given))


def pair_names(given: str | Iterable[str] | None) -> list[str]:
    """Several names, which one string gives with commas between them."""
    return comma_list(given) if isinstance(given, str) else column_names(given)
