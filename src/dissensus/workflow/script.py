"""Calling a stage from a rule's script, with the rule's input, output and settings by name."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

from pydantic import validate_call

from dissensus.core.errors import error_message
from dissensus.workflow import ERROR_FILE, STAGES

os.environ.setdefault("PYTORCH_ENABLE_MPS_FALLBACK", "1")  # torch reads it at import


def stage_named(name: str) -> Callable[..., None]:
    """The function that module:function names in the package `stages`."""
    stage: Callable[..., None] = resolve_name(f"{STAGES}.{name}")
    return stage


def run(stage: Callable[..., None]) -> None:
    """The arguments come as JSON on standard input, and take the types that the stage declares."""
    try:
        validate_call(stage)(**json.load(sys.stdin))
    except Exception as error:
        if not (message := error_message(error)):
            raise
        print(f"\n{message}\n", file=sys.stderr)
        with suppress(KeyError, OSError):  # the disk may be full
            Path(os.environ[ERROR_FILE]).write_text(message, encoding="utf-8")
        sys.exit(2)
