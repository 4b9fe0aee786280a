"""A dataset's keys, with those of its entry in the catalogue behind them."""

from typing import Any

from dissensus.core import locations
from dissensus.core.checking import read_yaml
from dissensus.core.errors import InputError, quoted, suggestion


def as_keys(entry: str | dict[str, Any]) -> dict[str, Any]:
    """An entry of `datasets` as a mapping, also where it is a bare name."""
    return {"name": entry} if isinstance(entry, str) else entry


def with_catalogue(keys: dict[str, Any]) -> dict[str, Any]:
    """The keys, and any that the catalogue has for a dataset of their name."""
    catalogue = locations.names(locations.CATALOGUE)
    if keys.get("name") in catalogue:
        listed = read_yaml(locations.CATALOGUE / f"{keys['name']}.yaml")
        return {**listed, **keys, "sources": _merged(listed["sources"], keys.get("sources", {}))}
    if keys.keys() == {"name"}:
        raise InputError(
            f"unknown dataset {quoted(keys['name'])}. {suggestion(keys['name'], catalogue)} "
            "For a file of your own, write {name: mine, path: ratings.csv}."
        )
    return keys


def _merged(listed: Any, given: Any) -> Any:
    """Overriding one checksum leaves the rest of the sources as they are."""
    if not (isinstance(listed, dict) and isinstance(given, dict)):
        return given
    return listed | {key: _merged(listed.get(key), value) for key, value in given.items()}
