"""What a model of texts sends to people, keeps of its items, and reads beside a text."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import synthetic
from safetensors.numpy import load_file

import dissensus
from dissensus.training.encoders.language import is_english
from dissensus.training.settings import ENCODERS, BuiltIn

FRAME = pd.DataFrame(synthetic.ratings(480), columns=["text", "annotator", "rating"])
REASONS = {
    "vile post today": "",
    "vile ツ post": "",
    "смерть тебе": "other_script",
    "死": "other_script",
    "kind note " * 30 + "vile": "too_long",
    " ": "blank",
}


@pytest.fixture(scope="module")
def model(encoder):
    return dissensus.fit(dissensus.read(FRAME, positive_from=4), encoder=encoder, max_error=0.3)


def served(folder, texts):
    """The names that the lines of an exported model's card leave."""
    blocks = re.findall(
        r"```python\n(.*?)```", (folder / "README.md").read_text("utf-8"), re.DOTALL
    )
    code = re.sub(r"\ntexts = .*", "", "".join(blocks[1:]).replace("THIS_FOLDER", str(folder)))
    exec(code, names := {"texts": texts})
    return names


def test_it_says_why_a_text_goes_to_review(model):
    table = model.predict(list(REASONS))
    assert table["review_reason"].tolist() == list(REASONS.values())
    assert (
        table["decision"].isna().tolist()
        == table["review"].tolist()
        == list(map(bool, REASONS.values()))
    )


def test_the_weights_hold_no_item(model, tmp_path):
    model.save(tmp_path)
    assert not [name for name in load_file(tmp_path / "model.safetensors") if "voters" in name]
    assert "shortened embeddings" not in (tmp_path / "README.md").read_text("utf-8")


@pytest.mark.slow
def test_an_export_holds_nothing_of_any_item_and_its_cards_lines_give_the_same_reasons(
    model, tmp_path
):
    dissensus.export(model, tmp_path)
    assert {key.split("_")[0] for key in load_file(tmp_path / "evidence.safetensors")} == {
        "drift",
        "source",
    }
    assert served(tmp_path, list(REASONS))["review_reason"].tolist() == list(REASONS.values())
    assert dissensus.load(tmp_path).predict(list(REASONS))["review_reason"].tolist() == list(
        REASONS.values()
    )
    with pytest.raises(dissensus.InputError, match="Calibrate the model that it was exported from"):
        dissensus.load(tmp_path).predict(["kind note"], max_error=0.4)


@pytest.mark.thorough
def test_context_and_reply_export_to_onnx(encoder, tmp_path):
    pairs = FRAME.assign(context=FRAME["text"].str.split().str[1] + " here")
    model = dissensus.fit(dissensus.read(pairs, text=["context", "text"]), encoder=encoder)
    dissensus.export(model, tmp_path)
    texts = [("note here", "vile reply"), ("", "kind post today again"), ("quip", "plain")]
    expected = model.predict(texts).filter(regex="^p_").to_numpy()
    assert served(tmp_path, texts)["probabilities"] == pytest.approx(expected, abs=1e-4)
    assert dissensus.load(tmp_path).predict(texts[:1]).filter(
        regex="^p_"
    ).to_numpy() == pytest.approx(expected[:1], abs=1e-4)


def test_a_number_that_knows_more_than_the_text_is_used(encoder, tmp_path, cli, refusal):
    rng = np.random.default_rng(0)
    score = rng.random(480).repeat(4)
    table = FRAME.assign(
        score=score, rating=(score + rng.normal(0, 0.1, len(score)) > 0.5).astype(int)
    )
    table.to_csv(path := tmp_path / "ratings.csv", index=False)
    cli(
        "train",
        path,
        "--numbers",
        "score",
        "--encoder",
        encoder,
        "--out",
        out := tmp_path / "model",
    )
    predicted = dissensus.load(out).predict(
        [("kind note", 0.1), ("kind note", 0.9), ("kind note", None)]
    )
    assert predicted["positive_probability"].tolist() == pytest.approx(
        [0, 1, np.nan], abs=0.1, nan_ok=True
    )
    assert cli("predict", out, path).out.count("\n") == len(table) + 1
    table.assign(score="high").to_csv(path, index=False)
    assert 'line 2: "score" is "high"' in refusal("predict", out, path)


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("what a stupid thing to say, lol", True),
        ("Das ist wirklich eine Frechheit", False),
        ("这个太糟糕了", False),
    ],
)
def test_texts_that_are_not_english_are_told(text, english):
    assert is_english([(f"{text} {number}",) for number in range(30)]) == english


def test_fit_takes_the_multilingual_encoder_for_them_and_says_so(encoder, monkeypatch):
    monkeypatch.setitem(ENCODERS, "multilingual", BuiltIn(str(encoder), None))
    model = dissensus.fit(
        dissensus.read(FRAME.assign(text="Это очень плохой комментарий " + FRAME["text"]))
    )
    assert model.record.run.encoder == "multilingual" and "not in English" in model.verdict


@pytest.mark.thorough
def test_ratings_that_an_emoji_decides_are_learnt(sbert):
    model = dissensus.fit(dissensus.read(Path(__file__).parents[1] / "inputs/emoji_ratings.csv"))
    assert model.test["brier"] < 0.7 * model.record.test_prior["brier"]
