"""How `score` and `estimate` end: the text or the JSON, the warnings, and the exit status."""

import json
import sys
from argparse import Namespace
from typing import Any

from dissensus.evaluation.requirements import NOT_MET, Requirement, unmet
from dissensus.ratings.questions import by_question


def requirements(args: Namespace) -> list[Requirement]:
    """The conditions of --require. They are parsed first, so that a slip shows at once."""
    return [Requirement.parse(text) for text in args.require or []]


def note(args: Namespace, *lines: str) -> None:
    """Print lines that are no part of the result. With --json they go to standard error."""
    print(*lines, sep="\n", file=sys.stderr if args.json else sys.stdout, flush=True)


def show(args: Namespace, text: str, result: dict[str, Any], how_read: list[str]) -> None:
    """Print one question's answer, then how its files were read, then its warnings."""
    if not args.json:
        print(text)
    dropped = [f"ratings dropped: {count:,} ({why})" for why, count in result["dropped"].items()]
    note(args, *how_read, *dropped, "")
    for warning in result["warnings"]:
        print(f"Warning: {warning}", file=sys.stderr)


def finish(args: Namespace, results: dict[str, dict[str, Any]], required: list[Requirement]) -> int:
    """Print the JSON if it was asked for, and give the exit status."""
    whole = by_question(results)
    failures = unmet(required, whole)
    if args.json:
        print(json.dumps(whole, indent=1))
    for failure in failures:
        print(failure, file=sys.stderr)
    return NOT_MET if failures else 0
