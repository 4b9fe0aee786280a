"""A user's own loss, label, metric or network, named as module:function(name=value)."""

import ast
import re
import sys
from collections.abc import Callable
from functools import partial
from inspect import signature
from itertools import product
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from dissensus.core.errors import InputError, quoted

# The name becomes a part of a path, and so its arguments are kept to a few characters.
OWN_PART = r"[A-Za-z_][\w.]*:[A-Za-z_]\w*(?:\([\w=,.+'\[\]-]*\))?"


def is_own(name: str) -> bool:
    """Whether a name is of a user's own part, as no built-in one has a colon."""
    return ":" in name


def without_sweep(name: str) -> str:
    """A name less its spaces and the values of any sweep, which a display name is found by."""
    return re.sub(r"\[.*?\]", "[]", name.replace(" ", "")) if is_own(name) else name


class OwnPart(NamedTuple):
    """A function or a class, and the keyword arguments that it is given."""

    function: str  # as module:name
    arguments: dict[str, Any]

    @classmethod
    def parse(cls, text: str) -> "OwnPart":
        """The part that a text names. Its arguments are literals, and nothing is imported."""
        function, bracket, rest = text.partition("(")
        try:
            call: Any = ast.parse(f"f({rest}" if bracket else "f()", mode="eval").body
            part = cls(
                function.strip(),
                {given.arg: ast.literal_eval(given.value) for given in call.keywords},
            )
            is_sound = not call.args and re.fullmatch(OWN_PART, str(part))
        except (SyntaxError, ValueError, AttributeError):
            is_sound = False
        if not is_sound:
            raise InputError(
                f"{quoted(text)} is not module:function(name=value), with numbers or plain words "
                "as its values. If it holds a comma, put it in quotes."
            )
        return part

    def __str__(self) -> str:
        arguments = ",".join(f"{name}={value!r}" for name, value in self.arguments.items())
        return f"{self.function}({arguments.replace(', ', ',')})" if arguments else self.function

    @property
    def variants(self) -> list["OwnPart"]:
        """A part for each combination of the values of those arguments that are lists."""
        values = [own if isinstance(own, list) else [own] for own in self.arguments.values()]
        return [
            OwnPart(self.function, dict(zip(self.arguments, chosen, strict=True)))
            for chosen in product(*values)
        ]

    def load(self) -> partial[Any]:
        """Import the function, and give it with its arguments filled in."""
        try:
            function: Callable[..., Any] = resolve_name(self.function)
        except (ImportError, AttributeError) as error:
            raise InputError(
                f"{self.function} could not be imported: {quoted(error, 200)}. Correct its name, "
                "or put its module on Python's path."
            ) from None
        try:
            signature(function).bind_partial(**self.arguments)
        except TypeError as error:
            raise InputError(f"{self}: {error}. Correct its arguments.") from None
        return partial(function, **self.arguments)


def look_in(folder: Path | None) -> None:
    """Let this process import the user's modules from a folder."""
    if folder:
        sys.path.append(str(folder))
        sys.dont_write_bytecode = True  # a .pyc file would miss an edit within the same second
