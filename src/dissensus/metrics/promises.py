"""A flag and a cut-off for review that carry a guarantee, or the reason why they cannot."""

import math
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from dissensus.core.errors import InputError, counted
from dissensus.core.records import Record
from dissensus.metrics.guarantees import Ladder, least_tries, recall_cut
from dissensus.metrics.scored import Scored
from dissensus.metrics.threshold import Basis, Threshold

CONFIDENCE = 0.95


class Aims(NamedTuple):
    """What a user asks of the flag and of the decisions."""

    precision: float | None = None
    recall: float | None = None
    max_error: float | None = None
    confidence: float | None = None

    @property
    def has_flag_aim(self) -> bool:
        """Whether a precision or a recall is asked for."""
        return self.precision is not None or self.recall is not None

    @property
    def promises_flag(self) -> bool:
        """Whether that precision or recall is to be guaranteed."""
        return self.has_flag_aim and self.confidence is not None

    @property
    def delta(self) -> float:
        """The chance that each promise may be broken. Two share what the confidence leaves."""
        promises = self.promises_flag + (self.max_error is not None)
        return (1 - (self.confidence or CONFIDENCE)) / max(promises, 1)

    def check(self) -> None:
        """Refuse values that can never be promised."""
        if self.precision is not None and self.recall is not None:
            raise InputError("Ask for a precision or a recall, not both, above 0 and at most 1.")
        shares = {"--max-error": self.max_error, "--confidence": self.confidence}
        if self.confidence is not None:
            shares |= {"--precision": self.precision, "--recall": self.recall}
        for flag, share in shares.items():
            if share is not None and not 0 < share < 1:
                raise InputError(
                    f"{flag} is {share:g}. For a promise, give a share between 0 and 1."
                )
        if self.confidence is not None and not (self.has_flag_aim or self.max_error):
            raise InputError(
                "--confidence is that of a promise. Add --max-error, --recall or --precision."
            )


class Calibration(NamedTuple):
    """Rated items that the model has not met, one from each group.

    With positive levels, `score` is the probability of positive, and `truth` is whether the item
    is positive. For classes they are the likeliest one's probability, and whether it is right.
    """

    score: np.ndarray
    truth: np.ndarray

    @classmethod
    def of(cls, scored: Scored, groups: np.ndarray) -> "Calibration":
        """Draw one rated item from each group. The same draw settles a tie between classes."""
        rng = np.random.default_rng(0)
        rows = rng.permutation(np.flatnonzero(scored.has_ratings))
        sample = scored.take(np.sort(rows[np.unique(groups[rows], return_index=True)[1]]))
        if sample.cut:
            return cls(sample.q_positive, sample.positive)
        return cls(sample.confidence, rng.random(len(sample)) < sample.credit)


class Review(Record):
    """Which items the model decides by itself, and what is promised of those decisions."""

    least_certainty: Annotated[float, Field(ge=0, le=1)]  # below it, a person decides
    max_error: Annotated[float, Field(gt=0, lt=1)]
    share: float  # of the calibration items, that go to review
    basis: Basis

    def __str__(self) -> str:
        return (
            f"With {_percent(self.basis.confidence)} confidence, at most "
            f"{_percent(self.max_error)} of its own decisions differ from the annotators' "
            f"majority, on items like the {self.basis}. About {self.share:.0%} of the items "
            "go to review."
        )


class CannotPromiseError(InputError):
    """The calibration items do not support what was asked."""


def certainty(score: np.ndarray, threshold: Threshold | None) -> np.ndarray:
    """The model's probability that each decision is right: the flag's, or the likeliest class."""
    return np.where(score >= threshold.value, score, 1 - score) if threshold else score


def decision_ladder(
    calibration: Calibration, other_scores: np.ndarray, threshold: Threshold | None
) -> Ladder:
    """The cuts on the certainty of the decisions. Without a `threshold`, they are of classes."""
    score, truth = calibration
    wrong = (score >= threshold.value) != truth if threshold else ~truth
    return Ladder.of(certainty(score, threshold), wrong, certainty(other_scores, threshold))


def promised_review(ladder: Ladder, max_error: float, delta: float, basis: Basis) -> Review:
    """The cut-off that leaves the fewest items to people, at this error among the rest."""
    index = ladder.loosest(max_error, delta)
    if index is None:
        least = ladder.least_error(delta)
        raise _refusal(
            f"An error of at most {_percent(max_error)}",
            basis,
            least and f"--max-error {least:g}",
            ladder.items_needed(max_error, delta),
        )
    share = 1 - ladder.taken[index] / ladder.items
    return Review(least_certainty=ladder.cuts[index], max_error=max_error, share=share, basis=basis)


def promised_threshold(
    calibration: Calibration, other_scores: np.ndarray, aims: Aims, basis: Basis
) -> Threshold:
    """The flag's threshold at which the recall or the precision of `aims` is guaranteed."""
    score, positive = calibration
    if aims.recall:
        value, aim = (
            _recall_threshold(calibration, aims.recall, aims.delta, basis),
            f"recall {aims.recall:g}",
        )
    else:
        assert aims.precision
        ladder = Ladder.of(score, ~positive, other_scores)
        value, aim = (
            _precision_threshold(ladder, aims.precision, aims.delta, basis),
            f"precision {aims.precision:g}",
        )
    hits, flagged = (positive & (score >= value)).sum(), (score >= value).sum()
    return Threshold(
        value=value,
        aim=aim,
        met=True,
        precision=hits / flagged,
        recall=hits / positive.sum(),
        basis=basis,
    )


def _recall_threshold(calibration: Calibration, recall: float, delta: float, basis: Basis) -> float:
    value = recall_cut(calibration.score[calibration.truth], recall, delta)
    if value is not None:
        return value
    positives, least = int(calibration.truth.sum()), least_tries(1 - recall, delta)
    most = math.floor(100 * delta ** (1 / positives)) / 100 if positives else 0
    needed = math.ceil(least * max(basis.items, 1) / max(positives, 1))
    wish = f"A recall of {recall:g}, which takes {least} positive items and has {positives},"
    raise _refusal(wish, basis, most and f"--recall {most:g}", needed)


def _precision_threshold(ladder: Ladder, precision: float, delta: float, basis: Basis) -> float:
    index = ladder.loosest(1 - precision, delta)
    if index is not None:
        return float(ladder.cuts[index])
    least = ladder.least_error(delta)
    allowed = least and f"--precision {1 - least:g}"
    raise _refusal(
        f"A precision of {precision:g}", basis, allowed, ladder.items_needed(1 - precision, delta)
    )


def _refusal(wish: str, basis: Basis, allowed: object, needed: int | None) -> CannotPromiseError:
    """Say what cannot be promised, what can, and how many items in all it would take."""
    sentences = [
        f"{wish} cannot be promised with {_percent(basis.confidence)} confidence from the {basis}."
    ]
    if allowed:
        sentences.append(f"They allow {allowed}.")
    if needed:
        sentences.append(
            f"It takes about {counted(needed, 'rated item')} that the model has not met, "
            f"{needed - basis.items:,} more. Give them with --calibrate-on."
        )
    else:
        sentences.append(
            "More of them would hardly help, as the model errs too often even where it is surest. "
            "Ask for less, or train on more ratings."
        )
    return CannotPromiseError(" ".join(sentences))


def _percent(share: float) -> str:
    return f"{100 * share:g}%"
