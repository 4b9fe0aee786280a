"""The verdict on a model, and the succession of models.

The items are synthetic features. The first says whether an item is positive; nothing that the model
reads says whether it is hard.
"""

import re
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import dissensus
from validation.rows import coverage_row, holds_truth, rate_row, share_row

STOCK = np.random.default_rng(7).normal(size=(8, 4))  # messages that are sent again and again
STOCK_IS_POSITIVE = np.array([1, 0, 1, 1, 0, 0, 1, 0], bool)  # whatever they look like


def stream(design, rows, rng):
    """The features of some rows, and a table of each one's truth, thread and row of features."""
    thread, is_hard = np.arange(rows), np.zeros(rows, bool)
    if design == "large hard threads":
        sizes = np.where(rng.random(rows) < 0.05, 12, 1)
        thread = thread.repeat(sizes)[:rows]
        is_hard = (sizes > 1)[thread] & (rng.random(rows) < rng.beta(2, 4, rows)[thread])
    x = rng.normal(size=(rows, 4))
    truth = (4 * x[:, 0] - 2 + rng.logistic(size=rows) > 0) ^ is_hard
    row = len(STOCK) + np.arange(rows)
    if design == "30% copies":
        is_copy, which = rng.random(rows) < 0.3, rng.integers(len(STOCK), size=rows)
        row, truth = (
            np.where(is_copy, which, row),
            np.where(is_copy, STOCK_IS_POSITIVE[which], truth),
        )
    table = pd.DataFrame(
        {"id": range(rows), "thread": thread, "row": row, "rating": truth.astype(int)}
    )
    return np.vstack([STOCK, x]).astype(np.float32), table


def saved(folder, name, features, table):
    """The arguments of `read` for these ratings, once they are files."""
    table.to_csv(path := Path(folder, f"{name}.csv"), index=False)
    np.save(path.with_suffix(".npy"), features)
    keys = {"item": "id", "row": "row", "rating": "rating", "scale": [0, 1]}
    return {"source": path, "features": str(path.with_suffix(".npy"))} | keys


def read(folder, name, design, rows, rng):
    group = "thread" if "threads" in design else None
    return dissensus.read(**saved(folder, name, *stream(design, rows, rng)), group=group)


def five_ratings(items, offset, rng, group_size=1):
    """Two features, of which the first tells the share of five annotators who say yes."""
    thread = np.arange(items) // group_size
    x = (rng.normal(size=(items, 2)) + rng.normal(size=(items, 2))[thread]) / 2**0.5
    yes = rng.binomial(5, expit(offset + 2 * x[:, 0] + 0.8 * rng.normal(size=items)[thread]))
    return x, pd.DataFrame({"id": range(items), "thread": thread, "0": 5 - yes, "1": yes})


def worth_using(mirror, draws=120):
    rng = np.random.default_rng(0)
    covered, recommended, called_equal = (defaultdict(list) for _ in range(3))
    designs = {
        "250 items": (250, 0, 1),
        "1,500 items": (1500, 0, 1),
        "1,000 items, 5% positive": (1000, -4.2, 1),
        "250 groups": (1500, 0, 6),
    }
    keys = {"item": "id", "group": "thread", "shape": "counts", "rating": ["0", "1"]}
    for name, (items, offset, group_size) in designs.items():
        others, truth = five_ratings(5000, offset, rng)
        for _ in range(draws):
            x, table = five_ratings(items, offset, rng, group_size)
            model, useless = (
                dissensus.fit(
                    dissensus.read(table, features=features, **keys),
                    model="logistic",
                    condition="normalised/ce",
                    seeds=1,
                )
                for features in (x, rng.permutation(x))
            )
            guesses = model.predict(others)["p_1"], table["1"].mean() / 5
            ours, prior = (((guess - truth["1"] / 5) ** 2).mean() for guess in guesses)
            gain = model.to_json()["worth"]["gain"]
            covered[name] += holds_truth(gain["low"], gain["high"], 1 - ours / prior)
            recommended[name].append("is worth using" in useless.verdict)
            called_equal[name].append(
                bool(re.search("does (about as well|better)", useless.verdict))
            )
    statement = "The share of error that a model removes"
    yield coverage_row(
        statement, "Simulation: its gain on new items", "0 to 100%", covered, draws, 0.9
    )
    truth, trivial = "Simulation: a model that knows nothing", "A test at 5%"
    yield rate_row('"Worth using"', truth, trivial, recommended, 0.05)
    yield rate_row(
        'It does "as well as one more annotator", or better', truth, trivial, called_equal, 0.05
    )


WEEKS = {
    "ordinary": lambda table, rng: table,
    "swapped labels": lambda table, rng: table.assign(rating=1 - table["rating"]),
    "swapped new labels": lambda table, rng: table.assign(
        rating=table["rating"].where(table["id"] < 1000, 1 - table["rating"])
    ),
    "shuffled labels": lambda table, rng: table.assign(rating=rng.permutation(table["rating"])),
    "one week alone": lambda table, rng: table[1000:],
}


def succession(mirror):
    replaced = defaultdict(list)
    for week, changed in WEEKS.items():
        for seed in range(40 if week == "ordinary" else 5):
            rng = np.random.default_rng(seed)
            features, table = stream("plain", 1200, rng)
            with tempfile.TemporaryDirectory() as folder:
                out = Path(folder, "model")
                dissensus.train(out=out, **saved(folder, "all", features, table[:1000]))
                result = dissensus.train(
                    out=out, **saved(folder, "all", features, changed(table, rng))
                )
            replaced[week].append(result.in_use == 2)
    truth, ordinary = "Two weeks of `train`", replaced.pop("ordinary")
    yield rate_row("A model of faulty ratings is put in use", truth, "Always", replaced, 0)
    yield share_row("A week of ordinary ratings replaces the model", truth, "Always", ordinary, 0.9)


CHECKS = [worth_using, succession]
