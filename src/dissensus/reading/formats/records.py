"""Finding the records within a JSON file that is one object, such as a tool's log."""

from collections.abc import Iterator, Sequence
from typing import Any

from dissensus.core.errors import InputError, listing, quoted, suggestion
from dissensus.core.scale import caseless
from dissensus.reading.formats import names
from dissensus.reading.formats.table import JsonObject
from dissensus.reading.settings import Reading

_WRAPPERS = ("instances", "records", "items", "examples")
_RIVAL = 0.5  # a list that is at least this share of the longest could be the one that is meant


def records_within(whole: JsonObject, file: str, reading: Reading) -> list[JsonObject]:
    """The list that `records` names, a table as pandas writes it, or else the longest list."""
    lists = dict(_lists_of_records(whole, ""))
    if reading.records in lists:
        return lists[reading.records]
    if reading.records and not reading.by_row:  # by row, it may be meant for the answers' file
        remedy = suggestion(reading.records, lists) if lists else "Leave that flag out."
        raise InputError(
            f"{file} has no list of records at {quoted(reading.records)} for --records. {remedy}"
        )
    parts, has_text = list(whole.values()), any(map(names.is_text, whole))
    if _all_of(str, whole.get("columns")) and _all_of(list, whole.get("data")):  # pandas' "split"
        return [dict(zip(whole["columns"], row, strict=False)) for row in whole["data"]]
    if parts and _all_of(dict, parts):
        if has_text and all(part.keys() == parts[0].keys() for part in parts):  # pandas' default
            return [{key: part[row] for key, part in whole.items()} for row in parts[0]]
        if not lists or _are_alike(parts):
            return [{"id": key, **part} for key, part in whole.items()]
    if lists and list(lists) == list(whole) and all(map(names.side, whole)):
        return [{"split": key, **row} for key, rows in whole.items() for row in rows]
    if has_text or isinstance(whole.get("data"), dict):  # it may be one item, with its ratings
        lists = {path: own for path, own in lists.items() if any(map(names.is_text, own[0]))}
    if lists:
        wrapped = {path: own for path, own in lists.items() if path in _WRAPPERS}
        return _longest(wrapped or lists, file, reading.named_columns)
    if parts and _all_of(list, parts):
        if has_text and len(set(map(len, parts))) == 1:  # a list per column
            return [dict(zip(whole, row, strict=True)) for row in zip(*parts, strict=True)]
        return [{"text": key, "ratings": part} for key, part in whole.items()]
    return [whole]


def _all_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(entry, kind) for entry in value)


def _are_alike(parts: list[JsonObject]) -> bool:
    """Whether an object's values are records by their ids, and not the sections of a log."""
    if len(parts) == 1:
        return any(map(names.is_text, parts[0]))
    return all(part.keys() & parts[0].keys() for part in parts)


def _lists_of_records(node: JsonObject, prefix: str) -> Iterator[tuple[str, list[JsonObject]]]:
    for key, value in node.items():
        if isinstance(value, dict):
            yield from _lists_of_records(value, f"{prefix}{key}.")
        elif value and _all_of(dict, value):
            yield f"{prefix}{key}", value


def _longest(
    lists: dict[str, list[JsonObject]], file: str, named: Sequence[str]
) -> list[JsonObject]:
    """The longest list. Of several that are about as long, only one may have the named fields."""
    least = _RIVAL * max(map(len, lists.values()))
    wanted = {caseless(name).partition(".")[0] for name in named}
    hits = {
        path: len(wanted.intersection(map(caseless, own[0])))
        for path, own in lists.items()
        if len(own) >= least
    }
    rivals = [path for path, count in hits.items() if count == max(hits.values())]
    if len(rivals) > 1:
        raise InputError(
            f"{file}: the records could be any of the lists {listing(rivals)}. Name one with "
            "--records."
        )
    return lists[rivals[0]]
