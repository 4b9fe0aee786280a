"""The formulas of `estimate`, against docs/methods.md worked item by item, and against SciPy."""

import numpy as np
import pytest
from scipy import optimize, special, stats
from scipy.spatial import distance

from dissensus.judges.estimate import sampling
from dissensus.judges.estimate.differences import correlations, gaps_between, rank_intervals
from dissensus.judges.estimate.prediction_powered import (
    Design,
    Means,
    plain_means,
    pooled_judges,
    wilson,
)
from dissensus.judges.estimate.win_rates import Ties, against_all, leagues, meetings

MANY = 10**9  # ratings, at which Student's t is the normal distribution


def population(items=60, seed=0):
    """A judge's figures, people's, and which third of the items they rated."""
    rng = np.random.default_rng(seed)
    x = rng.random(items)
    return x, np.clip(0.2 + 0.5 * x + rng.normal(0, 0.1, items), 0, 1), np.arange(items) % 6 < 2


def by_hand(x, y, is_rated, cluster, stratum):
    """One group's estimate, and each cluster's influence on it."""
    strata = [stratum == name for name in set(stratum)]

    def within(values, among):  # each value less the mean of its stratum's chosen items
        return sum(inside * (values - values[inside & among].mean()) for inside in strata)

    centred, dx, dy = within(x, True), within(x, is_rated), within(y, is_rated)
    spread = (dx[is_rated] ** 2).sum() + 2 * (centred**2).mean()
    slope = (dx * dy)[is_rated].sum() / spread
    of_strata = [(y - slope * centred)[inside & is_rated].mean() for inside in strata]
    value = sum(inside.mean() * mean for inside, mean in zip(strata, of_strata, strict=True))
    influence = slope * centred / len(x)
    for inside, mean in zip(strata, of_strata, strict=True):
        influence += inside * (mean - value) / len(x)
        n = (inside & is_rated).sum()
        for item in np.flatnonzero(inside & is_rated):
            alike = inside & is_rated & (cluster == cluster[item])
            leverage = alike.sum() / n + dx[alike].sum() ** 2 / (alike.sum() * spread)
            residual = (dy[item] - slope * dx[item]) / (1 - leverage)
            influence[item] += residual * np.sqrt(1 - alike.sum() / n) * inside.mean() / n
    return value, np.bincount(cluster, influence)


def score_interval(p, variance, degrees):
    """The shares that lie t of their own standard errors from p."""
    size, t = p * (1 - p) / variance, stats.t.ppf(0.975, degrees)

    def excess(share):
        return (share - p) ** 2 - t * t * share * (1 - share) / size

    return optimize.brentq(excess, 0, p), optimize.brentq(excess, p, 1)


ITEMS = np.arange(60)
DESIGNS = {
    "plain": (ITEMS, 0 * ITEMS, 20),
    "clusters": (ITEMS // 2, 0 * ITEMS, 10),
    # The first 13 items have 5 ratings, and the other 47 have 15.
    "strata": (ITEMS, 1 * (ITEMS < 13), 1 / ((13 / 60) ** 2 / 5 + (47 / 60) ** 2 / 15)),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_two_groups_estimates_intervals_and_covariance(name):
    cluster, stratum, size = DESIGNS[name]
    groups = [population(seed=seed) for seed in (0, 1)]
    x, y, is_rated = map(np.concatenate, zip(*groups, strict=True))
    design = Design(is_rated, np.repeat([0, 1], 60), 2, np.tile(cluster, 2), np.tile(stratum, 2))
    found = design.means(x, y[is_rated])
    values, influences = zip(*(by_hand(*group, cluster, stratum) for group in groups), strict=True)
    covariance = np.array(influences) @ np.array(influences).T
    np.testing.assert_allclose(found.value, values)
    np.testing.assert_allclose(found.size, size)
    np.testing.assert_allclose(found.covariance(), covariance)
    np.testing.assert_allclose(found.variance, np.diag(covariance))
    for k in (0, 1):
        ends = score_interval(values[k], covariance[k, k], size - 1)
        assert (found.low[k], found.high[k]) == pytest.approx(ends)
    rho = covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1])
    np.testing.assert_allclose(correlations(found), [[1, rho], [rho, 1]])


def test_a_judge_that_answered_half_of_the_items_knows_their_mean_less_well():
    x, y, is_rated = population()
    x[30:] = np.nan
    found = Design(is_rated, 0 * ITEMS, 1).means(x, y[is_rated])
    centred = np.nan_to_num(x - x[:30].mean())
    slope = np.cov(centred[is_rated], y[is_rated])[0, 1] * 19
    slope /= centred[is_rated].var() * 20 + 2 * centred.var()
    assert found.value == pytest.approx(y[is_rated].mean() - slope * centred[is_rated].mean())
    assert found.least_variance == pytest.approx(slope**2 * x[:30].var() / 30)


@pytest.mark.parametrize(("rated", "is_capped"), [(40, False), (10, True)])
def test_a_judge_that_never_missed_is_allowed_two_misses(rated, is_capped):
    x, is_rated = np.arange(400.0) % 2, np.arange(400) < rated
    design = Design(is_rated, np.zeros(400, int), 1)
    seen, found = design.means(x, x[is_rated]), design.means(x, x[is_rated], step=1)
    slope = rated / (rated + 2)
    two_misses, quarter_saved = 2 * slope**2 / rated**2, (0.25 / rated - seen.variance[0]) / 4
    assert (quarter_saved < two_misses) == is_capped
    assert found.miss_variance == pytest.approx(min(two_misses, quarter_saved))
    assert found.variance == pytest.approx(seen.variance + found.miss_variance)
    assert found.covariance()[0] == pytest.approx(found.variance)


@pytest.mark.parametrize("hits", [0, 3, 40])
def test_a_plain_share_gets_wilsons_interval(hits):
    p = np.array([hits / 40])
    found = wilson(p, p * (1 - p) / 40, np.array([MANY if 0 < hits < 40 else 40]))
    level = 0.95 if 0 < hits < 40 else 2 * stats.norm.cdf(stats.t.ppf(0.975, 39)) - 1
    expected = stats.binomtest(hits, 40).proportion_ci(level, method="wilson")
    assert np.ravel(found) == pytest.approx(expected)


def test_one_rating_gives_no_interval_and_none_no_figure():
    found = plain_means(np.array([0.5, np.nan, 0.2, 0.4]), np.array([0, 1, 2, 2]), 3)
    np.testing.assert_allclose(found.value, [0.5, np.nan, 0.3])
    assert np.isnan(found.low).tolist() == [True, True, False]


def test_judges_are_weighted_by_their_signal_to_noise_ratio():
    x, y, is_rated = population()
    noisy = x + np.random.default_rng(1).normal(0, 0.3, 60)
    noisy[5] = np.nan  # an item that nobody rated
    design = Design(is_rated, 0 * ITEMS, 1)
    centred = np.array([j - np.nanmean(j) for j in (x, noisy)])
    dx, dy = (
        own[..., is_rated] - own[..., is_rated].mean(-1, keepdims=True)
        for own in (np.nan_to_num(centred), y)
    )

    def weighted(item):  # a rated item has no say in its own weights
        kept = np.flatnonzero(is_rated) != item
        squares = np.array([(1 - distance.cosine(own[kept], dy[kept])) ** 2 for own in dx])
        return np.average(centred[:, item], 0, squares / (1 - squares))

    expected = np.array([centred[0, 5] if item == 5 else weighted(item) for item in ITEMS])
    found = pooled_judges([x, noisy, 1 - x], y[is_rated], design)
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_a_stratum_with_one_rating_has_its_groups_variance():
    y, stratum = np.array([0.2, 0.4, 0.6, 1]), np.repeat([0, 1], [30, 10])
    found = Design(np.isin(np.arange(40), [0, 1, 2, 39]), 0 * stratum, 1, None, stratum).means(
        np.zeros(40), y
    )
    assert found.value == pytest.approx(0.75 * 0.4 + 0.25)
    of_large, of_strata = 0.75**2 * 0.04 / 3, (30 * 0.15**2 + 10 * 0.45**2) / 40**2
    of_lone = 0.25**2 * ((y - 0.55) ** 2).sum() / 3
    # The rated items' residuals add up to 0, so they and the strata's terms are uncorrelated.
    assert found.variance == pytest.approx(of_large + of_strata + of_lone)
    assert found.covariance()[0] == pytest.approx(found.variance)


def means_of(value, low, high, size=MANY, covariance=None):
    value, low, high = map(np.array, (value, low, high))
    variance = ((high - low) / 2 / 1.96) ** 2 if covariance is None else np.diag(covariance)
    shared = np.diag(variance) if covariance is None else covariance
    sizes = np.broadcast_to(size, len(value))
    return Means(value, low, high, variance, variance / 4, variance / 8, sizes, lambda: shared)


def test_a_difference_is_that_of_newcombes_example():
    """Newcombe (1998) gives 0.0524 to 0.3339 for 56 of 70 less 48 of 80."""
    ends = [stats.binomtest(*n).proportion_ci(method="wilson") for n in ((56, 70), (48, 80))]
    means = means_of([0.8, 0.6], *zip(*ends, strict=True))
    gaps = gaps_between(means, np.eye(2), np.array([0, 1]), np.array([1, 0]))
    np.testing.assert_allclose(
        gaps[:3], [[0.2, -0.2], [0.0524, -0.3339], [0.3339, -0.0524]], atol=1e-4
    )
    assert gaps.p == pytest.approx(2 * stats.norm.sf(1.96 * 0.2 / (0.2 - 0.0524)), abs=1e-4)


def test_a_paired_difference_is_narrower_and_its_p_has_the_smaller_groups_degrees():
    means = means_of([0.6, 0.5], [0.5, 0.4], [0.7, 0.6], size=[10, 50])
    gaps = gaps_between(means, np.array([[1, 0.5], [0.5, 1]]), np.array([0]), np.array([1]))
    assert np.ravel(gaps) == pytest.approx([0.1, 0, 0.2, 0.05], abs=1e-9)  # 0.1² (1 + 1 − 1) = 0.1²
    gaps = gaps_between(means, np.eye(2), np.array([0]), np.array([1]))
    assert gaps.p == pytest.approx(2 * stats.t.sf(2.262 / np.sqrt(2), 9), abs=1e-4)


@pytest.mark.parametrize("systems", [2, 8])
@pytest.mark.parametrize("rho", [0, 0.6])
@pytest.mark.parametrize("share", [0.96, 1.04])
def test_a_place_is_sure_only_beyond_tukeys_range(systems, rho, share):
    """All systems but the first are level, and it leads by a share of what luck gives."""
    reach = stats.studentized_range.ppf(0.95, systems, np.inf) * 0.01 * np.sqrt(1 - rho)
    value = 0.5 + share * reach * (np.arange(systems) == 0)
    means = means_of(value, value - 0.0196, value + 0.0196)
    found = rank_intervals(means, rho + (1 - rho) * np.eye(systems), np.arange(systems))
    wanted = [[1, 1, 1], [2, 2, systems]] if share > 1 else [[1, 1, systems], [2, 1, systems]]
    assert found[[0, -1]].tolist() == wanted


MET = np.array([[0, 300, 100, 0], [300, 0, 200, 50], [100, 200, 0, 400], [0, 50, 400, 0]], float)


def bradley_terry(rates):
    """The win rates against all, at the strengths that give these rates against those met."""

    def chances(strengths):
        return special.expit(np.subtract.outer(*[np.append(0, strengths)] * 2))

    votes = MET.sum(1)
    consistent = rates - (rates @ votes / votes.sum() - 0.5)
    found = optimize.root(
        lambda s: ((MET * chances(s)).sum(1) / votes - consistent)[1:], [0, 0, 0], tol=1e-12
    )
    return (chances(found.x).sum(1) - 0.5) / 3


def test_win_rates_and_their_covariance_are_those_of_the_delta_method():
    rates, errors = np.array([0.7, 0.5, 0.55, 0.3]), np.array([0.02, 0.03, 0.015, 0.025])
    covariance = (1.3 * np.eye(4) - 0.3) * np.outer(errors, errors)
    found = against_all(means_of(rates, rates - 0.1, rates + 0.1, 200, covariance), MET)
    slopes = optimize.approx_fprime(rates, bradley_terry, 1e-6)
    expected = slopes @ covariance @ slopes.T
    np.testing.assert_allclose(found.value, bradley_terry(rates), atol=1e-4)
    np.testing.assert_allclose(found.covariance(), expected, rtol=1e-2, atol=1e-7)
    np.testing.assert_allclose(found.least_variance, np.diag(expected) / 4, rtol=1e-2)
    ends = score_interval(found.value[0], expected[0, 0], 199)
    assert (found.low[0], found.high[0]) == pytest.approx(ends, abs=1e-4)


@pytest.mark.parametrize(("close", "lasting"), [(0.9, 0), (0, 0.4)])
def test_either_kind_of_tie_gives_the_true_win_rates_from_endless_votes(close, lasting):
    gaps = np.subtract.outer(*[np.array([2, 0.5, 0, -1.5])] * 2)
    wins = (1 - lasting) * special.expit(gaps - close)
    tied, met = 1 - wins - wins.T, MET * 1000
    share = wins + tied / 2
    rates = (met * share).sum(1) / met.sum(1)
    raw = means_of(rates, rates - 0.001, rates + 0.001)
    truth = (share.sum(1) - 0.5) / 3
    np.testing.assert_allclose(against_all(raw, met, Ties(met * tied, met)).value, truth, atol=1e-3)
    assert np.abs(against_all(raw, met).value - truth).max() > 0.003


def test_what_a_group_lacks_widens_its_difference_by_the_worst_case():
    means = means_of([0.6, 0.5], [0.57, 0.46], [0.63, 0.54])
    lacking, one, other = np.array([[0, 0.1], [0, 0]]), np.array([0, 1]), np.array([1, 0])
    gaps = gaps_between(means, np.eye(2), one, other, lacking)
    np.testing.assert_allclose([gaps.low, gaps.high], [[-0.01, -0.19], [0.19, 0.01]], atol=1e-9)
    assert gaps.p == pytest.approx(2 * stats.norm.sf(1.96 * 0.04 / 0.05), abs=1e-4)
    assert np.ravel(means.skewed_by(np.array([0.1, 0]))[1:3]) == pytest.approx(
        [0.513, 0.46, 0.667, 0.54]
    )


def test_votes_are_counted_for_both_sides_and_link_leagues():
    met = meetings(np.array([0, 1, 0, 2]), np.array([1, 0, 1, 3]), 4)
    assert met.tolist() == [[0, 3, 0, 0], [3, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0]]
    assert leagues(met).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(("hits", "is_unlike"), [(65, False), (67, True), (35, False), (33, True)])
def test_a_sample_is_taken_for_chosen_beyond_the_hypergeometric_bound(hits, is_unlike):
    """Of 10,000 items half are positive, and 100 are rated: 50 ± 4.97 × 3.09 are by luck."""
    x, is_rated = 1.0 * (np.arange(10_000) < 5000), np.zeros(10_000, bool)
    is_rated[5000 - hits : 5100 - hits] = True
    assert stats.hypergeom(10_000, 5000, 100).std() * stats.norm.isf(0.001) == pytest.approx(
        15.4, abs=0.1
    )
    assert sampling.unlike_random(x, Design(is_rated, np.zeros(10_000, int), 1))[0] == is_unlike


def test_clusters_and_more_tests_raise_that_bound_and_close_calls_alone_break_it():
    x, group = np.linspace(0, 1, 2000), np.zeros(2000, int)
    high = np.isin(np.arange(2000) // 10, [25, 60, 80, 100, 115, 130, 140, 150, 170, 190, 198])
    assert not sampling.unlike_random(x, Design(high, group, 1), tests=10**6)[0]
    assert sampling.unlike_random(x, Design(high, group, 1))[0]
    in_clusters = Design(high, group, 1, np.arange(2000) // 10)
    assert not sampling.unlike_random(x, in_clusters)[0]
    only_rated_known = Design(
        high, group, 1, np.where(high, np.arange(2000) // 10, 200 + np.arange(2000))
    )
    assert sampling.unlike_random(x, only_rated_known)[0]
    assert not sampling.unlike_random(x, only_rated_known, clusters_are_known=False)[0]
    assert sampling.unlike_random(x, Design(np.abs(x - 0.5) < 0.03, group, 1))[0]


@pytest.mark.parametrize(
    ("rated", "is_stratified"),
    [((61, 39), False), ((64, 36), True), ((40, 0), True), ((9, 0), False)],
)
def test_strata_are_told_by_a_chi_squared_test(rated, is_stratified):
    column = np.repeat([0, 1], 1000)
    is_rated = np.arange(2000) % 1000 < np.array(rated)[column]
    p = stats.chi2_contingency([rated, 1000 - np.array(rated)], correction=False).pvalue
    assert (p < (0.01 if min(rated) > 1 else 1e-4)) == is_stratified
    assert sampling.looks_stratified(column, is_rated, 0 * column) == is_stratified


def test_whole_clusters_are_told_from_a_random_sample():
    column = np.arange(400) // 4
    assert sampling.pairs_in_clusters(column, column < 3) == 3 * 6
    assert sampling.pairs_in_clusters(column, (column < 30) & (np.arange(400) % 4 > 0)) == 30 * 3
    samples = np.random.default_rng(0).random((200, 400)) < 0.25
    assert not any(sampling.pairs_in_clusters(column, is_rated) for is_rated in samples)
    merged = sampling.merged_clusters([np.array([0, 0, 1, 2, 3]), np.array([0, 1, 1, 2, 3])])
    assert merged.tolist() == [0, 0, 0, 1, 2]


@pytest.mark.parametrize(("unrated", "joins"), [(2, True), (3, False)])
def test_an_unrated_stratum_joins_the_largest_up_to_a_fiftieth_of_the_items(unrated, joins):
    stratum = np.repeat([0, 1, 2], [30, 70 - unrated, unrated])
    found = sampling.without_negligible_strata(stratum, stratum < 2, 0 * stratum)
    assert found.tolist() == np.where(joins & (stratum == 2), 1, stratum).tolist()
