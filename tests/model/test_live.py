"""A promise on live items: spot checks, their score, other sources, topics and succession."""

import json

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

import dissensus
from dissensus.cli import main
from dissensus.stats.sequential import is_shown_above, lasting_bounds

QUICK = {"model": "logistic", "condition": "normalised/ce", "seeds": 1}


def world(items, seed, shift=0, noise=1):
    """Features of which the first decides, and one rating for each. `shift` moves ten others."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(items, 20))
    x[:, 10:] += shift
    return x, (3 * x[:, 0] - 1 + noise * rng.normal(size=items) > 0).astype(int)


def table_of(ratings, first=0):
    rows = first + np.arange(len(ratings))
    return pd.DataFrame({"id": rows, "row": rows, "rating": ratings})


def read(x, ratings, **keys):
    return dissensus.read(table_of(ratings), item="id", rating="rating", features=x, **keys)


@pytest.fixture(scope="module")
def model():
    return dissensus.fit(read(*world(2000, 0)), max_error=0.06, **QUICK)


def test_a_fiftieth_of_the_decisions_is_checked_in_a_batch_as_alone(model):
    x, _ = world(20_000, 1)
    table, unchecked = model.predict(x), model.predict(x, spot_check=0)
    is_checked = table["review_reason"] == "spot_check"
    assert is_checked[~unchecked["review"]].mean() == pytest.approx(0.02, abs=0.003)
    assert (table["review"] == unchecked["review"] | is_checked).all()
    assert table["decision"][is_checked].isna().all() and set(table["promise"]) == {"error<=0.06"}
    assert model.predict(x[is_checked][:1])["review_reason"].tolist() == ["spot_check"]
    assert "Only spot checks can confirm it: 2%" in table.attrs["promise"]
    with pytest.raises(dissensus.InputError, match="from 0 to 1"):
        model.predict(x, spot_check=2)


def test_decisions_under_drift_say_so_and_are_checked_more_often(model):
    table = model.predict(world(5000, 1, shift=2)[0], allow_drift=True)
    decided = table.query("review_reason != 'unsure'")
    assert decided["review"].mean() == pytest.approx(0.1, abs=0.015)
    assert set(table["promise"]) == {"none, as the batch has drifted (was error<=0.06)"}


@pytest.mark.parametrize(
    ("noise", "days", "outcome", "status"),
    [(1, 1, "too_few", 0), (0.7, 6, "holds", 0), (3, 3, "broken", 3)],
)
def test_score_tells_from_the_reviews_of_several_days(
    model, tmp_path, capsys, noise, days, outcome, status
):
    errors = []
    for folder in ("reviews", "predictions"):
        (tmp_path / folder).mkdir()
    for day in range(days):
        x, ratings = world(2000 if days > 1 else 200, 10 + day, noise=noise)
        rated = table_of(ratings, 2000 * day)[["id", "rating"]]
        table = model.predict(x, spot_check=0.05).assign(id=rated["id"])
        table.to_csv(tmp_path / f"predictions/{day}.csv", index=False)
        rated[table["review"]].to_csv(tmp_path / f"reviews/{day}.csv", index=False)
        errors += list((table["flag"] != ratings)[table["review_reason"] == "spot_check"])
    files = [str(tmp_path / folder) for folder in ("reviews", "predictions")]
    assert main(["score", *files, "--item", "id", "--json"]) == status
    decision = json.loads(capsys.readouterr().out)["decision"]
    assert decision["promise"] == outcome
    assert decision["error"]["value"] == pytest.approx(np.mean(errors))


def test_decisions_that_were_complained_of_do_not_count(model):
    x, ratings = world(10_000, 1)
    table = model.predict(x).assign(id=range(len(x)))
    is_wrong = table["flag"] != ratings
    rated = table_of(ratings)[table["review"] | is_wrong]
    decision = dissensus.score(rated[["id", "rating"]], table, item="id")["decision"]
    checked = is_wrong[table["review_reason"] == "spot_check"].mean()
    assert decision["error"]["value"] == pytest.approx(checked) and decision["promise"] != "broken"


def test_the_sequential_test_is_the_mixture_worked_by_hand():
    """At a rate of 0.1, the three alternatives are the rates 0.14/1.04, 0.2 and 1/3."""

    def evidence(errors, checks):
        return sum(
            weight * (rate / 0.1) ** errors * ((1 - rate) / 0.9) ** (checks - errors)
            for rate, weight in ((0.14 / 1.04, 0.2), (0.2, 0.6), (1 / 3, 0.2))
        )

    for checks in range(10, 200, 3):
        least = next(errors for errors in range(checks) if 0.9 * evidence(errors, checks) >= 20)
        for errors in (least - 1, least):
            is_wrong = 1.0 * (np.arange(checks) < errors)
            assert is_shown_above(is_wrong, np.ones(checks), 0.1) == (errors == least)
            low, high = lasting_bounds(errors, checks)
            assert (low >= 0.1 - 1e-9) == (errors == least)
            assert lasting_bounds(checks - errors, checks) == pytest.approx((1 - high, 1 - low))


def test_good_months_do_not_hide_a_bad_week():
    is_wrong = np.append(np.arange(4000) % 20 == 0, np.arange(200) % 3 == 0)
    assert is_wrong.mean() < 0.07 and is_shown_above(1.0 * is_wrong, np.ones(4200), 0.1)


def test_the_foreign_rows_of_a_mixed_batch_go_to_review(model):
    usual, foreign = world(800, 1)[0], world(200, 2, shift=1.5)[0]
    is_other = model.predict(np.vstack([usual, foreign]))["review_reason"] == "other_source"
    assert is_other[800:].mean() > 0.95 and is_other[:800].mean() < 0.15
    assert "other_source" not in set(model.predict(usual)["review_reason"])


def test_a_new_topic_is_decided_once_it_is_rated(model):
    (x, ratings), size = world(2000, 0), model.record.ratings_for_topic
    new, truth = world(size + 1000, 1, shift=2)
    assert f"--size {size} " in model.predict(new).attrs["drift"]
    rated = read(np.vstack([x, new[:size]]), np.append(ratings, truth[:size]))
    later = dissensus.fit(rated, max_error=0.06, previous=model, **QUICK)
    decided = later.predict(new[size:]).query("not review")
    assert len(decided) > 400 and (decided["decision"] != truth[size:][decided.index]).mean() < 0.06
    assert "drift" not in later.predict(world(500, 2)[0]).attrs
    assert "drift" in later.predict(world(500, 3, shift=-2)[0]).attrs


def test_a_huge_thread_outside_the_sample_counts_against_a_promise():
    x, ratings = world(2000, 0)
    for thread in range(10):
        table = table_of(ratings).assign(
            thread=np.where(np.arange(2000) < 300, -1 - thread, x[:, 1])
        )
        rated = dissensus.read(table, item="id", rating="rating", features=x, group="thread")
        if rated.items["split"][rated.items["item_id"] == "0"].item() == "train":
            break
    with pytest.raises(dissensus.InputError, match="cannot be promised"):
        dissensus.fit(rated, max_error=0.06, **QUICK)


def test_a_folder_holds_labels_only_in_sums_of_ten(model, tmp_path):
    model.save(tmp_path)
    kept = load_file(tmp_path / "evidence.safetensors")
    assert not {"calibration_score", "calibration_truth"} & set(kept)
    sizes = kept["calibration_counts"].sum(1)
    assert sizes.min() >= 10 and sizes.sum() == model.record.items["test"]


def trained(out, x, ratings, **settings):
    return dissensus.train(
        table_of(ratings), out, item="id", rating="rating", features=x, **settings
    )


def test_a_stray_level_is_an_objection(tmp_path):
    x, ratings = world(600, 0)
    trained(tmp_path, x, ratings, nominal=True)
    second = trained(tmp_path, x, np.append(2, 1 - ratings[1:]))
    assert second.in_use == 1 and any("scale has changed" in own for own in second.objections)


def test_a_rollback_stays_until_the_ratings_change(tmp_path):
    x, ratings = world(900, 0)
    assert [trained(tmp_path, x[:n], ratings[:n]).in_use for n in (600, 800)] == [1, 2]
    dissensus.versions(tmp_path, use=1)
    again = trained(tmp_path, x[:800], ratings[:800])
    assert (again.version, again.in_use) == (2, 1) and again.objections
    assert trained(tmp_path, x, ratings).in_use == 3


def test_a_model_that_an_earlier_version_beats_is_not_put_in_use(tmp_path):
    x, ratings = world(1500, 0)
    trained(tmp_path, x, ratings)
    is_test = read(x, ratings).items.set_index("item_id")["split"].eq("test")
    is_test = is_test.rename(int).sort_index().to_numpy()
    noisy = np.where(is_test | (np.arange(1500) % 3 > 0), ratings, 1 - ratings)
    assert trained(tmp_path, x, noisy).in_use == 1
    dissensus.versions(tmp_path, use=2)
    third = trained(tmp_path, x[:-1], noisy[:-1])
    assert third.objections == ["The new model is clearly worse than version 1."]
