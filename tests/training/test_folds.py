"""Folds as the heads of one network, and cross-fitting."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import synthetic

import dissensus
from dissensus.core.runs import Condition
from dissensus.model.options import fit_options
from dissensus.model.trainings import Trainings
from dissensus.training.fitting import fit_run
from dissensus.training.parsing import parse_model


@pytest.mark.parametrize("more", [{}, {"heads": 2, "ats": "class"}])
def test_noise_is_learnt_by_heart_and_yet_not_foreseen_out_of_fold(more):
    rng = np.random.default_rng(0)
    level, x = rng.integers(2, size=400), rng.normal(size=(400, 300))
    # So high a rate has the heads learn their items by heart in the first epoch.
    keys = {
        "name": "tuned",
        "input_dropout": 0,
        "averaging": 0,
        "learning_rate": 0.003,
        "max_epochs": 1,
        "batch_size": 8,
    }
    sides = np.array(["train", "validation"] * 200)
    items = synthetic.items(np.eye(2, dtype=int)[level])
    run = fit_run(items, [x], sides, Condition("normalised", "ce"), parse_model(keys | more), 0)
    assert (run.fitted.predict(x)[0].argmax(1) == level).mean() > 0.63
    assert (run.logits.argmax(1) == level).mean() < 0.57


def test_a_test_item_reaches_no_prediction_of_the_items_that_are_seen():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"item": np.arange(100).repeat(2), "rating": rng.integers(3, size=200)})
    rated = dissensus.read(table, features=rng.normal(size=(100, 8)))
    trainings = Trainings(
        rated.source, rated.ratings, fit_options(rated.dataset, (), rated.ratings.items)
    )
    before, items = trainings.cross_fitted("seen"), trainings._items
    counts = items.counts.copy()
    counts[items.split.index("test")] = [0, 0, 50]
    trainings._items = replace(items, counts=counts)
    np.testing.assert_array_equal(trainings.cross_fitted("seen"), before)
    assert np.isnan(before[:, 0]).tolist() == [side == "test" for side in items.split]
