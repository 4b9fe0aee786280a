"""From files as people save them to `Ratings`.

    formats (files, delimited, records, workbook, exports)   a file -> a table of strings
    survey, join                                             a table -> a simpler table
    detect (columns, rating_columns, families, names)        which column is what
    shapes, collect                                          rows -> one entry per answer
    levels (inference), pool                                 answers -> ratings of items

Nothing here imports pandas, so that `inspect` starts quickly, and rows are streamed, so that
memory follows the number of items rather than the size of the file.
"""

from collections.abc import Sequence
from pathlib import Path

from dissensus.items import Account, Ratings
from dissensus.readers.collect import Answers
from dissensus.readers.columns import Sample
from dissensus.readers.detect import detect
from dissensus.readers.formats import open_table
from dissensus.readers.grouping import group_warnings
from dissensus.readers.join import with_texts
from dissensus.readers.levels import to_levels
from dissensus.readers.pool import pool
from dissensus.readers.survey import melt_if_survey
from dissensus.readers.table import without_totals
from dissensus.settings import Reading


def read(
    paths: Sequence[Path],
    reading: Reading,
    *,
    texts: Path | None = None,
    sides: Sequence[str] = (),
) -> Ratings:
    """Read one dataset. `sides` gives each file's side, where there is one file per split."""
    account = Account()
    answers = Answers(reading, account)
    keys = reading
    for index, path in enumerate(paths):
        opened = without_totals(open_table(path, reading, one_row_per_rating=True))
        melted = melt_if_survey(opened, reading, joined=texts is not None)
        table = with_texts(melted, texts, reading) if texts else melted
        sample = Sample(table, keys)
        layout = detect(sample, keys)
        answers.add(table, layout, sides[index] if sides else "")
        account.decisions += [f"{path.name}: {note}" for note in table.notes]
        if index == 0:
            account.decisions += layout.describe(table)
            account.warnings += [] if sides or layout.split else group_warnings(sample, layout)
            if melted is opened:  # the first file settles the columns for the rest
                keys = reading.model_copy(update=layout.keys(table))
    scale, level = to_levels(answers, reading, account)
    return pool(answers, scale, level, reading, account)
