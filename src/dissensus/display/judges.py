"""The ranked table of systems that give plain answers, and its verdicts."""

import textwrap
from typing import Any

from dissensus.core.errors import counted, listing, quoted
from dissensus.display.grids import Grid
from dissensus.display.numbers import ABSENT, spanned
from dissensus.evaluation.standing import Standing

_TITLES = {
    "accuracy": "Accuracy",
    "spearman": "Spearman",
    "weighted_kappa": "Kappa",
    "brier": "Brier",
}
_STANDS_IN = {True: "yes", False: "no", None: "cannot tell"}
_LEVELS_SHOWN, _SLICES_SHOWN = 12, 30


def judges_text(result: dict[str, Any]) -> str:
    """The verdicts in sentences, then the tables. `result` is what `score_answers` gives."""
    notes = (
        "A system stands in if it passes the alternative annotator test and is clearly nearer to "
        "the annotators than the best fixed answer. Its winning rate is the share of annotators "
        f"whom it clearly beats, with a head start of {result['epsilon']:g}, at agreeing with the "
        "others; it passes at 0.5. Its lean is its answer less the people's mean, in levels. Its "
        "lead is how much more often it is nearer to an item's other ratings than a rating is, "
        "from -1 to 1. The held-out annotator is scored against one rating fewer. --json has "
        "every metric, with its interval."
    )
    best_name, best = next(iter(result["systems"].items()))
    lines = [*_verdicts(result["systems"]), *_on_the_best(best_name, best, result["against_best"])]
    grids = [_grid(result), _bias_grid(result["systems"])]
    if len(result["scale"]) <= _LEVELS_SHOWN:
        grids.append(_confusion_grid(best_name, best["confusion"]))
    grids += [
        _slices_grid(name, system)
        for name, system in result["systems"].items()
        if system.get("slices")
    ]
    paragraphs = [*(textwrap.fill(line, 100) for line in lines), ""]
    return "\n".join([*paragraphs, *(grid.text() for grid in grids), textwrap.fill(notes, 100), ""])


def _interval(entry: dict[str, Any] | None, form: str = "+.2f") -> str:
    return spanned(entry["value"], entry["low"], entry["high"], form=form) if entry else ABSENT


def _on_the_best(name: str, best: dict[str, Any], others: dict[str, Any]) -> list[str]:
    """What can be said of the first system where the test cannot tell, and of its rivals."""
    lines = []
    if best["stands_in"] is None and best["pooled_lead"]:
        lines.append(
            f"With all the ratings pooled, the lead of {quoted(name)} over one rating is "
            f"{_interval(best['pooled_lead'])}; at 0 it would be as near as a person."
        )
    if close := [other for other, test in others.items() if (test["p_holm"] or 1) > 0.05]:
        lines.append(
            f"Not shown to differ from {quoted(name)} in their error: {listing(close, 50)}."
        )
    return lines


def _bias_grid(systems: dict[str, Any]) -> Grid:
    rows = [
        [
            name,
            _interval(system["lean"]),
            _interval(system["pooled_lead"]),
            _interval(system["metrics"]["weighted_kappa"], ".2f"),
        ]
        for name, system in systems.items()
    ]
    return Grid("With 95% intervals", ["System", "Lean", "Lead", "Kappa"], rows)


def _confusion_grid(name: str, confusion: dict[str, dict[str, int]]) -> Grid:
    rows = [
        [level, *(f"{count:,}" for count in counts.values())] for level, counts in confusion.items()
    ]
    caption = f"Items by the people's level (rows) and the answer of {quoted(name)} (columns)"
    return Grid(caption, ["People", *next(iter(confusion.values()))], rows)


def _slices_grid(name: str, system: dict[str, Any]) -> Grid:
    slices = sorted(system["slices"].items(), key=lambda pair: -(pair[1]["people"] or 0))
    rows = [
        [
            value,
            f"{part['items']:,}",
            *(spanned(part[side], form=".2f") for side in ("people", "system")),
            _interval(part["lean"]),
        ]
        for value, part in slices[:_SLICES_SHOWN]
    ]
    caption = f"{quoted(name)} on {len(rows)} of {counted(len(slices), 'slice')}"
    if system["slice_order"] is not None:
        caption += f". Its order and the people's have a Spearman of {system['slice_order']:.2f}"
    return Grid(caption, ["Slice", "Items", "People", "System", "Lean"], rows)


def _verdicts(systems: dict[str, Any]) -> list[str]:
    lines = []
    for standing in Standing:
        if names := [
            name for name, system in systems.items() if system["reason"] == standing.value
        ]:
            lead = {
                True: "Can stand in for one annotator on items like these",
                False: f"Not shown to be able to stand in ({standing.value})",
                None: f"Too few to tell ({standing.value})",
            }[standing.stands_in]
            lines.append(f"{lead}: {listing(names, 50)}.")
    return lines


def _grid(result: dict[str, Any]) -> Grid:
    fixed, person = result["fixed_answer"], result["held_out_annotator"]
    shown = [name for name in _TITLES if name in fixed["metrics"]]

    def cell(value: float | None, digits: int = 3) -> str:
        return ABSENT if value is None else f"{round(value, digits) + 0:.{digits}f}"

    named = [*result["systems"].items(), (f"(always {listing([fixed['answer']])})", fixed)]
    rows = [
        [
            *(name, _STANDS_IN[system["stands_in"]], system["verdict"]),
            *(cell(system["winning_rate"], 2), cell(system["advantage"], 2)),
            *(cell(system["metrics"][metric]["value"]) for metric in shown),
            cell(system["calibrated"]["brier"]["value"]),
            *(f"{system[count]:,}" for count in ("blank", "off_scale")),
        ]
        for name, system in named
    ]
    if person:
        own = [cell(person["metrics"][metric]["value"]) for metric in shown]
        rows.append(["(a held-out annotator)", *[ABSENT] * 4, *own, *[ABSENT] * 3])
    header = ["System", "Stands in", "Test", "Winning rate", "Advantage"]
    header += [*(_TITLES[metric] for metric in shown), "Brier, calibrated", "Blank", "Off scale"]
    return Grid(f"{counted(result['items'], 'item')}, the best system first", header, rows, names=3)
