"""Exports of tracing tools, which hold a model's scores beside people's."""

from dissensus.core.errors import listing, quoted
from dissensus.ratings.detect.columns import Sample
from dissensus.ratings.formats import names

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
