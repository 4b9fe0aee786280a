"""Labels for single annotators, and submissions to LeWiDi 2025, as tables of probabilities."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dissensus.core.errors import InputError, quoted
from dissensus.core.items import Ratings
from dissensus.core.prediction_columns import LEVEL_PREFIX
from dissensus.core.scale import Scale
from dissensus.judges.answer_cells import AnswerReader
from dissensus.judges.score.prediction_file import annotator_columns
from dissensus.reading.formats import names
from dissensus.reading.formats.blocks import Block, Cells, Row, distinct_rows
from dissensus.reading.formats.table import Table, clean_id
from dissensus.reading.formats.text_files import text_file
from dissensus.reading.settings import Reading

_SUBMITTED = re.compile(rb"[^\t\n]+\t\[[^\t\n]*\]\s*")


def is_for_each_annotator(table: Table, answer: str, reading: Reading) -> bool:
    """Whether the rows name annotators, and some item's answers differ between them."""
    who, answers = annotator_columns(table, reading), table.matches(answer)
    named = [column for name in (*reading.item, *reading.text) for column in table.matches(name)]
    keys = named or table.where_named(lambda name: names.is_item(name) or names.is_text(name))
    if not (who and answers and keys):
        return False

    def combinations(*further: int) -> int:
        return len(distinct_rows([table.block.cells[c] for c in (*keys, *further)])[1])

    is_one_each = combinations(who[0]) == combinations(who[0], answers[0])
    return is_one_each and combinations(answers[0]) > combinations()


def with_labels_as_shares(table: Table, answer: str, reading: Reading, scale: Scale) -> Table:
    """The table with a column for each level, in the place of that of the labels."""
    column, block = table.find(answer, "--answer"), table.block
    read = AnswerReader(reading, scale)
    levels = block.cells[column].array(lambda cell: read(cell).level, int)
    if len(faulty := np.flatnonzero(levels < 0)):
        raise InputError(
            f"{table.at(block.places[faulty[0]])}: {quoted(block.cells[column][faulty[0]])} is no "
            "level of the scale. Give each annotator one."
        )
    shares = [Cells((levels == k).astype(np.int32), ["0", "1"]) for k in range(len(scale))]
    titles = [f"{LEVEL_PREFIX}{level}" for level in scale.levels]
    cells, columns = [*block.cells, *shares[1:]], [*table.columns, *titles[1:]]
    cells[column], columns[column] = shares[0], titles[0]
    return replace(table.holding(Block(block.places, cells)), columns=columns)


def is_submission(source: object) -> bool:
    """Whether a source is a file that starts with an id, a tab and a list, and has no header."""
    if not (isinstance(source, str | Path) and Path(source).is_file()):
        return False
    with Path(source).open("rb") as file:
        return bool(_SUBMITTED.fullmatch(file.readline(2**16)))


def submission_table(
    path: Path, ratings: Ratings, question: str | None, asked: Sequence[str]
) -> Table:
    """A submission's part for one of the questions that are `asked`.

    A list of decimals holds the levels' shares. Any other holds the ratings of the item's
    annotators, in the order that the file of ratings has them.
    """
    scale, people = ratings.items.scale, defaultdict[str, list[str]](list)
    for item, who in zip(ratings.item, ratings.annotator.codes, strict=True):
        for name in ratings.items.source_ids[item] if who >= 0 else ():
            people[name].append(ratings.annotator.names[who])
    lists = dict(_lists(path, sorted(asked).index(question) if question else None, len(asked)))
    are_shares = any(isinstance(value, float) for own in lists.values() for value in own)
    rows: list[Row] = []
    for (place, item), values in lists.items():
        if are_shares and len(values) == len(scale):
            rows.append((place, [item, *map(str, values)]))
            continue
        levels = values if question else [scale.index(str(value)) for value in values]
        is_whole = len(values) == len(people[item]) and set(levels) <= set(range(len(scale)))
        if are_shares or not is_whole:
            raise InputError(
                f"{path}, line {place}: the list needs a share for each of the {len(scale)} "
                f"levels, or a level for each of the item's {len(people[item])} annotators. "
                "Give the one file of ratings that it answers."
            )
        for who, level in zip(people[item], levels, strict=True):
            rows.append((place, [item, who, *(str(int(k == level)) for k in range(len(scale)))]))
    columns = [
        "id",
        *([] if are_shares else ["annotator"]),
        *(f"{LEVEL_PREFIX}{k}" for k in scale.levels),
    ]
    return Table.of_rows(str(path), columns, lambda: iter(rows))


def _lists(path: Path, part: int | None, parts: int) -> Iterator[tuple[tuple[int, str], list[Any]]]:
    for place, line in enumerate(text_file(path, None).lines(), 1):
        item, _, listed = line.strip().partition("\t")
        if not item:
            continue
        try:
            values = json.loads(listed)
            values = values if part is None or len(values) != parts else values[part]
            if not all(isinstance(value, int | float | str) for value in values):
                raise TypeError
        except (ValueError, TypeError):
            raise InputError(
                f"{path}, line {place} is not an id, a tab, and a list for each question. Write it "
                "as `dissensus predict --lewidi` does."
            ) from None
        yield (place, clean_id(item)), values
