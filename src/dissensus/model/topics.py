"""Topics: the parts of the ratings that came in as batches of another kind.

A promise about all the calibration items need not hold for a batch of one topic. So each topic has
calibration items, a reference for drift and cut-offs of its own, and a batch takes those of the
topic that it is most like. A topic's entries in the evidence have `topic<number>.` before them.
"""

import shlex
from typing import Any

import numpy as np

from dissensus.core.errors import InputError
from dissensus.model.calibration_set import Evidence
from dissensus.model.calibration_sums import in_sums
from dissensus.model.drift import DRIFT_KEYS, drift_of
from dissensus.model.record import ModelRecord, Topic
from dissensus.model.risk_control import CutOffs, RiskTargets, choose_cutoffs, items_needed

TESTED_SHARE = 0.5  # of a new topic's items, as its promise rests on those alone
# A model does worse on a new topic, which takes so many times the items that its own would need.
_HARDER, _LEAST_RATINGS, _USUAL_RATINGS = 2, 300, 600


def of_topic(evidence: Evidence, number: int) -> dict[str, np.ndarray]:
    """One topic's evidence, under the names that the whole model's has."""
    start = f"topic{number}."
    return {key.removeprefix(start): own for key, own in evidence.items() if key.startswith(start)}


def as_topic(evidence: Evidence, number: int) -> dict[str, np.ndarray]:
    """The reverse."""
    return {f"topic{number}.{key}": own for key, own in evidence.items()}


def topics_in(evidence: Evidence) -> list[dict[str, np.ndarray]]:
    """Each topic's evidence. A model has none, or at least two."""
    numbers = [int(key.partition(".")[0].removeprefix("topic")) for key in evidence if "." in key]
    return [of_topic(evidence, number) for number in range(max(numbers, default=-1) + 1)]


def without_topics(evidence: Evidence) -> dict[str, np.ndarray]:
    """The evidence about all the items together."""
    return {key: own for key, own in evidence.items() if "." not in key}


def with_promises(record: ModelRecord, evidence: Evidence, targets: RiskTargets) -> ModelRecord:
    """The record with the cut-offs that keep these promises, overall and for each topic."""
    cutoffs, topics = choose_cutoffs(record.threshold, evidence, targets), []
    for own in topics_in(evidence):
        try:
            topics.append(Topic(**choose_cutoffs(record.threshold, own, targets)._asdict()))
        except InputError as error:
            topics.append(Topic(threshold=None, review=None, refused=str(error).partition(". ")[0]))
    needed = max(_HARDER * items_needed(cutoffs, evidence) / TESTED_SHARE, _LEAST_RATINGS)
    changes: dict[str, Any] = {"topics": topics, "ratings_for_topic": int(-(-needed // 100) * 100)}
    return record.model_copy(update=cutoffs._asdict() | changes | {"promise_refused": ""})


def without_labels(record: ModelRecord, evidence: Evidence) -> dict[str, np.ndarray]:
    """The evidence with each calibration set in sums."""
    kept = in_sums(without_topics(evidence), record.threshold)
    for number, own in enumerate(topics_in(evidence)):
        topic = record.topics[number] if record.topics else None
        kept |= as_topic(in_sums(own, (topic and topic.threshold) or record.threshold), number)
    return kept


def nearest_topic(evidence: Evidence, vectors: np.ndarray) -> tuple[int | None, bool]:
    """The topic that a batch is most like, or None for all together; and whether it has drifted."""
    drifts: dict[int | None, float] = {None: drift_of(evidence, vectors)}
    for number, own in enumerate(topics_in(evidence)):
        if DRIFT_KEYS[0] in own:
            drifts[number] = drift_of(own, vectors)
    nearest = min(drifts, key=drifts.__getitem__)
    return nearest, drifts[nearest] > 1


def cutoffs_for(record: ModelRecord, evidence: Evidence, vectors: np.ndarray) -> CutOffs | None:
    """The cut-offs whose promise holds for a batch's distinct items; None if there are none."""
    number, has_drifted = nearest_topic(evidence, vectors)
    own: Any = record if number is None else record.topics[number]
    is_refused = number is not None and bool(own.refused)
    return None if has_drifted or is_refused else CutOffs(own.threshold, own.review)


def drift_advice(record: ModelRecord, file: str = "FILE", columns: list[str] | None = None) -> str:
    """What to say of a batch that has drifted. `columns` are those of its `file` that were read."""
    texts = [word for name in columns or record.fields for word in ("--text", name)]
    size = str(record.ratings_for_topic or _USUAL_RATINGS)
    words = [
        file,
        *(texts if record.kind == "text" else []),
        "--size",
        size,
        "--out",
        "to_rate.csv",
    ]
    return (
        "These items are clearly unlike those on which the promise rests, so none was decided. "
        f"Draw some with `dissensus sample {shlex.join(words)}`, and have them rated as the others "
        "were. Then give that sheet to `dissensus train`, beside the ratings so far. To decide "
        "them now under no promise, pass --allow-drift."
    )
