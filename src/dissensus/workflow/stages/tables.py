"""From the partial tables of each dataset and encoder to the tables of the whole study."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from dissensus.annotators.summary import StudySummary
from dissensus.core import storage
from dissensus.render.display_names import block_title, readable
from dissensus.render.look import Look, looking
from dissensus.render.text_tables import TextTable
from dissensus.study.analyses.interface import findings_of
from dissensus.study.report.main_table import main_rows, main_text_table
from dissensus.study.stored_tables import PACKAGES, read_by_name, read_named, write_csv

_SUMMARY_KEYS = (
    *("items", "ratings", "annotators", "alpha"),
    *("observed_agreement", "level_ties", "binary_ties"),
)


def dataset_table(*, datasets: list[str], summaries: list[Path], csv: Path) -> None:
    """Write a row of facts for each dataset."""

    rows = [
        {"dataset": name}
        | {key: getattr(summary, key) for key in _SUMMARY_KEYS}
        | summary.split
        | {"dropped": "; ".join(f"{count} {why}" for why, count in summary.dropped.items())}
        for name, summary in zip(datasets, map(StudySummary.read, summaries), strict=True)
    ]
    write_csv(csv, pd.DataFrame(rows, dtype=object))


def join_tables(
    *,
    analysis: str,
    blocks: list[tuple[str, str]],
    look: Look,
    tables: list[Path],
    csv: list[Path],
    md: Path,
    tex: Path,
) -> None:
    """Write one analysis's tables for programs, for people and for LaTeX.

    `blocks` are the datasets and encoders. `tables` has each table of all of them, table by table.
    """
    joined = read_by_name(tables)
    for path in csv:
        write_csv(path, joined[path.stem])

    def laid_out() -> Iterator[tuple[str, TextTable]]:
        """Each table for reading, after its label in LaTeX."""
        for index, (dataset, encoder) in enumerate(blocks):
            own_tables = read_named(tables[index :: len(blocks)])
            found = findings_of(analysis, block_title(dataset, encoder), own_tables)
            first, *rest = (table for table in found.text_tables if not table.quotes_items)
            # The sentences lead, so that these files answer the question without the report.
            first = replace(first, caption=f"{first.caption}. {' '.join(found.sentences)}".strip())
            for number, table in enumerate([first, *rest], 1):
                yield f"{analysis}-{dataset}-{encoder}-{number}", table

    with looking(look):
        storage.write_text(md, "\n".join(table.markdown() for _, table in laid_out()))
        with readable(look.names):
            floats = [table.latex(label) for label, table in laid_out()]
    storage.write_text(tex, PACKAGES + "\n".join(floats))


def main_table(*, look: Look, tables: list[Path], csv: Path, md: Path, tex: Path) -> None:
    """Write the table across datasets, from the partial tables that `MAIN_TABLES` names."""
    joined = read_by_name(tables)
    with looking(look):
        write_csv(csv, main_rows(joined).drop(columns="condition"))
        storage.write_text(md, main_text_table(joined).markdown())
        with readable(look.names):
            storage.write_text(tex, PACKAGES + main_text_table(joined).latex("main"))
