"""Whether a judge can stand in for an annotator.

The alternative annotator test alone cannot say. It counts a tie as a win, so where most ratings
are alike a constant passes it, and it looks only at the items that a judge chose to answer.
"""

from enum import Enum
from typing import Any

import numpy as np

from dissensus.core.counts import distribution, pair_distance
from dissensus.core.items import Items, Ratings
from dissensus.evaluation.external import DRAWS, as_test, with_interval
from dissensus.metrics.alt_test import (
    BLANK,
    LEAST_ANNOTATORS,
    AltTest,
    alt_test,
    comparable,
    nearness,
)
from dissensus.metrics.bootstrap import Estimate, holm, resampled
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


def errors_of(items: Items, answers: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The error of the answer on each of these items. One that is no level counts as the worst."""
    errors, given = answer_errors(items, rows), answers[rows]
    return np.where(given >= 0, errors[np.arange(len(rows)), np.maximum(given, 0)], errors.max(1))


def _error_gap(items: Items, one: np.ndarray, other: np.ndarray, rows: np.ndarray) -> Estimate:
    """The mean error of the first answers less that of the others, on these items."""
    gap = errors_of(items, one, rows) - errors_of(items, other, rows)
    return resampled({"gap": [mean(gap)]}, [items.group_codes[rows]], DRAWS)["gap"]


def _against_fixed(items: Items, answers: np.ndarray, fixed: np.ndarray) -> Verdict:
    rows = np.flatnonzero(fixed != BLANK)
    gain = _error_gap(items, fixed, answers, rows)
    return verdict(*gain.interval, items=len(np.unique(items.group_codes[rows])))


def against_best(items: Items, ranked: dict[str, np.ndarray]) -> dict[str, dict[str, float | None]]:
    """Each later system's error less the first's, on the items that both answered.

    The first was chosen on these items, so Holm's adjustment is for every pair of systems.
    """
    (_, best), *others = ranked.items()
    shared = {name: np.flatnonzero((best != BLANK) & (given != BLANK)) for name, given in others}
    gaps = {n: _error_gap(items, given, best, shared[n]) for n, given in others if len(shared[n])}
    untested = np.ones(len(others) * (len(others) - 1) // 2)
    adjusted = holm(np.append([gap.p for gap in gaps.values()], untested))
    return {
        name: as_test(gap, p_holm)
        for (name, gap), p_holm in zip(gaps.items(), adjusted, strict=False)
    }


def pooled_lead(ratings: Ratings, answers: np.ndarray) -> dict[str, Any] | None:
    """How much more often the system is nearer to an item's other ratings than a rating is.

    It runs from -1 to 1, and pools all the ratings, so it needs no named or busy annotator.
    """
    usable = comparable(ratings, answers)
    if not usable.any():
        return None
    person, system = nearness(ratings, answers, usable)
    lead = (system > person).astype(float) - (system < person)
    groups = ratings.items.group_codes[ratings.item[usable]]
    return with_interval("lead", resampled({"lead": [mean(lead)]}, [groups], DRAWS)["lead"])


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
