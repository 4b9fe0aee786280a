"""Reading ratings, and scoring predictions against them. Nothing here imports torch."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from dissensus.annotators.summary import Summary, summarise
from dissensus.api.values import as_given, as_matrix, column_names, declared_scale, plain_keys
from dissensus.config.dataset import PATH_KEYS
from dissensus.config.parsing import parse_dataset
from dissensus.core.errors import InputError, counted, listing, naming_keywords, quoted
from dissensus.core.parquet import items_tables
from dissensus.display.wording import agreement
from dissensus.ratings.datasets import DatasetFiles, dataset_entry
from dissensus.ratings.detect.layout import UnclearTextError
from dissensus.ratings.formats import names
from dissensus.ratings.formats.frames import Frame
from dissensus.ratings.matrices import NamedMatrix
from dissensus.ratings.questions import by_question
from dissensus.ratings.split import draw_sides
from dissensus.serving.fresh_ratings import FreshItems

Source: TypeAlias = pd.DataFrame | str | PathLike[str]


class RatedItems:
    """Ratings that have been read. Get them from `dissensus.read`."""

    def __init__(self, entry: dict[str, Any], files: DatasetFiles, source: object) -> None:
        self._entry, self._files, self._ratings = entry, files, files.read_with_groups()
        fields = self._ratings.items.field_names
        frame = source if isinstance(source, pd.DataFrame) else pd.DataFrame()
        self._texts = frame[fields] if fields and set(fields) <= set(frame.columns) else None
        named = [name for name in frame.index.names if name not in (None, *frame.columns)]
        self._frame = frame.reset_index(named) if named else frame.copy(deep=False)
        matrix = next(iter(files.media), None)
        self._feature_names = matrix.columns if isinstance(matrix, NamedMatrix) else []

    @cached_property
    def _summary(self) -> Summary:
        return summarise(self._ratings, self._files.dataset.positive_from)

    @property
    def summary(self) -> dict[str, Any]:
        """What `inspect --json` prints."""
        return self._summary.model_dump(mode="json")

    @cached_property
    def items(self) -> pd.DataFrame:
        """A row for each item, with its `counts` and the `split` that `fit` uses by default."""
        items = self._ratings.items
        items = replace(items, split=draw_sides(items, 0, self._files.dataset.shares))
        return pa.concat_tables(items_tables(items)).to_pandas()

    def _indexed(self, table: pd.DataFrame, column: str) -> pd.DataFrame:
        """The table, indexed by its `item_id` or `annotator` as the caller's frame has them."""
        dataset, is_item = self._files.dataset, column == "item_id"
        given = dataset.item if is_item else column_names(dataset.annotator)
        looks_right = names.is_item if is_item else names.is_annotator
        candidates = (
            values
            for name, values in self._frame.items()
            if (name in given if given else looks_right(str(name)))
        )
        index = as_given(table[column], candidates)
        if index is None:
            return table.reset_index(drop=True)
        return table.set_axis(index.rename(None) if index.name in table.columns else index)

    def _fresh_items(self, question: str | None) -> FreshItems:
        """The items, for `calibrate_on`."""
        return FreshItems(self._ratings.items, self._files.media)

    def __repr__(self) -> str:
        summary = self._summary
        dropped = [f"dropped {count:,} ({reason})" for reason, count in summary.dropped.items()]
        sizes = f"{counted(summary.items, 'item')}, {counted(summary.ratings, 'rating')}"
        warnings = [f"Warning: {warning}" for warning in summary.warnings]
        return "\n".join(
            [sizes, agreement(summary), *self._ratings.log.decisions, *dropped, *warnings]
        )


class RatedQuestions:
    """The ratings of several questions, which `questions` holds by name."""

    def __init__(self, questions: dict[str, RatedItems]) -> None:
        self.questions = questions

    @property
    def summary(self) -> dict[str, Any]:
        """What `inspect --json` prints."""
        return by_question({name: rated.summary for name, rated in self.questions.items()})

    @cached_property
    def items(self) -> pd.DataFrame:
        """Each question's items, with its name in the column `question`."""
        parts = (rated.items.assign(question=name) for name, rated in self.questions.items())
        return pd.concat(parts, ignore_index=True)

    def _fresh_items(self, question: str | None) -> FreshItems:
        """The items of the question that a model answers, for `calibrate_on`."""
        if question not in self.questions:
            raise InputError(
                f"--calibrate-on has the questions {listing(self.questions)}. Give the ratings of "
                "the one that the model answers."
            )
        return self.questions[question]._fresh_items(question)

    def __repr__(self) -> str:
        return "\n\n".join(f"{quoted(name)}: {rated!r}" for name, rated in self.questions.items())


def read(
    source: Source | Sequence[Source] | Mapping[str, Source],
    *,
    mirror: str | PathLike[str] | None = None,
    **keys: Any,
) -> RatedItems | RatedQuestions:
    """Read raw ratings, in any shape that `dissensus inspect` takes.

    Parameters
    ----------
    source
        A DataFrame, a file or a catalogue name; a list of them; or a mapping with one for each of
        "train", "validation" and "test".
    mirror
        A folder that holds the catalogue's files, for use without a network.
    **keys
        A dataset's keys, as in a config, such as `text`, `rating` and `scale`. `texts` may also be
        a DataFrame. `features` may be a matrix, or a DataFrame with the items' ids as its index.

    Returns
    -------
    RatedItems
        It has `summary` and `items`, and goes into `audit`, `fit`, `score` and `estimate`. With
        several questions, `questions` holds each by name.

    Examples
    --------
    >>> import dissensus, pandas as pd
    >>> votes = pd.DataFrame({"text": ["fine", "fine", "rude", "rude"], "rating": [1, 1, 2, 3]})
    >>> dissensus.read(votes).items.set_index("text").loc["rude", "counts"].tolist()
    [0, 1, 1]
    """
    in_memory: dict[str, Any] = {}

    def named(value: Any, name: str) -> Any:
        """Paths as strings, and data in memory under a name that stands for it."""
        if isinstance(value, Mapping):
            return {key: named(inner, f"{name}[{key!r}]") for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return [named(inner, f"{name}[{place}]") for place, inner in enumerate(value)]
        if isinstance(value, pd.DataFrame | np.ndarray) and name.startswith("features"):
            in_memory[name] = as_matrix(value) if isinstance(value, pd.DataFrame) else value
        elif isinstance(value, pd.DataFrame):
            in_memory[name] = Frame(value, name)
        elif isinstance(value, str | PathLike):
            return fspath(value)
        else:
            raise InputError(f"{name} is {quoted(repr(value))}. Give a DataFrame or a path.")
        return name

    with naming_keywords():
        path = named(source, "source")
        if in_memory or isinstance(path, dict):
            entry = {"name": "ratings", "path": path}
        else:
            entry = dataset_entry([path] if isinstance(path, str) else path, Path())
        entry |= {key: named(keys[key], key) for key in PATH_KEYS if keys.get(key) is not None}
        entry |= plain_keys({key: value for key, value in keys.items() if key not in PATH_KEYS})
        if isinstance(source, pd.DataFrame) and not {
            "scale",
            "bins",
            "recode",
            "multi_label",
        } & set(entry):
            scale = declared_scale(source, column_names(entry.get("rating")))
            entry |= {"scale": scale} if scale else {}
        files = DatasetFiles(parse_dataset(entry), fspath(mirror) if mirror else None, in_memory)
        ratings = read_files(files, entry, source)
        for rated in each_question(ratings).values():
            rated._ratings.items.scale.cut(files.dataset.positive_from)  # refuses a wrong level
        return ratings


def read_files(
    files: DatasetFiles, entry: Mapping[str, Any] = {}, source: object = None
) -> RatedItems | RatedQuestions:
    """Read each question's ratings. Where `item` names the ids, an unclear text is left out.

    `entry` holds the keys as the user gave them, and `source` is what they asked to read.
    """
    try:
        parts = files.questions().items()
        questions = {question: RatedItems(dict(entry), part, source) for question, part in parts}
    except UnclearTextError:
        if not files.dataset.item:
            raise
        return read_files(files.without_text(), entry, source)
    return questions.get("") or RatedQuestions(questions)


def each_question(ratings: object) -> dict[str, RatedItems]:
    """What `read` gave, by question; under "", if there is only the one."""
    if not isinstance(ratings, RatedItems | RatedQuestions):
        raise InputError(
            f"ratings is a {type(ratings).__name__}. Pass it through dissensus.read first."
        )
    return {"": ratings} if isinstance(ratings, RatedItems) else ratings.questions
