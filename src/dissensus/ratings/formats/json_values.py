"""The records of a JSON or JSON Lines file, read one at a time."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from dissensus.core import limits
from dissensus.core.errors import InputError, quoted
from dissensus.ratings.formats.files import TextFile

_SPACE = re.compile(r"\s*")


class _RepeatedKey(ValueError):
    pass


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise _RepeatedKey(key)
            seen.add(key)
    return record


# Numbers stay as typed, like every other cell. pandas writes NaN for a missing value.
DECODER = json.JSONDecoder(
    object_pairs_hook=_object,
    parse_int=str,
    parse_float=str,
    parse_constant=lambda name: None if name == "NaN" else name,
    strict=False,
)


def values(file: TextFile) -> Iterator[tuple[int, Any]]:
    """The line and value of each entry of a top-level array, or of each top-level value."""
    with file.open() as text:
        stream = _Stream(text, str(file.path))
        while stream.peek():
            if not stream.take("["):
                yield stream.value()
                continue
            while not stream.take("]"):
                yield stream.value()
                if not stream.take(",") and stream.peek() != "]":
                    raise stream.fault("expecting , or ]", stream.position)


def embedded(cell: str) -> Any:
    """The list or object that a cell holds as JSON, or None."""
    if cell.lstrip()[:1] not in ("[", "{"):
        return None
    try:
        return DECODER.decode(cell.strip())
    except (ValueError, RecursionError):
        return None


class _Stream:
    def __init__(self, text: IO[str], name: str) -> None:
        self.text, self.name = text, name
        self.buffer, self.position, self.line = "", 0, 1

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while True:
            space = _SPACE.match(self.buffer, self.position)
            self._advance(space.end() if space else self.position)
            if self.position < len(self.buffer) or not self._refill():
                return self.buffer[self.position : self.position + 1]

    def take(self, character: str) -> bool:
        is_next = self.peek() == character
        self.position += is_next
        return is_next

    def value(self) -> tuple[int, Any]:
        self.peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self.buffer, self.position)
                break
            except json.JSONDecodeError as error:
                cut_off = error.pos > len(self.buffer) - 16 or "Unterminated" in error.msg
                if not (cut_off and self._refill()):
                    raise self.fault(error.msg.lower(), error.pos) from None
            except RecursionError:
                raise self._too_deep() from None
            except _RepeatedKey as error:
                raise InputError(
                    f"{self.name}, line {self.line}: the record that starts here holds the key "
                    f"{quoted(error)} twice, so one value would be lost. Remove or rename one."
                ) from None
        brackets = sum(self.buffer.count(bracket, self.position, end) for bracket in "[{")
        if brackets > limits.JSON_DEPTH and _deeper_than(limits.JSON_DEPTH, value):
            raise self._too_deep()
        line = self.line
        self._advance(end)
        return line, value

    def fault(self, problem: str, position: int) -> InputError:
        self._advance(position)
        rest = self.buffer[position : position + 30].partition("\n")[0]
        return InputError(
            f"{self.name}, line {self.line}: not valid JSON, {problem} at "
            f"{quoted(rest) if rest else 'the end'}. Correct it (JSON has no comments, code fences "
            "or trailing commas), or export the file again."
        )

    def _too_deep(self) -> InputError:
        return InputError(
            f"{self.name}, line {self.line}: JSON is nested more than {limits.JSON_DEPTH} deep, "
            "the limit. Export flat records."
        )

    def _advance(self, position: int) -> None:
        self.line += self.buffer.count("\n", self.position, position)
        self.position = position

    def _refill(self) -> bool:
        pending = len(self.buffer) - self.position
        if pending > limits.RECORD_CHARACTERS:
            raise InputError(
                f"{self.name}, line {self.line}: one JSON record is longer than "
                f"{limits.RECORD_CHARACTERS:,} characters, the limit. Save it as JSON Lines."
            )
        more = self.text.read(max(2**20, pending))  # doubling keeps the retries linear
        if more:
            self.buffer, self.position = self.buffer[self.position :] + more, 0
        return bool(more)


def _deeper_than(limit: int, value: Any) -> bool:
    layer = [value]
    for _ in range(limit + 1):
        layer = [node for node in layer if isinstance(node, dict | list)]
        if not layer:
            return False
        layer = [v for node in layer for v in (node.values() if isinstance(node, dict) else node)]
    return True
