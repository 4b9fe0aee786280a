"""Encoders that are incomplete or unusual, and texts that an encoder cannot read."""

import json
import logging
import shutil

import numpy as np
import pytest
import synthetic
import torch
from safetensors.torch import load_file, save_file

from dissensus.core.errors import InputError
from dissensus.study.parsing import parse_study
from dissensus.training.encoders.embeddings import embed
from dissensus.training.encoders.frozen import open_encoder
from dissensus.training.encoders.pretrained import Pretrained, unavailable
from dissensus.training.parsing import encoder_entry
from dissensus.training.settings import Encoder


@pytest.fixture
def folder(encoder, tmp_path):
    return shutil.copytree(encoder, tmp_path / "odd")


def encoded(folder, *texts, **changes):
    weights = Pretrained.resolve(Encoder(name="odd", model=str(folder))).model_copy(update=changes)
    record, blocks = embed(open_encoder("text", weights), [(text,) for text in texts])
    return record, next(blocks)[0]


def edit(path, **changes):
    merged = json.loads(path.read_text()) | changes
    path.write_text(json.dumps({key: value for key, value in merged.items() if value is not None}))


def drop_a_layer(folder):
    weights = load_file(folder / "model.safetensors")
    kept = {name: each.clone() for name, each in weights.items() if "layer.1." not in name}
    save_file(kept, folder / "model.safetensors")


def drop_the_tokenizer(folder):
    for file in folder.glob("tokenizer*"):
        file.unlink()


def ask_for_own_code(folder):
    edit(folder / "config.json", auto_map={"AutoModel": "modeling.Own"})


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (drop_a_layer, "weights are missing"),
        (drop_the_tokenizer, "tokenizer files are missing"),
        (ask_for_own_code, "code of its own"),
    ],
)
def test_an_encoder_that_would_give_wrong_vectors_is_refused(damage, words, folder):
    damage(folder)
    with pytest.raises(InputError, match=f'could not be loaded: "[^"]*{words}'):
        encoded(folder, "kind")


@pytest.mark.parametrize("family", ["NomicBert", "Gte"])
def test_an_encoder_that_names_code_which_transformers_has_taken_in_runs(family, folder):
    import transformers

    if not hasattr(transformers, f"{family}Model"):
        pytest.skip("this release of transformers does not have it")
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2, "vocab_size": 40}
    config = getattr(transformers, f"{family}Config")(num_hidden_layers=2, **sizes)
    getattr(transformers, f"{family}Model")(config).save_pretrained(folder)
    expected = encoded(folder, "kind note")[1]
    ask_for_own_code(folder)
    np.testing.assert_array_equal(encoded(folder, "kind note")[1], expected)


@pytest.mark.parametrize(
    ("keys", "prefix"),
    [
        (encoder_entry("intfloat/e5-small-v2"), "query: "),
        (encoder_entry("nomic-ai/nomic-embed-text-v1.5"), "classification: "),
        (encoder_entry("intfloat/e5-small-v2") | {"prefix": ""}, ""),
        (encoder_entry("intfloat/e5-mistral-7b-instruct"), ""),
        ("sbert", ""),
    ],
)
def test_an_encoder_gets_the_prefix_that_its_card_asks_for(keys, prefix):
    assert parse_study({"encoders": [keys]}).encoders[0].prefix == prefix


def test_a_file_that_windows_drops_into_an_encoders_folder_changes_nothing(folder):
    weights = Pretrained.resolve(Encoder(name="odd", model=str(folder)))
    (folder / "Thumbs.db").write_text("litter")
    assert Pretrained.resolve(Encoder(name="odd", model=str(folder))) == weights


def test_a_tokenizer_that_states_no_limit_gets_that_of_its_network(folder, encoder):
    edit(folder / "tokenizer_config.json", model_max_length=None)
    (record, found), (_, expected) = (encoded(each, "rude " * 900) for each in (folder, encoder))
    assert record.truncated == 1
    np.testing.assert_array_equal(found, expected)


def test_truncate_dim_is_followed_except_by_models_of_format_1(folder, tmp_path):
    from sentence_transformers import SentenceTransformer

    SentenceTransformer(str(folder), truncate_dim=8).save(str(tmp_path / "short"))
    expected = SentenceTransformer(str(tmp_path / "short")).encode(["kind"])
    np.testing.assert_allclose(encoded(tmp_path / "short", "kind")[1], expected, atol=1e-5)
    assert expected.shape == (1, 8)
    assert encoded(tmp_path / "short", "kind", truncate_dim=False)[1].shape == (1, 32)


@pytest.mark.parametrize(
    ("error", "remedy"),
    [
        (OSError("401 Client Error.\nCannot access gated repo for url"), "HF_TOKEN"),
        (ValueError("You need to have sentencepiece installed"), "pip install sentencepiece"),
    ],
)
def test_the_remedy_follows_the_cause(error, remedy):
    assert remedy in str(unavailable("some/model", error))


def test_only_the_start_of_a_long_text_is_tokenised(encoder):
    text = "vile note " * 100_000
    reader = open_encoder("text", Pretrained.resolve(Encoder(name="e", model=str(encoder)))).reader
    assert len(reader.prepared(text)) < 2000
    np.testing.assert_allclose(*encoded(encoder, text, text[:200])[1], atol=1e-6)


def test_emoji_are_spelled_out_except_for_models_of_format_1(tmp_path):
    folder = synthetic.tiny_encoder(tmp_path, more=["red", "heart", "face", "vomiting"])
    texts = "note❤️", "note🤮", "note red heart"
    loving, sick, spelled = encoded(folder, *texts)[1]
    np.testing.assert_allclose(loving, spelled, atol=1e-6)
    assert np.abs(loving - sick).max() > 0.1
    np.testing.assert_allclose(*encoded(folder, *texts[:2], spell_emoji=False)[1], atol=1e-6)


def test_texts_of_mostly_unknown_tokens_are_counted(encoder):
    assert encoded(encoder, "грубый ответ here", "rude reply здесь")[0].unknown == 1


def test_loading_an_encoder_leaves_the_callers_generator_and_logging_alone(encoder):
    from transformers import logging as theirs

    theirs.set_verbosity_info()
    state = torch.get_rng_state()
    encoded(encoder, "kind")
    verbosity = theirs.get_verbosity()
    theirs.set_verbosity_warning()
    assert verbosity == logging.INFO and torch.equal(torch.get_rng_state(), state)
