"""Nested records, from JSON or Parquet, as a flat table."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from dissensus.core.errors import InputError, listing, quoted
from dissensus.core.scale import caseless
from dissensus.reading.formats import names
from dissensus.reading.formats.blocks import Body, Row
from dissensus.reading.formats.json_values import decoded, is_json_lines, values_by_line
from dissensus.reading.formats.records import records_within
from dissensus.reading.formats.table import JsonObject, JsonObjects, Table, clean_text
from dissensus.reading.formats.text_files import TextFile
from dissensus.reading.settings import Reading

_HEAD = 200  # records from which a file's layout is told
_MOST_COLUMNS = 20_000


def json_records(file: TextFile, reading: Reading) -> tuple[JsonObjects, str]:
    """A JSON file's records, and what their places count. Only JSON Lines is read bit by bit."""

    def records(values: Iterable[tuple[int, Any]], unit: str) -> Iterator[tuple[int, JsonObject]]:
        for place, value in values:
            if not isinstance(value, dict | str):
                raise InputError(
                    f"{file.path}, {unit} {place}: {quoted(cell(value), 30)} is not a record. "
                    "Write "
                    'one object per item or rating, as in {"text": "...", "ratings": [1, 2]}.'
                )
            yield place, value if isinstance(value, dict) else {"text": value}

    if is_json_lines(file):
        return lambda: records(values_by_line(file), "line"), "line"
    with file.open() as stream:
        whole = decoded(stream.read().rstrip() or "[]", str(file.path))
    entries = whole if isinstance(whole, list) else [whole]
    if not entries:
        raise InputError(f"{file.path} is empty. Export the ratings again.")
    if len(entries) == 1 and isinstance(entries[0], dict):
        entries = records_within(entries[0], str(file.path), reading)
    return lambda: records(enumerate(entries, 1), "record"), "record"


def cell(value: Any) -> str:
    """A JSON value as the text of a cell."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)


def flatten(record: JsonObject, prefix: str = "") -> dict[str, str]:
    """Nested fields under dotted names. Ratings by annotator or by level stay one cell."""
    flat: dict[str, str] = {}
    for key, value in record.items():
        if isinstance(value, dict) and not _is_ratings(key, value):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = cell(value)
    return flat


def _is_ratings(key: str, value: JsonObject) -> bool:
    called = names.is_rating(key) or not names.COUNT.isdisjoint(names.words(key))
    fields = any(names.is_rating(inner) or caseless(inner) == "value" for inner in value)
    return called and not fields and not any(isinstance(v, dict) for v in value.values())


def head_table(name: str, records: JsonObjects, unit: str) -> Table:
    """The first records as rows, enough to tell what wrote them. `flat_table` gives them all."""
    start = Table(
        name, [], Body(0, lambda: iter(())), unit, nested=lambda: islice(records(), _HEAD)
    )
    return replace(flat_table(start), nested=records)


def flat_table(table: Table) -> Table:
    """A column for every field that occurs in any record."""
    return reshaped(table, lambda record: [record]) if table.nested else table


def reshaped(table: Table, rows_of: Callable[[JsonObject], Iterable[JsonObject]]) -> Table:
    """The flat table in which each record gives any number of rows."""

    def flat() -> Iterator[tuple[int, dict[str, str]]]:
        return ((at, flatten(row)) for at, record in table.records() for row in rows_of(record))

    columns: dict[str, int] = {}
    for _, fields in flat():
        for key in fields:
            columns.setdefault(key, len(columns))
        if len(columns) > _MOST_COLUMNS:
            raise InputError(
                f"{table.name}: its records have over {_MOST_COLUMNS:,} different fields, the "
                "limit. Give every record the same keys."
            )

    def rows() -> Iterator[Row]:
        for place, fields in flat():
            cells = [""] * len(columns)
            for key, value in fields.items():
                cells[columns[key]] = value
            if fields:
                yield place, cells

    titles = list(map(clean_text, columns))
    return replace(
        table, columns=titles, body=Body(len(titles), rows), nested=None, sparse=bool(table.nested)
    )


def rating_table(table: Table, rating: list[str]) -> Table:
    """Nested records as a flat table, with a row for each entry of their list of ratings."""
    lists = _lists_of_ratings(table.nested, rating) if table.nested else []
    if not lists:
        return flat_table(table)
    nested, *rivals = lists
    if rivals:
        raise InputError(
            f"{table.name}: the ratings could be in any of the lists {listing(lists)}. Name one "
            f"with --rating, as in {quoted('.'.join([nested, *rating[:1]]))}."
        )

    def exploded(record: JsonObject) -> Iterator[JsonObject]:
        rest = {k: v for k, v in record.items() if k != nested}
        entries = record.get(nested)
        for entry in (entries if isinstance(entries, list) else [entries]) or [None]:
            yield rest | flatten(
                entry if isinstance(entry, dict) else {"rating": entry}, f"{nested}."
            )

    table = reshaped(table, exploded)
    inner = [c for c, column in enumerate(table.columns) if column.startswith(f"{nested}.")]
    outer = [c for c in range(len(table.columns)) if c not in inner]
    people = [c for c in inner if names.is_annotator(table.columns[c])] or inner + outer
    table.candidates = {"rating": inner, "annotator": people, "text": outer, "item": outer}
    table.note(f"each entry of {quoted(nested)} is one rating")
    return table


def _lists_of_ratings(records: JsonObjects, rating: list[str]) -> list[str]:
    """The fields that hold a list of objects, each of which may be a rating."""
    head = [record for _, record in islice(records(), _HEAD)]
    inner = defaultdict[str, set[str]](set)
    for key, value in chain.from_iterable(record.items() for record in head):
        if isinstance(value, list) and value and isinstance(value[0], dict):
            inner[key] |= set(map(caseless, chain(flatten(value[0]), flatten(value[0], f"{key}."))))
    called = [
        key
        for key in inner
        if names.is_annotator(key.removesuffix("s"))
        or names.is_rating(key)
        or names.key(key) in ("responses", "answers")
    ]
    if not rating:
        return called[:1]
    wanted = caseless(rating[0])
    if wanted in map(caseless, chain.from_iterable(head)):
        return [key for key in inner if caseless(key) == wanted][:1]
    return [key for key in inner if wanted in inner[key]] or called[:1]
