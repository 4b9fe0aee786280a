"""Choices among runs. All are made on validation items."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from operator import itemgetter

import numpy as np

from dissensus.core.errors import InputError
from dissensus.core.storage import Record
from dissensus.model.record import Choice
from dissensus.stats.metrics import METRICS
from dissensus.stats.scored import Scored
from dissensus.training.predictions import Predictions, by_system

USUAL_CALIBRATORS = ("none", "temperature", "bias", "median")
SERVED_BY_MEDIAN = ("emd", "dist_ce")


class BestCondition(Record):
    """The outcome of phase one, and each condition's accuracy."""

    condition: str
    accuracy: dict[str, float]


def on_first_split(runs: Sequence[Predictions]) -> list[Predictions]:
    """The runs that share the first one's split. Any other has seen that split's test items."""
    return [run for run in runs if run.has_split_of(runs[0])]


def calibrators_for(run: Predictions, listed: Sequence[str]) -> list[str]:
    """Those that suit the run. `median` puts zeros on levels, and so serves only two metrics."""
    is_median_apt = run.main in SERVED_BY_MEDIAN and run.items.scale.ordered and not run.binary
    suitable = [name for name in listed if name != "median" or is_median_apt]
    return suitable if suitable and run.has_validation else ["none"]


def _error(scored: Scored) -> float:
    """The main metric, turned so that lower is better. Where it is undefined, it is infinite."""
    metric = METRICS[scored.main_metric]
    return float(np.nan_to_num(metric.sign * metric(scored), nan=np.inf, posinf=np.inf))


def with_errors(run: Predictions, calibrators: Sequence[str]) -> Predictions:
    """The run with its error on the validation items under each of these calibrators."""
    names = calibrators_for(run, calibrators)
    return replace(
        run, errors={name: _error(run.under(name).scored("validation")) for name in names}
    )


def best_calibrator(seeds: Sequence[Predictions]) -> tuple[str, float]:
    """The calibrator under which a system does best on validation items, and its error there.

    Runs whose errors were not worked out are taken at their fitted temperatures.
    """
    errors = [
        run.errors or {"temperature": _error(run.calibrated("validation"))}
        for run in on_first_split(seeds)
    ]
    means = {name: float(np.mean([own[name] for own in errors])) for name in errors[0]}
    return min(means.items(), key=itemgetter(1))


def best_system(runs: Sequence[Predictions]) -> tuple[list[Predictions], Choice]:
    """The seeds of the system that is best by the main metric, under its best calibrator.

    Only models that were trained here take part, and binary ones only if there is no other, as they
    give no distribution.
    """
    trained = [run for run in runs if not run.run.system.is_outside]
    rivals = by_system([run for run in trained if not run.binary] or trained)
    found = {system: best_calibrator(seeds) for system, seeds in rivals.items()}
    best = min(found, key=lambda system: found[system][1])
    name = rivals[best][0].scored("validation").main_metric
    if np.isinf(found[best][1]):
        raise InputError(
            f"select_by: {name} is undefined on the validation items for every model, as "
            f"{METRICS[name].undefined}. Name another metric."
        )
    scores = {
        "/".join(system): None if np.isinf(error) else METRICS[name].sign * error
        for system, (_, error) in found.items()
    }
    return rivals[best], Choice(metric=name, validation=scores, calibrator=found[best][0])


def recommend(
    runs: Sequence[Predictions], finetuned: Collection[str] = ()
) -> tuple[list[Predictions], Choice]:
    """The seeds to hand over: all of the best system's that can be averaged.

    Of a model in `finetuned` it is the best seed alone, as each holds an encoder.
    """
    seeds, choice = best_system(runs)
    seeds = on_first_split(seeds)
    if seeds[0].run.model in finetuned:
        seeds = [min(seeds, key=lambda seed: best_calibrator([seed])[1])]
    return seeds, choice


def most_accurate(runs: Sequence[Predictions]) -> BestCondition:
    """Phase one of Uma, Almanea and Poesio, among one model's runs. A tie goes to the first."""
    accuracy = {
        str(system.condition): float(
            np.mean([METRICS["accuracy"](r.scored("validation")) for r in own])
        )
        for system, own in by_system(on_first_split(runs)).items()
    }
    return BestCondition(condition=max(accuracy, key=accuracy.__getitem__), accuracy=accuracy)
