"""From what a user names to a dataset's keys, and from those to its ratings, outside a study."""

import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any

from dissensus.core import locations
from dissensus.core.errors import InputError, listing
from dissensus.core.items import SIDES, Ratings
from dissensus.core.settings import folder_name
from dissensus.core.storage import visible
from dissensus.reading.assemble.attributes import read_columns
from dissensus.reading.catalogue import download
from dissensus.reading.formats import names
from dissensus.reading.formats.opening import Opened
from dissensus.reading.questions import as_datasets, find_questions
from dissensus.reading.reader import read_ratings
from dissensus.reading.settings import Dataset

_TABLES = {".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".gz"}


class DatasetFiles:
    """A dataset's files at hand. Those that it downloads last for as long as this object does.

    `in_memory` holds the data frames and matrices that some of its paths stand for. With `opened`,
    the files' rows are kept, so that no other view of them reads a file again.
    """

    def __init__(
        self,
        dataset: Dataset,
        mirror: str | None = None,
        in_memory: Mapping[str, Any] = {},
        opened: Opened | None = None,
    ) -> None:
        self.dataset, self._opened = dataset, opened
        self._found = {name: Path(name) for name in dataset.paths} | dict(in_memory)
        if fetched := [name for name in dataset.paths if name in dataset.sources]:
            self._scratch = tempfile.TemporaryDirectory()
        for name in fetched:
            source, folder = dataset.sources[name], Path(self._scratch.name)
            local = download.mirrored(mirror, dataset.origin, name, source)
            download.fetch(dataset.name, source, folder / name, local=local, cache=folder)
            self._found[name] = folder / name

    @property
    def media(self) -> list[Any]:
        """The matrices of features, or the folder or archive of the items' files."""
        return [self._found[name] for name in self.dataset.media]

    def questions(self) -> dict[str, "DatasetFiles"]:
        """These files as each question's dataset; under "", if there is only the one."""
        if not self.dataset.has_questions:
            return {"": self}
        files = [self._found[name] for name in self.dataset.files]
        texts, opened = self._found.get(self.dataset.texts or ""), self._opened or Opened()
        names = find_questions(files, self.dataset.reading, texts, opened)
        parts = {name: copy(self) for name in names}
        for part, dataset in zip(parts.values(), as_datasets(self.dataset, names), strict=True):
            part.dataset, part._opened = dataset, opened
        return parts

    def read(self, **changes: Any) -> Ratings:
        """The ratings, with some of the reading keys changed if any are given."""
        return self._reader(self.dataset.reading.model_copy(update=changes))

    def read_with_groups(self) -> Ratings:
        """The ratings, with the annotators' groups if `by_annotator` names any."""
        dataset = self.dataset
        if not dataset.by_annotator:
            return self.read()
        people = self._found.get(dataset.annotators or "")
        return read_columns(self._reader, dataset.reading, [], dataset.by_annotator, people)

    def by_row(self, item_by: Sequence[str] = (), ignore: Sequence[str] = ()) -> "DatasetFiles":
        """These files, read so that every id is an item. `Reading` explains the arguments."""
        files, known = copy(self), self.dataset
        keys = {
            "by_row": True,
            "item_by": list(dict.fromkeys([*known.item_by, *item_by])),
            "ignore": list(dict.fromkeys([*known.ignore, *ignore])),
        }
        files.dataset = known.model_copy(update=keys)
        return files

    def without_text(self) -> "DatasetFiles":
        """These files, read so that the items are their ids and no column is the text."""
        files = copy(self)
        files.dataset = self.dataset.model_copy(update={"no_text": True})
        return files

    @property
    def _reader(self) -> Callable[..., Ratings]:
        return partial(
            read_ratings,
            [self._found[name] for name in self.dataset.files],
            texts=self._found.get(self.dataset.texts or ""),
            sides=self.dataset.file_sides,
            kind=self.dataset.kind,
            media=self.media,
            opened=self._opened,
        )


def config_file(names: Sequence[str]) -> Path | None:
    """The config that these names stand for, if any. No name at all means the quick start."""
    if not names:
        return locations.QUICK_START
    path = Path(names[0])
    if not path.is_file() and names[0] in locations.names(locations.STUDIES):
        return locations.STUDIES / f"{names[0]}.yaml"
    return path if path.suffix.lower() in (".yaml", ".yml") and len(names) == 1 else None


def dataset_entry(given: Sequence[str], base: Path) -> dict[str, Any]:
    """The keys that files, a folder with a file for each side, or a catalogue name stand for."""
    catalogue = locations.names(locations.CATALOGUE)
    paths = [base / name for name in given]
    if len(given) == 1 and given[0] in catalogue and not paths[0].is_file():
        return {"name": given[0]}
    for path, name in zip(paths, given, strict=True):
        if not path.exists():
            raise InputError(
                f"{name}: there is no such file. Check the path, or name one of "
                f"{listing(catalogue)}."
            )
    name = folder_name(
        re.sub(r"(\.\w{2,7})?(\.gz)?$", "", paths[0].resolve().name, flags=re.IGNORECASE), "ratings"
    )
    files = paths
    name = f"my_{name}" if name in catalogue else name
    if len(paths) == 1 and paths[0].is_dir():
        files = [p for p in visible(paths[0]) if p.suffix.lower() in _TABLES and _side(p)]
        if not files and (own := _annotators_files(paths[0])):
            return {"name": name, "path": list(map(str, own)), "file_per_annotator": True}
    by_side = {side: str(file) for file in files if (side := _side(file))}
    one_per_split = len(by_side) == len(files) > 1 and "train" in by_side
    if files is not paths and not one_per_split:
        raise InputError(
            f"{given[0]} is a folder, and does not hold one file each named for train and for dev "
            "or test, or one file of one type for each annotator. Name the files of ratings."
        )
    path_key: Any = [str(file) for file in files] if len(files) > 1 else str(files[0])
    if one_per_split:
        path_key = {side: by_side[side] for side in SIDES if side in by_side}
    return {"name": name, "path": path_key}


def rounds_of_ratings(given: Sequence[str], answers: Path | None) -> list[str]:
    """The files that some files and folders of ratings stand for, in any mix of formats.

    The `answers` may lie in such a folder too. One that has a file for each side stays as it is.
    """
    files: list[str] = []
    for name in given:
        inside = [
            path
            for path in (visible(Path(name)) if Path(name).is_dir() else [])
            if path.suffix.lower() in _TABLES - {".txt"} and path.is_file() and path.name[0] != "~"
            if not (answers and answers.exists() and path.samefile(answers))
        ]
        files += map(str, inside) if inside and "train" not in map(_side, inside) else [name]
    return files


def _annotators_files(folder: Path) -> list[Path]:
    """Several files of one type in a folder; or, one level down, several of one name."""

    def tables(pattern: str) -> list[Path]:
        paths = sorted(folder.glob(pattern))
        return [
            path for path in paths if path.suffix.lower() in _TABLES - {".txt"} and path.is_file()
        ]

    files = tables("[!.~]*")
    kinds = {file.suffix.lower() for file in files}
    if not files:
        files = tables("[!.]*/[!.~]*")
        kinds = {file.name for file in files}
    return files if len(files) > 1 and len(kinds) == 1 else []


def _side(path: Path) -> str | None:
    sides = {side for word in names.words(path.name) if (side := names.side(word))}
    return sides.pop() if len(sides) == 1 else None
