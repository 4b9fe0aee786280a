"""The kind `finetuned`: a text encoder whose weights are trained with the head."""

import math
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from tqdm import tqdm

from dissensus.core import storage
from dissensus.training.encoders.devices import fast_bfloat16, seed_generators
from dissensus.training.encoders.text import TextEncoder
from dissensus.training.finetuned_network import FinetunedEncoder, FinetunedNetwork
from dissensus.training.interface import Examples, Sizes
from dissensus.training.loop import (
    check_finite,
    default_batch_size,
    value_and_gradients,
)
from dissensus.training.network import Network
from dissensus.training.optimiser import Optimiser
from dissensus.training.record import History
from dissensus.training.settings import Model
from dissensus.training.training_loss import TrainingLoss

_POOL = 8  # batches, whose items are sorted by length. More would make the batches too alike.
_TIMED_STEPS = 4


def fit(
    training: Examples,
    validation: Examples,
    sizes: Sizes,
    model: Model,
    encoder: TextEncoder,
    device: str,
    checkpoint: Path | None = None,
) -> tuple[Network, History]:
    """A network and its encoder at their best epoch. Each epoch is kept in `checkpoint`."""
    finetuned = FinetunedEncoder(encoder, model).eval()
    with torch.no_grad():
        sample = finetuned(finetuned.tokenised(training.inputs[:16]))
    network = FinetunedNetwork(replace(sizes, blocks=[sample.shape[1]]), model, finetuned)
    loss = TrainingLoss(network, training, validation, device)
    network.mixed_precision = encoder.weights.precision != "float32" and fast_bfloat16(device)
    history = _Training(loss, network, sample.norm(dim=1).mean().item()).run(checkpoint)
    network.mixed_precision = False  # so that it predicts alike on all hardware
    truncated = int(network.unread(np.concatenate([training.inputs, validation.inputs]))[0].sum())
    return loss.finished(), history.model_copy(update={"truncated": truncated})


def load(weights: dict[str, Tensor], sizes: Sizes, model: Model, encoder: TextEncoder) -> Network:
    """A stored network, on the encoder that it started from."""
    network = FinetunedNetwork(sizes, model, FinetunedEncoder(encoder, model))
    network.load_state_dict(network.frozen() | weights)
    return network.eval().to(encoder.device)


def schedule(progress: float, warm_up: float | None) -> float:
    """The share of the learning rate: up in a line to 1 at `warm_up`, and then down to 0."""
    if warm_up is None:
        return 1
    return progress / warm_up if progress < warm_up else (1 - progress) / (1 - warm_up)


def batches_by_length(lengths: Tensor, size: int) -> list[Tensor]:
    """Every item once, in batches of like length that come in a random order."""
    pools = torch.randperm(len(lengths)).split(_POOL * size)
    batches = [b for pool in pools for b in pool[lengths[pool].argsort(stable=True)].split(size)]
    return [batches[place] for place in torch.randperm(len(batches))]


def _keep(
    checkpoint: Path, state: list[Tensor], best: list[Tensor], losses: list[list[float]]
) -> None:
    """Write the state and the losses so far, and the best weights unless they are the present."""
    is_best = np.argmin(losses[1]) == len(losses[1]) - 1
    tensors = state if is_best else state + best
    named = {str(place): tensor.detach().cpu().contiguous() for place, tensor in enumerate(tensors)}
    with storage.atomic(checkpoint) as temporary:
        save_file(named | {"losses": torch.tensor(losses, dtype=torch.float64)}, temporary)


def _restored(
    checkpoint: Path | None, state: list[Tensor], best: list[Tensor]
) -> list[list[float]]:
    """The training and validation losses so far, after filling the tensors as they then were."""
    if not (checkpoint and checkpoint.exists()):
        return [[], []]
    kept = load_file(checkpoint)
    for place, tensor in enumerate(state):
        tensor.detach().copy_(kept[str(place)])
    for place, tensor in enumerate(best):  # the state starts with the present weights
        tensor.copy_(kept.get(str(len(state) + place), state[place].detach()))
    print(f"Fine-tuning goes on after epoch {kept['losses'].shape[1]}.", flush=True)
    return kept["losses"].tolist()


class _Training:
    """The epochs, and all that must be kept to go on after one."""

    def __init__(self, loss: TrainingLoss, network: FinetunedNetwork, norm: float) -> None:
        self.loss, self.network, model = loss, network, network.settings
        self.lengths = network.encoder.lengths(loss.x).cpu()
        self.batch_size = model.batch_size or min(32, default_batch_size(loss.items))
        self.steps = math.ceil(loss.items / self.batch_size)  # in an epoch
        # Adam moves each weight by about the rate, so a wider network needs a lower one.
        width = network.encoder.network.transformers_model.get_input_embeddings().embedding_dim
        self.rate = model.learning_rate or 1e-4 * min(1, (384 / width) ** 1.5)
        head_rate = model.head_learning_rate / norm if model.head_learning_rate else self.rate
        inner: list[Tensor] = [p for p in network.encoder.parameters() if p.requires_grad]
        outer: list[Tensor] = [
            p for name, p in network.named_parameters() if not name.startswith("encoder.")
        ]
        self.parameters = [*inner, *outer]
        self.head_rate = head_rate
        self.of_encoder = Optimiser(inner, model.weight_decay)
        self.of_head = Optimiser(outer, model.weight_decay)

    def run(self, checkpoint: Path | None) -> History:
        model, device = self.network.settings, self.network.offset.device.type
        seeds = torch.randint(2**31, (model.max_epochs,)).tolist()
        best = [p.detach().clone() for p in self.parameters]
        kept = [*self.parameters, *self.of_encoder.state, *self.of_head.state]
        train, validation = _restored(checkpoint, kept, best)
        first = len(train)
        for epoch in range(first, model.max_epochs):
            if validation and epoch - 1 - np.argmin(validation) >= model.patience:
                break
            seed_generators(seeds[epoch], device)  # an epoch is then the same after a restart
            train.append(self._epoch(epoch, timed=epoch == first))
            validation.append(self.loss.validation_loss())
            check_finite(train, validation, self.rate, model)
            print(f"epoch {epoch + 1}: validation loss {validation[-1]:.4f}", flush=True)
            if np.argmin(validation) == epoch:
                for copy, parameter in zip(best, self.parameters, strict=True):
                    copy.copy_(parameter.detach())
            if checkpoint and epoch + 1 < model.max_epochs:
                _keep(checkpoint, kept, best, [train, validation])
        for parameter, weights in zip(self.parameters, best, strict=True):
            parameter.data = weights
        return History(
            batch_size=self.batch_size,
            learning_rate=self.rate,
            best_epoch=int(np.argmin(validation)) + 1,
            train_loss=train,
            validation_loss=validation,
        )

    def _epoch(self, epoch: int, *, timed: bool) -> float:
        model, values, start = self.network.settings, [], time.perf_counter()
        self.network.train()
        for step, batch in enumerate(batches_by_length(self.lengths, self.batch_size)):
            progress = (epoch + (step + 0.5) / self.steps) / model.max_epochs
            values.append(self._step(batch, schedule(progress, model.warm_up)))
            if timed and step == 0:  # the first step also sets things up
                values[-1].item()
                start = time.perf_counter()
            if timed and step == _TIMED_STEPS:
                values[-1].item()  # waits for a GPU
                left = self.steps * (model.max_epochs - epoch)
                wait = tqdm.format_interval((time.perf_counter() - start) / _TIMED_STEPS * left)
                print(f"Fine-tuning will take about {wait} (minutes:seconds).", flush=True)
        return torch.stack(values).sum().item() / self.loss.items

    def _step(self, batch: Tensor, share: float) -> Tensor:
        rows = batch.to(self.network.offset.device)
        value, gradients = value_and_gradients(self.loss, self.parameters, rows)
        clipped = (1 / torch.nn.utils.get_total_norm(gradients)).clamp(max=1)
        gradients = [gradient * clipped for gradient in gradients]
        inner = len(self.of_encoder.parameters)
        self.of_encoder.step(gradients[:inner], share * self.rate)
        self.of_head.step(gradients[inner:], share * self.head_rate)
        return value
