"""Which rows are left out: other questions', unfinished work, and by `where` and `unless`."""

import numpy as np

from dissensus.core.scale import identity
from dissensus.reading.formats.blocks import Cells
from dissensus.reading.formats.table import Table
from dissensus.reading.settings import Reading

KEPT = ""
OUTSIDE_WHERE = "left out by where"
OTHER_QUESTION = "another question"  # such a row is not dropped: it is read for that question


def reasons_to_leave_out(table: Table, reading: Reading) -> Cells:
    """For each row, the first reason that applies, or KEPT."""
    block = table.block

    def matching(rule: dict[str, list[str]], flag: str) -> np.ndarray:
        is_match = np.ones(len(block), bool)
        for name, values in rule.items():
            is_match &= _is_among(block.cells[table.find(name, flag)], values)
        return is_match

    masks = []
    if reading.question_by and reading.asked:
        masks.append(
            (OTHER_QUESTION, ~matching({reading.question_by: [reading.asked]}, "--question-by"))
        )
    masks += [
        (rule.reason, block.cells[rule.column].array(rule.applies, bool))
        for rule in table.unfinished
    ]
    # By row, there is a second file, and `where` applies to each that has the column.
    where = {n: own for n, own in reading.where.items() if not reading.by_row or table.matches(n)}
    if where:
        masks.append((OUTSIDE_WHERE, ~matching(where, "--where")))
    if reading.unless:
        masks.append(("left out by unless", matching(reading.unless, "unless")))
    first = np.zeros(len(block), np.int8)
    for index, (_, applies) in reversed(list(enumerate(masks, 1))):
        first[applies] = index
    return Cells.of([KEPT, *(reason for reason, _ in masks)]).take(first)


def kept_rows(reasons: Cells) -> np.ndarray | slice:
    """The rows that have no reason to be left out."""
    return np.flatnonzero(reasons.codes == 0) if reasons.codes.any() else slice(None)


def _is_among(column: Cells, values: list[str]) -> np.ndarray:
    """Whether each cell is one of the values, in any spelling that is not another code's."""
    spelling = identity(column.distinct()[1])
    wanted = set(map(spelling, values))
    return column.array(lambda text: spelling(text) in wanted, bool)
