"""The network that is trained on top of the frozen features."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from dissensus import storage

_PREDICT_ROWS = 8192


def mlp(inputs: int, hidden: Sequence[int], outputs: int, dropout: float) -> nn.Sequential:
    sizes = [inputs, *hidden]
    layers: list[nn.Module] = []
    for narrow, wide in pairwise(sizes):
        layers += [nn.Linear(narrow, wide), nn.ReLU(), nn.Dropout(dropout)]
    return nn.Sequential(*layers, nn.Linear(sizes[-1], outputs))


def save_weights(network: nn.Module, path: Path) -> None:
    with storage.atomic(path) as temporary:
        temporary.write_bytes(save(network.state_dict(), storage.tensor_metadata()))


def load_mlp(path: Path) -> nn.Sequential:
    """A trained network, ready to predict. Its sizes are those of the stored weights."""
    try:
        weights = load_file(path)
        shapes = [weights[f"{3 * layer}.weight"].shape for layer in range(len(weights) // 2)]
        network = mlp(shapes[0][1], [shape[0] for shape in shapes[:-1]], shapes[-1][0], dropout=0)
        network.load_state_dict(weights)
    except (OSError, SafetensorError, KeyError, IndexError, RuntimeError):
        raise storage.damaged(path) from None
    return network.eval()


def predict_logits(network: nn.Module, features: np.ndarray) -> np.ndarray:
    device = next(network.parameters()).device
    x = torch.as_tensor(features, dtype=torch.float32, device=device)
    return infer(network, x).cpu().numpy()


@torch.no_grad()
def infer(network: nn.Module, x: Tensor) -> Tensor:
    network.eval()
    return torch.cat([network(rows) for rows in x.split(_PREDICT_ROWS)])
