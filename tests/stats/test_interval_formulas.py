"""Each interval and test of `stats`, against values from tables, by hand or from SciPy."""

import numpy as np
import pytest
from scipy import optimize, special, stats

from dissensus.stats import claims
from dissensus.stats.agreement import alpha_interval
from dissensus.stats.bootstrap import (
    Estimate,
    bootstrap,
    effective_groups,
    enough_draws,
    resampled,
    shares_with_intervals,
)
from dissensus.stats.calibration import fit_affine, fit_temperature, median_shares
from dissensus.stats.claims import Verdict, verdict
from dissensus.stats.metrics import mean
from dissensus.stats.scored import Scored

NORMAL = stats.norm.ppf(np.linspace(0, 1, 200_001)[1:-1])  # draws with no luck in them
EVEN = np.array([-1.0, 1] * 5)  # a jackknife with no skew and light tails
SKEWED = np.array([-9.0] + [1] * 19)


def test_the_quantiles_of_t_are_those_of_the_printed_tables():
    assert claims.t_quantile([1, 2, 9, 30, 1000]) == pytest.approx(
        [12.706, 4.303, 2.262, 2.042, 1.962], abs=1e-3
    )


def test_ten_groups_widen_an_interval_to_students():
    reach = 2.262 * np.sqrt(10 / 9)
    estimate = Estimate(3, 3 + NORMAL, EVEN, groups=10)
    assert estimate.interval == pytest.approx((3 - reach, 3 + reach), abs=1e-3)
    assert estimate.p == pytest.approx(2 * stats.norm.sf(3 * 1.96 / reach), abs=1e-4)
    assert np.isnan(Estimate(3, 3 + NORMAL, EVEN, groups=9.9).p)


@pytest.mark.parametrize("side", [1, -1])
def test_one_group_that_carries_the_figure_widens_its_own_side_most(side):
    degrees = 2 / (2 / 19 + stats.kurtosis(SKEWED) / 20)
    z = stats.t.ppf(0.975, degrees) * np.sqrt(20 / 19)
    acceleration = -stats.skew(SKEWED) / (6 * np.sqrt(20))
    estimate = Estimate(0, 1e-3 * np.linspace(0, 1, 1001), side * SKEWED, groups=20)
    shares = stats.norm.cdf(sorted([-side * z, side * (z + acceleration * (2 * z * z + 1))]))
    found = 1e3 * np.array(estimate.interval)
    assert stats.norm.ppf(found) == pytest.approx(stats.norm.ppf(shares), abs=1e-3)


def test_a_p_value_counts_the_figure_itself_and_leaves_out_undefined_draws():
    draws = np.array([1, 1.1, 0.9, 2.5, np.nan, -0.2])  # two lie over 1 from the value
    assert Estimate(1, draws, EVEN, groups=1e9).p == (1 + 2) / (1 + 5)
    assert np.isnan(Estimate(1, draws, np.append(EVEN, np.nan), groups=100).p)


def test_differences_and_ratios_are_taken_draw_by_draw():
    one = Estimate(6, np.array([8.0, 4]), np.array([9.0, 3]), 12)
    other = Estimate(2, np.array([2.0, 0]), np.array([3.0, 2]), 12)
    for found, wanted in (
        (one - other, [4, 6, 4, 6, 1, 12]),
        (one / other, [3, 4, np.nan, 3, 1.5, 12]),
    ):
        np.testing.assert_allclose(
            [found.value, *found.draws, *found.jackknife, found.groups], wanted
        )


def test_the_bootstrap_draws_whole_groups_and_whole_seeds():
    rng = np.random.default_rng(0)
    of_group, of_seed = rng.normal(size=40), np.array([0, 0.1, 0.2, 0.5, 0.7])
    groups = np.arange(40).repeat(3)
    seeds = [mean(of_group[groups] + shift) for shift in of_seed]
    found = resampled({"": seeds}, [groups] * 5, 20_000)[""]
    assert (found.value, found.groups) == pytest.approx((of_group.mean() + 0.3, 40))
    assert found.draws.var() == pytest.approx(of_group.var() / 40 + of_seed.var() / 5, rel=0.03)
    assert found.draws.mean() == pytest.approx(found.value, abs=0.005)
    left_out = [np.delete(of_group, k).mean() + 0.3 for k in range(40)]
    np.testing.assert_allclose(found.jackknife, left_out)


def test_sizes_worked_by_hand():
    assert effective_groups(np.array([0, 0, 0, 1])) == 16 / 10
    assert (enough_draws(1000, 25), enough_draws(1000, 26)) == (1000, 1040)


@pytest.mark.parametrize("hits", [0, 40])
def test_a_share_at_an_end_gets_jeffreys_interval(hits):
    parts = {"": (np.arange(50) < hits, np.arange(50) < 40)}
    value, *ends = shares_with_intervals(parts, np.arange(50), 200)[""]
    low, high = stats.beta(hits + 0.5, 40 - hits + 0.5).interval(0.95)
    assert (value, *ends) == pytest.approx((hits / 40, min(low, value), max(high, value)))


def alpha_with_margin(counts, group, ordered):
    """Alpha from its definition, and each item's influence by a small change of its weight."""
    totals = counts.sum(0)
    place = np.cumsum(totals) - totals / 2
    distance = (place[:, None] - place) ** 2 if ordered else 1 - np.eye(len(totals))

    def alpha(weights):
        observed = sum(
            w * c @ distance @ c / (c.sum() - 1) for w, c in zip(weights, counts, strict=True)
        )
        n = weights @ counts
        return 1 - observed * (1 - 1 / totals.sum()) * n.sum() / (n @ distance @ n)

    ones = np.ones(len(counts))
    influence = optimize.approx_fprime(ones, alpha, 1e-6)
    sizes = np.bincount(group)
    variance = (np.bincount(group, influence) ** 2 / (1 - sizes / len(group))).sum()
    return alpha(ones), stats.t.ppf(0.975, len(group) ** 2 / (sizes @ sizes) - 1) * variance**0.5


@pytest.mark.parametrize("ordered", [True, False])
@pytest.mark.parametrize(
    "group", [np.arange(30), np.arange(30) ** 2 // 60], ids=["items", "groups"]
)
def test_alphas_interval_is_the_delta_methods_with_one_more_item_at_each_end(ordered, group):
    rng = np.random.default_rng(0)
    shares = rng.dirichlet([0.6, 0.25, 0.08], 30)  # the first level is common, and the last rare
    counts = rng.multinomial(rng.integers(2, 6, 30), shares).astype(float)
    size, with_one_more = counts.sum(1).mean(), np.append(group, group.max() + 1)
    low, below = alpha_with_margin(
        np.vstack([counts, [size / 2, 0, size / 2]]), with_one_more, ordered
    )
    high, above = alpha_with_margin(np.vstack([counts, [0, 0, size]]), with_one_more, ordered)
    rated_once = np.vstack([counts, [0, 1, 0]])  # it tells nothing of agreement
    found = alpha_interval(rated_once, ordered=ordered, groups=np.append(group, 0))
    assert found == pytest.approx((low - below, high + above), abs=1e-4)


@pytest.mark.parametrize("seed", range(20))
def test_the_false_discovery_rate_is_controlled_as_by_scipy(seed):
    p = np.random.default_rng(seed).random(12) ** 3
    assert (claims.benjamini_hochberg(p) == (stats.false_discovery_control(p) <= 0.05)).all()


@pytest.mark.parametrize(
    ("ends", "counts", "wanted"),
    [
        ((0.1, 0.3), {}, Verdict.ABOVE),
        ((-0.3, -0.1), {}, Verdict.BELOW),
        ((0, 0.3), {}, Verdict.UNCLEAR),
        ((-0.3, 0), {}, Verdict.UNCLEAR),
        ((0.1, 0.3), {"p": 0.051}, Verdict.UNCLEAR),
        ((-0.1, 0.3), {"p": 0.05}, Verdict.ABOVE),
        ((0.1, 0.3), {"p": np.nan}, Verdict.TOO_FEW),
        ((None, 0.3), {}, Verdict.TOO_FEW),
        ((0.1, None), {}, Verdict.TOO_FEW),
        ((0.1, 0.3), {"items": 29}, Verdict.TOO_FEW),
        ((0.1, 0.3), {"seeds": 4}, Verdict.TOO_FEW),
        ((0.1, 0.3), {"people": 9}, Verdict.TOO_FEW),
        ((0.1, 0.3), {"seeds": 5, "people": 10}, Verdict.ABOVE),
    ],
)
def test_a_verdict_needs_a_clear_difference_and_enough_behind_it(ends, counts, wanted):
    assert verdict(*ends, **{"items": 30} | counts) is wanted


def test_a_temperature_has_the_least_error_by_its_measure_and_weights():
    rng = np.random.default_rng(0)
    logits, weights = rng.normal(0, 2, (50, 4)), rng.random(50) ** 4
    target = special.softmax(logits / 2 + rng.normal(size=(50, 4)), 1)
    grid = np.linspace(0.5, 5, 2000)
    q = special.softmax(logits / grid[:, None, None], 2)
    errors = {False: -target * np.log(q), True: (q - target).cumsum(2) ** 2}
    for ranked, error in errors.items():
        found = fit_temperature(logits, target, ranked=ranked, weights=weights)
        assert found == pytest.approx(grid[(error.sum(2) @ weights).argmin()], abs=0.005)


@pytest.mark.parametrize("full", [False, True])
def test_a_bias_is_the_minimum_that_a_search_without_gradients_finds(full):
    rng = np.random.default_rng(0)
    log_q = special.log_softmax(rng.normal(0, 2, (200, 3)), 1)
    target = special.softmax(log_q[:, [0, 1, 1]] / 2 + [0, 1, -1], 1)

    def mapped(terms):
        mixed = log_q @ terms[4:].reshape(3, 3) if full else 0
        return special.log_softmax(terms[0] * log_q + terms[1:4] + mixed, 1)

    def error(terms):
        ridge = 0.01 * terms[1:4] @ terms[1:4] + 100 * terms[4:] @ terms[4:]
        return ridge / 2 - (target * mapped(terms)).sum()

    best = optimize.minimize(error, np.append(1, np.zeros(12 if full else 3))).x
    found = fit_affine(log_q + 5, target, full=full)(log_q - 3)
    np.testing.assert_allclose(np.exp(found), np.exp(mapped(best)), atol=2e-3)


def test_an_auc_of_few_positives_reaches_down_to_newcombes_score_bound():
    positive = np.arange(100) < 5
    q = np.linspace(0.9, 0.1, 100)  # they all rank first, so no resample differs
    scored = Scored(np.c_[~positive, positive].astype(int), np.log(np.c_[1 - q, q]), cut=1)

    def excess(area):
        spread = 1 + 49 * ((1 - area) / (2 - area) + area / (1 + area))
        return (1 - area) ** 2 - 1.96**2 * area * (1 - area) * spread / (5 * 95)

    found = bootstrap({0: [scored]}, [np.arange(100)], ["auc"], 200)[0, "auc"].interval
    assert found == pytest.approx((optimize.brentq(excess, 0.1, 0.99), 1), abs=1e-3)


@pytest.mark.parametrize("raters", [1, 4, 7])
def test_the_median_shares_are_scipys_and_no_answer_has_a_lower_expected_emd(raters):
    rng = np.random.default_rng(0)
    q = rng.dirichlet(np.ones(4), 50)
    found = median_shares(q, raters)
    assert found.cumsum(1)[:, :-1] == pytest.approx(
        stats.binom.median(raters, q.cumsum(1)[:, :-1]) / raters
    )
    assert median_shares(q, np.full(50, raters)) == pytest.approx(found)
    rated = rng.multinomial(raters, q, (2000, 50)) / raters
    assert abs((rated - found).cumsum(2)).sum() < abs((rated - q).cumsum(2)).sum()
