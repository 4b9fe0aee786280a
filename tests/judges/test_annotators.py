"""Predicting each annotator, scored as in LeWiDi 2025."""

import json

import numpy as np
import pandas as pd
import pytest
import synthetic

import dissensus

RATINGS = pd.DataFrame(
    {
        "id": [1, 1, 2, 3, 3],
        "annotator": ["ann", "bo", "ann", "ann", "bo"],
        "rating": [1, 3, 2, 3, 1],
    }
)


def test_the_two_measures_are_those_worked_by_hand():
    predicted = (
        RATINGS[:3].drop(columns="rating").assign(p_1=[1, 0.4, 0], p_2=[0, 0.3, 1], p_3=[0, 0.3, 0])
    )
    result = dissensus.score(dissensus.read(RATINGS, item="id"), predicted)
    # Only bo is missed, on one of two items: by the likeliest level, and by one with the median.
    assert result["metrics"]["error_rate"]["value"] == pytest.approx((1 / 2 + 0) / 2)
    assert result["metrics"]["distance"]["value"] == pytest.approx((1 / 2 + 0) / 2 / 3)
    # On the item that is not scored, ann gave 3 and bo gave 1.
    assert result["most_frequent"] == pytest.approx({"error_rate": 1, "distance": (2 + 1) / 2 / 3})
    assert not any("averaged" in warning for warning in result.warnings)
    lacking = dissensus.score(dissensus.read(RATINGS, item="id"), predicted[1:])
    assert lacking["metrics"]["distance"]["value"] is None


def test_the_tasks_own_file_gives_its_submission_and_the_published_baseline(
    shared, encoder, tmp_path, cli
):
    mirror, test = shared / "data", shared / "data/paraphrase/Paraphrase_test.json"
    rated = dissensus.read("paraphrase", mirror=mirror)
    dissensus.fit(rated, encoder=encoder, per_annotator=True).save(model := tmp_path / "model")
    cli("predict", model, test, "--annotator", "annotators", "--out", each := tmp_path / "each.csv")
    result = dissensus.score(rated, each)
    assert result["most_frequent"]["distance"] == pytest.approx(0.362, abs=5e-4)

    def submission(*flags):
        lines = cli("predict", model, test, "--lewidi", *flags).out.splitlines()
        return {line.split("\t")[0]: json.loads(line.split("\t")[1]) for line in lines}

    truth, labels = json.loads(test.read_text("utf-8")), submission("--annotator", "annotators")
    gaps = [
        abs(int(item["annotations"][name]) - label) / 11
        for key, item in truth.items()
        for name, label in zip(item["annotators"].split(","), labels[key], strict=True)
    ]
    assert sum(gaps) / len(gaps) == pytest.approx(result["metrics"]["distance"]["value"])
    assert {(len(shares), round(sum(shares), 5)) for shares in submission().values()} == {(11, 1)}


def panel(items=60):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"id": np.arange(items).repeat(2), "annotator": ["ann", "bo"] * items})
    return table.assign(rating=rng.integers(1, 4, len(table)))


def test_two_files_of_labels_for_single_annotators_are_compared():
    rated = panel()
    right, low = rated.rename(columns={"rating": "label"}), rated.drop(columns="rating")
    low["label"] = np.where(low["annotator"] == "ann", 1, 2)
    result = dissensus.score(dissensus.read(rated, item="id"), right, low, answer="label")
    gap = result["difference"]["distance"]
    assert gap["delta"] == pytest.approx(-(low["label"] - rated["rating"]).abs().mean() / 3)
    assert gap["p_holm"] < 0.05 and result["metrics"]["error_rate"]["value"] == 0


def test_a_submission_is_scored_as_it_is(write):
    rated = dissensus.read(RATINGS, item="id")
    labels = dissensus.score(rated, write("1\t[1, 1]\n2\t[2]\n3\t[3, 1]\n", "pe.tsv"))
    assert labels["metrics"]["distance"]["value"] == pytest.approx((2 / 3) / 2 / 3)
    shares = write("1\t[0.5, 0.0, 0.5]\n2\t[1.0, 0.0, 0.0]\n3\t[0.5, 0.0, 0.5]\n", "soft.tsv")
    assert dissensus.score(rated, shares)["metrics"]["emd"]["value"] == pytest.approx(1 / 3)
    with pytest.raises(dissensus.InputError, match=r"line 2: .* 1 annotators"):
        dissensus.score(rated, write("1\t[1, 1]\n2\t[2, 2]\n", "long.tsv"))


def test_several_classes_and_new_annotators_are_submitted(encoder, write, tmp_path, cli):
    classes = {"lovely": "entailment", "kind": "entailment,neutral", "plain": "neutral"}
    items = {
        str(number): {
            "annotation task": "inference",
            "text": text,
            "annotators": "Ann1,Ann2,Ann2",
            "annotations": {
                "Ann1": classes.get(text.split()[0], "contradiction"),
                "Ann2": "neutral",
            },
        }
        for number, (text, _, _) in enumerate(synthetic.ratings(300, 1))
    }
    path, flags = write(items, "task.json"), ["--multi-label"]
    cli(
        "train",
        path,
        *flags,
        "--encoder",
        encoder,
        "--per-annotator",
        "--out",
        out := tmp_path / "m",
    )
    new = write({"0": items["0"], "4": items["4"] | {"annotators": "New1,New2,New3"}}, "new.json")

    def submitted(file, *more):
        return cli("predict", out, file, "--lewidi", *more).out

    assert submitted(new).splitlines()[0] == "0\t[[1.0, 0.0], [0.5, 0.5], [0.5, 0.5]]"
    first, second = submitted(new, "--annotator", "annotators").splitlines()
    assert first == "0\t[[0, 0], [1, 0], [0, 1]]"
    assert np.shape(json.loads(second.split("\t")[1])) == (3, 3)
    each = write(submitted(path, "--annotator", "annotators"), "pe.tsv")
    scored = dissensus.score(path, each, multi_label=True)["questions"]
    assert all(own["metrics"]["error_rate"]["value"] < 0.1 for own in scored.values())
