"""An estimate of what people would say of all the items, in sentences and tables."""

import textwrap
from collections import defaultdict
from statistics import median
from typing import Any

from dissensus.core.errors import counted, listing, quoted
from dissensus.display.grids import Grid
from dissensus.display.numbers import ABSENT, spanned

Row = dict[str, Any]  # of the JSON's `estimates` or `differences`

_LITTLE_WORTH = 1.15  # ratings; a judge that makes one worth less saves next to no work
_GROUPS_SHOWN = 30
_TITLES = {
    "mean": "mean rating",
    "positive": "share of positive ratings",
    "win_rate": "win rate",
}


def title(quantity: str) -> str:
    """What a sentence calls a quantity."""
    return _TITLES.get(quantity) or f"share of {quoted(quantity.removeprefix('share:'))}"


def by_quantity(rows: list[Row]) -> dict[str, list[Row]]:
    """The rows of each quantity, the highest value first."""
    parts = defaultdict(list)
    for row in rows:
        parts[row["quantity"]].append(row)
    return {
        quantity: sorted(part, key=lambda row: (row["value"] is None, -(row["value"] or 0)))
        for quantity, part in parts.items()
    }


def estimates_text(result: dict[str, Any], question: str = "") -> str:
    """The answer in sentences, and then its tables."""
    heading = [f"Question: {quoted(question)}"] if question else []
    lines = [textwrap.fill(line, 100) for line in sentences(result)]
    return "\n".join([*heading, *lines, "", *(grid.text() for grid in grids(result))])


def sentences(result: dict[str, Any]) -> list[str]:
    """The answer, any differences, what the judge adds, and what more ratings would buy."""
    rows = _leading_rows(result)
    differences = [row for row in result["differences"] if row["quantity"] == rows[0]["quantity"]]
    lines = [_answer(rows), _differences(differences), _worth(rows), _halving(rows)]
    return list(filter(None, lines))


def _leading_rows(result: dict[str, Any]) -> list[Row]:
    """The rows that the answer is about: the first quantity's, or the commonest class's."""
    quantities = by_quantity(result["estimates"])
    for quantity in ("win_rate", "mean", "positive"):
        if quantity in quantities:
            return quantities[quantity]
    return max(quantities.values(), key=lambda rows: sum(row["value"] or 0 for row in rows))


def _figure(figures: Row, quantity: str, sign: str = "") -> str:
    form = sign + (".2f" if quantity == "mean" else ".1%")
    return spanned(figures["value"], figures["low"], figures["high"], form=form)


def _answer(rows: list[Row]) -> str:
    corrected = [row for row in rows if row["corrected"]]
    first, last, quantity = corrected[0], corrected[-1], rows[0]["quantity"]
    if len(corrected) == 1:
        of = f" of {quoted(first['group'])}" if first["group"] else ""
        return (
            f"People would give the {counted(first['items'], 'item')}{of} a {title(quantity)} of "
            f"{_figure(first, quantity)}. The judge alone says "
            f"{_figure(first['judge_alone'] | {'low': None}, quantity)}."
        )
    return (
        f"Of {len(corrected):,} groups, people's {title(quantity)} is estimated to be highest for "
        f"{quoted(first['group'])}, at {_figure(first, quantity)}, and lowest for "
        f"{quoted(last['group'])}, at {_figure(last, quantity)}."
    )


def _differences(rows: list[Row]) -> str:
    if not rows:
        return ""
    clear = [row for row in rows if row["p_holm"] is not None and row["p_holm"] <= 0.05]
    above = [row["group"] for row in clear if row["value"] > 0]
    below = [row["group"] for row in clear if row["value"] < 0]
    base = quoted(rows[0]["against"])
    if not clear:
        return f"No group is shown to differ from {base}."
    sides = ("above", above), ("below", below)
    parts = [f"Clearly {side} {base}: {listing(names, 8)}." for side, names in sides if names]
    if unclear := len(rows) - len(clear):
        parts.append(f"For {counted(unclear, 'group')}, no difference is shown.")
    return " ".join(parts)


def _worth(rows: list[Row]) -> str:
    worths = [row["worth"] for row in rows if row["worth"]]
    if not worths:
        return ""
    worth, where = median(worths), " in the median group" * (len(worths) > 1)
    if worth < _LITTLE_WORTH:
        return f"The judge adds little: with it, a rating is worth {worth:.2f}{where}."
    return f"With the judge, a rating is worth {worth:.1f}{where}."


def _halving(rows: list[Row]) -> str:
    needs = sorted(row["to_halve"] or float("inf") for row in rows if row["worth"])
    if not needs:
        return ""
    need, whose = needs[len(needs) // 2], "the median group's" if len(needs) > 1 else "the"
    if need == float("inf"):
        return f"Rating all the items would not halve {whose} interval: that takes more items."
    return f"About {need:,} more rated items would halve {whose} interval."


def grids(result: dict[str, Any], most: int = _GROUPS_SHOWN) -> list[Grid]:
    """A table of the overall figures, and one for each quantity that has groups or differences."""
    overall = [row for row in result["estimates"] if row["group"] is None]
    grouped = by_quantity([row for row in result["estimates"] if row["group"] is not None])
    positive = f" ({listing(result['positive'])})" if result["positive"] else ""

    def caption(quantity: str, rows: list[Row]) -> str:
        shown = f"; the first {most} of {len(rows):,}" if len(rows) > most else ""
        return f"The {title(quantity)}{positive * (quantity == 'positive')}, by group{shown}"

    tables = [
        _estimates_grid(caption(q, rows), rows[:most], positive) for q, rows in grouped.items()
    ]
    if overall:
        tables.append(_estimates_grid("All the items", overall, positive))
    for quantity, rows in by_quantity(result["differences"]).items():
        cells = [
            [row["group"], _figure(row, quantity, "+"), _p(row["p"]), _p(row["p_holm"])]
            for row in rows[:most]
        ]
        header = ["Group", f"Less {quoted(rows[0]['against'])}", "p", "Holm p"]
        tables.append(Grid(caption(quantity, rows), header, cells))
    return tables


def _p(value: float | None) -> str:
    return ABSENT if value is None else f"{value:.3f}" if value >= 0.001 else "<0.001"


def _estimates_grid(caption: str, rows: list[Row], positive: str) -> Grid:
    cells = []
    for row in rows:
        quantity = row["quantity"]
        cells.append(
            [
                row["group"] or title(quantity) + positive * (quantity == "positive"),
                f"{row['rated']:,} of {row['items']:,}",
                _figure(row, quantity) + ("" if row["corrected"] else " (uncorrected)"),
                _figure(row["judge_alone"], quantity),
                _figure(row["people_alone"], quantity),
                f"{row['worth']:.2f}" if row["worth"] else ABSENT,
            ]
        )
    header = ["", "Rated", "Estimate", "Judge alone", "People alone", "Worth"]
    return Grid(f"{caption}, with 95% intervals", header, cells)
