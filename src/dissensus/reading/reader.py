"""Reading one dataset, from its files to `Ratings`.

`formats` turns a file into a table of strings, and `exports` reshapes what a known tool wrote.
`detect` works out what each column holds. `assemble` turns rows into answers, and answers into
ratings of items. Each file is held whole, by column. Nothing here imports pandas, so that `inspect`
starts quickly.
"""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from dissensus.core.errors import InputError
from dissensus.core.items import Ratings, ReadingLog
from dissensus.reading.assemble.collect import RawAnswers
from dissensus.reading.assemble.levels import to_levels
from dissensus.reading.assemble.media import group_equal_files, link_files, link_rows
from dissensus.reading.assemble.pooling import pool_ratings
from dissensus.reading.assemble.sanity_checks import file_warnings, result_warnings
from dissensus.reading.assemble.spellings import give_each_id_one_text
from dissensus.reading.assemble.subjects import Subjects
from dissensus.reading.detect.column_checks import (
    group_warnings,
    origin_warnings,
    rounded_id_warnings,
)
from dissensus.reading.detect.layout import Layout, detect
from dissensus.reading.detect.row_sample import Sample
from dissensus.reading.detect.survey import melt_if_survey
from dissensus.reading.detect.texts_file import with_texts
from dissensus.reading.exports.sheets import draw_of, melt_if_sheet
from dissensus.reading.formats.frames import Frame
from dissensus.reading.formats.opening import Opened
from dissensus.reading.formats.publishers import FORMATS
from dissensus.reading.formats.table import Table
from dissensus.reading.settings import INPUT_KINDS, Reading


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Reading makes millions of objects and no cycles. Searching them would double its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@_collector_paused()
def read_ratings(
    files: Sequence[Path | Frame],
    reading: Reading,
    *,
    texts: Path | Frame | None = None,
    sides: Sequence[str] = (),
    kind: str = "text",
    media: Sequence[Any] = (),
    per_rating: Sequence[str] = (),
    opened: Opened | None = None,
) -> Ratings:
    """Read one dataset.

    `sides` gives each file's side, where there is one file per split. `media` are the matrices of
    features, or the folder or archive of the items' files.
    """
    log, form = ReadingLog(), INPUT_KINDS[kind].form
    log.warnings += file_warnings(files)
    opened = opened or (Opened() if reading.file_per_annotator else None)
    owners = _owners(files, reading, opened) if opened and reading.file_per_annotator else {}
    answers = RawAnswers(reading, log, per_rating)
    for index, (name, file, sample, layout) in enumerate(laid_out(files, reading, texts, opened)):
        table = sample.table
        answers.add(table, layout, sides[file] if sides else "", table.tab or owners.get(file, ""))
        log.decisions += [f"{name}: {note}" for note in table.notes]
        log.warnings += table.warnings
        if reading.by_row and (doubts := origin_warnings(sample)):
            raise InputError(f"{table.name}: {doubts[0]}")
        if index == 0:
            log.decisions += layout.describe(table, kind)
            log.warnings += origin_warnings(sample) + rounded_id_warnings(sample, layout)
            if form == "text" and not (sides or layout.split or reading.by_row):
                log.warnings += group_warnings(sample, layout)
    del sample, table  # a large file's cells take more memory than its answers

    scale, level = to_levels(answers, reading, log)
    named = bool(reading.item)
    give_each_id_one_text(answers, are_texts=form == "text", named=named)
    archive = link_files(answers, media[0], kind) if form == "file" else None
    if form == "row":
        link_rows(answers, media)
    ratings = pool_ratings(answers, scale, level, reading, log)
    answers.subjects = Subjects()  # they are items now, and take much memory
    ratings.items.kind = kind
    if archive:
        group_equal_files(ratings, archive)
    log.warnings += result_warnings(ratings, answers, reading)
    return ratings


def _owners(files: Sequence[Path | Frame], reading: Reading, opened: Opened) -> dict[int, str]:
    """Whose ratings each file holds: its name or, if the names are all one, its folder's.

    Among `sample`'s sheets, only the copies of one draw are people's. The other files are rounds.
    """
    paths = [Path(file.name) if isinstance(file, Frame) else file for file in files]
    stems = [path.stem for path in paths]
    owners = stems if len(set(stems)) > 1 else [path.parent.name for path in paths]
    draws = [draw_of(opened.ratings(file, reading)[0]) for file in files]
    return {
        index: owner
        for index, (owner, draw) in enumerate(zip(owners, draws, strict=True))
        if not any(draws) or (draw and draws.count(draw) > 1)
    }


class LaidOut(NamedTuple):
    """One table of a dataset, with a sample of its rows and the roles of its columns."""

    name: str
    file: int  # its place among the dataset's files
    sample: Sample
    layout: Layout


def laid_out(
    files: Sequence[Path | Frame],
    reading: Reading,
    texts: Path | Frame | None,
    opened: Opened | None,
) -> Iterator[LaidOut]:
    """Each file's table, or each of a workbook's tabs."""
    # Whatever says what an item is goes through detection and pooling as its text.
    levels = None if reading.bins else reading.scale
    given = reading.model_copy(update={"text": reading.item_columns, "scale": levels})
    # The first file settles the columns for the rest. By row, it does so only for those with its
    # own header, as rounds of ratings may come from different tools.
    settled: dict[object, Reading] = {}
    for file, name, table in _tables(files, reading, opened):
        header = frozenset(table.columns) if reading.by_row else None
        keys = settled.get(header, given)
        melted = melt_if_sheet(table, given)
        if melted.shape == "sheet":
            keys = _for_a_sheet(melted, keys, given)
        else:
            melted = melt_if_survey(table, keys, joined=texts is not None)
        whole = with_texts(melted, texts, reading, opened) if texts else melted
        if reading.by_row:  # `where` and `text` apply to each file that has the column
            where = {column: own for column, own in keys.where.items() if whole.matches(column)}
            text = [name for name in keys.text if whole.matches(name) or name not in reading.text]
            keys = keys.model_copy(update={"where": where, "text": text})
        sample = Sample(whole, keys)
        layout = detect(sample, keys, later=file > 0)
        if header not in settled and melted is table:
            settled[header] = keys.model_copy(update=layout.keys(sample.table))
        yield LaidOut(name, file, sample, layout)


def _for_a_sheet(sheet: Table, keys: Reading, given: Reading) -> Reading:
    """The keys less those that name other files' columns, as a sheet says what its own are."""
    text = keys.text if all(map(sheet.matches, keys.text)) else []
    if given.no_text:
        sheet.roles["text"] = []
    own = {"text": text, "item": [], "rating": [], "annotator": None, "shape": "long"}
    group = {"group": keys.group if keys.group and sheet.matches(keys.group) else None}
    return given.model_copy(update=own | group)


def _tables(
    files: Sequence[Path | Frame], reading: Reading, opened: Opened | None
) -> Iterator[tuple[int, str, Table]]:
    """Each table, after its file's place and name."""
    if not reading.format:
        for index, file in enumerate(files):
            for table in (opened or Opened()).ratings(file, reading):
                yield index, file.name, table
    elif paths := [file for file in files if isinstance(file, Path)]:
        for index, (name, table) in enumerate(FORMATS[reading.format](paths)):
            yield index, name, table
    else:
        raise InputError("format names the layout of a publisher's files. Give their paths.")
