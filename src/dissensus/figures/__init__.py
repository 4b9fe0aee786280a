"""The figures of one dataset and encoder. Markers and dashes back up the colours.

theme        what they all share
conditions   temperature, reliability and the comparison of conditions
data         what the ratings alone show
questions    one for each analysis of the models
"""

import io
from pathlib import Path
from typing import Any

from dissensus import parquet
from dissensus.figures import conditions, data, questions
from dissensus.figures.theme import theme
from dissensus.layouts import named
from dissensus.tables import read_parts

FIGURES: dict[str, Any] = {
    "temperature": conditions.temperature,
    "reliability": conditions.reliability,
    "comparison": conditions.comparison,
    "confusion": data.confusion,
    "headroom": questions.headroom,
    "rater_reliability": questions.rater_reliability,
    "breakdown": questions.breakdown,
    "review": questions.review,
    "budget": questions.budget,
    "ats_correlation": questions.ats_correlation,
    "ats_classes": questions.ats_classes,
}


def draw(name: str, sources: list[Path], kind: str) -> bytes:
    """A figure as pdf, png or svg, from the files that its rule lists."""
    undated: Any = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)
    with theme(), io.BytesIO() as file:
        if name == "disagreement":
            figure = data.disagreement(parquet.read_items(sources[0]))
        else:
            figure = FIGURES[name](*(named(read_parts(path)) for path in sources))
        figure.savefig(file, format=kind, dpi=200, metadata=undated)
        return file.getvalue()
