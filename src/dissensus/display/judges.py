"""The ranked table of systems that give plain answers, and its verdicts."""

import textwrap
from typing import Any

from dissensus.core.errors import counted, listing
from dissensus.display.grids import Grid
from dissensus.display.numbers import ABSENT
from dissensus.evaluation.standing import Standing

_TITLES = {
    "accuracy": "Accuracy",
    "spearman": "Spearman",
    "weighted_kappa": "Kappa",
    "brier": "Brier",
}
_STANDS_IN = {True: "yes", False: "no", None: "cannot tell"}


def judges_text(result: dict[str, Any]) -> str:
    """The verdicts in sentences, then the table. `result` is what `score_answers` gives."""
    notes = (
        "A system stands in if it passes the alternative annotator test and is clearly nearer to "
        "the annotators than the best fixed answer. It passes if, with a head start of "
        f"{result['epsilon']:g}, it clearly beats half of the annotators at agreeing with the "
        "others. The held-out annotator is scored against one rating fewer. --json has every "
        "metric, with its interval."
    )
    verdicts = [textwrap.fill(line, 100) for line in _verdicts(result["systems"])]
    return "\n".join([*verdicts, "", _grid(result).text(), textwrap.fill(notes, 100)])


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
