"""The sheet that annotators get. It shows a key and the texts, and nothing else."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from dissensus.core.errors import InputError, listing
from dissensus.core.scale import caseless
from dissensus.judges.estimate.population import EstimateOptions
from dissensus.judges.join.columns import id_columns, row_ids
from dissensus.judges.join.sheet_keys import MOST_TEXTS, sheet_keys
from dissensus.judges.sample.candidates import Candidates
from dissensus.judges.shown_texts import find_texts
from dissensus.reading.exports.sheets import ANNOTATOR, ID, RATING
from dissensus.reading.formats.table import Table
from dissensus.reading.settings import Reading


class SheetPlan(NamedTuple):
    """The table's columns that a sheet is made from, and its questions."""

    ids: list[int]
    texts: list[int]
    by: int | None
    questions: Sequence[str]

    @property
    def has_keys(self) -> bool:
        """Without texts, people look items up by their ids, unless those could tell the group."""
        return bool(self.texts) or self.by is not None

    def warnings(self, table: Table) -> list[str]:
        """A warning, if the sheet gives people nothing to go by."""
        if self.texts or not self.has_keys:
            return []
        return [f"{table.name} has no text, so the sheet shows none. Add the outputs to that file."]


def plan_sheet(
    table: Table,
    reading: Reading,
    options: EstimateOptions,
    questions: Sequence[str],
    rated_texts: Sequence[int] = (),
) -> SheetPlan:
    """The named texts, or else the plain ones. It asks about doubtful ones in a first round."""
    by, ids = table.find(options.by, "--by") if options.by else None, id_columns(table, reading)
    hidden = {
        *(table.find(name, "--answer") for name in options.answer),
        *([] if by is None else [by]),
    }
    texts = list(dict.fromkeys(table.find(name, "--text") for name in reading.text))
    if giving_away := hidden.intersection(texts):
        raise InputError(
            f"--text names {listing(table.titles(giving_away))}, which would show the annotators "
            "the system or the judge's answer. Leave it out."
        )
    if not (texts or reading.no_text):
        roles = [*options.pair, *options.answers_where, *reading.where, reading.question_by or ""]
        taken = {*hidden, *ids, *(c for name in filter(None, roles) for c in table.matches(name))}
        texts, doubtful = find_texts(table, taken)
        if doubtful and not rated_texts:
            flags = " ".join(
                f"--text {shlex.quote(name)}" for name in table.titles(texts or doubtful[:1])
            )
            raise InputError(
                f"{table.name}: {listing(table.titles(doubtful))} may be a part of what is to be "
                "rated, or may give away the system or the judge. Name each column that the "
                f"annotators should see, as with {flags}. If there is none, pass --no-text."
            )
        texts = sorted(rated_texts) if doubtful else texts
    if len(texts) > MOST_TEXTS:
        raise InputError(
            f"{table.name}: a sheet shows at most {MOST_TEXTS} texts for an item, and there are "
            f"{len(texts)}. Name fewer with --text."
        )
    return SheetPlan(ids, texts, by, questions)


def make_sheet(
    items: Candidates, drawn: np.ndarray, order: np.ndarray, people: list[str], plan: SheetPlan
) -> pd.DataFrame:
    """A row for each entry of `order`, which points into the `drawn` items."""
    part = items.table.holding(items.table.block.take(items.rows[drawn]))
    cells = {part.columns[column]: part.block.cells[column].tolist() for column in plan.ids}
    if plan.has_keys:
        ids = row_ids(part, plan.ids) if plan.ids else None
        cells = {ID: sheet_keys(part, ids, plan.texts, plan.by)}
    for column in plan.texts:
        name = part.columns[column]
        is_ours = caseless(name).partition(":")[0].rstrip("0123456789 _.") in (
            ID,
            ANNOTATOR,
            RATING,
        )
        cells[f"{name} (text)" if is_ours else name] = part.block.cells[column].tolist()
    sheet = pd.DataFrame(cells, dtype="str").iloc[order].reset_index(drop=True)
    ratings = [f"{RATING}:{question}" for question in plan.questions] or [RATING]
    return sheet.assign(**{ANNOTATOR: people}, **dict.fromkeys(ratings, "")).astype("str")
