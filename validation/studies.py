"""What a study claims: of seeds, sweeps, calibrators, single annotators and dearer encoders.

A study's own call trains its systems, and so cannot be given some that are known to be equally
good. These checks hand simulated logits to the functions that its analyses run.
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import softmax

import dissensus
from dissensus.core.items import Items
from dissensus.core.runs import Run
from dissensus.core.scale import Scale
from dissensus.model.candidates import chosen_among
from dissensus.model.selection import USUAL_CALIBRATORS, best_calibrator, with_errors
from dissensus.render.display_names import named
from dissensus.stats.metrics import METRICS
from dissensus.study.analyses import calibrators, significance
from dissensus.study.analyses.interface import AnalysisInputs
from dissensus.study.comparisons import compare
from dissensus.study.single_annotators import with_own
from dissensus.study.sweeps import chosen_settings, under_sweep_names
from dissensus.training.predictions import Predictions
from validation.rows import Row, rate_row, share_row

ITEMS, SEEDS = 600, 5


def simulated_study(rng, size=ITEMS):
    """Items, and a function that gives the seeds of a system whose logits err independently."""
    truth = np.outer(rng.normal(size=size), [-1.5, 0, 1.5]) + np.array([1, -1, 0])
    names = list(map(str, range(size)))
    counts = rng.multinomial(4, softmax(truth, axis=1))
    items = Items(Scale((1, 2, 3)), [], names, [()] * size, [()] * size, names, [""] * size, counts)
    rows, sides = np.arange(100, size), np.array(["validation", "test"] * (size // 2 - 50))

    def seeds(model, label, distort=lambda logits: logits, noise=1):
        own = truth + rng.normal(0, 0.3 * noise, truth.shape)
        return [
            Predictions(
                Run("", model, label, "ce", seed),
                items,
                1,
                rows,
                sides,
                distort(own + rng.normal(0, 0.2 * noise, own.shape))[rows],
            )
            for seed in range(SEEDS)
        ]

    return items, seeds


def sweeps(mirror):
    claimed, by_test_items, rejected = [], [], []
    for seed in range(150):
        _, seeds = simulated_study(np.random.default_rng(seed))
        plain, swept = (
            seeds("mlp", "likert_soft"),
            [seeds(f"swept@value={k}", "likert_soft") for k in range(10)],
        )
        chosen = chosen_settings(under_sweep_names([own for runs in swept for own in runs], {}))
        luckiest = min(
            swept, key=lambda runs: np.mean([METRICS["brier"](own.scored("test")) for own in runs])
        )
        for outcomes, runs in ((claimed, chosen), (by_test_items, luckiest)):
            pair = runs[0].run.system, plain[0].run.system
            test = compare("", plain + runs, ["brier"], [pair], 500)[1].iloc[0]
            outcomes.append(test["delta"] < 0 and test["p_holm"] <= 0.05)
        pair = swept[0][0].run.system, plain[0].run.system
        rejected.append(
            compare("", plain + swept[0], ["brier"], [pair], 500)[1]["p"].iloc[0] <= 0.05
        )
    truth = "Simulated logits of two equally good systems, with five seeds"
    yield rate_row("A p-value of 0.05 or less", truth, "A coin: 5%", {"": rejected}, 0.07)
    yield rate_row(
        "A sweep over equally good settings claims a gain",
        "Simulated logits of ten settings",
        f"Choosing on the test items: {np.mean(by_test_items):.0%}",
        {"ten settings": claimed},
        0.05,
    )


def equal_after_a_bias(mirror):
    claimed, after_temperature = [], []
    for seed in range(60):
        items, seeds = simulated_study(np.random.default_rng(seed))
        runs = seeds("mlp", "likert_hard", lambda logits: 2 * logits + [0, 2.5, 0]) + seeds(
            "mlp", "likert_soft"
        )
        for outcomes, names in (
            (claimed, ["temperature", "bias"]),
            (after_temperature, ["temperature"]),
        ):
            given = AnalysisInputs(
                "", "", items, [with_errors(run, names) for run in runs], draws=300
            )
            tables = calibrators.tables(given) | significance.tables(given)
            told = calibrators.sentences({name: named(table) for name, table in tables.items()})
            outcomes.append("soft label is clearly better" in told[0])
    yield rate_row(
        "The report claims a gain for a soft label that a bias makes no better",
        "Simulated logits",
        f"With a temperature alone: {np.mean(after_temperature):.0%}",
        {"a shifted hard label": claimed},
        0.05,
    )


def chosen_calibrators(mirror):
    chose_bias = {"none": [], "a shift": []}
    for seed in range(60):
        _, seeds = simulated_study(np.random.default_rng(seed))
        for fault, shift in (("none", 0), ("a shift", 1)):
            runs = seeds("mlp", "likert_soft", partial(np.add, [0, shift, 0]), noise=0)[:1]
            chosen, _ = best_calibrator([with_errors(runs[0], USUAL_CALIBRATORS)])
            chose_bias[fault].append(chosen == "bias")
    needless, needed = (np.mean(chose) for chose in chose_bias.values())
    yield Row(
        "A bias is chosen as the best calibrator only where it helps",
        "The true logits, with and without a shift between the levels",
        "60 for each",
        "At least 95% with a shift, and at most 30% without",
        "Always a bias",
        f"{needed:.0%} with a shift, and {needless:.0%} without",
        needed >= 0.95 and needless <= 0.3,
    )


def single_annotators(mirror):
    """Eight people with leans of their own rate each item, and two systems err independently."""
    rejected = {"`score`": [], "a study": []}
    for seed in range(1000):
        rng = np.random.default_rng(seed)
        item, who = np.indices((200, 8)).reshape(2, -1)
        truth = np.outer(rng.normal(size=200)[item] + rng.normal(0, 0.5, 8)[who], np.arange(-2, 3))
        rows = pd.DataFrame({"id": item, "annotator": who})
        rated = dissensus.read(
            rows.assign(rating=(truth + rng.gumbel(size=truth.shape)).argmax(1)), item="id"
        )
        guesses = [softmax(truth + rng.normal(0, 0.7, (200, 5))[item], axis=1) for _ in "ab"]
        files = [rows.join(pd.DataFrame(q).add_prefix("p_")) for q in guesses]
        rejected["`score`"].append(
            dissensus.score(rated, *files)["difference"]["distance"]["p"] <= 0.05
        )

        ratings = rated.ratings
        ids, people = np.array(ratings.items.ids, int), np.array(ratings.annotator.names, int)
        place = 8 * ids[ratings.item] + people[ratings.annotator.codes]
        everything = ratings.items, None, np.arange(200), np.full(200, "test"), np.zeros((200, 5))
        systems = [
            with_own(
                [Predictions(Run("", name, "likert_soft", "ce", k), *everything) for k in range(5)],
                ratings,
                q[place],
            )
            for name, q in zip("ab", guesses, strict=True)
        ]
        pair = systems[0][0].run.system, systems[1][0].run.system
        test = compare("", [*systems[0], *systems[1]], ["distance"], [pair], 500)[1]
        rejected["a study"].append(test["p"].item() <= 0.05)
    yield rate_row(
        "A p-value of 0.05 or less for `distance`",
        "Simulated predictions of two equally good systems for eight annotators",
        "A coin: 5%",
        rejected,
        0.07,
    )


def dearer_candidates(mirror):
    """The rule of `--effort best`, on a cheap candidate and two groups of two dearer ones."""
    taken, lowest = {1: [], 0.5: []}, []
    for seed in range(200):
        _, seeds = simulated_study(np.random.default_rng(seed), 2500)
        for noise, outcomes in taken.items():
            cheap, *dear = (
                seeds("mlp", "likert_soft", noise=own)[0].scored("test")
                for own in [1, *[noise] * 4]
            )
            groups = [{"cheap": cheap}, dict(zip("ab", dear, strict=False))]
            groups.append(dict(zip("cd", dear[2:], strict=True)))
            outcomes.append(chosen_among(groups, np.arange(1200), "brier") != "cheap")
            if noise == 1:
                lowest.append(min(map(METRICS["brier"], dear)) < METRICS["brier"](cheap))
    yield rate_row(
        "`--effort best` takes a dearer candidate that is no better",
        "Simulated logits of five equally good candidates, at three costs",
        f"Taking the lowest error: {np.mean(lowest):.0%}",
        {"": taken[1]},
        0.1,
    )
    yield share_row(
        "It takes a dearer candidate whose logits err half as much",
        "Simulated logits for 1,200 items, which 1,500 rated ones leave for the choice",
        "Always the default: never",
        taken[0.5],
        0.8,
    )


CHECKS = [sweeps, equal_after_a_bias, chosen_calibrators, single_annotators, dearer_candidates]
