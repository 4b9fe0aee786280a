"""What the first rows show to be doubtful, though the file can be read."""

import re
from collections import Counter

from dissensus.core.errors import listing, quoted
from dissensus.reading.detect.layout import Layout
from dissensus.reading.detect.row_sample import Sample
from dissensus.reading.formats import names

_ROUNDED = re.compile(r"\s*\d([.,]\d+)?e\+?\d\d\s*", re.IGNORECASE)
# In the column that tells a score's origin: Langfuse's word for people, and then LangSmith's.
_PEOPLE = {"annotation", "app"}
_PROGRAMS = {"eval", "api", "model", "auto_eval"}


def origin_warnings(sample: Sample) -> list[str]:
    """A warning for each column of sources that names both people and programs."""
    warnings = []
    for index, name in enumerate(sample.table.columns):
        if "source" not in names.words(name):
            continue
        values = sample.column(index).values
        people = [value for value in values if value.lower() in _PEOPLE]
        programs = [value for value in values if value.lower() in _PROGRAMS]
        if people and programs:
            warnings.append(
                f"The rows with {listing(programs)} in {quoted(name)} may be a program's scores, "
                f"and no ratings. To keep people's alone, pass --where {name}={people[0]}."
            )
    return warnings


def rounded_id_warnings(sample: Sample, layout: Layout) -> list[str]:
    """A warning for each column of ids that a spreadsheet has turned into rounded numbers."""
    return [
        f"The ids in {quoted(column.name)} are in scientific notation, as in "
        f"{quoted(next(filter(_ROUNDED.fullmatch, column.values)))}. They have lost digits, so "
        "different ones may count as one. Export the column again as text."
        for column in map(sample.column, [*layout.item, *layout.annotator, *layout.group])
        if any(map(_ROUNDED.fullmatch, column.values))
    ]


def group_warnings(sample: Sample, layout: Layout) -> list[str]:
    """A warning if many items share the value of a column that may be their group."""
    if layout.group:
        return []
    keys = sample.keys(layout.text or layout.item)
    rows = list({key: row for row, key in enumerate(keys)}.values())  # one for each item
    fields = layout.text if len(layout.text) > 1 else []
    shared = []
    for column in map(sample.column, [*fields, *layout.unused(sample.table)]):
        words = names.words(column.name)
        called = not names.GROUP.isdisjoint(words)
        sizes = Counter(column.cells[row] for row in rows if column.cells[row].strip())
        sharing = sum(size for size in sizes.values() if size > 1)
        if len(sizes) < (2 if called else 10) or sharing < len(rows) / 5:
            continue
        prose = column.wordy and not column.listed
        telling = called or words[-1:] == ["id"] or prose or column.index in fields
        if telling and (len(rows) == len(keys) or column.fixed_by(keys)):
            shared.append(f"{quoted(column.name)} ({sharing / len(rows):.0%} of items)")
    if not shared:
        return []
    return [
        f"Items share their {', '.join(shared)}. If that makes them alike, pass the column as "
        "--group, so that they stay on one side of the split."
    ]
