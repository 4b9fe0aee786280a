"""The column names that `predict` writes and `score` reads."""

from collections.abc import Iterable

LEVEL_PREFIX = "p_"
POSITIVE = "positive_probability"  # not p_positive: a level may be called "positive"
SEEN = "seen_in"
FLAG, REVIEW, DECISION = "flag", "review", "decision"
REASON = "review_reason"
SPOT_CHECK, UNSURE = "spot_check", "unsure"  # two of the reasons
PROMISE = "promise"  # as in "error<=0.05 and recall>=0.9"
NAMES = (
    POSITIVE,
    SEEN,
    "expected_rating",
    "likeliest",
    FLAG,
    REVIEW,
    REASON,
    DECISION,
    PROMISE,
    "disagreement",
)


def is_predicted(column: object, questions: Iterable[str]) -> bool:
    """Whether `predict` writes a column of this name, for one of these questions."""
    names = {str(column).removeprefix(f"{question}_") for question in questions}
    return any(name.startswith(LEVEL_PREFIX) or name in NAMES for name in names)
