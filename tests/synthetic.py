"""Synthetic ratings, and a tiny untrained encoder that can tell their words apart."""

import csv

import numpy as np

from dissensus.core.items import Items
from dissensus.core.scale import Scale

MOODS = {"lovely": 1.2, "kind": 2.0, "plain": 3.0, "rude": 4.0, "vile": 4.8}
THINGS = [
    "reply",
    "note",
    "answer",
    "remark",
    "post",
    "letter",
    "message",
    "comment",
    "review",
    "tweet",
    "email",
    "quip",
]
PLACES = ["today", "again", "here", "online", "lately", "now", "indeed", "overall"]
NASTY = ["<script>alert(1)</script>", "=1+1", "50% & more_"]


def ratings(items=150, annotators=4, seed=0):
    """Rows of text, annotator and a rating from 1 to 5 that follows the text's first word."""
    rng = np.random.default_rng(seed)
    texts = [f"{mood} {thing} {place}" for place in PLACES for thing in THINGS for mood in MOODS]
    return [
        (text, f"r{annotator}", int(np.clip(round(rng.normal(MOODS[text.split()[0]], 0.8)), 1, 5)))
        for text in texts[:items]
        for annotator in range(annotators)
    ]


def save(path, rows, header=("text", "annotator", "rating")):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def items(counts, groups=None, split=None):
    ids = [f"i{row}" for row in range(len(counts))]
    return Items(
        scale=Scale(tuple(range(1, len(counts[0]) + 1))),
        field_names=["text"],
        ids=ids,
        fields=[(name,) for name in ids],
        source_ids=[()] * len(ids),
        groups=groups or ids,
        split=split or [""] * len(ids),
        counts=np.array(counts),
        own_split=split is not None,
    )


def tiny_encoder(folder, more=(), width=32, unknown=()):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *MOODS, *THINGS, *PLACES, *more]
    known = [word for word in words if word not in unknown]
    vocabulary = {word: index for index, word in enumerate(known)}
    BertTokenizer(vocab=vocabulary, model_max_length=16).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": width, "intermediate_size": 32, "max_position_embeddings": 16}
    config = BertConfig(vocab_size=len(words), num_hidden_layers=2, num_attention_heads=2, **sizes)
    BertModel(config).save_pretrained(folder)
    return folder


def tiny_vision(folder):
    import torch
    from transformers import ConvNextImageProcessorPil, ResNetConfig, ResNetModel

    ConvNextImageProcessorPil(size={"shortest_edge": 16}).save_pretrained(folder)
    torch.manual_seed(0)
    ResNetModel(
        ResNetConfig(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1])
    ).save_pretrained(folder)
    return folder


def image(path, shade, seed=0):
    from PIL import Image

    pixels = np.random.default_rng(seed).normal(shade, 10, (20, 24, 3)).clip(0, 255)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.astype(np.uint8)).save(path)
    return path


def crowd(kind, *, minority="own", each=80, seed=0):
    """Ratings by 100 annotators, each named for what was planted in them.

    `kind` is a `scale` of five levels, `binary`, or five `classes`. The minority rates by a view
    of its `own`, by the `reverse` of the others', or by its own on `half` of the items.
    """
    rng = np.random.default_rng(seed)
    planted = ["random", "constant"] + ["strict", "lenient"] * (kind != "classes")
    roles = planted * 6 + ["minority"] * (16 if minority else 0)
    roles += ["typical"] * (100 - len(roles))
    size, levels = each * 100 // 6, 2 if kind == "binary" else 5
    view, other = rng.normal(size=(2, size))
    other = {"reverse": -view, "half": np.where(np.arange(size) % 2, view, other)}.get(
        minority, other
    )
    rows = []
    for number, role in enumerate(roles):
        seen = rng.choice(size, each, replace=False)
        hidden = (other if role == "minority" else view)[seen]
        if kind == "classes":
            true = np.digitize(hidden, [-0.84, -0.25, 0.25, 0.84])
            given = np.where(rng.random(each) < 0.75, true, rng.integers(5, size=each))
        else:
            shift = {"strict": 0.8, "lenient": -0.8}.get(role, rng.normal(0, 0.08))
            felt = hidden + shift + rng.normal(0, 0.6, each)
            given = 1 * (felt > 0) if kind == "binary" else np.clip((2 + felt).round(), 0, 4)
        if role == "random":
            given = rng.integers(levels, size=each)
        if role == "constant":
            given = np.where(rng.random(each) < 0.97, number % levels, given)
        rows += [(f"i{i}", f"{role}{number}", int(r)) for i, r in zip(seen, given, strict=True)]
    return rows
