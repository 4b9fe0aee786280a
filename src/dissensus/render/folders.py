"""The one writer of folders. It replaces a set of files whole, and loses none of the user's.

Each folder has a manifest with the digest of every file that was written there. A file that the
manifest lacks, or that has changed since, is the user's.

The new files are first put together in a hidden folder, `PENDING`. Once that exists, the change is
decided: a model is read from there, and the next write finishes what a kill has left undone.
"""

import hashlib
import json
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from dissensus.core import migrations, storage
from dissensus.core.errors import InputError
from dissensus.core.folder_swap import change_folder, one_at_a_time

MANIFEST, PENDING = ".dissensus.json", ".dissensus.pending"
Content = bytes | Path | None  # a file's bytes, a file to copy, or None to remove an earlier one
Files = dict[str, Content]  # by path within the folder
Manifest = dict[str, list[str]]  # the digests that each file may have


def _manifest(folder: Path) -> Manifest:
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def manifest_of(files: Mapping[str, Content]) -> bytes:
    """The manifest of a folder that holds these files. One that is to be removed has no digest."""

    def digests(content: Content) -> list[str]:
        if isinstance(content, bytes):
            return [hashlib.sha256(content).hexdigest()]
        return [storage.sha256(content)] if content else []

    return _as_bytes({name: digests(content) for name, content in files.items()})


def _as_bytes(manifest: Manifest) -> bytes:
    return json.dumps(manifest, indent=1, sort_keys=True).encode()


def is_ours(folder: Path, name: str) -> bool:
    """Whether a file in this folder is as dissensus wrote it."""
    path = folder / name
    if not path.is_file():
        return False
    inner, _, rest = name.partition("/")  # each question's model has a manifest of its own
    known = [
        *_manifest(folder).get(name, ()),
        *_manifest(folder / PENDING).get(name, ()),
        *_manifest(folder / inner).get(rest, ()),
    ]
    return (
        path.name == MANIFEST
        or storage.sha256(path) in known
        or migrations.written_without_manifest(path)
    )


def _of_the_user(folder: Path, names: Iterable[str]) -> list[str]:
    return [name for name in names if (folder / name).exists() and not is_ours(folder, name)]


def check_files(folder: Path, names: Iterable[str]) -> None:
    """Refuse to write these files into the folder, if that would replace one of the user's."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder.")
    if edited := _of_the_user(folder, names):
        raise InputError(
            f"{folder / edited[0]} was edited or is your own, so it is left as it is. Move it, or "
            "name another folder."
        )


def write_files(
    folder: Path, files: Mapping[str, Content], *, keep_edited: bool = False
) -> list[str]:
    """Replace these files in the folder, all or none of them. Other files there are left alone.

    A file of the user's that is in the way stops the command. With `keep_edited` it gets another
    name instead, and the sentences that are returned say which.
    """

    def change(place: Path) -> None:
        _put_together(place / PENDING, files)
        finish_writing(place)

    names = [name for name, content in files.items() if content is not None]
    with one_at_a_time(real := folder.resolve()):
        check_files(folder, [] if keep_edited else names)
        for leftover in storage.leftovers(real):
            storage.remove(leftover)
        finish_writing(real)
        renamed = [
            f"{folder / name} may have been edited, so it is kept as {_aside(folder / name).name}."
            for name in _of_the_user(folder, names)
        ]
        change_folder(real, change)
    return renamed


def _put_together(pending: Path, files: Mapping[str, Content]) -> None:
    with storage.atomic(pending) as temporary:
        temporary.mkdir()
        for name, content in files.items():
            if content is not None:
                (temporary / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, bytes):
                (temporary / name).write_bytes(content)
            elif content:
                shutil.copyfile(content, temporary / name)
        (temporary / MANIFEST).write_bytes(manifest_of(files))


def finish_writing(folder: Path) -> None:
    """Put any pending files in their places, and clear what a killed write has left."""
    pending, planned = folder / PENDING, _manifest(folder / PENDING)
    for name in (PENDING, MANIFEST, *planned):
        for leftover in storage.leftovers(folder / name):
            storage.remove(leftover)
    if not pending.is_dir():
        return
    new = [name for name, digests in planned.items() if digests]
    outdated = [name for name, digests in planned.items() if not digests and is_ours(folder, name)]
    for name in _of_the_user(folder, new):
        (folder / name).rename(_aside(folder / name))
    for name in outdated:
        (folder / name).unlink()
        with suppress(OSError):  # each folder that this leaves empty goes too
            for parent in Path(name).parents[:-1]:
                (folder / parent).rmdir()
    for name in new:
        storage.link(pending / name, folder / name)
    manifest = {name: digests for name, digests in (_manifest(folder) | planned).items() if digests}
    storage.write_bytes(folder / MANIFEST, _as_bytes(manifest))
    storage.discard(pending)


def _aside(path: Path) -> Path:
    """A free name for a user's file, as in README.kept1.md."""
    names = (path.with_stem(f"{path.stem}.kept{number}") for number in count(1))
    return next(name for name in names if not name.exists())


def write_new_file(path: Path, chunks: Iterable[bytes], *, force: bool) -> None:
    """Write a single file, which has no folder of ours, and so no manifest.

    Unless `force` is set, a file that is there already is kept, and is refused at the first chunk
    that differs from it.
    """
    if path.exists() and not force:
        with path.open("rb") as file:
            if not all(file.read(len(chunk)) == chunk for chunk in chunks) or file.read(1):
                raise InputError(
                    f"{path} exists, and differs. Give another --out, or pass --force."
                )
        return
    for leftover in storage.leftovers(path):
        storage.remove(leftover)
    with storage.atomic(path) as temporary, temporary.open("wb") as new_file:
        new_file.writelines(chunks)
