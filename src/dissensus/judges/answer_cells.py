"""What one of a judge's answers means, however the judge has written it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dissensus.core import escape
from dissensus.core.scale import Scale, caseless, number
from dissensus.reading.assemble.levels import answer_levels
from dissensus.reading.assemble.votes import VOTES, vote_of
from dissensus.reading.formats.json_values import embedded
from dissensus.reading.formats.nested import cell
from dissensus.reading.settings import Reading

BLANK, OFF_SCALE = -1, -2  # in place of an answer's level
_YES = {"true", "yes", "y", "1"}
_NO = {"false", "no", "n", "0"}
_WRAPPING = " \t\r\n*_`\"'[](){}.!"
_LABEL = re.compile(r"[^\W\d][\w *]{0,30}[:=]")  # as in "Final score:"
_OUT_OF = re.compile(r"(.+?) *(?:/|out of) *(\d+)", re.IGNORECASE)

_GRADES = dict.fromkeys(["c", "correct", "pass", "passed"], True)  # C and I are Inspect's
_GRADES |= dict.fromkeys(["i", "incorrect", "fail", "failed"], False)
_THOUGHTS = re.compile(r"</think(?:ing)?>", re.IGNORECASE)
# The ways in which a model is told to mark its verdict: anywhere, at the end, or at the start.
_VERDICT_WORDS = ("score", "rating", "verdict", "grade", "label", "result", "answer")
_MARK = rf"(?:\[RESULT\]|\b(?:{'|'.join(_VERDICT_WORDS)})[*\"']{{0,2}} ?[:=])[ *]*"
_VERDICT = re.compile(
    r"\[\[([^][]{1,40})\]\]|\\boxed\{([^{}]{1,40})\}|<(?:answer|score|rating|verdict)>([^<]{1,40})</"
    rf"|{_MARK}([^\n:]{{1,40}})[\s}}`]*$",
    re.IGNORECASE,
)
_OPENING = re.compile(rf"[\W_]*(?:\w+ )?{_MARK}(.{{1,40}}?)(?:\n|[.,;] | [-–—(]|$)", re.IGNORECASE)


class ParsedAnswer(NamedTuple):
    """A level's index, BLANK or OFF_SCALE; and the answer's place on the scale, or NaN."""

    level: int
    position: float  # the index, with a fraction for a number between two levels
    number: float = np.nan  # as it was written, on whatever scale


def truth_value(text: str) -> bool | None:
    """Whether a cell says yes or no, or None if it says neither."""
    word = caseless(text).removesuffix(".0")
    return True if word in _YES else False if word in _NO else None


def _side(word: str) -> bool | None:
    return _GRADES.get(caseless(word), truth_value(word))


def _verdicts(text: str) -> Iterator[str]:
    """What may be the verdict among a judge's reasons, the likeliest first."""
    record = embedded(text.strip("`").removeprefix("json"))
    if isinstance(record, dict):
        fields = {caseless(str(key)).removeprefix("final_"): own for key, own in record.items()}
        yield from (cell(fields[word]) for word in _VERDICT_WORDS if word in fields)
    for marked in list(_VERDICT.finditer(text))[-1:]:
        yield next(filter(None, marked.groups()))
    if opening := _OPENING.match(text):
        yield opening[1]


def has_verdict(text: str) -> bool:
    """Whether a text holds a marked verdict that is a number, as a judge's reasons often do."""
    return any(number(verdict.strip(_WRAPPING)) is not None for verdict in _verdicts(text))


class AnswerReader:
    """Reads answers as the ratings were read, and also as language models write them."""

    def __init__(self, reading: Reading, scale: Scale) -> None:
        self._scale, self._as_rating = scale, answer_levels(reading, scale)
        self._is_numeric = scale.ordered and not any(isinstance(k, str) for k in scale.levels)
        self._is_binned = bool(reading.bins)
        sides = [_side(str(level)) for level in scale.levels]
        self._level_of_truth = (
            {side: k for k, side in enumerate(sides)}
            if sides in ([True, False], [False, True])
            else {}
        )

    def __call__(self, typed: str) -> ParsedAnswer:
        """The answer in a cell. `**5**`, `Score: 5`, `5/5` and `Too long. [[5]]` all mean 5."""
        text = escape.from_spreadsheet(typed.strip())
        if self._as_rating(text)[0]:
            return ParsedAnswer(BLANK, np.nan)
        text = _THOUGHTS.split(text)[-1].strip()
        if text.lower().startswith("<think"):  # it was cut off before it came to an answer
            return ParsedAnswer(OFF_SCALE, np.nan)
        readings = map(self._plain_answer, _verdicts(text))
        whole = self._plain_answer(text)
        if whole.level != OFF_SCALE:
            return whole
        found = [answer for answer in readings if answer.level >= 0 or not np.isnan(answer.number)]
        return found[0] if found else whole

    def _plain_answer(self, text: str) -> ParsedAnswer:
        bare = self._unwrapped(text)
        out_of = _OUT_OF.fullmatch(bare)
        written = number(out_of[1] if out_of else bare)
        level = self._as_rating(text)[1]
        if level is None:
            level = self._as_rating(bare)[1]
        if level is None:
            level = self._level_of_truth.get(_side(bare))
        if level is None and self._scale == VOTES:
            level = vote_of(bare)
        parsed = self._between_levels(number(bare)) if level is None else ParsedAnswer(level, level)
        return parsed._replace(number=np.nan if written is None else written)

    def _unwrapped(self, text: str) -> str:
        text = text.strip(_WRAPPING.replace(".", "")).rstrip(_WRAPPING)
        if label := _LABEL.match(text):
            text = text[label.end() :].strip(_WRAPPING.replace(".", ""))
        out_of = _OUT_OF.fullmatch(text)
        # 3/10 is no 3 on a scale that ends at 5.
        if out_of and self._is_numeric and int(out_of[2]) == max(self._scale.values):
            return out_of[1].strip(_WRAPPING)
        return text

    def _between_levels(self, value: float | None) -> ParsedAnswer:
        """A number within the scale counts as its nearest level, and a half goes up."""
        values = np.array(self._scale.values)
        is_number = value is not None and self._is_numeric and not self._is_binned
        if not (is_number and values.min() <= value <= values.max()):
            return ParsedAnswer(OFF_SCALE, np.nan)
        order = np.argsort(values)
        position = float(np.interp(value or 0, values[order], order))
        return ParsedAnswer(int(position + 0.5), position)
