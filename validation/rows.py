"""A row of the table, and the two kinds of bound that most rows have."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import binom

VECTORS = Path(__file__).resolve().parents[1] / ".cache" / "vectors"  # all the checks share it
_BY_LUCK = 0.01  # the chance that a row fails though every design keeps its level


class Row(NamedTuple):
    statement: str
    truth: str
    draws: str
    bound: str
    trivial: str
    ours: str
    holds: bool


class NoDataError(Exception):
    """The check needs the real datasets, which are not at hand."""


class Mirror(NamedTuple):
    """Where the real datasets lie."""

    folder: Path

    @property
    def path(self) -> Path:
        if not self.folder.is_dir():
            raise NoDataError
        return self.folder


def each_of(draws, designs):
    return f"{draws:,} for each of {len(designs)} designs" if len(designs) > 1 else f"{draws:,}"


def coverage_row(statement, truth, trivial, covered, draws, least=0.92):
    """`covered` says, for each design, whether each of the intervals that were given held."""
    rates = {name: np.mean(hits) for name, hits in covered.items() if len(hits)}
    worst, mean = min(rates, key=rates.get), np.mean(list(rates.values()))
    return Row(
        statement,
        truth,
        each_of(draws, rates),
        f"Covers {least:.0%} in each, and 93% on average",
        trivial,
        f"{mean:.1%}; least {rates[worst]:.1%} ({worst})",
        mean >= 0.93 and rates[worst] >= least,
    )


def rate_row(statement, truth, trivial, happened, level):
    """`happened` says, for each design, whether each draw made a false statement.

    The mean must keep the `level`. A single design may pass it by what luck gives to the worst of
    so many designs.
    """
    rates = {name: np.mean(draws) for name, draws in happened.items()}
    worst, mean = max(rates, key=rates.get), np.mean(list(rates.values()))
    draws = min(map(len, happened.values()))
    most = binom.isf(_BY_LUCK / len(rates), draws, level) / draws if level else 0
    bound = f"{100 * level:g}%" if level else "Never"
    ours = f"{mean:.1%}" if mean else "Never"
    if len(rates) > 1:
        bound += f" on average, and {most:.1%} in each" if level else ""
        ours += f"; at most {rates[worst]:.1%} ({worst})" if mean else ""
    holds = mean <= level and rates[worst] <= most
    return Row(statement, truth, each_of(draws, rates), bound, trivial, ours, holds)


def share_row(statement, truth, trivial, happened, least):
    """`happened` says whether each draw made a statement that is true, and should be made."""
    share, bound = np.mean(happened), f"At least {least:.0%}"
    return Row(
        statement, truth, f"{len(happened):,}", bound, trivial, f"{share:.0%}", share >= least
    )


def holds_truth(low, high, truth):
    """Whether each interval holds its truth. One that the product withheld is left out."""
    low, high, truth = np.broadcast_arrays(
        *(np.array(x, float, ndmin=1) for x in (low, high, truth))
    )
    given = ~np.isnan(low + high + truth)
    return ((low <= truth + 1e-9) & (truth - 1e-9 <= high))[given].tolist()


def least_rate(covered):
    return min(np.mean(hits) for hits in covered.values() if len(hits))
