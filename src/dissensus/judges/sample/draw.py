"""Drawing the items to rate, and dealing them to people."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dissensus.core.errors import InputError, listing
from dissensus.core.scale import caseless
from dissensus.judges.estimate.estimate import compared
from dissensus.judges.join.columns import part_cells
from dissensus.judges.join.copies import occurrence
from dissensus.judges.sample.candidates import Candidates
from dissensus.judges.sample.options import SampleOptions
from dissensus.judges.sample.result import SampleResult
from dissensus.judges.sample.sheet import SheetPlan, make_sheet
from dissensus.judges.sample.size import Aim

_TWICE = 0.1  # of each group's items go to a second person too, which shows how people lean


def draw_sample(
    candidates: Sequence[Candidates], plan: SheetPlan, options: SampleOptions
) -> SampleResult:
    """Draw at random among the items that are not rated yet. `candidates` are each question's."""
    first, rng = candidates[0], np.random.default_rng(options.seed)
    if any(len(own.rows) != len(first.rows) for own in candidates):
        raise InputError(
            f"{first.table.name} does not have the same items for each question. Draw a sheet for "
            "each, and name its question with --question."
        )
    against = options.columns.against
    aim = Aim(
        [outlook for own in candidates for outlook in own.outlooks],
        compared(against, first.groups) if against else None,
    )
    rated = np.bincount(first.group, first.is_rated).astype(int)
    wanted = _wanted(first, aim, rated, options)
    drawn = _drawn(first, wanted, options.columns.paired_by, rng)
    got = np.bincount(first.group[drawn], minlength=len(rated))

    warnings = list(dict.fromkeys(line for own in candidates for line in own.warnings))
    if options.size and len(short := np.flatnonzero(got < wanted)):
        where = f" in {listing([first.groups[k] for k in short], 8)}" if first.groups else ""
        warnings.append(
            f"Fewer than {options.size:,} items were left to rate{where}, so all of those were "
            "drawn."
        )
    item, person = _dealt(first.group[drawn], len(options.assign), rng)
    people = [options.assign[k] for k in person] if options.assign else [""] * len(item)
    sheet = make_sheet(first, drawn, item, people, plan)
    return SampleResult(
        sheet=sheet,
        size=len(drawn),
        shown=first.table.titles(plan.texts),
        levels=first.levels,
        expected_margin=float(aim.margins(rated + got).max()),
        knows_scale=first.knows_scale,
        against=against,
        rated=int(rated.sum()),
        drawn_again=int(np.isin(drawn, first.owed).sum()),
        lapsed_items=first.lapsed,
        groups=int(np.count_nonzero(got)) if first.groups else 0,
        warnings=warnings + plan.warnings(first.table),
    )


def _wanted(items: Candidates, aim: Aim, rated: np.ndarray, options: SampleOptions) -> np.ndarray:
    """How many items to draw from each group."""
    if not options.margin:
        return np.full(len(rated), options.size)
    if not items.knows_scale:
        raise InputError(
            "--margin is in the scale's own units, and the scale is unknown. Give it, as with "
            "--scale 1..5; for a share, pass --scale 0..1."
        )
    sizes = np.bincount(items.group)
    aim.check_reach(options.margin, sizes, items.groups)
    total = aim.rated_for(options.margin, rated, sizes)
    if options.columns.paired_by:
        total = np.where(
            (total > rated) | (aim.pairs is None), np.minimum(total.max(), sizes), total
        )
    wanted = np.maximum(total - rated, np.bincount(items.group[items.owed], minlength=len(rated)))
    known = set(map(caseless, items.annotators))
    if known and options.assign and known.isdisjoint(map(caseless, options.assign)):
        return np.full(len(rated), wanted.max())  # only what new people rate of both compares two
    return wanted


def _drawn(
    items: Candidates, wanted: np.ndarray, paired_by: str | None, rng: np.random.Generator
) -> np.ndarray:
    """The items, in the order of the draw.

    Those that an earlier draw is owed come first, as they make its sample whole again. Then come
    the prompts that were rated for another group.
    """
    unit = np.arange(len(items.rows))  # items of one group that share it are drawn together
    if paired_by:
        column = part_cells(items.table, items.table.find(paired_by, "--paired-by"))
        unit = column.take(items.rows).distinct()[0]
    units = unit.max() + 1
    turn = rng.permutation(units)
    turn[np.unique(unit[items.is_rated])] -= units
    key = turn[unit]
    key[items.owed] -= 2 * units
    free = np.flatnonzero(~items.is_rated)
    free = free[np.argsort(key[free], kind="stable")]
    group = items.group[free]
    if not paired_by:
        return free[occurrence(group) < wanted[group]]
    place = pd.Series(key[free]).groupby(group).rank(method="dense").to_numpy()
    return free[place <= wanted[group]]


def _dealt(
    group: np.ndarray, people: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The sheet's rows: each one's place among the drawn items, and its person.

    Each group's items go round the people in turn, so one person gets all the outputs for a prompt.
    """
    item, turn = np.arange(len(group)), occurrence(group)
    person = turn % max(people, 1)
    if people > 1:
        again = np.flatnonzero(turn < np.ceil(_TWICE * np.bincount(group)[group] - 1e-9))
        second = (turn[again] + 1 + turn[again] // people % (people - 1)) % people
        item, person = np.append(item, again), np.append(person, second)
    order = np.lexsort([rng.permutation(len(item)), person])
    return item[order], person[order]
