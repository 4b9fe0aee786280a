"""Every kind of model and input gives the CPU's answers on a pretend device.

test_pretend_device.py runs this file in a process of its own.
"""

import numpy as np
import pandas as pd
import pytest
import synthetic
import torch
from gpu import pretend

import dissensus
from dissensus.core.losses import LOSSES
from dissensus.core.runs import Condition
from dissensus.training import finetuning, training_loss
from dissensus.training.encoders.frozen import open_encoder
from dissensus.training.encoders.pretrained import Pretrained
from dissensus.training.fitting import fit_run
from dissensus.training.settings import MODEL_KINDS, MODELS, Encoder, Model

RATINGS = pd.DataFrame(synthetic.ratings(60), columns=["text", "annotator", "rating"])
TEXTS = ["vile reply today", "kind note"]
# A device draws other random numbers than the CPU does, so nothing is dropped out.
QUICK = {"max_epochs": 2, "dropout": 0, "input_dropout": 0}
RECIPES = {name: {"name": name} for name in MODELS} | {
    "neighbours": {"name": "tuned", "neighbours": True, "heads": 2, "folds": 1, "hidden": [8]},
    "top layers": {"name": "finetuned", "top_layers": 1},
}


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    from transformers import AutoConfig

    folder = synthetic.tiny_encoder(tmp_path_factory.mktemp("encoders") / "tiny")
    no_dropout = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    AutoConfig.from_pretrained(folder, **no_dropout).save_pretrained(folder)
    return folder


@pytest.fixture
def agree(monkeypatch, tmp_path):
    """Train, save, load and predict on either device. What the device saved opens on the CPU."""

    def probabilities(model, items, **options):
        table = model.predict(items, **options)
        return table.filter(regex="^p_|positive_probability").to_numpy(float)

    def agree(ratings, items, images=None, **choices):
        on_cpu = dissensus.fit(ratings, seeds=1, device="cpu", **choices)
        expected = probabilities(on_cpu, items, images=images)
        with pretend.in_use(monkeypatch):
            trained = dissensus.fit(ratings, seeds=1, **choices)
            trained.save(tmp_path / "model")
            found = [
                probabilities(model, items, images=images)
                for model in (trained, dissensus.load(tmp_path / "model"))
            ]
        reopened = dissensus.load(tmp_path / "model", device="cpu")
        for each in (*found, probabilities(reopened, items, images=images)):
            np.testing.assert_allclose(each, expected, atol=1e-3)

    return agree


def test_the_recipes_cover_every_kind_of_model():
    assert {MODELS[keys["name"]].get("kind", "network") for keys in RECIPES.values()} == {
        *MODEL_KINDS
    }


@pytest.mark.parametrize("name", RECIPES)
def test_each_model(name, agree, encoder):
    agree(dissensus.read(RATINGS), TEXTS, encoder=encoder, model=RECIPES[name] | QUICK)


@pytest.mark.parametrize("loss", sorted(LOSSES.keys() - {"mse"}))  # that one is the regression's
def test_each_loss_on_ready_features(loss, agree):
    x = np.random.default_rng(0).normal(size=(60, 4))
    ratings = dissensus.read(
        RATINGS.assign(row=np.arange(240) // 4)[["row", "rating"]], item="row", features=x
    )
    condition = f"{'binary' if loss == 'bce' else 'likert'}_soft/{loss}"
    agree(ratings, x[:3], condition=condition, model={"name": "mlp", "hidden": [8]} | QUICK)


@pytest.mark.parametrize("model", ["tuned", "finetuned"])
def test_pairs_of_texts(model, agree, encoder):
    pairs = dissensus.read(RATINGS.assign(before="plain post"), text=["before", "text"])
    items = [("plain post", text) for text in TEXTS]
    agree(pairs, items, encoder=encoder, model={"name": model} | QUICK)


def test_spans(agree, encoder):
    spans = dissensus.read(RATINGS.assign(start=0, end=4), text="text", span=["start", "end"])
    items = [(text, 0, 4) for text in TEXTS]
    agree(spans, items, encoder=encoder, model={"name": "tuned"} | QUICK)


def test_images(agree, vision, tmp_path):
    names = [synthetic.image(tmp_path / f"images/{k}.png", 4 * k, k).name for k in range(60)]
    table = pd.DataFrame({"image": names, "rating": [1, 2, 3] * 20})
    ratings = dissensus.read(table, image="image", images=tmp_path / "images")
    agree(ratings, names[:2], tmp_path / "images", encoder=vision, model={"name": "tuned"} | QUICK)


def test_a_fine_tuning_goes_on_after_a_kill(encoder, tmp_path, monkeypatch, capsys):
    items = dissensus.read(RATINGS).ratings.items
    weights = Pretrained.resolve(Encoder(name="tiny", model=str(encoder)))
    model = Model(name="finetuned", **MODELS["finetuned"] | QUICK)
    sides, keep = np.array(["train", "train", "validation", "test"] * 15), finetuning._keep

    def logits(device="auto", checkpoint=None):
        features, condition = (
            open_encoder("text", weights, device=device),
            Condition.parse("likert_soft/ce"),
        )
        options = {"device": device, "checkpoint": checkpoint}
        return fit_run(items, features, sides, condition, model, 0, **options).logits

    def killed_after_keeping(*arguments):
        keep(*arguments)
        raise KeyboardInterrupt

    expected = logits("cpu")
    with pretend.in_use(monkeypatch):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(finetuning, "_keep", killed_after_keeping)
            logits(checkpoint=tmp_path / "checkpoint")
        found = logits(checkpoint=tmp_path / "checkpoint")
    assert "goes on after epoch 1" in capsys.readouterr().out
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_a_tensor_that_is_left_on_the_cpu_is_caught(agree, encoder, monkeypatch):
    monkeypatch.setattr(training_loss, "_tensor", lambda values, _: torch.tensor(values).float())
    with pytest.raises(RuntimeError, match="two devices"):
        agree(dissensus.read(RATINGS), TEXTS, encoder=encoder, model={"name": "mlp"} | QUICK)
