"""A run's logits, beside the items that they are about."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from dissensus.core.counts import binarise, distribution
from dissensus.core.items import Items
from dissensus.core.labels import label_named
from dissensus.core.runs import FOLDS, Budget, Run, System
from dissensus.stats.calibration import Calibrator, fit_affine, fit_temperature, median_shares
from dissensus.stats.metrics import METRICS
from dissensus.stats.scored import BINS, Scored, log_softmax

# As a side: the validation items, and the training items too if they are predicted out of fold.
DEVELOPMENT = "development"


@dataclass(frozen=True)
class Predictions:
    """A run's logits for its validation and test items; with folds, for its training items too."""

    run: Run
    items: Items
    cut: int | None
    rows: np.ndarray  # into `items`
    sides: np.ndarray
    logits: np.ndarray
    temperatures: np.ndarray | None = None  # those of ATS
    target: np.ndarray | None = None  # of cross_entropy, for all the items
    budget: Budget | None = None
    bins: int = BINS  # of ECE
    setting: str = ""  # which of a sweep it is
    main: str | None = None  # the metric that was asked for
    errors: Mapping[str, float] = field(default_factory=dict)  # on validation items, by calibrator
    median_of: int | None = None  # the answer is the median for so many raters
    is_cut: bool = False  # the logits are of negative and positive, whatever its label
    # From some rows and their log-probabilities to `single_errors`, if annotators are predicted.
    single: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None
    is_single_alone: bool = False

    @property
    def binary(self) -> bool:
        """Whether the logits are of negative and positive, and not of the levels."""
        return self.is_cut or label_named(self.run.label).binary

    @cached_property
    def test_rows(self) -> np.ndarray:
        """The rows of the test items."""
        return self.rows[self.sides == "test"]

    @property
    def validation_rows(self) -> np.ndarray:
        """The rows of the validation items."""
        return self.rows[self.sides == "validation"]

    @property
    def training_rows(self) -> np.ndarray:
        """The rows of the rated items on the training side."""
        return np.setdiff1d(np.flatnonzero(self.items.rated), self.rows[self.sides != "train"])

    @property
    def test_groups(self) -> np.ndarray:
        """The group of each test item."""
        return self.items.group_codes[self.test_rows]

    def scored(self, side: str, temperature: float = 1) -> Scored:
        """Validation items are judged by their ratings or, if they have none, by gold."""
        rows, counts, logits = self._side(side)
        gold, target = (None if v is None else v[rows] for v in (self.items.gold, self.target))
        if side != "test" and not self.items.rated[rows].all():
            target = None
        log_q = log_softmax(logits, temperature)
        single = self.single(rows, log_q) if self.single and not self.binary else None
        if self.median_of:
            with np.errstate(divide="ignore"):
                log_q = np.log(median_shares(np.exp(log_q), self.median_of))
        ordered, main = self.items.scale.ordered, self.main
        if main and not METRICS[main].suits(
            binary=self.binary, ordered=ordered, has_cut=bool(self.cut)
        ):
            main = None
        return Scored(
            *(counts, log_q, self.cut, ordered, self.binary, gold, target, self.bins),
            main=main,
            single=single,
            is_single_alone=self.is_single_alone,
        )

    def calibrated(self, side: str = "test") -> Scored:
        """One side's predictions and ratings, at the fitted temperature."""
        return self.scored(side, self.fitted_temperature)

    def prior(self) -> Scored:
        """The test items, all given the training items' mean distribution."""
        shares = distribution(self.items.counts[self.training_rows]).mean(0, keepdims=True)
        with np.errstate(divide="ignore"):
            guess = np.log(binarise(shares, self.cut) if self.binary else shares)
        return replace(self.scored("test"), log_q=guess.repeat(len(self.test_rows), 0), single=None)

    def has_split_of(self, other: "Predictions") -> bool:
        """Whether the two runs have the same validation items and the same test items."""
        return np.array_equal(self.test_rows, other.test_rows) and np.array_equal(
            self.validation_rows, other.validation_rows
        )

    @cached_property
    def fitted_temperature(self) -> float:
        """Fitted on the development items, against the annotators' distribution; 1 without any."""
        if not self.has_validation:
            return 1.0
        return fit_temperature(
            *self._development, ranked=self.items.scale.has_many_levels and not self.binary
        )

    @property
    def has_validation(self) -> bool:
        """Whether the validation items are predicted, as an outside model may skip them."""
        return bool((self.sides == "validation").any())

    def under(self, calibrator: str, *, cross_fitted: bool = True) -> "Predictions":
        """These predictions after a calibrator. Without validation items, they stay as they are.

        The items that it is fitted on are `cross_fitted`, where they matter. Or the calibrator with
        the most terms would always look best on them, and be chosen.
        """
        if calibrator == "none" or not self.has_validation:
            return self
        logits = self.fitted(calibrator)(self.logits)
        folds = self.items.group_codes[self.rows] % FOLDS
        for fold in range(FOLDS if cross_fitted else 0):
            is_held = (folds == fold) & (self.sides != "test")
            others = self._without(is_held)
            if is_held.any() and len(others._side(DEVELOPMENT)[0]):
                logits[is_held] = others.fitted(calibrator)(self.logits[is_held])
        return replace(self, logits=logits, median_of=self.raters_under(calibrator))

    def fitted(self, calibrator: str) -> Calibrator:
        """The calibrator, fitted on the development items. `median` starts from a temperature."""
        if calibrator in ("bias", "dirichlet"):
            return fit_affine(*self._development, full=calibrator == "dirichlet")
        return Calibrator(1 if calibrator == "none" else self.fitted_temperature)

    def raters_under(self, calibrator: str) -> int | None:
        """The usual number of an item's ratings, if the calibrator is `median`."""
        if calibrator != "median":
            return None
        return int(np.median(self._side(DEVELOPMENT)[1].sum(1)))

    def _without(self, is_left_out: np.ndarray) -> "Predictions":
        kept = ~is_left_out
        return replace(
            self,
            rows=self.rows[kept],
            sides=self.sides[kept],
            logits=self.logits[kept],
            temperatures=None,
        )

    @property
    def _development(self) -> tuple[np.ndarray, np.ndarray]:
        """The logits that a calibrator is fitted to, and the annotators' shares."""
        _, counts, logits = self._side(DEVELOPMENT)
        return logits, distribution(binarise(counts, self.cut) if self.binary else counts)

    def _side(self, side: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        is_wanted = np.isin(self.sides, ["train", "validation"] if side == DEVELOPMENT else side)
        rows, logits = self.rows[is_wanted], self.logits[is_wanted]
        if side == "test":
            return rows, self.items.counts[rows], logits
        judged, counts, _ = self.items.reference(rows)
        return judged, counts, logits[np.isin(rows, judged)]


def by_system(runs: Sequence[Predictions]) -> dict[System, list[Predictions]]:
    """Each system's seeds, in the order given."""
    seeds = defaultdict(list)
    for predictions in runs:
        seeds[predictions.run.system].append(predictions)
    return dict(seeds)


def soft_target(
    items: Items, soft_label: str | None, posterior: np.ndarray | None
) -> np.ndarray | None:
    """The dataset's `soft_label` of every item; None stands for the ratings' own distribution."""
    if not soft_label or label_named(soft_label).fitted:
        return posterior
    counts = items.counts + ~items.rated[:, None]  # items with gold alone are never scored by it
    return label_named(soft_label).target(counts, None, 0)
