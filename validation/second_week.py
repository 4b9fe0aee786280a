"""The second week of a gate, as synthetic files from a known truth.

Last week, people rated a baseline and a candidate that was as good. This week the candidate is 0.4
levels worse, and the gate asks that it be at most 0.2 worse. The judge sees only half of the loss.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

import dissensus
from validation.rows import Row, coverage_row, each_of, rate_row

BOUND, LOSS = -0.2, 0.45  # the loss is in quality, which the ends of the scale cut to about 0.4
LEANS = {"ann": -0.5, "bob": -0.3, "cy": -0.4, "di": 0.5, "ed": 0.3, "flo": 0.4}
LEANS |= {f"w{k}": lean for k, lean in enumerate(np.random.default_rng(0).normal(0, 0.4, 200))}
PEOPLE = {  # who rates in each week
    "one team": (["ann", "di", "ed"],) * 2,
    "crowd": ([f"w{k}" for k in range(200)],) * 2,
    "two people": (["ann"], ["di"]),
    "two teams": (["ann", "bob", "cy"], ["di", "ed", "flo"]),
    "one shared": (["ann", "bob"], ["ann", "di"]),
}


@dataclass(frozen=True)
class Week:
    people: str = "one team"
    changed: float = 1  # the share of the candidate's outputs, which bear the whole loss
    skipped: float = 0  # the share of them, the worst, that have no row
    blank: float = 0  # the share of them, the worst, that annotators leave blank
    renamed: bool = False
    sheets: bool = False  # whether `sample` draws the items
    prompts: int = 500
    rated: int = 90  # of each system


BALANCED = {
    "changed outputs": Week(),
    "a crowd": Week(people="crowd"),
    "renamed systems": Week(renamed=True),
    "sheets, with a third changed": Week(changed=0.33, renamed=True, sheets=True),
}
WEEKS = BALANCED | {
    "a third changed": Week(changed=0.33),
    "4% skipped": Week(skipped=0.04),
    "1% skipped": Week(skipped=0.01),
    "5% blank": Week(blank=0.05),
    "20% blank": Week(blank=0.2),
    "another person": Week(people="two people"),
    "another team": Week(people="two teams"),
    "another team, with one shared": Week(people="one shared"),
    "one shared, renamed, and 3% blank": Week(people="one shared", renamed=True, blank=0.03),
    "a crowd, a third changed, 2% skipped": Week(people="crowd", changed=0.33, skipped=0.02),
}


def outputs(week, rng):
    """Both weeks' tables, with each output's hidden quality."""
    ids = np.arange(week.prompts)
    ease = rng.normal(3.3, 0.5, week.prompts)

    def run(system, version, quality, seen):
        judge = np.clip((seen + 0.4 + rng.normal(0, 0.6, len(ids))).round(), 1, 5).astype(int)
        columns = {"id": ids, "system": system, "response": [f"{version} on {k}" for k in ids]}
        return pd.DataFrame(columns | {"judge": judge, "quality": quality})

    of_base, of_old, of_new = ease + rng.normal(0, 0.5, (3, len(ids)))
    base, old = run("base", "Base", of_base, of_base), run("new", "Old", of_old, of_old)
    loss = LOSS / week.changed
    new = run("new", "New", of_new - loss, of_new - loss / 2)
    new = new.where(pd.Series(rng.random(len(ids)) < week.changed), old, axis=0)
    last_week = pd.concat([base, old], ignore_index=True)
    if week.renamed:  # what is now the baseline was the candidate then
        last_week["system"] = last_week["system"].map({"base": "new", "new": "older"})
    return last_week, pd.concat([base, new], ignore_index=True)


def ratings_of(quality, who, rng):
    lean = np.array([LEANS[name] for name in who])
    return np.clip((quality + lean + rng.normal(0, 0.5, len(who))).round(), 1, 5)


@cache
def truth(changed):
    """The candidate's mean rating less the baseline's, from a person who has no lean."""
    rng = np.random.default_rng(0)
    table = outputs(Week(changed=changed, prompts=200_000), rng)[1]
    rating = np.clip((table["quality"] + rng.normal(0, 0.5, len(table))).round(), 1, 5)
    return rating.groupby(table["system"]).mean().diff().iloc[-1]


def tables(week, rng):
    """Each week's ratings, and this week's answers."""
    weeks, rounds = outputs(week, rng), []
    now = weeks[1]
    worst = now["quality"].where(now["system"] == "new").rank(pct=True)
    now = now[~(worst <= week.skipped)]
    for table, people in zip((weeks[0], now), PEOPLE[week.people], strict=True):
        if week.sheets:
            options = {"by": "system", "assign": people, "ratings": rounds or None}
            drawn = dissensus.sample(table.drop(columns="quality"), size=week.rated, **options)
            quality = drawn["response"].map(table.set_index("response")["quality"])
        else:  # the baseline is not rated again
            free = table[table["system"] == "new"] if rounds else table
            drawn = free.groupby("system").sample(week.rated, random_state=rng)
            quality = drawn["quality"]
            drawn = drawn[["id", "system", "response"]].assign(
                annotator=rng.choice(people, len(drawn))
            )
        rating = ratings_of(quality, drawn["annotator"], rng)
        if rounds and week.blank:
            rating = rating.mask(worst[drawn.index] <= week.blank)
        rounds.append(drawn.assign(rating=rating))
    return rounds, now.drop(columns="quality")


def difference(rounds, answers):
    result = dissensus.estimate(
        rounds, answers, answer="judge", by="system", against="base", scale="1..5"
    )
    return result.gaps[0]


def gates(mirror, draws=200):
    rng = np.random.default_rng(8)
    passed, covered, withheld, widths = (defaultdict(list) for _ in range(4))
    for name, week in WEEKS.items():
        for _ in range(draws):
            rounds, answers = tables(week, rng)
            gap = difference(rounds, answers)
            passed[name].append(not gap.withheld and gap.low >= BOUND)
            covered[name].append(bool(gap.withheld) or gap.low <= truth(week.changed) <= gap.high)
            withheld[name].append(bool(gap.withheld))
            if name in ("changed outputs", "a crowd") and not gap.withheld:
                plain = difference([own.drop(columns="annotator") for own in rounds], answers)
                if not plain.withheld:
                    widths[name].append((gap.high - gap.low) / (plain.high - plain.low))
    files = "A synthetic second week: changed, skipped and blank outputs, other people, new names"
    statement = "A candidate that is 0.2 levels below the gate's bound passes"
    yield rate_row(statement, files, "–", passed, 0.025)
    yield coverage_row(
        "The difference covers, or is withheld", files, "Withhold all", covered, draws
    )
    balanced = {name: withheld[name] for name in BALANCED}
    yield rate_row("The difference is withheld", "Balanced and crowd designs", "–", balanced, 0.01)
    growth = max(map(np.mean, widths.values())) - 1
    yield Row(
        "Its interval grows, as the annotators are named",
        "Balanced and crowd designs",
        each_of(draws, widths),
        "By at most 5% in each",
        "–",
        f"By at most {max(growth, 0):.1%}",
        growth <= 0.05,
    )


CHECKS = [gates]
