"""The kind `linear`: one layer with a penalty on its weights, solved by L-BFGS for any loss."""

import numpy as np
import torch
from scipy.optimize import minimize
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from dissensus.config.models import Model
from dissensus.models.descent import load
from dissensus.models.fitted import Examples, Sizes
from dissensus.models.network import Network
from dissensus.models.objective import Objective, new_network
from dissensus.models.record import History

__all__ = ["fit", "load"]


def fit(
    training: Examples, validation: Examples, sizes: Sizes, model: Model, encoder: None, device: str
) -> tuple[Network, History]:
    """The minimum of the training loss plus `l2` times the squared weights."""
    objective = Objective(new_network(training, sizes, model), training, validation, device)
    layer = objective.network.heads.first
    parameters = [layer.weight, layer.bias]

    def place(point: np.ndarray) -> None:
        vector_to_parameters(torch.tensor(point).to(layer.weight), parameters)

    def value_and_slope(point: np.ndarray) -> tuple[float, np.ndarray]:
        place(point)
        penalty = (model.l2 or 0) * layer.weight.square().sum()
        value = (objective.training_loss() + penalty) / objective.items
        slope = parameters_to_vector(torch.autograd.grad(value, parameters))
        return value.item(), slope.cpu().double().numpy()

    start = np.zeros(sum(parameter.numel() for parameter in parameters))
    place(minimize(value_and_slope, start, jac=True, method="L-BFGS-B", options={"maxiter": 500}).x)
    history = History(
        batch_size=objective.items,
        train_loss=[objective.training_loss().item() / objective.items],
        validation_loss=[objective.validation_loss()],
    )
    return objective.finished(), history
