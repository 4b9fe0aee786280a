"""Turn a rule's command line into a call of its stage, with typed arguments."""

import json
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any, get_origin, get_type_hints

from pydantic import validate_call

from dissensus.errors import InputError
from dissensus.stages import ERROR_FILE


def main(name: str, settings: str, *options: str) -> int:
    module, _, function = name.partition(".")
    stage = getattr(import_module(f"dissensus.stages.{module}"), function)
    paths: dict[str, list[str]] = {}
    for word in options:
        if word.startswith("--"):
            current = paths[word[2:]] = []
        elif word:
            current.append(word)
    hints = get_type_hints(stage)
    arguments: dict[str, Any] = json.loads(settings)
    for key, given in paths.items():
        arguments[key] = given if get_origin(hints[key]) is list else next(iter(given), None)
    try:
        validate_call(stage)(**arguments)
    except InputError as error:
        if ERROR_FILE in os.environ:
            Path(os.environ[ERROR_FILE]).write_text(str(error), encoding="utf-8")
        print(f"\n{error}\n", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
