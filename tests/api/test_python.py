"""`read`, `fit`, `score` and the model, on data frames."""

import json
import pickle
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import synthetic
import torch

import dissensus
from dissensus.core.losses import LOSSES

FRAME = pd.DataFrame(synthetic.ratings(150), columns=["comment", "who", "score"])
SMALL = {"name": "small", "hidden": [16], "learning_rate": 0.02}


@pytest.fixture(scope="module")
def ratings():
    return dissensus.read(FRAME, text="comment", rating="score", annotator="who")


@pytest.fixture(scope="module")
def model(ratings, encoder):
    return dissensus.fit(ratings, encoder=encoder, model=SMALL, seeds=2)


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    model.save(folder := tmp_path_factory.mktemp("saved") / "model")
    return folder


def test_a_frame_gives_the_summary_of_its_file(ratings, inspect, write):
    path = write(FRAME.to_csv(index=False))
    assert ratings.summary == inspect(path, "--annotator", "who")
    assert dissensus.read(path, annotator="who").summary == ratings.summary
    assert "150 items, 600 ratings" in repr(ratings)


def test_frames_of_other_shapes_and_types_give_the_same_counts(ratings):
    def counts(frame, **keys):
        items = dissensus.read(frame, **keys).items
        return dict(zip(items["text"], map(list, items["counts"]), strict=True))

    expected = counts(FRAME)
    assert (
        expected["lovely reply today"] == np.bincount(FRAME["score"][:4], minlength=6)[1:].tolist()
    )
    wide = FRAME.pivot(index="comment", columns="who", values="score")
    assert counts(wide.assign(r9=np.nan)) == expected
    assert counts(FRAME.groupby("comment", as_index=False)["score"].agg(list)) == expected
    assert (
        counts(FRAME.astype({"score": "category", "who": "string"}), scale=range(1, 6)) == expected
    )
    ids = FRAME.assign(id=FRAME["comment"].factorize()[0])
    assert counts(ids.drop(columns="comment"), texts=ids[["id", "comment"]], item="id") == expected
    sides = dissensus.read({"train": FRAME[:400], "test": FRAME[400:]}).items["split"]
    assert (sides == "test").sum() == 50


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: dissensus.read(FRAME, rating="scor"), 'no column "scor" for rating=.*"score"'),
        (lambda: dissensus.read(FRAME, scale=[1, 2, 3]), r"(?s)row 13.*scale="),
        (lambda: dissensus.read(FRAME, min_rating=2), '"min_ratings"'),
        (lambda: dissensus.read(FRAME[:0]), "is empty"),
        (lambda: dissensus.read(7), "Give a DataFrame or a path"),
        (lambda: dissensus.fit(FRAME), "dissensus.read"),
        (lambda: dissensus.fit(dissensus.read(FRAME), model="tunde"), '"tuned"'),
        (lambda: dissensus.fit(dissensus.read(FRAME[:20])), "too little data"),
        (
            lambda: dissensus.fit(dissensus.read(FRAME[["comment", "score"]]), condition="mace/ce"),
            "who gave",
        ),
    ],
)
def test_errors_name_keywords_and_no_flags(call, words):
    with pytest.raises(dissensus.InputError, match=words) as error:
        call()
    assert "--" not in str(error.value)


def test_fit_starts_no_process_writes_no_file_and_leaves_torch_alone(
    ratings, encoder, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone"))
    monkeypatch.setattr(subprocess.Popen, "__init__", None)
    state = torch.get_rng_state()
    found = dissensus.fit(ratings, encoder=encoder, seeds=1).predict(["lovely quip", "vile quip"])
    assert found["expected_rating"][1] - found["expected_rating"][0] > 2
    assert not list(tmp_path.iterdir()) and torch.equal(torch.get_rng_state(), state)


def test_fit_chooses_among_lists_and_a_condition_replaces_a_models_own(ratings, encoder, tmp_path):
    conditions = ["likert_hard/ce", "mace/ce", "likert_soft/cramer"]
    models = ["logistic", SMALL | {"name": "later", "after": "logistic"}]
    keys = {"model": models, "condition": conditions, "seeds": 1, "select_by": "kl"}
    dissensus.fit(ratings, encoder=encoder, **keys).save(tmp_path)
    record = json.loads((tmp_path / "model.json").read_text())
    scores = record["choice"]["validation"]
    assert record["choice"]["metric"] == "kl" and len(scores) == 4
    assert min(scores, key=scores.get) == "{encoder}/{model}/{label}/{loss}".format(**record["run"])


def test_predict_keeps_the_index_and_leaves_a_blank_text_empty(model):
    texts = pd.Series(["vile note", None, "kind note", " "], index=[9, 2, 9, 4])
    for given in (texts, texts.to_frame("comment")):
        found = model.predict(given)
        assert found.index.tolist() == [9, 2, 9, 4]
        assert found["p_1"].isna().tolist() == [False, True, False, True]
        assert found["flag"].dropna().tolist() == [True, False]


@pytest.mark.parametrize("given", [None, {"kind": 1}, 7, ["kind", None]])
def test_what_is_no_list_of_texts_is_refused(given, model):
    with pytest.raises(dissensus.InputError, match="texts"):
        model.predict(given)


def test_a_saved_or_pickled_model_predicts_the_same(model, saved):
    expected, state = model.predict(FRAME["comment"][:9]), torch.get_rng_state()
    for again in (dissensus.load(saved), pickle.loads(pickle.dumps(model))):
        pd.testing.assert_frame_equal(again.predict(FRAME["comment"][:9]), expected)
    assert torch.equal(torch.get_rng_state(), state)


def test_save_replaces_a_model_and_nothing_else(model, saved, write, tmp_path):
    dissensus.load(copy := shutil.copytree(saved, tmp_path / "model")).save(copy)
    assert dissensus.load(copy).scale == [1, 2, 3, 4, 5]
    mine = write("precious", "model/notes.txt")
    model.save(copy)
    assert mine.read_text() == "precious"


@pytest.mark.parametrize(
    "changes",
    [{"temperature": 0}, {"temperature": -1}, {"threshold": 0.7}, {"cut": 9}, {"scale": [1, 2, 3]}],
    ids=str,
)
def test_a_value_in_the_record_that_cannot_be_right_is_named(changes, saved, tmp_path):
    path = shutil.copytree(saved, tmp_path / "model") / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    with pytest.raises(dissensus.InputError, match=rf"model\.json: .*{next(iter(changes))}"):
        dissensus.load(path.parent)


@pytest.mark.parametrize("name", ["model.seed1.safetensors", "encoder/model.safetensors"])
def test_one_changed_weight_is_noticed(name, saved, tmp_path):
    path = shutil.copytree(saved, tmp_path / "model") / name
    path.write_bytes(path.read_bytes()[:-4] + np.float32(0.123).tobytes())
    with pytest.raises(dissensus.InputError, match=r"damaged|have changed"):
        dissensus.load(tmp_path / "model")


def test_score_gives_what_the_command_prints(ratings, model, cli, write):
    predicted = FRAME[["comment"]].join(model.predict(FRAME["comment"]))
    files = write(FRAME.to_csv(index=False)), write(predicted.to_csv(index=False), "p.csv")
    printed = json.loads(cli("score", *files, "--json").out)
    found = dissensus.score(ratings, predicted)
    assert found.keys() == printed.keys() and found["metrics"] == printed["metrics"]
    bare = dissensus.score(ratings, predicted.drop(columns="comment"))
    assert bare["metrics"] == found["metrics"] and "same row" in bare["warnings"][0]
    with pytest.raises(dissensus.InputError, match="no column to match"):
        dissensus.score(ratings, predicted.drop(columns="comment")[::-1])


def test_replace_holds_in_predict_and_score_as_in_training(encoder, tmp_path):
    marked = FRAME.assign(comment=FRAME["comment"].str.replace(" ", "NEWLINE", n=1))
    ratings = dissensus.read(marked, replace={"NEWLINE": " "})
    dissensus.fit(ratings, encoder=encoder, model=SMALL, seeds=1).save(tmp_path)
    raw, clean = (dissensus.load(tmp_path).predict(each["comment"]) for each in (marked, FRAME))
    pd.testing.assert_frame_equal(raw, clean)
    assert set(raw["seen_in"]) == {"train", "validation", ""}
    assert (
        dissensus.score(ratings, marked[["comment"]].join(raw))["items"]
        == (raw["seen_in"] == "").sum()
    )


@pytest.mark.thorough
def test_on_a_few_ready_features_tuned_is_no_worse_than_mlp():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 8))
    slider = (50 + 20 * x[:, :1] + rng.normal(0, 5, (600, 5))).clip(0, 100).round()
    frame = pd.DataFrame({"id": range(600), "ratings": slider.astype(int).tolist()})
    ratings = dissensus.read(frame, item="id", features=x, scale=range(101))
    new = rng.normal(size=(500, 8))
    errors = [
        (
            dissensus.fit(ratings, model=name, seeds=1).predict(new)["expected_rating"]
            - 50
            - 20 * new[:, 0]
        )
        .abs()
        .mean()
        for name in ("tuned", "mlp")
    ]
    assert errors[0] < 1.1 * errors[1]


def test_every_loss_is_offered_for_a_users_own_loop():
    assert dissensus.losses.__all__ == sorted(LOSSES)
    assert all(getattr(dissensus.losses, name) is each.per_item for name, each in LOSSES.items())
