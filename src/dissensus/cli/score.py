"""`dissensus score`."""

import json
import sys
from argparse import Namespace
from typing import Any

from dissensus.cli import sources
from dissensus.config.dataset import Reading
from dissensus.core.errors import counted, listing, quoted
from dissensus.display.grids import Grid
from dissensus.display.judges import judges_text
from dissensus.evaluation import external, judges
from dissensus.ratings.formats.opening import open_table
from dissensus.ratings.questions import by_question


def main(args: Namespace) -> int:
    """Print the metrics of a file of predictions, of two and their differences, or of answers."""
    judges.check_options(args.answer, args.epsilon, args.baseline, args.probability)
    questions, found = sources.only_dataset(args).questions(), {}
    tables = [open_table(path, Reading()) for path in (args.predictions, args.baseline) if path]
    for question, files in questions.items():
        ratings = files.read()
        if args.answer:
            result = judges.score_answers(
                files.dataset, ratings, tables[0], args.answer, args.epsilon
            )
            notes = ratings.log.decisions
        else:
            result, notes = external.score(files, ratings, tables, args.probability)
        found[question] = result
        notes = [f"\nQuestion: {quoted(question)}"] * bool(question) + notes
        notes += [f"ratings dropped: {n:,} ({why})" for why, n in result["dropped"].items()]
        notes += [f"positive levels: {listing(result['positive'])}"] if result["positive"] else []
        notes += [f"{each['file']}: matched by {each['matched_by']}" for each in _systems(result)]
        print(*notes, sep="\n", file=sys.stderr if args.json else sys.stdout)
        if not args.json:
            print(f"\n{(judges_text if args.answer else _table)(result)}", flush=True)
        for warning in result["warnings"]:
            print(f"Warning: {warning}", file=sys.stderr)
    if args.json:
        print(json.dumps(by_question(found), indent=1))
    return 0


def _systems(result: dict[str, Any]) -> list[dict[str, Any]]:
    return [result, *([result["baseline"]] if "baseline" in result else [])]


def _table(result: dict[str, Any]) -> str:
    def cell(entry: dict[str, Any] | None, key: str = "value", sign: str = "") -> str:
        if entry is None or entry[key] is None:
            return "-" if entry is None else "undefined"
        ends = [f"{entry[end]:{sign}.4f}" for end in ("low", "high") if entry[end] is not None]
        return f"{entry[key]:{sign}.4f} ({' to '.join(ends) or 'no interval'})"

    systems = _systems(result)
    header = ["Metric", *(system["file"] for system in systems)]
    header += ["Difference", "p", "Holm p"] if len(systems) > 1 else []
    rows = []
    reasons: dict[str, None] = {}
    for name in dict.fromkeys(name for system in systems for name in system["metrics"]):
        entries = [system["metrics"].get(name) for system in systems]
        reasons |= {
            f"{name} is undefined: {e['undefined']}.": None
            for e in entries
            if e and "undefined" in e
        }
        rows.append([name, *map(cell, entries)])
        if len(systems) > 1:
            test = result["difference"].get(name)
            rows[-1].append(cell(test, "delta", "+"))
            rows[-1] += [
                f"{test[key]:.3f}" if test and test[key] else "-" for key in ("p", "p_holm")
            ]
    caption = f"{counted(result['items'], 'item')}, with 95% bootstrap intervals"
    return "\n".join([Grid(caption, header, rows).text(), *reasons]).rstrip()
