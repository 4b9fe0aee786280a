"""The audit's answer for each item: its consensus, its probabilities and its expected rating."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, softmax

from dissensus.annotators.expected_ratings import ExpectedRatings, expected_ratings
from dissensus.annotators.other_panels import chance_of_same_majority
from dissensus.annotators.reliability import reliability_of_classes, reliability_on_scale
from dissensus.annotators.true_classes import TrueClasses, true_classes
from dissensus.core.items import NO_GOLD, Items, Ratings
from dissensus.stats.claims import enough

_ENOUGH_ROWS = 50_000


class ItemLabels(NamedTuple):
    """The arrays have a row for each item."""

    consensus: np.ndarray  # a level's index
    confidence: np.ndarray
    p: np.ndarray  # (items, levels)
    priority: np.ndarray  # the more, the sooner the item should be rated again
    reliability: np.ndarray  # each annotator's correlation with all else known of their items
    expected: ExpectedRatings | None  # on a scale
    positive: np.ndarray | None  # the share of the pool who would choose a positive level
    gold_items: int  # that set the confidence


def has_true_class(items: Items) -> bool:
    """Whether an item is taken to have one right answer, and not a spread of opinions."""
    return not items.scale.ordered or len(items.scale) == 2


def label_items(ratings: Ratings, cut: int | None, log_q: np.ndarray | None) -> ItemLabels:
    """Label every item. `log_q` holds cross-fitted predictions, and `cut` the first positive level.

    Gold only makes the result more or less sure, and never changes which level leads.
    """
    items, values = ratings.items, np.array(ratings.items.scale.values)
    log_q = None if log_q is None else np.nan_to_num(log_q)
    q = None if log_q is None else softmax(log_q, axis=1)
    who, expected, positive = ratings.annotator.codes, None, None
    if items.scale.ordered:
        expected = expected_ratings(ratings.item, who, ratings.level, values, len(items), q)
        positive = expected.shares[:, cut:].sum(1)
    elif cut:
        sides = None if q is None else np.add.reduceat(q, [0, cut], axis=1)
        side = (ratings.level >= cut).astype(int)
        positive = expected_ratings(
            ratings.item, who, side, np.arange(2.0), len(items), sides
        ).shares[:, 1]

    gold = _gold_rows(items)
    if expected is None or has_true_class(items):
        classes = true_classes(ratings, log_q)
        consensus, p = _class_consensus(classes, items, gold, with_model=q is not None)
        second, first = np.sort(classes.log_p, axis=1)[:, -2:].T
        reliability = reliability_of_classes(ratings, classes, with_model=q is not None)
        confidence = p[np.arange(len(items)), consensus]
        by_counts = None if len(gold) else chance_of_same_majority(items.counts, consensus)
        if by_counts is not None:
            # The model knows who rated, and the counts how far people differ. Each gets half a say.
            p = _sharpened(
                classes.log_p, consensus, np.flatnonzero(items.rated), by_counts[items.rated].mean()
            )
            confidence = (p[np.arange(len(items)), consensus] + by_counts) / 2
        return ItemLabels(
            consensus, confidence, p, second - first, reliability, expected, positive, len(gold)
        )

    consensus = _nearest_level(
        expected.shares @ values, values, items.counts if q is None else None
    )
    confidence = expected.shares[np.arange(len(items)), consensus]
    if items.gold is not None and len(gold):
        confidence = _shifted(confidence, gold, consensus[gold] == items.gold[gold])
    reliability = reliability_on_scale(ratings, expected.mean_without, with_model=q is not None)
    return ItemLabels(
        consensus,
        confidence,
        expected.shares,
        expected.priority,
        reliability,
        expected,
        positive,
        len(gold),
    )


def _gold_rows(items: Items) -> np.ndarray:
    """The rated items with a gold label, if there are enough of them to set the confidence by."""
    if items.gold is None or items.scale.has_many_levels:
        return np.zeros(0, int)
    rows = np.flatnonzero(items.rated & (items.gold != NO_GOLD))
    return rows if enough(items=len(rows)) else rows[:0]


def _nearest_level(mean: np.ndarray, values: np.ndarray, counts: np.ndarray | None) -> np.ndarray:
    """The level nearest to each mean, halves going up; within the range of `counts`, if given."""
    last = len(values) - 1
    nearest = last - np.abs(mean[:, None] - values[::-1]).round(9).argmin(1)
    if counts is None:
        return nearest
    return np.clip(nearest, (counts > 0).argmax(1), last - (counts[:, ::-1] > 0).argmax(1))


def _class_consensus(
    classes: TrueClasses, items: Items, gold: np.ndarray, *, with_model: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each item's likeliest class, and its probabilities at the sharpness that gold bears out."""
    log_p = classes.log_p
    consensus = log_p.argmax(1)
    if items.scale.ordered and not with_model:  # a yes/no label stays within its own ratings too
        consensus = np.where(items.counts > 0, log_p, -np.inf).argmax(1)
    if items.gold is None or not len(gold):
        return consensus, np.exp(log_p)
    return consensus, _sharpened(
        log_p, consensus, gold, _accuracy(consensus[gold] == items.gold[gold])
    )


def _sharpened(
    log_p: np.ndarray, consensus: np.ndarray, rows: np.ndarray, mean: float
) -> np.ndarray:
    """The probabilities at the power under which those of these rows' consensus have this mean."""
    rows = rows[:: 1 + len(rows) // _ENOUGH_ROWS]

    def excess(log_power: float) -> float:
        p = softmax(log_p[rows] * np.exp(log_power), axis=1)
        return p[np.arange(len(rows)), consensus[rows]].mean() - mean

    low, high = -6, 3
    if excess(low) < 0 < excess(high):
        log_power = brentq(excess, low, high)
    else:
        log_power = low if excess(low) >= 0 else high
    return softmax(log_p * np.exp(log_power), axis=1)


def _shifted(confidence: np.ndarray, gold: np.ndarray, is_right: np.ndarray) -> np.ndarray:
    """Shift the log-odds of every confidence, until the gold items' mean is their accuracy."""
    log_odds = logit(np.clip(confidence, 1e-6, 1 - 1e-6))
    shift = brentq(lambda by: expit(log_odds[gold] + by).mean() - _accuracy(is_right), -40, 40)
    return expit(log_odds + shift)


def _accuracy(is_right: np.ndarray) -> float:
    """The share that is right, kept off 0 and 1."""
    return (is_right.sum() + 0.5) / (len(is_right) + 1)
