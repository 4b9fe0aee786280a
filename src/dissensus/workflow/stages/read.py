"""From a dataset's files to its ratings."""

from functools import partial
from pathlib import Path

from dissensus.config.dataset import Reading, Source
from dissensus.core.errors import InputError
from dissensus.ratings.download import check_intact, fetch, mirrored
from dissensus.workflow import paths
from dissensus.workflow.job import (
    BEFORE_TRAINING,
    Files,
    Job,
    Settings,
    UserPath,
    Wildcards,
)
from dissensus.workflow.plan import Plan


def _download_settings(plan: Plan, w: Wildcards) -> Settings:
    """Where the file comes from, and its copy in the mirror if there is one."""
    users = (dataset for dataset in plan.study.datasets if dataset.origin == w.dataset)
    source = (next(users, None) or plan.dataset(w)).sources[w.file]
    local = mirrored(plan.study.mirror, w.dataset, w.file, source)
    return {"dataset": w.dataset, "source": source, "local": local and UserPath(local, (local,))}


DOWNLOAD = Job("download", {}, _download_settings, BEFORE_TRAINING, untracked=("cache",))


def download(*, dataset: str, source: Source, local: Path | None, cache: Path, out: Path) -> None:
    """Fetch one file of a catalogue dataset, or take the mirror's copy."""
    fetch(dataset, source, out, local=local, cache=cache / paths.DOWNLOAD_CACHE)


def _read_inputs(plan: Plan, w: Wildcards) -> Files:
    """The dataset's files that are fetched. The user's own are among the settings."""
    dataset = plan.dataset(w)
    fetched = [name for name in dataset.paths if name in dataset.sources]
    return {"waits_for": [paths.RAW.format(dataset=dataset.origin, file=name) for name in fetched]}


def _read_settings(plan: Plan, w: Wildcards) -> Settings:
    dataset = plan.dataset(w)
    return {
        "dataset": w.dataset,
        "reading": dataset.reading,
        "kind": dataset.kind,
        "sides": dataset.file_sides,
        "files": [plan.source(dataset, name) for name in dataset.files],
        "texts": dataset.texts and plan.source(dataset, dataset.texts),
        "media": [plan.source(dataset, name) for name in dataset.media],
    }


READ = Job("read", _read_inputs, _read_settings, BEFORE_TRAINING)


def read(
    *,
    dataset: str,
    reading: Reading,
    kind: str,
    sides: list[str],
    files: list[Path],
    texts: Path | None,
    media: list[Path],
    ratings: Path,
    inputs: Path,
) -> None:
    """Store the ratings, and apart from them the items that are to be encoded."""
    from dissensus.core import parquet
    from dissensus.ratings.reading import read_ratings

    for path in filter(None, [*files, texts, *media]):
        check_intact(path)
    rated = read_ratings(files, reading, texts=texts, sides=sides, kind=kind, media=media)
    for line in [*rated.log.decisions, *rated.log.warnings]:
        print(f"{dataset}: {line}")
    parquet.write_ratings(ratings, rated)
    parquet.write_items(inputs, rated.items, with_counts=False)


def _columns_inputs(plan: Plan, w: Wildcards) -> Files:
    return _read_inputs(plan, w) | {"inputs": paths.INPUTS}


def _columns_settings(plan: Plan, w: Wildcards) -> Settings:
    dataset = plan.dataset(w)
    people = dataset.annotators and plan.source(dataset, dataset.annotators)
    named = {"by": dataset.by, "by_annotator": dataset.by_annotator, "annotators": people}
    return _read_settings(plan, w) | named


COLUMNS = Job("columns", _columns_inputs, _columns_settings, BEFORE_TRAINING)


def columns(
    *,
    dataset: str,
    reading: Reading,
    kind: str,
    sides: list[str],
    by: list[str],
    by_annotator: list[str],
    files: list[Path],
    texts: Path | None,
    media: list[Path],
    annotators: Path | None,
    inputs: Path,
    out: Path,
) -> None:
    """Store the ratings again, with the columns that a breakdown goes by."""
    from dissensus.core import parquet
    from dissensus.ratings.breakdown_columns import read_columns
    from dissensus.ratings.reading import read_ratings

    again = partial(read_ratings, files, texts=texts, sides=sides, kind=kind, media=media)
    rated = read_columns(again, reading, by, by_annotator, annotators)
    if rated.items.ids != parquet.read_items(inputs).ids:
        raise InputError(
            f"{dataset}: by or by_annotator names a column that was taken for a rating. Name the "
            "ratings with rating (--rating)."
        )
    parquet.write_ratings(out, rated)
