"""Columns that lie inside another column's cells, as `choices.0.message.content` does."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from dissensus.reading.formats.blocks import Block, Body
from dissensus.reading.formats.json_values import embedded
from dissensus.reading.formats.nested import cell
from dissensus.reading.formats.table import Table

_PLACE = re.compile(r"-?\d{1,9}")


def with_paths(table: Table, wanted: Iterable[str]) -> Table:
    """The table with a column for each wanted name that is a path into its lists or objects."""
    for name in wanted:
        steps = re.sub(r"\[(-?\d+)\]", r".\1", name).split(".")
        if len(steps) == 1 or table.matches(name):
            continue
        starts = ((table.matches(".".join(steps[:k])), k) for k in range(len(steps) - 1, 0, -1))
        outer, used = next((start for start in starts if len(start[0]) == 1), ([], 0))
        if not outer:
            continue
        block = table.block
        inner = block.cells[outer[0]].map(partial(_reached, steps=steps[used:]))
        if any(inner.values):  # if not, the name gets the usual error
            body = Body.of(Block(block.places, [*block.cells, inner]))
            table = replace(table, columns=[*table.columns, name], body=body)
    return table


def _reached(text: str, steps: list[str]) -> str:
    """What a path leads to within a cell, or an empty cell if it leads nowhere."""
    value = embedded(text)
    for step in steps:
        if isinstance(value, str):  # a completion may itself be JSON
            value = embedded(value)
        if isinstance(value, list) and _PLACE.fullmatch(step):
            value = value[int(step)] if -len(value) <= int(step) < len(value) else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return cell(value)
