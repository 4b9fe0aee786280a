"""What the encoders of texts, spans and images share. torch is imported only to encode."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dissensus.core.items import Fields, hash64
from dissensus.reading.formats.archives import Archive, open_archive
from dissensus.reading.settings import INPUT_KINDS
from dissensus.training.encoders.pretrained import Pretrained

if TYPE_CHECKING:
    from torch import Tensor

# Sorted by length, a batch this size wastes little on padding and stays in a CPU's cache.
TOKENS_PER_BATCH = {"cpu": 2048, "mps": 8192, "cuda": 32768}
_SMALL_NETWORK = 5_000_000  # weights; below this, there is little time for bfloat16 to save


class Batch(NamedTuple):
    """Some units, encoded."""

    rows: np.ndarray  # into the units that were asked for
    vectors: np.ndarray  # (rows, dimensions)
    layers: np.ndarray  # the same from inner layers, side by side
    truncated: np.ndarray  # whether each was cut to the length limit
    unknown: np.ndarray  # whether most of its tokens are unknown to the encoder


class Frozen(ABC):
    """Encodes units: an item's fields one by one, or the item as a whole."""

    noun: str  # what a unit is called

    archive: Archive | None = None  # where the items are, if they are files

    def __init__(self, weights: Pretrained, device: str = "auto") -> None:
        self.weights, self._wanted_device, self._bfloat16 = weights, device, False

    def units(self, item: Fields) -> list[Fields]:
        """The parts of an item that are encoded one by one."""
        return [item]

    def key(self, unit: Fields) -> int:
        """What the cache knows a unit by: for a file its contents, and not its name."""
        return self.archive.key(unit[0]) if self.archive else hash64(unit)

    def ordered(self, units: set[Fields]) -> list[Fields]:
        """The order in which to read the units."""
        if self.archive:
            return [(name,) for name in self.archive.in_order(name for (name,) in units)]
        return sorted(units)

    @abstractmethod
    def load(self) -> Any:
        """The network in float32, on the CPU."""

    @abstractmethod
    def batches(self, units: Sequence[Fields]) -> Iterator[Batch]:
        """Cutting off the first batches' units leaves the later batches as they were."""

    @cached_property
    def device(self) -> str:
        """Where it computes."""
        from dissensus.training.encoders.devices import choose_device

        return choose_device(self._wanted_device)

    @cached_property
    def precision(self) -> str:
        """The setting, with `auto` as float32 where the hardware has no bfloat16."""
        if self.weights.precision != "auto":
            return self.weights.precision
        from dissensus.training.encoders.devices import fast_bfloat16

        return "auto" if fast_bfloat16(self.device) else "float32"

    @cached_property
    def network(self) -> Any:
        """Loaded at first use, on the device and at the precision."""
        import torch

        network = self.load().eval().requires_grad_(False).to(self.device)
        large = sum(weights.numel() for weights in network.parameters()) > _SMALL_NETWORK
        self._bfloat16 = self.precision == "bfloat16" or (self.precision == "auto" and large)
        # Matrix products alone go to bfloat16; norms and sums keep float32, and so the accuracy.
        for module in network.modules():
            if self._bfloat16 and isinstance(module, torch.nn.Linear):
                module.bfloat16()
        return network

    def run(self, encode: Callable[[np.ndarray], Batch], rows: np.ndarray) -> Iterator[Batch]:
        """Encode these rows for inference, in smaller batches if memory runs out."""
        import torch

        from dissensus.training.encoders.devices import cuda_kernels, in_halves

        def work(part: np.ndarray) -> Batch:
            mixed = torch.autocast(self.device, torch.bfloat16, enabled=self._bfloat16)
            with torch.inference_mode(), mixed, cuda_kernels(self.device):
                return encode(part)

        return in_halves(work, rows)


def open_encoder(
    kind: str, weights: Pretrained, media: Path | None = None, device: str = "auto"
) -> Frozen:
    """The encoder for a kind of input. `media` is the folder or archive of items that are files."""
    encoder: Frozen = resolve_name(str(INPUT_KINDS[kind].encoder))(weights, device)
    if media:
        encoder.archive = open_archive(media, kind)
    return encoder


def inner(hidden: Sequence[Tensor]) -> list[Tensor]:
    """The inner layers that are kept: the input's embeddings, and the middle one."""
    return [hidden[0], hidden[(len(hidden) - 1) // 2]]


def as_array(*parts: Tensor) -> np.ndarray:
    """Matrices side by side, in float32."""
    return np.concatenate([part.float().cpu().numpy() for part in parts], axis=1)
