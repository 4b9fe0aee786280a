"""From answers as typed to levels of a scale."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

import numpy as np

from dissensus.core.errors import InputError, listing, quoted, suggestion
from dissensus.core.items import ReadingLog
from dissensus.core.scale import Level, Scale, canonical, clashing_codes
from dissensus.reading.assemble.collect import RawAnswers
from dissensus.reading.assemble.scales import Fault, binned, infer_scale
from dissensus.reading.formats import cells
from dissensus.reading.formats.table import clean_id, clean_text
from dissensus.reading.settings import Reading

DROPPED = -1
_FEW_EMPTY = 0.02  # so many empty cells of classes are slips, and are dropped and counted
_NO_YES = Scale(("no", "yes"))
_NUMBERED = re.compile(r"([+-]?\d+)\s*[-–:=.()]\s*[^\W\d].*", re.DOTALL)  # 1 - Strongly disagree


def to_levels(answers: RawAnswers, reading: Reading, log: ReadingLog) -> tuple[Scale, np.ndarray]:
    """The scale, and each answer's index on it or DROPPED."""
    live = not_excluded(answers, reading)
    log.drop("excluded annotator", int((~live).sum()))
    spellings = list(answers.spellings)
    uses = np.bincount(answers.answer[live], minlength=len(spellings))
    given = Scale(tuple(reading.scale), not reading.nominal) if reading.scale else None
    given = _NO_YES if reading.multi_label else None if reading.bins else given
    missing = reading.missing_answers
    meaning = _meaning(reading, given, cells.class_splitter(spellings))
    if reading.multi_label:
        _check_empty_cells(answers, spellings, uses, reading)
    numbers = any(not isinstance(meaning(text), str) for text in spellings)

    meant: dict[int, Level] = {}  # by spelling
    for code in np.flatnonzero(uses).tolist():
        value = meaning(spellings[code])
        listed = given is not None and given.index(value) is not None
        if value in missing or canonical(spellings[code]) in missing:
            log.drop(f"missing answer {quoted(value)}", uses[code])
        elif not listed and (value in cells.BLANKS or (value == "none" and numbers)):
            log.drop("blank rating", uses[code])
        else:
            meant[code] = value
    if not meant:
        raise InputError(
            f"{answers.name}: {listing(answers.rating_names, 3)} holds no rating that is not blank "
            "or left out. Name the right column with --rating."
        )

    def fault(value: Level, problem: str) -> InputError:
        codes = [code for code, level in meant.items() if level == value]
        first = int(np.flatnonzero(live & np.isin(answers.answer, codes))[0])
        typed = spellings[answers.answer[first]].strip()
        return InputError(f"{answers.at(first)}: the rating {quoted(typed)} {problem}")

    if reading.nominal and (codes := clashing_codes(spellings[code] for code in meant)):
        raise InputError(
            f"{answers.name}: the classes {listing(codes)} are one number, and would count as one. "
            "If they differ, put a letter before each code; if not, write them alike."
        )

    if reading.bins:
        scores = meant
        given, meant = binned(scores, reading, fault)
        answers.scores = {code: float(score) for code, score in scores.items()}
    counts: Counter[Level] = Counter()
    for code, value in meant.items():
        counts[value] += int(uses[code])
    _refuse_several(counts, given, fault, answers.shape == "long" and not reading.shape)
    if given:
        scale = given
    else:
        offered = map(meaning, [*answers.offered, *answers.gold_places])
        counts.update({value: 0 for value in offered if value not in missing})
        spelled = {
            value: clean_text(spellings[code])
            for code, value in sorted(
                meant.items(), key=lambda pair: (uses[pair[0]], spellings[pair[0]])
            )
        }
        scale = infer_scale(counts, spelled, answers, reading, fault)
    log.decisions.append(
        f"{'scale' if scale.ordered else 'unordered classes'}: {scale}"
        f"{'' if given else ' (inferred)'}"
    )

    index = np.full(len(spellings), DROPPED, np.int32)
    for code, value in meant.items():
        if (position := scale.index(value)) is None:
            raise fault(
                value,
                f"is not on the scale {scale}.\nCorrect it, give the full scale with --scale, "
                "or pass it as --missing if it is no rating.",
            )
        index[code] = position
    return scale, np.where(live, index[answers.answer], DROPPED)


def _check_empty_cells(
    answers: RawAnswers, spellings: list[str], uses: np.ndarray, reading: Reading
) -> None:
    """Ask what an empty cell of classes means, where there are enough to move a share."""
    empty = sum(int(n) for text, n in zip(spellings, uses, strict=True) if cells.is_blank(text))
    if not reading.empty_cells and answers.shape == "long" and empty > _FEW_EMPTY * uses.sum():
        raise InputError(
            f"{answers.name}: {empty:,} of the {uses.sum():,} cells in "
            f"{listing(answers.rating_names, 3)} "
            "are empty. If that means that no class applies, pass --empty-cells none; if nobody "
            "rated, "
            "pass --empty-cells unrated."
        )


def gold_levels(answers: RawAnswers, reading: Reading, scale: Scale) -> dict[str, int]:
    """The index on the scale of each spelling of a gold label."""
    meaning, levels = _meaning(reading, scale), {}
    for typed, place in answers.gold_places.items():
        if (index := scale.index(meaning(typed))) is not None:
            levels[typed] = index
        elif meaning(typed) not in reading.missing_answers:
            raise InputError(
                f"{place()}: the gold label {quoted(typed.strip())} is not on the scale {scale}. "
                "Correct it, or give the full scale with --scale."
            )
    return levels


def answer_levels(reading: Reading, scale: Scale) -> Callable[[str], tuple[bool, int | None]]:
    """Reads a system's answer as a rating: whether it is blank, and its index if it has one."""
    if reading.bins and not reading.scale:
        raise InputError("--bins needs the ends of --scale, so that the answers are cut alike.")
    meaning = _meaning(reading, scale)

    def level(text: str) -> tuple[bool, int | None]:
        value = meaning(text)
        if reading.bins and not isinstance(value, str):
            try:
                value = binned({0: value}, reading, lambda *_: InputError())[1][0]
            except InputError:
                return False, None
        index = scale.index(value)
        return index is None and value in cells.BLANKS | reading.missing_answers, index

    return level


def not_excluded(answers: RawAnswers, reading: Reading) -> np.ndarray:
    """Whether each answer is by an annotator who counts."""
    if not reading.exclude_annotators:
        return np.ones(len(answers.answer), bool)
    people = answers.annotators
    codes: list[int] = []
    for entry in reading.exclude_annotators:
        for name in [entry] if entry in people.names else map(clean_id, entry.split(",")):
            if name not in people.names:
                remedy = suggestion(name, people.names) if people.names else "Pass --annotator too."
                raise InputError(
                    f"{answers.name} has no annotator {quoted(name)} to exclude. {remedy}"
                )
            codes.append(people.names.index(name))
    return ~np.isin(people.codes, codes)


def _meaning(
    reading: Reading,
    given: Scale | None,
    classes_in: Callable[[str], Iterable[str]] = cells.answers,
) -> Callable[[str], Level]:
    """A function from an answer as typed to its level's canonical form. It may be off the scale."""
    recode = {canonical(old): canonical(new) for old, new in reading.recode.items()}
    missing = reading.missing_answers

    def meaning(text: str) -> Level:
        value = recode.get(canonical(text), canonical(text))
        if reading.empty_cells == "none" and value in cells.BLANKS:
            return _NO_YES.levels[0]
        if reading.multi_label and value not in cells.BLANKS | missing:
            chosen = (recode.get(part, part) for part in map(canonical, classes_in(text)))
            return _NO_YES.levels[canonical(reading.asked or "") in chosen]
        if not isinstance(value, str) or (given and given.index(value) is not None):
            return value
        inner = cells.structure(text)
        if isinstance(inner, list) and len(inner) <= 1:
            return meaning(inner[0]) if inner else ""
        numbered = None if reading.nominal and not given else _NUMBERED.fullmatch(value)
        return int(numbered[1]) if numbered else value

    return meaning


def _refuse_several(
    counts: Counter[Level], given: Scale | None, fault: Fault, may_be_list: bool
) -> None:
    singles = set(map(canonical, given.levels)) if given else set(counts)
    split = {
        value: set(map(canonical, cells.answers(value)))
        for value in counts
        if isinstance(value, str) and not (given and value in singles)
    }
    uses = Counter(part for parts in split.values() for part in parts)
    for value, parts in split.items():
        recurring = all(uses[part] > 1 for part in parts)
        if len(parts) > 1 and (parts & singles or recurring or cells.structure(value)):
            raise fault(
                value,
                "holds several answers in one cell. Pass --multi-label to make each class a no/yes "
                "question, or leave such cells out with --missing; if it is one class, list it in "
                "--scale."
                + may_be_list
                * " If every cell lists an item's ratings, pass --shape list.",
            )
