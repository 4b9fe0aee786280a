"""The folder that `dissensus train` keeps: every version, and copies of two of them.

A version is written once and never changed. `current` and `previous` are copies, so that whatever
becomes of those, no model is lost.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from safetensors import SafetensorError
from safetensors.numpy import load, save

from dissensus.core import storage
from dissensus.core.errors import InputError, listing
from dissensus.core.storage import Record
from dissensus.model.model_folders import copy_models, model_folders, save_models
from dissensus.model.record import ModelRecord
from dissensus.model.stored import RECORD, StoredModel, read_model
from dissensus.render.folders import MANIFEST, finish_writing

CURRENT, PREVIOUS = "current", "previous"  # the model in use, and the one before it
VERSIONS, CACHE = "versions", ".cache"


class VersionNote(Record):
    """What `train` notes beside a version."""

    settings: dict[str, Any] = {}  # those that were given, and that its record does not tell
    objections: list[str] = []  # why it was not put in use
    digest: str = ""  # stands for its ratings and settings
    was_rolled_back: bool = False


def model_in_use(out: Path) -> Path | None:
    """The folder of the model in use. A kill in an earlier release could leave only `previous`."""
    return next((out / name for name in (CURRENT, PREVIOUS) if model_folders(out / name)), None)


def check_model_folder(out: Path) -> None:
    """Refuse a folder in which `train` would write among a user's files, or hide another model."""
    if (
        out.is_file()
        or (out / VERSIONS).is_file()
        or (out / "results").exists()
        or (out / RECORD).exists()
    ):
        raise InputError(f"{out} is a file, a study or an exported model. Give --out a new folder.")
    for folder in (out / CURRENT, out / PREVIOUS):
        has_held_a_model = model_folders(folder) or (folder / MANIFEST).exists()
        if (folder.is_file() or storage.visible(folder)) and not has_held_a_model:
            raise InputError(
                f"{folder} holds files that are no part of a model. Give another --out."
            )


def _damage_in(folder: Path) -> str | None:
    """What keeps a folder's models from opening, if anything does."""
    try:
        models = [read_model(model) for model in model_folders(folder) or [folder]]
        for model in models:
            if not model.record.checksums:  # format 1 has none
                list(map(load, model.weights))
    except (InputError, SafetensorError) as error:
        return str(error)
    asked = models[0].record.questions
    return f"{folder} lacks a question's model." if 1 < len(asked) != len(models) else None


def are_same(new: Sequence[StoredModel], old: Sequence[StoredModel]) -> bool:
    """Whether two sets of models differ in nothing but when they were made."""

    def essentials(model: StoredModel) -> tuple[object, ...]:
        record = model.record.model_dump(exclude={"made", "checksums", "encoder", "search"})
        record["encoder"] = model.record.encoder and model.record.encoder.identity
        # The order of a file's metadata differs from one saving to the next, so it is left out.
        return record, [save(load(weights)) for weights in model.weights]

    return list(map(essentials, new)) == list(map(essentials, old))


class Versions:
    """The versions in one folder of `dissensus train`, which are numbered from 1."""

    def __init__(self, out: Path) -> None:
        self.out = out

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other commands out for the time of a block, in which every model is a version."""
        check_model_folder(self.out)
        try:
            lock = FileLock(self.out / CACHE / "lock").acquire(timeout=0)
        except Timeout:
            raise InputError(f"Another command is at work in {self.out}. Wait for it.") from None
        with lock:
            self._clear_what_a_kill_left()
            for copy in (self.out / PREVIOUS, self.out / CURRENT):
                # Up to format 3 these two were all there was; and a version may be damaged.
                number = self.number_of(copy)
                if not _damage_in(copy) and (not number or _damage_in(self.folder(number))):
                    copy_models(copy, self.folder(self._next))
            yield

    def _clear_what_a_kill_left(self) -> None:
        parts = [*(self.out / VERSIONS).glob(".*.part"), *(self.out / CACHE).rglob(".*.part")]
        for copy in (self.out / PREVIOUS, self.out / CURRENT):
            finish_writing(copy)
            parts += storage.leftovers(copy)
        for part in parts:
            storage.remove(part)

    @property
    def numbers(self) -> list[int]:
        """The versions' numbers, from the oldest on."""
        folders = (self.out / VERSIONS).glob("[1-9]*")
        return sorted(int(path.name) for path in folders if path.name.isdecimal() and path.is_dir())

    @property
    def _next(self) -> int:
        return 1 + max(self.numbers, default=0)

    def folder(self, number: int) -> Path:
        """Where a version lies."""
        return self.out / VERSIONS / str(number)

    def number_of(self, folder: Path | None) -> int | None:
        """The version of which this folder is a copy."""
        if not (records := folder and _records(folder)):
            return None
        return next((n for n in self.numbers[::-1] if _records(self.folder(n)) == records), None)

    @property
    def in_use(self) -> int | None:
        """The number of the version in use."""
        return self.number_of(model_in_use(self.out))

    def note(self, number: int) -> VersionNote | None:
        """A version's note. One that was trained by an earlier release has none."""
        path = self.folder(number).with_suffix(".json")
        return VersionNote.read(path) if path.exists() else None

    def later_one_of(self, digest: str) -> int | None:
        """A version with this digest that an objection or a rollback has kept out of use."""
        notes = self._notes_after(self.in_use or self._next)
        aside = (n for n, note in notes.items() if note.objections or note.was_rolled_back)
        return next((number for number in aside if notes[number].digest == digest), None)

    def _notes_after(self, number: int) -> dict[int, VersionNote]:
        return {n: note for n in self.numbers if n > number and (note := self.note(n))}

    def once_in_use(self) -> Iterator[tuple[int, list[StoredModel]]]:
        """The whole versions before the one in use that met no objection, the newest first."""
        in_use = self.in_use or 0
        for number in self.numbers[::-1]:
            folder = self.folder(number)
            is_accepted = number < in_use and not (self.note(number) or VersionNote()).objections
            if is_accepted and not _damage_in(folder):
                yield number, [read_model(model) for model in model_folders(folder)]

    def records(self, number: int) -> list[ModelRecord]:
        """A version's record of each question."""
        folder = self.folder(number)
        return [ModelRecord.read(model / RECORD) for model in model_folders(folder) or [folder]]

    def add(self, models: Sequence[StoredModel], note: VersionNote) -> int:
        """Keep these models, one for each question, as a new version. Gives its number."""
        number = self._next
        note.write(self.folder(number).with_suffix(".json"))
        save_models(self.folder(number), models)
        return number

    def use(self, number: int) -> list[str]:
        """Put a version in use if it is whole, and the one that was in use under `previous`.

        Gives a sentence on each edited file that was kept under another name.
        """
        current, kept = self.out / CURRENT, []
        if number not in self.numbers:
            raise InputError(
                f"{self.out} has no version {number}. It has {listing(self.numbers, 20)}."
            )
        if damage := _damage_in(self.folder(number)):
            raise InputError(f"Version {number} is damaged, so it was not put in use. {damage}")
        for later, note in self._notes_after(number).items():
            noted = note.model_copy(update={"was_rolled_back": True})
            noted.write(self.folder(later).with_suffix(".json"))
        if not _damage_in(current):
            if self.in_use == number:
                return []
            kept = copy_models(current, self.out / PREVIOUS)
        return kept + copy_models(self.folder(number), current)


def _records(folder: Path) -> list[bytes]:
    """The contents of the model.json of each question."""
    return [(model / RECORD).read_bytes() for model in model_folders(folder)]
