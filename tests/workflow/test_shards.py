"""Encoding and predicting in shards, through real Snakemake."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import synthetic
from studies import Study

import dissensus
from dissensus.cli import main
from dissensus.core.batches import shards_of

ROWS = synthetic.ratings(480)
POSTS = pd.DataFrame({"id": range(1300), "text": [ROWS[7 * k % len(ROWS)][0] for k in range(1300)]})
PREDICTED = "results/predictions/mine/posts.parquet"


@pytest.fixture(scope="module")
def finished(tmp_path_factory, encoder):
    folder = tmp_path_factory.mktemp("shards")
    synthetic.save(folder / "r.csv", ROWS[:1600])
    POSTS.to_csv(folder / "posts.csv", index=False)
    other = synthetic.tiny_encoder(folder / "other", width=16)
    parts = [{"name": own.name, "model": str(own)} for own in (encoder, other)]
    study = Study(
        folder,
        datasets=[{"name": "mine", "path": "r.csv", "predict": {"posts": "posts.csv"}}],
        encoders=[{"parts": parts}],
        models=["logistic"],
        seeds=1,
        max_error=0.25,
        shard_size=350,
    )
    study.rewritten("predictions")
    return study


@pytest.fixture
def study(finished, tmp_path):
    return Study(shutil.copytree(finished.folder, tmp_path / "copy"))


@pytest.mark.parametrize(("rows", "most", "sizes"), [(0, 5, [0]), (5, 5, [5]), (11, 5, [3, 4, 4])])
def test_shards_are_even_and_hold_each_row_once(rows, most, sizes):
    shards = shards_of(rows, most)
    assert list(map(len, shards)) == sizes
    assert [row for shard in shards for row in shard] == list(range(rows))


@pytest.mark.slow
def test_shards_give_the_vectors_and_the_decisions_of_one_process(finished, encoder, tmp_path):
    logs = finished.folder / "logs"
    assert [len(list(logs.glob(f"{rule}/mine/*/*.log"))) for rule in ("embed", "predict")] == [4, 4]
    model = dissensus.load(finished.folder)
    texts = pd.read_parquet(finished.results / "items/mine.parquet")["text"]
    vectors = np.load(finished.results / "embeddings/mine/tiny+other.npy")
    np.testing.assert_allclose(vectors, model._read(texts, None).output.vectors, atol=1e-5)

    result = dissensus.predict(model, finished.folder / "posts.csv", out=tmp_path / "whole.parquet")
    found = pd.read_parquet(finished.folder / PREDICTED)
    pd.testing.assert_frame_equal(found, pd.read_parquet(tmp_path / "whole.parquet"), atol=1e-5)
    assert {"", "spot_check"} <= set(found["review_reason"])
    note = json.loads((finished.folder / PREDICTED).with_suffix(".json").read_text())
    assert (note["review"], note["promise"]) == (result.review, result.promise)


@pytest.mark.thorough
def test_what_is_stale_follows_the_file_the_options_and_the_model(study):
    assert study.stale("predictions") == {}
    dataset = study.config["datasets"][0]
    dataset["predict"] = {"posts": {"path": "posts.csv", "spot_check": 0}, "more": "r.csv"}
    changed = study.rewritten("predictions")
    assert not [name for name in changed if name.startswith(("models/", "embeddings/"))]
    assert "spot_check" not in set(pd.read_parquet(study.folder / PREDICTED)["review_reason"])

    POSTS[:20].to_csv(study.folder / "posts.csv", index=False)
    assert "predictions/mine/more.parquet" not in study.rewritten("predictions")
    assert len(pd.read_parquet(study.folder / PREDICTED)) == 20

    synthetic.save(study.folder / "r.csv", ROWS)
    assert "predictions/mine/posts.parquet" in study.rewritten("predictions")
    assert json.loads((study.results / "embeddings/mine/tiny.json").read_text())["encoded"] == 80


@pytest.mark.thorough
def test_a_model_from_elsewhere_needs_no_dataset_and_a_failed_shard_runs_alone(
    encoder, tmp_path, capsys
):
    rated = pd.DataFrame(ROWS, columns=["text", "annotator", "rating"]).assign(score=1)
    dissensus.train(
        rated, tmp_path / "model", text="text", rating="rating", numbers="score", encoder=encoder
    )
    POSTS.assign(score=["1"] * 1000 + ["high"] + ["1"] * 299).to_csv(
        tmp_path / "posts.csv", index=False
    )
    batch = {"model": str(tmp_path / "model"), "path": str(tmp_path / "posts.csv")}
    study = Study(tmp_path, predict={"posts": batch}, shard_size=350)
    for attempt in range(2):
        done = study.snakemake("--keep-going")
        assert 'posts.csv, line 1002: "score" is "high"' in done.stdout + done.stderr
        assert done.stderr.count("localrule predict:") == (1 if attempt else 4)
    assert len(list(study.results.glob("shards/predictions/posts/*.parquet"))) == 3

    POSTS.to_csv(tmp_path / "posts.csv", index=False)
    command = ["run", str(tmp_path / "study.yaml"), "--out", str(tmp_path / "out")]
    assert main(command) == 2 and 'no column "score"' in capsys.readouterr().err
    POSTS.assign(score=1).to_csv(tmp_path / "posts.csv", index=False)
    assert main(command) == 0
    assert len(pd.read_parquet(tmp_path / "out/results/predictions/posts.parquet")) == 1300
