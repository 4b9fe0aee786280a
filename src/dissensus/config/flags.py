"""How a key of a dataset appears on the command line. The key's own definition holds its `Flag`."""

from dataclasses import dataclass
from enum import Enum
from typing import Any

from pydantic import BaseModel


class Section(Enum):
    """The headings of --help, in their order."""

    COLUMNS = "columns (worked out where they are clear)"
    LEVELS = "levels"
    ROWS = "which ratings count"
    QUESTIONS = "several questions, each of which becomes a dataset"
    FILE = "how the file is read"
    INPUTS = "items that are not whole texts"


@dataclass(frozen=True)
class Flag:
    """The flag is the key with hyphens. One with no `metavar` and no `choices` is a switch."""

    section: Section
    metavar: str | None
    help: str
    repeatable: bool = False
    choices: tuple[str, ...] | None = None

    @property
    def options(self) -> dict[str, Any]:
        """The keywords for argparse's `add_argument`. A flag that is not given is None."""
        if not (self.metavar or self.choices):
            return {"action": "store_true", "default": None, "help": self.help}
        return {
            "action": "append" if self.repeatable else "store",
            "metavar": self.metavar,
            "choices": self.choices,
            "type": int if self.metavar == "N" else str,
            "help": f"{self.help}; repeatable" if self.repeatable else self.help,
        }


def flags_of(settings: type[BaseModel]) -> dict[str, Flag]:
    """The keys of these settings that have a flag."""
    return {
        key: note
        for key, field in settings.model_fields.items()
        for note in field.metadata
        if isinstance(note, Flag)
    }
