"""`estimate` beside ppi_py on the same replays, and its speed on a million items.

Usage: python -m benchmarks.estimate MIRROR
It needs `pip install ppi-python`. MIRROR holds judges/<name>_ratings.csv and <name>_answers.csv.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import dissensus
from benchmarks.harness import timed
from dissensus.judges.estimate.prediction_powered import Design
from validation import real
from validation.estimates import CHOSE_THE_RECIPE, TASKS, true_figures
from validation.files import tournament

REPLAYS = 500


def task(mirror, name, quantity):
    """People's figure and gpt-4o's for each item, from 0 to 1."""
    ratings, answers = real.judged(mirror, name)
    answers = answers.set_index("item")["judge"]
    people = true_figures(ratings, name)[quantity]
    judge = (
        TASKS[name][quantity](answers).astype(float).where(answers.notna()).reindex(people.index)
    )
    people, judge = ((x - 1) / 4 if quantity == "mean" else x for x in (people, judge))
    return people.to_numpy(), judge.clip(0, 1).fillna(judge.mean()).to_numpy()


def beside_ppi(mirror):
    from ppi_py import ppi_mean_ci  # the other benchmarks run without it

    rng, rows = np.random.default_rng(0), []
    for key in CHOSE_THE_RECIPE:
        people, judge = task(mirror, *key)
        step = np.diff(np.unique(judge)).min(initial=1) if len(np.unique(judge)) <= 5 else 0
        replay, place = np.indices((REPLAYS, len(people))).reshape(2, -1)
        for rated in (20, 50, 100, 200):
            drawn = rng.integers(len(people), size=len(replay))
            x, y = judge[drawn], people[drawn]
            ours = Design(place < rated, replay, REPLAYS).means(x, y[place < rated], step)
            theirs = [
                np.ravel(ppi_mean_ci(shown[:rated], judged[:rated], judged[rated:], alpha=0.05))
                for judged, shown in zip(np.split(x, REPLAYS), np.split(y, REPLAYS), strict=True)
            ]
            ends = {"dissensus": (ours.low, ours.high), "ppi_py": np.transpose(theirs)}
            for name, (low, high) in ends.items():
                covers = np.mean((low <= people.mean()) & (people.mean() <= high))
                rows.append((rated, name, covers, np.nanmean(high - low)))
    table = pd.DataFrame(rows, columns=["rated", "method", "coverage", "width"])
    means = table.pivot_table(index="rated", columns="method")
    means["width", "ratio"] = means["width", "dissensus"] / means["width", "ppi_py"]
    print(means.round(3))


def seconds(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def speed(items=1_000_000):
    """Each call includes the reading of its DataFrames, and a group-by stands beside it."""
    rng = np.random.default_rng(0)
    ratings, answers = tournament(np.linspace(-2, 2, 200), items, 20_000, rng)
    votes = dissensus.read(ratings, item="id", rating="winner")
    plain = seconds(lambda: answers.groupby(["model_a", "model_b", "judge"]).size())
    ranking = seconds(
        lambda: dissensus.estimate(votes, answers, answer="judge", pair="model_a,model_b")
    )
    drawing = seconds(lambda: dissensus.sample(answers, size=20, by="model_a"))
    print(
        f"200 systems and {items:,} votes: estimate {ranking:.1f} s, sample {drawing:.1f} s; a "
        f"group-by {plain:.2f} s"
    )


def many_classes(items=1_000_000, classes=200):
    labels = np.array([f"class {k}" for k in range(classes)])[
        np.random.default_rng(0).integers(classes, size=items)
    ]
    with tempfile.TemporaryDirectory() as name:
        answers, ratings = Path(name, "answers.csv"), Path(name, "ratings.csv")
        pd.DataFrame({"id": range(items), "judge": labels}).to_csv(answers, index=False)
        pd.DataFrame({"id": range(5000), "rating": labels[:5000]}).to_csv(ratings, index=False)
        cost = timed(
            sys.executable,
            "-m",
            "dissensus",
            "estimate",
            ratings,
            answers,
            "--answer",
            "judge",
            "--nominal",
        )
    print(
        f"{items:,} items with {classes} classes: {cost.seconds:.0f} s and {cost.peak_mb:,.0f} MB"
    )


if __name__ == "__main__":
    beside_ppi(Path(sys.argv[1]))
    speed()
    many_classes()
