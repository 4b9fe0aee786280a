"""What a study claims: of seeds, of sweeps, and of hard and soft labels under calibrators.

A study's own call trains its systems, and so cannot be given some that are known to be equally
good. These checks hand simulated logits to the functions that its analyses run.
"""

from functools import partial

import numpy as np
from scipy.special import softmax

from dissensus.core.items import Items
from dissensus.core.runs import Run
from dissensus.core.scale import Scale
from dissensus.model.selection import USUAL_CALIBRATORS, best_calibrator, with_errors
from dissensus.render.display_names import named
from dissensus.stats.metrics import METRICS
from dissensus.study.analyses import calibrators, significance
from dissensus.study.analyses.interface import AnalysisInputs
from dissensus.study.comparisons import compare
from dissensus.study.sweeps import chosen_settings, under_sweep_names
from dissensus.training.predictions import Predictions
from validation.rows import Row, rate_row

ITEMS, SEEDS = 600, 5


def simulated_study(rng):
    """Items, and a function that gives the seeds of a system whose logits err independently."""
    truth = np.outer(rng.normal(size=ITEMS), [-1.5, 0, 1.5]) + np.array([1, -1, 0])
    names = list(map(str, range(ITEMS)))
    counts = rng.multinomial(4, softmax(truth, axis=1))
    items = Items(
        Scale((1, 2, 3)), [], names, [()] * ITEMS, [()] * ITEMS, names, [""] * ITEMS, counts
    )
    rows, sides = np.arange(100, ITEMS), np.array(["validation", "test"] * 250)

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


CHECKS = [sweeps, equal_after_a_bias, chosen_calibrators]
