"""Which of a table's columns annotators are to see: the named ones, or those that are plain."""

from collections.abc import Collection
from typing import NamedTuple

from dissensus.core.prediction_columns import is_predicted
from dissensus.judges.answer_cells import has_verdict
from dissensus.reading.detect.row_sample import Column, Sample
from dissensus.reading.formats import names
from dissensus.reading.formats.table import Table
from dissensus.reading.settings import Reading

_TEXTS_IF_ALONE = {"comment", "review"}  # beside another text, these may be a judge's


class TextColumns(NamedTuple):
    """The columns that hold what is rated beyond doubt, and those that may or may not."""

    plain: list[int]
    doubtful: list[int]


def find_texts(table: Table, taken: Collection[int]) -> TextColumns:
    """Sort the columns that are not `taken`. Verdicts, numbers, ids and systems are left out."""
    columns = [
        column
        for column in Sample(table, Reading()).columns("any", set(taken))
        if column.values and not _is_hidden(column)
    ]
    plain = [column for column in columns if _is_plain(column)]
    others = [column for column in columns if column not in plain]
    # A few short values are a category, such as the topic; unless they must be the outputs.
    lacks_output = bool(plain) and all(names.is_prompt(column.name) for column in plain)
    doubtful = [
        column
        for column in others
        if lacks_output or _is_called_text(column) or not column.like_ratings
    ]
    if not plain and len(doubtful) == 1 and names.key(doubtful[0].name) in _TEXTS_IF_ALONE:
        plain, doubtful = doubtful, []
    return TextColumns([column.index for column in plain], [column.index for column in doubtful])


def _is_hidden(column: Column) -> bool:
    name = column.name
    is_system = names.is_annotator(name, names.SYSTEMS) or (
        not names.SYSTEMS.isdisjoint(names.words(name)) and not _is_called_text(column)
    )
    is_note = names.is_verdict(name) or names.is_about(name) or is_predicted(name, [""])
    return is_system or is_note or (column.numeric and not names.is_shown(name))


def _is_called_text(column: Column) -> bool:
    return not (names.PROMPTS | names.OUTPUTS).isdisjoint(names.words(column.name))


def _is_plain(column: Column) -> bool:
    """Whether it is called like a text, and holds neither a few short answers nor verdicts."""
    is_varied = column.wordy or column.unique or not column.like_ratings
    return names.is_shown(column.name) and is_varied and column.share(has_verdict) < 0.5
