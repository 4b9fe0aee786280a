"""What a config says of figures and tables. The Snakefile imports this, so it draws nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Look(NamedTuple):
    """The figures' width, the names that they show, and the study's systems."""

    width: float = 7  # inches
    names: dict[str, str] = {}
    systems: list[tuple[str, str, str]] = []  # each one's model, label and loss
    shown: list[str] = []  # the names of those that the main figures show; empty stands for all
    metric: str | None = None  # that `select_by` names
    calibrator: str = "none"  # or best, of the main table
    baseline: str | None = None
    table_metrics: list[str] = []


current_look = ContextVar("current_look", default=Look())  # noqa: B039 (it is never changed)


@contextmanager
def looking(look: Look) -> Iterator[None]:
    """Make the block's figures, tables and sentences follow this look."""
    token = current_look.set(look)
    try:
        yield
    finally:
        current_look.reset(token)
