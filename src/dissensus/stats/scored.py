"""Predictions beside the ratings and gold labels that they are judged by."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from dissensus.core.counts import binarise, distribution, most_frequent, mostly_positive
from dissensus.core.items import NO_GOLD
from dissensus.core.scale import MANY_LEVELS

BINS = 10


def log_softmax(logits: np.ndarray, temperature: float = 1) -> np.ndarray:
    """Log-probabilities at a temperature, in float64: (items, outputs)."""
    # With each output's values together in memory, the sums over a few outputs are much faster.
    return special.log_softmax(logits.astype(np.float64, order="F") / temperature, axis=1)


def denoised(values: np.ndarray) -> np.ndarray:
    """To 12 significant digits, so that 0.1 + 0.2 ties with 0.3, and 1e-20 not with 3e-18.

    Above a tenth, 14 decimals are kept, as scores may crowd towards 1 too.
    """
    scale = 10.0 ** (11 - np.floor(np.log10(np.maximum(values, 1e-290))))
    return np.where(values < 0.1, (values * scale).round() / scale, values.round(14))


def averaged(logits: Sequence[np.ndarray]) -> np.ndarray:
    """The logits of several models' mean distribution."""
    return np.logaddexp.reduce([log_softmax(of_model) for of_model in logits]) - np.log(len(logits))


def disagreement(q: np.ndarray) -> np.ndarray:
    """The chance that two ratings drawn from each row's distribution differ."""
    return 1 - (q**2).sum(1)


@dataclass(frozen=True)
class Scored:
    """Predictions and what they are judged by. Use `rated` where an item may have no rating."""

    counts: np.ndarray  # (items, levels)
    log_q: np.ndarray  # (items, levels), or (items, 2) if `binary`
    cut: int | None
    ordered: bool = True
    binary: bool = False
    gold: np.ndarray | None = None
    target: np.ndarray | None = None  # of cross_entropy, if not `p`
    bins: int = BINS  # of ECE
    flags: np.ndarray | None = None  # where the system has decided for itself
    main: str | None = None  # the metric that was asked for, if it suits these predictions
    single: np.ndarray | None = None  # what `single_errors` gives, if each annotator is predicted
    is_single_alone: bool = False  # it says nothing of the crowd, so no other metric applies

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def has_many_levels(self) -> bool:
        """Whether the predictions are over so many ordered levels that a near miss must count."""
        return self.ordered and self.log_q.shape[1] > MANY_LEVELS

    @property
    def main_metric(self) -> str:
        """The one that picks a model and gives the verdict on it."""
        usual = "brier_binary" if self.binary else "rps" if self.has_many_levels else "brier"
        return self.main or usual

    def take(self, rows: np.ndarray) -> "Scored":
        """The predictions and ratings of some of the items."""
        gold, target, flags, single = (
            None if values is None else values[rows]
            for values in (self.gold, self.target, self.flags, self.single)
        )
        return replace(
            self,
            counts=self.counts[rows],
            log_q=self.log_q[rows],
            gold=gold,
            target=target,
            flags=flags,
            single=single,
        )

    def over_outputs(self) -> "Scored":
        """A binary model's predictions as those over a scale of two levels; any other as it is."""
        if not self.binary:
            return self
        return Scored(binarise(self.counts, self.cut), self.log_q, cut=1)

    @cached_property
    def has_ratings(self) -> np.ndarray:
        """Whether each item has a rating."""
        return self.counts.sum(1) > 0

    @property
    def rated(self) -> "Scored":
        """The predictions and ratings of the items that have a rating, and not gold alone."""
        return self if self.has_ratings.all() else self._rated

    @cached_property
    def _rated(self) -> "Scored":
        return self.take(self.has_ratings)

    @cached_property
    def p(self) -> np.ndarray:
        """The ratings' shares: (items, levels)."""
        return distribution(self.counts)

    @cached_property
    def q(self) -> np.ndarray:
        """The predicted shares: (items, outputs)."""
        return np.exp(self.log_q)

    @cached_property
    def p_positive(self) -> np.ndarray:
        """Each item's share of positive ratings."""
        return distribution(binarise(self.counts, self.cut))[:, 1]

    @cached_property
    def q_positive(self) -> np.ndarray:
        """Each item's predicted share of positive ratings."""
        return denoised(self.q[:, 1 if self.binary else self.cut :].sum(1))

    @cached_property
    def positive(self) -> np.ndarray:
        """Whether at least half of each item's ratings are positive."""
        return mostly_positive(self.counts, self.cut)

    @cached_property
    def flagged(self) -> np.ndarray:
        """The system's own flags; or else whether at least half are predicted to be."""
        return self.q_positive >= 0.5 if self.flags is None else self.flags

    @cached_property
    def confidence(self) -> np.ndarray:
        """The probability of each item's top level."""
        return self.q.max(1).round(14)

    @cached_property
    def credit(self) -> np.ndarray:
        """Whether the top level is the most frequent rating; tied levels share the credit."""
        shares = distribution(most_frequent(self.counts))
        return shares[np.arange(len(self)), self.q.argmax(1)]

    @cached_property
    def correct(self) -> np.ndarray:
        """Whether the top level is the gold label or, lacking one, the most frequent rating."""
        if self.gold is None:
            return self.credit
        return np.where(self.gold == NO_GOLD, self.credit, self.q.argmax(1) == self.gold)

    @cached_property
    def disagreement(self) -> np.ndarray:
        """The predicted chance that two annotators differ."""
        return disagreement(self.q)
