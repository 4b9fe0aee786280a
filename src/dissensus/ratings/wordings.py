"""The common wordings of a scale, whose order is known."""

from collections.abc import Collection, Iterator
from itertools import product

_UNIPOLAR = (
    "no, yes",
    "no, maybe, yes",
    "false, true",
    "reject, accept",
    "left, right",
    "never, rarely, sometimes, often, always",
    "never, rarely, sometimes, usually, always",
    "never, rarely, sometimes, frequently, always",
    "never, rarely, sometimes, often, very often",
    "never, rarely, sometimes, very often, always",
    "never, rarely, occasionally, frequently, always",
    "never, seldom, sometimes, often, always",
    "never, rarely, sometimes, often, very often, always",
    "never, very rarely, rarely, occasionally, frequently, very frequently, always",
    "never, rarely, occasionally, sometimes, frequently, usually, always",
    "never, sometimes, about half the time, most of the time, always",
    "not at all, slightly, moderately, very, extremely",
    "not at all, slightly, somewhat, very, extremely",
    "not at all, a little, moderately, quite a bit, extremely",
    "poor, fair, good, very good, excellent",
    "very poor, poor, fair, good, very good",
    "very poor, poor, fair, good, excellent",
)
_POLES = (
    ("disagree", "agree"),
    ("dissatisfied", "satisfied"),
    ("unsatisfied", "satisfied"),
    ("unlikely", "likely"),
    ("unimportant", "important"),
    ("negative", "positive"),
)
_STRONG = ("strongly", "very", "extremely", "completely", "totally")
_DEGREES = ("", "{}|", "{}|somewhat", "{}||somewhat", "{}||slightly", "{}|moderately|slightly")


def known_scale(words: Collection[str]) -> tuple[str, ...] | None:
    """The shortest standard scale that has all these words, which are in lower case."""
    fitting = (scale for scale in _scales(words) if set(words) <= set(scale))
    return min(fitting, key=len, default=None)


def _scales(words: Collection[str]) -> Iterator[tuple[str, ...]]:
    for line, quality in product(_UNIPOLAR, ["", *(word.split()[-1] for word in words if word)]):
        yield tuple(f"{level} {quality}".strip() for level in line.split(", "))  # "very rude"
    for (low, high), strong, degrees in product(_POLES, _STRONG, _DEGREES):
        steps = degrees.format(strong).split("|")
        below = [f"{step} {low}".strip() for step in steps]
        above = [f"{step} {high}".strip() for step in reversed(steps)]
        yield *below, *above
        for middle in (
            "neutral",
            "undecided",
            f"neither {high} nor {low}",
            f"neither {low} nor {high}",
        ):
            yield *below, middle, *above
