"""What runs a stored model's weights."""

import warnings
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from itertools import compress
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dissensus.core.errors import InputError, naming_keywords
from dissensus.core.prediction_columns import SEEN
from dissensus.core.scale import Level, Scale
from dissensus.model import spot_checks
from dissensus.model.annotator_effects import adjusted
from dissensus.model.calibration_items import (
    CalibrationRatings,
    RatedItems,
    calibration_items,
)
from dissensus.model.drift import DRIFT_ALLOWED
from dissensus.model.evidence import fresh_evidence, sides_met
from dissensus.model.mixed_batches import OtherSource
from dissensus.model.model_folders import save_models
from dissensus.model.new_items import (
    Audience,
    UnknownAnnotator,
    as_features,
    as_items,
    effects_for,
    unknown_annotators,
    with_numbers,
)
from dissensus.model.output import Backend, BatchRead, ModelOutput, feature_keys, item_keys
from dissensus.model.prediction_table import Reviews, prediction_table, with_blank_rows
from dissensus.model.record import ModelRecord
from dissensus.model.report import verdict_text
from dissensus.model.risk_control import (
    CutOffs,
    RiskTargets,
    promised_targets,
)
from dissensus.model.stored import StoredModel, as_files
from dissensus.model.topics import cutoffs_for, drift_advice, with_promises, without_labels
from dissensus.model.unreadable import reasons_for
from dissensus.reading.formats.archives import Archive, open_archive
from dissensus.reading.formats.matrices import Features
from dissensus.reading.settings import INPUT_KINDS
from dissensus.training.encoders.embeddings import unknown_warning

NO_PROMISE_FOR_ONE = (
    "A promise is about the annotators' majority, not about one annotator or group. Ask for one or "
    "the other."
)


class BatchNature(NamedTuple):
    """What a batch as a whole is like."""

    cutoffs: CutOffs | None  # None if it has drifted
    other_source: OtherSource | None


class Predictor:
    """A calibrated model. Get one from `dissensus.fit` or `dissensus.load`."""

    def __init__(
        self, stored: StoredModel, device: str = "auto", cache: Path | None = None
    ) -> None:
        self.stored, self.record = stored, stored.record
        self._scale = Scale(tuple(self.record.scale), self.record.ordered)
        self._backend: Any = _open_backend(stored, device, cache)
        self._nature: BatchNature | None = None  # None leaves it to each batch

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the stored format, and names `dissensus.load` alone."""
        return resolve_name("dissensus:load"), (as_files(self.stored),)

    def __copy__(self) -> "Predictor":
        twin = object.__new__(Predictor)  # it shares the loaded weights
        vars(twin).update(vars(self))
        return twin

    def to_json(self) -> dict[str, Any]:
        """What model.json holds: the settings, the cut-offs and the test figures."""
        return self.record.model_dump(mode="json")

    @property
    def stored_models(self) -> list[StoredModel]:
        """The model as it is stored, in a list, as for several questions."""
        return [self.stored]

    def __repr__(self) -> str:
        return self.verdict

    @property
    def verdict(self) -> str:
        """Whether the model is worth using, what it promises, and what to do next."""
        return verdict_text(self.record)

    @property
    def test(self) -> dict[str, float | None]:
        """Each metric on the test items; None where one is undefined."""
        return dict(self.record.test)

    @property
    def scale(self) -> list[Level]:
        """The levels, in order."""
        return list(self._scale.levels)

    @property
    def kind(self) -> str:
        """What an item is: "text", "span", "image" or "features"."""
        return self.record.kind

    @property
    def fields(self) -> list[str]:
        """The names of the text's fields, in the order that `predict` takes them."""
        return list(self.record.fields)

    @property
    def number_columns(self) -> list[str]:
        """The names of the numbers that `predict` takes after the text."""
        return list(self.record.number_columns)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the folder that `dissensus.load` opens. Only an earlier model is replaced."""
        save_models(Path(path), [self.stored])

    def predict(
        self,
        texts: Iterable[str | Sequence[Any]] | str,
        *,
        precision: float | None = None,
        recall: float | None = None,
        max_error: float | None = None,
        confidence: float | None = None,
        calibrate_on: CalibrationRatings | None = None,
        allow_drift: bool = False,
        spot_check: float | None = None,
        images: str | PathLike[str] | None = None,
        annotator: Audience | None = None,
        encodings: dict[str, Any] | None = None,
    ) -> pd.DataFrame:
        """Give each item a distribution over the levels, a flag and, if asked, a decision.

        Parameters
        ----------
        texts
            A list, Series or DataFrame. A text of several fields is a sequence of strings, and a
            span is (text, start, end). An image is a path. Features are a matrix. Any numbers
            that the model reads follow the text.
        precision, recall
            Move the flag's threshold to one that is promised to reach this share.
        max_error
            Add the column `decision`, of which at most this share is wrong. Under any promise,
            `review` and `review_reason` say which items people should look at, and why.
        confidence
            The chance that the promises hold; 0.95 by default.
        calibrate_on
            Fresh ratings to base the promise on, in place of the model's test items.
        allow_drift
            Whether a batch that is unlike the calibration items is decided, under no promise.
        spot_check
            The share of what would be decided that goes to review too, so that `score` can confirm
            the promise. It is 0.02 by default, and 0.1 with `allow_drift`.
        images
            The folder or archive in which the images' names are looked up.
        annotator
            Whom to predict for: a name, a name for each text, or a group as {column: value}.
        encodings
            An empty dict. Models that are given the same one, and the same texts, encode them once.

        Returns
        -------
        pandas.DataFrame
            A row for each item, with the index of a Series or DataFrame; empty for a blank text.
            Its `attrs` hold the `threshold` and any `promise` in words, the numbers of texts that
            were `truncated` and that were mostly `unknown` tokens, and any `unknown_annotators`.
            If the batch has drifted, nothing is decided, and `drift` says so and what to do.

        Raises
        ------
        InputError
            If the promise cannot be made. The message says what can be.
        """
        if annotator is not None and any([precision, recall, max_error, confidence]):
            raise InputError(NO_PROMISE_FOR_ONE)
        with naming_keywords():
            model = self.with_targets(
                RiskTargets(precision, recall, max_error, confidence), calibrate_on
            ).with_spot_checks(spot_check)
        record = model.record
        batch = self._read(texts, images, encodings, is_promised=record.has_promise)
        log_q = batch.output.log_q
        attrs: dict[str, Any] = {
            "threshold": record.threshold and str(record.threshold),
            "truncated": int(batch.output.is_cut.sum()),
            "unknown": batch.output.unknown,
        }
        if attrs["unknown"]:
            warnings.warn(
                unknown_warning(attrs["unknown"], "encoder="), UnknownTokens, stacklevel=2
            )

        reviews = None
        if annotator is not None:  # promises are about the majority, so none applies
            terms, strangers = effects_for(annotator, record, len(batch.is_filled))
            log_q, record = adjusted(log_q, terms[batch.is_filled]), model.without_median().record
            if strangers:
                warnings.warn(unknown_annotators(strangers), UnknownAnnotator, stacklevel=2)
                attrs["unknown_annotators"] = strangers
        elif record.has_promise:
            record, reviews, told = model._under_promise(batch, allow_drift=allow_drift)
            attrs |= told

        table = prediction_table(record, np.exp(log_q), reviews)
        table[SEEN] = sides_met(self.stored.evidence, batch.keys)
        if not batch.is_filled.all():
            table = with_blank_rows(table, batch.is_filled)
        if isinstance(texts, pd.Series | pd.DataFrame):
            table.index = texts.index
        table.attrs = attrs
        return table

    def _under_promise(
        self, batch: BatchRead, *, allow_drift: bool
    ) -> tuple[ModelRecord, Reviews, dict[str, Any]]:
        """The record with the batch's own cut-offs, its reviews, and what is said of them."""
        record, reasons = self.record, batch.reasons
        cutoffs, other_source = self._nature or self._nature_of(batch)
        share = spot_checks.share_checked(record, allow_drift=allow_drift)
        told: dict[str, Any] = {}
        if cutoffs:
            record = record.model_copy(update=cutoffs._asdict())
            promise = record.review or f"The flag's threshold is {record.threshold}."
            told["threshold"] = record.threshold and str(record.threshold)
            told["promise"] = f"{promise} {spot_checks.condition(share)}"
            if other_source and len(reasons):
                is_other = other_source.has(batch.output.vectors, batch.keys)
                reasons = np.where((reasons == "") & is_other, "other_source", reasons)
        elif allow_drift:
            threshold = record.threshold and f"{record.threshold.value:.3f}"
            told = {"no_promise": DRIFT_ALLOWED, "threshold": threshold}
        else:
            told = {"drift": drift_advice(record), "threshold": None}
            reasons = np.where(reasons == "", "drift", reasons)
        is_checked = spot_checks.is_checked(record, batch.keys, share)
        promise_cell = spot_checks.promise_cell(record, holds=bool(cutoffs))
        return record, Reviews(reasons, is_checked, promise_cell), told

    def with_spot_checks(self, share: float | None) -> "Predictor":
        """This model, with this share of its decisions checked; as it is, for None."""
        spot_checks.check_share(share)
        if share is None:
            return self
        return self._changed(
            self.record.model_copy(update={"spot_check": share}), self.stored.evidence
        )

    def without_median(self) -> "Predictor":
        """This model, giving its calibrated distribution even if it was chosen for `median`."""
        return self._changed(
            self.record.model_copy(update={"median_of": None}), self.stored.evidence
        )

    def _changed(self, record: ModelRecord, evidence: dict[str, np.ndarray]) -> "Predictor":
        model = copy(self)
        model.record, model.stored = record, replace(self.stored, record=record, evidence=evidence)
        return model

    def with_targets(
        self, targets: RiskTargets, calibrate_on: CalibrationRatings | None
    ) -> "Predictor":
        """This model with these promises beside those that it holds, and on any fresh ratings."""
        if targets == RiskTargets() and calibrate_on is None:
            return self
        record, evidence = self.record, self.stored.evidence
        if record.onnx and "train" not in evidence:
            raise InputError(
                "An exported model holds nothing about the rated items, so its promises cannot "
                "be changed. Calibrate the model that it was exported from, and export that "
                "again."
            )
        # Promises are made together, so that the confidence holds for all at once.
        promised = promised_targets(record.threshold, record.review)
        targets = targets.over(promised)
        if targets == promised and calibrate_on is None:
            return self
        if targets == RiskTargets():
            raise InputError(
                "--calibrate-on is for a promise. Add --max-error, --recall or --precision."
            )
        targets.check()
        if calibrate_on is not None:
            rated = calibration_items(calibrate_on, record)
            evidence = fresh_evidence(
                self.stored, rated.items, self.read_rated(rated, is_promised=True)
            )
        changed = with_promises(record, evidence, targets)
        if changed.threshold != record.threshold:  # the flags were counted at the old one
            changed = changed.model_copy(update={"test_flag": None})
        return self._changed(changed, without_labels(changed, evidence))

    def for_batch_like(self, sample: Any, images: Any = None) -> "Predictor":
        """This model, for the parts of one large batch, of which this is a random `sample`.

        What the batch as a whole is like is then settled once.
        """
        model = copy(self)
        if self.record.has_promise:
            model._nature = self._nature_of(self._read(sample, images))
        return model

    def can_read(self, rated: RatedItems) -> bool:
        """Whether these items are of the model's kind, and have as many fields, features and
        numbers.
        """
        items, numbers = rated.items, 0 if rated.numbers is None else rated.numbers.shape[1]
        if items.kind != self.kind or len(self.number_columns) not in (0, numbers):
            return False
        if INPUT_KINDS[self.kind].form == "row":
            return bool(
                Features(rated.media).take(np.zeros(1, int)).shape[1] == self._backend.blocks[0]
            )
        return len(items.field_names) == len(self.fields)

    def read_rated(self, rated: RatedItems, *, is_promised: bool = False) -> BatchRead:
        """What the model makes of rated items."""
        if INPUT_KINDS[self.kind].form == "row":
            return self._read(
                Features(rated.media).take(np.array([int(row) for (row,) in rated.items.fields])),
                None,
            )
        given = pd.DataFrame(rated.items.fields, columns=self.fields)
        if self.record.numbers:
            given[self.record.number_columns] = rated.numbers
        return self._read(given, next(iter(rated.media), None), is_promised=is_promised)

    def _nature_of(self, batch: BatchRead) -> BatchNature:
        evidence, vectors = self.stored.evidence, batch.output.vectors[batch.distinct]
        return BatchNature(
            cutoffs_for(self.record, evidence, vectors),
            OtherSource.in_batch(evidence, vectors, batch.keys[batch.distinct]),
        )

    def _read(
        self,
        given: Any,
        images: Any,
        encodings: dict[str, Any] | None = None,
        *,
        is_promised: bool = True,
    ) -> BatchRead:
        """Check the items, and run the model on those that are not blank.

        Reasons for review take time, and are looked for only if something `is_promised`.
        """
        record, form = self.record, INPUT_KINDS[self.kind].form
        output = ModelOutput(np.zeros((0, record.outputs)), np.zeros((0, 0)), np.zeros(0, bool))
        if form == "row":
            matrix = as_features(given, self._backend.blocks[0], record.feature_names)
            output = self._backend.read_vectors([matrix]) if len(matrix) else output
            return BatchRead(
                np.ones(len(matrix), bool),
                output,
                feature_keys(matrix),
                np.full(len(matrix), "", object),
            )

        archive = None
        if form == "file":  # `dissensus predict` opens it once
            archive = (
                images
                if isinstance(images, Archive)
                else open_archive(Path(images or "."), self.kind)
            )
        given, numbers = with_numbers(given, record) if record.numbers else (given, None)
        items = as_items(given, record, archive)
        is_filled = np.array([bool(item) for item in items], bool)
        if numbers is not None:
            is_filled &= ~np.isnan(numbers).any(1)
        if filled := list(compress(items, is_filled)):
            output = self._backend.read(filled, archive, encodings)
            if record.numbers and numbers is not None:
                output = output._replace(
                    log_q=record.numbers.applied(output.log_q, numbers[is_filled])
                )
        return BatchRead(
            is_filled,
            output,
            item_keys(filled, archive),
            reasons_for(record.limits if is_promised else None, filled),
        )


def _open_backend(stored: StoredModel, device: str, cache: Path | None) -> Backend:
    """Each backend is imported only here, as an ONNX model must not wait for torch."""
    if stored.record.onnx:
        from dissensus.model.onnx_backend import OnnxBackend

        return OnnxBackend(stored, device)
    from dissensus.model.torch_backend import TorchBackend

    return TorchBackend(stored, device, cache)


class UnknownTokens(UserWarning):
    """Some texts are mostly tokens that the encoder does not know."""
