"""Opening a file's text: gzip, the encoding, and the limits on size.

No encoding is guessed. A file is what its byte-order mark says, or what the user names, or UTF-8.
"""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, cast

from dissensus.core import limits
from dissensus.core.errors import InputError

_BLOCK = 2**20
_MARKS = {  # UTF-32 comes first, as one of its marks starts with one of UTF-16's
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
# A byte that the encoding lacks is read as NUL, which no text holds, so one search finds both.
_AS_NUL = "dissensus.nul"
codecs.register_error(_AS_NUL, lambda error: ("\0", cast(UnicodeDecodeError, error).end))


@dataclass(frozen=True)
class TextFile:
    """A file of text, which may be gzipped, in a known encoding."""

    path: Path
    packed: bool
    encoding: str

    def open(self) -> io.TextIOWrapper:
        """The text from its start, with every line end as a line feed."""
        return io.TextIOWrapper(_binary(self.path, self.packed), self.encoding, _AS_NUL)

    def lines(self) -> Iterator[str]:
        """Each line with its line end."""
        with self.open() as file:
            yield from iter(partial(file.readline, limits.RECORD_CHARACTERS), "")

    def __str__(self) -> str:
        name = self.encoding.upper().removesuffix("-SIG").replace("CP125", "Windows-125")
        return f"{name}, gzip" if self.packed else name


def text_file(path: Path, encoding: str | None) -> TextFile:
    """The file in its encoding, checked whole so that no later read can fail."""
    with path.open("rb") as stream:
        packed = stream.read(2) == b"\x1f\x8b"
    try:
        with _binary(path, packed) as binary:
            start = binary.read(4)
        marked = next((name for mark, name in _MARKS.items() if start.startswith(mark)), None)
        file = TextFile(path, packed, marked or encoding or "utf-8")
        if file.encoding == encoding and not marked:
            _check_named_encoding(file)
        if line := _first_bad_line(file):
            raise _unreadable(file, line, is_marked=bool(marked))
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError(f"{path} is a damaged or cut-off gzip file. Copy it again.") from None
    return file


def _check_named_encoding(file: TextFile) -> None:
    """Refuse an encoding that would garble a file of UTF-8, as one flag serves several files."""
    if file.encoding in ("utf-16", "utf-32"):
        raise InputError(
            f"{file.path} has no byte-order mark. Pass --encoding {file.encoding}-le or "
            f"--encoding {file.encoding}-be."
        )
    as_utf8 = replace(file, encoding="utf-8")
    if file.encoding.startswith("utf-8") or _first_bad_line(as_utf8):
        return
    if not all(map(str.isascii, _blocks(as_utf8))):
        raise InputError(
            f"{file.path} is UTF-8, which --encoding {file.encoding} would garble. Leave that out, "
            'and save any other file as "CSV UTF-8".'
        )


def _first_bad_line(file: TextFile) -> int | None:
    """The number of the first line that is no text in the file's encoding."""
    line = 1
    for block in _blocks(file):
        readable, nul, _ = block.partition("\0")
        line += readable.count("\n")
        if nul:
            return line
    return None


def _unreadable(file: TextFile, line: int, *, is_marked: bool) -> InputError:
    fault = f"{file.path}, line {line}: the text does not read as {file}"
    if is_marked:
        return InputError(
            f"{fault}, which the file's byte-order mark says it is. Correct that line, or save "
            'the file again as "CSV UTF-8".'
        )
    return InputError(
        f'{fault}. If that line alone is damaged, correct it. Otherwise save the file as "CSV '
        'UTF-8", or name its encoding with --encoding. The usual one for Excel is cp1252.'
    )


def too_large(path: Path) -> InputError:
    """The error for a file that unpacks to more than the limit."""
    return InputError(
        f"{path} unpacks to more than {limits.unpacked_limit(path.stat().st_size) // 2**20:,} MB, "
        "the limit for a file of its size. If that is right, save it as a plain CSV file."
    )


def _binary(path: Path, packed: bool) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if packed else path.open("rb")


def _blocks(file: TextFile) -> Iterator[str]:
    room = limits.unpacked_limit(file.path.stat().st_size)
    with file.open() as text:
        while block := text.read(_BLOCK):
            if file.packed and cast(IO[bytes], text.buffer).tell() > room:
                raise too_large(file.path)
            yield block
