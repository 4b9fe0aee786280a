"""The share of items that are decided at an error of 5%, beside MAPIE on the same draws.

Usage: python -m benchmarks.decisions
It needs `pip install mapie`. Each of the two gets the same decisions and certainties. To MAPIE, a
decision's being right is the positive class, whose precision it controls.
"""

import warnings

import numpy as np
import pandas as pd
from mapie.risk_control import BinaryClassificationController

import dissensus
from validation.promises import AIMS, QUICK, outcome, simulated, trained

DRAWS = 100


def as_decisions(model, items):
    predicted = model.predict(items.features)
    score, flag = predicted["positive_probability"].to_numpy(), predicted["flag"].to_numpy()
    return np.where(flag, score, 1 - score), flag == items.truth


def mapies_share(model, population, sample, **options):
    certainty, is_right = as_decisions(model, sample)
    controller = BinaryClassificationController(
        lambda x: np.column_stack([1 - x[:, 0], x[:, 0]]), "precision", 0.95, 0.95, **options
    ).calibrate(certainty[:, None], is_right.astype(int))
    if controller.best_predict_param is None:
        return 0
    return controller.predict(as_decisions(model, population)[0][:, None]).mean()


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # MAPIE warns of each refusal
    rng, rows = np.random.default_rng(0), []
    for name, population in {
        "strong": simulated("strong"),
        "vader": trained("vader", None),
    }.items():
        model = dissensus.fit(population.drawn(3000, rng).ratings(), **QUICK)
        for items in np.repeat([100, 300, 1000], DRAWS):
            sample = population.drawn(items, rng)
            ours = outcome(model, population, AIMS["error 0.05"], sample.ratings())[1]
            theirs = [
                mapies_share(model, population, sample, **o)
                for o in ({}, {"fwer_method": "fixed_sequence"})
            ]
            rows.append((name, items, ours, *theirs))
    columns = ["model", "items", "dissensus", "MAPIE", "MAPIE, fixed sequence"]
    print(pd.DataFrame(rows, columns=columns).groupby(["model", "items"]).mean().round(2))
