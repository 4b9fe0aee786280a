"""`dissensus inspect`."""

import json
import sys
from argparse import Namespace

from dissensus.annotators.habits import HABITS
from dissensus.annotators.summary import Summary, summarise
from dissensus.cli import sources
from dissensus.core.errors import counted, listing, quoted
from dissensus.ratings.questions import by_question

_BAR = 40
_ANNOTATORS_SHOWN = 5


def main(args: Namespace) -> int:
    """Print how the ratings were read, and their summary."""
    summaries = {}
    for question, files in sources.only_dataset(args).questions().items():
        ratings = files.read()
        summary = summarise(ratings, files.dataset.positive_from)
        summaries[question] = summary.model_dump(mode="json")
        lines = [f"\nQuestion: {quoted(question)}"] * bool(question) + ratings.log.decisions
        print(*lines, sep="\n", file=sys.stderr if args.json else sys.stdout)
        if not args.json:
            print("", *overview(summary), *_details(summary), *warning_lines(summary), sep="\n")
    if args.json:
        print(json.dumps(by_question(summaries), indent=1))
    return 0


def overview(summary: Summary) -> list[str]:
    """The sizes, what was dropped, and the agreement."""
    per_item = summary.ratings_per_item
    by = f" by {counted(summary.annotators, 'annotator')}" if summary.annotators else ""
    dropped = "; ".join(f"{count:,} ({reason})" for reason, count in summary.dropped.items())
    lines = [
        f"{counted(summary.items, 'item')}, {counted(summary.ratings, 'rating')}{by}",
        f"ratings per item: {per_item.min} to {per_item.max}, median {per_item.median:g}",
        f"ratings dropped: {dropped or 'none'}",
    ]
    if summary.positive:
        lines.append(
            f"positive levels: {listing(summary.positive)} "
            f"({summary.positive_share:.0%} of ratings)"
        )
    if gold := summary.gold:
        right = gold.majority_accuracy
        match = "" if right is None else f"; the majority matches on {right:.0%}"
        lines.append(f"gold labels: {gold.items:,}, of which {gold.alone:,} have no rating{match}")
    alpha = "undefined" if summary.alpha is None else f"{summary.alpha:.3f}"
    alpha += (
        ", 95% interval {:.3f} to {:.3f}".format(*ends) if (ends := summary.alpha_interval) else ""
    )
    kind = "ordinal" if summary.ordered else "nominal"
    return [*lines, f"Krippendorff's alpha ({kind}): {alpha}"]


def warning_lines(summary: Summary) -> list[str]:
    """Each warning, after a blank line."""
    return [f"\nWarning: {warning}" for warning in summary.warnings]


def _details(summary: Summary) -> list[str]:
    levels = [listing([level]) for level in summary.scale]
    width, most = max(map(len, levels)), max(summary.level_counts)
    digits = len(f"{most:,}")
    lines = [""] + [
        f"  {level:>{width}}  {count:>{digits},}  {'#' * round(_BAR * count / most)}".rstrip()
        for level, count in zip(levels, summary.level_counts, strict=True)
    ]
    if summary.disputed:
        lines += ["", "Most disputed items, with their ratings:"]
    for item in summary.disputed:
        given = [f"{level} x{n}" for level, n in zip(levels, item.counts, strict=True) if n]
        lines.append(f"  {quoted(item.text, 70)}: {', '.join(given)}")
    return lines + habit_lines(summary)


def habit_lines(summary: Summary) -> list[str]:
    """How many annotators have each habit, and the busiest of those who are marked."""
    lines = ["", "Annotators (a lean is a point of view, not a fault):"] * bool(summary.habits)
    for habit, count in summary.habits.items():
        names = [marked.annotator for marked in summary.marked_annotators if marked.habit == habit]
        who = f": {listing(names, _ANNOTATORS_SHOWN)}" if names else ""
        lines.append(f"  {count:,} {habit} ({HABITS[habit]}){who}")
    return lines
