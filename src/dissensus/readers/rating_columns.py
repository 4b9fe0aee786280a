"""Which columns hold the ratings, and in what shape."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence

from dissensus.errors import InputError, listing, quoted
from dissensus.readers import cells, names
from dissensus.readers.columns import Column, Sample
from dissensus.readers.table import Table
from dissensus.scale import canonical, number
from dissensus.settings import Reading


def named_ratings(table: Table, wanted: list[str]) -> list[int]:
    """The columns that --rating names, each by its name or by a regular expression."""
    found: list[int] = []
    for name in wanted:
        matching: list[int] = []
        if not table.matches(name):
            glob = re.escape(name).replace(r"\*", ".*")
            for pattern in (name, glob, f"{re.escape(name)}[.].+"):
                try:
                    test = re.compile(f"(.*[.])?(?:{pattern})", re.IGNORECASE).fullmatch
                except re.error:
                    continue
                matching = matching or [c for c, title in enumerate(table.columns) if test(title)]
        found += matching or [table.find(name, "--rating")]
    return list(dict.fromkeys(found))


def suffixes(titles: list[str], reading: Reading) -> list[str]:
    """The level that each column is named for: `rude.-1` is -1."""
    levels = set(map(canonical, [*(reading.scale or []), *reading.recode, *reading.missing]))
    if all(canonical(title) in levels or number(title) is not None for title in titles):
        return titles
    shared = os.path.commonprefix([title.lower() for title in titles])
    stem = re.match(r".*?[_.: ](?=-?\d*(\.\d*)?$)|.*[_.: -]", shared)
    start = stem.end() if stem else len(shared.rstrip("0123456789-"))
    if not stem and not all(number(title[start:]) is not None for title in titles):
        start = 0
    tails = [title[start:] for title in titles]
    numbers = [re.fullmatch(r"(-?\d+)[_ ]\D+", tail) for tail in tails]  # 1_star, 2_stars
    return [match[1] for match in numbers if match] if all(numbers) else tails


def find_ratings(
    sample: Sample,
    reading: Reading,
    given: list[int],
    taken: set[int],
    subject: Sequence[object],
    annotator: list[int],
) -> tuple[str, list[int]]:
    """The shape and its columns. `subject` tells which rows are about the same item."""
    table = sample.table
    shape = "long" if table.shape == "melted" else reading.shape or table.shape
    by_row = bool(annotator) and not sample.column(annotator[0]).listed
    if given:
        chosen = [sample.column(c) for c in given]
    else:
        chosen = _choose(sample, reading, shape, taken, subject, annotator if by_row else [])
    if len(chosen) == 1:
        shape = shape or _shape_of_one(sample, chosen[0], by_row, subject)
    elif shape in ("long", "list"):
        raise sample.unclear("the rating", chosen, f"--shape {shape} takes one --rating column.")
    else:
        shape = shape or _shape_of_several(sample, reading, chosen, by_row)
    return shape, [column.index for column in chosen]


def _choose(
    sample: Sample,
    reading: Reading,
    shape: str | None,
    taken: set[int],
    subject: Sequence[object],
    annotator: list[int],
) -> list[Column]:
    free = sample.columns("rating", taken)
    if "rating" in sample.table.candidates and len(free) == 1:
        return free
    free = [c for c in free if names.is_rating(c.name) or not names.is_about(c.name)]
    called = [c for c in free if names.is_rating(c.name)]
    called = [c for c in called if c.values] or called
    several = [_level_columns(free, reading)] if shape in (None, "counts") else []
    several = [each for each in several if each] or _families(free, shape, bool(annotator))
    lists = [c for c in free if c.listed and (c in called or _holds_answers(c))]
    lists = [c for c in lists if c in called] or lists

    if shape in (None, "list", "counts") and lists and not annotator:
        if len(lists) > 1:
            raise sample.unclear("the ratings", lists, "Name one with --rating.")
        return lists
    if several and shape not in ("long", "list") and not (annotator and called):
        if len(several) > 1:
            raise sample.unclear(
                "the ratings",
                [column for each in several for column in each],
                "Name one set of them with --rating, which takes a pattern such as 'rater.*'.",
            )
        return several[0]

    rivals = [
        c
        for c in free
        if (c.numeric if shape == "counts" else _could_be_rating(c, subject, annotator, sample))
    ]
    if shape in ("wide", "counts"):
        rivals = [c for c in rivals if c not in called] or rivals
        rivals += [c for c in free if not c.values and c.name and shape == "wide"]
    elif called:
        others = [c for c in rivals if c not in called]
        repeated = len(set(subject)) < len(subject)
        # A label that never varies within an item is a verdict made from the real ratings.
        verdict = called[0].fixed_by(subject) if repeated else len(others) > 1 and not annotator
        rivals = called + [c for c in others if verdict and not c.fixed_by(subject)]
    if not rivals:
        raise InputError(
            f"{sample.table.name}: none of the columns {listing(filter(None, sample.table.columns))} "
            f"looks like a rating{' on the given scale' if reading.scale else ''}. "
            "Name it with --rating."
        )
    if len(rivals) > 1 and shape not in ("wide", "counts"):
        each = " If each is one annotator, pass --shape wide; if each counts one level, --shape counts."
        raise sample.unclear(
            "the rating", rivals, f"Name one with --rating.{'' if annotator else each}"
        )
    return rivals


def _could_be_rating(
    column: Column, subject: Sequence[object], annotator: list[int], sample: Sample
) -> bool:
    if not column.like_ratings or names.key(column.name) in names.ASIDE:
        return False
    if column.numeric or column.reading.scale:
        return True
    # Words that describe the item (its topic) or the annotator (their country) are no answers.
    about_someone = bool(annotator) and column.fixed_by(sample.keys(annotator))
    return len(column.values) > 1 and not column.fixed_by(subject) and not about_someone


def _holds_answers(column: Column) -> bool:
    def numbers(text: str) -> bool:
        found = cells.answers(text)
        listed = found.values() if isinstance(found, dict) else found
        return all(
            cells.is_blank(each) or cells.tally(each.lstrip("-")) is not None for each in listed
        )

    return column.share(numbers) >= 0.5


def _level_columns(free: list[Column], reading: Reading) -> list[Column]:
    """The columns that are called after the levels of the given scale."""
    levels = set(map(canonical, [*(reading.scale or []), *reading.recode]))
    if sum(canonical(c.name) in levels for c in free) < 2:
        return []
    levels |= set(map(canonical, reading.missing))
    return [c for c in free if canonical(c.name) in levels or number(c.name) is not None]


def _families(free: list[Column], shape: str | None, by_row: bool) -> list[list[Column]]:
    """Sets of columns with one stem, such as rater_1 and rater_2, that can be ratings."""
    by_stem = defaultdict(list)
    for column in free:
        name = column.name.lower()
        numbered = re.sub(r"[-+]?\d+(\.\d+)?", "#", name)
        stem = re.sub(r"[^_.: ]+$", "", name) if numbered == name else numbered
        if stem:
            by_stem[re.sub(r"[\s_]|s$", "", stem) or stem].append(column)

    def plausible(family: list[Column]) -> bool:
        used = [c for c in family if c.values]
        if len(family) < 2 or not used:
            return False
        if _one_hot(family) or _called(family, names.COUNT):
            return True
        numbered = any(map(str.isdigit, family[0].name))
        letters = "".join(names.words(family[0].name))
        known = numbered and (
            _called(family, names.RATING) or (len(letters) < 2 and letters != "q")
        )
        answers = 2 * sum(c.like_ratings or c.numeric for c in used) >= len(used)
        evident = shape or _called(family, names.ANNOTATOR) or known or _steady(family)
        return bool(answers and evident) and not by_row

    found = [family for family in by_stem.values() if plausible(family)]
    # annotator_1 may hold the name of whoever gave rating_1.
    return [family for family in found if any(c.numeric for c in family)] or found


def _called(family: list[Column], vocabulary: set[str]) -> bool:
    return all(not vocabulary.isdisjoint(names.words(column.name)) for column in family)


def _row_sums(family: list[Column]) -> list[int] | None:
    """None unless every cell is a tally."""
    if any(cells.tally(value) is None for column in family for value in column.values):
        return None
    return [
        sum(cells.tally(v) or 0 for v in row)
        for row in zip(*(c.cells for c in family), strict=True)
    ]


def _one_hot(family: list[Column]) -> bool:
    sums = [total for total in _row_sums(family) or [] if total]
    return 2 * len(sums) > len(family[0].cells) and sums.count(1) >= 0.9 * len(sums)


def _steady(family: list[Column]) -> bool:
    """Whether the cells add up to the same number of ratings in every row, as counts often do."""
    sums = _row_sums(family) or []
    zeros = any(cells.tally(value) == 0 for column in family for value in set(column.cells))
    return len(sums) > 1 and len(set(sums)) == 1 and zeros


def _shape_of_one(sample: Sample, column: Column, by_row: bool, subject: Sequence[object]) -> str:
    structured = [cells.structure(value) for value in list(column.values)[:200]]
    mappings = [each for each in structured if isinstance(each, dict)]
    words = set(names.words(column.name))
    if any(structured) and words & (names.COUNT - {"votes"}):
        return "counts"
    if mappings and all(cells.tally(v) is not None for each in mappings for v in each.values()):
        levels = set(map(canonical, column.reading.scale or []))
        keys = {canonical(key) for each in mappings for key in each}
        if keys <= levels or all(not isinstance(key, str) for key in keys):
            raise InputError(
                f"{sample.table.name}: {quoted(column.name)} could map annotators to ratings or "
                "levels to counts. Pass --shape list for the first, --shape counts for the second."
            )
    if by_row:
        return "long"
    each_once = len(set(subject)) > 0.9 * len(subject)
    plural = names.key(column.name).endswith("s") and any("," in value for value in column.values)
    many = column.share(cells.lists_several) >= (0.5 if each_once else 0.95)
    in_scale = column.reading.scale and column.on_scale  # a level's name may hold a comma
    return (
        "list" if any(structured) or ((many or (plural and each_once)) and not in_scale) else "long"
    )


def _shape_of_several(sample: Sample, reading: Reading, chosen: list[Column], by_row: bool) -> str:
    titles = [column.name for column in chosen]
    if _called(chosen, names.ANNOTATOR):
        return "wide"
    if _called(chosen, names.COUNT):
        return "counts"
    tails = suffixes(titles, reading)
    scale = set(map(canonical, [*(reading.scale or []), *reading.recode, *reading.missing]))
    off_scale = bool(reading.scale) and not set(map(canonical, tails)) <= scale
    sums = _row_sums(chosen)
    values = {cells.tally(value) for column in chosen for value in column.values}
    if sums is not None and (_one_hot(chosen) or (by_row and values <= {0, 1})):
        return "counts"
    if by_row:
        raise sample.unclear("the rating", chosen, "Name one with --rating.")
    if sums is None or off_scale:
        return "wide"
    if _steady(chosen) or (reading.scale and not values <= scale):
        return "counts"
    numbered = all(number(tail) is not None for tail in tails)
    if numbered and tails != titles and (0 not in values or values <= {0, 1}):
        return "wide"
    if not numbered and not reading.nominal:
        return "wide"
    raise InputError(
        f"{sample.table.name}: the columns {listing(titles)} could each be one annotator or count "
        "one level. Pass --shape wide for the first, --shape counts for the second."
    )
