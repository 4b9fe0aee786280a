"""The columns that a breakdown goes by, from the ratings or from a file of annotators."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from dissensus.core.errors import InputError, listing, quoted
from dissensus.core.items import Coded, Ratings, ReadingLog
from dissensus.core.scale import caseless
from dissensus.reading.formats import names
from dissensus.reading.formats.opening import open_table
from dissensus.reading.formats.table import clean_id, clean_text
from dissensus.reading.settings import Reading

LEAST_IN_GROUP = 5  # people
# What pandas, R and SQL write for an empty cell. NA and None may well be a group's name.
_NO_GROUP = ("nan", "<na>", "null")
BLANK_GROUP, MERGED_GROUP = "(blank)", "(small groups)"


def read_columns(
    read: Callable[..., Ratings],
    reading: Reading,
    by: list[str],
    by_annotator: list[str],
    people: Path | None,
) -> Ratings:
    """The ratings again, with the attributes `items:<column>` and `annotators:<column>`.

    `read` is `read_ratings`, with the dataset's files filled in.
    """
    described = [name for name in by_annotator if name != "annotator"]
    inline = [] if people else described
    keep = list(dict.fromkeys(by + inline))
    try:
        ratings = read(reading.model_copy(update={"keep": keep}), per_rating=inline)
    except InputError as error:
        raise InputError(str(error).replace("--keep", "--by or --by-annotator")) from None
    if inline != by_annotator and not ratings.annotator.names:
        raise InputError("by_annotator needs to know who rated. Name their column with annotator.")
    own = ratings.attributes | (_joined(people, described, ratings) if people else {})
    own = {name: _one_spelling(name, column, ratings.log) for name, column in own.items()}
    for name in inline:
        _warn_of_shared_members(name, own[name], ratings)
    own["annotator"] = ratings.annotator
    named = {f"items:{name}": own[name] for name in by}
    return replace(ratings, attributes=named | {f"annotators:{n}": own[n] for n in by_annotator})


def _one_spelling(name: str, column: Coded, log: ReadingLog) -> Coded:
    """Join the groups whose names differ only in case or spacing, under the commonest spelling."""
    uses = np.bincount(column.codes[column.codes >= 0], minlength=len(column.names))
    spellings = defaultdict(list)
    for code in np.argsort(-uses, kind="stable"):
        if caseless(column.names[code]) not in _NO_GROUP:
            spellings[caseless(column.names[code])].append(column.names[code])
    for same in spellings.values():
        if len(same) > 1:
            log.decisions.append(f"{listing(same)} are one group of {quoted(name)}")
    kept = sorted(same[0] for same in spellings.values())
    code_of = {caseless(spelling): code for code, spelling in enumerate(kept)}
    codes = np.array([*(code_of.get(caseless(name), -1) for name in column.names), -1], np.int32)
    return Coded(codes[column.codes], kept)


def _warn_of_shared_members(name: str, column: Coded, ratings: Ratings) -> None:
    """Warn of annotators who are in one group on some rows, and in another or none on others."""
    who = ratings.annotator
    named, width = who.codes >= 0, len(column.names) + 1
    memberships = np.unique(who.codes[named].astype(np.int64) * width + column.codes[named] + 1)
    if several := [who.names[k] for k in np.flatnonzero(np.bincount(memberships // width) > 1)]:
        ratings.log.warnings.append(
            f"The column {quoted(name)} differs between the rows of {listing(several, 5)}, who "
            "so count in several groups. If that is a slip, give each annotator one value."
        )


def _joined(path: Path, wanted: list[str], ratings: Ratings) -> dict[str, Coded]:
    """Each rating's value in the wanted columns; none, for an annotator whom the file lacks."""
    table, annotator = open_table(path, Reading()), ratings.annotator
    columns = [table.find(name, "--by-annotator") for name in wanted]
    called = [c for c, name in enumerate(table.columns) if names.is_annotator(name)]
    who = next((c for c in called if c not in columns), 0)
    described: dict[str, list[str]] = {}
    for place, cells in table.block.rows():
        values = [clean_text(cells[c]) for c in columns]
        if described.setdefault(caseless(clean_id(cells[who])), values) != values:
            raise InputError(
                f"{table.at(place)}: the annotator {quoted(cells[who])} has another row above that "
                "differs. Keep one row for each."
            )
    rows = [described.get(caseless(name)) for name in annotator.names]
    if not any(rows):
        raise InputError(
            f"{path}: its column {quoted(table.columns[who])} holds none of the annotators, "
            f"{listing(annotator.names, 5)}. Put their ids in a column named annotator."
        )
    if missing := [name for name, row in zip(annotator.names, rows, strict=True) if row is None]:
        ratings.log.warnings.append(
            f'{path.name} has no row for {listing(missing, 5)}, who go to the group "(blank)". '
            "Add them, spelled as in the ratings."
        )
    attributes = {}
    for index, name in enumerate(wanted):
        values = [row[index] if row else "" for row in rows]
        code = {value: number for number, value in enumerate(sorted(set(values) - {""}))}
        codes = np.array([*(code.get(value, -1) for value in values), -1])
        attributes[name] = Coded(codes[annotator.codes], list(code))
    return attributes


def without_small_groups(name: str, column: Coded, annotator: Coded) -> Coded:
    """The annotators' groups, with those of under `LEAST_IN_GROUP` people merged into one.

    The figures of so few people can be matched with their own rows elsewhere, which would disclose
    who has the attribute. If the merged group is still too small, the next smallest joins it.
    """
    if name == "annotator" or not annotator.names:  # the groups are no attribute, or name nobody
        return column
    titles = [*column.names, BLANK_GROUP]
    codes = column.codes % len(titles)
    members = [
        set(np.unique(annotator.codes[codes == code]).tolist()) for code in range(len(titles))
    ]
    merged: list[int] = []
    people: set[int] = set()
    for code in sorted(np.unique(codes).tolist(), key=lambda code: len(members[code])):
        if len(members[code]) < LEAST_IN_GROUP or 0 < len(people) < LEAST_IN_GROUP:
            merged.append(code)
            people |= members[code]
    if not merged:
        return column
    kept = [code for code in range(len(column.names)) if code not in merged]
    new_code = np.full(len(titles), -1)
    new_code[kept], new_code[merged] = np.arange(len(kept)), len(kept)
    return Coded(new_code[codes], [*(titles[code] for code in kept), MERGED_GROUP])
