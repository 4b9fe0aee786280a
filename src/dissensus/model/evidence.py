"""What a model keeps of the rated items, so that it can make a promise later.

Under `train`, `validation`, `test` and `chosen` are the items' keys, and under `met_loosely` those
of the first two without letter case. Under `score` are the scores at which cut-offs are tried.
Beside those lie the calibration set, the references for drift and for other sources, and any
topics.
"""

import numpy as np

from dissensus.core.errors import InputError
from dissensus.core.items import Items
from dissensus.core.scale import Scale
from dissensus.model import chosen
from dissensus.model.calibration_items import counts_on_scale
from dissensus.model.calibration_set import Evidence, calibration_set, score_of, unmet_rows
from dissensus.model.drift import DRIFT_KEYS, drift_reference, has_drifted
from dissensus.model.mixed_batches import with_topic
from dissensus.model.output import NO_KEY, BatchRead, loose_keys
from dissensus.model.risk_control import CutOffs
from dissensus.model.stored import StoredModel
from dissensus.model.topics import without_topics
from dissensus.stats.scored import Scored


def sides_met(evidence: Evidence, keys: np.ndarray) -> np.ndarray:
    """The side on which the model met each item in training, or ""."""
    sides = np.full(len(keys), "", object)
    for side in ("validation", "train"):
        sides[is_among(evidence, keys, side)] = side
    return sides


def is_among(evidence: Evidence, keys: np.ndarray, *names: str) -> np.ndarray:
    """Whether each key is among those that the model keeps under any of these names."""
    kept = [evidence[name] for name in names if name in evidence]
    return np.isin(keys, np.concatenate([np.zeros(0, np.uint64), *kept])) & (keys != NO_KEY)


def is_twin_of_met(evidence: Evidence, items: Items) -> np.ndarray:
    """Whether the model has met each text, but for its letter case and spacing."""
    if "met_loosely" not in evidence:
        return np.zeros(len(items), bool)
    return is_among(evidence, loose_keys(items.fields), "met_loosely")


def calibration_evidence(
    scored: Scored,
    items: Items,
    sample: np.ndarray,
    reasons: np.ndarray,
    vectors: np.ndarray,
    share: float = 1,
    effect: float = 1,
) -> dict[str, np.ndarray]:
    """The calibration set and the reference for drift. The arguments have an entry for each item,
    and `sample` holds the rows of those that calibrate.
    """
    is_sampled, is_readable = np.isin(np.arange(len(items)), sample), reasons == ""
    calibration = calibration_set(scored, items, is_sampled, is_readable, share, effect)
    usual = is_sampled & is_readable
    return calibration.as_evidence() | drift_reference(vectors[usual], items.group_codes[usual])


def fresh_evidence(model: StoredModel, items: Items, read: BatchRead) -> dict[str, np.ndarray]:
    """The model's evidence, with these freshly rated items in the place of its test items."""
    record, evidence = model.record, model.evidence
    items = items.take(np.flatnonzero(read.is_filled))
    counts = counts_on_scale(items, Scale(tuple(record.scale), record.ordered))
    scored = Scored(counts, read.output.log_q, record.cut, record.ordered, record.binary)
    is_met = is_among(evidence, read.keys, "train", "validation")
    sample = unmet_rows(items, items.rated, is_met | is_twin_of_met(evidence, items))
    if not len(sample):
        raise InputError(
            "--calibrate-on: the model has met all of these items in training. Give ratings of "
            "new ones."
        )

    is_other_stream = has_drifted(evidence, read.output.vectors[sample])
    tolerance = chosen.FOR_ANOTHER_STREAM if is_other_stream else chosen.FOR_CALIBRATION
    score = score_of(scored)[sample]
    if way := chosen.chosen_as(
        score, evidence.get("score", score), CutOffs(record.threshold, record.review), tolerance
    ):
        raise InputError(
            f"--calibrate-on: these are mostly items that the model {way}, and so no random "
            "sample. Train on them, and draw items to calibrate on with `dissensus sample ITEMS "
            "--size 300 --out to_rate.csv`."
        )
    kept = {
        key: values
        for key, values in without_topics(evidence).items()
        if key not in DRIFT_KEYS and not key.startswith("calibration_")
    }
    effect = float(evidence.get("group_effect", [1])[0])
    fresh = calibration_evidence(
        scored, items, sample, read.reasons, read.output.vectors, 1, effect
    )
    fresh |= with_topic(evidence, read.output.vectors[sample])
    return kept | fresh | {"calibration_met": np.array([items.rated.sum() - len(sample)])}
