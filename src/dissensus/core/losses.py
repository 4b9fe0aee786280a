"""Losses per item: logits and targets of shape (items, outputs) -> (items,).

The config checks names against this module, so it uses tensor methods alone and never imports
torch. The ordinal losses are those of Zhang and Çöltekin, section 3.2; `kl`, `reverse_kl` and
`sse` are those of Uma, Almanea and Poesio, section 2.1.2.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor

    from dissensus.core.labels import Label, Output


def ce(logits: Tensor, target: Tensor) -> Tensor:
    """Cross-entropy."""
    return -(target * logits.log_softmax(-1)).sum(-1)


def bce(logits: Tensor, target: Tensor) -> Tensor:
    """Binary cross-entropy, over two logits and two shares: negative, then positive."""
    return -(target * logits.log_softmax(-1)).sum(-1)


def kl(logits: Tensor, target: Tensor) -> Tensor:
    """KL divergence: cross-entropy less the target's entropy, so the gradients are the same."""
    return ce(logits, target) + target.xlogy(target).sum(-1)


def reverse_kl(logits: Tensor, target: Tensor) -> Tensor:
    """Σ q log(q / p). It is infinite where p is 0, so p is floored at 1e-6 and renormalised."""
    floored, log_q = target.clamp(min=1e-6), logits.log_softmax(-1)
    return (log_q.exp() * (log_q - (floored / floored.sum(-1, keepdim=True)).log())).sum(-1)


def sse(logits: Tensor, target: Tensor) -> Tensor:
    """The sum of squared gaps between the predicted and the target probabilities."""
    return (logits.softmax(-1) - target).square().sum(-1)


def dirichlet(logits: Tensor, counts: Tensor) -> Tensor:
    """The Dirichlet-multinomial's negative log-likelihood, per rating and less a constant.

    The concentrations are exp(logits), so softmax(logits) is still the expected distribution.
    """
    # Differences of lgamma cancel badly in float32, and MPS has no float64.
    alpha, counts = logits.cpu().double().clamp(-20, 20).exp(), counts.cpu()
    n, total = counts.sum(-1), alpha.sum(-1)
    by_level = ((alpha + counts).lgamma() - alpha.lgamma()).sum(-1)
    return (((total + n).lgamma() - total.lgamma() - by_level) / n).float().to(logits.device)


def mse(prediction: Tensor, target: Tensor) -> Tensor:
    """The squared error of a predicted mean level: (items, 1) -> (items,)."""
    return (prediction - target).square().sum(-1)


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
    """Cumulative cross-entropy less its minimum, so the gradients are the same."""
    below, above = _around_cuts(target, lambda p: p.cumsum(-1))
    return cum_ce(logits, target) + (below.xlogy(below) + above.xlogy(above)).sum(-1)


def _cdf_gap(logits: Tensor, target: Tensor) -> Tensor:
    return logits.softmax(-1).cumsum(-1) - target.cumsum(-1)


def _around_cuts(values: Tensor, accumulate: Callable[[Tensor], Tensor]) -> tuple[Tensor, Tensor]:
    """Totals up to each cut and beyond it, both (items, K − 1)."""
    return accumulate(values)[..., :-1], accumulate(values.flip(-1)).flip(-1)[..., 1:]


@dataclass(frozen=True)
class Loss:
    """A loss, and the labels that it can be used with."""

    per_item: Callable[[Tensor, Tensor], Tensor]
    output: Output = "levels"
    needs_order: bool = False
    on_counts: bool = False  # its target is the counts themselves

    def fits(self, label: Label) -> bool:
        """Whether it can train on this label."""
        return label.output == self.output and (label.raw or not self.on_counts)


LOSSES = {
    "bce": Loss(bce, "binary"),
    "ce": Loss(ce),
    "kl": Loss(kl),
    "reverse_kl": Loss(reverse_kl),
    "sse": Loss(sse),
    "dirichlet": Loss(dirichlet, on_counts=True),
    "cramer": Loss(cramer, needs_order=True),
    "cum_ce": Loss(cum_ce, needs_order=True),
    "cum_kl": Loss(cum_kl, needs_order=True),
    "emd": Loss(emd, needs_order=True),
    "mse": Loss(mse, "mean", needs_order=True),
}
TWINS = {"cum_kl": "cum_ce", "kl": "ce"}  # each trains the same model as its twin
