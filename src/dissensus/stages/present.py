"""From each dataset and encoder's tables to those of the study, its figures and its report."""

from pathlib import Path

import pandas as pd

from dissensus import layouts, storage
from dissensus.published import beside_published
from dissensus.tables import read_csv, write_csv, write_grids


def metric_tables(
    *, parts: list[Path], means: list[Path], runs: Path, csv: Path, md: Path, tex: Path
) -> None:
    write_csv(runs, read_csv(*parts))
    write_csv(csv, table := read_csv(*means))
    write_grids(md, tex, layouts.metric_grids(table))


def temperature_tables(
    *, parts: list[Path], fits: list[Path], fitted: Path, csv: Path, md: Path, tex: Path
) -> None:
    write_csv(csv, table := read_csv(*parts))
    write_csv(fitted, found := read_csv(*fits))
    write_grids(md, tex, layouts.temperature_grids(table, found))


def significance_tables(*, parts: list[Path], csv: Path, md: Path, tex: Path) -> None:
    write_csv(csv, table := read_csv(*parts))
    write_grids(md, tex, layouts.significance_grids(table))


def published_tables(
    *, paper: str, aliases: dict[str, str], metrics: Path, csv: Path, md: Path, tex: Path
) -> None:
    write_csv(csv, table := beside_published(read_csv(metrics), paper, aliases))
    write_grids(md, tex, layouts.published_grids(table))


def dataset_table(*, summaries: list[Path], csv: Path) -> None:
    keys = (
        "items",
        "ratings",
        "annotators",
        "alpha",
        "observed_agreement",
        "level_ties",
        "binary_ties",
    )
    rows = []
    for path in summaries:
        facts = storage.read_json(path)
        dropped = "; ".join(f"{count} {reason}" for reason, count in facts["dropped"].items())
        rows.append(
            {
                "dataset": path.stem,
                **{key: facts[key] for key in keys},
                **facts["split"],
                "dropped": dropped,
            }
        )
    write_csv(csv, pd.DataFrame(rows, dtype=object))


def figure(*, sources: list[Path], out: Path) -> None:
    from dissensus.figures import draw  # seaborn is slow to import

    with storage.atomic(out) as temporary:
        temporary.write_bytes(draw(out.stem, sources, out.suffix[1:]))


def report(
    *, encoders: dict[str, list[str]], published: Path | None, page: Path, gist: Path
) -> None:
    from dissensus import report as reports

    sections = [reports.section(page.parent, dataset, names) for dataset, names in encoders.items()]
    beside = layouts.published_grids(read_csv(published)) if published else []
    storage.write_text(page, reports.page(sections, beside))
    storage.write_text(gist, reports.gist(sections))
