import numpy as np
import pytest
import torch

from dissensus import models, training
from dissensus.errors import InputError
from dissensus.losses import LOSSES
from dissensus.scored import log_softmax
from dissensus.settings import Model

FEATURES = np.random.default_rng(0).normal(size=(400, 6)).astype(np.float32)
TARGETS = np.exp(log_softmax(2 * FEATURES[:, :3]))
SIDES = np.array(["train", "train", "train", "validation", "test"] * 80)


def fit(seed=0, loss="cum_ce", targets=TARGETS, features=FEATURES, **settings):
    model = Model(**{"name": "small", "hidden": [32], "max_epochs": 30, **settings})
    return training.train(
        features, targets, SIDES, loss=LOSSES[loss].per_item, model=model, seed=seed
    )


def logits(done):
    return models.predict_logits(done.network, FEATURES)


def test_the_same_seed_gives_the_same_logits_and_another_does_not():
    first = logits(fit(max_epochs=3))
    np.testing.assert_array_equal(first, logits(fit(max_epochs=3)))
    assert not np.allclose(first, logits(fit(seed=1, max_epochs=3)))


def test_cum_kl_trains_the_same_model_as_cum_ce():
    np.testing.assert_array_equal(logits(fit(loss="cum_kl")), logits(fit(loss="cum_ce")))


@pytest.mark.parametrize("loss", [name for name, loss in LOSSES.items() if not loss.binary])
def test_each_loss_learns_a_planted_distribution(loss):
    test = SIDES == "test"
    q = np.exp(log_softmax(logits(fit(loss=loss, learning_rate=0.01))))
    assert ((q - TARGETS)[test] ** 2).sum() < 0.1 * ((TARGETS.mean(0) - TARGETS)[test] ** 2).sum()


def test_test_items_have_no_effect_on_training():
    targets, features = TARGETS.copy(), FEATURES.copy()
    targets[SIDES == "test"], features[SIDES == "test"] = np.nan, np.nan
    blind = fit(targets=targets, features=features, max_epochs=3)
    np.testing.assert_array_equal(logits(blind), logits(fit(max_epochs=3)))


def test_training_stops_five_epochs_after_the_best_and_restores_it():
    noise = np.eye(3)[np.random.default_rng(1).integers(3, size=400)]
    done = fit(targets=noise, learning_rate=0.02)
    held = SIDES == "validation"
    final = LOSSES["cum_ce"].per_item(torch.tensor(logits(done)[held]), torch.tensor(noise[held]))
    assert len(done.validation_loss) == done.best_epoch + 5 < 30
    assert final.mean().item() == pytest.approx(min(done.validation_loss), rel=1e-5)


def test_a_loss_that_turns_nan_is_an_error():
    with pytest.raises(InputError, match=r"NaN.*epoch 1.*learning_rate"):
        fit(learning_rate=1e30)


def test_the_adam_step_is_that_of_torch_optim():
    ours, theirs = (torch.tensor([1.0, -2.0], requires_grad=True) for _ in range(2))
    fused, plain = training.Adam([ours], 0.1), torch.optim.Adam([theirs], 0.1)
    for _ in range(20):
        fused.step((ours**4).sum())
        plain.zero_grad()
        (theirs**4).sum().backward()
        plain.step()
    torch.testing.assert_close(ours, theirs)


def test_the_default_network_is_the_papers():
    settings = Model(name="mlp")
    network = models.mlp(384, settings.hidden, 9, settings.dropout)
    assert [layer.out_features for layer in network[::3]] == [512, 256, 9]
    assert [layer.p for layer in network[2::3]] == [0.2, 0.2]


def test_stored_weights_give_the_same_logits(tmp_path):
    done = fit(hidden=[8, 4], max_epochs=2)
    models.save_weights(done.network, tmp_path / "model.safetensors")
    again = models.predict_logits(models.load_mlp(tmp_path / "model.safetensors"), FEATURES)
    np.testing.assert_array_equal(again, logits(done))
