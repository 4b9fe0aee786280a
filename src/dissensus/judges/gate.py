"""`--require`: conditions on a command's result, which set its exit status."""

import operator
import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import Any, NamedTuple

from dissensus.core.errors import InputError, counted, listing, quoted
from dissensus.core.scale import number

NOT_MET = 3  # the exit status
_COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
}
_CONDITION = re.compile(rf"(.+?)\s*({'|'.join(_COMPARISONS)})\s*([^<>=]+)")
_TRUTH = {"true": 1, "false": 0}


class Requirement(NamedTuple):
    """A dotted path into the JSON, a comparison and a number."""

    path: str
    comparison: str
    bound: float

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        """Read a condition such as flag.recall.low>=0.8."""
        parts = _CONDITION.fullmatch(text.strip())
        bound = _TRUTH.get(parts[3].lower(), number(parts[3])) if parts else None
        if not parts or bound is None:
            raise InputError(
                f"--require {quoted(text)} is not a path, a comparison and a number. Write it in "
                "quotes, as in 'flag.recall.low>=0.8'."
            )
        return cls(parts[1], parts[2], bound)


class Check(NamedTuple):
    """A requirement beside one of the figures that it names."""

    requirement: Requirement
    steps: tuple[str, ...]  # the figure's whole path
    value: float | None

    @property
    def figure(self) -> str:
        """The figure's whole path, with dots."""
        return ".".join(self.steps)

    def holds_for(self, value: float | None) -> bool:
        """Whether the requirement would hold at this value. None fails them all."""
        _, comparison, bound = self.requirement
        return value is not None and bool(_COMPARISONS[comparison](value, bound))

    def sentence(self) -> str:
        """Whether it is met, and by what value."""
        shown = "withheld or undefined" if self.value is None else f"{self.value:.4g}"
        outcome, (_, comparison, bound) = (
            "Met" if self.holds_for(self.value) else "Not met",
            self.requirement,
        )
        return f"{outcome}: {self.figure} is {shown}, and must be {comparison} {bound:g}."


def checks(requirements: Iterable[Requirement], result: dict[str, Any]) -> list[Check]:
    """Each requirement beside each of its figures in a command's JSON."""
    figures = defaultdict(list)
    for parts, value in _leaves(result, ()):
        for short in _spellings(parts):
            figures[short].append((tuple(part for part, _ in parts), value))
    found = []
    for requirement in requirements:
        if (path := requirement.path) not in figures:
            raise InputError(
                f"--require: the result has no number at {quoted(path)}. {_nearest(path, figures)}"
            )
        found += [Check(requirement, *figure) for figure in figures[path]]
    return found


def unmet(requirements: Iterable[Requirement], result: dict[str, Any]) -> list[str]:
    """A sentence for each figure that fails a requirement."""
    found = checks(requirements, result)
    lines = [check.sentence() for check in found if not check.holds_for(check.value)]
    return lines + list(missing_predictions(result, found).values())


def _nearest(path: str, known: Iterable[str]) -> str:
    """A sentence that offers the paths that are most like a wrong one."""
    nearest = get_close_matches(path, list(known), n=3, cutoff=0.3)
    return f"The nearest paths are {listing(nearest)}; --json shows them all."


def missing_predictions(result: dict[str, Any], found: list[Check]) -> dict[tuple[str, ...], str]:
    """By its path, a sentence for each count of rated items that the checked figures leave out.

    The items that a system skips are often those that it would get wrong. A condition on the count
    itself says how many may be missing.
    """
    lines, named = {}, {check.figure for check in found}
    for parts, count in _leaves(result, ()):
        steps = tuple(part for part, _ in parts)
        path, scope = ".".join(steps), ".".join(steps[:-1])
        if steps[-1] not in ("unmatched_items", "blank") or not count or path in named:
            continue
        if any(name.startswith(scope) and not name.endswith("stands_in") for name in named):
            lines[steps] = (
                f"Not met: there is no prediction for {counted(count, 'rated item')}. Add them, or "
                f"allow for them with --require {shlex.quote(f'{path}<={count}')}."
            )
    return lines


_Path = tuple[tuple[str, bool], ...]  # each part, and whether it may be left out


def _leaves(node: Any, path: _Path) -> Iterator[tuple[_Path, Any]]:
    """Every number with its path. A list of rows is keyed by each row's group and quantity."""
    if isinstance(node, dict):
        in_questions = bool(path) and path[-1][0] == "questions"
        for key, inner in node.items():
            is_optional = in_questions or key in ("questions", "metrics", "estimates")
            yield from _leaves(inner, (*path, (key, is_optional)))
    elif isinstance(node, list):
        for row in (row for row in node if isinstance(row, dict) and "quantity" in row):
            group = ((row["group"], True),) if row["group"] else ()
            against = ((row["against"], True),) if "against" in row else ()
            yield from _leaves(row, (*path, *group, *against, (row["quantity"], False)))
    elif not isinstance(node, str):
        yield path, node


def _spellings(path: _Path) -> set[str]:
    """The path with and without each part that may be left out."""
    spellings = {""}
    for part, is_optional in path:
        longer = {f"{start}.{part}" for start in spellings}
        spellings = spellings | longer if is_optional else longer
    return {spelling[1:] for spelling in spellings}
