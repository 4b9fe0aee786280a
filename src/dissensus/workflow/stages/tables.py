"""From each dataset and encoder's working tables, its `parts`, to the tables of the study."""

from dataclasses import replace
from pathlib import Path

from dissensus.analyses import ANALYSES
from dissensus.config import locations
from dissensus.workflow import paths
from dissensus.workflow.job import (
    Code,
    Files,
    Job,
    Settings,
    Wildcards,
)
from dissensus.workflow.plan import Plan

_SUMMARY_KEYS = (
    *("items", "ratings", "annotators", "alpha"),
    *("observed_agreement", "level_ties", "binary_ties"),
)
PUBLISHED_VALUES = tuple(sorted(locations.PUBLISHED.glob("*.csv")))


def _joining(script: str, **tables: str) -> Job:
    """The job that joins these working tables of every dataset and encoder."""

    def inputs(plan: Plan, w: Wildcards) -> Files:
        return {name: plan.expand(paths.part(table)) for name, table in tables.items()}

    return Job(script, inputs, lambda plan, w: {"names": plan.study.display_names})


METRICS = _joining("metric_tables", parts="metrics", per_run="runs", headroom="headroom")


def metric_tables(
    *,
    parts: list[Path],
    per_run: list[Path],
    headroom: list[Path],
    runs: Path,
    csv: Path,
    md: Path,
    tex: Path,
    singles: Path,
    names: dict[str, str],
) -> None:
    """Write the metrics of every run, and their means over seeds."""
    from dissensus.display import layouts
    from dissensus.workflow.stored_tables import read_parts, write_csv, write_grids

    write_csv(runs, read_parts(per_run))
    write_csv(csv, table := read_parts(parts))
    write_grids(
        md,
        tex,
        singles,
        names,
        lambda: layouts.metric_grids(layouts.with_headroom(table, read_parts(headroom))),
    )


TEMPERATURE = _joining("temperature_tables", parts="temperature", fits="fitted_temperature")


def temperature_tables(
    *,
    parts: list[Path],
    fits: list[Path],
    fitted: Path,
    csv: Path,
    md: Path,
    tex: Path,
    singles: Path,
    names: dict[str, str],
) -> None:
    """Write the metrics along the grid of temperatures, and at the fitted ones."""
    from dissensus.display import layouts
    from dissensus.workflow.stored_tables import read_parts, write_csv, write_grids

    write_csv(csv, table := read_parts(parts))
    write_csv(fitted, at_fitted := read_parts(fits))
    write_grids(md, tex, singles, names, lambda: layouts.temperature_grids(table, at_fitted))


SIGNIFICANCE = _joining("significance_tables", parts="significance", fits="fitted_significance")


def significance_tables(
    *,
    parts: list[Path],
    fits: list[Path],
    fitted: Path,
    csv: Path,
    md: Path,
    tex: Path,
    singles: Path,
    names: dict[str, str],
) -> None:
    """Write the tests at T = 1, and at the fitted temperatures."""
    from dissensus.display import layouts
    from dissensus.workflow.stored_tables import read_parts, write_csv, write_grids

    write_csv(csv, table := read_parts(parts))
    write_csv(fitted, read_parts(fits))
    write_grids(md, tex, singles, names, lambda: layouts.significance_grids(table))


PUBLISHED = _joining("published_tables", parts="metrics")._replace(
    settings=lambda plan, w: {"names": plan.study.display_names, "aliases": plan.aliases},
    code=Code(files=PUBLISHED_VALUES),
)


def published_tables(
    *,
    aliases: dict[str, str],
    parts: list[Path],
    csv: Path,
    md: Path,
    tex: Path,
    singles: Path,
    names: dict[str, str],
) -> None:
    """Write our metrics beside those of Zhang and Çöltekin."""
    from dissensus.report.published import beside_published, published_grids
    from dissensus.workflow.stored_tables import read_parts, write_csv, write_grids

    write_csv(csv, table := beside_published(read_parts(parts), aliases))
    write_grids(md, tex, singles, names, lambda: published_grids(table))


def analysis_job(name: str) -> Job:
    """The job that joins the tables of the analysis with this name."""

    def inputs(plan: Plan, w: Wildcards) -> Files:
        return {"parts": plan.expand(*map(paths.part, ANALYSES[name].tables), analysis=name)}

    def settings(plan: Plan, w: Wildcards) -> Settings:
        return {"names": plan.study.display_names, "analysis": name, "blocks": plan.blocks(name)}

    roots = f"dissensus.analyses.{name}:grids", f"dissensus.analyses.{name}:sentences"
    return Job("analysis_tables", inputs, settings, Code(roots))


def analysis_tables(
    *,
    analysis: str,
    blocks: list[tuple[str, str]],
    parts: list[Path],
    csv: list[Path],
    md: Path,
    tex: Path,
    singles: Path,
    names: dict[str, str],
) -> None:
    """Write an analysis's tables. For each, `parts` has one of every dataset and encoder."""
    from dissensus.analyses.answers import answer
    from dissensus.display.grids import Grid
    from dissensus.display.names import block_title
    from dissensus.workflow.stored_tables import read_named, read_parts, write_csv, write_grids

    for index, path in enumerate(csv):
        write_csv(path, read_parts(parts[index * len(blocks) :][: len(blocks)]))

    def grids() -> list[Grid]:
        laid_out = []
        for index, block in enumerate(blocks):
            said = answer(analysis, block_title(*block), read_named(parts[index :: len(blocks)]))
            # The sentences lead, so that these files answer the question without the report.
            first, *rest = said.grids
            laid_out += [
                replace(first, caption=f"{first.caption}. {' '.join(said.sentences)}"),
                *rest,
            ]
        return laid_out

    write_grids(md, tex, singles, names, grids)


DATASETS = Job(
    "dataset_table",
    lambda plan, w: {"summaries": plan.expand(paths.SUMMARY)},
    lambda plan, w: {"datasets": [dataset.name for dataset in plan.study.datasets]},
)


def dataset_table(*, datasets: list[str], summaries: list[Path], csv: Path) -> None:
    """Write a row of facts for each dataset."""
    import pandas as pd

    from dissensus.annotators.summary import StudySummary
    from dissensus.workflow.stored_tables import write_csv

    rows = [
        {"dataset": name}
        | {key: getattr(summary, key) for key in _SUMMARY_KEYS}
        | summary.split
        | {"dropped": "; ".join(f"{count} {why}" for why, count in summary.dropped.items())}
        for name, summary in zip(datasets, map(StudySummary.read, summaries), strict=True)
    ]
    write_csv(csv, pd.DataFrame(rows, dtype=object))
