"""A study that release 100000d stored, with what its models predicted then. Its ratings are
synthetic."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from studies import Study

import dissensus
from dissensus.core import parquet

STORED = Path(__file__).parents[1] / "format1"
PREDICTED = pd.read_csv(STORED / "predictions.csv", keep_default_na=False, dtype=str)


@pytest.mark.parametrize("folder", PREDICTED["folder"].unique())
def test_its_models_and_runs_predict_the_same(folder):
    then = PREDICTED[PREDICTED["folder"] == folder]
    now = dissensus.load(STORED / folder).predict(then["text"])
    assert set(now) == set(then.loc[:, (then != "").any()]) - {"folder", "text"} | {"seen_in"}
    for name, column in now.items():
        if column.dtype == float:
            assert column.tolist() == pytest.approx(then[name].astype(float).tolist(), abs=1e-5)
        else:
            assert column.astype(str).tolist() == then[name].tolist()


def test_its_model_can_be_saved_in_the_current_format(tmp_path):
    (model := dissensus.load(STORED)).save(tmp_path)
    pd.testing.assert_frame_equal(
        dissensus.load(tmp_path).predict(["kind"]), model.predict(["kind"])
    )


def test_its_ratings_give_its_items():
    items = parquet.read_items(STORED / "results/inputs/mine.parquet")
    counts = parquet.read_ratings(STORED / "results/ratings/mine.parquet", items).items.counts
    assert (counts == parquet.read_items(STORED / "results/items/mine.parquet").counts).all()


@pytest.mark.slow
def test_the_upgrade_recipe_keeps_its_runs_and_gives_the_same_table(tmp_path):
    study = Study(shutil.copytree(STORED, tmp_path / "study"))
    before = study.table("runs")
    runs = {path: path.read_bytes() for path in study.results.glob("runs/**/*.*")}
    study.rewritten("--touch", "runs")
    changed = study.rewritten("results/tables/runs.csv", "results/report.html")
    assert not [name for name in changed if name.startswith(("runs/", "embeddings/"))]
    assert all(path.read_bytes() == content for path, content in runs.items())
    pd.testing.assert_frame_equal(study.table("runs"), before)
    assert len(dissensus.load(study.folder).predict(["kind note"])) == 1
