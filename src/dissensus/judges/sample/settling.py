"""Why an estimate's gate failed, and the sample that would settle it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dissensus.core.errors import quoted
from dissensus.judges.estimate.advice import flag
from dissensus.judges.estimate.estimate_inputs import EstimateInputs
from dissensus.judges.estimate.grouping import Grouping
from dissensus.judges.estimate.result import (
    Condition,
    EstimateResult,
    GroupDifference,
    GroupEstimate,
)
from dissensus.judges.estimate.withholding import LEAST_RATED
from dissensus.judges.gate import Check, Requirement, checks, missing_predictions
from dissensus.judges.sample.candidates import outlook_of
from dissensus.judges.sample.size import Aim
from dissensus.render.result import as_json

# The margin to aim at is this share of the estimate's distance from the bound, as more ratings will
# move the estimate; and it is between these shares of the margin so far.
_OF_DISTANCE, _LEAST_NARROWED, _MOST_NARROWED = 0.7, 0.7, 0.35
_MOST_EXPLAINED = 30  # figures that fail; the rest are only named
Figure = GroupEstimate | GroupDifference


def explain_gate(
    requirements: Sequence[Requirement], estimates: Sequence[tuple[EstimateResult, EstimateInputs]]
) -> None:
    """Fill in the `gate` of each question's result."""
    printed = as_json([result for result, _ in estimates])
    found = checks(requirements, printed)
    missing = missing_predictions(printed, found)
    for result, inputs in estimates:
        start = () if result.question is None else ("questions", result.question)
        figures: dict[tuple[str, ...], Figure] = {
            (*start, "estimates", *filter(None, [row.group]), row.quantity): row
            for row in result.rows
        }
        for gap in result.gaps:
            figures[*start, "differences", gap.group, gap.against, gap.quantity] = gap
        own = [check for check in found if check.steps[: len(start)] == start]
        failed = [check for check in own if not check.holds_for(check.value)][:_MOST_EXPLAINED]
        for check in own:
            figure = figures.get(check.steps[:-1]) if check in failed else None
            result.gate.append(_condition(check, figure, inputs))
        result.gate += [
            Condition(".".join(steps), "not_met", sentence, None)
            for steps, sentence in missing.items()
            if steps[: len(start)] == start
        ]


def _condition(check: Check, figure: Figure | None, inputs: EstimateInputs) -> Condition:
    """A check's outcome. `figure` is the row whose value or interval it failed on."""

    def outcome(name: Any, reason: str = "", command: str | None = None) -> Condition:
        return Condition(check.figure, name, f"{check.sentence()} {reason}".strip(), command)

    if check.holds_for(check.value):
        return outcome("met")
    if figure and figure.withheld:
        return outcome("withheld", figure.withheld)
    if not figure or check.steps[-1] not in ("low", "value", "high"):
        return outcome("not_met")
    if figure.value is None or figure.low is None or figure.high is None:
        return outcome("not_met")
    _, comparison, bound = check.requirement
    interval = f"Its interval runs from {figure.low:.3g} to {figure.high:.3g}"
    if comparison in ("==", "!="):
        return outcome("not_met")
    if not (check.holds_for(figure.low) or check.holds_for(figure.high)):
        name = quoted(figure.group) if figure.group else "the figure"
        side = "worse" if comparison.startswith(">") else "higher"
        return outcome(
            "shown_to_fail",
            f"{interval}, so {name} is shown to be {side} than the condition allows.",
        )
    command = _settling_command(
        figure, abs(figure.value - bound), (figure.high - figure.low) / 2, inputs
    )
    remedy = f"Draw more with `{command}`." if command else "All the items are rated, so add more."
    return outcome(
        "too_few_ratings", f"{interval}, so the ratings are too few to tell. {remedy}", command
    )


def _settling_command(
    figure: Figure, distance: float, so_far: float, inputs: EstimateInputs
) -> str | None:
    """The command that narrows a figure's interval, from its own groups; None if all are rated."""
    margin = float(
        np.clip(_OF_DISTANCE * distance, _MOST_NARROWED * so_far, _LEAST_NARROWED * so_far)
    )
    margin, population = float(f"{margin:.2g}"), inputs.population
    grouping = Grouping(inputs)
    design = grouping.design
    sizes = np.bincount(design.group)
    rated = np.bincount(design.group, design.is_rated).astype(int)
    against = [figure.against] if isinstance(figure, GroupDifference) else []
    names = [] if inputs.options.pair else [*filter(None, [figure.group]), *against]
    groups = np.array([population.groups.index(name) for name in names] or [0])
    if (rated == sizes)[groups].all():
        return None

    amount = [
        "--size",
        str(max(int(rated[groups].max() * ((so_far / margin) ** 2 - 1)), LEAST_RATED)),
    ]
    if figure.quantity == inputs.quantities[0].name == "mean":  # which --margin is about
        outlook = outlook_of(grouping, inputs.quantities[0])
        aim = Aim([outlook], (groups[:1], groups[1:]) if against else None)
        # It must be within reach with room to spare, as `sample` sees these groups alone.
        is_in_reach = aim.margins(sizes)[groups].max() < 0.9 * margin
        if is_in_reach and aim.margins(rated)[groups].max() > 1.1 * margin:
            amount = [
                *(word for name in against for word in flag("against", name)),
                "--margin",
                f"{margin:g}",
            ]
    only = {inputs.options.by: names if len(names) < len(population.groups) else []}
    return inputs.advice.command(*amount, only=only)
