import math
from itertools import combinations

import krippendorff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial import distance
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

from dissensus.core.counts import pair_distance
from dissensus.model.threshold import choose_threshold
from dissensus.stats import agreement
from dissensus.stats.calibration import fit_temperature
from dissensus.stats.metrics import METRICS, floors, measure
from dissensus.stats.scored import Scored, log_softmax
from dissensus.study.report.table_layouts import ANNOTATOR_METRICS


def sample(seed, levels=5, items=60):
    """Counts and log-probabilities. Few distinct logits, so that scores tie."""
    rng = np.random.default_rng(seed)
    counts = np.array(
        [rng.multinomial(rng.integers(1, 7), p) for p in rng.dirichlet([0.7] * levels, items)]
    )
    return counts, log_softmax(rng.normal(size=(20, levels))[rng.integers(20, size=items)])


def scored(counts, q, cut=1, **more):
    with np.errstate(divide="ignore"):
        return Scored(np.array(counts), np.log(q), cut, **more)


@given(st.integers(0, 999), st.integers(3, 9))
def test_metrics_agree_with_scipy_and_scikit_learn(seed, levels):
    counts, log_q = sample(seed, levels)
    cut, steps = levels // 2, np.arange(levels)
    p, q = counts / counts.sum(1, keepdims=True), np.exp(log_q)
    score, share = q[:, cut:].sum(1), p[:, cut:].sum(1)
    truth = 2 * counts[:, cut:].sum(1) >= counts.sum(1)
    twice = counts.sum(1) > 1
    given = [steps.repeat(row) for row in counts[twice]]
    differing = [np.mean([a != b for a, b in combinations(each, 2)]) for each in given]
    expected = {
        "kl": stats.entropy(p, q, axis=1).mean(),
        "emd": np.mean(
            [stats.wasserstein_distance(steps, steps, a, b) for a, b in zip(p, q, strict=True)]
        ),
        "brier": sk.mean_squared_error(p, q) * levels,
        "brier_binary": sk.mean_squared_error(share, score),
        "brier_binary_hard": sk.brier_score_loss(truth, score),
        "precision": sk.precision_score(truth, score >= 0.5, zero_division=np.nan),
        "recall": sk.recall_score(truth, score >= 0.5),
        "f1": sk.f1_score(truth, score >= 0.5),
        "auc": sk.roc_auc_score(truth, score),
        "average_precision": sk.average_precision_score(truth, score),
        "mean_mse": sk.mean_squared_error(p @ steps, q @ steps),
        "mean_pearson": stats.pearsonr(p @ steps, q @ steps).statistic,
        "cross_entropy": (stats.entropy(p, axis=1) + stats.entropy(p, q, axis=1)).mean(),
        "dist_ce": np.mean([distance.cityblock(a, b) / 2 for a, b in zip(p, q, strict=True)]),
        "ent_ce": sk.mean_absolute_error(stats.entropy(p, axis=1), stats.entropy(q, axis=1)),
        "js_distance": distance.jensenshannon(p, q, axis=1).mean(),
        "disagreement_pearson": stats.pearsonr(1 - (q[twice] ** 2).sum(1), differing).statistic,
    }
    found = measure(Scored(counts, log_q, cut))
    assert {name: found[name] for name in expected} == pytest.approx(expected, nan_ok=True)
    assert set(found) - set(expected) == {"ece", "ece_binary", "accuracy", "rank_cs"}


def sklearn_ece(correct, confidence):
    observed, predicted = calibration_curve(correct, confidence, n_bins=10, pos_label=True)
    sizes = np.histogram(confidence, np.linspace(0, 1, 11))[0]
    return np.average(np.abs(observed - predicted), weights=sizes[sizes > 0])


@given(st.integers(0, 999))
def test_accuracy_and_ece_agree_with_scikit_learn_where_nothing_ties(seed):
    _, log_q = sample(seed)
    truth, q = np.random.default_rng(seed).integers(5, size=len(log_q)), np.exp(log_q)
    found = measure(Scored(np.eye(5, dtype=int)[truth], log_q, 2))
    score = q[:, 2:].sum(1)
    assert found["accuracy"] == pytest.approx(sk.accuracy_score(truth, q.argmax(1)))
    assert found["ece"] == pytest.approx(sklearn_ece(q.argmax(1) == truth, q.max(1)))
    sides = sklearn_ece((score >= 0.5) == (truth >= 2), np.maximum(score, 1 - score))
    assert found["ece_binary"] == pytest.approx(sides)


def test_ece_shares_a_ties_credit_and_bins_a_confidence_of_one():
    # Both are in the last bin: confidence (1 + 0.95) / 2, credit (1 + 0.5) / 2.
    found = measure(scored([[3, 0], [2, 2]], [[1, 0], [0.95, 0.05]]))
    assert found["ece"] == pytest.approx(0.975 - 0.75)
    assert found["accuracy"] == 0.75


@given(st.integers(0, 999), st.sampled_from(list(METRICS)))
def test_a_weight_is_the_same_as_repeating_the_item(seed, name):
    counts, log_q = sample(seed)
    times = np.random.default_rng(seed).integers(0, 4, len(counts))
    scored = Scored(counts, log_q, 2, single=np.exp(log_q[:, :3]))
    weighted = METRICS[name].of(scored)(times[None].astype(float))[0]
    repeated = METRICS[name](scored.take(np.arange(len(counts)).repeat(times)))
    assert weighted == pytest.approx(repeated, nan_ok=True)


def test_a_metric_that_does_not_apply_is_absent():
    binary = measure(scored([[1, 1, 1], [0, 0, 3]], [[0.5, 0.5], [0.1, 0.9]], binary=True))
    assert not {"kl", "emd", "brier", "mean_mse", "ece"} & set(binary)
    assert binary["brier_binary"] == pytest.approx(((2 / 3 - 0.5) ** 2 + 0.1**2) / 2)
    nominal = measure(scored([[1, 1]], [[0.5, 0.5]], cut=None, ordered=False))
    assert set(nominal) == {"kl", "brier", "ece", "accuracy", "cross_entropy", *ANNOTATOR_METRICS}


def test_an_undefined_metric_is_nan_and_has_a_reason():
    found = measure(scored([[3, 0], [2, 1]], [[1, 0], [1, 0]]))
    undefined = {name for name, value in found.items() if math.isnan(value)}
    assert undefined == {
        *("kl", "cross_entropy", "precision", "recall", "f1"),
        *("auc", "average_precision", "mean_pearson", "disagreement_pearson"),
    }
    assert all(METRICS[name].undefined for name in undefined)


@pytest.mark.parametrize("planted", [0.3, 1, 2.5])
def test_the_fitted_temperature_finds_a_planted_one(planted):
    logits = np.random.default_rng(0).normal(size=(200, 4))
    target = np.exp(log_softmax(logits, planted))
    assert fit_temperature(logits, target) == pytest.approx(planted, rel=1e-3)


@given(st.integers(0, 999))
def test_the_fitted_temperature_is_never_worse_than_one(seed):
    counts, logits = sample(seed, items=5)
    temperature = fit_temperature(logits, counts / counts.sum(1, keepdims=True))
    before, after = (Scored(counts, log_softmax(logits, t), 2) for t in (1, temperature))
    assert temperature > 0
    assert METRICS["cross_entropy"](after) <= METRICS["cross_entropy"](before) + 1e-12


@given(st.integers(0, 999), st.booleans())
def test_alpha_agrees_with_the_krippendorff_package(seed, ordered):
    counts, _ = sample(seed)
    level = "ordinal" if ordered else "nominal"
    theirs = krippendorff.alpha(value_counts=counts, level_of_measurement=level)
    assert agreement.krippendorff_alpha(counts, ordered=ordered) == pytest.approx(theirs)


def test_agreement_worked_by_hand():
    counts = np.array([[2, 0, 1], [0, 2, 0]])
    assert agreement.observed_agreement(counts) == pytest.approx((1 / 3 + 1) / 2)
    assert pair_distance(counts, ordered=True) == pytest.approx([4 / 3, 0])


def test_rank_cs_wants_the_whole_order_and_lets_the_raters_ties_fall_either_way():
    counts = [[3, 2, 1], [3, 2, 1], [4, 0, 0], [3, 2, 1]]
    q = [[0.5, 0.3, 0.2], [0.5, 0.2, 0.3], [0.5, 0.2, 0.3], [0.4, 0.3, 0.3]]
    assert [METRICS["rank_cs"](scored([c], [p])) for c, p in zip(counts, q, strict=True)] == [
        1,
        0,
        1,
        0,
    ]


def test_items_with_gold_alone_count_for_accuracy_and_nothing_else():
    counts, log_q = sample(0)
    gold = np.where(np.arange(60) < 40, np.arange(60) % 5, -1)
    counts[:20] = 0
    found = measure(Scored(counts, log_q, 2, gold=gold))
    rated = measure(Scored(counts[20:], log_q[20:], 2))
    by_gold = sk.accuracy_score(gold[:40], log_q[:40].argmax(1))
    by_majority = METRICS["accuracy"](Scored(counts[40:], log_q[40:], 2))
    among_rated = sk.accuracy_score(gold[20:40], log_q[20:40].argmax(1))
    accuracies = {
        "accuracy": (40 * by_gold + 20 * by_majority) / 60,
        "accuracy_rated": (among_rated + by_majority) / 2,
        "accuracy_gold": sk.accuracy_score(gold[:20], log_q[:20].argmax(1)),
    }
    assert found == pytest.approx(rated | accuracies)


def test_cross_entropy_takes_the_datasets_own_soft_label():
    found = scored([[2, 0]], [[0.8, 0.2]], target=np.array([[0.75, 0.25]]))
    assert METRICS["cross_entropy"](found) == pytest.approx(
        -0.75 * math.log(0.8) - 0.25 * math.log(0.2)
    )
    assert METRICS["kl"](found) == pytest.approx(-math.log(0.8))


def test_floors_worked_by_hand():
    found = floors(scored([[2, 0, 1], [0, 2, 0]], [[0.2, 0.3, 0.5]] * 2))
    assert found == pytest.approx({"brier": 1 / 9, "brier_binary": 1 / 18, "mean_mse": 2 / 9})
    assert math.isnan(floors(scored([[1, 0]], [[0.5, 0.5]]))["brier"])


@pytest.mark.parametrize("annotators", [[2], [3], [10], [1, 2, 5]])
def test_the_floor_is_within_5_percent_of_the_true_models_error(annotators):
    rng = np.random.default_rng(0)
    true = rng.dirichlet([0.6] * 5, 20_000)
    perfect = Scored(rng.multinomial(rng.choice(annotators, len(true)), true), np.log(true), 2)
    for name, floor in floors(perfect).items():
        assert floor == pytest.approx(METRICS[name](perfect), rel=0.05)


@given(st.integers(0, 999))
def test_the_flags_threshold_agrees_with_scikit_learns_curve(seed):
    rng = np.random.default_rng(seed)
    score = rng.random(80).round(2) * 0.45 + 0.01  # a threshold of ½ would flag nothing
    truth = (rng.random(80) < 2 * score) | (score == score.max())
    precisions, recalls, _ = (each[:-1] for each in sk.precision_recall_curve(truth, score))

    best = score >= choose_threshold(score, truth).value
    assert sk.f1_score(truth, best) == pytest.approx(
        (2 * precisions * recalls / (precisions + recalls)).max()
    )


def test_ece_has_as_many_bins_as_asked_worked_by_hand():
    counts, q = np.array([[1, 0], [0, 1]]), np.log([[0.6, 0.4], [0.9, 0.1]])
    found = [METRICS["ece"](Scored(counts, q, 1, bins=bins)) for bins in (10, 2)]
    assert found == pytest.approx([(0.4 + 0.9) / 2, 0.75 - 0.5])


def test_accuracy_is_also_given_for_rated_items_and_for_those_with_gold_alone():
    counts, q = np.array([[2, 0], [0, 0], [0, 0]]), np.log([[0.6, 0.4]] * 3)
    names = ("accuracy", "accuracy_rated", "accuracy_gold")
    found = measure(Scored(counts, q, None, gold=np.array([0, 0, 1])), names)
    assert list(found.values()) == pytest.approx([2 / 3, 1, 1 / 2])
    assert list(measure(Scored(counts[:1], q[:1], None), names)) == ["accuracy"]
