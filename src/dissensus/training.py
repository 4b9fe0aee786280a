"""One training: Adam, with early stopping on the validation loss."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from dissensus import regression
from dissensus.devices import best_device, in_halves
from dissensus.errors import InputError
from dissensus.models import Network, Sizes
from dissensus.optimiser import Adam, Average
from dissensus.preparation import MOST_ANCHORS
from dissensus.settings import Model

# How much of a rating's noise the other ratings of its item cannot average away.
_SHARED_NOISE = 0.2


@dataclass(frozen=True)
class Examples:
    """The items of one side."""

    inputs: np.ndarray  # features, or a fine-tuned encoder's item numbers
    targets: np.ndarray
    counts: np.ndarray
    groups: np.ndarray  # as integers
    loss: Callable[[Tensor, Tensor], Tensor]


@dataclass(frozen=True)
class Trained:
    network: Network  # at its best epoch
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
    training: Examples,
    validation: Examples,
    *,
    model: Model,
    seed: int,
    blocks: list[int] | None = None,
    encoder: nn.Module | None = None,
) -> Trained:
    """`blocks` are the widths of the features' parts. An `encoder` is fine-tuned."""
    device = _prepare_device(one_thread=not encoder)
    torch.manual_seed(seed)
    network, x, y = _start(training, model, blocks, encoder, device)
    held_x, held_y = network.prepare(validation.inputs), _tensor(validation.targets, device)
    n = training.counts.sum(1) if model.weighting else np.ones(len(x))
    worth = _tensor(n / (1 + _SHARED_NOISE * (n - 1)), device)
    worth /= worth.mean()

    batch_size = model.batch_size or default_batch_size(len(x))
    learning_rate = model.learning_rate or default_learning_rate(batch_size)
    optimiser = Adam(list(network.parameters()), learning_rate, model.weight_decay)
    average = Average(optimiser.parameters, model.averaging * len(x) / batch_size)

    def step(batch: Tensor) -> Tensor:
        def learn(rows: Tensor) -> list[Tensor]:
            per_item = training.loss(network(x.index_select(0, rows)), y[rows])
            value = (per_item * worth[rows]).sum() / (len(batch) * model.heads)
            return [value.detach(), *optimiser.gradients(value)]

        parts = in_halves(learn, batch)
        value, *gradients = totals = next(parts)
        for part in parts:
            value, *gradients = totals = [a + b for a, b in zip(totals, part, strict=True)]
        optimiser.step(gradients)
        average.update()
        return value * len(batch)

    train_loss: list[float] = []
    validation_loss: list[float] = []
    best_epoch, best = 0, []
    for epoch in range(1, model.max_epochs + 1):
        network.train()
        batches = torch.randperm(len(x)).to(device).split(batch_size)
        # Summed on the device: .item() at every step would stall a GPU.
        train_loss.append(torch.stack([step(batch) for batch in batches]).sum().item() / len(x))
        with average.applied():
            losses = validation.loss(network.infer(held_x)[0].cpu(), held_y.cpu())
            validation_loss.append(losses.double().mean().item())
            if validation_loss[-1] < min(validation_loss[:-1], default=math.inf):
                best_epoch, best = epoch, [p.detach().clone() for p in optimiser.parameters]
        if not math.isfinite(train_loss[-1] + validation_loss[-1]):
            raise InputError(
                f"the loss turned NaN or infinite in epoch {epoch}, at a learning rate of "
                f"{learning_rate:g}. Set a lower learning_rate for the model {model.name}."
            )
        if encoder:
            print(f"epoch {epoch}: validation loss {validation_loss[-1]:.4f}", flush=True)
        if epoch - best_epoch >= model.patience:
            break

    for parameter, weights in zip(optimiser.parameters, best, strict=True):
        parameter.data = weights
    if network.sizes.outputs == 1:
        mean = network.infer(held_x)[0][:, 0].cpu().numpy()
        network.variance.fill_(regression.variance(mean, validation.counts))
    return Trained(
        network, batch_size, learning_rate, best_epoch, train_loss, validation_loss, device
    )


def _start(
    training: Examples,
    model: Model,
    blocks: list[int] | None,
    encoder: nn.Module | None,
    device: str,
) -> tuple[Network, Tensor, Tensor]:
    """A new network, and its training data, prepared and on the device."""
    x, y = torch.as_tensor(training.inputs, device=device), _tensor(training.targets, device)
    width = encoder(x[:1]).shape[1] if encoder else x.shape[1]
    anchors = min(len(x), MOST_ANCHORS) if model.neighbours else 0
    sizes = Sizes(blocks or [width], y.shape[1], training.counts.shape[1], anchors)
    network = Network(sizes, model, encoder).to(device)
    # A target may be counts, and a mean is no distribution.
    shares = y if sizes.outputs == 1 else y / y.sum(1, keepdim=True)
    if sizes.outputs == 1:
        network.offset = y.mean(0)
    elif model.standardise:
        network.offset = (shares.mean(0) + 1e-3).log()
    if model.standardise or model.neighbours:
        x = network.preparation.fit(x, shares, torch.as_tensor(training.groups, device=device))
    return network, x, y


def _tensor(values: np.ndarray, device: str) -> Tensor:
    return torch.as_tensor(values.astype(np.float32), device=device)  # MPS has no float64


def _prepare_device(*, one_thread: bool) -> str:
    if one_thread:  # as fast at these sizes, and it makes the logits independent of --cores
        torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Adam's moments of dead units decay into slow denormals
    if (device := best_device()) == "cuda":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True, warn_only=True)
    return device
