"""Cut-offs that keep a promise with a stated confidence: Learn-then-Test, with binomial tests.

`delta` is the chance that a promise may be broken. The calibration items must be a random sample
that had no part in training or in any choice. docs/methods.md gives the method.
"""

import math
from bisect import bisect_left
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field
from scipy.special import betainc

from dissensus.core.errors import InputError, counted
from dissensus.core.storage import Record
from dissensus.model.calibration_set import CalibrationSet, Evidence, holds_calibration
from dissensus.model.threshold import CalibrationSummary, Threshold

_CUTS = 50
_GROWTH = (1.25, 1.5, 2, 3, 5, 10, 20, 50)  # the factors tried, to say how many items it takes
CONFIDENCE = 0.95


def least_trials(rate: float, delta: float) -> int:
    """The fewest tries without a failure that show the failure rate to be at most `rate`."""
    return math.ceil(math.log(delta) / math.log1p(-rate))


class Trials(NamedTuple):
    """How many rows a cut-off takes, and how many of those are wrong; or arrays of such counts.

    The sample's counts are effective ones: those of as many independent items as its groups are
    worth. The copies' counts are on the same scale.
    """

    taken: Any
    errors: Any
    copies_taken: Any
    copies_errors: Any

    @classmethod
    def of(
        cls, calibration: CalibrationSet, is_taken: np.ndarray, is_wrong: np.ndarray
    ) -> "Trials":
        """Count the entries that are taken, and the wrong ones among them."""
        sampled, copies = is_taken & calibration.is_sampled, calibration.copies * is_taken
        group = calibration.group[sampled]
        sizes, errors = np.bincount(group), np.bincount(group, is_wrong[sampled])
        worth = effective_size(sizes, errors) / len(group) if len(group) else 0
        # A rare and huge thread may be missing from the sample. A part of the items has that part
        # of each thread.
        part = len(group) / max(calibration.is_sampled.sum(), 1)
        worth = min(worth, 1 / (1 + (calibration.design_effect - 1) * part))
        return cls(*worth * np.array([len(group), errors.sum(), copies.sum(), copies @ is_wrong]))

    def p_value(self, rate: float) -> np.ndarray:
        """The chance of so few errors, if their true rate were this one.

        Copies count only where they do worse than the rate. The model may have learnt them, so they
        can break a promise and never make one.
        """
        copies_count = self.copies_errors > rate * self.copies_taken
        taken = self.taken + copies_count * self.copies_taken
        errors = self.errors + copies_count * self.copies_errors
        return np.where(taken > errors, betainc(taken - errors, errors + 1, 1 - rate), 1)


def effective_size(sizes: np.ndarray, errors: np.ndarray) -> float:
    """How many independent items some groups are worth, by their sizes and their numbers of errors.

    It is Kish's size, at which a group's items all err together; or that of Korn and Graubard,
    where the errors lie in the large groups and make it smaller still.
    """
    total = sizes.sum()
    rate = errors.sum() / total
    squares = ((errors - rate * sizes) ** 2).sum()
    by_errors = rate * (1 - rate) * total**2 / squares if squares else np.inf
    return float(min(total**2 / (sizes**2).sum(), by_errors))


def recall_cut(calibration: CalibrationSet, recall: float, delta: float) -> float | None:
    """The highest threshold that is shown to have this recall, unless positives are too few."""
    score, positive = calibration.score, calibration.truth
    cuts = np.unique(score[positive])

    def fails(cut: float) -> bool:
        return bool(Trials.of(calibration, positive, score < cut).p_value(1 - recall) > delta)

    passed = bisect_left(cuts.tolist(), True, key=fails)
    return float(cuts[passed - 1]) if passed else None


class ThresholdGrid(NamedTuple):
    """Cuts on a score from strict to loose, and what each does to the calibration items."""

    cuts: np.ndarray
    trials: Trials  # at each cut
    shares: np.ndarray  # of the rows, that each cut takes
    items: float  # how many independent ones the sample is worth

    @classmethod
    def of(
        cls,
        calibration: CalibrationSet,
        score: np.ndarray,
        is_wrong: np.ndarray,
        other_scores: np.ndarray,
    ) -> "ThresholdGrid":
        """Put a cut at every 2% of the scores of other items, so that no label chooses one."""
        cuts = np.quantile(other_scores, 1 - np.arange(1, _CUTS + 1) / _CUTS)
        cuts[-1] = 0
        is_taken = score >= cuts[:, None]
        trials = np.array([Trials.of(calibration, taken, is_wrong) for taken in is_taken])
        rows = calibration.copies + calibration.is_sampled
        every = np.ones(len(score), bool)
        items = Trials.of(calibration, every, ~every).taken
        return cls(cuts, Trials(*trials.T), is_taken @ rows / rows.sum(), items)

    def loosest(self, max_error: float, delta: float) -> int | None:
        """The index of the loosest cut whose error is shown to be at most `max_error`, if any.

        Three cuts each get a third of `delta`. A cut that passes hands all it has to the next.
        """
        least = least_trials(max_error, delta)
        if least > self.items:
            return None
        first = 2 * least / self.items
        shares = [first, first ** (2 / 3), first ** (1 / 3)] if first < 0.6 else [first / 2]
        budgets = np.zeros(_CUTS)
        for share in shares:
            budgets[math.ceil(share * _CUTS) - 1] += delta / len(shares)
        p = self.trials.p_value(max_error)
        passed, handed = None, 0.0
        for index, budget in enumerate(budgets):
            handed += budget
            if handed and p[index] <= handed:
                passed = index
            else:
                handed = 0
        return passed

    def least_error(self, delta: float, above: float = 0) -> float | None:
        """The lowest error, in whole percent below a half, that these items could promise."""
        errors = (percent / 100 for percent in range(1, 50) if percent / 100 > above)
        return next((error for error in errors if self.loosest(error, delta) is not None), None)

    def scaled(self, factor: float) -> "ThresholdGrid":
        """The grid of so many times as many items, with the same rates."""
        trials = Trials(*(factor * counts for counts in self.trials))
        return self._replace(trials=trials, items=factor * self.items)

    def growth_needed(self, max_error: float, delta: float) -> float | None:
        """About how many times as many items would pass; None if their error is simply too high."""
        if not self.trials.errors[-1] + self.trials.copies_errors[-1]:
            return max(least_trials(max_error, delta), self.items + 1) / self.items
        for factor in _GROWTH:
            if self.scaled(factor).loosest(max_error, delta) is not None:
                return factor
        return None


class RiskTargets(NamedTuple):
    """What a user asks of the flag and of the decisions."""

    precision: float | None = None
    recall: float | None = None
    max_error: float | None = None
    confidence: float | None = None

    @property
    def has_flag_target(self) -> bool:
        """Whether a precision or a recall is asked for."""
        return self.precision is not None or self.recall is not None

    @property
    def delta(self) -> float:
        """The chance that each promise may be broken. Two promises each get half (Bonferroni)."""
        promises = self.has_flag_target + (self.max_error is not None)
        return (1 - (self.confidence or CONFIDENCE)) / max(promises, 1)

    def check(self) -> None:
        """Refuse values that can never be promised."""
        if self.precision is not None and self.recall is not None:
            raise InputError("One threshold serves --precision or --recall, not both. Keep one.")
        for name, share in self._asdict().items():
            if share is not None and not 0 < share < 1:
                raise InputError(
                    f"--{name.replace('_', '-')} is {share:g}. For a promise, give a share "
                    "between 0 and 1."
                )
        if self.confidence is not None and not (self.has_flag_target or self.max_error):
            raise InputError(
                "--confidence is that of a promise. Add --max-error, --recall or --precision."
            )

    def over(self, earlier: "RiskTargets") -> "RiskTargets":
        """These targets, and those of the `earlier` ones that they do not replace."""
        if self.has_flag_target:
            earlier = earlier._replace(precision=None, recall=None)
        return earlier._replace(**self.given)

    @property
    def given(self) -> dict[str, Any]:
        """The targets that are set, by their keywords."""
        return {name: share for name, share in self._asdict().items() if share is not None}


class Review(Record):
    """Which items the model decides by itself, and what is promised of those decisions."""

    least_certainty: Annotated[float, Field(ge=0, le=1)]  # below it, a person decides
    max_error: Annotated[float, Field(gt=0, lt=1)]
    share: float  # of the calibration items, that go to review
    basis: CalibrationSummary
    # In its place for flagged items, where the calibration items were known only in sums.
    least_if_flagged: Annotated[float, Field(ge=0, le=1)] | None = None

    def is_unsure(self, score: np.ndarray, threshold: Threshold | None) -> np.ndarray:
        """Whether each score is too near to the other answer for the model to decide."""
        least: Any = self.least_certainty
        if threshold and self.least_if_flagged is not None:
            least = np.where(score >= threshold.value, self.least_if_flagged, least)
        return certainty(score, threshold) < least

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


def decision_errors(
    calibration: CalibrationSet, threshold: Threshold | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each entry's least certainty, and whether its decision is wrong.

    Without a `threshold`, the decisions are of classes. An unreadable item lies under every cut.
    """
    score, truth, sure = calibration.score, calibration.truth, calibration.score
    if threshold:
        highest = score if calibration.ceiling is None else calibration.ceiling
        sure = np.where(score >= threshold.value, score, 1 - highest)
    is_wrong = (score >= threshold.value) != truth if threshold else ~truth
    return np.where(calibration.is_readable, sure, -1), is_wrong


def decision_grid(
    calibration: CalibrationSet, other_scores: np.ndarray, threshold: Threshold | None
) -> ThresholdGrid:
    """The cuts on the certainty of the decisions."""
    sure, is_wrong = decision_errors(calibration, threshold)
    return ThresholdGrid.of(calibration, sure, is_wrong, certainty(other_scores, threshold))


def promised_review(
    calibration: CalibrationSet,
    other_scores: np.ndarray,
    threshold: Threshold | None,
    targets: RiskTargets,
    basis: CalibrationSummary,
) -> Review:
    """The cut-off that leaves the fewest items to people, at the promised error among the rest."""
    grid, max_error = decision_grid(calibration, other_scores, threshold), targets.max_error or 0
    index = grid.loosest(max_error, targets.delta)
    if index is None:
        least = grid.least_error(targets.delta, above=max_error)
        raise _refusal(
            f"An error of at most {_percent(max_error)}",
            basis,
            least and f"--max-error {least:g}",
            grid.growth_needed(max_error, targets.delta),
        )
    cut, share = grid.cuts[index], 1 - grid.shares[index]
    review = Review(least_certainty=cut, max_error=max_error, share=share, basis=basis)
    if calibration.ceiling is None:
        return review
    # Only whole cells were tested, so the cut-off moves to the edge of the last one on each side.
    sure = decision_errors(calibration, threshold)[0]
    is_flagged = calibration.score >= (threshold.value if threshold else np.inf)
    edges = [float(sure[(sure >= cut) & side].min(initial=1)) for side in (~is_flagged, is_flagged)]
    changes = {"least_certainty": edges[0], "least_if_flagged": edges[1] if threshold else None}
    return review.model_copy(update=changes)


def promised_threshold(
    calibration: CalibrationSet,
    other_scores: np.ndarray,
    targets: RiskTargets,
    basis: CalibrationSummary,
) -> Threshold:
    """The flag's threshold at which the recall or the precision of `targets` is guaranteed."""
    score, positive = calibration.score, calibration.truth
    if targets.recall:
        aim = f"recall {targets.recall:g}"
        value = _recall_threshold(calibration, targets.recall, targets.delta, basis)
    else:
        assert targets.precision
        aim = f"precision {targets.precision:g}"
        grid = ThresholdGrid.of(calibration, score, ~positive, other_scores)
        value = _precision_threshold(grid, targets.precision, targets.delta, basis)
        if calibration.ceiling is not None:  # only whole cells were tested
            value = float(score[score >= value].min())
    rows, flagged = calibration.copies + calibration.is_sampled, score >= value
    hits = rows @ (flagged & positive)
    return Threshold(
        value=value,
        aim=aim,
        precision=hits / (rows @ flagged),
        recall=hits / (rows @ positive),
        basis=basis,
    )


def _recall_threshold(
    calibration: CalibrationSet, recall: float, delta: float, basis: CalibrationSummary
) -> float:
    value = recall_cut(calibration, recall, delta)
    if value is not None:
        return value
    positives = Trials.of(calibration, calibration.truth, ~calibration.truth).taken
    least = least_trials(1 - recall, delta)
    most = math.floor(100 * delta ** (1 / positives)) / 100 if positives else 0
    wish = (
        f"A recall of {recall:g}, which takes {least} positive items that are independent and has "
        f"{int(positives)},"
    )
    raise _refusal(wish, basis, most and f"--recall {most:g}", least / max(positives, 1))


def _precision_threshold(
    grid: ThresholdGrid, precision: float, delta: float, basis: CalibrationSummary
) -> float:
    index = grid.loosest(1 - precision, delta)
    if index is not None:
        return float(grid.cuts[index])
    least = grid.least_error(delta, above=1 - precision)
    allowed = least and f"--precision {1 - least:g}"
    raise _refusal(
        f"A precision of {precision:g}", basis, allowed, grid.growth_needed(1 - precision, delta)
    )


def _refusal(
    wish: str, basis: CalibrationSummary, allowed: object, growth: float | None
) -> CannotPromiseError:
    """Say what cannot be promised, what can, and how many items in all it would take."""
    sentences = [
        f"{wish} cannot be promised with {_percent(basis.confidence)} confidence from the {basis}."
    ]
    if allowed:
        sentences.append(f"They allow {allowed}.")
    if growth:
        needed = math.ceil(round(growth * basis.items, 6))
        sentences.append(
            f"That promise takes a sample of about {counted(needed, 'rated item')} that the model "
            f"has not met. Draw one with `dissensus sample ITEMS --size {needed} --out "
            "to_rate.csv`, and give its ratings to --calibrate-on."
        )
    else:
        sentences.append(
            "More of them would hardly help, as the model errs too often even where it is surest. "
            "Ask for less, or train on more ratings."
        )
    return CannotPromiseError(" ".join(sentences))


def _percent(share: float) -> str:
    return f"{100 * share:g}%"


class CutOffs(NamedTuple):
    """What turns a model's probabilities into its flag and its decisions."""

    threshold: Threshold | None
    review: Review | None


def choose_cutoffs(
    threshold: Threshold | None, evidence: Evidence, targets: RiskTargets
) -> CutOffs:
    """The cut-offs that keep these promises. The flag stays at `threshold` unless one moves it."""
    targets.check()
    if targets.has_flag_target and not threshold:
        raise InputError("This model has no positive levels to flag. Train it with positive_from.")
    if not holds_calibration(evidence):
        raise InputError(
            "This model holds no items to base a promise on. Give rated items that it has not "
            "met to --calibrate-on, or train it again."
        )
    calibration, basis = CalibrationSet.stored_in(evidence), _basis(evidence, targets)
    if not basis.items:
        raise CannotPromiseError(
            "The model has met every test item or its group, so nothing can be promised. Give "
            "ratings of new items to --calibrate-on."
        )
    other_scores = evidence.get("score", calibration.score)
    if targets.has_flag_target:
        threshold = promised_threshold(calibration, other_scores, targets, basis)
    if targets.max_error is None:
        return CutOffs(threshold, None)
    return CutOffs(threshold, promised_review(calibration, other_scores, threshold, targets, basis))


def items_needed(cutoffs: CutOffs, evidence: Evidence) -> int:
    """About the fewest calibration items like the model's own from which its promises are made."""
    targets, calibration = promised_targets(*cutoffs), CalibrationSet.stored_in(evidence)
    other_scores, shares = evidence.get("score", calibration.score), [0.0]
    grids = []
    if targets.max_error:
        grids.append(
            (decision_grid(calibration, other_scores, cutoffs.threshold), targets.max_error)
        )
    if targets.precision:
        grid = ThresholdGrid.of(calibration, calibration.score, ~calibration.truth, other_scores)
        grids.append((grid, 1 - targets.precision))
    for grid, rate in grids:
        tried = 0.8 ** np.arange(30)[::-1]
        passed = (
            share for share in tried if grid.scaled(share).loosest(rate, targets.delta) is not None
        )
        shares.append(next(passed, 1))
    if targets.recall:
        positives = Trials.of(calibration, calibration.truth, ~calibration.truth).taken
        shares.append(least_trials(1 - targets.recall, targets.delta) / positives)
    return math.ceil(max(shares) * calibration.is_sampled.sum())


def promised_targets(threshold: Threshold | None, review: Review | None) -> RiskTargets:
    """The promises that these cut-offs keep, as they would be asked for."""
    targets = RiskTargets()
    if threshold and threshold.basis:
        targets = RiskTargets(**threshold.target, confidence=threshold.basis.confidence)
    if review:
        targets = targets._replace(max_error=review.max_error, confidence=review.basis.confidence)
    return targets


def _basis(evidence: Evidence, targets: RiskTargets) -> CalibrationSummary:
    met = evidence.get("calibration_met")
    return CalibrationSummary(
        confidence=targets.confidence or CONFIDENCE,
        items=int(CalibrationSet.stored_in(evidence).is_sampled.sum()),
        fresh=met is not None,
        met=0 if met is None else int(met[0]),
    )
