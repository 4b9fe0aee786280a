"""What an audit found and what to do about it, in sentences for the page and the terminal."""

import numpy as np
import pandas as pd

from dissensus.annotators.annotator_types import CARELESS
from dissensus.annotators.groups import Difference
from dissensus.annotators.result import AuditResult
from dissensus.annotators.summary_text import agreement_sentence
from dissensus.core.errors import counted, listing, quoted
from dissensus.render.text_tables import spanned
from dissensus.render.wording import paragraphs
from dissensus.stats.claims import Verdict

_NAMED = 5  # annotators in one sentence
_CLOSE_CALL = 0.8  # a class that is less likely than this


def changed_items(audit: AuditResult) -> pd.DataFrame:
    """The items whose consensus is not what the usual rule would give.

    That rule, whose result is in the column `usual`, is the majority for classes, and the mean
    rating at its nearest level on a scale.
    """
    table = audit.distinct_items
    usual = table["majority"] if audit.of_classes else _rounded_means(audit)
    return table.assign(usual=usual)[table["consensus"] != usual]


def _rounded_means(audit: AuditResult) -> pd.Series:
    """Each item's level that is nearest to its mean rating. A tie goes to the consensus."""
    table, scale = audit.distinct_items, audit.ratings.items.scale
    counts, values = audit.ratings.items.counts[table.index], np.array(scale.values)
    levels = np.array(scale.levels, object)
    distance = np.abs((counts @ values / counts.sum(1))[:, None] - values)
    is_consensus = table["consensus"].to_numpy(object)[:, None] == levels
    return pd.Series(levels[(distance - 1e-9 * is_consensus).argmin(1)], table.index)


def usual_rule(audit: AuditResult) -> str:
    """The name of the rule that `changed_items` goes by."""
    return "majority" if audit.of_classes else "rounded mean"


def first_steps(audit: AuditResult) -> list[str]:
    """What a lead should do, the most pressing first."""
    people, items = audit.annotator_table.sort_values("reliability"), audit.distinct_items
    steps = []
    if len(opposed := people[audit.habits.opposed[people.index]]):
        names = listing(opposed["annotator"], _NAMED)
        steps.append(f"Ask {names} which way round they read the scale.")
    if len(careless := people[people["habit"].isin(CARELESS)]):
        names = listing(careless["annotator"], _NAMED)
        steps.append(f"Read some ratings by {names}, who may be careless, or ask them.")
    if people["subset"].nunique() > 1:
        steps.append("Give the subsets of annotators some of the same items, to compare them.")
    if changed := len(changed_items(audit)):
        steps.append(f"Check the {counted(changed, 'item')} whose label the audit changed.")
    if audit.of_classes:
        unsettled = (items["confidence"] < _CLOSE_CALL).sum()
        reason = f"under {_CLOSE_CALL:.0%} sure"
    else:
        values = audit.ratings.items.scale.values
        width = (items["expected_high"] - items["expected_low"]).fillna(np.inf)
        unsettled = (width > np.ptp(values) / 2).sum()
        reason = "unsure by over half of the scale"
    if unsettled:
        steps.append(
            f"Collect more ratings, in the order of rate_again: the audit is {reason} of "
            f"{counted(unsettled, 'item')}."
        )
    finer = "" if audit.of_classes else ", or expected_rating where a finer figure serves"
    return [*steps, f"Take consensus in items.csv as the label{finer}."]


def findings(audit: AuditResult) -> list[str]:
    """How far the annotators agree, what the consensus is worth, and who stands out."""
    changed, items = len(changed_items(audit)), counted(len(audit.distinct_items), "item")
    return [
        agreement_sentence(audit.summary),
        f"The consensus differs from the {usual_rule(audit)} on {changed:,} of {items}.",
        _confidence(audit),
        *_people(audit.annotator_table),
        *map(difference_sentence, audit.differences),
    ]


def _confidence(audit: AuditResult) -> str:
    mean = audit.distinct_items["confidence"].mean()
    if audit.gold_items:
        return (
            f"Its mean confidence is {mean:.1%}, set so that it matches the share that is right on "
            f"{audit.gold_items:,} gold labels."
        )
    if audit.of_classes:
        return (
            f"Its mean confidence is {mean:.1%}. With no gold labels, that is the chance that the "
            "majority of three other annotators would agree."
        )
    return (
        f"On an average item, {mean:.0%} of the annotators would choose exactly the consensus "
        "level. "
        "The column confidence gives this share for each item."
    )


def _people(people: pd.DataFrame) -> list[str]:
    habits = people["habit"]
    if not len(people):
        return ["The file does not say who rated, so no annotator is judged."]
    if (habits == "too_few").all():
        return ["The annotators share too few items to tell their habits."]
    marks = f"Of {counted(len(people), 'annotator')}, none is shown to be careless."
    if careless := habits.isin(CARELESS).sum():
        marks = f"Of {counted(len(people), 'annotator')}, {careless:,} may be careless."
    if leaning := habits.isin(["higher", "lower"]).sum():
        marks += (
            f" The ratings of {leaning:,} lean higher or lower, which is a view, and no reason to "
            "drop anyone."
        )
    if too_few := (habits == "too_few").sum():
        marks += f" For {too_few:,} there are too few shared items to tell."
    ranked = people.dropna(subset="reliability").sort_values("reliability", kind="stable")
    if len(ranked) < 2:
        return [marks]
    lowest, highest = (
        f"{spanned(row['reliability'], form='.2f')} for {quoted(row['annotator'])}"
        for row in (ranked.iloc[0], ranked.iloc[-1])
    )
    return [
        marks,
        f"Reliability, where 0 is chance and 1 is full, runs from {lowest} to {highest}.",
    ]


def difference_sentence(difference: Difference) -> str:
    """Whether the two largest groups of a column differ."""
    by, first, second = map(quoted, (difference.by, difference.first, difference.second))
    if difference.verdict is None:
        return f"By {by}, {first} and {second} cannot be compared, as they share no item."
    outcome = difference.verdict.value
    if difference.verdict != Verdict.TOO_FEW:
        outcome += f", {spanned(*difference.gap, form='+.2f')}"
    return f"By {by}, the {difference.measure} of {first} against that of {second}: {outcome}."


def audit_text(audit: AuditResult) -> str:
    """The findings and the first steps, for a terminal."""
    steps = [f"{number}. {step}" for number, step in enumerate(first_steps(audit), 1)]
    return f"{paragraphs(findings(audit))}\n\nWhat to do first:\n{paragraphs(steps)}\n"
