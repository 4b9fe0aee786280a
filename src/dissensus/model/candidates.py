"""The encoders that `--effort best` tries, and the rule that chooses among them.

Only held-out predictions of training and validation items count, and never a test item.
"""

from collections.abc import Sequence

import numpy as np

from dissensus.core.errors import InputError
from dissensus.model.calibration_set import CalibrationSet, score_of
from dissensus.model.options import FitOptions
from dissensus.model.risk_control import RiskTargets, choose_cutoffs
from dissensus.model.threshold import choose_threshold
from dissensus.stats.bootstrap import DRAWS, bootstrap
from dissensus.stats.metrics import METRICS
from dissensus.stats.scored import Scored
from dissensus.training.parsing import parse_encoder
from dissensus.training.settings import Encoder

# By whether the texts are English: the default, a larger one, and one from a field of its own.
_BY_LANGUAGE = {
    True: ("sbert", "mpnet", "toxic_bert"),
    False: ("multilingual", "multilingual_mpnet", None),
}
_LEVEL = 0.05  # the chance that a dearer candidate which is no better is taken
USUAL_ERROR = 0.1  # at which the share for review is given, unless one is promised


def candidates(options: FitOptions) -> list[list[Encoder]]:
    """The candidates, in groups of like cost, from the cheapest on.

    An encoder that the user names takes the place of the one from a field.
    """
    usual, larger, of_a_field = (
        name and parse_encoder(name) for name in _BY_LANGUAGE[options.is_english]
    )
    assert usual and larger
    others = options.encoders if options.is_encoder_named else [of_a_field or larger]
    parts = {part.name: part for own in [larger, *others] for part in own.singles}
    kept = [part for part in parts.values() if not part.has_met(options.dataset.origin)]
    joins = [Encoder.joining(kept, averaged=averaged) for averaged in (False, True)]
    alone = [part for part in kept if part.name != usual.name]
    return [[usual], alone, *([joins] if len(kept) > 1 else [])]


def chosen_among(groups: Sequence[dict[str, Scored]], units: np.ndarray, metric: str) -> str:
    """The name of the candidate to keep. `units` holds each item's group.

    The best of each dearer group takes the place of the one so far if it is clearly better.
    """
    sign = METRICS[metric].sign
    every = {name: [scored] for group in groups for name, scored in group.items()}
    estimates = bootstrap(every, [units], [metric], DRAWS)
    best, *dearer = (
        min(group, key=lambda name: sign * estimates[name, metric].value) for group in groups
    )
    for name, group in zip(dearer, groups[1:], strict=True):
        difference = estimates[name, metric] - estimates[best, metric]
        if sign * difference.value < 0 and difference.p / 2 <= _LEVEL / len(group):
            best = name
    return best


def share_for_review(held_out: Scored, tested: int, targets: RiskTargets) -> float | None:
    """The share that a promise would send to review, if it rested on so many `tested` items."""
    score, rated = score_of(held_out), held_out.rated
    threshold = choose_threshold(rated.q_positive, rated.positive) if rated.cut else None
    truth = held_out.positive if held_out.cut else held_out.credit > 0.5
    calibration = CalibrationSet.of(score, truth)._replace(
        design_effect=max(len(score) / tested, 1)
    )
    asked = targets._replace(max_error=targets.max_error or USUAL_ERROR)
    try:
        review = choose_cutoffs(threshold, calibration.as_evidence(), asked).review
    except InputError:
        return None
    return review.share if review else None
