"""Real ratings, and their replay: some of each item's are shown, and the others are the truth."""

import numpy as np
import pandas as pd

import dissensus
from dissensus.core.items import count_levels
from validation.designs import as_ratings

SUMMEVAL = ("coherence", "consistency", "fluency", "relevance")


def judge_tables(mirror, name):
    """People's ratings and the judges' answers. `name` is a set, or one of SummEval's criteria."""
    stem = "summeval" if name in SUMMEVAL else name
    tables = [pd.read_csv(mirror / f"judges/{stem}_{part}.csv") for part in ("ratings", "answers")]
    return [table[table["item"].str.endswith(name)] if name != stem else table for table in tables]


def judged(mirror, name):
    """One criterion's ratings, and gpt-4o's answers as `judge`, of the items that have both."""
    ratings, answers = judge_tables(mirror, name)
    answers = answers.loc[answers["item"].isin(ratings["item"]), ["item", "gpt-4o"]]
    return ratings, answers.rename(columns={"gpt-4o": "judge"})


def replays(ratings, answers, items, rated, times, rng):
    """Many samples from a file, with replacement: the ratings of the first few, and all answers.

    Each drawn item gets an `id` of its own, and `replay` says which sample it is in.
    """
    ids = np.arange(items * times)
    supply = answers.sample(len(ids), replace=True, random_state=rng).assign(
        id=ids, replay=ids // items
    )
    shown = supply.loc[ids % items < rated, ["id", "item"]].merge(ratings)
    return shown[["id", "rating"]], supply.drop(columns="item")


def read_scale(mirror, name):
    """A dataset's ratings, and its first positive level."""
    if name in (*SUMMEVAL, "cebab_stars"):
        rated = dissensus.read(judge_tables(mirror, name)[0], positive_from=4)
    else:
        rated = dissensus.read(name, mirror=mirror)
    return rated.ratings, rated.dataset.positive_from


def replay(ratings, shown, seed):
    """`shown` ratings of each item that has more, and the counts of its other ratings."""
    order = np.lexsort((np.random.default_rng(seed).random(len(ratings.item)), ratings.item))
    order = order[(ratings.items.counts.sum(1) > shown)[ratings.item[order]]]
    item = np.unique(ratings.item[order], return_inverse=True)[1]
    annotator, level = ratings.annotator.codes[order], ratings.level[order]
    is_shown, scale = (
        np.arange(len(item)) - np.searchsorted(item, item) < shown,
        ratings.items.scale,
    )
    hidden = count_levels(item[~is_shown], level[~is_shown], item.max() + 1, len(scale))
    return as_ratings(item[is_shown], annotator[is_shown], level[is_shown], scale), hidden


def with_gold(mirror, name):
    """Crowd labels as item, annotator and rating, and each item's gold label."""
    if name == "labelme":
        answers = pd.DataFrame(np.loadtxt(mirror / name / "answers.txt", int)).stack()
        table = answers[answers >= 0].reset_index()
        truth = pd.Series(np.loadtxt(mirror / name / "labels_train.txt", int))
    else:
        table = pd.read_csv(mirror / name / "label.csv")
        truth = pd.read_csv(mirror / name / "truth.csv").set_index("item")["truth"]
    return table.set_axis(["item", "annotator", "rating"], axis=1), truth
