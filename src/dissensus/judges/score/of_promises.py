"""Whether a model's promises held on live items, by people's ratings of its spot checks."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from dissensus.core.counts import distribution, most_frequent, mostly_positive
from dissensus.core.items import Items, hashes64
from dissensus.core.prediction_columns import FLAG, PROMISE, REASON, SPOT_CHECK, UNSURE
from dissensus.judges.answer_cells import truth_value
from dissensus.judges.measurements import Measurement
from dissensus.judges.score.prediction_file import LIKELIEST, JoinedPredictions
from dissensus.stats.sequential import is_shown_above, lasting_bounds

_STATED = re.compile(r"(error|recall|precision)[<>]=(0\.\d+)")
_TOLERATED = 1.5  # times the promised rate of failures, which must be ruled out for "holds"
_WORDS = {
    "error": "that at most {share} of the decisions are wrong",
    "recall": "of a recall of {share}",
    "precision": "of a precision of {share}",
}


@dataclass(frozen=True)
class PromiseCheck:
    """What the checks say of one promise."""

    figure: str  # "error", "recall" or "precision"
    promised: float
    checks: int
    found: Measurement  # its ends hold however often one looks
    outcome: Literal["holds", "broken", "too_few"]

    def sentence(self) -> str:
        """The outcome, the evidence, and what to do."""
        promise = "promise " + _WORDS[self.figure].format(share=f"{100 * self.promised:g}%")
        found = f"On {self.checks:,} checks, the {self.figure} is {self.found.formatted('.1%')}."
        return {
            "holds": f"The {promise} holds so far. {found}",
            "too_few": f"There are too few checks yet to tell whether the {promise} holds."
            + f" {found}" * bool(self.checks),
            "broken": f"The {promise} is broken. {found} Stop acting on this model's decisions. "
            "Draw live items with `dissensus sample`, have them rated, and give the sheet to "
            "`dissensus train` beside the ratings so far. Then score the new model's days alone.",
        }[self.outcome]


@dataclass(frozen=True)
class LiveChecks:
    """The promises that a file states, and how they did."""

    promises: list[PromiseCheck]
    review: float | None  # the share of all rows, where only the reviewed ones were rated


def check_promises(
    file: JoinedPredictions, written: pd.DataFrame, items: Items, cut: int | None
) -> LiveChecks:
    """Check the promises that the file's last row states. `written` has the rated items."""
    table = file.joined.table
    if not {PROMISE, REASON} <= set(written) or not (
        (cut and FLAG in written) or LIKELIEST in written
    ):
        return LiveChecks([], None)
    stated, reasons = (table.block.cells[table.find(name, name)] for name in (PROMISE, REASON))
    latest = next(
        filter(None, map(_STATED.findall, stated.take(slice(None, None, -1)).distinct()[1])), []
    )
    in_file = pd.Series(reasons.tolist()).value_counts()
    written = written[
        items.rated[written.index] & (written[PROMISE].map(_STATED.findall).map(latest.__eq__))
    ]
    written = written.sort_values("row").drop_duplicates(
        "text"
    )  # a text's copies are drawn together

    # People also rate decisions that were complained of, so those count only in a fair sample.
    reason, rated = written[REASON].to_numpy(), written[REASON].value_counts()
    of_decided, of_checks = (
        rated.get(own, 0) / max(in_file.get(own, 0), 1) for own in ("", SPOT_CHECK)
    )
    is_by_spot_checks = of_checks > 2 * of_decided and (of_checks > 0.5 or not of_decided)
    is_checked = (reason == SPOT_CHECK) | ((reason == "") & (not is_by_spot_checks))
    # A flag's promise is about the unsure rows too, of which the same share must count.
    share = in_file.get(SPOT_CHECK, 0) / max(in_file.get(SPOT_CHECK, 0) + in_file.get("", 0), 1)
    is_drawn = hashes64(zip(written["text"])) / 2**64 < (share if is_by_spot_checks else 1)
    is_fair = is_checked | ((reason == UNSURE) & is_drawn)

    counts, groups = items.counts[written.index], items.group_codes[written.index]
    if cut and FLAG in written:
        is_flagged = written[FLAG].map(truth_value).eq(True).to_numpy()
        is_positive = mostly_positive(counts, cut)
        is_wrong = 1.0 * (is_flagged != is_positive)
        tried = {
            "error": is_checked,
            "recall": is_fair & is_positive,
            "precision": is_fair & is_flagged,
        }
    else:
        is_chosen = written[LIKELIEST].map(items.scale.index).to_numpy()[:, None] == np.arange(
            len(items.scale)
        )
        is_wrong, tried = (
            1 - (distribution(most_frequent(counts)) * is_chosen).sum(1),
            {"error": is_checked},
        )
    checks = [
        _check(figure, float(promised), is_wrong[tried[figure]], groups[tried[figure]])
        for figure, promised in latest
        if figure in tried
    ]
    only_reviewed = is_by_spot_checks or not of_decided
    return LiveChecks(checks, 1 - in_file.get("", 0) / len(reasons) if only_reviewed else None)


def _check(figure: str, promised: float, is_wrong: np.ndarray, groups: np.ndarray) -> PromiseCheck:
    """One promise, from whether each check failed. The checks of one group count as one."""
    rate = promised if figure == "error" else 1 - promised
    weight = 1 / np.bincount(groups)[groups] if len(groups) else np.zeros(0)
    errors, checks = weight @ is_wrong, weight.sum()
    ends = np.array([errors / checks if checks else np.nan, *lasting_bounds(errors, checks)])
    outcome: Literal["holds", "broken", "too_few"] = "too_few"
    if is_shown_above(is_wrong, weight, rate):
        outcome = "broken"
    elif ends[0] <= rate and ends[2] < _TOLERATED * rate:
        outcome = "holds"
    found = Measurement.of(*(ends if figure == "error" else 1 - ends[[0, 2, 1]]))
    return PromiseCheck(figure, promised, len(groups), found, outcome)
