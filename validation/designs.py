"""Synthetic teams of annotators, as they are really organised, with the truth behind their ratings.

A rating is the item's position, the annotator's lean and normal noise, cut into levels. That is not
the model that the audit fits.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

import dissensus
from dissensus.core.items import Coded, Items, Ratings, ReadingLog, count_levels
from dissensus.core.scale import Scale

FIVE_LEVELS = (-1.5, -0.5, 0.5, 1.5)
SKEWED = (1.0, 1.6, 2.1, 2.6)
REVIEWERS = 4


@dataclass(frozen=True)
class Design:
    items: int = 600
    annotators: int = 20
    per_item: int = 3
    cuts: tuple[float, ...] = FIVE_LEVELS
    noise: float = 0.7
    lean: float = 0.3  # the sd of the annotators' leans
    rare_share: float = 0  # if set, so many items lie far above all the others
    shared: float = 1  # the share of items that the two teams rate together
    team_lean: float = 0  # how much higher the second team rates
    team_items: float = 0  # how much higher the second team's own items lie
    queue: str = ""  # the reviewers alone rate the `borderline` or `ambiguous` items
    ordered: bool = True


SCALES = {
    "balanced": Design(),
    "two ratings an item": Design(per_item=2),
    "40 items": Design(items=40, annotators=4),
    "40 ratings an item": Design(items=150, annotators=60, per_item=40),
    "many annotators with few ratings": Design(annotators=300),
    "skewed": Design(cuts=SKEWED),
    "a rare high end": Design(rare_share=0.08),
    "0 to 100": Design(items=200, cuts=tuple(np.linspace(-3, 3, 100)), noise=0.3, lean=0.15),
    "yes/no": Design(cuts=(0,)),
    "a rare yes": Design(cuts=(2,)),
    "teams that share few items": Design(annotators=24, shared=0.05, team_lean=1),
    "teams with different items": Design(annotators=24, shared=0.05, team_items=1),
    "a queue of borderline items": Design(annotators=16, lean=0, queue="borderline"),
}
_ONE_PROCESS = Design(annotators=16, lean=0)
QUEUES = {
    f"{queue} items, {name}": replace(_ONE_PROCESS, queue=queue, **changes)
    for queue in ("borderline", "ambiguous")
    for name, changes in {
        "a scale": {},
        "pairs": {"per_item": 2},
        "yes/no": {"cuts": (0,), "noise": 0.5},
        "classes": {"cuts": (-0.4, 0.4), "noise": 0.3, "ordered": False},
    }.items()
} | {"a third rating where two differ": replace(_ONE_PROCESS, queue="disputed", per_item=2)}


class Crowd(NamedTuple):
    ratings: Ratings  # with the annotators' group `team`
    expected: np.ndarray  # each annotator's mean rating of each item: (items, annotators)
    team: np.ndarray  # of each annotator, 0 or 1


def as_ratings(item, annotator, level, scale, gold=None):
    """Ratings as the reader gives them. Annotators are numbers, and -1 is someone nameless."""
    ids = [f"i{row}" for row in range(item.max() + 1)]
    counts = count_levels(item, level, len(ids), len(scale))
    sources = [(name,) for name in ids]
    items = Items(scale, [], ids, [()] * len(ids), sources, ids, [""] * len(ids), counts, gold=gold)
    names = [f"a{number}" for number in range(annotator.max() + 1)]
    return Ratings(items, item, level, Coded(annotator, names), {}, ReadingLog())


def simulate(design, seed):
    rng = np.random.default_rng(seed)
    people, rows = np.arange(design.annotators), np.arange(design.items)
    position, noise = rng.normal(size=design.items), np.full(design.items, design.noise)
    if design.rare_share:
        is_rare = rng.random(design.items) < design.rare_share
        position = np.where(is_rare, 1.5 + 0.7 * position, -2.3 + 0.4 * position)
    team, owner = people % 2, rows % 2
    lean = rng.normal(0, design.lean, design.annotators) + design.team_lean * (team - 0.5)
    position += design.team_items * (owner - 0.5)

    is_shared = rows < design.shared * design.items
    barred = (team != owner[:, None]) & ~is_shared[:, None]
    is_hard = np.zeros(design.items, bool)
    if design.queue == "borderline":
        is_hard = np.abs(position) < 0.35
    elif design.queue == "ambiguous":
        is_hard = rng.random(design.items) < 0.25
        noise[is_hard] = 3
    if design.queue:
        barred = (people < REVIEWERS) != is_hard[:, None]
    order = (rng.random(barred.shape) + barred).argsort(1)
    item, annotator = rows.repeat(design.per_item), order[:, : design.per_item].ravel()

    def rate(item, annotator):
        felt = rng.normal(position[item] + lean[annotator], noise[item])
        return np.searchsorted(design.cuts, felt)

    level = rate(item, annotator)
    if design.queue == "disputed":
        disputed = np.flatnonzero(level[::2] != level[1::2])
        reviewer = rng.integers(REVIEWERS, size=len(disputed))
        level = np.append(level, rate(disputed, reviewer))
        item, annotator = np.append(item, disputed), np.append(annotator, reviewer)

    scale = Scale(tuple(range(len(design.cuts) + 1)), design.ordered)
    ratings = as_ratings(item, annotator, level, scale)
    ratings.attributes["annotators:team"] = Coded(team[annotator], ["first", "second"])
    felt = position[:, None] + lean
    expected = sum(ndtr((felt - cut) / noise[:, None]) for cut in design.cuts)
    return Crowd(ratings, expected, team)


def with_levels(ratings, level):
    """The same assignment, with other answers."""
    return as_ratings(ratings.item, ratings.annotator.codes, level, ratings.items.scale)


def audited(ratings, positive_from=None, gold=None):
    """What `dissensus.audit` makes of these ratings as a table, and its items in their order."""
    scale, keys = ratings.items.scale, {}
    table = pd.DataFrame({"id": ratings.item, "rating": np.array(scale.levels)[ratings.level]})
    if ratings.annotator.names:
        table["annotator"], keys["annotator"] = ratings.annotator.codes, "annotator"
    if team := ratings.attributes.get("annotators:team"):
        table["team"], keys["by_annotator"] = np.array(team.names)[team.codes], "team"
    if gold is not None:
        table["gold"], keys["gold"] = gold[ratings.item], "gold"
    keys |= {
        "scale": list(scale.levels),
        "nominal": not scale.ordered,
        "positive_from": positive_from,
    }
    result = dissensus.audit(dissensus.read(table, item="id", rating="rating", **keys))
    return result, result.items.sort_index()
