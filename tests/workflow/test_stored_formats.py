"""Studies, models and pickles that releases 100000d, bf2484f, fe503c6 and db08af6 stored, with
what they predicted then. Their ratings are synthetic.
"""

import pickle
import re
import shutil
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import synthetic
from studies import Study

import dissensus
from dissensus.core import parquet

STUDIES = {folder.name: folder for folder in sorted(Path(__file__).parents[1].glob("format[0-9]"))}
PREDICTED = {
    name: pd.read_csv(folder / "predictions.csv", keep_default_na=False, dtype=str)
    for name, folder in STUDIES.items()
}


@pytest.fixture(params=STUDIES)
def stored(request):
    return STUDIES[request.param]


@pytest.mark.parametrize(
    ("name", "folder"),
    [(name, f) for name, table in PREDICTED.items() for f in table["folder"].unique()],
)
def test_its_models_and_runs_predict_the_same(name, folder):
    then = PREDICTED[name][PREDICTED[name]["folder"] == folder]
    now = dissensus.load(STUDIES[name] / folder).predict(then["text"], spot_check=0)
    now = now.drop(columns="promise", errors="ignore")
    assert set(now) == set(then.loc[:, (then != "").any()]) - {"folder", "text"} | {"seen_in"}
    for key, column in now.items():
        if column.dtype == float:
            assert column.tolist() == pytest.approx(then[key].astype(float).tolist(), abs=1e-5)
        else:
            assert list(map(str, column)) == then[key].tolist()


def test_its_model_can_be_saved_in_the_current_format(stored, tmp_path):
    (model := dissensus.load(stored)).save(tmp_path)
    pd.testing.assert_frame_equal(
        dissensus.load(tmp_path).predict(["kind"]), model.predict(["kind"])
    )


@pytest.mark.parametrize("stored", ["format1", "format2"], indirect=True)
def test_its_model_makes_a_promise_only_from_fresh_ratings(stored):
    model, fresh = dissensus.load(stored), pd.DataFrame(synthetic.ratings(400))
    with pytest.raises(dissensus.InputError, match=r"no items to base a promise on.*calibrate_on="):
        model.predict(["kind"], recall=0.8, confidence=0.95)
    fresh = fresh.set_axis(["text", "annotator", "rating"], axis=1)
    table = model.predict(["kind"], recall=0.8, confidence=0.95, calibrate_on=fresh)
    assert "freshly rated items" in table.attrs["threshold"]


def test_its_ratings_give_its_items(stored):
    items = parquet.read_items(stored / "results/inputs/mine.parquet")
    counts = parquet.read_ratings(stored / "results/ratings/mine.parquet", items).items.counts
    assert (counts == parquet.read_items(stored / "results/items/mine.parquet").counts).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    "stored",
    [
        pytest.param("format1", marks=pytest.mark.thorough),
        pytest.param("format2", marks=pytest.mark.thorough),
        pytest.param("format3", marks=pytest.mark.thorough),
        "format4",
    ],
    indirect=True,
)
def test_the_upgrade_recipe_keeps_its_runs_and_gives_the_same_table(stored, tmp_path):
    study = Study(shutil.copytree(stored, tmp_path / "study"))
    before = study.table("runs")
    runs = {path: path.read_bytes() for path in study.results.glob("runs/**/*.*")}
    card = (study.results / "models/mine/README.md").read_text() + "Our own remark."
    mine = {
        "models/mine/README.md": card,
        "models/mine/notes.txt": "Mine.",
        "tables/tex/a.tex": "%",
    }
    for name, text in mine.items():
        (study.results / name).parent.mkdir(exist_ok=True)
        (study.results / name).write_text(text)
    study.rewritten("--touch", "runs")
    changed = study.rewritten("results/tables/runs.csv", "results/report.html")
    assert not [name for name in changed if name.startswith(("runs/", "embeddings/"))]
    assert all(path.read_bytes() == content for path, content in runs.items())
    now = study.table("runs").query("metric not in ('distance', 'error_rate')")
    pd.testing.assert_frame_equal(now.reset_index(drop=True), before)
    model = dissensus.load(study.folder)
    assert len(model.predict(["kind note"])) == 1
    kept = ("models/mine/README.kept1.md", "models/mine/notes.txt", "outdated/tables/tex/a.tex")
    if is_refused := (study.results / "models/mine/refused.json").exists():
        kept = ("models/mine/README.md", *kept[1:])  # format 3's recall cannot be promised now
    assert [(study.results / name).read_text() for name in kept] == list(mine.values())
    assert (model.record.made == dissensus.load(stored).record.made) == is_refused


@pytest.mark.parametrize("name", ["format2", "format3", "format4"])
def test_its_pickles_predict_the_same_and_are_pickled_again_under_public_names(name):
    then = pickle.loads((STUDIES[name] / "models.pickle").read_bytes())
    again = pickle.dumps(then)
    assert not re.search(rb"dissensus\.[a-z]+\.", again)
    for kept in (then, pickle.loads(again)):
        features = np.array(kept["features"])
        assert kept["model"].predict(features)["p_1"].tolist() == pytest.approx(
            kept["model_gave"], abs=1e-5
        )
        assert kept["classifier"].predict_proba(features)[:, 1] == pytest.approx(
            kept["classifier_gave"]
        )


def test_no_module_is_invented_but_those_that_old_pickles_name():
    for name in ("dissensus.models.anything", "dissensus.config.study", "dissensus.metricsx"):
        with pytest.raises(ModuleNotFoundError):
            import_module(name)
