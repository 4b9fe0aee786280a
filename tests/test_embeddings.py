import numpy as np
import pytest
import torch

from dissensus.embeddings import combine, embed
from dissensus.encoders import TextEncoder
from dissensus.errors import InputError
from dissensus.settings import Encoder

TEXTS = ["kind reply", "rude " * 40, "vile", "plain note here today again"]


def resolve(folder, **more):
    return TextEncoder.resolve(Encoder(name="tiny", model=str(folder), **more))


def test_a_plain_transformer_is_mean_pooled_over_real_tokens_in_the_items_order(encoder):
    from transformers import AutoModel, AutoTokenizer

    tokenizer, network = AutoTokenizer.from_pretrained(encoder), AutoModel.from_pretrained(encoder)
    with torch.no_grad():
        alone = [
            network(**tokenizer(text, truncation=True, return_tensors="pt"))[0][0].mean(0).numpy()
            for text in TEXTS
        ]
    found = embed(resolve(encoder), [(text,) for text in TEXTS])
    np.testing.assert_allclose(found.features, alone, atol=1e-5)
    assert found.truncated == 1


def test_the_cache_encodes_only_new_texts_and_keeps_encoders_apart(encoder, tmp_path):
    tiny, items = resolve(encoder), [(text,) for text in TEXTS]
    first = embed(tiny, items[:3], tmp_path)
    second = embed(tiny, items[::-1], tmp_path)
    assert (first.encoded, second.encoded, second.truncated) == (3, 1, 1)
    np.testing.assert_array_equal(second.features[::-1][:3], first.features)
    shorter = embed(resolve(encoder, max_tokens=4), items, tmp_path)
    assert (shorter.encoded, shorter.truncated) == (4, 2)


def test_a_damaged_cache_is_encoded_again(encoder, tmp_path):
    embed(resolve(encoder), [("kind",)], tmp_path)
    (shard,) = tmp_path.rglob("*.safetensors")
    shard.write_bytes(shard.read_bytes()[:50])
    assert embed(resolve(encoder), [("kind",)], tmp_path).encoded == 1


def test_a_pair_gets_its_difference_product_and_cosine():
    u, v = np.array([[3.0, 4.0]]), np.array([[0.0, 2.0]])
    np.testing.assert_allclose(combine([u, v]), [[3, 4, 0, 2, 3, 2, 0, 8, 0.8]])
    np.testing.assert_allclose(combine([u, v, u]), [[3, 4, 0, 2, 3, 4]])


def test_fields_are_encoded_one_by_one(encoder):
    tiny = resolve(encoder)
    single = embed(tiny, [("kind",), ("vile",)]).features
    pair = embed(tiny, [("vile", "kind")]).features
    np.testing.assert_allclose(pair[0, :64], np.concatenate(single[::-1]), atol=1e-5)


def test_pickled_weights_are_not_loaded(encoder, tmp_path):
    from safetensors.torch import load_file

    for file in encoder.glob("*.json"):
        (tmp_path / file.name).write_bytes(file.read_bytes())
    torch.save(load_file(encoder / "model.safetensors"), tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match="safetensors"):
        embed(resolve(tmp_path), [("kind",)])


def test_an_encoder_that_cannot_be_had_says_what_to_do():
    with pytest.raises(InputError, match=r"no/such-model.*no network, copy its folder"):
        resolve("no/such-model")
