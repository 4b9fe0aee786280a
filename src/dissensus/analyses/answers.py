"""An analysis's tables, as sentences and grids."""

from importlib import import_module
from typing import NamedTuple

from dissensus.analyses import ANALYSES, Analysis
from dissensus.display.grids import Grid, Tables


class Answer(NamedTuple):
    """What one analysis says of one dataset and encoder."""

    analysis: Analysis
    sentences: list[str]
    grids: list[Grid]


def answer(name: str, title: str, tables: Tables) -> Answer:
    """One analysis's sentences, tables and figures. Its `tables` name the systems already."""
    module, analysis = import_module(f"dissensus.analyses.{name}"), ANALYSES[name]
    return Answer(analysis, module.sentences(tables), module.grids(title, tables))
