"""From the working tables to the figures and the report."""

from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name

from dissensus.analyses import ANALYSES
from dissensus.core import storage
from dissensus.report.figures import FIGURES, drawing
from dissensus.workflow import paths
from dissensus.workflow.job import (
    PACKAGE,
    Code,
    Files,
    Job,
    Settings,
    Wildcards,
)
from dissensus.workflow.plan import Plan
from dissensus.workflow.stages.tables import PUBLISHED_VALUES

_TABLES = (
    *("runs", "metrics", "fitted_temperature", "reliability", "temperature"),
    *("intervals", "significance", "fitted_intervals", "fitted_significance"),
)


def _figure_inputs(plan: Plan, w: Wildcards) -> Files:
    tables = FIGURES[w.figure].tables
    return {"parts": list(map(paths.part, tables))} if tables else {"items_table": paths.ITEMS}


def _figure_settings(plan: Plan, w: Wildcards) -> Settings:
    return {"draw": drawing(w.figure), "block": (w.dataset, w.encoder), "look": plan.look}


FIGURE = Job("figure", _figure_inputs, _figure_settings, lambda plan, w: Code((drawing(w.figure),)))


def figure(
    *,
    draw: str,
    block: tuple[str, str],
    look: tuple[float, dict[str, str]],
    parts: Sequence[Path] = (),
    items_table: Path | None = None,
    out: Path,
) -> None:
    """Write what the function `draw` makes of the items, or else of these working tables."""
    from dissensus.core import parquet
    from dissensus.display.names import block_title, display
    from dissensus.display.theme import Look, as_bytes, themed, titled
    from dissensus.workflow.stored_tables import read_named

    with themed(Look(*look)):
        drawn = resolve_name(draw)(
            parquet.read_items(items_table) if items_table else read_named(parts)
        )
        title = display(block[0]) if items_table else block_title(*block)
        storage.write_bytes(out, as_bytes(titled(drawn, title), out.suffix[1:]))


def _report_inputs(plan: Plan, w: Wildcards) -> Files:
    files = plan.expand(paths.ITEMS, paths.SUMMARY, paths.EMBEDDING, paths.MODEL)
    files += plan.expand(*map(paths.part, _TABLES))
    for name in plan.wanted_analyses:
        files += plan.expand(*map(paths.part, ANALYSES[name].tables), analysis=name)
    return {"waits_for": files}


def _report_settings(plan: Plan, w: Wildcards) -> Settings:
    study = plan.study
    return {
        "names": study.display_names,
        "encoders": {d.name: [e.name for e in study.encoders_of(d)] for d in study.datasets},
        "analyses": {dataset.name: plan.analyses(dataset) for dataset in study.datasets},
        "aliases": plan.aliases if study.published == "zhang_coltekin" else None,
    }


_REPORT_CODE = Code(
    roots=(*(f"dissensus.analyses.{name}" for name in ANALYSES), *map(drawing, FIGURES)),
    files=(PACKAGE / "report/frame.html", PACKAGE / "report/report.html", *PUBLISHED_VALUES),
)
REPORT = Job("report", _report_inputs, _report_settings, _REPORT_CODE)


def report(
    *,
    encoders: dict[str, list[str]],
    analyses: dict[str, list[str]],
    names: dict[str, str],
    aliases: dict[str, str] | None,
    page: Path,
    overview: Path,
) -> None:
    """Write the report and its overview. With `aliases`, it also shows the published values."""
    from dissensus.report import page as pages
    from dissensus.report.published import beside_published, published_grids
    from dissensus.workflow.stored_sections import read_section
    from dissensus.workflow.stored_tables import read_parts

    study = page.parents[1]
    sections = [
        read_section(study, name, encoders[name], analyses[name], names) for name in encoders
    ]
    beside = []
    if aliases is not None:
        pattern = paths.part("metrics")
        parts = [
            study / pattern.format(dataset=d, encoder=e) for d in encoders for e in encoders[d]
        ]
        beside = published_grids(beside_published(read_parts(parts), aliases))
    storage.write_text(page, pages.page(sections, beside))
    storage.write_text(overview, pages.overview(sections))
