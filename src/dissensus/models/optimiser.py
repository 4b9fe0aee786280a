"""Adam, and a running average of the weights that it moves."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor
from torch.optim.adam import adam

_AVERAGE_EVERY = 4  # steps


class Adam:
    """PyTorch's fused AdamW step, with its default settings.

    `torch.optim.AdamW` does the same, but constructing it imports torch._dynamo, which takes about
    as long as a small training.
    """

    def __init__(self, parameters: list[Tensor], learning_rate: float, decay: float = 0) -> None:
        self.parameters, self.learning_rate, self.decay = parameters, learning_rate, decay
        self.means = [torch.zeros_like(p) for p in parameters]
        self.squares = [torch.zeros_like(p) for p in parameters]
        self.steps = [torch.zeros((), device=p.device) for p in parameters]

    @property
    def state(self) -> list[Tensor]:
        """All that it remembers."""
        return [*self.means, *self.squares, *self.steps]

    @torch.no_grad()
    def step(self, gradients: Sequence[Tensor], share: float = 1) -> None:
        """Move the parameters by one step, at this share of the learning rate."""
        adam(
            self.parameters,
            [gradient.contiguous() for gradient in gradients],  # the fused step ignores strides
            self.means,
            self.squares,
            [],
            self.steps,
            fused=True,
            decoupled_weight_decay=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=share * self.learning_rate,
            weight_decay=self.decay,
            eps=1e-8,
            maximize=False,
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
