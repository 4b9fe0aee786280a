"""A study's runs as predictions for each annotator, and the baseline that they are held against."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from dissensus.core.items import Ratings
from dissensus.core.labels import NO_LOSS, OUTSIDE
from dissensus.model.annotator_effects import AnnotatorEffects, adjusted
from dissensus.stats.single_ratings import most_frequent_ratings, named_ratings, single_errors
from dissensus.study.settings import MOST_FREQUENT
from dissensus.training.predictions import Predictions

# From some ratings, and the crowd's log-probabilities for each, to their annotators' probabilities.
ForEach = Callable[[np.ndarray, np.ndarray], np.ndarray]


def _errors(ratings: Ratings, for_each: ForEach, rows: np.ndarray, log_q: np.ndarray) -> np.ndarray:
    used, item = named_ratings(ratings, rows)
    return single_errors(for_each(used, log_q[item]), ratings.level[used], item, len(rows))


def with_terms(
    runs: Sequence[Predictions], ratings: Ratings, personal: AnnotatorEffects
) -> list[Predictions]:
    """The runs, each moved by the annotators' terms wherever single ratings are scored."""
    nobody = [0.0] * (len(ratings.items.scale) + 1)
    terms = np.array([personal.annotators.get(name, nobody) for name in ratings.annotator.names])

    def for_each(used: np.ndarray, log_q: np.ndarray) -> np.ndarray:
        return np.exp(adjusted(log_q, terms[ratings.annotator.codes[used]]))

    return [replace(run, single=partial(_errors, ratings, for_each)) for run in runs]


def with_own(
    runs: Sequence[Predictions], ratings: Ratings, q: np.ndarray | None
) -> list[Predictions]:
    """An outside model with its `q` for each rating. With none, each annotator gets the crowd's."""

    def for_each(used: np.ndarray, log_q: np.ndarray) -> np.ndarray:
        return np.exp(log_q) if q is None else q[used]

    return [replace(run, single=partial(_errors, ratings, for_each)) for run in runs]


def most_frequent(seeds: Sequence[Predictions], ratings: Ratings) -> list[Predictions]:
    """The baseline that gives each annotator their commonest rating, beside each of these seeds."""
    single = partial(_errors, ratings, lambda used, _: most_frequent_ratings(ratings, used))
    return [
        Predictions(
            seed.run._replace(model=MOST_FREQUENT, label=OUTSIDE, loss=NO_LOSS),
            *(seed.items, seed.cut, seed.test_rows, np.full(len(seed.test_rows), "test")),
            np.zeros((len(seed.test_rows), len(seed.items.scale))),
            errors={"none": np.inf},
            single=single,
            is_single_alone=True,
        )
        for seed in seeds
    ]
