"""Losses per item: logits and targets of shape (items, outputs) -> (items,).

The config checks names against this module, so it uses tensor methods alone and never imports
torch. The ordinal losses are those of Zhang and Çöltekin, section 3.2.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor


def ce(logits: Tensor, target: Tensor) -> Tensor:
    """Cross-entropy. Over a binary model's two logits it is the binary cross-entropy."""
    return -(target * logits.log_softmax(-1)).sum(-1)


def cramer(logits: Tensor, target: Tensor) -> Tensor:
    """The sum of squared gaps between the predicted and the rated CDF."""
    return _cdf_gap(logits, target).square().sum(-1)


def emd(logits: Tensor, target: Tensor) -> Tensor:
    """The sum of absolute gaps between the predicted and the rated CDF."""
    return _cdf_gap(logits, target).abs().sum(-1)


def cum_ce(logits: Tensor, target: Tensor) -> Tensor:
    """Binary cross-entropy at each of the K − 1 cuts of the scale, summed."""
    below, above = _around_cuts(target, lambda p: p.cumsum(-1))
    # Summing each tail in log space stays finite where log(1 − Q) would round to log 0.
    log_below, log_above = _around_cuts(
        logits.float().log_softmax(-1), lambda q: q.logcumsumexp(-1)
    )
    return -(below * log_below + above * log_above).sum(-1)


def cum_kl(logits: Tensor, target: Tensor) -> Tensor:
    """`cum_ce` less its minimum, a constant: the gradients are the same."""
    below, above = _around_cuts(target, lambda p: p.cumsum(-1))
    return cum_ce(logits, target) + (below.xlogy(below) + above.xlogy(above)).sum(-1)


def _cdf_gap(logits: Tensor, target: Tensor) -> Tensor:
    return logits.softmax(-1).cumsum(-1) - target.cumsum(-1)


def _around_cuts(values: Tensor, accumulate: Callable[[Tensor], Tensor]) -> tuple[Tensor, Tensor]:
    """Totals up to each cut and beyond it, both (items, K − 1)."""
    return accumulate(values)[..., :-1], accumulate(values.flip(-1)).flip(-1)[..., 1:]


@dataclass(frozen=True)
class Loss:
    per_item: Callable[[Tensor, Tensor], Tensor]
    binary: bool = False
    needs_order: bool = False


LOSSES = {
    "bce": Loss(ce, binary=True),
    "ce": Loss(ce),
    "cramer": Loss(cramer, needs_order=True),
    "cum_ce": Loss(cum_ce, needs_order=True),
    "cum_kl": Loss(cum_kl, needs_order=True),
    "emd": Loss(emd, needs_order=True),
}
