"""From the runs of a training to the model that is handed over."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from dissensus.core.counts import binarise
from dissensus.core.errors import InputError
from dissensus.core.items import Items
from dissensus.model.assessment import assess
from dissensus.model.calibration_set import (
    CalibrationSet,
    Evidence,
    design_effect,
    score_of,
    unmet_rows,
)
from dissensus.model.evidence import calibration_evidence, is_among, is_twin_of_met
from dissensus.model.mixed_batches import source_reference
from dissensus.model.numbers import NumberEffects, fit_number_effects
from dissensus.model.output import ModelOutput, item_keys, loose_keys, naming_keys
from dissensus.model.record import Choice, FlagCounts, ModelRecord
from dissensus.model.risk_control import RiskTargets
from dissensus.model.selection import SERVED_BY_MEDIAN
from dissensus.model.stored import StoredModel
from dissensus.model.threshold import choose_threshold
from dissensus.model.topics import as_topic, with_promises, without_labels
from dissensus.model.unreadable import TextLimits, reasons_for
from dissensus.reading.formats.archives import open_archive
from dissensus.reading.settings import INPUT_KINDS
from dissensus.stats.calibration import Calibrator
from dissensus.stats.metrics import floors, measure, or_none
from dissensus.stats.scored import Scored, averaged
from dissensus.training.predictions import DEVELOPMENT, Predictions

_NO_TARGETS = RiskTargets()


class ItemInputs(NamedTuple):
    """What a model reads of each rated item, and how it knows the item again."""

    keys: np.ndarray
    blocks: Sequence[np.ndarray] = ()  # the vectors, and the inner layers'; none for fine-tuning
    truncated: Sequence[int] = ()  # the rows of the items that the encoder cut short
    numbers: Mapping[str, np.ndarray] = {}  # by column
    is_chosen: np.ndarray | None = None  # by an earlier model's scores
    topic: np.ndarray | None = None  # each item's number, from 0


def item_inputs(
    items: Items, media: Sequence[Any], blocks: Sequence[np.ndarray], truncated: Sequence[int]
) -> ItemInputs:
    """The inputs of these items. `media` is the folder or archive of those that are files."""
    form = INPUT_KINDS[items.kind].form
    archive = open_archive(media[0], items.kind) if form == "file" and media else None
    keys = naming_keys(blocks[0]) if form == "row" and blocks else item_keys(items.fields, archive)
    return ItemInputs(keys, blocks, truncated)


def build_model(
    seeds: Sequence[Predictions],
    weights: list[bytes],
    inputs: ItemInputs,
    *,
    targets: RiskTargets = _NO_TARGETS,
    choice: Choice | None = None,
    device: str = "cpu",
    **facts: Any,
) -> StoredModel:
    """The seeds' average, with a calibrator of its own, and with cut-offs that keep the promises.

    `facts` are the fields of `ModelRecord` that predictions do not tell, such as the encoder.
    """
    every, keys = seeds[0].items, inputs.keys
    evidence = {
        "train": np.unique(keys[seeds[0].training_rows]),
        "validation": np.unique(keys[seeds[0].validation_rows]),
        "test": np.unique(keys[seeds[0].test_rows]),
    }
    items = every
    if every.kind == "text":
        met = np.union1d(seeds[0].training_rows, seeds[0].validation_rows)
        evidence["met_loosely"] = np.unique(loose_keys([every.fields[row] for row in met]))
    if inputs.is_chosen is not None:  # they were learnt from, and have no further part
        evidence["chosen"] = np.unique(keys[inputs.is_chosen])
        items = replace(every, counts=every.counts * ~inputs.is_chosen[:, None])
    # The verdict on a model is by the usual metric, whichever one chose it.
    mean = replace(seeds[0], items=items, logits=averaged([s.logits for s in seeds]), main=None)
    name = choice.calibrator if choice else "temperature"
    calibrator, raters = mean.fitted(name), mean.raters_under(name)
    final, numbers = _calibrated(mean, calibrator, inputs.numbers)
    by_median = measure(replace(final, median_of=raters).scored("test"), SERVED_BY_MEDIAN)
    development, test = final.scored(DEVELOPMENT), final.scored("test")
    record = ModelRecord(
        run=mean.run,
        seeds=list(dict.fromkeys(seed.run.seed for seed in seeds)),
        scale=list(items.scale.levels),
        ordered=items.scale.ordered,
        cut=mean.cut,
        binary=mean.binary,
        kind=items.kind,
        fields=items.field_names,
        **calibrator._asdict(),
        median_of=raters,
        choice=choice,
        threshold=choose_threshold(development.q_positive, development.positive)
        if mean.cut
        else None,
        numbers=numbers,
        limits=TextLimits.of(list(compress(every.fields, every.rated)))
        if items.kind == "text"
        else None,
        ratings=int(every.counts.sum()),
        items={
            "train": len(seeds[0].training_rows),
            "validation": len(mean.scored("validation")),
            "test": len(test),
        },
        test={name: or_none(value) for name, value in (measure(test) | by_median).items()},
        test_flag=None,
        test_floor=or_none(floors(test.rated)[test.main_metric]),
        test_prior={name: or_none(value) for name, value in measure(final.prior()).items()},
        **facts,
    )
    evidence["score"] = np.sort(score_of(development))
    evidence["group_effect"] = np.array([design_effect(items.group_codes[items.rated])])
    evidence |= _test_evidence(StoredModel(record, evidence, weights), final, inputs, device)
    record = _with_promises(record, evidence, targets, final)
    return StoredModel(record, without_labels(record, evidence), weights)


def _calibrated(
    mean: Predictions, calibrator: Calibrator, numbers: Mapping[str, np.ndarray]
) -> tuple[Predictions, NumberEffects | None]:
    """The predictions, calibrated and moved by any numbers, whose effects are fitted."""
    log_q = calibrator(mean.logits)
    if not numbers:
        return replace(mean, logits=log_q), None
    items, values = mean.items, np.column_stack(list(numbers.values()))[mean.rows]
    is_used = (mean.sides != "test") & items.rated[mean.rows]
    counts = items.counts[mean.rows[is_used]]
    effects = fit_number_effects(
        list(numbers),
        values[is_used],
        log_q[is_used],
        binarise(counts, mean.cut) if mean.binary else counts,
        items.group_codes[mean.rows[is_used]],
    )
    return replace(mean, logits=effects.applied(log_q, values)), effects


def _test_evidence(
    model: StoredModel, final: Predictions, inputs: ItemInputs, device: str
) -> dict[str, np.ndarray]:
    """The calibration set, from the test items that the model has not met and from all copies."""
    record, items = model.record, final.items
    is_test = np.isin(np.arange(len(items)), final.test_rows)
    is_met = is_among(model.evidence, inputs.keys, "train", "validation") | (~is_test & items.rated)
    sample = unmet_rows(items, is_test, is_met | is_twin_of_met(model.evidence, items))
    rows = np.union1d(sample, np.flatnonzero((items.occurrences > 1) & items.rated))
    if not len(rows):
        return CalibrationSet.of(np.zeros(0), np.zeros(0, bool)).as_evidence()
    own, output = items.take(rows), _output(model, final, inputs, rows, device)
    scored = Scored(own.counts, output.log_q, record.cut, record.ordered, record.binary)
    reasons = reasons_for(record.limits, own.fields)

    def evidence_of(is_among_them: np.ndarray) -> dict[str, np.ndarray]:
        part, is_rated = np.flatnonzero(is_among_them[rows]), items.rated & is_among_them
        sampled = np.flatnonzero(np.isin(rows[part], sample))
        return calibration_evidence(
            scored.take(part),
            own.take(part),
            sampled,
            reasons[part],
            output.vectors[part],
            share=len(sampled) / max(is_rated.sum(), 1) or 1,
            effect=design_effect(items.group_codes[is_rated]),
        )

    evidence = evidence_of(np.ones(len(items), bool))
    topics = []
    if inputs.topic is not None and inputs.topic.any():
        topics = [inputs.topic == number for number in np.unique(inputs.topic)]
    for number, is_of in enumerate(topics):
        evidence |= as_topic(evidence_of(is_of) | {"keys": np.unique(inputs.keys[is_of])}, number)
    if inputs.blocks:  # a fine-tuned encoder gives other vectors to the items that it has met
        usual = np.flatnonzero(items.rated)
        known = [is_of[usual] for is_of in topics if is_of[usual].any()]
        evidence |= source_reference(inputs.blocks[0][usual], known)
    return evidence


def _output(
    model: StoredModel, final: Predictions, inputs: ItemInputs, rows: np.ndarray, device: str
) -> ModelOutput:
    """What the model makes of these items. It is run only if their logits are not at hand."""
    is_cut = np.isin(rows, inputs.truncated)
    if inputs.blocks and np.isin(rows, final.test_rows).all():
        return ModelOutput(
            final.logits[np.searchsorted(final.rows, rows)], inputs.blocks[0][rows], is_cut
        )

    from dissensus.model.torch_backend import TorchBackend  # it imports torch

    backend = TorchBackend(model, device)
    if inputs.blocks:
        output = backend.read_vectors([block[rows] for block in inputs.blocks])._replace(
            is_cut=is_cut
        )
    else:
        output = backend.read([final.items.fields[row] for row in rows], None, None)
    if effects := model.record.numbers:
        values = np.column_stack(list(inputs.numbers.values()))[rows]
        output = output._replace(log_q=effects.applied(output.log_q, values))
    return output


def _with_promises(
    record: ModelRecord, evidence: Evidence, targets: RiskTargets, final: Predictions
) -> ModelRecord:
    """The record with the cut-offs or the refusal, and with the verdict at those cut-offs."""
    changes = dict[str, Any]()
    if targets != _NO_TARGETS:
        try:
            record = with_promises(record, evidence, targets)
        except InputError as error:
            changes["promise_refused"] = str(error)
    threshold = record.threshold
    test = final.scored("test")
    if threshold:
        flagged, positive = test.rated.q_positive >= threshold.value, test.rated.positive
        changes["test_flag"] = FlagCounts(
            flagged=flagged.sum(), positive=positive.sum(), hits=(flagged & positive).sum()
        )
    worth = assess(test, final.prior(), final.test_groups, threshold)
    return record.model_copy(update=changes | {"worth": worth})


def now() -> str:
    """The present time, as a model records when it was made."""
    return datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")
