"""Joined encoders, and the search of `--effort best`. Tiny encoders take the built-in names."""

import shutil

import numpy as np
import pandas as pd
import pytest
import synthetic

import dissensus
from dissensus.model import trainings
from dissensus.model.candidates import chosen_among
from dissensus.stats.scored import Scored
from dissensus.training.encoders.text import TextEncoder
from dissensus.training.settings import ENCODERS, BuiltIn

FRAME = pd.DataFrame(synthetic.ratings(480), columns=["text", "annotator", "rating"])
QUICK = {"model": "logistic", "condition": "normalised/ce", "seeds": 1}
TEXTS = ["lovely note", "vile note", "kind quip today"]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """The default knows no mood, and each of the other two knows one end of the scale."""
    home, moods = tmp_path_factory.mktemp("parts"), list(synthetic.MOODS)
    unknown = {"sbert": moods, "mpnet": moods[:3], "toxic_bert": moods[2:]}
    return {
        name: synthetic.tiny_encoder(home / name, width=16 + 8 * place, unknown=words)
        for place, (name, words) in enumerate(unknown.items())
    }


@pytest.fixture
def encoded(folders, monkeypatch):
    """The number of texts in each call of an encoder."""
    for name, folder in folders.items():
        monkeypatch.setitem(ENCODERS, name, BuiltIn(str(folder), None))
    calls, batches = [], TextEncoder.batches
    monkeypatch.setattr(
        TextEncoder, "batches", lambda own, units: calls.append(len(units)) or batches(own, units)
    )
    return calls


def test_a_join_knows_what_its_parts_know_and_encodes_nothing_twice(encoded, folders, tmp_path):
    rated = dissensus.read(FRAME)
    errors = {
        name: (model := dissensus.fit(rated, encoder=name, cache=tmp_path / "cache", **QUICK)).test[
            "brier"
        ]
        for name in ("mpnet", "toxic_bert", "mpnet+toxic_bert")
    }
    assert encoded == [480, 480] and errors.pop("mpnet+toxic_bert") < 0.9 * min(errors.values())
    model.save(tmp_path / "model")
    moved = shutil.move(tmp_path / "model", tmp_path / "moved")
    assert sorted(path.name for path in moved.glob("encoder/*")) == ["1", "2"]
    pd.testing.assert_frame_equal(dissensus.load(moved).predict(TEXTS), model.predict(TEXTS))


def test_an_average_is_the_mean_of_its_parts_models(encoded, tmp_path):
    rated, names = dissensus.read(FRAME), ["mpnet", "toxic_bert"]
    dissensus.fit(rated, encoder={"parts": names, "averaged": True}, **QUICK).save(tmp_path)

    def uncalibrated(model):
        q = model.predict(TEXTS).filter(regex="^p_").to_numpy() ** model.record.temperature
        return q / q.sum(1, keepdims=True)

    parts = [uncalibrated(dissensus.fit(rated, encoder=name, **QUICK)) for name in names]
    assert uncalibrated(dissensus.load(tmp_path)) == pytest.approx(np.mean(parts, 0), abs=1e-5)


def test_best_says_what_it_tries_and_later_weeks_keep_its_choice(encoded, tmp_path, cli):
    FRAME[:1600].to_csv(path := tmp_path / "ratings.csv", index=False)
    command = ["train", path, "--out", out := tmp_path / "model"]
    assert "add --effort best" in cli(*command).out
    printed, record = cli(*command, "--effort", "best"), dissensus.load(out).record
    assert "It downloads nothing. Encoding takes about" in printed.err
    assert record.search.chosen == "mpnet+toxic_bert" and "| Time for an item" in printed.out
    errors = {own.name: own.error for own in record.search.candidates}
    assert list(errors) == ["sbert", "mpnet", "toxic_bert", "mpnet+toxic_bert", "mpnet/toxic_bert"]
    assert max(errors, key=errors.get) == "sbert"

    FRAME.to_csv(path, index=False)
    encoded.clear()
    cli(*command)
    assert max(encoded) == 80 and dissensus.load(out).record.run.encoder == "mpnet+toxic_bert"


def test_best_goes_on_after_a_kill_and_no_test_item_has_a_say(encoded, tmp_path, monkeypatch):
    rated, fitted, fit_run = dissensus.read(FRAME), [], trainings.fit_run

    def dying_once(*given, **named):
        fitted.append(None)
        if len(fitted) == 3:
            raise KeyboardInterrupt
        return fit_run(*given, **named)

    monkeypatch.setattr(trainings, "fit_run", dying_once)
    with pytest.raises(KeyboardInterrupt):
        dissensus.fit(rated, effort="best", cache=tmp_path, **QUICK)
    search = dissensus.fit(rated, effort="best", cache=tmp_path, **QUICK).record.search
    assert len(fitted) == 4 + 1 and encoded.count(480) == 3

    is_test = FRAME["text"].isin(rated.items.query("split == 'test'")["text"])
    turned = dissensus.read(FRAME.assign(rating=FRAME["rating"].mask(is_test, 6 - FRAME["rating"])))
    again = dissensus.fit(turned, effort="best", cache=tmp_path, **QUICK).record.search
    assert [own.error for own in again.candidates] == [own.error for own in search.candidates]


@pytest.mark.parametrize(("gain", "chosen"), [(0.02, "cheap"), (0.3, "dear")])
def test_a_dearer_candidate_must_be_clearly_better(gain, chosen):
    rng = np.random.default_rng(1)
    logit = rng.normal(size=1000)
    yes = rng.binomial(3, 1 / (1 + np.exp(-logit)))

    def scored(noise):
        own = logit + noise * rng.normal(size=1000)
        return Scored(np.column_stack([3 - yes, yes]), -np.logaddexp(0, np.outer(own, [1, -1])), 1)

    cheap, dear = scored(0.8), scored(0.8 - gain)
    assert ((dear.q - dear.p) ** 2).sum() < ((cheap.q - cheap.p) ** 2).sum()
    assert chosen_among([{"cheap": cheap}, {"dear": dear}], np.arange(1000), "brier") == chosen


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"encoder": "mpnet+mpnet"}, "a name of its own"),
        ({"encoder": "mpnet+sbert", "model": "finetuned"}, "fine-tunes one encoder"),
        ({"encoder": {"parts": ["mpnet", "sbert"], "max_tokens": 8}}, "on each of those"),
        ({"effort": "most"}, "'quick' or 'best'"),
    ],
)
def test_what_cannot_be_joined_is_refused(options, words):
    with pytest.raises(dissensus.InputError, match=words):
        dissensus.fit(dissensus.read(FRAME[:200]), **options)
