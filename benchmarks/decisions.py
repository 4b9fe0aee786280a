"""The share of items that are decided at an error of 5%, beside MAPIE on the same draws.

Usage: python -m benchmarks.decisions
It needs `pip install mapie`. Each of the two gets the same decisions and certainties. To MAPIE, a
decision's being right is the positive class, whose precision it controls.
"""

import warnings

import numpy as np
import pandas as pd
from mapie.risk_control import BinaryClassificationController

from validation.decisions import AIMS, drawn, outcome, simulated, trained

DRAWS = 100


def as_decisions(items):
    return np.maximum(items.score, 1 - items.score), (items.score >= 0.5) == items.truth


def mapies_share(population, sample, **options):
    certainty, is_right = as_decisions(sample)
    controller = BinaryClassificationController(
        lambda x: np.column_stack([1 - x[:, 0], x[:, 0]]), "precision", 0.95, 0.95, **options
    ).calibrate(certainty[:, None], is_right.astype(int))
    if controller.best_predict_param is None:
        return 0
    return controller.predict(as_decisions(population)[0][:, None]).mean()


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # MAPIE warns of each refusal
    rng, rows = np.random.default_rng(0), []
    for name, (population, others) in {
        "strong": simulated("strong"),
        "vader": trained("vader", None),
    }.items():
        for items in np.repeat([100, 300, 1000], DRAWS):
            sample = drawn(population, items, rng)
            ours = outcome(population, sample, others, AIMS["error 0.05"])[1]
            theirs = [
                mapies_share(population, sample, **o)
                for o in ({}, {"fwer_method": "fixed_sequence"})
            ]
            rows.append((name, items, ours, *theirs))
    columns = ["model", "items", "dissensus", "MAPIE", "MAPIE, fixed sequence"]
    print(pd.DataFrame(rows, columns=columns).groupby(["model", "items"]).mean().round(2))
