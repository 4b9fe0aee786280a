"""What `sample` is asked to draw."""

from collections.abc import Sequence
from dataclasses import dataclass

from dissensus.core.errors import InputError, listing
from dissensus.core.scale import caseless
from dissensus.judges.estimate.population import EstimateOptions


@dataclass(frozen=True)
class SampleOptions:
    """How many items to draw and for whom, beside the options of the estimate that they are for."""

    columns: EstimateOptions
    size: int | None = None
    margin: float | None = None
    assign: Sequence[str] = ()
    seed: int = 0

    def check(self) -> None:
        """Refuse options that do not go together."""
        self.columns.check()
        if (self.size is None) == (self.margin is None):
            raise InputError("Give either --size or --margin.")
        if not (self.size or self.margin or 0) > 0:
            raise InputError("--size and --margin must be above 0.")
        if self.columns.pair and (self.margin or self.columns.against or self.columns.paired_by):
            raise InputError("With --pair, votes are drawn at random from all. Give --size alone.")
        if self.seed < 0:
            raise InputError("--seed must be 0 or more.")
        if not all(self.assign) or len(set(map(caseless, self.assign))) < len(self.assign):
            raise InputError(f"--assign has {listing(self.assign)}. Name each person once.")
