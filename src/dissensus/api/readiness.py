"""The checks before training, which the commands and `dissensus.fit` share."""

from dissensus.annotators.consensus import check_annotators
from dissensus.annotators.personal import check_named
from dissensus.config.dataset import Dataset
from dissensus.config.study import Study
from dissensus.core.errors import placed
from dissensus.core.items import Ratings
from dissensus.ratings import split


def check_ready(study: Study, dataset: Dataset, ratings: Ratings) -> None:
    """Refuse ratings on which one of the study's trainings would fail."""
    split.check_trainable(ratings.items, dataset.name)
    for seed in study.seeds_of(dataset) if study.resplit else [study.split_seed]:
        split.assign(ratings.items, seed, dataset.name, dataset.shares)
    labels = [dataset.soft_label, *(condition.label for condition in study.all_conditions(dataset))]
    with placed(dataset.name):
        check_annotators(labels, ratings)
        if study.per_annotator:
            check_named(ratings)
