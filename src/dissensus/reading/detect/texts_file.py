"""Ratings in one file and texts in another, joined on an id."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from dissensus.core.errors import InputError, listing
from dissensus.reading.formats import names
from dissensus.reading.formats.blocks import Block, Body, Cells, distinct_rows
from dissensus.reading.formats.frames import Frame
from dissensus.reading.formats.opening import Opened, open_table
from dissensus.reading.formats.table import Table, clean_id
from dissensus.reading.settings import Reading


def with_texts(table: Table, path: Path | Frame, reading: Reading, opened: Opened | None) -> Table:
    """The table with the texts file's columns added; blank where it lacks an id."""
    texts = open_table(path, Reading(encoding=reading.encoding), opened)
    ours, theirs = _id_columns(table, texts, reading)
    added = [c for c in range(len(texts.columns)) if c not in theirs]
    # A name that both files use means the ratings file's column.
    titles = [f"{name} (texts)" if table.matches(name) else name for name in texts.titles(added)]

    block, own = texts.block, table.block
    ids = [
        Cells.joined([block.cells[t].map(clean_id), own.cells[o].map(clean_id)])
        for t, o in zip(theirs, ours, strict=True)
    ]
    number, first_rows = distinct_rows(ids)  # the texts' rows come first, and then the ratings'
    has_id = np.any([column.array(bool, bool) for column in ids], axis=0)
    source = np.where(has_id, first_rows[number], len(block)).clip(max=len(block))
    rows = np.flatnonzero(has_id[: len(block)])
    for column in (block.cells[c] for c in added):
        if len(differing := rows[column.codes[rows] != column.codes[source[rows]]]):
            row = differing[0]
            raise InputError(
                f"{texts.at(block.places[row])}: the id {listing(part[row] for part in ids)} has "
                "another row above that differs. Keep one row per id."
            )
    blank = Cells.constant("", 1)  # it stands after the last row, for the ids that have none
    joined = [Cells.joined([block.cells[c], blank]).take(source[len(block) :]) for c in added]

    width = len(table.columns)
    candidates = {role: list(range(width)) for role in ("rating", "annotator")} | table.candidates
    candidates["text"] = list(range(width, width + len(added)))
    table.note(f"texts from {path.name} ({', '.join(texts.notes)})".removesuffix(" ()"))
    return replace(
        table,
        columns=table.columns + titles,
        body=Body.of(Block(own.places, own.cells + joined)),
        roles={role: at for role, at in table.roles.items() if role != "text"} | {"item": ours},
        candidates=candidates,
    )


def _id_columns(table: Table, texts: Table, reading: Reading) -> tuple[list[int], list[int]]:
    def ids(file: Table) -> list[int]:
        return [c for c, name in enumerate(file.columns) if names.is_item(name)]

    if table.shape == "melted":
        ours = table.roles["item"]
        theirs = [texts.find(name, "--item") for name in reading.item] or ids(texts)
    else:
        shared = [c for c, name in enumerate(table.columns) if name and texts.matches(name)]
        ours = [table.find(name, "--item") for name in reading.item]
        ours = ours or [c for c in ids(table) if c in shared] or ids(table) or shared
        if len(ours) > 1 and not reading.item:
            ours = []
        theirs = [c for name in table.titles(ours) for c in texts.matches(name)] or ids(texts)
    if not ours or len(ours) != len(theirs):
        raise InputError(
            f"{table.name} and {texts.name} have no clear id column in common: they have "
            f"{listing(table.columns)} and {listing(texts.columns)}. Name it with --item."
        )
    return ours, theirs
