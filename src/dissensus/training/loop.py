"""The kind `network`: Adam, with early stopping on the validation loss."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from operator import add

import torch
from torch import Tensor

from dissensus.core.errors import InputError
from dissensus.training.encoders.devices import in_halves
from dissensus.training.interface import Examples, Sizes
from dissensus.training.network import Network
from dissensus.training.optimiser import Optimiser
from dissensus.training.record import History
from dissensus.training.settings import Model
from dissensus.training.training_loss import TrainingLoss, new_network

_AVERAGE_EVERY = 4  # steps


def fit(
    training: Examples, validation: Examples, sizes: Sizes, model: Model, encoder: None, device: str
) -> tuple[Network, History]:
    """A network at its best epoch."""
    loss = TrainingLoss(new_network(training, sizes, model), training, validation, device)
    history = train_with_early_stopping(loss)
    return loss.finished(), history


def load(weights: dict[str, Tensor], sizes: Sizes, model: Model, encoder: None) -> Network:
    """A stored network, ready to predict."""
    network = Network(sizes, model)
    network.load_state_dict(weights)
    return network.eval()


def default_batch_size(items: int, steps: int = 32) -> int:
    """The power of two, from 16 to 256, that gives at least so many steps an epoch if one can."""
    return 2 ** min(8, max(4, int(math.log2(items / steps))))


def default_learning_rate(batch_size: int) -> float:
    """1e-3 at batch 32, growing with the root of the batch size, as suits Adam."""
    return 1e-3 * math.sqrt(batch_size / 32)


def value_and_gradients(
    loss: TrainingLoss, parameters: list[Tensor], batch: Tensor
) -> tuple[Tensor, list[Tensor]]:
    """A batch's total loss, and the gradients of its mean; in parts, if memory runs out."""

    def learn(rows: Tensor) -> list[Tensor]:
        value = loss.training_loss(rows)
        # An encoder may have weights that the loss never meets, such as BERT's pooler.
        gradients = torch.autograd.grad(value / len(batch), parameters, materialize_grads=True)
        return [value.detach(), *gradients]

    value, *gradients = reduce(lambda a, b: list(map(add, a, b)), in_halves(learn, batch))
    return value, gradients


def check_finite(train: list[float], validation: list[float], rate: float, model: Model) -> None:
    """Stop a training whose last losses show that it has diverged."""
    if not math.isfinite(train[-1] + validation[-1]):
        raise InputError(
            f"the loss turned NaN or infinite in epoch {len(train)}, at a learning rate of "
            f"{rate:g}. Set a lower learning_rate for the model {model.name}."
        )


def train_with_early_stopping(loss: TrainingLoss) -> History:
    """Train until the validation loss stops falling, and go back to the best epoch."""
    network, items, model = loss.network, loss.items, loss.network.settings
    batch_size = model.batch_size or default_batch_size(items, 16 if model.folds > 1 else 32)
    learning_rate = model.learning_rate or default_learning_rate(batch_size)
    parameters: list[Tensor] = [p for p in network.parameters() if p.requires_grad]
    optimiser = Optimiser(parameters, model.weight_decay)
    average = Average(parameters, model.averaging * items / batch_size)

    def step(batch: Tensor) -> Tensor:
        value, gradients = value_and_gradients(loss, parameters, batch)
        optimiser.step(gradients, learning_rate)
        average.update()
        return value

    train_loss: list[float] = []
    validation_loss: list[float] = []
    best_epoch, best = 0, []
    for epoch in range(1, model.max_epochs + 1):
        network.train()
        batches = torch.randperm(items).to(network.offset.device).split(batch_size)
        # Summed on the device: .item() at every step would stall a GPU.
        train_loss.append(torch.stack([step(batch) for batch in batches]).sum().item() / items)
        with average.applied():
            validation_loss.append(loss.validation_loss())
            if validation_loss[-1] < min(validation_loss[:-1], default=math.inf):
                best_epoch, best = epoch, [p.detach().clone() for p in parameters]
        check_finite(train_loss, validation_loss, learning_rate, model)
        if epoch - best_epoch >= model.patience:
            break

    for parameter, weights in zip(parameters, best, strict=True):
        parameter.data = weights
    return History(
        batch_size=batch_size,
        learning_rate=learning_rate,
        best_epoch=best_epoch,
        train_loss=train_loss,
        validation_loss=validation_loss,
    )


class Average:
    """An exponential average over about `memory` steps, or fewer early on. 0 turns it off."""

    def __init__(self, parameters: list[Tensor], memory: float) -> None:
        self.parameters, self.memory, self.steps = parameters if memory else [], memory, 0
        self.averages = [p.detach().clone() for p in self.parameters]

    @torch.no_grad()
    def update(self) -> None:
        """Count a step, and at every fourth take in the current weights."""
        self.steps += 1
        if self.memory and not self.steps % _AVERAGE_EVERY:
            rate = min(1, _AVERAGE_EVERY / min(self.memory, self.steps / 2))
            for average, parameter in zip(self.averages, self.parameters, strict=True):
                average.lerp_(parameter, rate)

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Let the parameters hold their averages for the time of a block."""
        self._swap()
        yield
        self._swap()

    def _swap(self) -> None:
        for average, parameter in zip(self.averages, self.parameters, strict=True):
            average.data, parameter.data = parameter.data, average.data
