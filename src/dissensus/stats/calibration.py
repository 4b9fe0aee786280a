"""Calibrators: functions from logits to logits, fitted on items that the model has not learnt."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.special import bdtr

from dissensus.stats.scored import Scored, log_softmax

TEMPERATURE_RANGE = (0.05, 20.0)


CalibratorName = Literal["none", "temperature", "bias", "dirichlet", "median"]


class Calibrator(NamedTuple):
    """The map softmax(log q / T + bias + log q @ mixing)."""

    temperature: float = 1
    bias: list[float] | None = None
    mixing: list[list[float]] | None = None

    def __call__(self, logits: np.ndarray) -> np.ndarray:
        """The calibrated log-probabilities."""
        if self.bias is None:
            return log_softmax(logits, self.temperature)
        log_q = log_softmax(logits)
        mixed = log_q @ np.array(self.mixing) if self.mixing else 0
        return log_softmax(log_q / self.temperature + self.bias + mixed)


def fit_temperature(
    logits: np.ndarray,
    target: np.ndarray,
    *,
    ranked: bool = False,
    weights: np.ndarray | None = None,
) -> float:
    """Temperature scaling (Guo and others, 2017): the T with the least cross-entropy of
    softmax(logits / T), or the least RPS if `ranked`.
    """
    from scipy.optimize import minimize_scalar  # slow to import

    def error(log_temperature: float) -> float:
        log_q = log_softmax(logits, np.exp(log_temperature))
        terms = (target - np.exp(log_q)).cumsum(1) ** 2 if ranked else -target * log_q
        return float(np.average(terms.sum(1), weights=weights))

    best = minimize_scalar(error, bounds=np.log(TEMPERATURE_RANGE), method="bounded")
    return float(np.exp(best.x)) if best.fun < error(0) else 1.0


def fit_affine(logits: np.ndarray, target: np.ndarray, *, full: bool) -> Calibrator:
    """The temperature, and the bias of each level, that have the least cross-entropy.

    This is bias-corrected temperature scaling (Alexandari, Kundaje and Shrikumar, 2020). If `full`,
    a matrix mixes the levels too, as in Dirichlet calibration (Kull and others, 2019). A weak ridge
    keeps the bias of a level that nobody chose finite, and a stronger one the matrix small.
    """
    from scipy.optimize import minimize  # slow to import

    log_q, levels = log_softmax(logits), logits.shape[1]
    penalties = np.concatenate([[0], np.full(levels, 0.01), np.full(levels**2 if full else 0, 100)])

    def mapped(log_q: np.ndarray, terms: np.ndarray) -> np.ndarray:
        log_slope, bias, matrix = terms[0], terms[1 : 1 + levels], terms[1 + levels :]
        mixed = log_q @ matrix.reshape(levels, levels) if full else 0
        return log_softmax(np.exp(log_slope) * log_q + bias + mixed)

    def value_and_gradient(terms: np.ndarray) -> tuple[float, np.ndarray]:
        log_p = mapped(log_q, terms)
        excess = np.exp(log_p) - target
        slopes = [
            [np.exp(terms[0]) * (excess * log_q).sum()],
            excess.sum(0),
            (log_q.T @ excess).ravel() if full else [],
        ]
        value = penalties @ terms**2 / 2 - (target * log_p).sum()
        return value / len(log_q), (np.concatenate(slopes) + penalties * terms) / len(log_q)

    bounds = [tuple(np.log(TEMPERATURE_RANGE)), *[(None, None)] * (len(penalties) - 1)]
    best = minimize(
        value_and_gradient,
        np.zeros(len(penalties)),
        method="L-BFGS-B",
        jac=True,
        bounds=bounds,
        options={"maxiter": 200},
    )
    log_slope, bias, matrix = np.split(best.x, [1, 1 + levels])
    mixing = matrix.reshape(levels, levels).tolist() if full else None
    return Calibrator(float(np.exp(-log_slope[0])), bias.tolist(), mixing)


def median_shares(q: np.ndarray, raters: np.ndarray | int) -> np.ndarray:
    """The answer with the least expected EMD from the shares of so many raters' ratings.

    Each of its cumulative shares is the median of Binomial(n, Q) / n, and not the mean Q.
    """
    n, cumulative = np.reshape(raters, (-1, 1)), np.clip(q.cumsum(1)[:, :-1], 0, 1)
    below = sum((k < n) & (bdtr(k, np.maximum(n, k), cumulative) < 0.5) for k in range(n.max()))
    return np.diff(below / n, axis=1, prepend=0, append=1)


def against_annotators(scored: Scored) -> tuple[np.ndarray, np.ndarray]:
    """Each predicted probability, and the share of ratings that it is about: (items, answers)."""
    if scored.binary:
        return scored.q_positive[:, None], scored.p_positive[:, None]
    return scored.q, scored.p
