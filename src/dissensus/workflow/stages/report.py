"""From the working tables to the figures and the report."""

from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name

from dissensus.core import parquet, storage
from dissensus.render.look import Look, looking
from dissensus.render.theme import as_bytes, themed
from dissensus.study.analyses.transfer import draw_transfer
from dissensus.study.report.drawing import draw_from
from dissensus.study.report.figures import drawing
from dissensus.study.report.page import across_datasets, overview_text, read_section, report_page
from dissensus.study.stored_tables import read_named, read_partial_tables


def figure(
    *,
    name: str,
    look: Look,
    tables: Sequence[Path] = (),
    items_table: Path | None = None,
    out: Path,
) -> None:
    """Write a figure, of the items or else of these working tables. A paper gives it its title."""
    with themed(look):
        drawn = (
            resolve_name(drawing(name))(parquet.read_items(items_table))
            if items_table
            else draw_from(name, read_named(tables))
        )
        storage.write_bytes(out, as_bytes(drawn, out.suffix[1:]))


def transfer_figure(*, look: Look, tables: list[Path], out: Path) -> None:
    """Write the figure of sources by targets."""
    with themed(look):
        drawn = draw_transfer(read_partial_tables(tables))
        storage.write_bytes(out, as_bytes(drawn, out.suffix[1:]))


def report(
    *,
    encoders: dict[str, list[str]],
    analyses: dict[str, list[str]],
    look: Look,
    page: Path,
    overview: Path,
) -> None:
    """Write the report, and the overview that a run prints."""
    study = page.parents[1]
    with looking(look):
        sections = [read_section(study, name, encoders[name], analyses[name]) for name in encoders]
        across = across_datasets(sections)
        storage.write_text(page, report_page(sections, across))
        storage.write_text(overview, overview_text(sections, across))
