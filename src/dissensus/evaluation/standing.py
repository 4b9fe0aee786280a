"""Whether a judge can stand in for an annotator.

The alternative annotator test alone cannot say. It counts a tie as a win, so where most ratings
are alike a constant passes it, and it looks only at the items that a judge chose to answer.
"""

from enum import Enum

import numpy as np

from dissensus.core.counts import distribution, pair_distance
from dissensus.core.items import Items, Ratings
from dissensus.evaluation.external import DRAWS
from dissensus.metrics.alt_test import BLANK, LEAST_ANNOTATORS, AltTest, alt_test
from dissensus.metrics.bootstrap import resampled
from dissensus.metrics.claims import LEAST_ITEMS, Verdict, verdict
from dissensus.metrics.measures import mean

MOST_BLANK = 0.1  # of the items that a judge was given
_LEAST_UNANSWERED = 10  # for asking whether they are the hard ones


class Standing(Enum):
    """The outcome for one judge. The value gives the reason."""

    STANDS_IN = "passes the test, and is clearly better than the fixed answer"
    FAILS = "does not pass the test"
    SKIPS = f"skips over {MOST_BLANK:.0%} of the items, or the hard ones"
    NO_BETTER = "not clearly better than the fixed answer"
    FEW_ANNOTATORS = (
        f"the test needs {LEAST_ANNOTATORS} named annotators who each share {LEAST_ITEMS} items "
        "with the system and with other annotators"
    )
    FEW_GROUPS = f"the comparison with the fixed answer needs {LEAST_ITEMS} unrelated items"

    @property
    def stands_in(self) -> bool | None:
        """True or false; None where there are too few ratings to tell."""
        if self in (Standing.FEW_ANNOTATORS, Standing.FEW_GROUPS):
            return None
        return self == Standing.STANDS_IN


def answer_errors(items: Items, rows: np.ndarray) -> np.ndarray:
    """The error of each possible answer on these items, (rows, levels), as the test measures it.

    On a scale that is the squared distance from the mean rating, and for classes the share of
    annotators who answer otherwise.
    """
    p, values = distribution(items.counts[rows]), np.array(items.scale.values)
    return np.subtract.outer(p @ values, values) ** 2 if items.scale.ordered else 1 - p


def best_fixed_answer(items: Items, matched: np.ndarray) -> int:
    """The level with the least error on the matched items."""
    return int(answer_errors(items, matched).mean(0).argmin())


def passing_fixed_answer(ratings: Ratings, matched: np.ndarray, epsilon: float) -> int | None:
    """The best fixed answer or else the commonest rating, if it passes the published test."""
    commonest = int(ratings.items.counts[matched].sum(0).argmax())
    for level in dict.fromkeys([best_fixed_answer(ratings.items, matched), commonest]):
        if alt_test(ratings, np.where(matched, level, BLANK), epsilon).passes:
            return level
    return None


def judge_standing(items: Items, answers: np.ndarray, fixed: np.ndarray, test: AltTest) -> Standing:
    """Decide on one judge. `fixed` is the best fixed answer, given to every item that has a row."""
    if test.passes is None:
        return Standing.FEW_ANNOTATORS
    if not test.passes:
        return Standing.FAILS
    if skips_too_much(items, answers, fixed != BLANK):
        return Standing.SKIPS
    return {
        Verdict.ABOVE: Standing.STANDS_IN,
        Verdict.TOO_FEW: Standing.FEW_GROUPS,
    }.get(_against_fixed(items, answers, fixed), Standing.NO_BETTER)


def _against_fixed(items: Items, answers: np.ndarray, fixed: np.ndarray) -> Verdict:
    """Compare the fixed answer's error with the judge's. A blank counts as the worst level."""
    rows = np.flatnonzero(fixed != BLANK)
    errors, given, places = answer_errors(items, rows), answers[rows], np.arange(len(rows))
    own = np.where(given >= 0, errors[places, np.maximum(given, 0)], errors.max(1))
    groups = items.group_codes[rows]
    gain = resampled({"gain": [mean(errors[places, fixed[rows]] - own)]}, [groups], DRAWS)["gain"]
    return verdict(*gain.interval, items=len(np.unique(groups)))


def skips_too_much(items: Items, answers: np.ndarray, matched: np.ndarray) -> bool:
    """Whether a judge left many items blank, or has no answer where annotators disagree most.

    The second is a one-sided z test at 1%. It also covers rated items that have no row at all.
    """
    if (answers[matched] == BLANK).mean() > MOST_BLANK:
        return True
    disagreement = pair_distance(items.counts, ordered=items.scale.ordered)
    known = ~np.isnan(disagreement)
    skipped, answered = (
        disagreement[known & side] for side in (answers == BLANK, answers != BLANK)
    )
    if min(len(skipped), len(answered)) < _LEAST_UNANSWERED:
        return False
    error = disagreement[known].std() * np.sqrt(1 / len(skipped) + 1 / len(answered))
    return bool(skipped.mean() - answered.mean() > 2.33 * error)
