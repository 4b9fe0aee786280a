"""What `score`, `estimate` and `sample` share: ratings by row, and a second table beside them."""

from collections.abc import Mapping, Sequence
from itertools import product
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from dissensus.api.read import RatingsRead, ReadResult, Source, questions_of, read
from dissensus.api.values import column_names, plain
from dissensus.core.errors import InputError, listing, quoted, suggestion
from dissensus.core.items import Ratings
from dissensus.core.prediction_columns import is_predicted
from dissensus.judges.estimate.population import EstimateOptions
from dissensus.judges.other_tables import (
    Where,
    check_questions_are_named,
    open_other,
    part_for,
    stacked_tables,
)
from dissensus.judges.probabilities import own_scale
from dissensus.reading.datasets import rounds_of_ratings
from dissensus.reading.formats import names
from dissensus.reading.formats.frames import Frame
from dissensus.reading.formats.table import Table
from dissensus.reading.settings import Reading
from dissensus.render.result import ByQuestion

GivenRatings: TypeAlias = "RatingsRead | Source | Sequence[Source]"
_LONGEST_USUAL_SCALE = 10


def read_by_row(
    ratings: GivenRatings, other: Source, options: EstimateOptions, keys: Mapping[str, Any]
) -> RatingsRead:
    """The ratings with every id as an item. They are to be joined with the table `other`."""
    item_by = list(filter(None, [options.by, *options.pair]))
    if isinstance(ratings, ReadResult | ByQuestion):
        if given := [key for key, value in keys.items() if value is not None]:
            raise InputError(
                f"The ratings are read already. Pass {listing(given)} to dissensus.read."
            )
        views = {
            own.question or "": own.by_row(item_by, options.answer) for own in questions_of(ratings)
        }
        return ByQuestion(views) if isinstance(ratings, ByQuestion) else views.popitem()[1]
    row_keys: dict[str, Any] = {"by_row": True, "item_by": item_by, "ignore": list(options.answer)}
    if paths := source_names(ratings, ""):
        files = rounds_of_ratings(paths, Path(other) if isinstance(other, str | PathLike) else None)
        row_keys["file_per_annotator"] = (files != paths and len(files) > 1) or None
        ratings = files
    return read(ratings, **row_keys | dict(keys))


def source_names(source: object, otherwise: str) -> list[str]:
    """The paths that a source is made of. One that has data in memory is called `otherwise`."""
    if isinstance(source, ReadResult | ByQuestion):
        first = questions_of(source)[0]
        source = (
            first.dataset.files if all(map(Path.is_file, map(Path, first.dataset.files))) else None
        )
    parts: Sequence[Any] = source if isinstance(source, list | tuple) else [source]
    if parts and all(isinstance(part, str | PathLike) for part in parts):
        return list(map(fspath, parts))
    return [otherwise] if otherwise else []


def row_filter(given: Mapping[str, Any] | None) -> Where:
    """The values to keep in each column, as the strings that a file would hold."""
    lists = {
        name: own if isinstance(own, list) else [own] for name, own in plain(given or {}).items()
    }
    return {name: column_names(values) for name, values in lists.items()}


def open_source(
    source: "Source | Sequence[Source]", name: str, reading: Reading, options: EstimateOptions
) -> Table:
    """Open a file or a DataFrame of items, or several as one. `name` is the argument's."""
    if isinstance(source, str | PathLike) and Path(source).is_dir():
        days = rounds_of_ratings([fspath(source)], None)
        source = source if days == [fspath(source)] else days
    if isinstance(source, list | tuple) and source:
        parts = [open_source(own, f"{name}[{k}]", reading, options) for k, own in enumerate(source)]
        return stacked_tables(parts)
    if not isinstance(source, str | PathLike | pd.DataFrame):
        raise InputError(f"{name} is a {type(source).__name__}. Give a DataFrame or a path.")
    file = Frame(source, name) if isinstance(source, pd.DataFrame) else Path(source)
    return open_other(file, reading, options.answer, options.other_columns)


def open_about(ratings: RatingsRead, source: Source, name: str, options: EstimateOptions) -> Table:
    """Open a table that is about the rated items, as the ratings were opened."""
    questions = questions_of(ratings)
    texts = _texts_for(source, questions) if isinstance(source, pd.DataFrame) else None
    given = source if texts is None else pd.concat([texts, source], axis=1)
    table = open_source(given, name, questions[0].dataset.reading, options)
    if texts is not None:
        table.warn("it has no text, so each row was given that of the ratings' same row.")
    check_questions_are_named(table, [(q.dataset.reading, q.ratings.items) for q in questions])
    _check_names(table, questions[0])
    _check_is_another(table, source, questions[0], options)
    return table


def part_about(table: Table, rated: ReadResult, options: EstimateOptions) -> Table:
    """The table's part for one question."""
    return part_for(table, rated.dataset.reading, options.answers_where)


def on_the_whole_scale(rated: ReadResult, table: Table) -> Ratings:
    """The ratings, with the levels of an inferred scale that nobody happened to choose.

    Those are the ones that the table has columns for, or else the lowest from 1 up. Otherwise the
    middle of the scale, and so what is positive, would move from one sample to the next.
    """
    dataset, scale = rated.dataset, rated.ratings.items.scale
    if dataset.scale or dataset.bins or dataset.multi_label or not scale.ordered:
        return rated.ratings
    levels = own_scale([table], scale.levels)
    for top in range(_LONGEST_USUAL_SCALE + 1):
        if (
            not levels
            and 1 < len(scale) < top
            and scale.levels == tuple(range(top + 1))[-len(scale) :]
        ):
            levels = [*range(1, top + 1)]
    return rated.source.read(scale=levels) if levels else rated.ratings


def _check_names(table: Table, rated: ReadResult) -> None:
    """Refuse a column of `where` or `text` that neither file has."""
    reading, record = rated.dataset.reading, rated.ratings.rows
    for flag, wanted in (("--where", reading.where), ("--text", reading.text)):
        for name in wanted:
            if record and name not in record.found and not table.matches(name):
                raise InputError(
                    f"Neither the ratings nor {table.name} have a column {quoted(name)} for "
                    f"{flag}. {suggestion(name, filter(None, table.columns))}"
                )


def _check_is_another(
    table: Table, source: Source, rated: ReadResult, options: EstimateOptions
) -> None:
    """Refuse answers that are the very cells of the ratings."""
    record = rated.ratings.rows
    if isinstance(source, pd.DataFrame):
        is_same_file = rated.frame is not None and source.equals(rated.frame)
    else:
        files = product(source_names(source, ""), source_names(rated, ""))
        is_same_file = any(Path(one).samefile(other) for one, other in files)
    answers = [name for own in options.answer for name in table.titles(table.matches(own))]
    shared = set(answers).intersection(record.rating_columns if record else ())
    if is_same_file and shared and not options.answers_where:
        raise InputError(
            f"{table.name}: the answers in {listing(sorted(shared))} are the same cells as the "
            "ratings, so people would be set against themselves. Choose the judge's rows with "
            "--answers-where COLUMN=VALUE, and the people's with --where."
        )


def _texts_for(predicted: pd.DataFrame, questions: list[ReadResult]) -> pd.DataFrame | None:
    """The ratings' texts, if `predict` made these predictions from the very frame that was read."""
    frame, fields = questions[0].frame, questions[0].ratings.items.field_names
    if frame is None or not fields or not set(fields) <= set(frame.columns):
        return None
    asked = [question.question or "" for question in questions]
    is_bare = all(is_predicted(column, asked) for column in predicted.columns)
    # The ids or the annotators tell the frame's copies of a text from its ratings of one item.
    telling = [name for name in frame if names.is_item(str(name)) or names.is_annotator(str(name))]
    return (
        frame[list(dict.fromkeys([*fields, *telling]))]
        if is_bare and predicted.index.equals(frame.index)
        else None
    )
