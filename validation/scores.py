"""The intervals of agreement and of metrics, and the tests between two systems."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

import dissensus
from dissensus.stats.metrics import measure
from dissensus.stats.scored import Scored
from validation.designs import FIVE_LEVELS, SKEWED
from validation.rows import coverage_row, holds_truth, rate_row, share_row

POPULATION = 200_000  # the items from which a true value is taken


def read_counts(counts, **keys):
    """A table with a count for each level, as `dissensus.read` takes it."""
    levels = list(map(str, range(counts.shape[1])))
    table = pd.DataFrame(counts, columns=levels).assign(id=range(len(counts)))
    if "group" in keys:
        table["thread"], keys["group"] = keys["group"], "thread"
    return dissensus.read(table, item="id", shape="counts", rating=levels, **keys)


def alpha(mirror, draws=200):
    def summary(items, cuts, noise, raters, ordered):
        below = ndtr((np.array(cuts) - rng.normal(size=(items, 1))) / noise)
        counts = rng.multinomial(raters, np.diff(below, prepend=0, append=1))
        return read_counts(counts, nominal=not ordered, scale=range(len(cuts) + 1)).summary

    panels = {
        "a scale": (FIVE_LEVELS, 0.7, 3, True),
        "a skewed scale": (SKEWED, 0.7, 3, True),
        "pairs who agree well": ((0,), 0.15, 2, False),
        "5% positives": ((2,), 0.7, 3, False),
        "5% positives, with little agreement": ((3.7,), 2, 3, False),
        "classes, by ten": ((-0.5, 0.5, 1.8), 0.5, 10, False),
    }
    rng, covered = np.random.default_rng(0), defaultdict(list)
    for name, panel in panels.items():
        truth = summary(POPULATION, *panel)["alpha"]
        for items in (10, 30, 100, 500):
            for _ in range(draws):
                ends = summary(items, *panel)["alpha_interval"]
                covered[f"{name}, {items} items"] += holds_truth(*ends, truth) if ends else []
    truth = "Simulation: the population's alpha"
    yield coverage_row("The interval of alpha", truth, "−1 to 1", covered, draws, 0.9)


class Sample(NamedTuple):
    """A test set. Items of one group are alike, and so are a system's errors on them."""

    groups: int
    sizes: tuple[int, ...] = (1,)  # each group has one of these
    offset: float = 0  # of the positive class, in logits


SAMPLES = {
    "15 items": Sample(15),
    "40 items": Sample(40),
    "300 items": Sample(300),
    "100 items, 5% positive": Sample(100, offset=-4.2),
    "400 items, 5% positive": Sample(400, offset=-4.2),
    "12 groups": Sample(12, (15,)),
    "40 uneven groups": Sample(40, (1, 2, 5, 20)),
}


def drawn_items(sample, rng):
    """The items' counts and groups, and the logits of two systems that are equally good."""
    group = np.arange(sample.groups).repeat(rng.choice(sample.sizes, sample.groups))

    def clustered(sd):
        return sd * (rng.normal(size=sample.groups)[group] + rng.normal(size=len(group))) / 2**0.5

    logit = sample.offset + clustered(2)
    counts = rng.multinomial(5, np.c_[expit(-logit), expit(logit)])
    return counts, group, [logit + clustered(0.8) for _ in range(2)]


def scored(counts, group, logits):
    """What `score` says of two systems' predictions."""
    tables = [
        pd.DataFrame({"id": range(len(z)), "p_0": expit(-z), "p_1": expit(z)}) for z in logits
    ]
    return dissensus.score(read_counts(counts, group=group, scale=[0, 1]), *tables)


def metrics_and_differences(mirror, draws=400):
    rng, covered, rejected = np.random.default_rng(0), defaultdict(list), defaultdict(list)
    for name, sample in SAMPLES.items():
        counts, _, (z, _) = drawn_items(sample._replace(groups=POPULATION, sizes=(1,)), rng)
        truths = measure(Scored(counts, np.log(np.c_[expit(-z), expit(z)]), cut=1))
        for _ in range(draws):
            result = scored(*drawn_items(sample, rng))
            for system in (result, result["baseline"]):
                for metric, given in system["metrics"].items():
                    ends = given["low"], given["high"]
                    covered[f"`{metric}`, {name}"] += holds_truth(*ends, truths[metric])
            for metric in ("brier", "kl", "f1", "accuracy"):
                p = result["difference"][metric]["p"]
                rejected[f"`{metric}`, {name}"].append(p is not None and p <= 0.05)
    # Where the product mostly withholds an interval, the few that it gives tell little.
    covered = {design: hits for design, hits in covered.items() if len(hits) > draws / 2}
    truth = "Simulation: the population's metric"
    yield coverage_row("A metric's interval", truth, "Any value", covered, 2 * draws, 0.9)
    truth = "Simulation: two equally good systems"
    yield rate_row("A p-value of 0.05 or less", truth, "A coin: 5%", rejected, 0.05)


def power_and_few_groups(mirror, draws=50):
    rng, found, given = np.random.default_rng(1), [], []
    for _ in range(draws):
        counts, group, (first, second) = drawn_items(Sample(300), rng)
        found.append(scored(counts, group, [first, 2 * second])["difference"]["kl"]["p"] <= 0.05)
        given.append(
            scored(*drawn_items(Sample(8, (20,)), rng))["difference"]["kl"]["p"] is not None
        )
    truth = "Simulation: one system is twice too sure, on 300 items"
    yield share_row("A p-value of 0.05 or less", truth, "A coin: 5%", found, 0.9)
    yield rate_row("A p-value is given", "Simulation: eight groups", "Always", {"": given}, 0)


CHECKS = [alpha, power_and_few_groups, metrics_and_differences]
