"""The values that people hold in NumPy and pandas."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import dissensus
from dissensus import InputError, SoftLabelClassifier

RNG = np.random.default_rng(0)
FEATURES = pd.DataFrame(
    RNG.normal(size=(200, 2)), RNG.permutation(200) * 3 + 100, ["signal", "noise"]
)
VOTES = pd.DataFrame(
    [
        (item, who, row.signal + RNG.normal(0, 0.3) > 0)
        for item, row in FEATURES.sort_index().iterrows()
        for who in (7, 8, 9)
    ],
    columns=["id", "rater", "rating"],
)


def test_features_are_matched_by_index_and_their_columns_by_name():
    ratings = dissensus.read(VOTES, item="id", features=FEATURES.astype("Float64"))
    model = dissensus.fit(ratings, model="logistic", condition="normalised/ce", seeds=np.int64(1))
    table = model.predict(FEATURES[["noise", "signal"]])
    assert table["positive_probability"].corr(VOTES.groupby("id")["rating"].mean()) > 0.85
    assert repr(model).splitlines()[1].startswith("The model is worth using")
    assert model.test["brier"] < 0.15
    with pytest.raises(InputError, match='lack the columns "signal"'):
        model.predict(FEATURES.rename(columns={"signal": "other"}))
    with pytest.raises(InputError, match="lacks the item"):
        dissensus.read(
            VOTES, item="id", features=FEATURES.rename_axis("id").rename(lambda k: k + 1)
        )


def test_an_audit_joins_with_the_frame_that_was_read():
    audited = dissensus.audit(dissensus.read(VOTES))
    joined = VOTES.merge(audited.items, on="id")
    assert len(joined) == len(VOTES) and (joined["label"] == joined["rating"]).mean() > 0.9
    assert VOTES["rater"].map(audited.annotators["ratings"]).eq(200).all()
    assert set(audited.items["consensus"]) == {"false", "true"} and "What to do first" in repr(
        audited
    )


def test_keys_take_numpys_and_pandas_values():
    table = VOTES.assign(rating=VOTES["rating"] * 2 + 2, ok=VOTES["id"] > 250)
    given = {"scale": np.arange(1, 6), "positive_from": np.int64(4), "where": {"ok": True}}
    plain = {
        "scale": "1..5",
        "positive_from": 4,
        "where": {"ok": "true"},
        "exclude_annotators": "7",
    }
    for excluded in ({7}, pd.Series([7])):
        summary = dissensus.read(table, exclude_annotators=excluded, **given).summary
        assert summary == dissensus.read(table, **plain).summary and summary["annotators"] == 2
    assert dissensus.read(VOTES, positive_from=True).summary["positive"] == ["true"]
    answers = FEATURES.gt(0).rename_axis("id")
    assert (
        len(dissensus.score(dissensus.read(VOTES), answers, answer=answers.columns)["systems"]) == 2
    )


def test_an_ordered_categorical_gives_the_scale():
    levels = pd.CategoricalDtype(["meh", "unused", "ace"], ordered=True)
    words = VOTES["rating"].map({False: "meh", True: "ace"}).astype(levels)
    assert dissensus.read(VOTES.assign(rating=words)).summary["scale"] == ["meh", "unused", "ace"]
    model = SoftLabelClassifier("mlp").fit(FEATURES.loc[VOTES["id"]], words)
    assert model.classes_.tolist() == ["meh", "unused", "ace"]


def test_the_estimator_takes_sparse_features_weights_and_columns_in_any_order():
    x, is_high = FEATURES.to_numpy(), FEATURES["signal"].to_numpy() > 0
    y = pd.DataFrame({"low": 4 * ~is_high, "high": 4 * is_high})
    turned = y.set_axis(["high", "low"], axis=1)
    weights = np.repeat([5, 0.1, 0.1], 200)
    model = SoftLabelClassifier("mlp").fit(
        sparse.csr_array(np.tile(x, (3, 1))), pd.concat([y, turned, turned]), weights
    )
    assert model.score(x, y[["high", "low"]]) == model.score(x, y) > 0.9
