"""What runs a stored model's weights."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from dissensus.core.items import Fields


class Read(NamedTuple):
    """Calibrated log-probabilities, and how many texts were cut short and were mostly unknown."""

    log_q: np.ndarray
    truncated: int = 0
    unknown: int = 0


class Backend(Protocol):
    """torch, or onnxruntime."""

    def read(self, items: list[Fields], archive: Any, encodings: dict[str, Any] | None) -> Read:
        """Files lie in the `archive`. Models that are given the same `encodings` share them."""
