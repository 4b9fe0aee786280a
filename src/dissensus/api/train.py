"""The calls `train` and `versions`, which keep a folder of models."""

from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np

from dissensus.api.models import fit
from dissensus.api.read import RatingsRead, Source, questions_of, read
from dissensus.api.studies import config_named, models_in, open_config
from dissensus.api.values import column_names, plain_keys
from dissensus.core.errors import InputError, naming_keywords
from dissensus.core.items import fingerprint
from dissensus.core.settings import Device
from dissensus.model import carried_over
from dissensus.model.calibration_items import CalibrationRatings, RatedItems, rated_items
from dissensus.model.comparison import compare_models, is_clearly_worse
from dissensus.model.options import Effort, EncoderSetting
from dissensus.model.predictor import Predictor
from dissensus.model.report import search_text
from dissensus.model.result import TrainResult, Version, VersionsResult
from dissensus.model.risk_control import RiskTargets, promised_targets
from dissensus.model.several_questions import as_one, of_question
from dissensus.model.stored import StoredModel
from dissensus.model.versions import CACHE, VersionNote, Versions, are_same, model_in_use
from dissensus.reading.settings import INPUT_KINDS
from dissensus.render.result import is_frame
from dissensus.training.parsing import parse_dataset

_FIT_KEYWORDS = (
    "encoder",
    "seeds",
    "numbers",
    "per_annotator",
    "split_seed",
    "device",
    "spot_check",
)


def train(
    source: "Source | Sequence[Source] | Mapping[str, Source]",
    out: str | PathLike[str],
    *,
    effort: Effort = "quick",
    encoder: EncoderSetting | Sequence[EncoderSetting] | None = None,
    seeds: int | list[int] | None = None,
    numbers: str | Sequence[str] | None = None,
    per_annotator: bool | None = None,
    split_seed: int | None = None,
    device: Device | None = None,
    precision: float | None = None,
    recall: float | None = None,
    max_error: float | None = None,
    confidence: float | None = None,
    calibrate_on: CalibrationRatings | None = None,
    spot_check: float | None = None,
    mirror: str | PathLike[str] | None = None,
    **keys: Any,
) -> TrainResult:
    """Train a new version of the model in a folder, and put it in use if it has earned that.

    Parameters
    ----------
    source, mirror
        All the ratings so far, as for `dissensus.read`.
    out
        The folder that keeps every version. `dissensus.load` opens the one in use.
    effort, encoder, seeds, numbers, per_annotator, split_seed, device
        As for `dissensus.fit`. All but `effort` and `device` are carried over from the version in
        use unless they are given, and so is the encoder that "best" chose.
    precision, recall, max_error, confidence, spot_check
        The promises, as for `dissensus.fit`. They are carried over too.
    calibrate_on
        Fresh ratings to base the promises on. A file of them is read as `source` is.
    **keys
        Those of `dissensus.read`. The ones that say what the ratings mean are carried over.

    Returns
    -------
    TrainResult
        Its `objections` say why the new version was not put in use, if it was not.

    Examples
    --------
    >>> import dissensus, numpy as np, pandas as pd, tempfile
    >>> x = np.random.default_rng(0).normal(size=(300, 2))
    >>> votes = pd.DataFrame({"id": range(300), "rating": (x[:, 0] > 0).astype(int)})
    >>> with tempfile.TemporaryDirectory() as out:
    ...     first = dissensus.train(votes, out, features=x, item="id", rating="rating")
    ...     swapped = dissensus.train(votes.assign(rating=1 - votes["rating"]), out, features=x)
    >>> first.in_use, swapped.version, swapped.in_use
    (1, 2, 1)
    """
    versions, cache = Versions(Path(out)), Path(out) / CACHE / "vectors"
    with naming_keywords(), versions.locked():
        last = versions.in_use
        old = (
            [
                carried_over.with_test_keys(own, versions.out)
                for own in models_in(versions.folder(last))
            ]
            if last
            else []
        )
        values = encoder, seeds, numbers, per_annotator, split_seed, device, spot_check
        settings, targets, notes = _settled(
            source,
            keys | dict(zip(_FIT_KEYWORDS, values, strict=True)),
            RiskTargets(precision, recall, max_error, confidence),
            versions,
            old,
            keeps_encoder=effort != "best",
        )
        choices = {key: settings[key] for key in _FIT_KEYWORDS if key in settings}
        keys = {key: value for key, value in settings.items() if key not in _FIT_KEYWORDS}
        columns, used_device = column_names(choices.get("numbers")), choices.get("device") or "auto"
        if columns:  # they are then taken for nothing else
            keys["keep"] = [*column_names(keys.get("keep")), *columns]
        ratings = read(source, mirror=mirror, **keys)
        fresh = _calibration_ratings(calibrate_on, keys)
        previous = as_one(old, used_device) if old else None
        try:
            model = fit(
                ratings,
                effort=effort,
                calibrate_on=fresh,
                cache=cache,
                previous=previous,
                **choices,
                **targets.given,
            )
        except InputError as error:
            stays = f" Version {last} stays in use." if last else ""
            raise InputError(f"{error.with_flags or error}{stays}") from None

        questions, digest = questions_of(ratings), _digest(ratings, model.stored_models)
        told, objections, number = list[str](), list[str](), versions.later_one_of(digest)
        searches = [
            search_text(own.record.search) for own in model.stored_models if own.record.search
        ]
        if last and are_same(model.stored_models, old):
            number, told = (
                last,
                ["The model in use is the one that these ratings give, so it stays.", *searches],
            )
        elif number:
            objections = [
                "It was trained on these very ratings and settings, and has been set aside.",
                *(versions.note(number) or VersionNote()).objections,
            ]
        else:
            for rated, stored in zip(questions, model.stored_models, strict=True):
                new = Predictor(stored, used_device, cache)
                given = rated_items(rated.ratings, rated.source, columns)
                last_model = of_question(previous, rated.question, used_device, cache)
                sentence, found = compare_models(new, last_model, given)
                found = found or _beaten_by_earlier(new, given, versions, used_device, cache)
                told += filter(None, [sentence, new.verdict])
                objections += [
                    f"{rated.question}: {own}" if rated.question else own for own in found
                ]
            asked = {rated.question for rated in questions}
            if any(own.record.question not in asked for own in old):
                objections.append("The ratings lack a question that the last model answers.")
            lasting = plain_keys(carried_over.lasting(settings))
            note = VersionNote(settings=lasting, objections=objections, digest=digest)
            number = versions.add(model.stored_models, note)
        kept_files = [] if objections else versions.use(number)
        return TrainResult(
            out=fspath(out),
            version=number,
            in_use=versions.in_use or number,
            objections=objections,
            verdict="\n".join(told),
            example_file=INPUT_KINDS[model.kind].example_file,
            could_try_more=model.kind == "text" and effort == "quick" and not (encoder or last),
            warnings=[*ratings.warnings, *kept_files],
            how_read=[
                *notes,
                *dict.fromkeys(line for rated in questions for line in rated.ratings.log.lines),
            ],
        )


def _digest(ratings: RatingsRead, models: list[StoredModel]) -> str:
    """What stands for the ratings and the settings that these models were trained with."""
    parts = []
    for rated, model in zip(questions_of(ratings), models, strict=True):
        record, sides = model.record, ("train", "validation", "test", "chosen")
        keys = np.unique(
            np.concatenate([model.evidence[own] for own in sides if own in model.evidence])
        )
        settings = carried_over.recorded_settings(record) | {"encoder": record.run.encoder}
        aims = record.seeds, record.scale, record.cut, carried_over.recorded_targets(record)
        parts += [
            keys.tobytes().hex(),
            rated.ratings.items.counts.tobytes().hex(),
            repr([settings, aims]),
        ]
    return fingerprint(parts)


def _beaten_by_earlier(
    new: Predictor, rated: RatedItems, versions: Versions, device: str, cache: Path
) -> list[str]:
    """An objection, if an earlier version is clearly better: small losses can add up."""
    for number, models in versions.once_in_use():
        for stored in models:
            is_rival = stored.record.question == new.record.question
            if is_rival and is_clearly_worse(new, Predictor(stored, device, cache), rated):
                return [f"The new model is clearly worse than version {number}."]
    return []


def _settled(
    source: Any,
    given: dict[str, Any],
    targets: RiskTargets,
    versions: Versions,
    old: list[StoredModel],
    *,
    keeps_encoder: bool,
) -> tuple[dict[str, Any], RiskTargets, list[str]]:
    """The settings and the promises, and a note on those that were carried over.

    What is given comes first, then what a config says, and then what the version in use had.
    """
    given = {key: value for key, value in given.items() if value is not None}
    of_config, config_targets, dataset_keys = _config_settings(source)
    given, targets = of_config | given, targets.over(config_targets)
    if not (last := versions.in_use):
        return given, targets, []
    earlier = carried_over.noted_settings(versions, last) | carried_over.recorded_settings(
        old[0].record
    )
    replaced = {*given, *dataset_keys, *([] if keeps_encoder else ["encoder"])}
    carried = {key: value for key, value in earlier.items() if key not in replaced}
    merged = targets.over(carried_over.recorded_targets(old[0].record))
    promises = [
        f"{name} {share:g}" for name, share in merged.given.items() if name not in targets.given
    ]
    names = ", ".join([*promises, *carried])
    return carried | given, merged, [f"carried over from version {last}: {names}"] if names else []


def _config_settings(source: Any) -> tuple[dict[str, Any], RiskTargets, set[str]]:
    """What a config says of `fit`'s keywords and of promises, and which keys its dataset has."""
    if not (path := config_named(source)):
        return {}, RiskTargets(), set()
    dataset, stated = open_config([str(path)])
    settings = {key: stated[key] for key in _FIT_KEYWORDS if key in stated and not dataset.get(key)}
    if encoders := dataset.get("encoders") or stated.get("encoders"):
        settings["encoder"] = encoders
    # Whatever a study of it compares, `train` makes the recommended model.
    settings |= {"models": ["tuned"], "conditions": [str(parse_dataset(dataset).recommended)]}
    return settings, RiskTargets(*map(stated.get, RiskTargets._fields)), set(dataset)


def _calibration_ratings(
    given: CalibrationRatings | None, keys: dict[str, Any]
) -> CalibrationRatings | None:
    """The ratings that `calibrate_on` names: a config, or a table that takes the same keys."""
    if config_named(given):
        return read(given)
    if not (isinstance(given, str | PathLike) or is_frame(given)):
        return given
    if keys.get("features") is not None and not keys.get("row"):
        raise InputError(
            "--calibrate-on needs features of its own. Give it a config that names them."
        )
    return read(given, **keys)


def versions(out: str | PathLike[str], *, use: int | None = None) -> VersionsResult:
    """List the versions that `dissensus.train` keeps in a folder, and put one in use if asked.

    Parameters
    ----------
    out
        The folder.
    use
        The number of the version to put in use.
    """
    kept = Versions(Path(out))
    if not (kept.numbers or model_in_use(kept.out)):
        raise InputError(f"{out} holds no versions. Give the --out folder of `dissensus train`.")
    warnings: list[str] = []
    if use is not None or not kept.in_use:
        with kept.locked():  # which also makes versions of an earlier release's two models
            warnings += [] if use is None else kept.use(use)
    rows, in_use = [], kept.in_use
    for number in kept.numbers:
        try:
            note, records = kept.note(number) or VersionNote(), kept.records(number)
        except InputError as damage:
            warnings.append(f"Version {number} is not listed. {damage}")
            continue
        rows += [
            Version(
                version=number,
                in_use=number == in_use,
                question=record.question,
                made=record.made,
                ratings=record.ratings,
                metric=record.worth.metric if record.worth else "brier",
                test=record.test,
                promises=promised_targets(record.threshold, record.review).given,
                review=record.review.share if record.review else None,
                objections=note.objections,
            )
            for record in records
        ]
    return VersionsResult(rows, warnings)
