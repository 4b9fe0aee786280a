"""Judges' plain answers, by row and by item."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dissensus.core.errors import InputError, counted, listing, quoted
from dissensus.core.items import Ratings, count_levels
from dissensus.core.scale import Scale, caseless
from dissensus.judges.answer_cells import BLANK, OFF_SCALE, AnswerReader
from dissensus.judges.join.joined import Joined
from dissensus.judges.other_tables import check_filtered
from dissensus.reading.assemble.attributes import BLANK_GROUP
from dissensus.reading.assemble.votes import SECOND, VOTES, named_winners_as_sides, votes_of_levels
from dissensus.reading.formats.blocks import Cells
from dissensus.reading.formats.table import Table, clean_id
from dissensus.reading.settings import Reading

_OWN_SCALE = 0.05  # of the answers; more numbers off the scale than this are no slips
_FAILURE_CODES = (-1, -9, -99, -999)


class JudgeAnswers(NamedTuple):
    """One system's answer for each of some items."""

    level: np.ndarray  # an index on the scale, BLANK or OFF_SCALE
    position: np.ndarray  # the same before rounding, as the mean of its samples; or NaN


def system_columns(
    table: Table, names: Sequence[str], ratings: Ratings, reading: Reading
) -> dict[str, int]:
    """Each system's column. One that was read as an annotator too would be judged by itself."""
    columns = {name: table.find(name, "--answer") for name in names}
    people = set(map(caseless, ratings.annotator.names)) - set(
        map(caseless, reading.exclude_annotators)
    )
    for name, column in columns.items():
        if caseless(table.columns[column]) in people:
            raise InputError(
                f"{quoted(name)} is among the ratings' annotators too, so it would be scored "
                "against itself. Leave it out of them with --exclude-annotators."
            )
    return columns


def commonest(texts: Counter[str]) -> str:
    """The five commonest texts, for a message."""
    return listing([text for text, _ in texts.most_common()], 5)


def over_samples(answers: JudgeAnswers, item: np.ndarray, items: int, scale: Scale) -> JudgeAnswers:
    """Each item's commonest answer among its rows, whatever their order.

    On a scale a tie goes to the level that is nearest to their mean, and otherwise to the first.
    """
    valid = answers.level >= 0
    counts = count_levels(item[valid], answers.level[valid], items, len(scale))
    samples = counts.sum(1)
    position = np.bincount(item[valid], answers.position[valid], items) / np.where(
        samples, samples, np.nan
    )
    distance = np.abs(np.arange(len(scale)) - np.nan_to_num(position)[:, None]) * scale.ordered
    level = (counts - distance / len(scale)).argmax(1)
    has_stray = np.bincount(item, answers.level == OFF_SCALE, items) > 0
    return JudgeAnswers(np.where(samples, level, np.where(has_stray, OFF_SCALE, BLANK)), position)


class ParsedColumn(NamedTuple):
    """One system's answer in each of some rows."""

    answers: JudgeAnswers
    numbers: np.ndarray  # as they were written, or NaN
    strays: Counter[str]  # how often each text that is off the scale occurs
    own_scale: tuple[float, float] | None  # its ends, if it is not the ratings' scale


def parse_answers(
    joined: Joined,
    column: int,
    reading: Reading,
    scale: Scale,
    rows: np.ndarray | slice = slice(None),
) -> ParsedColumn:
    """The answers in some rows of a column. `scale` is the one that the ratings were read on.

    Numbers on another scale are stretched over this one, which keeps their order and no more. Votes
    between two systems are given for the order that the pair has in its subject's first row.
    """
    table = joined.table
    cells = table.block.cells[column].take(rows)
    if joined.pair:
        cells = named_winners_as_sides(
            cells, *(table.block.cells[c].take(rows) for c in joined.pair)
        )
    codes, texts = cells.distinct()
    parsed = list(map(AnswerReader(reading, scale), texts))
    level, position, numbers = map(np.array, zip(*parsed, strict=True))
    numbers = np.where((level == OFF_SCALE) & _is_failure_code(numbers), np.nan, numbers)
    uses, own_scale = np.bincount(codes), None
    if joined.ratings.items.scale is VOTES:
        by_word = np.array([answer.level for answer in map(AnswerReader(Reading(), VOTES), texts)])
        level = np.where(
            level >= 0,
            votes_of_levels(scale)[np.maximum(level, 0)],
            np.where(level == BLANK, BLANK, by_word),
        )
        position = np.where(level >= 0, level, np.nan)
    elif scale.ordered and _is_other_scale(level, numbers, uses):
        own_scale = float(np.nanmin(numbers)), float(np.nanmax(numbers))
        position = np.interp(numbers, own_scale, [0, len(scale) - 1])
        level = np.where(
            np.isnan(numbers),
            np.where(level == BLANK, BLANK, OFF_SCALE),
            np.nan_to_num(position + 0.5),
        ).astype(int)
    strays = Counter({texts[k].strip(): int(uses[k]) for k in np.flatnonzero(level == OFF_SCALE)})
    if not (level >= 0).any():
        raise InputError(
            f"{table.name}: no answer in {quoted(table.columns[column])} is on the scale {scale}; "
            "it holds "
            f"{commonest(strays) or 'none'}. Write them as the ratings are, or give the scale with "
            "--scale."
        )
    level, position = level[codes], position[codes]
    is_turned = joined.is_turned[rows] & (level >= 0)
    level[is_turned], position[is_turned] = SECOND - level[is_turned], SECOND - position[is_turned]
    return ParsedColumn(JudgeAnswers(level, position), numbers[codes], strays, own_scale)


def _is_failure_code(numbers: np.ndarray) -> np.ndarray:
    """Whether each number stands for a failed call, as -1 does among scores from 0 up."""
    is_code = np.isin(numbers, _FAILURE_CODES)
    scores = set(numbers[~is_code & ~np.isnan(numbers)].tolist())
    return is_code & (min(scores, default=0) >= 0 and not scores <= {0, 1})


def _is_other_scale(level: np.ndarray, numbers: np.ndarray, uses: np.ndarray) -> bool:
    """Whether several different numbers lie off the scale, in more answers than slips explain."""
    is_outside = (level == OFF_SCALE) & ~np.isnan(numbers)
    is_common = uses[is_outside].sum() > _OWN_SCALE * uses[level != BLANK].sum()
    return bool(is_common and len(set(numbers[is_outside])) > 1)


class RatedAnswers(NamedTuple):
    """A table's answers for the rated items."""

    systems: dict[str, JudgeAnswers]
    own_scales: dict[str, tuple[float, float]]  # of the systems that answer on another scale
    warnings: list[str]


def rated_answers(
    joined: Joined, columns: dict[str, int], reading: Reading, scale: Scale
) -> RatedAnswers:
    """The named systems' answers for the rated items. `scale` is as for `parse_answers`."""
    items, rows, matched = joined.ratings.items, joined.rated_rows, joined.matched
    subjects, subject = np.unique(joined.every.subject[rows], return_inverse=True)
    of_item = np.searchsorted(subjects, joined.subject)
    result, differs = RatedAnswers({}, {}, []), np.zeros(len(subjects), bool)
    for name, column in columns.items():
        parsed = parse_answers(joined, column, reading, scale, rows)
        level, position = over_samples(parsed.answers, subject, len(subjects), items.scale)
        given = parsed.answers.level
        differs[subject[(given != BLANK) & (given != level[subject])]] = True
        answers = JudgeAnswers(
            np.where(matched, level[of_item], BLANK), np.where(matched, position[of_item], np.nan)
        )
        result.systems[name] = answers
        if parsed.own_scale:
            result.own_scales[name] = parsed.own_scale
        if blank := (answers.level[matched] == BLANK).sum():
            result.warnings.append(
                f"{quoted(name)} left {counted(blank, 'item')} blank, which it is not scored on."
            )
        if off_scale := (answers.level == OFF_SCALE).sum():
            result.warnings.append(
                f"{quoted(name)} gave {counted(off_scale, 'answer')} off the scale "
                f"({commonest(parsed.strays)}), each scored as its item's worst level. If they "
                "are levels "
                "that nobody chose, give the full scale with --scale."
            )
    if differs.any():
        check_filtered(joined.table, reading)
        result.warnings.append(
            f"{joined.table.name}: {counted(differs.sum(), 'item')} had rows with different "
            "answers. The "
            "commonest counts."
        )
    if joined.unmatched:
        result.warnings.append(
            f"{joined.table.name} has no row for {counted(joined.unmatched, 'rated item')}."
        )
    result.warnings.extend(joined.warnings)
    return result


def group_codes(cells: Cells) -> tuple[np.ndarray, list[str]]:
    """Each row's group as a number, and the groups' names in order. Letter case is ignored."""
    codes, typed = cells.distinct()
    cleaned = [clean_id(text) or BLANK_GROUP for text in typed]
    spelling: dict[str, str] = {}
    for _, name in sorted(zip((-np.bincount(codes)).tolist(), cleaned, strict=True)):
        spelling.setdefault(caseless(name), name)
    titles = sorted(spelling.values())
    place_of = {caseless(name): place for place, name in enumerate(titles)}
    return np.array([place_of[caseless(name)] for name in cleaned])[codes], titles
