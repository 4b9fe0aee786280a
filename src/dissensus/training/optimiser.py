"""AdamW, by torch's fused kernel.

torch's own optimiser asks the GPU for its stream at every step, wherever the weights lie. That
starts CUDA in a job that is to use the CPU, and fails if the card is full.
"""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adamw import adamw


class Optimiser:
    """The moments of some parameters, and the step that moves them."""

    def __init__(self, parameters: list[Tensor], weight_decay: float) -> None:
        self.parameters, self._weight_decay = parameters, weight_decay
        self._steps = [torch.zeros((), device=parameter.device) for parameter in parameters]
        self._means = list(map(torch.zeros_like, parameters))
        self._squares = list(map(torch.zeros_like, parameters))

    @property
    def state(self) -> list[Tensor]:
        """All that must be kept beside the parameters to go on later."""
        return [*self._steps, *self._means, *self._squares]

    @torch.no_grad()
    def step(self, gradients: Iterable[Tensor], learning_rate: float) -> None:
        """Move the parameters along these gradients."""
        adamw(
            self.parameters,
            [gradient.contiguous() for gradient in gradients],  # the fused step ignores strides
            self._means,
            self._squares,
            [],
            self._steps,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=learning_rate,
            weight_decay=self._weight_decay,
            eps=1e-8,
            maximize=False,
        )
