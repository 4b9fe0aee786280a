"""What encoders cost: the download and the time that are to be expected, and the time per item."""

import time
from collections.abc import Sequence

import torch

from dissensus.core.items import Fields
from dissensus.training.encoders.devices import choose_device, fast_bfloat16
from dissensus.training.encoders.embeddings import embed
from dissensus.training.encoders.frozen import open_encoder
from dissensus.training.encoders.pretrained import Pretrained
from dissensus.training.settings import ENCODERS

_BASE = (
    440,
    85,
)  # the megabytes of an encoder of BERT's base size, and its millions of products a token
_BYTES_PER_TOKEN, _MOST_TOKENS = 3.5, 400
_OF_THE_PEAK = 0.5  # the share of the speed of a matrix product at which an encoder runs
_SIDE, _TIMED_ITEMS = 1024, 64


def _size(weights: Pretrained) -> tuple[int, int]:
    known = (own.size for own in ENCODERS.values() if own.model == weights.model and own.size)
    return next(known, _BASE)


def forecast(encoders: Sequence[Pretrained], items: Sequence[Fields], device: str) -> str:
    """What will be downloaded, and about how long it takes to encode all the items."""
    texts = {text for item in items for text in item}
    tokens = sum(min(2 + len(text.encode()) / _BYTES_PER_TOKEN, _MOST_TOKENS) for text in texts)
    products = 1e6 * tokens * sum(_size(weights)[1] for weights in encoders)
    minutes = products / (_OF_THE_PEAK * _products_per_second(choose_device(device))) / 60
    missing = [f"{own.model} (about {_size(own)[0]} MB)" for own in encoders if not own.at_hand]
    download = f"It will download {' and '.join(missing)}." if missing else "It downloads nothing."
    duration = f"about {minutes:.0f} minutes" if minutes >= 1.5 else "about a minute"
    return f"{download} Encoding takes {duration}, less what an earlier run has done."


def _products_per_second(device: str) -> float:
    matrix = torch.ones(_SIDE, _SIDE, dtype=torch.bfloat16 if fast_bfloat16(device) else None).to(
        device
    )

    def seconds() -> float:
        start = time.perf_counter()
        (matrix @ matrix).sum().item()
        return time.perf_counter() - start

    return _SIDE**3 / min(seconds() for _ in range(3))


def seconds_per_item(weights: Pretrained, items: Sequence[Fields], device: str) -> float:
    """The time to encode an item among others, once the encoder is loaded."""
    encoder, some = (
        open_encoder("text", weights, device=device),
        items[:: 1 + len(items) // _TIMED_ITEMS],
    )
    embed(encoder, some[:1])
    start = time.perf_counter()
    embed(encoder, some)
    return (time.perf_counter() - start) / len(some)
