"""Two systems' synthetic outputs, and annotators who rate them by what they say."""

import numpy as np
import pandas as pd

import dissensus

OPTIONS = {"by": "system", "answer": "judge"}


def run(system, version, shift=0, prompts=200):
    """Each response ends in its true level, which the judge is near."""
    rng = np.random.default_rng(list(version.encode()))
    level = np.clip(rng.normal(3.2 + shift, 0.9, prompts).round(), 1, 5).astype(int)
    return pd.DataFrame(
        {
            "id": range(prompts),
            "system": system,
            "prompt": [f"Please do task {k}." for k in range(prompts)],
            "response": [f"{version} did task {k} at level {own}" for k, own in enumerate(level)],
            "judge": np.clip(level + rng.integers(-1, 2, prompts), 1, 5),
        }
    )


def both(*runs):
    return pd.concat(runs, ignore_index=True)


BASE, OLD, NEW = run("base", "Ash"), run("new", "Elm"), run("new", "Oak", -0.8)
WEEK_1, WEEK_2 = both(BASE, OLD), both(BASE, NEW)


def filled(sheet, lean=0):
    return sheet.assign(rating=np.clip(sheet["response"].str[-1].astype(int) + lean, 1, 5))


def drawn(table, size=40, **options):
    return filled(dissensus.sample(table, size=size, **OPTIONS | options))


def plain(table, size=40, seed=0):
    """Ratings as another tool would export them, with no key of ours."""
    return filled(
        table.groupby("system").sample(size, random_state=10 + seed).drop(columns="judge")
    )


def estimated(ratings, table, **options):
    return dissensus.estimate(
        ratings, table, **OPTIONS | {"against": "base", "scale": "1..5"} | options
    )


def rated(result):
    return {row.group: row.rated for row in result.rows if row.quantity == "mean"}
