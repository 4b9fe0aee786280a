import itertools
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import synthetic
import torch
from huggingface_hub._tree_cache import TreeCacheEntry, write_tree_cache
from PIL import Image

from dissensus.core.errors import InputError
from dissensus.training.encoders import embeddings, frozen, vector_cache
from dissensus.training.encoders.embeddings import combine
from dissensus.training.encoders.frozen import open_encoder
from dissensus.training.encoders.pretrained import Pretrained
from dissensus.training.settings import Encoder

TEXTS = ["kind reply", "rude " * 40, "vile", "plain note here today again"]


def resolve(folder, kind="text", images=None, precision="float32", **more):
    settings = Encoder(name="tiny", model=str(folder), precision=precision, **more)
    return open_encoder(kind, Pretrained.resolve(settings), images)


def embed(encoder, items, cache=None):
    record, blocks = embeddings.embed(encoder, items, cache)
    features, layers = map(np.concatenate, zip(*blocks, strict=True))
    return SimpleNamespace(**dict(record), features=features, layers=layers)


def states(encoder, text):
    """Each layer's states of one text, straight from transformers."""
    from transformers import AutoModel, AutoTokenizer

    tokenizer, network = AutoTokenizer.from_pretrained(encoder), AutoModel.from_pretrained(encoder)
    with torch.no_grad():
        found = network(
            **tokenizer(text, truncation=True, return_tensors="pt"), output_hidden_states=True
        )
    return [layer[0].numpy() for layer in found.hidden_states]


def test_a_plain_transformer_is_mean_pooled_over_real_tokens_in_the_items_order(encoder):
    alone = np.array([[layer.mean(0) for layer in states(encoder, text)] for text in TEXTS])
    found = embed(resolve(encoder), [(text,) for text in TEXTS])
    np.testing.assert_allclose(found.features, alone[:, 2], atol=1e-5)
    np.testing.assert_allclose(found.layers, alone[:, :2].reshape(len(TEXTS), -1), atol=1e-5)
    assert found.truncated == 1


def test_the_cache_encodes_only_new_texts_and_keeps_encoders_apart(encoder, tmp_path):
    tiny, items = resolve(encoder), [(text,) for text in TEXTS]
    first = embed(tiny, items[:3], tmp_path)
    second = embed(tiny, items[::-1], tmp_path)
    assert (first.encoded, second.encoded, second.truncated) == (3, 1, 1)
    np.testing.assert_array_equal(second.features[::-1][:3], first.features)
    shorter = embed(resolve(encoder, max_tokens=4), items, tmp_path)
    assert (shorter.encoded, shorter.truncated) == (4, 2)


@pytest.mark.parametrize(
    "damage", [lambda b: b[:50], lambda b: b[:-8], lambda b: b[:-8] + bytes(8)]
)
def test_a_damaged_cache_is_encoded_again(damage, encoder, tmp_path):
    embed(resolve(encoder), [("kind",)], tmp_path)
    (shard,) = tmp_path.rglob("*.npy")
    shard.write_bytes(damage(shard.read_bytes()))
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


def test_a_stopped_embedding_goes_on_from_its_last_chunk_to_the_same_bytes(
    encoder, tmp_path, monkeypatch
):
    monkeypatch.setattr(vector_cache, "CHUNK_UNITS", 40)
    monkeypatch.setattr(embeddings, "BLOCK_ITEMS", 64)
    monkeypatch.setitem(frozen.TOKENS_PER_BATCH, "cpu", 100)
    items = [
        (text + " now" * (row % 7),) for row, (text, _, _) in enumerate(synthetic.ratings(200, 1))
    ]
    whole, stopped = embed(resolve(encoder), items, tmp_path / "whole"), resolve(encoder)
    batches = stopped.batches

    def dying(units):
        yield from itertools.islice(batches(units), 11)
        raise KeyboardInterrupt

    stopped.batches = dying
    with pytest.raises(KeyboardInterrupt):
        embed(stopped, items, tmp_path / "resumed")
    resumed = embed(resolve(encoder), items, tmp_path / "resumed")
    assert 0 < resumed.encoded <= 120
    np.testing.assert_array_equal(resumed.features, whole.features)
    first, second = ({p.name for p in tmp_path.glob(f"{d}/**/*.npy")} for d in ("whole", "resumed"))
    assert first == second


def test_bfloat16_is_close_to_float32_and_is_not_the_same(encoder):
    items = [(text,) for text in TEXTS]
    a, b = (embed(resolve(encoder, precision=p), items).features for p in ("float32", "bfloat16"))
    cosine = (a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
    assert cosine.min() > 0.999 and not np.array_equal(a, b)


@pytest.mark.parametrize("fast", [False, True])
def test_bfloat16_is_chosen_only_where_the_hardware_has_it(fast, encoder, monkeypatch):
    monkeypatch.setattr(frozen, "_SMALL_NETWORK", 0)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": fast})
    kinds = {weights.dtype for weights in resolve(encoder, precision="auto").network.parameters()}
    assert (torch.bfloat16 in kinds) == fast


def test_the_cache_keeps_apart_what_auto_precision_meant_on_two_machines(
    encoder, tmp_path, monkeypatch
):
    for fast in (False, True):
        monkeypatch.setattr(torch.cpu, "get_capabilities", lambda f=fast: {"avx512_bf16": f})
        assert embed(resolve(encoder, precision="auto"), [("kind",)], tmp_path).encoded == 1


def test_a_batch_that_runs_out_of_memory_is_halved(encoder):
    items, cramped = [(text,) for text in TEXTS], resolve(encoder)
    forward = cramped.reader.tokenised

    def limited(texts):
        if len(texts) > 1:
            raise torch.OutOfMemoryError
        return forward(texts)

    cramped.reader.tokenised = limited
    np.testing.assert_allclose(
        embed(cramped, items).features, embed(resolve(encoder), items).features, atol=1e-5
    )


def test_a_span_is_the_mean_of_its_tokens_in_context_and_each_text_is_encoded_once(encoder):
    text, spans = "plain note here today", resolve(encoder, "span")
    seen = []
    spans.network.transformers_model.register_forward_hook(
        lambda _, __, out: seen.append(len(out[0]))
    )
    found = embed(spans, [(text, "6", "15"), (text, "1", "3"), ("kind note", "5", "9")])
    last, other = states(encoder, text)[-1], states(encoder, "kind note")[-1]
    np.testing.assert_allclose(found.features, [last[2:4].mean(0), last[1], other[2]], atol=1e-5)
    assert sum(seen) == 2 and found.truncated == 0


def test_a_span_beyond_the_length_limit_is_encoded_in_a_window_of_its_own(encoder):
    text = "plain " * 40 + "vile" + " note" * 3
    found = embed(resolve(encoder, "span"), [(text, "240", "244"), (text, "0", "244")])
    windows = [states(encoder, "plain " * n + "vile" + " note" * 3)[-1][n + 1] for n in range(11)]
    assert np.abs(windows - found.features[0]).max(1).min() < 1e-5
    assert found.truncated == 1


def test_images_get_the_models_own_pooling_and_a_replaced_one_is_encoded_again(vision, tmp_path):
    from transformers import AutoImageProcessor, AutoModel

    items = [(synthetic.image(tmp_path / f"{shade}.png", shade).name,) for shade in (40, 200)]
    found = embed(resolve(vision, "image", tmp_path), items, tmp_path / "cache")
    pixels = AutoImageProcessor.from_pretrained(vision)(
        Image.open(tmp_path / "200.png"), return_tensors="pt"
    )
    with torch.no_grad():
        expected = AutoModel.from_pretrained(vision)(**pixels).pooler_output.flatten()
    np.testing.assert_allclose(found.features[1], expected, atol=1e-5)
    synthetic.image(tmp_path / "40.png", 90)
    assert embed(resolve(vision, "image", tmp_path), items, tmp_path / "cache").encoded == 1


@pytest.mark.parametrize("damage", [lambda content: content[:60], lambda content: b"text"])
def test_a_broken_image_is_named(damage, vision, tmp_path):
    path = synthetic.image(tmp_path / "cat.png", 40)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=r'"cat\.png" is broken'):
        embed(resolve(vision, "image", tmp_path), [("cat.png",)])


def test_an_encoder_of_the_wrong_kind_is_refused(encoder, vision, tmp_path):
    synthetic.image(tmp_path / "cat.png", 40)
    for wrong in (resolve(encoder, "image", tmp_path), resolve(vision)):
        with pytest.raises(InputError, match="kind of input"):
            embed(wrong, [("cat.png",)])


def test_a_partial_cache_is_never_taken_for_a_whole_one(encoder, tmp_path, monkeypatch):
    """With no network, nothing says whether the encoder has a modules.json, and so its pooling."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    shutil.copytree(encoder, tmp_path / "models--some--tiny/snapshots" / (commit := "a" * 40))
    weights = Pretrained(model="some/tiny", revision=commit, local=False)
    for attempt in (weights.fetch, open_encoder("text", weights).load):
        with pytest.raises(InputError, match="could not be loaded"):
            attempt()
    assert not weights.at_hand
    (absent := tmp_path / "models--some--tiny/.no_exist" / commit).mkdir(parents=True)
    (absent / "modules.json").touch()
    weights.fetch()
    assert weights.at_hand


def test_a_cache_that_was_stocked_elsewhere_loads_with_no_network(encoder, tmp_path, monkeypatch):
    """`hf download` leaves the files and the hub's list of them, and no note on a missing file."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    cached, commit = tmp_path / "models--some--tiny", "a" * 40
    shutil.copytree(encoder, cached / "snapshots" / commit)
    listed = {f.name: TreeCacheEntry(f.stat().st_size, "b" * 40) for f in encoder.iterdir()}
    write_tree_cache(str(cached), commit, listed)
    weights = Pretrained(model="some/tiny", revision=commit, local=False)
    assert open_encoder("text", weights).load().max_seq_length == 16
    weights.fetch()
    assert weights.at_hand


def test_the_hubs_list_of_files_says_which_exist(encoder, tmp_path, monkeypatch):
    """Here, as behind a proxy, a request for a missing file fails like any other request."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    shutil.copytree(encoder, tmp_path / "models--some--tiny/snapshots" / (commit := "a" * 40))
    weights = Pretrained(model="some/tiny", revision=commit, local=False)
    listed = ["config.json", "modules.json"]
    monkeypatch.setattr("huggingface_hub.list_repo_files", lambda model, revision: listed)
    with pytest.raises(InputError, match="could not be loaded"):
        weights.fetch()
    listed.remove("modules.json")
    weights.fetch()
    assert weights.at_hand
