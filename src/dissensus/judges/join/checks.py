"""Stopping where one key stands for several different items."""

import numpy as np

from dissensus.core.errors import InputError, listing
from dissensus.core.prediction_columns import is_predicted
from dissensus.core.scale import number
from dissensus.judges.join.keys import Roles
from dissensus.reading.detect.parting import parting_columns
from dissensus.reading.formats import names
from dissensus.reading.formats.blocks import Cells
from dissensus.reading.formats.table import Table


def no_match(table: Table, by: str) -> InputError:
    """The error for a table of which no row is about a rated item."""
    return InputError(
        f"{table.name}: no row matches a rated item by {by}. Check that both files are about the "
        "same items, or name the id column that they share with --item."
    )


def check_systems_are_named(
    table: Table,
    key_of_subject: np.ndarray,
    key_of_item: np.ndarray,
    roles: Roles,
    *,
    has_text: bool,
) -> None:
    """Refuse ratings that do not say which of several systems' outputs they are about.

    A few texts that several systems gave, such as a refusal, are the same output.
    """
    subjects = np.bincount(key_of_subject, minlength=key_of_item.max() + 1)[np.unique(key_of_item)]
    if (subjects > 1).sum() > (0.5 * (subjects > 0).sum() if has_text else 0):
        columns = listing(roles.pair or [roles.by])
        raise InputError(
            f"{table.name}: one {'text' if has_text else 'id'} stands for several items, which "
            f"differ in {columns}, and the ratings do not say which of them was rated. Add "
            f"{columns} to the ratings, or give each item an id of its own."
        )


def check_one_thing(table: Table, subject: np.ndarray, used: set[int], *, has_text: bool) -> None:
    """Refuse rows with one key that are of different criteria, systems or outputs."""
    block, subjects = table.block, int(subject.max()) + 1
    if subjects == len(block):
        return
    candidates = [c for c in range(len(table.columns)) if c not in used and _could_part(table, c)]
    key = Cells(subject, [""] * subjects)
    if parting := parting_columns(block, key, candidates, least=0.5 if has_text else 0.02):
        raise InputError(
            f"{table.name}: one {'text' if has_text else 'id'} has several rows, which differ in "
            f"{listing(table.titles(parting))}. If that is the system, name it with --by or "
            "--pair. If it is the question, name it with --question-by, or choose one with "
            "--where. If it is a part of the id, repeat --item. If the rows are repeated answers "
            "of the judge, call the column sample."
        )


def _could_part(table: Table, column: int) -> bool:
    """Whether a column may name a criterion, a system or an output, and is no note on an answer."""
    name = table.columns[column]
    if names.is_part(name):
        return True
    is_note = names.is_about(name) or names.key(name) in names.ASIDE or is_predicted(name, [""])
    if is_note or is_sample(name) or names.is_rating(name):
        return False
    cells = table.block.cells[column].take(slice(2000))
    values = cells.distinct()[1]
    if any(number(value) is not None for value in values[:20]):
        return False
    return names.is_text(name) or len(values) <= len(cells) / 4


def is_sample(name: str) -> bool:
    """Whether a column's name says that it tells a judge's repeated answers apart."""
    return names.is_annotator(name, names.SAMPLES | names.ANNOTATOR)
