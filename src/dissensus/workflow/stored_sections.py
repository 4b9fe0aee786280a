"""One dataset's part of the report, from the files of a study."""

from pathlib import Path

from dissensus.analyses import ANALYSES
from dissensus.annotators.summary import StudySummary
from dissensus.core import parquet
from dissensus.display.names import block_title
from dissensus.display.theme import Look
from dissensus.encoders.embeddings import EmbeddingRecord
from dissensus.report import page as pages
from dissensus.serving.export import RECORD
from dissensus.serving.record import ModelRecord
from dissensus.workflow import paths
from dissensus.workflow.stored_tables import read_named


def read_section(
    study: Path, dataset: str, encoders: list[str], analyses: list[str], names: dict[str, str]
) -> pages.Section:
    """Read all that the report shows of a dataset. `names` are the config's display names."""

    def file(pattern: str, encoder: str = "") -> Path:
        return study / pattern.format(dataset=dataset, encoder=encoder)

    tables = [*pages.TABLES, *(table for name in analyses for table in ANALYSES[name].tables)]
    blocks = [
        pages.block(
            block_title(dataset, encoder),
            read_named(file(paths.part(table), encoder) for table in tables),
            analyses,
            EmbeddingRecord.read(file(paths.EMBEDDING, encoder)),
            Look(names=names),
        )
        for encoder in encoders
    ]
    return pages.section(
        parquet.read_items(file(paths.ITEMS)),
        StudySummary.read(file(paths.SUMMARY)),
        ModelRecord.read(file(paths.MODEL) / RECORD),
        paths.MODEL.format(dataset=dataset),
        blocks,
    )
