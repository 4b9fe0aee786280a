"""Opening a file's text: gzip, the encoding, and the limits on size."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, cast

import chardet

from dissensus.core import limits
from dissensus.core.errors import InputError, quoted

_BLOCK = 2**20
# Left to choose among all encodings, chardet misreads half of the Windows-1252 files. It takes
# short ones even for Windows-1250, so that is left to --encoding too.
_ENCODINGS = (
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "cp1251",
    "cp1252",
)
# What another encoding looks like when it is read in a Windows code page.
_GARBLED = re.compile(
    r"[ÂÃ][\xa0-\xbf]|â€|вЂ|‚.‚|[\x80-\u036f\u2020-\u2030]{6}|[a-z]([³¹¿][a-z]|[а-я])"
)


@dataclass(frozen=True)
class TextFile:
    """A file of text, which may be gzipped, in a known encoding."""

    path: Path
    packed: bool
    encoding: str
    example: str = ""  # a word by which to check a code page that was guessed

    def binary(self) -> IO[bytes]:
        """The bytes, unpacked, from their start."""
        return _binary(self.path, self.packed)

    def open(self, newline: str | None = None) -> IO[str]:
        """The text, from its start."""
        return io.TextIOWrapper(self.binary(), self.encoding, newline=newline)

    def lines(self) -> Iterator[str]:
        """Each line with its line end."""
        with self.open(newline="") as file:
            yield from iter(partial(file.readline, limits.RECORD_CHARACTERS), "")

    def __str__(self) -> str:
        name = self.encoding.upper().removesuffix("-SIG").replace("CP125", "Windows-125")
        return name + bool(self.example) * f" as in {quoted(self.example)}" + self.packed * ", gzip"


def text_file(path: Path, encoding: str | None) -> TextFile:
    """The file in the encoding given or detected, checked whole so that no later read can fail."""
    with path.open("rb") as file:
        packed = file.read(2) == b"\x1f\x8b"
    telling = next((b for b in _blocks(path, packed) if not b.isascii() or b"\0" in b), b"")
    name = (
        encoding
        or chardet.detect(telling, max_bytes=_BLOCK, include_encodings=_ENCODINGS)["encoding"]
    )
    if name is None:
        raise InputError(
            f"{path} is not a text file. Save the ratings as CSV, TSV, JSON, Parquet or xlsx."
        )
    name = codecs.lookup(name).name.replace("utf-8-sig", "utf-8")
    guessed = name.startswith("cp") and not encoding
    is_ascii = not (telling or encoding)
    if not is_ascii and (line := _first_bad_line(_blocks(path, packed), name, guessed)):
        remedy = "correct --encoding" if encoding else "name its encoding with --encoding"
        raise InputError(
            f"{path}, line {line}: the text does not read as {TextFile(path, False, name)}. Save "
            f"the file as UTF-8, or {remedy} (such as cp1252, cp1251 or shift_jis)."
        )
    word = re.search(rb"\w{0,20}[\x80-\xff][\w\x80-\xff]{0,20}", telling) if guessed else None
    example = word[0].decode(name) if word else ""
    return TextFile(path, packed, "utf-8-sig" if name == "utf-8" else name, example)


def too_large(path: Path) -> InputError:
    """The error for a file that unpacks to more than the limit."""
    return InputError(
        f"{path} unpacks to more than {limits.unpacked_limit(path.stat().st_size) // 2**20:,} MB, "
        "the limit for a file of its size. If that is right, save it as a plain CSV file."
    )


def _binary(path: Path, packed: bool) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if packed else path.open("rb")


def _blocks(path: Path, packed: bool) -> Iterator[bytes]:
    room = limits.unpacked_limit(path.stat().st_size)
    try:
        with _binary(path, packed) as file:
            while block := file.read(_BLOCK):
                if packed and (room := room - len(block)) < 0:
                    raise too_large(path)
                yield block
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError(f"{path} is a damaged or cut-off gzip file. Copy it again.") from None


def _first_bad_line(blocks: Iterator[bytes], encoding: str, guessed: bool) -> int | None:
    """The first line that does not decode or that, in a guessed code page, is garbled."""
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        for block in blocks:
            text = decoder.decode(block)
            if guessed and (garbled := _GARBLED.search(text)):
                return line + text.count("\n", 0, garbled.start())
            line += text.count("\n")
        decoder.decode(b"", final=True)
    except UnicodeError as error:
        return line + getattr(error, "object", b"")[: getattr(error, "start", 0)].count(b"\n")
    return None
