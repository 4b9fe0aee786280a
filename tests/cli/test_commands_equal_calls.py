"""Each command prints and writes what its Python call gives, warnings included."""

import json

import pandas as pd
import pytest
import synthetic

import dissensus
from dissensus.core.locations import ROOT

MODEL = ROOT / "tests/format4/results/models/mine"


@pytest.fixture
def ratings(tmp_path):
    """A file that the reader warns of, as one id stands beside two texts."""
    rows = [(*row, n // 4) for n, row in enumerate(synthetic.ratings(120))]
    rows[0] = ("another text", *rows[0][1:])
    path = tmp_path / "ratings.csv"
    pd.DataFrame(rows, columns=["text", "annotator", "rating", "id"]).to_csv(path, index=False)
    return path


@pytest.fixture
def answers(ratings):
    table = pd.read_csv(ratings).groupby("id").last().rename(columns={"rating": "judge"})
    table.drop(columns="annotator").to_csv(path := ratings.with_name("answers.csv"))
    return path


CALLS = {
    "inspect": lambda rated, answers: rated,
    "audit": lambda rated, answers: dissensus.audit(rated),
    "score": lambda rated, answers: dissensus.score(rated, answers, answer="judge"),
    "estimate": lambda rated, answers: dissensus.estimate(rated, answers, answer="judge"),
}


@pytest.mark.parametrize("command", CALLS)
def test_a_command_prints_the_text_and_the_json_of_its_call(
    command, ratings, answers, cli, monkeypatch
):
    monkeypatch.chdir(ratings.parent)
    result = CALLS[command](dissensus.read(ratings, item="id"), answers)
    arguments = [command, ratings, "--item", "id"]
    arguments += [answers, "--answer", "judge"] if command in ("score", "estimate") else []
    assert any(" texts" in warning for warning in result.warnings)
    assert cli(*arguments).out.startswith(str(result))
    assert json.loads(cli(*arguments, "--json").out) == json.loads(json.dumps(result.to_json()))


def test_predict_writes_the_file_of_its_call(ratings, cli, tmp_path):
    result = dissensus.predict(dissensus.load(MODEL), ratings, out=tmp_path / "p.csv")
    by_call = (tmp_path / "p.csv").read_bytes()
    (tmp_path / "p.csv").unlink()
    assert cli("predict", MODEL, ratings, "--out", tmp_path / "p.csv").err.endswith(f"{result}\n")
    assert (tmp_path / "p.csv").read_bytes() == by_call


@pytest.mark.slow
def test_export_writes_the_model_of_its_call(cli, tmp_path):
    result = dissensus.export(dissensus.load(MODEL), tmp_path / "onnx")
    by_call = dissensus.load(tmp_path / "onnx").predict(["kind note"])
    assert cli("export", MODEL, "--onnx", tmp_path / "onnx").out == f"{result}\n"
    pd.testing.assert_frame_equal(dissensus.load(tmp_path / "onnx").predict(["kind note"]), by_call)
