"""Each analysis, on synthetic predictions whose right answer is known."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
import synthetic
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from dissensus.core.errors import InputError
from dissensus.core.runs import Budget, Run, System
from dissensus.model import selection
from dissensus.reading.assemble.attributes import read_columns
from dissensus.reading.reader import read_ratings
from dissensus.reading.settings import Reading
from dissensus.render.display_names import named
from dissensus.study import comparisons
from dissensus.study.analyses import (
    ANALYSES,
    ats,
    breakdown,
    budget,
    confusion,
    headroom,
    raters,
    review,
    significance,
)
from dissensus.study.analyses.interface import AnalysisInputs
from dissensus.study.transfer import unmet_items
from dissensus.training import budgets as purchases
from dissensus.training.predictions import Predictions

SOFT, HARD = "likert_soft/cum_ce", "likert_hard/cum_ce"


def world(size=1500, annotators=5):
    rng = np.random.default_rng(0)
    true = rng.dirichlet([0.5] * 3, size).clip(1e-6)
    true /= true.sum(1, keepdims=True)
    return synthetic.items(rng.multinomial(annotators, true)), np.log(true)


def runs(items, logits, condition=SOFT, model="mlp", seeds=5, **more):
    """A third each of the items train, validate and test."""
    rows = np.flatnonzero(np.arange(len(items)) % 3)
    sides = np.where(rows % 3 == 1, "validation", "test")
    more = {key: value[rows] for key, value in more.items()}
    return [
        Predictions(
            Run("e", model, *condition.split("/"), seed),
            items,
            1,
            rows,
            sides,
            logits[rows],
            **more,
        )
        for seed in range(seeds)
    ]


def analyse(module, items, found, **more):
    given = AnalysisInputs("d", "e", items, found, draws=200, **more)
    tables = module.tables(given)
    if module is raters:
        tested = significance.tables(given)
        tables = {name: tested[name] for name in ANALYSES["raters"].also_shows} | tables
    tables = {name: named(table) for name, table in tables.items()}
    assert all(len(row) == len(g.header) for g in module.text_tables("t", tables) for row in g.rows)
    return *tables.values(), " ".join(module.sentences(tables))


def test_the_true_model_covers_the_whole_distance_and_the_prior_none():
    items, logits = world(9000)
    flat = np.tile(np.log(items.counts[::3].mean(0)), (len(items), 1))
    table, said = analyse(
        headroom, items, runs(items, logits, seeds=1) + runs(items, flat, HARD, seeds=1)
    )
    covered = table.pivot(index="metric", columns="condition", values="covered").dropna()
    assert set(covered.index) == {"brier", "brier_binary", "mean_mse"}
    np.testing.assert_allclose(covered[[SOFT, HARD]], [[1, 0]] * 3, atol=0.03)
    assert "choose the plain network, trained on the full distribution" in said


@pytest.mark.parametrize(("noise", "verdict"), [(0, "no clear difference"), (3, "clearly better")])
def test_hard_and_soft_are_compared_after_each_has_its_temperature(noise, verdict):
    items, logits = world()
    overconfident = 3 * logits + np.random.default_rng(1).normal(0, noise, logits.shape)
    _, tests, bins, said = analyse(
        raters, items, runs(items, overconfident, HARD) + runs(items, logits)
    )
    assert verdict in said and set(tests["baseline"]) == {HARD}
    true = bins[bins["condition"] == SOFT]
    assert true["count"].sum() == 3 * 500
    assert true["predicted"].between(true["low"], true["high"]).mean() >= 0.8


def test_review_worked_by_hand():
    # Of each ten test items, the two that the model doubts most are the two that it gets wrong.
    kinds = [([4, 0], [0.9, 0.1])] * 8 + [([0, 4], [0.6, 0.4])] * 2
    counts, q = (np.repeat(column * 20, 3, axis=0) for column in zip(*kinds, strict=True))
    items = synthetic.items(counts)
    table, promised, said = analyse(review, items, runs(items, np.log(q)))
    # The flag at the best F1 makes no error in 200, which bears out 2% (0.98^200 < 0.05), not 1%.
    assert promised["share"].tolist() == pytest.approx([np.nan, 0, 0, 0, 0], nan_ok=True)
    left = table[table["error"] == "mistakes"].set_index("share").loc[[0, 0.1, 0.2, 1]]
    np.testing.assert_allclose(
        left[["left", "random"]].T, [[0.2, 0.1, 0, 0], [0.2, 0.18, 0.16, 0]], atol=1e-9
    )
    assert "0.0% are left wrong, against 16.0%" in said and "the order helps" in said


@pytest.mark.parametrize("shape", ["column", "lists", "file"])
def test_the_breakdown_finds_a_planted_topic_and_group_and_owns_up_to_small_ones(shape, tmp_path):
    topics = ["=hard", "easy"] * 150 + ["rare"] * 9
    given_ratings = {f"w{k}": 1 if k < 10 else 3 for k in range(15)}
    camps = {who: "mild" if level == 1 else "strict" for who, level in given_ratings.items()}
    rows = [
        (f"text {k}", t, who, level, camps[who])
        for k, t in enumerate(topics)
        for who, level in given_ratings.items()
    ]
    if shape == "lists":
        lists = ",".join(camps), str(list(given_ratings.values())), ",".join(camps.values())
        rows = [(f"text {k}", t, *lists) for k, t in enumerate(topics)]
    header = ["text", "topic", "annotator", "rating", "other" if shape == "file" else "camp"]
    paths = [synthetic.save(tmp_path / "r.csv", rows, header)]
    people = synthetic.save(tmp_path / "people.csv", camps.items(), ["worker", "camp"])
    reading = Reading(text="text", rating="rating", annotator="annotator")
    read = partial(read_ratings, paths)
    ratings = read_columns(read, reading, ["topic"], ["camp"], people if shape == "file" else None)
    items = ratings.items
    with pytest.raises(InputError, match=r'no column "topc" for --by.*"topic"'):
        read_columns(read, reading, ["topc"], [], None)
    hard = np.array([topics[int(text.split()[1])] == "=hard" for (text,) in items.fields])
    logits = np.log(np.where(hard[:, None], [0.5, 0.3, 0.2], [0.66, 0.01, 0.33]))
    found = runs(items, logits)

    table, misses, said = analyse(breakdown, items, found, columns=ratings)
    s, tested = found[0].calibrated(), hard[found[0].test_rows]
    means = table.set_index(["group", "metric"])["mean"]
    assert means["=hard", "brier"] == pytest.approx(((s.p - s.q) ** 2)[tested].sum(1).mean())
    assert means["strict", "rating_brier"] == pytest.approx(((s.q - [0, 0, 1]) ** 2).sum(1).mean())
    assert means["strict", "lean"] - means["mild", "lean"] == pytest.approx(2)
    assert table.loc[table["group"] == "rare", "note"].tolist() == ["too small to judge"]
    assert 'for "=hard": their intervals do not overlap. 1 group of under 30' in said
    assert 'for "strict" (5 annotators): too few to tell' in said
    assert topics[int(misses["text"][0].split()[1])] == "=hard"


def test_the_temperature_analyses_agree_with_scipy_and_find_the_cold_class():
    items, logits = world()
    items.gold = np.arange(len(items)) // 3 % 3
    p = items.counts / 5
    temperatures = (p**2).sum(1, keepdims=True) + [0, 0.2, 0.4] + (items.gold != 2)[:, None]
    found = runs(items, logits, model="mlp_ats", temperatures=temperatures)
    correlations, by_seed, classes, _, said = analyse(ats, items, found)
    agreement = (items.counts * (items.counts - 1)).sum(1) / 20
    expected = [
        stats.pearsonr(temperatures.mean(1)[2::3], values[2::3]).statistic
        for values in (agreement, stats.entropy(p, axis=1, base=3))
    ]
    assert correlations["r"].tolist() == pytest.approx(expected)
    assert by_seed["r"].tolist() == pytest.approx(np.repeat(expected, 5))
    assert classes["coldest_quarter"].tolist() == [0, 0, 1]
    assert (
        "lower temperatures to items where annotators disagree" in said and 'share of "3"' in said
    )


def test_confusion_worked_by_hand():
    items = synthetic.items([[3, 0], [1, 1], [0, 2], [0, 0], [0, 2]])
    items.gold = np.array([0, 0, 0, 1, -1])
    table, said = analyse(confusion, items, [])
    assert confusion.matrix(table).to_numpy().tolist() == [[1.5, 1.5], [0, 0]]
    assert "on 50% of items" in said


@given(st.integers(0, 99), st.integers(1, 6))
def test_both_purchases_cost_the_same_and_a_smaller_one_is_part_of_a_larger(seed, size):
    counts = np.random.default_rng(seed).multinomial(np.arange(200) % 7 + 1, [0.5, 0.2, 0.3])
    thin, few = (
        purchases.subsample_ratings(counts, kind, size, seed) for kind in ("ratings", "items")
    )
    assert thin.sum(1).tolist() == np.minimum(counts.sum(1), size).tolist()
    assert 0 <= thin.sum() - few.sum() < 7
    assert ((few == counts).all(1) | (few == 0).all(1)).all()
    for kind, smaller in (("ratings", thin), ("items", few)):
        larger = purchases.subsample_ratings(counts, kind, size + 1, seed)
        assert (smaller >= 0).all() and (smaller <= larger).all() and (larger <= counts).all()


def test_thinning_draws_each_rating_with_equal_chance():
    thin = purchases.subsample_ratings(np.tile([1, 0, 3, 6], (5000, 1)), "ratings", 2, 0)
    np.testing.assert_allclose(thin.mean(0), [0.2, 0, 0.6, 1.2], atol=0.03)


@pytest.mark.parametrize(
    ("delta", "p_holm", "verdict"),
    [
        (-0.05, 0.01, "More items helped more"),
        (0.05, 0.01, "More ratings an item helped more"),
        (-0.05, 0.3, "There is no clear difference"),
        (-0.05, np.nan, "Whether items or ratings help more: too few to tell"),
    ],
)
def test_the_budgets_verdict_follows_its_test(delta, p_holm, verdict):
    rows = [
        ("ratings", 2, 100, 200, 0.3 + delta),
        ("items", 2, 50, 200, 0.3),
        ("all", None, 100, 400, 0.2),
    ]
    curves = pd.DataFrame(rows, columns=["purchase", "per_item", "items", "ratings", "mean"])
    tests = pd.DataFrame({"per_item": [2], "delta": delta, "p_holm": p_holm})
    tests = tests.assign(low=delta - 0.02, high=delta + 0.02)
    (said,) = budget.sentences(
        {
            "budget": curves.assign(metric="brier"),
            "budget_significance": tests.assign(metric="brier"),
        }
    )
    assert said.startswith(verdict) and "50% of the items, fully rated, give 0.300" in said


def test_phase_one_chooses_on_validation_items_alone():
    items, logits = world()
    good_at_validation = np.where((np.arange(len(items)) % 3 == 1)[:, None], logits, -logits)
    found = runs(items, -good_at_validation, "normalised/ce") + runs(
        items, good_at_validation, "normalised/sse"
    )
    assert selection.most_accurate(found).condition == "normalised/sse"


def test_models_are_tested_at_one_condition_and_the_baselines_against_soft_labels():
    hard, soft, tuned, logistic = systems = [
        System("e", model, *condition.split("/"))
        for model, condition in [
            ("mlp", HARD),
            ("mlp", SOFT),
            ("tuned", SOFT),
            ("logistic", "majority/ce"),
        ]
    ]
    assert comparisons.label_pairs(systems) == [(soft, hard)]
    assert comparisons.model_pairs(systems) == [(tuned, soft), (soft, logistic), (tuned, logistic)]


def test_budgets_are_compared_at_their_fitted_temperatures():
    items, logits = world()
    overconfident = [replace(r, budget=Budget("ratings", 4)) for r in runs(items, 5 * logits)]
    others = [replace(r, budget=Budget("items", 4)) for r in runs(items, logits)]
    _, tests, _ = analyse(
        budget, items, [], budget_runs=overconfident + others + runs(items, logits)
    )
    assert tests["delta"].abs().max() < 0.005  # at T = 1, the Brier scores differ by over 0.1


def test_sentences_name_the_choice_on_validation_items_and_not_the_best_on_test():
    items, logits = world()
    on_validation = (np.arange(len(items)) % 3 == 1)[:, None]
    found = runs(items, np.where(on_validation, logits, 0), HARD)
    found += runs(items, np.where(on_validation, logits + logits[::-1], logits))
    assert "trained on the rounded mean" in analyse(headroom, items, found)[-1]
    assert "item, the plain network, trained on the rounded" in analyse(raters, items, found)[-1]


def test_with_resplit_no_choice_rests_on_the_exported_seeds_test_items():
    items, logits = world()
    first_good, others_good = (runs(items, logits, c, seeds=3) for c in (HARD, SOFT))

    def resplit(seeds, first, later):
        """The later seeds validate on the items that the first is tested on."""
        swapped = np.where(seeds[0].sides == "test", "validation", "test")
        own = [replace(r, sides=swapped, logits=later * r.logits) for r in seeds[1:]]
        return [replace(seeds[0], logits=first * seeds[0].logits), *own]

    found = resplit(first_good, 1, 0) + resplit(others_good, 0, 1)
    (seed,), _ = selection.recommend(found)
    assert (str(seed.run.condition), seed.run.seed) == (HARD, 0)
    assert selection.most_accurate(found).condition == HARD


def test_select_by_names_the_metric_that_chooses():
    items, logits = world()
    top = np.eye(3)[items.counts.argmax(1)]  # always the commonest rating, and no more than that
    found = runs(items, logits) + runs(items, 0.1 * top + np.log([0.34, 0.33, 0.33]), HARD)
    asked = ([replace(run, main=by) for run in found] for by in (None, "accuracy"))
    chosen = [str(selection.recommend(own)[0][0].run.condition) for own in asked]
    assert chosen == [SOFT, HARD]


def test_among_sixty_tests_a_large_effect_can_still_be_clear():
    items, logits = world(300)
    found = runs(items, logits)
    for k in range(60):
        found += runs(items, -logits, model=f"m{k}")
    best, *others = dict.fromkeys(r.run.system for r in found)
    _, tests = comparisons.compare("d", found, ["brier"], [(best, each) for each in others], 1000)
    assert tests["p_holm"].max() == pytest.approx(60 / 2401)


def test_twin_losses_count_as_one_test():
    items, logits = world(300)
    found = runs(items, logits) + runs(items, -logits, HARD)
    alone = significance.tables(AnalysisInputs("d", "e", items, found, 200))["significance"]
    found += runs(items, logits, "likert_soft/cum_kl") + runs(items, -logits, "likert_hard/cum_kl")
    doubled = significance.tables(AnalysisInputs("d", "e", items, found, 200))["significance"]
    assert len(doubled) == 4 * len(alone) and set(doubled["p_holm"]) == set(alone["p"])


def test_a_calibrator_is_judged_on_items_that_it_was_not_fitted_on():
    items, logits = world(300)
    (run,) = runs(items, logits, seeds=1)
    first = run.rows == run.validation_rows[0]
    counts = items.counts.copy()
    counts[run.validation_rows[0]] = [50, 0, 0]
    changed = replace(run, items=replace(items, counts=counts))
    for name in ("temperature", "bias", "dirichlet"):
        before, after = run.under(name).logits, changed.under(name).logits
        assert (before[first] == after[first]).all()
        assert (before[run.sides == "test"] != after[run.sides == "test"]).any()


@pytest.mark.parametrize(("metric", "tried"), [("emd", True), ("kl", False), (None, False)])
def test_the_median_takes_part_only_where_it_suits_the_metric(metric, tried):
    run = replace(runs(*world())[0], main=metric)
    name, _ = selection.best_calibrator([selection.with_errors(run, selection.USUAL_CALIBRATORS)])
    assert (name == "median") == tried


def test_a_transfer_leaves_out_the_texts_that_were_met():
    (run, *_) = runs(*world())
    met, tested = (run.items.fields[rows[0]][0] for rows in (run.training_rows, run.test_rows))
    target = synthetic.items([[1, 1, 1]] * 4, split=["test", "test", "validation", "train"])
    target.fields = [(met.upper(),), (tested,), ("new",), ("other",)]
    assert unmet_items(run, target, "target").tolist() == [1, 2]
