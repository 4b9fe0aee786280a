"""The report: one page that needs no other file, and its overview as plain text."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from pkgutil import resolve_name

from dissensus.analyses.answers import Answer, answer
from dissensus.annotators.summary import StudySummary
from dissensus.config.dataset import INPUT_KINDS
from dissensus.core.items import Items
from dissensus.display import layouts, wording
from dissensus.display.grids import Grid, Tables
from dissensus.display.names import named
from dissensus.display.theme import Look, themed
from dissensus.encoders.embeddings import EmbeddingRecord, unknown_warning
from dissensus.report.data_figures import draw_disagreement
from dissensus.report.figures import FIGURES, drawing
from dissensus.report.findings import findings, model_findings, undefined
from dissensus.report.html import embedded, render
from dissensus.serving.record import ModelRecord
from dissensus.serving.verdict import Statements, statements

# The working tables that a block needs, beside those of its analyses.
TABLES = (
    *("runs", "metrics", "temperature", "fitted_temperature", "reliability"),
    *("intervals", "significance", "fitted_intervals", "fitted_significance"),
)
_OVERVIEW_METRICS = ("brier_binary", "brier", "rps", "kl", "emd", "f1", "accuracy")


@dataclass(frozen=True)
class Block:
    """One dataset with one encoder."""

    title: str
    findings: list[str]
    answers: list[Answer]
    overview: Grid
    metrics: list[Grid]
    undefined: list[str]
    temperature: list[Grid]
    significance: Grid
    fitted_significance: Grid
    figures: dict[str, str]  # as data addresses
    embedding: EmbeddingRecord


@dataclass(frozen=True)
class Section:
    """One dataset."""

    summary: StudySummary
    told: Statements
    cautions: list[str]
    model: ModelRecord
    model_folder: str
    blocks: list[Block]
    disagreement: str


def block(
    title: str, tables: Tables, analyses: list[str], embedding: EmbeddingRecord, look: Look
) -> Block:
    """From all the working tables of a dataset and encoder, which have been through `named`."""
    metrics = layouts.with_headroom(tables["metrics"], tables["headroom"])
    answers = [answer(name, title, tables) for name in analyses]
    calibrated = tables["fitted_intervals"], tables["fitted_significance"]
    fitted = tables["fitted_temperature"]
    shown = [m for m in _OVERVIEW_METRICS if m != "accuracy" or "f1" not in set(metrics["metric"])]
    with themed(look):
        renamed = {name: named(table) for name, table in tables.items()}
        figures = {
            name: embedded(resolve_name(drawing(name))(renamed))
            for name, entry in FIGURES.items()
            if entry.tables and entry.analysis in (None, *analyses)
        }
    return Block(
        title=title,
        findings=findings(*calibrated, fitted) + model_findings(*calibrated),
        answers=answers,
        overview=layouts.metric_grid(title, metrics, shown),
        metrics=layouts.metric_grids(metrics),
        undefined=undefined(tables["runs"]),
        temperature=layouts.temperature_grids(tables["temperature"], fitted),
        significance=layouts.significance_grid(title, tables["significance"]),
        fitted_significance=layouts.significance_grid(title, tables["fitted_significance"]),
        figures=figures,
        embedding=embedding,
    )


def section(
    items: Items, summary: StudySummary, model: ModelRecord, folder: str, blocks: list[Block]
) -> Section:
    """One dataset's part of the report. `folder` is where its exported model lies."""
    unknown = max(part.embedding.unknown for part in blocks)
    cautions = summary.warnings + ([unknown_warning(unknown)] if unknown else [])
    with themed(Look()):
        figure = embedded(draw_disagreement(items))
    assert model.worth  # the study has just exported it
    return Section(summary, statements(model, model.worth), cautions, model, folder, blocks, figure)


def page(sections: list[Section], published: list[Grid]) -> str:
    """The HTML. Its figures are drawn again, so that a figure's own file can be redrawn alone."""
    names = {"FIGURES": FIGURES, "INPUT_KINDS": INPUT_KINDS, "words": wording}
    return render("report.html", sections=sections, published=published, **names)


def overview(sections: list[Section]) -> str:
    """What a run prints at its end. Under a dataset's last table stands its verdict alone."""

    def filled(lines: Iterable[str]) -> list[str]:
        return [textwrap.fill(line, 100, break_on_hyphens=False) for line in lines if line]

    parts = []
    for dataset in sections:
        parts += filled(f"Caution: {caution}" for caution in dataset.cautions)
        for part in dataset.blocks:
            told = [" ".join(a.sentences) for a in part.answers if a.analysis.in_overview]
            parts += [*filled([part.findings[0], *told]), "", part.overview.text()]
        refusal, headline, *rest = dataset.told
        parts += [*filled([refusal, headline, wording.agreement(dataset.summary), *rest]), ""]
    return "\n".join(parts).rstrip() + "\n"
