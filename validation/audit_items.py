"""The audit's answers for items."""

from collections import defaultdict

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from sklearn.metrics import average_precision_score

import dissensus
from dissensus.core.counts import distribution, most_frequent, mostly_positive, rounded_mean
from dissensus.core.scale import Scale
from validation import real
from validation.designs import SCALES, Design, as_ratings, audited, simulate
from validation.rows import Row, coverage_row, each_of, holds_truth, least_rate

MAIN_SETS = ("sbic_dev", "convabuse", "paraphrase", "cebab_stars", "coherence", "fluency")
OTHER_SETS = ("consistency", "relevance", "emobank", "vader")
KEPT_BACK = "Ratings kept back, with two shown"


def squared_error(guess, truth):
    return np.mean((np.asarray(guess) - truth) ** 2)


def replayed_errors(ratings, positive_from, seed):
    shown, hidden = real.replay(ratings, 2, seed)
    items, scale = audited(shown, positive_from)[1], ratings.items.scale
    values, cut = np.array(scale.values), scale.cut(positive_from)
    raw, others = distribution(shown.items.counts), distribution(hidden)
    truth, positive = others @ values, mostly_positive(hidden, cut)
    consensus = items["consensus"].map(dict(zip(scale.levels, values, strict=True)))
    return {
        "expected": squared_error(items["expected_rating"], truth),
        "mean": squared_error(raw @ values, truth),
        "consensus": squared_error(consensus, truth),
        "rounded": squared_error(values[rounded_mean(shown.items.counts)], truth),
        "constant": min(squared_error(value, truth) for value in values),
        "brier": squared_error(items["positive_probability"], others[:, cut:].sum(1)),
        "raw_brier": squared_error(raw[:, cut:].sum(1), others[:, cut:].sum(1)),
        "precision": average_precision_score(positive, items["positive_probability"]),
        "raw_precision": average_precision_score(positive, raw[:, cut:].sum(1)),
    }


def span(ratios):
    return f"{ratios.mean():.2f} on average, and at most {ratios.max():.2f} ({ratios.idxmax()})"


def ratio_row(statement, truth, draws, trivial, ratios, mean=1):
    bound = "At most 1 in each" + (f", and {mean} on average" if mean < 1 else "")
    holds = ratios.mean() <= mean and ratios.max() <= 1
    return Row(statement, truth, each_of(draws, ratios), bound, trivial, span(ratios), holds)


def scales_replayed(mirror, draws=4):
    means = {}
    for name in MAIN_SETS + OTHER_SETS:
        ratings, positive_from = real.read_scale(mirror.path, name)
        replays = [replayed_errors(ratings, positive_from, seed) for seed in range(draws)]
        means[name] = pd.DataFrame(replays).mean()
    errors = pd.DataFrame(means).T
    expected, trivial = errors["expected"] / errors["mean"], "The raw mean: squared error 1"
    for names, mean, which in ((MAIN_SETS, 0.85, "six"), (OTHER_SETS, 1, "four more")):
        truth = f"{KEPT_BACK}; {which} sets"
        yield ratio_row("`expected_rating`", truth, draws, trivial, expected[list(names)], mean)
    truth = f"{KEPT_BACK}; all ten sets"
    for plain, words in (("rounded", "The rounded mean"), ("constant", "The best constant")):
        ratios, trivial = errors["consensus"] / errors[plain], f"{words}: squared error 1"
        yield ratio_row("`consensus` on a scale", truth, draws, trivial, ratios)
    ratios, trivial = errors["brier"] / errors["raw_brier"], "The raw share: Brier score 1"
    yield ratio_row("`positive_probability`", truth, draws, trivial, ratios)
    gains = errors["precision"] - errors["raw_precision"]
    yield Row(
        "The ranking by `positive_probability`",
        "The items that those ratings call positive",
        each_of(draws, gains),
        "No loss in any",
        f"The raw share: average precision {errors['raw_precision'].mean():.2f}",
        f"{errors['precision'].mean():.2f}; the least gain is {gains.min():.3f} ({gains.idxmin()})",
        gains.min() >= 0,
    )


def scales_simulated(mirror, draws=12):
    ratios, covered, plainly_covered = {}, defaultdict(list), defaultdict(list)
    for name, design in SCALES.items():
        errors = []
        for seed in range(draws):
            crowd = simulate(design, seed)
            items, truth = audited(crowd.ratings)[1], crowd.expected.mean(1)
            covered[name] += holds_truth(items["expected_low"], items["expected_high"], truth)
            raw = pd.Series(crowd.ratings.level).groupby(crowd.ratings.item)
            margin = stdtrit(design.per_item - 1, 0.975) * raw.sem()
            plainly_covered[name] += holds_truth(raw.mean() - margin, raw.mean() + margin, truth)
            errors.append([squared_error(x, truth) for x in (items["expected_rating"], raw.mean())])
        ratios[name] = np.divide(*np.mean(errors, 0))
    truth, trivial = "Simulation: the mean of all the annotators", "The raw mean: squared error 1"
    yield ratio_row("`expected_rating`", truth, draws, trivial, pd.Series(ratios))
    trivial = f"A t interval: least {least_rate(plainly_covered):.0%}"
    yield coverage_row("`expected_low` to `expected_high`", truth, trivial, covered, draws, 0.9)


def classes_against_gold(mirror):
    for name, least in (("rte", 0.925), ("music_genre", 0.79), ("labelme", 0.83)):
        table, truth = real.with_gold(mirror.path, name)
        keys = {}
        if with_model := name == "labelme":
            keys = {
                "features": np.load(mirror.path / name / "LabelMe_VGG_avg_train.npy"),
                "row": "item",
            }
        ratings = dissensus.read(table, item="item", rating="rating", nominal=True, **keys)
        items = dissensus.audit(ratings, with_model=with_model).items
        accuracy = np.mean(items["consensus"] == truth[items["item_id"].astype(int)].to_numpy())
        votes = pd.crosstab(table["item"], table["rating"]).loc[truth.index].to_numpy()
        majority = distribution(most_frequent(votes))[np.arange(len(truth)), truth].mean()
        yield Row(
            "`consensus` of classes" + ", with a model" * with_model,
            f"Gold on `{name}`",
            "1",
            f"At least {least}",
            f"The majority: {majority:.3f} right",
            f"{accuracy:.3f}",
            accuracy >= least,
        )


def confidence_with_gold(mirror, draws=10):
    gaps, raw_gaps = [], []
    for ordered in (True, False):
        for seed in range(draws):
            crowd = simulate(Design(items=1500, ordered=ordered), seed)
            truth, is_told = crowd.expected.mean(1).round(), np.arange(1500) < 300
            rest = audited(crowd.ratings, gold=np.where(is_told, truth, np.nan))[1][~is_told]
            gaps.append(rest["confidence"].mean() - np.mean(rest["consensus"] == truth[~is_told]))
            votes = distribution(crowd.ratings.items.counts[~is_told])
            raw_gaps.append(votes.max(1).mean() - np.mean(votes.argmax(1) == truth[~is_told]))
    gap, most = np.abs(gaps).mean(), 0.035  # the luck of which 300 they are makes about 0.025
    yield Row(
        "`confidence`, with 300 gold labels",
        "Simulation: the share of other labels that is right",
        str(len(gaps)),
        f"Off by at most {most}",
        f"The majority's share: off by {np.abs(raw_gaps).mean():.3f}",
        f"Off by {gap:.3f}",
        gap <= most,
    )


def confidence_in_opinions(mirror, draws=3):
    gaps, raw_gaps = {}, []
    for name in ("md_agreement", "hs_brexit", "convabuse"):
        ratings, positive_from = real.read_scale(mirror.path, name)
        is_positive = 1 * (ratings.level >= ratings.items.scale.cut(positive_from))
        yes_no = as_ratings(ratings.item, ratings.annotator.codes, is_positive, Scale((0, 1)))
        found = []
        for seed in range(draws):
            shown, hidden = real.replay(yes_no, 3, seed)
            items, majority = audited(shown)[1], distribution(most_frequent(hidden))
            matches = majority[np.arange(len(items)), items["consensus"]].mean()
            found.append(items["confidence"].mean() - matches)
            raw_gaps.append(distribution(shown.items.counts).max(1).mean() - matches)
        gaps[name] = abs(np.mean(found))
    worst = max(gaps, key=gaps.get)
    yield Row(
        "`confidence`, with no gold labels",
        "Three sets of yes/no opinions, with three raters shown: the share that matches the others",
        each_of(draws, gaps),
        "Off by at most 0.05 in each",
        f"The majority's share: off by up to {np.abs(raw_gaps).max():.3f}",
        f"Off by at most {gaps[worst]:.3f} ({worst})",
        gaps[worst] <= 0.05,
    )


def queue(mirror, draws=6):
    shares = {}
    for name in ("skewed", "a rare high end", "yes/no", "a rare yes"):
        found = []
        for seed in range(draws):
            crowd = simulate(SCALES[name], seed)
            items, truth = audited(crowd.ratings)[1], crowd.expected.mean(1)
            error = items["consensus"] != truth.round()
            if len(SCALES[name].cuts) > 1:
                error = (items["expected_rating"] - truth) ** 2
            found.append(error[items["rate_again"] <= len(items) / 5].sum() / error.sum())
        shares[name] = np.mean(found)
    worst = min(shares, key=shares.get)
    yield Row(
        "The queue, `rate_again`",
        "Simulation: the error in its first fifth",
        each_of(draws, shares),
        "Over 30% in each",
        "A random fifth: 20% of all the error",
        f"At least {shares[worst]:.0%} ({worst})",
        shares[worst] > 0.3,
    )


CHECKS = [
    scales_replayed,
    scales_simulated,
    classes_against_gold,
    confidence_with_gold,
    confidence_in_opinions,
    queue,
]
