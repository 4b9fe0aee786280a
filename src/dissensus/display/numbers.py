"""How a metric's name and values are written."""

from typing import Any

import pandas as pd

from dissensus.metrics.measures import METRICS

ABSENT = "–"  # the metric does not apply


def heading(metric: str) -> str:
    """The metric's title, with an arrow to the better end."""
    return f"{METRICS[metric].title} {'↑' if METRICS[metric].higher_is_better else '↓'}"


def number(value: float, metric: str, sign: str = "") -> str:
    """A value at the metric's precision. A `sign` of + shows that of a positive value too."""
    digits = 4 if metric.startswith("brier_binary") else 3
    return "undefined" if pd.isna(value) else f"{value:{sign}.{digits}f}".replace("-", "−")


def interval(row: Any) -> str:
    """A row's `low` and `high`."""
    return f"{number(row.low, row.metric, '+')} to {number(row.high, row.metric, '+')}"


def spanned(value: float, low: float | None = None, high: float | None = None, *, form: str) -> str:
    """A value with its interval in brackets, if it has one. `form` is a format, such as ".2f"."""
    if pd.isna(value):
        return ABSENT
    ends = "" if pd.isna(low) else f" ({low:{form}} to {high:{form}})"
    return f"{value:{form}}{ends}".replace("-", "−")
