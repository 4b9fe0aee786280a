"""Writing files whole or not at all, the format version, and the base of every JSON record."""

import glob
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, PlainSerializer, ValidationError

from dissensus.core.errors import InputError, quoted
from dissensus.core.runs import Run

FORMAT_VERSION = 5
_LITTER = ("thumbs.db", "desktop.ini", "__macosx", "icon\r", "@eadir")
StoredRun = Annotated[Run, PlainSerializer(Run._asdict)]


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Give a temporary path, for a file or a folder, that becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = temporary_name(path)
    try:
        yield temporary
        temporary.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(temporary)):  # a failed write names none
            error.filename = str(path)
        raise
    finally:
        remove(temporary)


def temporary_name(path: Path) -> Path:
    """A hidden name beside `path`, which `leftovers` finds."""
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.part")


def discard(folder: Path) -> None:
    """Delete a folder, so that a kill leaves no part of it under its name."""
    remove(folder.rename(temporary_name(folder)))


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file whole, or not at all."""
    with atomic(path) as temporary:
        temporary.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    """Write a text in UTF-8, whole or not at all."""
    write_bytes(path, text.encode())


def link(source: Path, target: Path) -> None:
    """Give a file a second name, which takes no room."""
    with atomic(target) as temporary:
        try:
            os.link(source, temporary)
        except OSError:  # some file systems have no hard links
            shutil.copyfile(source, temporary)


def is_litter(path: Path) -> bool:
    """Whether a file is hidden, or is one that an operating system drops into folders."""
    name = path.name.lower()
    return name.startswith(".") or name in _LITTER or name.endswith("zone.identifier")


def visible(folder: Path) -> list[Path]:
    """What a folder holds, apart from litter. A folder that is not there holds nothing."""
    return sorted(path for path in folder.glob("*") if not is_litter(path))


def leftovers(path: Path) -> list[Path]:
    """The temporary files that killed attempts to write `path` have left behind."""
    return list(path.parent.glob(f".{glob.escape(path.name)}.*.part"))


def sha256(path: Path) -> str:
    """The digest of a file's contents, in hex."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def versioned(record: dict[str, Any]) -> str:
    """A record as JSON, with the format version first."""
    stamped = {"format_version": FORMAT_VERSION, **record}
    return json.dumps(stamped, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def tensor_metadata() -> dict[str, str]:
    """The format version, as a safetensors file carries it."""
    return {"format_version": str(FORMAT_VERSION)}


def unversioned(text: str | bytes, path: Path) -> dict[str, Any]:
    """The record in `text`, once its version is known to be one that this release reads."""
    try:
        record = json.loads(text)
        newer = record.pop("format_version") > FORMAT_VERSION
    except (ValueError, KeyError, TypeError, AttributeError):
        raise damaged(path) from None
    if newer:
        raise InputError(f"{path} was written by a newer dissensus. Upgrade to open it.")
    return record


def damaged(path: Path) -> InputError:
    """The error for a stored file that cannot be used."""
    return InputError(
        f"{path} is missing, damaged or not from dissensus. "
        "Restore it, or delete it and run the study again."
    )


class Record(BaseModel):
    """A field that a later format added has a default, which is how older files open."""

    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)

    @classmethod
    def read(cls, path: Path) -> Self:
        """The record in a file, with every value checked."""
        try:
            return cls.parse(path.read_bytes(), path)
        except OSError:
            raise damaged(path) from None

    @classmethod
    def parse(cls, content: bytes, path: Path) -> Self:
        """The record that `stored` gave. Errors name `path` as its place."""
        try:
            return cls.model_validate(unversioned(content, path))
        except ValidationError as error:
            fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"]))
        if fault["type"] == "missing":
            problem = f"{key} is missing"
        elif fault["type"] == "value_error":
            problem = str(fault["ctx"]["error"])
        else:
            problem = f"{key} is {quoted(fault['input'])} ({fault['msg'].lower()})"
        raise InputError(f"{path}: {problem}. Correct it, or restore the file.")

    def stored(self) -> str:
        """The record as JSON, with the format version."""
        return versioned(self.model_dump(mode="json"))

    def write(self, path: Path) -> None:
        """Store it as JSON, with the format version."""
        write_text(path, self.stored())
