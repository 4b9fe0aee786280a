"""From answers to items: repeats go, equal texts are pooled, and thinly rated items go."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from itertools import chain, compress

import numpy as np

from dissensus.config.dataset import Reading, Subsample
from dissensus.core.counts import rounded_mean
from dissensus.core.errors import InputError, counted, listing
from dissensus.core.items import (
    NO_GOLD,
    Fields,
    Items,
    Ratings,
    ReadingLog,
    count_levels,
    fingerprint,
)
from dissensus.core.scale import Scale
from dissensus.ratings.collect import Answers
from dissensus.ratings.levels import DROPPED, gold_levels
from dissensus.ratings.split import uniform_hash
from dissensus.ratings.subjects import Subject

REPEAT = "repeat by the same annotator"


def pool(
    answers: Answers, scale: Scale, level: np.ndarray, reading: Reading, log: ReadingLog
) -> Ratings:
    """The answers that count, as ratings of items. Equal texts become one item."""
    subjects = answers.subjects
    annotator = answers.annotators
    rows = np.flatnonzero(level != DROPPED).astype(np.int32)

    def keep(wanted: np.ndarray, reason: str) -> np.ndarray:
        log.drop(reason, int((~wanted).sum()))
        return rows[wanted]

    lacking = "text" if answers.field_names else "item id"
    named = np.array([any(s.fields) if answers.field_names else bool(s.id) for s in subjects])
    if not (has_name := named[answers.subject[rows]]).any():
        raise InputError(
            f"{answers.name}: no rating has a {lacking}: that column is empty, or no id matches "
            "the texts' file. Name the right column with --text or --item."
        )
    if not has_name.all():
        log.warnings.append(
            f"Dropped {counted(int((~has_name).sum()), 'rating')} with no {lacking}, the first at "
            f"{answers.at(int(rows[~has_name][0]))}. If cells are merged, fill them in."
        )
    rows = keep(has_name, f"no {lacking}")

    if reading.repeats != "keep" and annotator.names:
        unit = _numbered((s.id, s.fields, s.side) for s in subjects)[answers.subject[rows]]
        rows = keep(_first_times(unit, annotator.codes[rows]), REPEAT)

    # Numbered by a hash of their text, items come in the same order however the file is sorted.
    marks = (
        fingerprint(s.fields or (s.id,)) + s.side + ("" if reading.pool else fingerprint((s.id,)))
        for s in subjects
    )
    width = "S26" if reading.pool else "S42"
    distinct, item_of = np.unique(np.fromiter(marks, width), return_inverse=True)
    counts = count_levels(item_of[answers.subject[rows]], level[rows], len(distinct), len(scale))

    wanted = counts.sum(1) >= reading.min_ratings
    if not wanted.any():
        raise InputError(
            f"{answers.name}: no item has {reading.min_ratings} ratings; the most is "
            f"{counts.sum(1).max()}. Lower --min-ratings."
        )
    rows = keep(
        wanted[item_of[answers.subject[rows]]],
        f"item with fewer than {reading.min_ratings} ratings",
    )
    if reading.subsample:
        wanted &= _subsample(counts, wanted, distinct, scale, reading.subsample)
        rows = keep(wanted[item_of[answers.subject[rows]]], "left out by subsample")

    present = np.bincount(answers.subject[rows], minlength=len(subjects)) > 0
    gold = None
    if reading.gold:
        levels = gold_levels(answers, reading, scale)
        given = np.array([levels.get(s.gold, NO_GOLD) for s in subjects])
        gold = _gold(item_of, given, len(distinct), len(scale), log)
        alone = named & (given != NO_GOLD) & (counts.sum(1) == 0)[item_of]
        present |= alone
        wanted[item_of[alone]] = True

    position = (np.cumsum(wanted) - 1).astype(np.int32)[item_of]
    members: list[list[Subject]] = [[] for _ in range(int(wanted.sum()))]
    for subject, row in zip(compress(subjects, present), position[present].tolist(), strict=True):
        members[row].append(subject)
    hashes = [mark.decode() for mark in distinct[wanted].tolist()]
    # Every question of a file gets the same groups, whichever items it lacks.
    others = [*subjects, *answers.unasked] if reading.asked else []
    items = _items(members, others, hashes, counts[wanted], scale, answers.field_names, log)
    items.gold = None if gold is None else gold[wanted]
    attributes = {name: column.take(rows) for name, column in answers.attributes().items()}
    item = position[answers.subject[rows]]
    return Ratings(items, item, level[rows], annotator.take(rows), attributes, log)


def _gold(
    item_of: np.ndarray, given: np.ndarray, items: int, levels: int, log: ReadingLog
) -> np.ndarray:
    """Each item's gold label. One whose rows or pooled copies disagree has the commonest."""
    known = given != NO_GOLD
    votes = count_levels(item_of[known], given[known], items, levels)
    if torn := int((np.count_nonzero(votes, axis=1) > 1).sum()):
        log.warnings.append(
            f"{counted(torn, 'item')} had different gold labels on different rows. Each keeps its "
            "commonest, or in a tie the first on the scale."
        )
    return np.where(votes.any(1), votes.argmax(1), NO_GOLD).astype(np.int32)


def _numbered(keys: Iterable[Hashable]) -> np.ndarray:
    seen: dict[Hashable, int] = {}
    return np.fromiter((seen.setdefault(key, len(seen)) for key in keys), np.int64)


def _first_times(unit: np.ndarray, annotator: np.ndarray) -> np.ndarray:
    """Whether each rating is its annotator's first on its unit, or has no annotator."""
    first, pairs = annotator < 0, unit * (annotator.max() + 2) + annotator + 1
    order = np.argsort(pairs, kind="stable")
    pairs = pairs[order]
    first[order[np.r_[True, pairs[1:] != pairs[:-1]]]] = True
    return first


def _subsample(
    counts: np.ndarray, wanted: np.ndarray, marks: np.ndarray, scale: Scale, rule: Subsample
) -> np.ndarray:
    if (level := scale.index(rule.level)) is None:
        raise InputError(
            f"subsample: {listing([rule.level])} is not on the scale {scale}. Name a level."
        )
    rows = np.flatnonzero(wanted)
    common = rows[rounded_mean(counts[rows]) == level]
    order = np.argsort(
        [uniform_hash(rule.seed, f"subsample {mark.decode()}") for mark in marks[common]]
    )
    kept = np.ones(len(counts), bool)
    kept[common[order[max(0, rule.items - (len(rows) - len(common))) :]]] = False
    return kept


def _items(
    members: list[list[Subject]],
    others: list[Subject],
    hashes: list[str],
    counts: np.ndarray,
    scale: Scale,
    field_names: list[str],
    log: ReadingLog,
) -> Items:
    source_ids: list[Fields] = [
        (pooled_ones[0].id,)
        if len(pooled_ones) == 1 and pooled_ones[0].id
        else tuple(sorted({s.id for s in pooled_ones} - {""}))
        for pooled_ones in members
    ]
    sides = [pooled_ones[0].side for pooled_ones in members]
    ids = [pooled_ones[0] if pooled_ones else "" for pooled_ones in source_ids]
    if all(ids) and len(set(ids)) < len(ids) and all(sides):  # ids may restart in each split
        ids = [f"{side}/{name}" for side, name in zip(sides, ids, strict=True)]
    if not all(ids) or len(set(ids)) < len(ids):
        if all(ids):
            log.warnings.append("Some item ids stand beside several texts; each text is an item.")
        ids = hashes
    if pooled := sum(len(pooled_ones) > 1 for pooled_ones in source_ids):
        log.decisions.append(f"pooled the ids that share a text, for {counted(pooled, 'text')}")

    groups = _groups(members, others, [mark[:16] for mark in hashes], log)
    if any(sides):
        seen = Counter(group for group, _ in set(zip(groups, sides, strict=True)))
        if leaking := sum(count > 1 for count in seen.values()):
            log.warnings.append(
                f"{leaking:,} of the texts or groups occur on more than one side of the given "
                "split. They are kept as given, which can flatter the test figures."
            )
    fields = [pooled_ones[0].fields for pooled_ones in members]
    return Items(scale, field_names, ids, fields, source_ids, groups, sides, counts, any(sides))


def merged_groups(candidates: Iterable[set[str]]) -> tuple[list[str], int]:
    """One group for each set of names, where sets that overlap get the same; and the merges."""
    parent: dict[str, str] = {}

    def root(name: str) -> str:
        while name in parent:
            parent[name] = parent.get(parent[name], parent[name])
            name = parent[name]
        return name

    named = []
    for names in candidates:
        first, *others = sorted(set(map(root, names)))
        parent.update(dict.fromkeys(others, first))
        named.append(first)
    return [root(name) for name in named], len(parent)


def _groups(
    members: list[list[Subject]], others: list[Subject], hashes: list[str], log: ReadingLog
) -> list[str]:
    """Each item's group. Groups that share a text become one, as no text may be on two sides."""
    if not any(s.group for entry in members for s in entry):
        return hashes
    elsewhere = defaultdict(set)
    for subject in (entry for entry in others if entry.group and any(entry.fields)):
        elsewhere[subject.fields].add(subject.group)
    named = (
        {s.group for s in entry if s.group} or {own}
        for entry, own in zip(members, hashes, strict=True)
    )
    groups, merges = merged_groups(chain(named, elsewhere.values()))
    groups = groups[: len(members)]
    if merges:
        largest = max(Counter(groups).values())
        log.warnings.append(
            f"Groups that share a text were merged, which left {merges:,} fewer; the largest "
            f"now holds {largest / len(groups):.0%} of the items."
        )
    return groups
