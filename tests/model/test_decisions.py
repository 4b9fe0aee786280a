import json

import numpy as np
import pandas as pd
import pytest

import dissensus
from dissensus import InputError
from dissensus.cli import main
from dissensus.model.risk_control import RiskTargets


def world(items, seed, classes=False):
    """Features, and three noisy ratings of each item; `truth` is their majority."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(items, 3))
    if classes:
        votes = (3 * x[:, None] + rng.normal(size=(items, 3, 3))).argmax(2)
    else:
        votes = (3 * x[:, :1] - 1.5 + rng.normal(size=(items, 3)) > 0).astype(int)
    table = pd.DataFrame({"id": np.arange(items).repeat(3), "rating": votes.ravel()})
    ratings = dissensus.read(table, item="id", rating="rating", features=x, nominal=classes)
    return x, ratings, pd.DataFrame(votes).mode(axis=1)[0].to_numpy()


@pytest.fixture(scope="module")
def model():
    return dissensus.fit(world(2000, 0)[1], model="logistic", condition="normalised/ce", seeds=1)


@pytest.fixture(scope="module")
def new():
    return world(3000, 1)


def test_decisions_keep_their_promise_and_are_the_flag(model, new):
    x, _, truth = new
    table = model.predict(x, max_error=0.03)
    decided = table[~table["review"]]
    assert 0.5 < len(decided) / len(table) < 1 and table["decision"][table["review"]].isna().all()
    assert (decided["decision"] == decided["flag"]).all()
    assert (
        (decided["decision"] != truth[decided.index]).mean()
        < 0.03
        < (table["flag"] != truth).mean()
    )
    assert "With 95% confidence, at most 3%" in table.attrs["promise"]
    assert "review" not in model.predict(x)


def test_a_recall_and_a_precision_are_promises_at_95_percent_unless_asked_otherwise(model, new):
    x, _, truth = new
    usual, sure = (model.predict(x, recall=0.9, confidence=c) for c in (None, 0.99999))
    assert "with 95% confidence" in usual.attrs["threshold"]
    assert sure["flag"][truth == 1].mean() > usual["flag"][truth == 1].mean() > 0.9
    assert truth[model.predict(x, precision=0.9)["flag"]].mean() > 0.9
    with pytest.raises(InputError, match="recall"):
        model.predict(x, recall=90)


def test_two_promises_made_in_two_steps_share_the_confidence(model, new):
    first, second, fresh = RiskTargets(recall=0.9), RiskTargets(max_error=0.05), new[1]
    in_steps = model.with_targets(first, None).with_targets(second, fresh).record
    assert in_steps == model.with_targets(first.over(second), fresh).record
    assert in_steps.threshold.value < model.with_targets(first, fresh).record.threshold.value


def test_items_that_it_has_met_or_chose_itself_never_calibrate_it(model, new):
    with pytest.raises(InputError, match="has met all"):
        x, ratings, _ = world(2000, 0)
        met = ratings.items.query("split != 'test'")["item_id"].astype(int)
        table = ratings.frame[ratings.frame["id"].isin(met)].assign(row=lambda own: own["id"])
        model.predict(
            x,
            max_error=0.1,
            calibrate_on=dissensus.read(table, row="row", rating="rating", features=x),
        )
    x, ratings, _ = new
    table = ratings.frame.assign(row=ratings.frame["id"])[
        model.predict(x)["flag"].to_numpy().repeat(3)
    ]
    with pytest.raises(InputError, match="items that the model flags"):
        model.predict(
            x,
            recall=0.9,
            calibrate_on=dissensus.read(table, row="row", rating="rating", features=x),
        )


def test_a_drifted_batch_gets_probabilities_and_no_decisions(model, new, tmp_path, capsys):
    promised, x = model.with_targets(RiskTargets(max_error=0.05), None), new[0] + [0, 2, 0]
    table = promised.predict(x)
    assert set(table["review_reason"]) == {"drift"} and table[["flag", "decision"]].isna().all(
        axis=None
    )
    assert table["positive_probability"].notna().all() and "promise" not in table.attrs
    assert "drift" not in promised.predict(new[0]).attrs
    promised.save(tmp_path / "model")
    np.save(tmp_path / "new.npy", x)  # three chunks, of which the first sample decides for all
    command = ["predict", str(tmp_path / "model"), str(tmp_path / "new.npy")]
    assert main(command) == 3 and capsys.readouterr().out.count('"drift"') == len(x)
    assert main([*command, "--allow-drift"]) == 0 and "no promise holds" in capsys.readouterr().err


def test_classes_are_decided_too():
    trained = dissensus.fit(
        world(2000, 0, classes=True)[1], model="logistic", seeds=1, max_error=0.1
    )
    x, _, truth = world(1000, 1, classes=True)
    decided = trained.predict(x).query("not review")
    assert len(decided) > 500 and (decided["decision"] == decided["likeliest"]).all()
    assert (decided["decision"] != truth[decided.index]).mean() < 0.1
    assert "at most 10%" in repr(trained)


def test_what_cannot_be_promised_is_refused_with_what_can(model, new):
    with pytest.raises(
        InputError, match=r"0\.1% cannot be .* allow max_error= 0\.0\d.* calibrate_on="
    ):
        model.predict(new[0], max_error=0.001)
    with pytest.raises(InputError, match="takes 299 positive items"):
        model.predict(new[0], recall=0.99, confidence=0.95)
    with pytest.raises(InputError, match="between 0 and 1"):
        model.predict(new[0], max_error=5)
    with pytest.raises(InputError, match="is for a promise"):
        model.predict(new[0], calibrate_on=new[1])


def test_fresh_ratings_take_the_place_of_the_test_items_and_are_stored(new, tmp_path):
    small = world(150, 0)[1]
    options = {"model": "logistic", "condition": "normalised/ce", "seeds": 1, "max_error": 0.02}
    with pytest.raises(InputError, match="cannot be promised"):
        dissensus.fit(small, **options)
    dissensus.fit(small, calibrate_on=new[1], **options).save(tmp_path / "model")
    table = dissensus.load(tmp_path / "model").predict(new[0])
    assert (
        "3,000 freshly rated items" in table.attrs["promise"] and 0 < table["review"].mean() < 0.5
    )
    assert "3,000 freshly rated items" in (tmp_path / "model/README.md").read_text("utf-8")


def test_score_measures_the_written_flag_and_decisions_and_gates_on_them(
    model, new, tmp_path, capsys
):
    x, ratings, truth = new
    table = model.predict(x, recall=0.97, max_error=0.1).rename_axis("id")
    table.to_csv(predictions := tmp_path / "predictions.csv")
    ratings.frame.to_csv(votes := tmp_path / "votes.csv", index=False)
    command = ["score", str(votes), str(predictions), "--item", "id", "--require"]
    assert main([*command, "flag.recall.low>=0.9", "--json"]) == 0
    result, decided = json.loads(capsys.readouterr().out), table[~table["review"]]
    assert result["flag"]["recall"]["value"] == pytest.approx(table["flag"][truth == 1].mean())
    assert result["metrics"]["recall"]["value"] == result["flag"]["recall"]["value"]
    wrong = (decided["decision"] != truth[decided.index]).mean()
    assert result["decision"]["error"]["value"] == pytest.approx(wrong)
    assert main([*command, "flag.precision.low>=0.99"]) == 3
    printed = capsys.readouterr()
    assert (
        "is clearly better than always predicting" in " ".join(printed.out.split())
        and "Not met" in printed.err
    )
