"""The rated items on which a promise rests, counted as the rows of the user's file."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dissensus.core.counts import distribution
from dissensus.core.items import Items
from dissensus.stats.scored import Scored

Evidence = Mapping[str, np.ndarray]  # see `StoredModel.evidence`
BY_ITEM = ("score", "truth", "group", "is_readable", "copies")
_MOST_COPIES = 200  # of one item that are drawn; each of them then stands for several


class CalibrationSet(NamedTuple):
    """A sample of distinct items that the model has not met, and the further copies of any item.

    With positive levels, `score` is the probability of positive, and `truth` is whether the item is
    positive. For classes they are the likeliest one's probability, and whether it is right.
    """

    score: np.ndarray
    truth: np.ndarray
    group: np.ndarray
    is_readable: np.ndarray  # whether the model may decide it at all
    copies: np.ndarray  # how many rows a copy stands for; 0 for an item of the sample
    design_effect: float = 1  # the least that is assumed, whatever the sample's own groups show
    # In a set that was stored as sums, an entry's true score lies between its `score` and this.
    ceiling: np.ndarray | None = None

    @classmethod
    def of(cls, score: np.ndarray, truth: np.ndarray) -> "CalibrationSet":
        """Independent items, of which none has a copy."""
        return cls(
            score, truth, np.arange(len(score)), np.ones(len(score), bool), np.zeros(len(score))
        )

    @classmethod
    def stored_in(cls, evidence: Evidence) -> "CalibrationSet":
        """The set that a model holds. Up to format 4 it has an entry for each item."""
        effect = float(evidence.get("calibration_design_effect", [1])[0])
        if "calibration_edges" in evidence:
            return cls._of_sums(evidence)._replace(design_effect=effect)
        plain = cls.of(evidence["calibration_score"], evidence["calibration_truth"])
        own = {name: evidence.get(f"calibration_{name}", getattr(plain, name)) for name in BY_ITEM}
        return plain._replace(**own, design_effect=effect)

    @classmethod
    def _of_sums(cls, evidence: Evidence) -> "CalibrationSet":
        """Entries that add up to the sums which `calibration_sums` made."""
        edges, counts, copies, (unreadable,) = (
            evidence[f"calibration_{name}"] for name in ("edges", "counts", "weights", "unreadable")
        )
        copied = np.flatnonzero(copies)
        cell, truth = np.divmod(np.append(np.arange(counts.size).repeat(counts.ravel()), copied), 2)
        weights = np.append(np.zeros(counts.sum()), copies.ravel()[copied])
        blank = np.zeros(unreadable, int)  # their scores and labels are not kept
        return cls(
            score=np.append(edges[cell], blank),
            truth=np.append(truth, blank).astype(bool),
            group=np.arange(len(cell) + unreadable),
            is_readable=np.arange(len(cell) + unreadable) < len(cell),
            copies=np.append(weights, blank),
            ceiling=np.append(edges[cell + 1], blank),
        )

    def as_evidence(self) -> dict[str, np.ndarray]:
        """The set with an entry for each item. A model that is handed over keeps only its sums."""
        entries = {f"calibration_{name}": getattr(self, name) for name in BY_ITEM}
        return entries | {"calibration_design_effect": np.array([self.design_effect])}

    @property
    def usual_scores(self) -> np.ndarray:
        """The sample's scores. Those that are known only within a cell are spread over it."""
        if self.ceiling is None:
            return self.score[self.is_sampled]
        scores = np.random.default_rng(0).uniform(self.score, self.ceiling)
        return scores[self.is_sampled & self.is_readable]

    @property
    def is_sampled(self) -> np.ndarray:
        """Whether each entry is an item of the sample, and no further copy."""
        return self.copies == 0


def holds_calibration(evidence: Evidence) -> bool:
    """Whether a model has a calibration set, in either form."""
    return "calibration_score" in evidence or "calibration_edges" in evidence


def design_effect(groups: np.ndarray) -> float:
    """How many times the variance grows if each group's items all err together (Kish)."""
    sizes = np.unique(groups, return_counts=True)[1]
    return float(sizes @ sizes / sizes.sum()) if len(groups) else 1


def score_of(scored: Scored) -> np.ndarray:
    """What the cut-offs apply to: the probability of positive, or that of the likeliest class."""
    return scored.q_positive if scored.cut else scored.confidence


def unmet_rows(items: Items, is_offered: np.ndarray, is_met: np.ndarray) -> np.ndarray:
    """The rated items among those offered, less every group of which the model has met an item."""
    in_met_group = np.isin(items.group_codes, items.group_codes[is_met])
    return np.flatnonzero(is_offered & items.rated & ~in_met_group)


def calibration_set(
    scored: Scored,
    items: Items,
    is_sampled: np.ndarray,
    is_readable: np.ndarray,
    share: float = 1,
    effect: float = 1,
) -> CalibrationSet:
    """The sampled items, and the further copies of all the `items`, which `scored` predicts.

    The sample is this `share` of all the rated items, so a copy counts by that share too. A copy's
    own ratings were pooled, and so are drawn from those of its item. The same draw settles a tie
    between classes. `effect` is the design effect of the groups that all the ratings show.
    """
    rng = np.random.default_rng(0)
    occurrences = items.occurrences
    drawn = np.minimum(occurrences - 1, _MOST_COPIES) * items.rated
    sample, copied = np.flatnonzero(is_sampled), np.arange(len(items)).repeat(drawn)
    counts = scored.counts[copied]
    sizes = np.maximum((counts.sum(1) / occurrences[copied]).round().astype(int), 1)
    rows = np.append(sample, copied)
    entries = replace(
        scored.take(rows),
        counts=np.vstack([scored.counts[sample], rng.multinomial(sizes, distribution(counts))]),
    )
    return CalibrationSet(
        score=score_of(entries),
        truth=entries.positive if entries.cut else rng.random(len(rows)) < entries.credit,
        group=np.unique(items.group_codes[rows], return_inverse=True)[1],
        is_readable=is_readable[rows],
        copies=np.append(np.zeros(len(sample)), share * (occurrences[copied] - 1) / drawn[copied]),
        design_effect=effect,
    )
