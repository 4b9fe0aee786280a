"""Synthetic ratings and answers, written as users have them, from a known truth.

Systems answer prompts. An output has a hidden quality, of which people give noisy ratings from 1 to
5, and a judge one that is noisy and too kind. The truth is the mean rating of an endless supply.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

SYSTEMS = {"old": 3.0, "new": 3.4, "small": 2.4}  # their mean quality
CRITERIA = {"helpful": 0.0, "safe": 0.7}
REFUSAL = "I am sorry, I cannot help with that."


@dataclass(frozen=True)
class Setting:
    """What the files are like, and how the rated items were drawn."""

    systems: bool = False
    ids: str = "own"  # or "shared", where each is a prompt's; or "none"
    copies: float = 0  # the share of outputs that are one stock refusal
    empty: float = 0
    criteria: bool = False
    threads: int = 0  # how many whole threads of eight are rated
    whole_prompts: bool = False
    strata: bool = False  # as many items are rated of a rare, hard topic as of the common one
    blanks: float = 0  # the share of the items that the judge never reached
    prompts: int = 400
    rated: int = 80  # of each system


SETTINGS = {
    "plain": Setting(),
    "no ids": Setting(ids="none"),
    "30% copies": Setting(copies=0.3),
    "30% copies, no ids": Setting(copies=0.3, ids="none"),
    "empty texts, no ids": Setting(empty=0.2, ids="none", systems=True),
    "shared ids": Setting(systems=True, ids="shared"),
    "whole prompts": Setting(systems=True, ids="shared", whole_prompts=True, rated=25),
    "criteria": Setting(criteria=True),
    "20 threads": Setting(threads=20),
    "5 threads": Setting(threads=5),
    "strata": Setting(strata=True, prompts=800),
    "judge cut short": Setting(blanks=0.9),
    "copies, strata and blanks": Setting(copies=0.2, strata=True, blanks=0.3, prompts=800),
    "shared ids, criteria, copies, empty texts and blanks": Setting(
        systems=True, ids="shared", criteria=True, copies=0.2, empty=0.1, blanks=0.3
    ),
    "threads, systems and copies": Setting(systems=True, threads=12, copies=0.2),
}


def outputs(setting, rng):
    """A row for each output and criterion, with two people's ratings and the judge's."""
    systems = list(SYSTEMS) if setting.systems else ["old"]
    table = pd.MultiIndex.from_product([range(setting.prompts), systems]).to_frame(
        False, ["prompt", "system"]
    )
    prompt, size = table["prompt"].to_numpy(), len(table)
    is_hard = rng.random(setting.prompts)[prompt] < 0.15
    quality = (
        np.tile([SYSTEMS[name] for name in systems], setting.prompts)
        + rng.normal(0, 0.5, size)
        - 1.2 * is_hard
    )
    quality += rng.normal(0, 0.5, setting.prompts)[prompt]
    kindness = 0.6 + 0.5 * is_hard
    if setting.threads:  # a thread's items are alike, and the judge errs alike on them
        table["thread"] = [f"t{number}" for number in prompt // 8]
        quality += rng.normal(0, 0.5, setting.prompts)[prompt // 8]
        kindness = kindness + rng.normal(0, 0.5, setting.prompts)[prompt // 8]
    kind = rng.random(size)
    is_copy, is_empty = kind < setting.copies, kind > 1 - setting.empty
    own_text = "The answer of " + table["system"] + " to question " + table["prompt"].astype(str)
    table = table.assign(
        text=np.select([is_copy, is_empty], [REFUSAL, ""], own_text),
        topic=np.where(is_hard, "law", "chat"),
        quality=np.where(is_copy | is_empty, 1.3, quality),
        kindness=kindness,
        id=prompt if setting.ids == "shared" else np.arange(size),
        output=np.arange(size),
    )
    criteria = list(CRITERIA) if setting.criteria else ["helpful"]
    table = table.merge(pd.DataFrame({"criterion": criteria}), how="cross")
    quality = table["quality"] + np.tile([CRITERIA[name] for name in criteria], size)

    def level(mean, noise):
        return np.clip((mean + rng.normal(0, noise, len(table))).round(), 1, 5).astype(int)

    judge = level(quality + table["kindness"], 0.5).astype(str)
    return table.assign(
        first=level(quality, 0.6),
        second=level(quality, 0.6),
        judge=judge.where(table["prompt"] >= setting.blanks * setting.prompts, ""),
    )


@cache
def truth(setting):
    """People's mean rating of each criterion and system."""
    table = outputs(replace(setting, prompts=200_000), np.random.default_rng(0))
    return table.groupby(["criterion", "system"])[["first", "second"]].mean().mean(axis=1)


def is_drawn(table, setting, rng):
    """Whether people rate each row."""
    if setting.threads or setting.whole_prompts:
        unit = table["thread" if setting.threads else "prompt"]
        return unit.isin(rng.permutation(unit.unique())[: setting.threads or setting.rated])
    cells = table.drop_duplicates("output").groupby(
        ["system", "topic"] if setting.strata else "system"
    )
    drawn = cells.sample(setting.rated // (2 if setting.strata else 1), random_state=rng)
    return table["output"].isin(drawn["output"])


def tables(setting, rng):
    """The ratings, with a row for each, and the judge's answers, with a row for each output."""
    table = outputs(setting, rng)
    wanted = {
        "id": setting.ids != "none",
        "system": setting.systems,
        "criterion": setting.criteria,
        "text": True,
    }
    key = [name for name, is_wanted in wanted.items() if is_wanted]
    ratings = table[is_drawn(table, setting, rng)].melt(
        [*key, "output"], ["first", "second"], "turn", "rating"
    )
    ratings["annotator"] = ratings["turn"] + "-" + (ratings["output"] % 5).astype(str)
    about = ["topic", *(["thread"] if setting.threads else [])]
    return ratings[[*key, "annotator", "rating"]], table[[*key, *about, "judge"]]


def tournament(strengths, votes, rated, rng, reach=1.0, close=0.3, lasting=0):
    """Votes between systems that mostly meet their like, of which people repeat some.

    With no `reach`, all meet the weakest alone. A lead within `close` is a tie, and so is the share
    `lasting` of all the votes.

    The judge favours the first answer and every second system. People see half of the pairs in the
    other order, and have two words for a tie.
    """
    names = np.array([f"model-{number:02}" for number in range(len(strengths))])
    gaps, is_weakest = np.abs(strengths[:, None] - strengths), strengths == strengths.min()
    closeness = np.exp(-gaps / reach) if reach else is_weakest[:, None] | is_weakest
    closeness = closeness * (1 - np.eye(len(names)))
    first, second = np.divmod(
        rng.choice(closeness.size, votes, p=closeness.ravel() / closeness.sum()), len(names)
    )
    lead = strengths[first] - strengths[second] + rng.logistic(size=votes)
    seen = lead + 0.4 + 0.8 * (first % 2 - second % 2) + rng.normal(0, 0.7, votes)
    answers = pd.DataFrame({"id": range(votes), "model_a": names[first], "model_b": names[second]})
    is_turned = rng.random(rated) < 0.5
    ratings = answers[:rated].copy()
    ratings.loc[is_turned, ["model_a", "model_b"]] = ratings.loc[
        is_turned, ["model_b", "model_a"]
    ].to_numpy()
    shown = np.where(is_turned, -lead[:rated], lead[:rated])
    ties = rng.choice(["tie", "tie (bothbad)"], rated)
    if lasting:
        shown[rng.random(rated) < lasting] = 0
    ratings["winner"] = np.select([shown > close, shown < -close], ["model_a", "model_b"], ties)
    return ratings, answers.assign(judge=np.where(seen > 0, "model_a", "model_b"))


def true_win_rates(strengths, close=0.3, lasting=0):
    """Each system's share of wins against all the others equally, with a tie as half a win."""
    gaps = strengths[:, None] - strengths
    wins = (1 / (1 + np.exp(close - gaps)) + 1 / (1 + np.exp(-close - gaps))) / 2
    wins = lasting / 2 + (1 - lasting) * wins
    return (wins.sum(1) - 0.5) / (len(strengths) - 1)
