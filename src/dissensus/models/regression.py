"""A predicted mean rating as a distribution, so that a regression gets every metric too."""

import numpy as np
import torch
from torch import Tensor


def variance(mean: np.ndarray, counts: np.ndarray) -> float:
    """The variance of single ratings around the predicted means."""
    squares = (np.arange(counts.shape[1]) - mean[:, None]) ** 2
    return max(0.01, float(((counts * squares).sum(1) / counts.sum(1)).mean()))


def as_logits(mean: Tensor, variance: Tensor | float, levels: int) -> Tensor:
    """A bell over the levels, moved until its mean is the predicted one, kept just on the scale."""
    steps = torch.arange(levels, dtype=torch.float64)
    wanted = mean.double().clamp(0.01, levels - 1.01)[:, None]
    reach = levels + 10 * variance
    low, high = wanted - reach, wanted + reach

    def bell(centre: Tensor) -> Tensor:
        return (-(steps - centre).square() / (2 * variance)).log_softmax(1)

    for _ in range(40):
        middle = (low + high) / 2
        above = bell(middle).exp() @ steps[:, None] > wanted
        low, high = low.where(above, middle), middle.where(above, high)
    return bell(low).float()
