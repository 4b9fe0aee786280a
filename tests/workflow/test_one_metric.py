"""A study in the metric that was asked for, with single annotators and a second dataset."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from studies import Study

import dissensus

pytestmark = pytest.mark.slow
PEOPLE = {"ann": -1, "bo": 0, "cy": 1}
TARGETS = ("results/report.html", "results/tables/main.csv", "results/tables/tests.csv")
TARGETS += ("results/tables/transfer.csv", "results/tables/validation.csv")


def dataset(folder, name, levels, seed):
    rng = np.random.default_rng(seed)
    np.save(folder / f"{name}.npy", x := rng.normal(size=(500, 3)))
    steps = np.linspace(-1.5, 1.5, levels)
    rows = [
        (item, who, rng.choice(levels, p=softmax(steps * (1.5 * x[item, 0] + lean))))
        for item in range(500)
        for who, lean in PEOPLE.items()
    ]
    pd.DataFrame(rows, columns=["id", "annotator", "rating"]).to_csv(
        folder / f"{name}.csv", index=False
    )
    return {"name": name, "path": f"{name}.csv", "features": f"{name}.npy", "item": "id"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("metric")
    first, second = dataset(folder, "first", 5, 0), dataset(folder, "second", 3, 1)
    labels = pd.read_csv(folder / "first.csv").assign(
        label=lambda own: own["annotator"].map(PEOPLE) + 2
    )
    labels.drop(columns="rating").to_csv(folder / "labels.csv", index=False)
    line = {"name": "line", "kind": "linear", "l2": [1, 1000]}
    leans = {"name": "leans", "predictions": "labels.csv", "answer": "label"}
    study = Study(
        folder,
        datasets=[first | {"test_on": ["second"], "models": [line, leans]}, second],
        models=["logistic"],
        conditions=["majority/ce", "likert_soft/ce"],
        seeds=1,
        select_by="emd",
        table_metrics=["distance"],
        table_calibrator="best",
        baseline="majority/ce",
        per_annotator=True,
        analyses=["transfer", "validation"],
        bootstrap_draws=100,
    )
    study.rewritten(*TARGETS)
    return study


def items_of(study, name, side):
    items = pd.read_parquet(study.results / f"items/{name}.parquet").query("split == @side")
    return np.load(study.folder / f"{name}.npy")[items["item_id"].astype(int)], items


def test_the_exported_model_is_the_tables_best_by_that_metric(study):
    model, (x, items) = (
        dissensus.load(study.results / "models/first"),
        items_of(study, "first", "test"),
    )
    shares = model.predict(x).filter(regex="^p_").to_numpy()
    emd = abs((shares - np.stack(items["counts"]) / 3).cumsum(1)).sum(1).mean()
    table = study.table("main").query("dataset == 'first' and metric == 'emd'")
    best = table.loc[table["mean"].idxmin()]
    assert (best["calibrator"], best["setting"]) == ("median", "l2=1")
    assert emd == pytest.approx(best["mean"]) == model.test["emd"]
    assert set((3 * shares).round(6).ravel()) <= {0, 1, 2, 3}


def test_the_report_opens_with_the_main_table_and_has_only_the_analyses_that_are_named(study):
    page = re.sub(r"<(img|style).*?>", "", (study.results / "report.html").read_text())
    assert (
        page.index("distance of line majority/ce is")
        < page.index("<table")
        < page.index("worth using")
    )
    assert "carry over to other datasets" in page and "Which items should people review" not in page
    assert "Class prior" in page and "likert_soft/ce (l2=1)" in page
    assert not (study.results / "evaluation/first/features/review.parquet").exists()


def test_single_annotators_are_scored_for_every_system_and_the_baseline(study):
    table = study.table("main").query("dataset == 'first' and metric == 'distance'")
    means = table.groupby("model")["mean"].min()
    rated = pd.read_csv(study.folder / "first.csv")
    is_test = rated["id"].isin(items_of(study, "first", "test")[1]["item_id"].astype(int))
    commonest = rated[~is_test].groupby("annotator")["rating"].agg(lambda own: own.mode()[0])
    for name, guess in (("leans", pd.Series(PEOPLE) + 2), ("most_frequent", commonest)):
        gaps = (rated["rating"] - rated["annotator"].map(guess))[is_test].abs() / 5
        assert means[name] == pytest.approx(gaps.mean())
    assert means.idxmin() == "line"
    tests = study.table("tests").query("baseline_model == 'most_frequent'")
    assert set(tests["metric"]) == {"distance", "error_rate"}
    assert set(tests["calibrator"]) == {"none", "temperature", "best"}


def test_on_another_scale_a_run_is_scored_as_yes_or_no(study):
    table = study.table("transfer").query("target == 'second' and label == 'likert_soft'")
    assert "emd" not in set(table["metric"]) and set(table["calibrator"]) == {"none", "bias"}
    run = dissensus.load(study.results / "runs/first/features/line@l2=1/likert_soft/ce/seed0")
    x, items = items_of(study, "second", "test")
    q = run.predict(x).filter(regex="^p_").to_numpy() ** run.record.temperature
    gaps = q[:, 2:].sum(1) / q.sum(1) - np.stack(items["counts"])[:, 1:].sum(1) / 3
    found = table.query("calibrator == 'none' and metric == 'brier_binary'")["mean"].item()
    assert found == pytest.approx((gaps**2).mean(), abs=1e-5)


@pytest.mark.thorough
def test_renaming_a_dataset_and_a_model_trains_nothing(study, tmp_path):
    copy = Study(shutil.copytree(study.folder, tmp_path / "copy"))
    copy.config["datasets"][0]["name"] = "renamed"
    copy.config["datasets"][0]["models"][0]["name"] = "straight"
    copy.rewritten(*TARGETS)
    old, new = (
        copy.results / f"runs/{dataset}/features/{model}@l2=1/majority/ce/seed0/model.safetensors"
        for dataset, model in (("first", "line"), ("renamed", "straight"))
    )
    assert new.stat().st_nlink == 3 and new.read_bytes() == old.read_bytes()  # it is a link to it
    before, after = study.table("main"), copy.table("main")
    assert after["mean"].tolist() == before["mean"].tolist() and "straight" in set(after["model"])
