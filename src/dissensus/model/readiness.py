"""What is checked of a dataset's ratings before anything is encoded or trained."""

from dissensus.core.errors import InputError, error_context
from dissensus.core.items import Items, Ratings, doubt_about_positive
from dissensus.model.annotator_effects import check_named
from dissensus.reading.datasets import DatasetFiles
from dissensus.stats.consensus import check_annotators
from dissensus.training import split
from dissensus.training.datasets import DatasetEntry
from dissensus.training.encoders.language import is_english
from dissensus.training.grid import Grid


def check_ready(
    grid: Grid, ratings: Ratings, split_seeds: list[int], *, per_annotator: bool
) -> None:
    """Refuse ratings on which one of the trainings would fail."""
    dataset = grid.dataset
    split.check_trainable(ratings.items, dataset.name)
    for seed in split_seeds:
        split.assign(ratings.items, seed, dataset.name, dataset.shares)
    labels = [dataset.soft_label, *(condition.label for condition in grid.all_conditions)]
    with error_context(dataset.name):
        check_annotators(labels, ratings)
        if per_annotator:
            check_named(ratings)
        if doubt := doubt_about_positive(ratings.items, dataset.positive_from):
            raise InputError(doubt)


def needs_multilingual(dataset: DatasetEntry, items: Items | None = None) -> bool:
    """Whether the dataset's texts are not English.

    Its files are read unless `items` are given. A catalogue dataset is English unless its entry
    says otherwise.
    """
    if dataset.english is not None or dataset.sources or dataset.kind != "text":
        return dataset.english is False
    items = items or next(iter(DatasetFiles(dataset).questions().values())).read().items
    return not is_english(items.fields)
