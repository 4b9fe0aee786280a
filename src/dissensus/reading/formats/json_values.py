"""The values of a JSON or JSON Lines file."""

import ast
import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from dissensus.core import limits
from dissensus.core.errors import InputError, quoted
from dissensus.reading.formats.text_files import TextFile

_LONGEST_LITERAL = 100_000  # characters; Python's parser takes much memory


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


def is_json_lines(file: TextFile) -> bool:
    """Whether the file has several lines, of which the first is a whole value."""
    first_lines = list(islice(filter(str.strip, file.lines()), 2))
    try:
        return len(first_lines) == 2 and json.loads(first_lines[0], strict=False) is not None
    except (ValueError, RecursionError):
        return False


def values_by_line(file: TextFile) -> Iterator[tuple[int, Any]]:
    """The line and the value of each record of a JSON Lines file. A line may hold an array of
    them."""
    for line, text in enumerate(file.lines(), 1):
        if text.strip():
            value = decoded(text, str(file.path), line)
            yield from ((line, entry) for entry in (value if isinstance(value, list) else [value]))


def decoded(text: str, name: str, first_line: int = 1) -> Any:
    """The value of a JSON text that starts at this line of the file `name`."""
    too_deep = f"JSON is nested more than {limits.JSON_DEPTH} deep, the limit. Export flat records."
    try:
        value = DECODER.decode(text)
    except json.JSONDecodeError as error:
        rest = text[error.pos : error.pos + 30].partition("\n")[0]
        line = first_line + text.rstrip().count("\n", 0, error.pos)
        raise InputError(
            f"{name}, line {line}: not valid JSON, {error.msg.lower()} at "
            f"{quoted(rest) if rest else 'the end'}. Correct it (JSON has no comments, code fences "
            "or trailing commas), or export the file again."
        ) from None
    except RecursionError:
        raise InputError(f"{name}, line {first_line}: {too_deep}") from None
    except _RepeatedKey as error:
        raise InputError(
            f"{name}, from line {first_line}: a record holds the key {quoted(error)} twice, so one "
            "value would be lost. Remove or rename one."
        ) from None
    has_enough_brackets = text.count("[") + text.count("{") > limits.JSON_DEPTH
    if has_enough_brackets and _deeper_than(limits.JSON_DEPTH, value):
        raise InputError(f"{name}, line {first_line}: {too_deep}")
    return value


def embedded(cell: str) -> Any:
    """The list or object that a cell holds as JSON, or as pandas writes Python's; or None."""
    text = cell.strip()
    if text[:1] not in ("[", "{"):
        return None
    try:
        return DECODER.decode(text)
    except (ValueError, RecursionError):
        pass
    if len(text) > _LONGEST_LITERAL or not text.startswith(("[{'", "{'")):
        return None
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
        return None


def _deeper_than(limit: int, value: Any) -> bool:
    layer = [value]
    for _ in range(limit + 1):
        layer = [node for node in layer if isinstance(node, dict | list)]
        if not layer:
            return False
        layer = [v for node in layer for v in (node.values() if isinstance(node, dict) else node)]
    return True
