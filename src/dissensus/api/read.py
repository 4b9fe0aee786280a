"""The call `read`, its result, and the one loop over several questions.

`dissensus inspect` comes through here, so pandas is imported only once a DataFrame is met.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from dissensus.annotators.summary import Summary, summarise
from dissensus.annotators.summary_text import agreement_sentence, details, overview
from dissensus.api.studies import open_config
from dissensus.api.values import column_names, plain_keys
from dissensus.core.errors import InputError, naming_keywords, quoted
from dissensus.reading.datasets import DatasetFiles, config_file, dataset_entry
from dissensus.reading.detect.layout import UnclearTextError
from dissensus.reading.formats.frames import Frame
from dissensus.reading.formats.opening import Opened
from dissensus.reading.settings import PATH_KEYS
from dissensus.render.result import ByQuestion, OneResult, Result, is_frame
from dissensus.render.wording import paragraphs
from dissensus.training.parsing import parse_dataset
from dissensus.training.split import draw_sides

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "pd.DataFrame | str | PathLike[str]"


class ReadResult(Result):
    """The ratings of one question, as `dissensus.read` returns them.

    Attributes
    ----------
    summary : dict
        What `dissensus inspect --json` prints.
    items : pandas.DataFrame
        A row for each item, with its counts.
    warnings : list of str
    """

    JOB = "summary"

    def __init__(self, source: DatasetFiles, keys: dict[str, Any], frame: Any = None) -> None:
        """Read the `source`. `keys` are those that the user gave, and `frame` is their
        DataFrame."""
        self.source, self.keys, self.dataset = source, keys, source.dataset
        self.frame = None if frame is None else frame.copy(deep=False)
        self.ratings, self.question = source.read_with_groups(), source.dataset.asked
        self.how_read = self.ratings.log.decisions

    def by_row(
        self, item_by: Sequence[str | None] = (), ignore: Sequence[str] = ()
    ) -> "ReadResult":
        """The same ratings with every id as an item, from the rows that are at hand."""
        source = self.source.by_row(list(filter(None, item_by)), ignore)
        return self if source.dataset == self.dataset else ReadResult(source, self.keys, self.frame)

    @cached_property
    def facts(self) -> Summary:
        """The sizes, the scale, the agreement, and what looks doubtful."""
        return summarise(self.ratings, self.dataset.positive_from)

    @property
    def summary(self) -> dict[str, Any]:
        """What `inspect --json` prints."""
        return self.to_json()

    @property
    def warnings(self) -> list[str]:  # type: ignore[override]
        """What looks misread or unusual."""
        return self.facts.warnings

    @cached_property
    def items(self) -> "pd.DataFrame":
        """A row for each item, with its `counts` and the `split` that `fit` uses by default."""
        from dissensus.core.parquet import items_frame  # Parquet is slow to import

        items = self.ratings.items
        return items_frame(replace(items, split=draw_sides(items, 0, self.dataset.shares)))

    def to_json(self) -> dict[str, Any]:
        """The summary."""
        return self.facts.model_dump(mode="json")

    def text(self) -> str:
        """How far the annotators agree, the sizes, the levels and the annotators' habits."""
        agreement = paragraphs([agreement_sentence(self.facts)])
        return "\n".join([agreement, "", *overview(self.facts), *details(self.facts)])


RatingsRead: TypeAlias = ReadResult | ByQuestion[ReadResult]


def read(
    source: "Source | Sequence[Source] | Mapping[str, Source]",
    *,
    mirror: str | PathLike[str] | None = None,
    **keys: Any,
) -> RatingsRead:
    """Read raw ratings, in any shape that `dissensus inspect` takes.

    Parameters
    ----------
    source
        A DataFrame, a file, a config or a catalogue name; a list of frames or files; or a mapping
        with one for each of "train", "validation" and "test".
    mirror
        A folder that holds the catalogue's files, for use without a network.
    **keys
        A dataset's keys, as in a config, such as `text`, `rating` and `scale`. `texts` may also be
        a DataFrame. `features` may be a matrix, or a DataFrame with the items' ids as its index.

    Returns
    -------
    ReadResult
        It has `summary` and `items`, and goes into `audit`, `fit`, `score` and `estimate`. With
        several questions, `questions` holds each by name.

    Examples
    --------
    >>> import dissensus, pandas as pd
    >>> votes = pd.DataFrame({"text": ["fine", "fine", "rude", "rude"], "rating": [1, 1, 2, 3]})
    >>> dissensus.read(votes).items.set_index("text").loc["rude", "counts"].tolist()
    [0, 1, 1]
    """
    with naming_keywords():
        in_memory: dict[str, Any] = {}
        path = _named(source, "source", in_memory)
        paths = {k: _named(keys[k], k, in_memory) for k in PATH_KEYS if keys.get(k) is not None}
        given = plain_keys({k: value for k, value in keys.items() if k not in PATH_KEYS}) | paths
        folder = fspath(mirror) if mirror else None
        if isinstance(path, dict) or any(name.startswith("source") for name in in_memory):
            entry = {"name": "ratings", "path": path} | given
        else:
            names = [path] if isinstance(path, str) else path
            if config_file(names):
                entry, stated = open_config(names, folder)
                folder = stated["mirror"]
            else:
                entry, folder = (
                    dataset_entry(names, Path()),
                    folder and str(Path(folder).absolute()),
                )
            entry |= given
        frame = source if is_frame(source) else None
        if frame is not None and not {"scale", "bins", "recode", "multi_label"} & set(entry):
            from dissensus.api.frames import declared_scale

            if scale := declared_scale(frame, column_names(entry.get("rating"))):
                entry["scale"] = scale
        files = DatasetFiles(parse_dataset(entry), folder, in_memory, Opened())
        return _read_questions(files, entry, frame)


def _named(value: Any, name: str, in_memory: dict[str, Any]) -> Any:
    """A source with its paths as strings. Data in memory go into `in_memory`, under a name."""
    if isinstance(value, Mapping):
        return {key: _named(inner, f"{name}[{key!r}]", in_memory) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_named(inner, f"{name}[{place}]", in_memory) for place, inner in enumerate(value)]
    if isinstance(value, str | PathLike):
        return fspath(value)
    if name.startswith("features") and isinstance(value, np.ndarray):
        in_memory[name] = value
    elif is_frame(value):
        from dissensus.api.frames import as_matrix

        in_memory[name] = as_matrix(value) if name.startswith("features") else Frame(value, name)
    else:
        raise InputError(f"{name} is {quoted(repr(value))}. Give a DataFrame or a path.")
    return name


def _read_questions(source: DatasetFiles, keys: dict[str, Any], frame: Any) -> RatingsRead:
    """Read each question's ratings. Where `item` names the ids, an unclear text is left out."""
    try:
        if not source.dataset.has_questions:
            return ReadResult(source, keys, frame)
        questions = source.questions().items()
        return ByQuestion({name: ReadResult(files, keys, frame) for name, files in questions})
    except UnclearTextError:
        if not source.dataset.item:
            raise
        return _read_questions(source.without_text(), keys, frame)


def questions_of(ratings: object) -> list[ReadResult]:
    """Each question's ratings, from what `read` returned."""
    if isinstance(ratings, ReadResult):
        return [ratings]
    if isinstance(ratings, ByQuestion):
        return list(ratings.questions.values())
    raise InputError(
        f"ratings is a {type(ratings).__name__}. Pass it through dissensus.read first."
    )


def for_each_question(
    ratings: RatingsRead, job: Callable[[ReadResult], OneResult]
) -> OneResult | ByQuestion[OneResult]:
    """The job's result for the only question, or its results for each of several."""
    results = {}
    for rated in questions_of(ratings):
        results[rated.question or ""] = result = job(rated)
        result.question = rated.question
    return ByQuestion(results) if isinstance(ratings, ByQuestion) else result
