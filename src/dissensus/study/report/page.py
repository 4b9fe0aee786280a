"""The report: one page that needs no other file, and its overview as plain text."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from dissensus.annotators.summary import StudySummary
from dissensus.annotators.summary_text import agreement_sentence
from dissensus.core import parquet
from dissensus.core.items import Items
from dissensus.model.model_folders import earlier_model_note, latest_record
from dissensus.model.record import ModelRecord
from dissensus.model.report import Statements, statements
from dissensus.reading.settings import INPUT_KINDS
from dissensus.render.display_names import block_title, named
from dissensus.render.html import embedded, render
from dissensus.render.look import Look, current_look
from dissensus.render.text_tables import Tables, TextTable
from dissensus.render.theme import themed
from dissensus.render.wording import score_words
from dissensus.study import paths
from dissensus.study.analyses import ALWAYS_MADE, ANALYSES
from dissensus.study.analyses.calibrators import gap_sentences
from dissensus.study.analyses.interface import Findings, findings_of
from dissensus.study.analyses.transfer import draw_transfer
from dissensus.study.report.disagreement import draw_disagreement
from dissensus.study.report.drawing import draw_from
from dissensus.study.report.figures import FIGURES
from dissensus.study.report.findings import findings, model_findings
from dissensus.study.report.main_table import main_findings, main_rows, main_text_table
from dissensus.study.report.phrases import described
from dissensus.study.report.table_layouts import metric_table, with_headroom
from dissensus.study.stored_tables import read_named
from dissensus.training.encoders.embeddings import EmbeddingRecord, unknown_warning

_OVERVIEW_METRICS = ("brier_binary", "brier", "rps", "kl", "emd", "f1", "accuracy")


@dataclass(frozen=True)
class EncoderSection:
    """One dataset with one encoder."""

    title: str
    findings: list[str]
    answers: list[Findings]
    overview: TextTable
    figures: dict[str, str]  # as data addresses
    embedding: EmbeddingRecord
    tables: Tables


@dataclass(frozen=True)
class DatasetSection:
    """One dataset."""

    summary: StudySummary
    told: Statements
    cautions: list[str]
    model: ModelRecord
    model_folder: str
    blocks: list[EncoderSection]
    disagreement: str


@dataclass(frozen=True)
class AcrossDatasets:
    """What the report shows of the study as a whole."""

    main_table: TextTable
    findings: list[str]  # against the baseline, if one is named
    transfer: str | None  # its figure, as a data address


def across_datasets(sections: list[DatasetSection]) -> AcrossDatasets:
    """From the tables of every dataset and encoder."""
    blocks = [block.tables for section in sections for block in section.blocks]
    names = {name for tables in blocks for name in tables}
    joined = {name: pd.concat([own[name] for own in blocks if name in own]) for name in names}
    findings = main_findings(main_rows(joined)) if current_look.get().baseline else []
    with themed(_on_the_page()):
        figure = embedded(draw_transfer(joined["transfer"])) if "transfer" in joined else None
    return AcrossDatasets(main_text_table(joined), findings, figure)


def _on_the_page() -> Look:
    return current_look.get()._replace(width=Look().width)


def encoder_section(
    title: str, tables: Tables, analyses: list[str], embedding: EmbeddingRecord
) -> EncoderSection:
    """From all the working tables of a dataset and encoder, which have been through `named`."""
    metrics = with_headroom(tables["metrics"], tables["headroom"])
    answers = [findings_of(name, title, tables) for name in analyses]
    calibrated = tables["calibrated_intervals"], tables["calibrated_significance"]
    look = current_look.get()
    usual = [m for m in _OVERVIEW_METRICS if m != "accuracy" or "f1" not in set(metrics["metric"])]
    shown = list(dict.fromkeys([*filter(None, [look.metric]), *usual]))
    # Against a baseline, the main table's findings take the place of these.
    told = (
        []
        if look.baseline
        else [*findings(*calibrated), *gap_sentences(tables), *model_findings(*calibrated)]
    )
    with themed(_on_the_page()):
        renamed = {name: named(table) for name, table in tables.items()}
        figures = {
            name: embedded(draw_from(name, renamed))
            for name, entry in FIGURES.items()
            if entry.tables and entry.analysis in (None, *analyses)
        }
    return EncoderSection(
        title=title,
        findings=told,
        answers=answers,
        overview=metric_table(title, metrics, shown),
        figures=figures,
        embedding=embedding,
        tables=tables,
    )


def dataset_section(
    items: Items,
    summary: StudySummary,
    model: ModelRecord,
    folder: str,
    blocks: list[EncoderSection],
    earlier_model: str = "",
) -> DatasetSection:
    """One dataset's part of the report. `folder` is where its exported model lies.

    `earlier_model` says so, if that folder does not hold the model that the report is about.
    """
    unknown = max(part.embedding.unknown for part in blocks)
    cautions = summary.warnings + ([unknown_warning(unknown)] if unknown else [])
    cautions += filter(None, [earlier_model])
    with themed(Look()):
        figure = embedded(draw_disagreement(items))
    assert model.worth  # the study has just exported it
    return DatasetSection(
        summary, statements(model, model.worth), cautions, model, folder, blocks, figure
    )


def report_page(sections: list[DatasetSection], across: AcrossDatasets) -> str:
    """The HTML. Its figures are drawn again, so that a figure's own file can be redrawn alone."""
    return render(
        "study/report/report.html",
        sections=sections,
        across=across,
        FIGURES=FIGURES,
        INPUT_KINDS=INPUT_KINDS,
        agreement_sentence=agreement_sentence,
        described=described,
        score_words=score_words,
    )


def overview_text(sections: list[DatasetSection], across: AcrossDatasets) -> str:
    """What a run prints at its end. Under a dataset's last table stands its verdict alone."""

    def filled(lines: Iterable[str]) -> list[str]:
        return [textwrap.fill(line, 100, break_on_hyphens=False) for line in lines if line]

    parts = [*filled(across.findings), "", across.main_table.text()] if across.findings else []
    for dataset in sections:
        parts += filled(f"Caution: {caution}" for caution in dataset.cautions)
        for part in dataset.blocks:
            told = [" ".join(a.sentences) for a in part.answers if a.analysis.in_overview]
            parts += [*filled([*part.findings[:1], *told]), "", part.overview.text()]
        refusal, headline, *rest = dataset.told
        parts += [*filled([refusal, headline, agreement_sentence(dataset.summary), *rest]), ""]
    return "\n".join(parts).rstrip() + "\n"


def read_section(
    study: Path, dataset: str, encoders: list[str], analyses: list[str]
) -> DatasetSection:
    """Read all that the report shows of a dataset."""

    def file(pattern: str, encoder: str = "") -> Path:
        return study / pattern.format(dataset=dataset, encoder=encoder)

    tables = [table for name in {*analyses, *ALWAYS_MADE} for table in ANALYSES[name].tables]
    blocks = [
        encoder_section(
            block_title(dataset, encoder),
            read_named(file(paths.partial_table(table), encoder) for table in tables),
            analyses,
            EmbeddingRecord.read(file(paths.EMBEDDING, encoder)),
        )
        for encoder in encoders
    ]
    return dataset_section(
        parquet.read_items(file(paths.ITEMS)),
        StudySummary.read(file(paths.SUMMARY)),
        latest_record(file(paths.MODEL)),
        paths.MODEL.format(dataset=dataset),
        blocks,
        earlier_model_note(file(paths.MODEL)),
    )
