import numpy as np
import pytest
from scipy import stats

from dissensus.model.calibration_set import CalibrationSet
from dissensus.model.drift import drift_reference, has_drifted
from dissensus.model.risk_control import (
    CannotPromiseError,
    RiskTargets,
    ThresholdGrid,
    Trials,
    choose_cutoffs,
    effective_size,
    least_trials,
    recall_cut,
)
from dissensus.model.threshold import Threshold


def positives_at(count):
    return CalibrationSet.of(np.arange(float(count)), np.ones(count, bool))


def test_the_fewest_items_are_those_worked_by_hand():
    assert (least_trials(0.05, 0.05), least_trials(0.1, 0.05)) == (59, 29)  # 0.95^59, 0.9^29 < 0.05
    assert recall_cut(positives_at(28), 0.9, 0.05) is None
    assert recall_cut(positives_at(29), 0.9, 0.05) == 0


@pytest.mark.parametrize("positives", [46, 100, 1000])
def test_the_recalls_cut_is_the_last_whose_exact_interval_clears_it(positives):
    missed = int(recall_cut(positives_at(positives), 0.9, 0.05))

    def lower_bound(misses):
        return (
            stats.binomtest(positives - misses, positives, alternative="greater")
            .proportion_ci()
            .low
        )

    assert lower_bound(missed) >= 0.9 > lower_bound(missed + 1)


def grid_of(items, wrong_below):
    score = (np.arange(items) + 0.5) / items
    return ThresholdGrid.of(CalibrationSet.of(score, score > 0), score, score < wrong_below, score)


def test_the_walk_stops_where_the_errors_begin():
    steps = grid_of(1000, wrong_below=0.3)
    # 720 decisions hold 20 errors, for a p of 0.002; 740 hold 40, over 5%.
    assert steps.trials.taken[steps.loosest(0.05, 0.05)] == pytest.approx(720)


def test_a_refusal_knows_what_can_be_promised_and_what_it_takes():
    few = grid_of(40, wrong_below=0)
    assert few.loosest(0.05, 0.05) is None
    assert few.least_error(0.05, above=0.3) == 0.31  # advice is never stricter than the wish
    assert (few.least_error(0.05), 40 * few.growth_needed(0.05, 0.05)) == (
        0.08,
        59,
    )  # 0.92^40 < 0.05
    assert grid_of(1000, wrong_below=1).growth_needed(0.05, 0.05) is None


def test_groups_are_worth_the_sizes_worked_by_hand():
    assert effective_size(np.ones(50), np.arange(50) < 5) == pytest.approx(50)
    assert effective_size(np.array([4, 4, 4]), np.zeros(3)) == 3
    assert effective_size(np.array([9, 1, 1, 1]), np.zeros(4)) == pytest.approx(144 / 84)
    # One of 101 groups holds 10 of the 110 items and all the errors: (100/11)² + 100/11² =
    # 10100/121.
    sizes, errors = np.append(10, np.ones(100)), np.append(10, np.zeros(100))
    assert effective_size(sizes, errors) == pytest.approx(1000 * 121 / 10100)


def test_copies_can_break_a_promise_and_never_make_one():
    alone = Trials(100, 3, 0, 0).p_value(0.1)
    assert alone == pytest.approx(stats.binom.cdf(3, 100, 0.1))
    assert Trials(100, 3, 500, 0).p_value(0.1) == alone
    assert Trials(100, 3, 50, 20).p_value(0.1) == pytest.approx(stats.binom.cdf(23, 150, 0.1))


HALF = Threshold(value=0.5, aim="best F1", precision=None, recall=None)


def sample(items, seed):
    """A calibrated model's scores, the truth, and the scores of other items."""
    rng = np.random.default_rng(seed)
    score, others = 1 / (1 + np.exp(rng.normal(1, 3.5, (2, items))))
    return score, rng.random(items) < score, others


def walked(sureness, is_wrong, others, alpha, delta):
    """The loosest cut-off that passes the steps of docs/methods.md, or None."""
    fewest = next(m for m in range(1, 999) if (1 - alpha) ** m <= delta)
    s = 2 * fewest / len(sureness)
    starts = [s / 2] if s >= 0.6 else [s, s ** (2 / 3), s ** (1 / 3)]
    held, loosest = 0, None
    for step in range(1, 51):
        held += sum(delta / len(starts) for share in starts if step - 1 < 50 * share <= step)
        cut = np.quantile(others, 1 - step / 50) if step < 50 else 0
        is_taken = sureness >= cut
        if stats.binom.cdf(is_wrong[is_taken].sum(), is_taken.sum(), alpha) <= held:
            loosest = cut
        else:
            held = 0
    return loosest


@pytest.mark.parametrize("items", [90, 250, 1000])
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("targets", "delta"),
    [
        (RiskTargets(max_error=0.06), 0.05),
        (RiskTargets(max_error=0.06, confidence=0.8), 0.2),
        (RiskTargets(precision=0.8), 0.05),
        (RiskTargets(recall=0.8, max_error=0.08), 0.025),
    ],
)
def test_the_cut_offs_are_those_of_the_steps_taken_one_by_one(items, seed, targets, delta):
    score, truth, others = sample(items, seed)
    flag = 0.5
    if targets.recall:
        positives = np.sort(score[truth])
        allowed = stats.binom.cdf(np.arange(len(positives)), len(positives), 0.2) <= delta
        flag = positives[allowed.sum() - 1] if allowed.any() else None
    if targets.precision:
        flag = walked(score, ~truth, others, 0.2, delta)
    least = flag
    if targets.max_error and flag is not None:
        sure, other = (np.where(s >= flag, s, 1 - s) for s in (score, others))
        least = walked(sure, (score >= flag) != truth, other, targets.max_error, delta)

    evidence = CalibrationSet.of(score, truth).as_evidence() | {"score": others}
    if least is None:
        with pytest.raises(CannotPromiseError):
            choose_cutoffs(HALF, evidence, targets)
        return
    threshold, review = choose_cutoffs(HALF, evidence, targets)
    assert threshold.value == flag
    if targets.has_flag_target:
        found = truth[score >= flag].mean(), (score >= flag)[truth].mean(), items
        assert (threshold.precision, threshold.recall, threshold.basis.items) == pytest.approx(
            found
        )
    if targets.max_error:
        assert (review.least_certainty, review.share) == pytest.approx(
            (least, np.mean(sure < least))
        )
        assert review.basis.confidence == (targets.confidence or 0.95)


def test_a_group_counts_once_and_a_copy_by_its_weight():
    entries = CalibrationSet(
        score=np.zeros(6),
        truth=np.zeros(6, bool),
        group=np.array([0, 0, 1, 1, 2, 3]),
        is_readable=np.ones(6, bool),
        copies=np.array([0, 0, 0, 0, 3, 5]),
    )
    is_wrong = np.array([1, 1, 0, 0, 1, 0], bool)
    assert Trials.of(entries, np.ones(6, bool), is_wrong) == pytest.approx((2, 1, 4, 1.5))


@pytest.mark.parametrize(
    ("targets", "words"),
    [
        (RiskTargets(max_error=0.05), "allow --max-error 0.14.*about 59 rated"),  # 0.86^20 < 0.05
        (RiskTargets(recall=0.9), "takes 29 positive.*allow --recall 0.86.*about 29 rated"),
        (RiskTargets(precision=0.9), "allow --precision 0.86.*about 29 rated"),
    ],
)
def test_a_refusal_gives_the_figures_worked_by_hand(targets, words):
    evidence = CalibrationSet.of(np.full(20, 0.9), np.ones(20, bool)).as_evidence()
    with pytest.raises(CannotPromiseError, match=words):
        choose_cutoffs(HALF, evidence, targets)


@pytest.mark.parametrize(("batch", "counts_as"), [(20, 20), (500, 40)])
@pytest.mark.parametrize("in_pairs", [False, True])
def test_drift_begins_where_the_chi_squared_test_says(batch, counts_as, in_pairs):
    """The reference has five uncorrelated dimensions, of which each has the sd 3."""
    corners = 3.0 * (2 * (np.arange(32)[:, None] >> np.arange(5) & 1) - 1) + 7
    reference = drift_reference(corners.repeat(2, 0), np.arange(64) // (1 + in_pairs))
    squared = stats.chi2.isf(1e-5, 5) * (1 / counts_as + 1 / 64) * (1 + in_pairs)
    for share in (0.99, 1.01):
        vectors = np.tile(7 + 3 * share * np.sqrt(squared / 5), (batch, 5))
        assert has_drifted(reference, vectors) == (share > 1)
        assert not has_drifted(reference, vectors[:19])
