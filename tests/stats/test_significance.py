import numpy as np
import pytest
from scipy import sparse, stats

from dissensus.stats.bootstrap import bootstrap, holm, resampled, stars
from dissensus.stats.metrics import METRICS
from dissensus.stats.scored import Scored, log_softmax

SEEDS = 5


def simulate(seed, *, harm=0.0, items=150, copies=1, resplit=False, draws=200):
    """The test of two systems that are equally good, unless `harm` makes the second overconfident.

    Each has errors of its own on each item, and each seed is better or worse as a whole. `copies`
    repeats every item within its group.
    """
    rng = np.random.default_rng(seed)
    pool = 3 * items if resplit else items
    truth = rng.normal(size=(pool, 3))
    counts = rng.multinomial(5, np.exp(log_softmax(truth)))
    tested = [rng.permutation(pool)[:items].repeat(copies) for _ in range(SEEDS)]
    systems = {}
    for name, sharpness in (("first", 1), ("second", 1 + harm)):
        own = truth + rng.normal(0, 0.4, truth.shape)
        runs = [own + rng.normal(0, rng.uniform(0.1, 0.5), truth.shape) for _ in range(SEEDS)]
        systems[name] = [
            Scored(counts[rows], log_softmax(sharpness * logits[rows]), 1)
            for logits, rows in zip(runs, tested, strict=True)
        ]
    groups = [list(map(str, rows)) for rows in tested]
    found = bootstrap(systems, groups, ["brier_binary"], draws, seed)
    return found["first", "brier_binary"] - found["second", "brier_binary"]


def test_a_planted_effect_is_found():
    tests = [simulate(seed, harm=1.0, items=300) for seed in range(50)]
    assert np.mean([test.p <= 0.05 and test.interval[1] < 0 for test in tests]) > 0.9


def test_p_is_never_zero():
    assert simulate(0, harm=5, draws=1000).p == 1 / 1001


def one_system(items=400):
    rng = np.random.default_rng(0)
    return Scored(
        rng.multinomial(5, [0.3, 0.3, 0.4], items), log_softmax(rng.normal(size=(items, 3))), 1
    )


def test_identical_predictions_give_p_of_one():
    runs, groups = [one_system()] * SEEDS, [list(map(str, range(400)))] * SEEDS
    found = bootstrap({"a": runs, "b": runs}, groups, ["f1"], 200)
    test = found["a", "f1"] - found["b", "f1"]
    assert (test.value, test.p, test.interval) == (0, 1, (0, 0))


def test_an_interval_agrees_with_scipy():
    scored = one_system()
    ours = bootstrap({"a": [scored]}, [list(map(str, range(400)))], ["brier"], 6000)["a", "brier"]
    per_item = ((scored.p - scored.q) ** 2).sum(1)
    theirs = stats.bootstrap([per_item], np.mean, method="percentile", rng=0).confidence_interval
    assert ours.interval == pytest.approx(tuple(theirs), abs=0.15 * (theirs.high - theirs.low))
    assert ours.interval[0] < theirs.low and theirs.high < ours.interval[1]  # it only widens


def test_holm_worked_by_hand():
    adjusted = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.6]))
    np.testing.assert_allclose(adjusted, [0.09, np.nan, 0.04, 0.09, 0.6])


def test_stars_include_their_bounds():
    assert [stars(p) for p in (0.01, 0.011, 0.05, 0.1, 0.101)] == [3, 2, 2, 1, 0]


@pytest.mark.parametrize(
    "sizes", [[50] * 3, [20] * 8, [200] + [1] * 60], ids=["3", "8", "one giant"]
)
def test_few_groups_give_no_interval_and_no_p(sizes):
    groups = np.arange(len(sizes)).repeat(sizes)
    found = bootstrap({"a": [one_system(len(groups))]}, [groups], ["brier"], 200)["a", "brier"]
    assert np.isfinite(found.value) and np.isnan([*found.interval, found.p]).all()


def test_distinct_cases_give_the_estimates_of_their_items():
    rng = np.random.default_rng(0)
    counts, log_q = rng.multinomial(3, [0.5, 0.3, 0.2], 60), np.log(rng.dirichlet([1] * 3, 60))
    case, groups = rng.integers(60, size=400) ** 2 // 60, [np.arange(400) // 2]
    cases = sparse.csr_array((np.ones(400), (np.arange(400), case)), (400, 60))

    def statistics(rows):
        scored = Scored(counts[rows], log_q[rows], 1)
        return {name: [METRICS[name].of(scored)] for name in ("kl", "ece", "auc", "mean_pearson")}

    by_item = resampled(statistics(case), groups, 200)
    for name, found in resampled(statistics(slice(None)), groups, 200, cases=cases).items():
        assert (found.value, *found.interval) == pytest.approx(
            (by_item[name].value, *by_item[name].interval)
        )
