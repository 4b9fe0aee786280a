"""The column names that `predict` writes and `score` reads."""

LEVEL_PREFIX = "p_"
POSITIVE = "positive_probability"  # not p_positive: a level may be called "positive"
SEEN = "seen_in"
