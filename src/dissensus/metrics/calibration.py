"""Temperature scaling, and the points of reliability diagrams."""

from collections.abc import Iterator

import numpy as np

from dissensus.metrics.measures import confidence_bin
from dissensus.metrics.scored import Scored, log_softmax

TEMPERATURE_RANGE = (0.05, 20.0)


def fit_temperature(
    logits: np.ndarray,
    target: np.ndarray,
    *,
    ranked: bool = False,
    weights: np.ndarray | None = None,
) -> float:
    """The T with the least cross-entropy of softmax(logits / T), or the least RPS if `ranked`."""
    from scipy.optimize import minimize_scalar  # slow to import

    def error(log_temperature: float) -> float:
        log_q = log_softmax(logits, np.exp(log_temperature))
        terms = (target - np.exp(log_q)).cumsum(1) ** 2 if ranked else -target * log_q
        return float(np.average(terms.sum(1), weights=weights))

    best = minimize_scalar(error, bounds=np.log(TEMPERATURE_RANGE), method="bounded")
    return float(np.exp(best.x)) if best.fun < error(0) else 1.0


def against_annotators(scored: Scored) -> tuple[np.ndarray, np.ndarray]:
    """Each predicted probability, and the share of ratings that it is about: (items, answers)."""
    if scored.binary:
        return scored.q_positive[:, None], scored.p_positive[:, None]
    return scored.q, scored.p


def reliability(scored: Scored) -> Iterator[tuple[str, int, int, float, float]]:
    """Rows of kind, bin, predictions in it, their mean, and the mean of what was observed."""
    kinds = {}
    if not scored.binary:
        kinds["top"] = scored.confidence, scored.credit
        kinds["level"] = scored.q.ravel(), scored.p.ravel()
    if scored.cut is not None:
        kinds["positive"] = scored.q_positive, scored.p_positive
    for kind, (predicted, observed) in kinds.items():
        bins = confidence_bin(predicted, scored.bins)
        for index in range(scored.bins):
            if (inside := bins == index).any():
                yield (
                    kind,
                    index,
                    int(inside.sum()),
                    predicted[inside].mean(),
                    observed[inside].mean(),
                )
