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
from dissensus.config.dataset import PATH_KEYS
from dissensus.config.parsing import parse_dataset
from dissensus.core.errors import InputError, counted, naming_keywords, quoted
from dissensus.core.parquet import items_tables
from dissensus.ratings.datasets import DatasetFiles, dataset_entry
from dissensus.ratings.detect.layout import UnclearTextError
from dissensus.ratings.formats.frames import Frame
from dissensus.ratings.questions import by_question
from dissensus.ratings.split import draw_sides

Source: TypeAlias = pd.DataFrame | str | PathLike[str]


class RatedItems:
    """Ratings that have been read. Get them from `dissensus.read`."""

    def __init__(self, entry: dict[str, Any], files: DatasetFiles, source: object) -> None:
        self._entry, self._files, self._ratings = entry, files, files.read_with_groups()
        fields = self._ratings.items.field_names
        frame = source if isinstance(source, pd.DataFrame) else pd.DataFrame()
        self._texts = frame[fields] if fields and set(fields) <= set(frame.columns) else None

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

    def __repr__(self) -> str:
        summary = self._summary
        dropped = [f"dropped {count:,} ({reason})" for reason, count in summary.dropped.items()]
        sizes = f"{counted(summary.items, 'item')}, {counted(summary.ratings, 'rating')}"
        warnings = [f"Warning: {warning}" for warning in summary.warnings]
        return "\n".join([sizes, *self._ratings.log.decisions, *dropped, *warnings])


class RatedQuestions:
    """The ratings of several questions, which `questions` holds by name."""

    def __init__(self, questions: dict[str, RatedItems]) -> None:
        self.questions = questions

    @property
    def summary(self) -> dict[str, Any]:
        """What `inspect --json` prints."""
        return by_question({name: each.summary for name, each in self.questions.items()})

    @cached_property
    def items(self) -> pd.DataFrame:
        """Each question's items, with its name in the column `question`."""
        parts = (each.items.assign(question=name) for name, each in self.questions.items())
        return pd.concat(parts, ignore_index=True)

    def __repr__(self) -> str:
        return "\n\n".join(f"{quoted(name)}: {each!r}" for name, each in self.questions.items())


def read(
    source: Source | Sequence[Source] | Mapping[str, Source],
    *,
    mirror: str | PathLike[str] | None = None,
    **keys: Any,
) -> RatedItems | RatedQuestions:
    """Read ratings from a DataFrame, a file or a catalogue name; or from one for each side.

    `keys` are those of a dataset in a config, such as `text`, `rating` and `scale`. `texts` may
    also be a DataFrame, and `features` a matrix.
    """
    in_memory: dict[str, Any] = {}

    def named(value: Any, name: str) -> Any:
        """Paths as strings, and data in memory under a name that stands for it."""
        if isinstance(value, Mapping):
            return {key: named(each, f"{name}[{key!r}]") for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [named(each, f"{name}[{place}]") for place, each in enumerate(value)]
        if isinstance(value, pd.DataFrame | np.ndarray) and name.startswith("features"):
            in_memory[name] = np.asarray(value)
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
        given = {key: value for key, value in keys.items() if value is not None}
        entry |= {k: named(v, k) if k in PATH_KEYS else v for k, v in given.items()}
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
