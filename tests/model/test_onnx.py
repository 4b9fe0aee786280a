import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import synthetic

import dissensus
from dissensus.core.locations import ROOT
from dissensus.model import onnx_export
from dissensus.model.predictor import Predictor

pytestmark = pytest.mark.slow

TEXTS = [
    "kind reply",
    "  RUDE\xa0note<br>today\r\n",
    "plain 😀 post 👍🏽❤️",
    "🇺🇸🇬🇧 vile 👨‍👩‍👧",  # the middle letters would be the flag of Singapore
    "lovely letter again " * 400,
    "plain\ufe0f quip",
    "kind [SEP] note",  # the prefix must not be repeated after a special token
]
# It refuses torch, as an environment without it would.
NO_TORCH = "import sys; sys.modules['torch'] = None\n"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("onnx")
    words = "grinning face thumbs up united states kingdom singapore red heart family query"
    encoder = {"name": "tiny", "model": str(synthetic.tiny_encoder(folder / "tiny", words.split()))}
    frame = pd.DataFrame(synthetic.ratings(200), columns=["text", "annotator", "rating"])
    ratings = dissensus.read(frame, replace={"<br>": " vile ", "quip": "quip quip"})

    def trained(model, **options):
        found = dissensus.fit(
            ratings, encoder=encoder | {"prefix": "query "}, model=model, **options
        )
        found.save(folder / model)
        return folder / model

    return trained


@pytest.mark.parametrize(
    ("model", "condition"),
    [
        ("mlp", "binary_soft/bce"),
        *(
            pytest.param(name, None, marks=pytest.mark.thorough)
            for name in ("tuned_ats", "finetuned", "regression")
        ),
    ],
)
def test_the_cards_lines_and_predict_give_torchs_answers(trained, cli, tmp_path, model, condition):
    source = trained(model, condition=condition, seeds=1 + model.startswith("tuned"))
    cli("export", source, "--onnx", out := tmp_path / "served")
    expected = dissensus.load(source).predict(TEXTS)
    shutil.rmtree(source)

    found = dissensus.load(out).predict(TEXTS)
    pd.testing.assert_frame_equal(found, expected, atol=1e-4)
    assert found.attrs["truncated"] == expected.attrs["truncated"] > 0

    lines = re.findall(r"```python\n(.*?)```", (out / "README.md").read_text(), re.DOTALL)[1]
    lines = re.sub(
        r'\["Your first.*?\]', lambda _: repr(TEXTS), lines.replace("THIS_FOLDER", str(out))
    )
    exec(lines, served := {})
    wanted = expected.filter(regex="^p_|^positive").iloc[:, :5]
    np.testing.assert_allclose(served["probabilities"][:, -wanted.shape[1] :], wanted, atol=1e-4)
    assert sys.prefix.encode() not in (out / "model.onnx").read_bytes()

    (texts := tmp_path / "texts.txt").write_text("kind reply\n")
    script = NO_TORCH + "from dissensus.cli import main; sys.exit(main())"
    done = subprocess.run(
        [sys.executable, "-c", script, "predict", out, texts], capture_output=True
    )
    assert done.returncode == 0 and b"kind reply" in done.stdout, done.stderr


@pytest.mark.thorough
def test_an_export_that_would_answer_otherwise_is_refused(trained, refusal, tmp_path, monkeypatch):
    whole = onnx_export.whole_tokenizer
    monkeypatch.setattr(onnx_export, "whole_tokenizer", lambda reader, _: whole(reader, {}))
    assert "differ from torch's" in refusal(
        "export", trained("mlp", seeds=1), "--onnx", tmp_path / "o"
    )
    assert not (tmp_path / "o").exists()


def test_a_folder_in_use_and_a_model_that_holds_items_are_refused(trained, refusal, tmp_path):
    source = trained("mlp", seeds=1)
    assert "not in ONNX. Name a new folder" in refusal("export", source, "--onnx", source)
    with_neighbours = ROOT / "tests/format3/results/models/mine"
    assert "hold training items" in refusal("export", with_neighbours, "--onnx", tmp_path / "o")


@pytest.mark.thorough
@pytest.mark.parametrize("averaged", [False, True])
def test_a_join_with_numbers_and_a_bias_is_served_as_it_predicts(encoder, tmp_path, averaged):
    other = synthetic.tiny_encoder(tmp_path / "other", ["more", "words"], width=16)
    parts = [{"name": own.name, "model": str(own)} for own in (encoder, other)]
    frame = pd.DataFrame(synthetic.ratings(200), columns=["text", "annotator", "rating"])
    frame["score"] = frame.groupby("text")["rating"].transform("mean")
    rated = dissensus.read(frame, text="text", rating="rating")
    model = dissensus.fit(rated, encoder={"parts": parts, "averaged": averaged}, numbers="score")
    record = model.record.model_copy(update={"bias": [1, 0, 0, 0, -1]})
    model = Predictor(replace(model.stored, record=record))
    dissensus.export(model, out := tmp_path / "served")

    items = [("kind reply more words", 1.5), ("vile note", 4.2), ("plain", 9)]
    expected = model.predict(items)
    pd.testing.assert_frame_equal(dissensus.load(out).predict(items), expected, atol=1e-4)
    lines = re.findall(r"```python\n(.*?)```", (out / "README.md").read_text(), re.DOTALL)[1]
    lines = re.sub(r"\n(texts|numbers) = .*", "", lines.replace("THIS_FOLDER", str(out)))
    served = {"texts": [text for text, _ in items], "numbers": [[own] for _, own in items]}
    exec(lines, served)
    np.testing.assert_allclose(served["probabilities"], expected.filter(regex="^p_"), atol=1e-4)
