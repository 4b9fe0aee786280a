"""One training: Adam, with early stopping on the validation loss."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from dissensus.errors import InputError
from dissensus.models import infer, mlp
from dissensus.settings import Model


@dataclass(frozen=True)
class Trained:
    network: nn.Module  # at its best epoch
    batch_size: int
    learning_rate: float
    best_epoch: int  # counted from 1
    train_loss: list[float]
    validation_loss: list[float]
    device: str


def default_batch_size(items: int) -> int:
    """The power of two, from 16 to 256, that gives at least 32 steps an epoch if one can."""
    return 2 ** min(8, max(4, int(math.log2(items / 32))))


def default_learning_rate(batch_size: int) -> float:
    """1e-3 at batch 32, growing with the root of the batch size, as suits Adam."""
    return 1e-3 * math.sqrt(batch_size / 32)


def train(
    features: np.ndarray,
    targets: np.ndarray,
    sides: np.ndarray,
    *,
    loss: Callable[[Tensor, Tensor], Tensor],
    model: Model,
    seed: int,
) -> Trained:
    """Fit on the rows whose side is "train", and stop by those whose side is "validation"."""
    device = _prepare_device()
    torch.manual_seed(seed)
    x, y, held_x, held_y = (
        torch.as_tensor(values[sides == side], dtype=torch.float32, device=device)
        for side in ("train", "validation")
        for values in (features, targets)
    )
    network = mlp(x.shape[1], model.hidden, y.shape[1], model.dropout).to(device)
    batch_size = model.batch_size or default_batch_size(len(x))
    learning_rate = model.learning_rate or default_learning_rate(batch_size)
    optimiser = Adam(list(network.parameters()), learning_rate)

    train_loss: list[float] = []
    validation_loss: list[float] = []
    best_epoch, best = 0, {}
    for epoch in range(1, model.max_epochs + 1):
        network.train()
        total = torch.zeros((), device=device)  # summed on the device: .item() would stall a GPU
        for rows in torch.randperm(len(x)).to(device).split(batch_size):
            value = loss(network(x[rows]), y[rows]).mean()
            optimiser.step(value)
            total += value.detach() * len(rows)
        train_loss.append(total.item() / len(x))
        validation_loss.append(loss(infer(network, held_x), held_y).double().mean().item())

        if not math.isfinite(train_loss[-1] + validation_loss[-1]):
            raise InputError(
                f"the loss turned NaN or infinite in epoch {epoch}, at a learning rate of "
                f"{learning_rate:g}. Set a lower learning_rate for the model {model.name}."
            )
        if validation_loss[-1] < min(validation_loss[:-1], default=math.inf):
            best_epoch = epoch
            best = {name: weights.clone() for name, weights in network.state_dict().items()}
        elif epoch - best_epoch >= model.patience:
            break

    network.load_state_dict(best)
    return Trained(
        network, batch_size, learning_rate, best_epoch, train_loss, validation_loss, device
    )


class Adam:
    """PyTorch's fused Adam step, with its default settings.

    `torch.optim.Adam` does the same, but constructing it imports torch._dynamo, which takes about
    as long as a small training.
    """

    def __init__(self, parameters: list[Tensor], learning_rate: float) -> None:
        self.parameters, self.learning_rate = parameters, learning_rate
        self.means = [torch.zeros_like(p) for p in parameters]
        self.squares = [torch.zeros_like(p) for p in parameters]
        self.steps = [torch.zeros((), device=p.device) for p in parameters]

    def step(self, loss: Tensor) -> None:
        gradients = list(torch.autograd.grad(loss, self.parameters))
        with torch.no_grad():
            adam(
                self.parameters,
                gradients,
                self.means,
                self.squares,
                [],
                self.steps,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=self.learning_rate,
                weight_decay=0,
                eps=1e-8,
                maximize=False,
            )


def _prepare_device() -> str:
    # One thread is as fast at these sizes, and makes the logits independent of --cores.
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Adam's moments of dead units decay into slow denormals
    if not torch.cuda.is_available():
        return "cpu"
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True, warn_only=True)
    return "cuda"
