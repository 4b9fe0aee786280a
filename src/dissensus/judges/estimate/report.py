"""An estimate of what people would say of all the items, in sentences and tables."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import TypeVar

from dissensus.core.errors import counted, listing, quoted
from dissensus.judges.estimate.result import EstimateResult, GroupDifference, GroupEstimate
from dissensus.judges.measurements import Measurement
from dissensus.render.text_tables import ABSENT, TextTable, spanned
from dissensus.render.wording import paragraphs
from dissensus.stats.claims import is_significant

Row = TypeVar("Row", GroupEstimate, GroupDifference)

_LITTLE_WORTH = 1.15  # ratings; a judge that makes one worth less saves next to no work
_GROUPS_SHOWN, _REASONS_SHOWN = 30, 3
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
        parts[row.quantity].append(row)
    return {
        quantity: sorted(part, key=lambda row: (row.value is None, -(row.value or 0)))
        for quantity, part in parts.items()
    }


def estimates_text(result: EstimateResult) -> str:
    """The answer in sentences, and then its tables."""
    return "\n".join([paragraphs(sentences(result)), "", *(t.text() for t in text_tables(result))])


def sentences(result: EstimateResult) -> list[str]:
    """The answer, any differences, what the judge adds, and what more ratings would buy."""
    rows = _leading_rows(result)
    differences = [row for row in result.gaps if row.quantity == rows[0].quantity]
    lines = [
        _answer(rows),
        *_withheld(rows),
        *_withheld(
            [row for row in result.rows if row.withheld not in {own.withheld for own in rows}]
        ),
        _differences(differences),
        *_withheld_differences(differences, rows),
        _worth(rows),
        _halving(rows),
    ]
    return list(filter(None, lines))


def _leading_rows(result: EstimateResult) -> list[GroupEstimate]:
    """The rows that the answer is about: the first quantity's, or the commonest class's."""
    quantities = by_quantity(result.rows)
    for quantity in ("win_rate", "mean", "positive"):
        if quantity in quantities:
            return quantities[quantity]
    return max(quantities.values(), key=lambda rows: sum(row.value or 0 for row in rows))


def _figure(
    of: Measurement | GroupEstimate | GroupDifference, quantity: str, sign: str = ""
) -> str:
    """A value with its interval: a mean rating to two decimals, and a share in percent."""
    if getattr(of, "withheld", None):
        return "withheld"
    form = sign + (".2f" if quantity == "mean" else ".1%")
    return spanned(of.value, of.low, of.high, form=form)


def _answer(rows: list[GroupEstimate]) -> str:
    corrected = [row for row in rows if row.corrected]
    if not corrected:
        return "No estimate can be given."
    first, last, quantity = corrected[0], corrected[-1], rows[0].quantity
    if len(corrected) == 1:
        of = f" of {quoted(first.group)}" if first.group else ""
        alone = _figure(replace(first.judge_alone, low=None), quantity)
        return (
            f"People would give the {counted(first.items, 'item')}{of} a {title(quantity)} of "
            f"{_figure(first, quantity)}."
        ) + ("" if first.judge_alone.value is None else f" The judge alone says {alone}.")
    if len({row.league for row in corrected}) > 1:
        return (
            f"The {len(corrected):,} systems fall into leagues that no vote links, so each is "
            "ranked within its own."
        )
    contenders = [row.group for row in corrected if row.rank_low == 1]
    top = (
        f" First place could belong to any of {listing(contenders, 8)}."
        if len(contenders) > 1
        else ""
    )
    return (
        f"Of {len(corrected):,} groups, people's {title(quantity)} is estimated to be highest for "
        f"{quoted(first.group)}, at {_figure(first, quantity)}, and lowest for "
        f"{quoted(last.group)}, at {_figure(last, quantity)}.{top}"
    )


def _withheld(rows: list[GroupEstimate]) -> list[str]:
    """A sentence for each reason that withholds an estimate, with the groups that it applies to."""
    groups = defaultdict(list)
    for row in rows:
        if row.withheld:
            groups[row.withheld].append(row.group)
    return [
        f"Withheld for {listing(names, 8)}: {reason}" if names[0] else reason
        for reason, names in groups.items()
    ]


def _withheld_differences(gaps: list[GroupDifference], rows: list[GroupEstimate]) -> list[str]:
    """A sentence for each of the first reasons that withhold a difference, and no estimate."""
    said = {None, *(row.withheld for row in rows)}
    reasons = dict.fromkeys(gap.withheld for gap in gaps if gap.withheld not in said)
    return [f"A difference is withheld. {reason}" for reason in list(reasons)[:_REASONS_SHOWN]]


def _differences(rows: list[GroupDifference]) -> str:
    tested = [row for row in rows if not row.withheld]
    if not tested:
        return "No difference can be given." if rows else ""
    clear = [row for row in tested if is_significant(row.p_holm)]
    if len({row.against for row in rows}) > 1:
        return f"Of {counted(len(tested), 'pair')} of groups, {len(clear):,} clearly differ."
    base = quoted(rows[0].against)
    if not clear:
        return f"No group that was compared is shown to differ from {base}."
    above = [row.group for row in clear if (row.value or 0) > 0]
    below = [row.group for row in clear if (row.value or 0) < 0]
    sides = ("above", above), ("below", below)
    parts = [f"Clearly {side} {base}: {listing(names, 8)}." for side, names in sides if names]
    if unclear := [row.group for row in tested if row not in clear]:
        parts.append(f"Too close to {base} to tell: {listing(unclear, 8)}.")
    return " ".join(parts)


def _worth(rows: list[GroupEstimate]) -> str:
    """What the judge adds, by the median group's relative efficiency."""
    worths = [row.worth for row in rows if row.worth]
    if not worths:
        return ""
    worth, where = median(worths), ", in a typical group" if len(worths) > 1 else ""
    if worth < _LITTLE_WORTH:
        return f"The judge adds little{where}: people's ratings alone are about as precise."
    return f"With the judge, 100 ratings are as precise as {100 * worth:,.0f} without it{where}."


def _halving(rows: list[GroupEstimate]) -> str:
    needs = sorted(row.to_halve or float("inf") for row in rows if row.worth)
    if not needs:
        return ""
    need, whose = needs[len(needs) // 2], "a typical group's" if len(needs) > 1 else "the"
    if need == float("inf"):
        return f"To halve {whose} interval, people would have to rate more items than there are."
    return f"About {need:,} more rated items would halve {whose} interval."


def text_tables(result: EstimateResult, most: int = _GROUPS_SHOWN) -> list[TextTable]:
    """A table of the overall figures, and one for each quantity that has groups or differences."""
    overall = [row for row in result.rows if row.group is None]
    grouped = by_quantity([row for row in result.rows if row.group is not None])
    positive = f" ({listing(result.positive)})" if result.positive else ""

    def caption(quantity: str, rows: Sequence[object]) -> str:
        shown = f"; the first {most} of {len(rows):,}" if len(rows) > most else ""
        return f"The {title(quantity)}{positive if quantity == 'positive' else ''}, by group{shown}"

    tables = [
        _estimates_table(caption(q, rows), rows[:most], positive) for q, rows in grouped.items()
    ]
    if overall:
        tables.append(_estimates_table("All the items", overall, positive))
    for quantity, gaps in by_quantity(result.gaps).items():
        cells = [
            [gap.group, gap.against, _figure(gap, quantity, "+"), _p(gap.p), _p(gap.p_holm)]
            for gap in gaps[:most]
        ]
        header = ["Group", "Compared with", "Difference", "p", "Holm p"]
        tables.append(TextTable(caption(quantity, gaps), header, cells, names=2))
    return tables


def _p(value: float | None) -> str:
    return ABSENT if value is None else f"{value:.3f}" if value >= 0.001 else "<0.001"


def _rank(row: GroupEstimate, *, has_leagues: bool) -> str:
    """A group's place, with those that the data allow."""
    if row.rank is None:
        return ABSENT
    allowed = f" ({row.rank_low} to {row.rank_high})" if row.rank_low != row.rank_high else ""
    return f"{row.rank}{allowed}" + (f" in league {row.league}" if has_leagues else "")


def _estimates_table(caption: str, rows: list[GroupEstimate], positive: str) -> TextTable:
    is_ranked = any(row.rank for row in rows)
    has_leagues = len({row.league for row in rows} - {None}) > 1
    cells = [
        [
            row.group or title(row.quantity) + (positive if row.quantity == "positive" else ""),
            *([_rank(row, has_leagues=has_leagues)] if is_ranked else []),
            f"{row.rated:,} of {row.items:,}",
            _figure(row, row.quantity),
            _figure(row.judge_alone, row.quantity),
            _figure(row.people_alone, row.quantity),
            f"{row.worth:.2f}" if row.worth else ABSENT,
        ]
        for row in rows
    ]
    header = [
        "",
        *(["Rank"] if is_ranked else []),
        "Rated",
        "Estimate",
        "Judge alone",
        "People alone",
        "Worth",
    ]
    return TextTable(f"{caption}, with 95% intervals", header, cells)


def leaderboard(results: Sequence[EstimateResult]) -> TextTable | None:
    """The groups by several questions, each with its leading estimate and its rank."""
    columns = {
        result.question: {row.group: row for row in _leading_rows(result)} for result in results
    }
    ranks = defaultdict(list)
    for row in (row for rows in columns.values() for row in rows.values() if row.group):
        ranks[str(row.group)].append(row.rank or len(columns[results[0].question]))
    if len(results) < 2 or not ranks:
        return None

    def cell(row: GroupEstimate | None) -> str:
        if row is None or row.withheld:
            return "withheld" if row else ABSENT
        return f"{_figure(row, row.quantity)}; place {_rank(row, has_leagues=False)}"

    groups = sorted(ranks, key=lambda group: median(ranks[group]))
    cells = [[group, *(cell(rows.get(group)) for rows in columns.values())] for group in groups]
    return TextTable(
        "Each group on each question, with 95% intervals", ["", *map(str, columns)], cells
    )
