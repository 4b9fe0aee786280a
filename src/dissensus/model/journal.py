"""The finished pieces of a long output, kept beside it so that the work goes on after a kill."""

from collections.abc import Callable
from hashlib import blake2b
from pathlib import Path

from dissensus.core import storage
from dissensus.core.items import fingerprint

_SEAL = 8  # bytes of a hash, before each piece


class Journal:
    """`key` stands for all that the pieces depend on. Those of any other key are deleted."""

    def __init__(self, out: Path, key: list[str]) -> None:
        self._home = out.with_name(f".{out.name}.pieces")
        self._folder = self._home / fingerprint(key)
        for other in self._home.glob("*"):
            if other != self._folder:
                storage.remove(other)

    def piece(self, number: int, make: Callable[[], bytes]) -> bytes:
        """A piece that an earlier run finished, or else a new one."""
        path = self._folder / str(number)
        if path.exists() and (content := path.read_bytes())[:_SEAL] == _seal(content[_SEAL:]):
            return content[_SEAL:]
        storage.write_bytes(path, _seal(content := make()) + content)
        return content

    def clear(self) -> None:
        """Delete all the pieces."""
        storage.remove(self._home)


def _seal(content: bytes) -> bytes:
    return blake2b(content, digest_size=_SEAL).digest()
