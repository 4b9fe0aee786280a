"""The audit's statements about annotators and their groups."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from validation.designs import QUEUES, REVIEWERS, SCALES, Design, audited, simulate, with_levels
from validation.rows import (
    Row,
    coverage_row,
    each_of,
    holds_truth,
    least_rate,
    rate_row,
    share_row,
)

CARELESS = ["noisy", "constant"]
TEAMS = {
    "teams that mix freely": Design(annotators=24, team_lean=0.5),
    "teams that share a tenth": Design(annotators=24, shared=0.1, team_lean=1, lean=0.1),
    "teams that share ten items": Design(annotators=24, shared=10 / 600, team_lean=1, lean=0.1),
    "teams with different items": SCALES["teams with different items"],
}


def true_leans(crowd):
    """Each annotator's mean gap to the others. Near a scale's end, it depends on the item."""
    means = crowd.expected.mean(0)
    return means - np.median(means)


def annotators_of(result):
    return result.annotators.sort_index()


def leans(mirror, draws=30):
    covered, plainly_covered, marked = (defaultdict(list) for _ in range(3))
    for name, design in (SCALES | TEAMS).items():
        for seed in range(draws):
            crowd = simulate(design, seed)
            people, truth = annotators_of(audited(crowd.ratings)[0]), true_leans(crowd)
            marked[name] += list(people["habit"].isin(CARELESS))
            linked = people[people["subset"] == 1]
            if len(linked) > 0.6 * len(people):  # else the audit says that it cannot compare them
                ends = linked["lean_low"], linked["lean_high"]
                covered[name] += holds_truth(*ends, truth[linked.index])
            raw = pd.Series(crowd.ratings.level).groupby(crowd.ratings.annotator.codes)
            gap = raw.mean() - raw.mean().median()
            ends = gap - 1.96 * raw.sem(), gap + 1.96 * raw.sem()
            plainly_covered[name] += holds_truth(*ends, truth[gap.index])
    trivial = f"Each one's raw mean: least {least_rate(plainly_covered):.0%}"
    truth = "Simulation: the true lean"
    yield coverage_row("`lean_low` to `lean_high`", truth, trivial, covered, draws, 0.9)
    truth = "Simulation: nobody is careless"
    yield rate_row("Someone is `noisy` or `constant`", truth, "A test at 5%", marked, 0.05)


def team_difference(design, seed):
    """What the audit says of the two teams, and the true gap between their means."""
    crowd = simulate(design, seed)
    (difference,), gaps = audited(crowd.ratings)[0].differences, true_leans(crowd)
    return difference, gaps[crowd.team == 0].mean() - gaps[crowd.team == 1].mean()


def teams(mirror, draws=60):
    covered, differ = defaultdict(list), defaultdict(list)
    for name, design in TEAMS.items():
        for seed in range(draws):
            difference, truth = team_difference(design, seed)
            covered[name] += holds_truth(*difference.gap[1:], truth)
            verdict = team_difference(replace(design, team_lean=0), seed)[0].verdict
            differ[name].append(bool(verdict) and verdict.value.startswith("clearly"))
    truth = "Simulation: the true gap"
    yield coverage_row("The gap between two teams' leans", truth, "No gap", covered, draws, 0.9)
    truth = "Simulation: teams that are alike"
    yield rate_row('Two teams are "clearly" apart', truth, "A test at 5%", differ, 0.05)

    apart = Design(annotators=24, shared=0, team_items=0.8)
    compared = {"": [team_difference(apart, seed)[0].verdict is not None for seed in range(20)]}
    truth = "Simulation: they share no item"
    yield rate_row("Two teams are compared", truth, "Their raw means: always", compared, 0)


def false_marks(mirror, draws=30):
    marked = defaultdict(list)
    for name, design in QUEUES.items():
        for seed in range(draws):
            people = annotators_of(audited(simulate(design, seed).ratings)[0])
            marked[name] += list(~people["habit"].loc[: REVIEWERS - 1].isin(["typical", "too_few"]))
    yield rate_row(
        "A reviewer of hard items is marked",
        "Simulation: all annotators are one process",
        "The least agreement: they come last",
        marked,
        0.05,
    )


def with_idlers(design, seed):
    """Annotator 0 always gives the commonest answer, 1 guesses, and 2 reverses the scale."""
    ratings, rng = simulate(design, seed).ratings, np.random.default_rng(seed)
    who, level = ratings.annotator.codes, ratings.level
    planted = [np.bincount(level).argmax(), rng.permutation(level), len(design.cuts) - level]
    return with_levels(ratings, np.select([who == 0, who == 1, who == 2], planted, level))


def plain_agreement(ratings):
    """How often each annotator gives the level that the item's other ratings give."""
    counts = ratings.items.counts[ratings.item]
    alike = counts[np.arange(len(counts)), ratings.level] - 1
    return (
        pd.Series(alike / np.maximum(counts.sum(1) - 1, 1)).groupby(ratings.annotator.codes).mean()
    )


def careless_people(mirror, draws=8):
    designs = {name: SCALES[name] for name in ("balanced", "skewed", "a rare high end", "yes/no")}
    designs |= {"a rare yes": Design(cuts=(1.6,), noise=0.5), "classes": Design(ordered=False)}
    places, raw_places, is_marked, is_named = defaultdict(list), [], [], []
    for name, design in designs.items():
        for seed in range(draws):
            ratings = with_idlers(replace(design, items=2000, annotators=40), seed)
            result = audited(ratings)[0]
            people = annotators_of(result)
            places[name].append(people["reliability"].rank(method="max", pct=True)[0])
            raw_places.append(plain_agreement(ratings).rank(pct=True)[0])
            if name in ("balanced", "yes/no", "classes"):
                is_marked += list(people["habit"][:2].isin(CARELESS))
            if name in ("balanced", "yes/no"):
                is_named.append(any('"2" run against' in line for line in result.warnings))
    worst = max(np.mean(draws) for draws in places.values())
    yield Row(
        "The ranking by `reliability`",
        "Simulation: one of 40 always gives the commonest answer",
        each_of(draws, places),
        "In the lowest 10% in each",
        f"By plain agreement, they are above up to {max(raw_places):.0%} of people",
        f"They are in the lowest {worst:.0%}",
        worst <= 0.1,
    )
    truth, trivial = "Simulation: planted annotators", "A test with no power: 5%"
    yield share_row("A careless annotator is marked", truth, trivial, is_marked, 0.9)
    yield share_row("A reversed scale is warned of", truth, trivial, is_named, 0.9)


CHECKS = [leans, teams, false_marks, careless_people]
