"""From answers to items: repeats go, equal texts are pooled, and thinly rated items go."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np

from dissensus.core.counts import rounded_mean
from dissensus.core.errors import InputError, counted, listing
from dissensus.core.items import (
    NO_GOLD,
    Fields,
    Items,
    Ratings,
    ReadingLog,
    RowRecord,
    count_levels,
    hashes64,
    uniform_hash,
)
from dissensus.core.scale import Scale
from dissensus.reading.assemble.collect import RawAnswers
from dissensus.reading.assemble.levels import DROPPED, gold_levels, not_excluded
from dissensus.reading.assemble.subjects import Subjects
from dissensus.reading.formats.blocks import Vocabulary
from dissensus.reading.settings import Reading, Subsample

Value = TypeVar("Value")
REPEAT = "repeat by the same annotator"


class _Marks(NamedTuple):
    """What makes subjects one item: their text's hash, their side and, unless pooled, their id."""

    text: np.ndarray
    sides: list[str]
    id: np.ndarray | None

    @classmethod
    def of(cls, subjects: Subjects, *, pooled: bool) -> "_Marks":
        texts = subjects.fields if subjects.fields[0] else zip(subjects.ids)
        own = ((name, *parts) for name, parts in zip(subjects.ids, subjects.parts, strict=True))
        return cls(hashes64(texts), subjects.sides, None if pooled else hashes64(own))

    def numbered(self) -> tuple[np.ndarray, np.ndarray]:
        """Each subject's item, and one subject of each. Items go by their hashes' order."""
        keys = [self.text]
        if any(self.sides):
            keys.append(np.unique(self.sides, return_inverse=True)[1])
        if self.id is not None:
            keys.append(self.id)
        order = np.lexsort(keys[::-1])
        is_new = np.append(True, np.any([np.diff(key[order]) != 0 for key in keys], axis=0))
        item_of = np.empty(len(order), np.int32)
        item_of[order] = is_new.cumsum() - 1
        return item_of, order[is_new]

    def spelled(self, subjects: np.ndarray) -> list[str]:
        """These subjects' marks as text, which serves as an id where the file has none."""
        ids = [""] * len(subjects) if self.id is None else _in_hex(self.id[subjects])
        parts = zip(_in_hex(self.text[subjects]), _picked(self.sides, subjects), ids, strict=True)
        return list(map("".join, parts))


def _in_hex(hashes: np.ndarray) -> list[str]:
    return hashes.astype(">u8").tobytes().hex(" ", 8).split()


def _picked(entries: list[Value], rows: np.ndarray) -> list[Value]:
    return np.fromiter(entries, object, len(entries))[rows].tolist()


def pool_ratings(
    answers: RawAnswers, scale: Scale, level: np.ndarray, reading: Reading, log: ReadingLog
) -> Ratings:
    """The answers that count, as ratings of items. Equal texts become one item."""
    subjects = answers.subjects
    annotator = answers.annotators
    is_kept = level != DROPPED

    def keep(wanted: np.ndarray, reason: str) -> None:
        """Drop, and count, the answers that were kept so far and are not `wanted`."""
        log.drop(reason, int((is_kept & ~wanted).sum()))
        is_kept[~wanted] = False

    lacking = "text" if answers.field_names else "item id"
    named = np.fromiter(
        map(any, subjects.fields) if answers.field_names else map(bool, subjects.ids), bool
    )
    if reading.by_row and (any(subjects.ids) or named.any()):  # an empty output was rated too
        named |= np.fromiter(map(bool, subjects.ids), bool) if any(subjects.ids) else True
    has_name = named[answers.subject]
    if not (is_kept & has_name).any():
        raise InputError(
            f"{answers.name}: no rating has a {lacking}: that column is empty, or no id matches "
            "the texts' file. Name the right column with --text or --item."
        )
    if len(nameless := np.flatnonzero(is_kept & ~has_name)):
        log.warnings.append(
            f"Dropped {counted(len(nameless), 'rating')} with no {lacking}, the first at "
            f"{answers.at(int(nameless[0]))}. If cells are merged, fill them in."
        )
    keep(has_name, f"no {lacking}")

    marks = _Marks.of(subjects, pooled=reading.pool and not reading.by_row)
    item_of, distinct = marks.numbered()
    given_ratings = np.bincount(item_of[answers.subject[is_kept]], minlength=len(distinct))
    # Without ids, a repeat may be a rating of a copy. `copies.rated_copies` tells which it is.
    may_be_copies = reading.by_row and not (reading.repeats or any(subjects.ids))
    if reading.repeats != "keep" and annotator.names and not may_be_copies:
        order = slice(None, None, -1 if reading.repeats == "last" else 1)
        units = _units(subjects, item_of)[answers.subject[order]]
        keep(_first_times(units, annotator.codes[order], is_kept[order])[order], REPEAT)
    counts = count_levels(
        item_of[answers.subject[is_kept]], level[is_kept], len(distinct), len(scale)
    )

    wanted = counts.sum(1) >= reading.min_ratings
    if not wanted.any():
        raise InputError(
            f"{answers.name}: no item has {reading.min_ratings} ratings; the most is "
            f"{counts.sum(1).max()}. Lower --min-ratings."
        )
    keep(
        wanted[item_of][answers.subject],
        f"item with fewer than {reading.min_ratings} ratings",
    )
    if reading.subsample:
        wanted &= _subsample(counts, wanted, marks.spelled(distinct), scale, reading.subsample)
        keep(wanted[item_of][answers.subject], "left out by subsample")

    present = np.zeros(len(subjects), bool)
    present[answers.subject[is_kept]] = True
    gold = None
    if reading.gold:
        levels = gold_levels(answers, reading, scale)
        given = np.array([levels.get(typed, NO_GOLD) for typed in subjects.gold])
        gold = _gold(item_of, given, len(distinct), len(scale), log)
        alone = named & (given != NO_GOLD) & (counts.sum(1) == 0)[item_of]
        present |= alone
        wanted[item_of[alone]] = True

    position = (np.cumsum(wanted) - 1).astype(np.int32)[item_of]
    members = np.flatnonzero(present)
    items = _items(answers, members, position[members], marks, counts[wanted], scale)
    items.gold = None if gold is None else gold[wanted]
    items.copies = _copies(items, given_ratings[wanted])
    rows: Any = slice(None) if is_kept.all() else is_kept  # a slice copies nothing
    attributes = {name: column.take(rows) for name, column in answers.attributes().items()}
    item = position[answers.subject[rows]]
    scores = None
    if answers.scores:
        by_spelling = [answers.scores.get(code, np.nan) for code in range(len(answers.spellings))]
        scores = np.array(by_spelling)[answers.answer[rows]]
    record = _row_record(answers, level, item_of, named, scale) if reading.by_row else None
    return Ratings(items, item, level[rows], annotator.take(rows), attributes, log, scores, record)


def _row_record(
    answers: RawAnswers, level: np.ndarray, item_of: np.ndarray, named: np.ndarray, scale: Scale
) -> RowRecord:
    """The items that were put before people and left blank, and what `where` did."""
    subjects = answers.subjects
    is_blank = np.zeros(item_of.max() + 1, bool)
    is_blank[item_of[answers.subject[not_excluded(answers, answers.reading)]]] = True
    is_blank[item_of[answers.subject[level != DROPPED]]] = False
    members = np.flatnonzero(is_blank[item_of] & named)
    first = members[np.unique(item_of[members], return_index=True)[1]]
    ids, fields = _picked(subjects.ids, first), _picked(subjects.fields, first)
    source_ids: list[Fields] = [(name,) if name else () for name in ids]
    counts = np.zeros((len(ids), len(scale)), np.int32)
    blank = Items(scale, answers.field_names, ids, fields, source_ids, ids, [""] * len(ids), counts)
    _add_parts(blank, answers, first)
    left_out = answers.left_out
    if left_out:
        left_out = left_out.difference(subjects.ids, *subjects.fields)
    return RowRecord(blank, answers.rating_names, answers.found, left_out)


def _add_parts(items: Items, answers: RawAnswers, subjects: np.ndarray) -> None:
    """Give items that were read by row their subjects' systems and files."""
    items.files = answers.file_of_subjects[subjects]
    for place, name in enumerate(answers.part_names):
        items.parts[name] = [answers.subjects.parts[own][place] for own in subjects.tolist()]


def _copies(items: Items, given_ratings: np.ndarray) -> np.ndarray | None:
    """How often each item occurs: once for each of its ids or, without ids, once for each usual
    number of ratings that it was given. None if every item occurs once.
    """
    if any(items.source_ids):
        copies = np.fromiter(map(len, items.source_ids), np.int32)
    else:
        copies = given_ratings // np.median(given_ratings[given_ratings > 0])
    return np.maximum(copies, 1).astype(np.int32) if copies.max() > 1 else None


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


def _units(subjects: Subjects, item_of: np.ndarray) -> np.ndarray:
    """A number for each subject, which is shared only by those of one item that have one id."""
    units = item_of.astype(np.int64)
    pooled = np.flatnonzero(np.bincount(item_of)[item_of] > 1)
    keys = zip(item_of[pooled].tolist(), _picked(subjects.ids, pooled), strict=True)
    units[pooled] = len(subjects) + Vocabulary().codes(keys)
    return units


def _first_times(unit: np.ndarray, annotator: np.ndarray, is_kept: np.ndarray) -> np.ndarray:
    """Whether each answer is no repeat of one that is kept, by its annotator and on its unit."""
    pairs = unit  # worked on in place, as it is large
    pairs *= annotator.max() + 1
    pairs += annotator
    is_free = ~is_kept | (annotator < 0)
    pairs[is_free] = -1 - np.flatnonzero(is_free)
    ranked = np.sort(pairs)
    rows = np.flatnonzero(np.isin(pairs, ranked[1:][ranked[1:] == ranked[:-1]]))
    is_first = np.ones(len(pairs), bool)
    is_first[rows] = False
    is_first[rows[np.unique(pairs[rows], return_index=True)[1]]] = True
    return is_first


def _subsample(
    counts: np.ndarray, wanted: np.ndarray, marks: list[str], scale: Scale, rule: Subsample
) -> np.ndarray:
    if (level := scale.index(rule.level)) is None:
        raise InputError(
            f"subsample: {listing([rule.level])} is not on the scale {scale}. Name a level."
        )
    rows = np.flatnonzero(wanted)
    common = rows[rounded_mean(counts[rows]) == level]
    order = np.argsort([uniform_hash(rule.seed, f"subsample {marks[row]}") for row in common])
    kept = np.ones(len(counts), bool)
    kept[common[order[max(0, rule.items - (len(rows) - len(common))) :]]] = False
    return kept


def _items(
    answers: RawAnswers,
    members: np.ndarray,
    item: np.ndarray,
    marks: _Marks,
    counts: np.ndarray,
    scale: Scale,
) -> Items:
    """The items table. `members` are the subjects that count, and `item` is the item of each."""
    subjects, log = answers.subjects, answers.log
    first = members[np.unique(item, return_index=True)[1]]
    several = defaultdict(list)  # the members of the items that have more than one
    is_pooled = np.bincount(item)[item] > 1
    for row, member in zip(item[is_pooled].tolist(), members[is_pooled].tolist(), strict=True):
        several[row].append(member)

    ids, sides = _picked(subjects.ids, first), _picked(subjects.sides, first)
    source_ids: list[Fields] = [(name,) if name else () for name in ids]
    for row, own in several.items():
        source_ids[row] = tuple(sorted({subjects.ids[member] for member in own} - {""}))
        ids[row] = min(source_ids[row], default="")
    are_unique = all(ids) and len(set(ids)) == len(ids)
    if not are_unique and all(ids) and all(sides):  # ids may restart in each split
        ids = [f"{side}/{name}" for side, name in zip(sides, ids, strict=True)]
        are_unique = len(set(ids)) == len(ids)
    if not are_unique:
        if all(ids) and not answers.reading.by_row:
            log.warnings.append("Some item ids stand beside several texts; each text is an item.")
        ids = marks.spelled(first)
    if pooled := sum(len(source_ids[row]) > 1 for row in several):
        log.decisions.append(f"pooled the ids that share a text, for {counted(pooled, 'text')}")

    groups = marks.spelled(first) if answers.reading.by_row else _in_hex(marks.text[first])
    if any(subjects.groups):
        groups = _named_groups(
            answers, [several.get(row, [own]) for row, own in enumerate(first)], groups
        )
    if any(sides):
        seen = Counter(group for group, _ in set(zip(groups, sides, strict=True)))
        if leaking := sum(count > 1 for count in seen.values()):
            log.warnings.append(
                f"{leaking:,} of the texts or groups occur on more than one side of the given "
                "split. They are kept as given, which can flatter the test figures."
            )
    fields = _picked(subjects.fields, first)
    items = Items(
        scale, answers.field_names, ids, fields, source_ids, groups, sides, counts, any(sides)
    )
    if answers.reading.by_row:
        _add_parts(items, answers, first)
    return items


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


def _named_groups(answers: RawAnswers, members: list[list[int]], hashes: list[str]) -> list[str]:
    """Each item's group. Groups that share a text become one, as no text may be on two sides."""
    subjects, log, elsewhere = answers.subjects, answers.log, defaultdict(set)
    if not any(subjects.groups[member] for own in members for member in own):
        return hashes
    if (
        answers.reading.asked and not answers.reading.by_row
    ):  # every question of a file gets the same groups, whatever it lacks
        for text, group in chain(
            zip(subjects.fields, subjects.groups, strict=True), answers.unasked
        ):
            if group and any(text):
                elsewhere[text].add(group)
    named = (
        {subjects.groups[member] for member in own} - {""} or {of_text}
        for own, of_text in zip(members, hashes, strict=True)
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
