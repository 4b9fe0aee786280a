"""The tables of one dataset and encoder, from stored logits."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dissensus.calibration import reliability
from dissensus.labels import LABELS
from dissensus.metrics import measure
from dissensus.runs import Predictions
from dissensus.significance import LEAST_SEEDS, bootstrap, holm, stars

CONDITION = ["dataset", "encoder", "model", "label", "loss"]
BASELINE = ["baseline_model", "baseline_label", "baseline_loss"]
SCALED_METRICS = ("brier", "ece", "kl", "brier_binary", "ece_binary")


def _frame(dataset: str, rows: Iterable[tuple[Any, ...]], columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame([(dataset, *row) for row in rows], columns=[*CONDITION, *columns])


def over_seeds(table: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """The mean and sample sd of `value`, over the seeds where it is defined."""
    values = table.groupby([*CONDITION, *by, "metric"], sort=False)["value"]
    return values.agg(mean="mean", sd="std").reset_index()


def per_run(dataset: str, runs: list[Predictions]) -> pd.DataFrame:
    rows = ((*r.run, *figure) for r in runs for figure in measure(r.scored("test")).items())
    return _frame(dataset, rows, ["seed", "metric", "value"])


def temperature_grid(dataset: str, runs: list[Predictions], grid: list[float]) -> pd.DataFrame:
    rows = (
        (*r.run, temperature, *figure)
        for r in runs
        for temperature in sorted(set(grid))
        for figure in measure(r.scored("test", temperature), SCALED_METRICS).items()
    )
    table = _frame(dataset, rows, ["seed", "temperature", "metric", "value"])
    return over_seeds(table, ["temperature"])


def fitted_temperature(dataset: str, runs: list[Predictions]) -> pd.DataFrame:
    """Each run's own temperature (as the metric `temperature`), and its test figures there."""
    rows = []
    for r in runs:
        temperature = r.fitted_temperature()
        figures = {
            "temperature": temperature,
            **measure(r.scored("test", temperature), SCALED_METRICS),
        }
        rows += [(*r.run, *figure) for figure in figures.items()]
    return over_seeds(_frame(dataset, rows, ["seed", "metric", "value"]))


def reliability_bins(dataset: str, runs: list[Predictions]) -> pd.DataFrame:
    """The bins of all seeds together."""
    rows = ((*r.run, *point) for r in runs for point in reliability(r.scored("test")))
    table = _frame(dataset, rows, ["seed", "kind", "bin", "count", "predicted", "observed"])
    means = ["predicted", "observed"]
    table[means] = table[means].mul(table["count"], axis=0)
    totals = table.groupby([*CONDITION, "kind", "bin"], sort=False)[["count", *means]].sum()
    totals[means] = totals[means].div(totals["count"], axis=0)
    return totals.reset_index()


def compare(dataset: str, runs: list[Predictions], draws: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each condition's intervals, and the tests of full distributions against reduced labels."""
    seeds = defaultdict(list)
    for r in runs:
        seeds[r.run[:4]].append(r)
    first = next(iter(seeds.values()))
    tested = ["brier_binary", "f1", "brier"] + ([] if runs[0].items.scale.ordered else ["accuracy"])
    estimates = bootstrap(
        {system: [r.scored("test") for r in each] for system, each in seeds.items()},
        [r.groups("test") for r in first],
        tested,
        draws,
    )
    intervals = _frame(
        dataset,
        ((*system, metric, e.value, *e.interval) for (system, metric), e in estimates.items()),
        ["metric", "mean", "low", "high"],
    )

    rows = []
    for system, baseline in _pairs(list(seeds)):
        for metric in tested:
            if (system, metric) in estimates and (baseline, metric) in estimates:
                delta = estimates[system, metric] - estimates[baseline, metric]
                rows.append((*system, *baseline[1:], metric, delta.value, *delta.interval, delta.p))
    tests = _frame(dataset, rows, [*BASELINE, "metric", "delta", "low", "high", "p"])
    if len(first) < LEAST_SEEDS:
        tests[["low", "high", "p"]] = np.nan
    tests["p_holm"] = tests.groupby("metric")["p"].transform(lambda p: holm(p.to_numpy(float)))
    tests["stars"] = pd.array([None if np.isnan(p) else stars(p) for p in tests["p"]], "Int64")
    return intervals, tests


def _pairs(systems: list[tuple[Any, ...]]) -> list[tuple[tuple[Any, ...], tuple[Any, ...]]]:
    """Within a model, each full distribution against each reduced label; lacking one, soft
    against hard."""
    label = {system: LABELS[system[2]] for system in systems}
    leading = [s for s in systems if label[s].whole] or [s for s in systems if label[s].soft]
    return [(a, b) for a in leading for b in systems if b not in leading and a[1] == b[1]]
