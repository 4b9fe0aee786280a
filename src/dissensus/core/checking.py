"""From YAML and keys to checked settings, with a fault told in plain words."""

from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from dissensus.core.errors import InputError, quoted

Settings = TypeVar("Settings", bound=BaseModel)


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping that a YAML file holds."""
    try:
        content = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", "it is not UTF-8 text")
        raise InputError(f"{path}{place}: not valid YAML ({problem}). Correct it.") from None
    if not isinstance(content, dict):
        raise InputError(
            f"{path} holds no settings. Start with a line such as `datasets: [vader]`."
        )
    return content


def validate(kind: type[Settings], given: dict[str, Any]) -> Settings:
    """Check settings, and say in plain words which key is at fault."""
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
    if fault["type"] == "value_error":
        message = str(fault["ctx"]["error"])
    elif fault["type"] == "missing":
        message = "this key is needed. Add it."
    else:
        message = f"{fault['msg'].replace('Input should', 'must')}, not {quoted(fault['input'])}."
    raise InputError(": ".join([*_place(fault["loc"], given), message]))


def _place(location: tuple[int | str, ...], given: Any) -> list[str]:
    """The keys that lead to a fault, with a list's entries called by their names."""
    steps = []
    for step in location:
        if isinstance(step, int) and isinstance(given, list):
            given = given[step]
            if isinstance(given, dict):
                steps.append(str(given.get("name", f"entry {step + 1}")))
        elif isinstance(step, str) and "[" not in step:  # pydantic also names a union's members
            steps.append(step)
            given = given.get(step) if isinstance(given, dict) else None
    return steps


def no_repeat(key: str, names: list[str]) -> None:
    """Refuse a list in which a name stands twice."""
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"{key}: {quoted(name)} is listed twice. Name each once.")
