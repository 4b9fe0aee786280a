"""From the working tables to one of a paper's own tables or figures."""

from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name

from dissensus.analyses import ANALYSES
from dissensus.config.dataset import Dataset
from dissensus.core import escape, storage
from dissensus.report.papers import PAPERS, Exhibit
from dissensus.workflow import paths
from dissensus.workflow.job import (
    Code,
    Files,
    Job,
)
from dissensus.workflow.plan import Plan
from dissensus.workflow.stages.tables import PUBLISHED_VALUES

_ONE_COLUMN = 4  # inches


def _blocks(plan: Plan, entry: Exhibit) -> list[tuple[Dataset, str]]:
    """Each dataset and encoder that a paper's table or figure is of."""
    needed = {name for name, other in ANALYSES.items() if set(other.tables) & set(entry.tables)}
    blocks = [
        (dataset, encoder.name)
        for dataset in plan.study.datasets
        for encoder in plan.study.encoders_of(dataset)
        if entry.dataset in (None, dataset.published_as or dataset.name)
        and entry.encoder in (None, encoder.name)
        and needed <= set(plan.analyses(dataset))
    ]
    return blocks[:1] if entry.dataset else blocks


def exhibit_job(plan: Plan, paper: str, name: str) -> Job:
    """The job of the table or figure that has this name in the paper."""
    entry, function = PAPERS[paper][name], f"dissensus.report.papers.{paper}:{name}"
    blocks = _blocks(plan, entry)
    datasets = {dataset.name: dataset for dataset, _ in blocks}
    inputs: Files = {
        "summaries": [paths.SUMMARY.format(dataset=dataset) for dataset in datasets],
        "parts": [
            paths.part(table).format(dataset=dataset.name, encoder=encoder)
            for table in entry.tables
            for dataset, encoder in blocks
        ],
    }
    if entry.needs_items and blocks:
        inputs["items_table"] = paths.ITEMS.format(dataset=blocks[0][0].name)
    pictured = [d for d in datasets.values() if entry.needs_items and d.kind == "image"]
    settings = {
        "make": function,
        "datasets": list(datasets),
        "aliases": plan.aliases,
        "look": plan.look,
        "media": [plan.source(dataset, dataset.media[0]) for dataset in pictured],
    }
    return Job("exhibit", inputs, settings, Code((function,), files=PUBLISHED_VALUES))


def exhibit(
    *,
    make: str,
    datasets: list[str],
    aliases: dict[str, str],
    look: tuple[float, dict[str, str]],
    media: Sequence[Path] = (),
    summaries: Sequence[Path] = (),
    parts: Sequence[Path] = (),
    items_table: Path | None = None,
    tex: Path,
    out: list[Path],
) -> None:
    """Write what the function `make` gives: a table as CSV and Markdown, or a figure's formats."""
    from dissensus.annotators.summary import StudySummary
    from dissensus.core import parquet
    from dissensus.display.names import named
    from dissensus.display.theme import Look, as_bytes, themed
    from dissensus.ratings.archives import open_archive
    from dissensus.report.papers.inputs import PaperInputs, Table
    from dissensus.workflow.stored_tables import PACKAGES, read_parts, write_csv

    items = parquet.read_items(items_table) if items_table else None
    label = f"{tex.parent.name}-{tex.stem}"
    with themed(Look(*look)):
        made = resolve_name(make)(
            PaperInputs(
                dict(zip(datasets, map(StudySummary.read, summaries), strict=True)),
                aliases,
                {
                    s: named(read_parts(p for p in parts if p.stem == s))
                    for s in {p.stem for p in parts}
                },
                items,
                open_archive(media[0], items.kind) if items and media else None,
            )
        )
        if isinstance(made, Table):
            write_csv(out[0], made.rows)
            storage.write_text(out[1], made.grid.markdown())
            storage.write_text(tex, PACKAGES + made.grid.latex(label))
            return
        for path in out:
            storage.write_bytes(path, as_bytes(made.figure, path.suffix[1:]))
    kind = "figure*" if Look(*look).width > _ONE_COLUMN else "figure"
    lines = [
        rf"\begin{{{kind}}}[tbp]",
        r"\centering",
        rf"\includegraphics[width=\linewidth,height=0.85\textheight,keepaspectratio]{{{tex.stem}}}",
        rf"\caption{{{escape.latex(made.caption)}}}\label{{fig:{label}}}",
        rf"\end{{{kind}}}",
    ]
    storage.write_text(tex, PACKAGES + "\n".join(lines) + "\n")
