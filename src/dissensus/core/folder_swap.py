"""Making many changes to a folder appear in one step, where the system allows that.

The changes are made in a twin of the folder, whose files are hard links, and the two folders are
then exchanged. A change must therefore replace a file, and never write into it.
"""

import ctypes
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path

from dissensus.core import storage

_MOST_FILES = 2000  # a larger folder is somebody's workplace, and slow to link
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2  # from Linux's headers


def change_folder(folder: Path, change: Callable[[Path], None]) -> None:
    """Apply `change` to a twin that then takes the folder's place, or else to the folder itself.

    A folder cannot be exchanged on a network file system, outside Linux, or while a program works
    in it. So `change` must itself leave a state from which it can go on after a kill.
    """
    if not folder.exists():
        with storage.atomic(folder) as new:
            new.mkdir()
            change(new)
    elif not _changed_in_a_twin(folder, change):
        change(folder)


def _changed_in_a_twin(folder: Path, change: Callable[[Path], None]) -> bool:
    before = _inodes(folder)
    if len(before) > _MOST_FILES or _is_worked_in(folder):
        return False
    twin = storage.temporary_name(folder)
    try:
        shutil.copytree(folder, twin, symlinks=True, copy_function=os.link)
        if _owner(twin) != _owner(folder):
            return False
        change(twin)
        # A file that was saved into the folder meanwhile is not in the twin.
        return _inodes(folder) == before and exchange(twin, folder)
    except OSError:
        return False
    finally:
        storage.remove(twin)


def _inodes(folder: Path) -> dict[Path, int]:
    return {path: path.lstat().st_ino for path in islice(folder.rglob("*"), _MOST_FILES + 1)}


def _owner(folder: Path) -> tuple[int, int]:
    return folder.stat().st_uid, folder.stat().st_gid


def _is_worked_in(folder: Path) -> bool:
    """Whether a process, such as the user's shell, has its working directory in the folder."""
    import psutil  # slow to import

    places = (process.info["cwd"] for process in psutil.process_iter(["cwd"]))
    return any(Path(place).is_relative_to(folder) for place in places if place)


def exchange(one: Path, other: Path) -> bool:
    """Swap two folders in one step. Gives false where the system cannot."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None) if os.name == "posix" else None
    arguments = _AT_FDCWD, bytes(one), _AT_FDCWD, bytes(other), _RENAME_EXCHANGE
    return rename is not None and rename(*arguments) == 0


@contextmanager
def one_at_a_time(folder: Path) -> Iterator[None]:
    """Let other commands that write this folder wait, where the system can lock its parent."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as undo:
        with suppress(OSError, ImportError):
            import fcntl  # Windows has none

            undo.callback(os.close, parent := os.open(folder.parent, os.O_RDONLY))
            fcntl.flock(parent, fcntl.LOCK_EX)
        yield
