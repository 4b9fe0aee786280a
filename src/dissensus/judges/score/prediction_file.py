"""Reading a table of predictions, by the subject that each row is about."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dissensus.core.errors import counted, listing
from dissensus.core.items import Ratings
from dissensus.core.prediction_columns import DECISION, FLAG, PROMISE, REASON, REVIEW, SEEN
from dissensus.core.scale import caseless
from dissensus.judges.join.checks import no_match
from dissensus.judges.join.columns import part_cells
from dissensus.judges.join.joined import Joined, join
from dissensus.judges.join.keys import Roles
from dissensus.judges.other_tables import check_filtered
from dissensus.judges.probabilities import probability_columns, read_probabilities
from dissensus.reading.formats import names
from dissensus.reading.formats.table import Table
from dissensus.reading.settings import Reading

LIKELIEST = "likeliest"


class JoinedPredictions(NamedTuple):
    """One system's predictions. Both frames are indexed by the subject, for those that were
    rated."""

    joined: Joined
    binary: bool
    q: pd.DataFrame  # the mean over the subject's rows
    written: pd.DataFrame  # the first row's cells in those of `predict`'s own columns that it has
    unmatched_rows: int
    warnings: list[str]
    of_annotators: pd.DataFrame | None  # by the subject and the annotator, if rows name one

    @property
    def name(self) -> str:
        """What messages call its table."""
        return self.joined.table.name

    def of_ratings(self, ratings: Ratings, subjects: np.ndarray) -> np.ndarray | None:
        """The probabilities for each rating, or NaN, if the rows name annotators.

        `subjects` holds that of each of the ratings' items.
        """
        if self.of_annotators is None or self.binary:
            return None
        keys = pd.MultiIndex.from_arrays([subjects[ratings.item], ratings.annotator.codes])
        return self.of_annotators.reindex(keys).to_numpy()


def read_predicted(
    table: Table,
    ratings: Ratings,
    cut: int | None,
    reading: Reading,
    probability: str | None,
    by: str | None = None,
) -> JoinedPredictions:
    """Read a table's probabilities, and join its rows with ratings that were read by row."""
    columns, binary = probability_columns(table, ratings.items, cut, probability)
    q = read_probabilities(table, columns, binary=binary)
    named = annotator_columns(table, reading)
    joined = join(table, ratings, reading, Roles(columns, by, annotators=named))
    rows = joined.rated_rows[~np.isnan(q[joined.rated_rows, 0])]
    if not len(rows):
        raise no_match(table, joined.matched_by)
    subject, warnings = joined.every.subject[rows], joined.warnings
    unmatched = np.delete(table.block.places, rows).tolist()
    if unmatched and not table.matches(PROMISE):  # of live decisions, people rate only a few
        warnings.append(
            f"{table.name}: {counted(len(unmatched), 'row')} matched no rated item or held no "
            f"prediction ({table.unit} {listing(unmatched, 8)})."
        )
    by_subject = pd.DataFrame(q[rows], subject).groupby(level=0)
    who = _annotators(table, named, ratings, rows)
    alike = by_subject if who is None else pd.DataFrame(q[rows]).groupby([subject, who])
    if differing := int((alike.max() - alike.min() > 1e-5).any(axis=1).sum()):
        check_filtered(table, reading)
        warnings.append(
            f"{table.name}: {counted(differing, 'item')} had rows with different predictions, "
            "which were averaged."
        )
    own = {
        name: table.block.cells[matches[0]].take(rows).tolist()
        for name in (SEEN, FLAG, REVIEW, DECISION, REASON, PROMISE, LIKELIEST)
        if (matches := table.matches(name))
    }
    written = pd.DataFrame(own, subject, dtype=object)
    if PROMISE in written:  # a promise is checked in the order of time, and on each text once
        key = [
            table.block.cells[c].take(rows).tolist()
            for c in joined.text_columns or joined.key_columns
        ]
        written = written.assign(row=rows, text=list(map("\n".join, zip(*key, strict=True))))
    return JoinedPredictions(
        joined,
        binary,
        by_subject.mean(),
        written[~written.index.duplicated()],
        len(unmatched),
        warnings,
        None if who is None else alike.mean(),
    )


def annotator_columns(table: Table, reading: Reading) -> list[int]:
    """The column that names the ratings' annotators, or those that are called so."""
    named = table.matches(reading.annotator) if reading.annotator else []
    return named or table.where_named(lambda name: names.is_annotator(name.removesuffix("s")))


def _annotators(
    table: Table, columns: list[int], ratings: Ratings, rows: np.ndarray
) -> np.ndarray | None:
    """The code of the annotator that each of these rows is for, if a column names the ratings' own.

    Someone whom the ratings do not know gets a code beyond theirs.
    """
    known = {caseless(name): code for code, name in enumerate(ratings.annotator.names)}
    for column in columns:
        codes, values = part_cells(table, column).take(rows).distinct()
        if not known.keys().isdisjoint(values):
            return np.array([known.get(name, len(known) + k) for k, name in enumerate(values)])[
                codes
            ]
    return None
