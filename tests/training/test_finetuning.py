import numpy as np
import pandas as pd
import pytest
import synthetic
import torch

import dissensus
from dissensus.core.runs import Condition
from dissensus.training import finetuning as finetuned
from dissensus.training.encoders.frozen import open_encoder
from dissensus.training.encoders.pretrained import Pretrained
from dissensus.training.fitting import fit_run
from dissensus.training.parsing import parse_model
from dissensus.training.settings import Encoder


@pytest.fixture(scope="module")
def train(encoder):
    frame = pd.DataFrame(synthetic.ratings(200), columns=["text", "annotator", "rating"])
    items = dissensus.read(frame).ratings.items
    sides = np.resize(["train", "train", "validation", "test"], len(items))
    reader = open_encoder("text", Pretrained.resolve(Encoder(name="tiny", model=str(encoder))))

    def train(checkpoint=None, **keys):
        model = parse_model({"name": "finetuned", "learning_rate": 3e-3, **keys})
        condition = Condition("likert_soft", "cum_ce")
        return fit_run(items, reader, sides, condition, model, 0, checkpoint=checkpoint)

    return train


def test_the_rate_warms_up_and_decays():
    assert [finetuned.schedule(at, 0.2) for at in (0.1, 0.2, 0.6, 1)] == pytest.approx(
        [0.5, 1, 0.5, 0]
    )
    assert finetuned.schedule(0.9, None) == 1


def test_batches_hold_every_item_once_and_little_padding():
    torch.manual_seed(0)
    lengths = torch.randint(5, 100, (1000,))
    batches = finetuned.batches_by_length(lengths, 32)
    assert sorted(torch.cat(batches).tolist()) == list(range(1000))
    assert sum(len(rows) * lengths[rows].max() for rows in batches) < 1.15 * lengths.sum()


def test_it_learns_and_says_first_how_long_it_will_take(train, capsys):
    losses = train(max_epochs=8).history.validation_loss
    assert losses[-1] < 0.8 * losses[0]
    assert capsys.readouterr().out.startswith("Fine-tuning will take about 00:")


def test_only_the_top_layers_are_trained_and_stored(train):
    names = [name for name in train(top_layers=1).fitted.state_dict() if name.startswith("encoder")]
    assert names and all(".layer.1." in name for name in names)


def test_a_killed_training_goes_on_from_its_last_epoch_to_the_same_model(
    train, tmp_path, monkeypatch
):
    whole, epoch, started = train(), finetuned._Training._epoch, []

    def killed_once(self, number, **options):
        started.append(number)
        if started == [0, 1, 2]:
            raise KeyboardInterrupt
        return epoch(self, number, **options)

    monkeypatch.setattr(finetuned._Training, "_epoch", killed_once)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "checkpoint")
    resumed = train(tmp_path / "checkpoint")
    assert started == [0, 1, 2, 2, 3] and resumed.history == whole.history
    np.testing.assert_array_equal(resumed.logits, whole.logits)


def test_a_plain_finetune_key_keeps_the_papers_settings_whatever_the_name():
    for name in ("finetuned", "mine"):
        model = parse_model({"name": name, "finetune": True})
        assert (model.learning_rate, model.batch_size, model.warm_up) == (1e-5, 8, None)
    with pytest.raises(dissensus.InputError, match="top_layers is for fine-tuning"):
        parse_model({"name": "mlp", "top_layers": 2})
