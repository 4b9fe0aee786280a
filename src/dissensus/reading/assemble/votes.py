"""The usual words for a vote between two systems."""

import re
from collections.abc import Collection

import numpy as np

from dissensus.core.errors import InputError
from dissensus.core.scale import Scale, caseless
from dissensus.reading.formats.blocks import Cells

FIRST, TIE, SECOND = 0, 1, 2
VOTES = Scale(("first", "tie", "second"))
_PREFIX = r"(?:(?:model|system|response|output|answer|assistant|option)[ _]?)"
_WORDS = {
    TIE: re.compile(r"(tie|tied|draw|equal|same|both|neither|no preference)(\b|_).*|a ?= ?b"),
    FIRST: re.compile(rf"({_PREFIX}?a|{_PREFIX}1|first|left)( wins| is better)?|a ?>+ ?b|win"),
    SECOND: re.compile(
        rf"({_PREFIX}?b|{_PREFIX}2|second|right)( wins| is better)?|b ?>+ ?a|loss|lose"
    ),
}


def vote_of(word: object) -> int | None:
    """FIRST, TIE or SECOND for a word that plainly says so, and None for any other."""
    text = caseless(str(word))
    return next((vote for vote, pattern in _WORDS.items() if pattern.fullmatch(text)), None)


def named_winners_as_sides(votes: Cells, first: Cells, second: Cells) -> Cells:
    """Votes in which the name of one of their row's systems is replaced by that system's side."""
    codes, names = Cells.joined([votes, first, second]).map(caseless).distinct()
    vote, *systems = codes.reshape(3, -1)
    is_name = np.array([bool(name) and vote_of(name) is None for name in names])[vote]
    wins = [is_name & (vote == system) for system in systems]
    if not np.any(wins):
        return votes
    sides = Cells.joined([votes, Cells.of(map(str, VOTES.levels))])
    return sides.take(
        np.select(wins, [len(votes) + FIRST, len(votes) + SECOND], np.arange(len(votes)))
    )


def vote_scale(words: Collection[str]) -> tuple[str, ...] | None:
    """The words in order from the first's win to the second's, if all of them are votes.

    A and B alone may be any two classes or grades, so they need a tie beside them.
    """
    votes = [vote_of(word) for word in words]
    if None in votes or set(words) <= {"a", "b"}:
        return None
    return tuple(word for _, word in sorted(zip(votes, words, strict=True)))


def votes_of_levels(scale: Scale) -> np.ndarray:
    """Which system each level is a vote for: by its word, and else by its side of the scale."""
    named = [vote_of(level) for level in scale.levels]
    others = [place for place, vote in enumerate(named) if vote != TIE]
    is_named = all(named[place] is not None for place in others)
    if not (is_named or scale.ordered):
        raise InputError(
            f"--pair: the order of the votes {scale} is unknown. Give them with --scale, from the "
            "first's win to the second's, as in first,tie,second."
        )
    votes = np.full(len(scale), TIE)
    by_side = TIE + np.sign(np.arange(len(others)) - (len(others) - 1) / 2)
    votes[others] = [named[place] for place in others] if is_named else by_side
    return votes
