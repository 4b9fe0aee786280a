"""Promises on decisions and on the flag.

A population is many items with a score and the truth. The model reads the score as its one feature.
Each draw calibrates it on a random sample, and the promise is then held against the population.
"""

import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import dissensus
from validation.models import read, saved, stream
from validation.rows import VECTORS, Row, rate_row

QUICK = {"model": "logistic", "condition": "normalised/ce", "seeds": 1}
AIMS = {
    "error 0.05": {"max_error": 0.05},
    "recall 0.9": {"recall": 0.9},
    "precision 0.8": {"precision": 0.8},
    "recall 0.8 and error 0.05": {"recall": 0.8, "max_error": 0.05},
}


class Population(NamedTuple):
    features: np.ndarray  # (items, 1)
    truth: np.ndarray  # whether each is positive

    def drawn(self, items, rng):
        """A sample with replacement. A jitter makes each of its rows an item of its own."""
        rows = rng.integers(len(self.truth), size=items)
        return Population(self.features[rows] + rng.normal(0, 1e-3, (items, 1)), self.truth[rows])

    def ratings(self):
        table = pd.DataFrame({"id": range(len(self.truth)), "rating": 1 * self.truth})
        return dissensus.read(
            table, item="id", rating="rating", scale=[0, 1], features=self.features
        )


def simulated(name, items=4000):
    rng = np.random.default_rng(0)
    score = rng.normal(*((-2.2, 1.3) if name == "weak" else (-3, 3.5)), items)
    truth = rng.random(items) < expit(score)
    return Population(score[:, None], truth ^ (rng.random(items) < 0.015 * (name == "noisy")))


def trained(name, mirror):
    """The scores that the recommended model gives a real dataset's test items."""
    rated = dissensus.read(name, mirror=mirror)
    model, items = dissensus.fit(rated, cache=VECTORS), rated.items.query("split == 'test'")
    score = model.predict(items["text"])["positive_probability"].clip(1e-6, 1 - 1e-6)
    counts = np.stack(items["counts"])
    is_positive = 2 * counts[:, model.record.cut :].sum(1) >= counts.sum(1)
    return Population(logit(score.to_numpy())[:, None], is_positive)


def outcome(model, population, aims, fresh=None):
    """Whether a promise was broken, or None if it was refused; and the share that is decided."""
    try:
        predicted = model.predict(
            population.features, calibrate_on=fresh, allow_drift=True, spot_check=0, **aims
        )
    except dissensus.InputError:
        return None, 0
    flag, truth, decided = (
        predicted["flag"].to_numpy(),
        population.truth,
        ~predicted["review"].to_numpy(),
    )
    is_broken = (
        flag[truth].mean() < aims.get("recall", 0)
        or truth[flag].sum() < aims.get("precision", 0) * flag.sum()
        or (flag != truth)[decided].sum() > aims.get("max_error", 1) * decided.sum()
    )
    return bool(is_broken), decided.mean()


def replay(populations, truth, draws=100):
    """The row on broken promises, and the mean share decided in each design."""
    rng, broken, plain, decided = np.random.default_rng(1), defaultdict(list), [], defaultdict(list)
    for name, population in populations.items():
        model = dissensus.fit(population.drawn(3000, rng).ratings(), **QUICK)
        for items in (300, 1000):
            for _ in range(draws):
                sample = population.drawn(items, rng)
                threshold = np.quantile(sample.features[sample.truth], 0.1, method="lower")
                plain.append(np.mean(population.features[population.truth] >= threshold) < 0.9)
                fresh = sample.ratings()
                for wish, aims in AIMS.items():
                    is_broken, share = outcome(model, population, aims, fresh)
                    broken[f"{name}, {wish}, {items:,} items"].append(bool(is_broken))
                    decided[name, wish, items].append(share)
    trivial = f"A plain threshold for a recall: {np.mean(plain):.0%}"
    row = rate_row("A promise made at 95% is broken", truth, trivial, broken, 0.05)
    return row, {key: np.mean(shares) for key, shares in decided.items()}


def simulated_promises(mirror):
    populations = {name: simulated(name) for name in ("strong", "weak", "noisy")}
    yield replay(populations, "Simulation: a strong model, a weak one, and noisy labels")[0]


def real_promises(mirror, draws=100):
    populations = {name: trained(name, mirror.path) for name in ("vader", "sbic_dev")}
    row, decided = replay(populations, "Replay of the test items of `vader` and `sbic_dev`", draws)
    yield row
    few, many = (decided["vader", "error 0.05", items] for items in (300, 1000))
    yield Row(
        "The share decided at `--max-error 0.05`",
        "Replay of `vader`, with 300 and with 1,000 calibration items",
        f"{draws} for each",
        "At least 40% and 68%",
        "None",
        f"{few:.0%} and {many:.0%}",
        few >= 0.4 and many >= 0.68,
    )


def rows_of(design):
    features, table = stream(design, 10_000, np.random.default_rng(1000))
    return Population(features[table["row"]], table["rating"].to_numpy(bool))


def promises_on_rows(mirror, draws=60):
    broken, made = defaultdict(list), []
    with tempfile.TemporaryDirectory() as folder:
        for design in ("30% copies", "large hard threads"):
            population = rows_of(design)
            for seed in range(draws):
                rng = np.random.default_rng(seed)
                model = dissensus.fit(
                    read(folder, "all", design, 3000, rng), split_seed=seed, **QUICK
                )
                bases = {
                    "test items": None,
                    "fresh sample": read(folder, "fresh", design, 800, rng),
                }
                for basis, fresh in bases.items():
                    for aim, share in (("max_error", 0.15), ("recall", 0.7)):
                        is_broken = outcome(model, population, {aim: share}, fresh)[0]
                        made.append(is_broken is not None)
                        broken[f"{design}, {basis}, {aim}"].append(bool(is_broken))
    statement = "A promise made at 95% is broken, counted on rows"
    truth = "Files with copies or with large hard threads"
    row = rate_row(statement, truth, "Refusing every promise", broken, 0.05)
    yield row._replace(
        bound=f"{row.bound}; over half are made",
        ours=f"{row.ours}; {np.mean(made):.0%} were made",
        holds=row.holds and np.mean(made) > 0.5,
    )


def second_weeks(mirror, draws=40):
    """The second week's ratings are of the items that the first week's model flagged."""
    broken, population = [], rows_of("plain")
    for seed in range(draws):
        features, table = stream("plain", 4000, np.random.default_rng(seed))
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "model")
            dissensus.train(out=out, recall=0.9, **saved(folder, "all", features, table[:1000]))
            flag = dissensus.load(out).predict(features[table["row"]], allow_drift=True)["flag"]
            rated = saved(folder, "all", features, table[flag | (table["id"] < 1000)])
            model = dissensus.load(out / f"versions/{dissensus.train(out=out, **rated).version}")
            flag = model.predict(population.features, allow_drift=True)["flag"]
            broken.append(flag[population.truth].mean() < 0.9)
    statement = "A promised recall is broken after a week that adds only flagged items"
    yield rate_row(statement, "Two weeks of `train`", "–", {"": broken}, 0.05)


CHECKS = [simulated_promises, real_promises, promises_on_rows, second_weeks]
