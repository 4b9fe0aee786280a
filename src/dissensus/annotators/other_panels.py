"""The chance that another few annotators would give an item the same majority.

Items differ in the shares of people who would give each answer. Those shares are taken to follow a
Dirichlet distribution, whose concentration the agreement between ratings of one item tells.
"""

import numpy as np
from scipy.special import betaln, comb

from dissensus.core.counts import pair_distance

_LEAST_REPEATED = 30  # items with several ratings
_PANEL = 3


def chance_of_same_majority(counts: np.ndarray, answer: np.ndarray) -> np.ndarray | None:
    """For each item, the chance that three more people would mostly give this answer.

    It is None where too few items have several ratings to tell.
    """
    repeated = counts[counts.sum(1) > 1]
    if len(repeated) < _LEAST_REPEATED or np.count_nonzero(repeated.sum(0)) < 2:
        return None
    usual = (repeated.sum(0) + 0.5) / (repeated.sum() + 0.5 * counts.shape[1])
    kappa = 1 - pair_distance(repeated, ordered=False).mean() / (1 - usual @ usual)
    posterior = counts + usual * (1 / np.clip(kappa, 0.01, 0.99) - 1)
    own = posterior[np.arange(len(counts)), answer]
    # Several weak rivals split the other votes, and so count for less than their sum.
    rivals = np.sqrt(np.maximum((posterior**2).sum(1) - own**2, 1e-12))
    votes = np.arange(_PANEL // 2 + 1, _PANEL + 1)[:, None]
    log_chances = betaln(own + votes, rivals + _PANEL - votes) - betaln(own, rivals)
    return (comb(_PANEL, votes) * np.exp(log_chances)).sum(0)
