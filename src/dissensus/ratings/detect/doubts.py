"""What the first rows show to be doubtful, though the file can be read."""

import re

from dissensus.core.errors import listing, quoted
from dissensus.ratings.detect.columns import Sample
from dissensus.ratings.detect.layout import Layout
from dissensus.ratings.formats import names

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
                f"and count as ratings. To keep people's alone, pass --where {name}={people[0]}."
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
