"""The calls `fit`, `load`, `predict` and `export`."""

from collections.abc import Sequence
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dissensus.api.read import RatingsRead, questions_of
from dissensus.api.studies import models_in
from dissensus.api.values import column_names, plain, plain_keys
from dissensus.core.checking import validate
from dissensus.core.errors import InputError, naming_keywords
from dissensus.core.settings import Device
from dissensus.model.calibration_items import CalibrationRatings, rated_items
from dissensus.model.comparison import as_earlier
from dissensus.model.files import FilePrediction, Tally, check_output_file, told_of, write_out
from dissensus.model.item_files import open_items
from dissensus.model.lewidi import submission
from dissensus.model.options import Effort, EncoderSetting, Setting, fit_options
from dissensus.model.predictor import NO_PROMISE_FOR_ONE, Predictor
from dissensus.model.result import ExportResult, PredictResult
from dissensus.model.risk_control import RiskTargets
from dissensus.model.several_questions import Predictors, as_one, of_question
from dissensus.model.spot_checks import check_share
from dissensus.model.stored import from_files
from dissensus.reading.settings import Reading
from dissensus.training.parsing import parse_dataset

StoredFiles = dict[str, bytes]  # the contents of a model's files, by name


def load(
    path: str | PathLike[str] | StoredFiles | list[StoredFiles], *, device: Device = "auto"
) -> Predictor | Predictors:
    """Open a stored model.

    Parameters
    ----------
    path
        An exported model, the folder of `dissensus train` or `run`, or one run's folder. A pickle
        gives the contents of the model's files instead, or a list of those for several questions.
    device
        Where it computes: "auto", "cpu", "cuda" or "mps".

    Returns
    -------
    Predictor
        It has `predict`, `save`, `verdict` and `test`. For several questions, it is one object
        that predicts them all, and holds each in `questions`.
    """
    if isinstance(path, dict | list):
        return as_one(list(map(from_files, path if isinstance(path, list) else [path])), device)
    return as_one(models_in(Path(path)), device)


load.__module__ = "dissensus"  # a pickled model names this function, and so by its public name


def fit(
    ratings: RatingsRead,
    *,
    effort: Effort = "quick",
    encoder: EncoderSetting | Sequence[EncoderSetting] | None = None,
    model: Setting | Sequence[Setting] | None = None,
    condition: str | Sequence[str] | None = None,
    seeds: int | list[int] | None = None,
    select_by: str | None = None,
    precision: float | None = None,
    recall: float | None = None,
    max_error: float | None = None,
    confidence: float | None = None,
    calibrate_on: CalibrationRatings | None = None,
    spot_check: float | None = None,
    numbers: str | Sequence[str] | None = None,
    per_annotator: bool = False,
    split_seed: int = 0,
    device: Device = "auto",
    cache: str | PathLike[str] | None = None,
    previous: Predictor | Predictors | None = None,
) -> Predictor | Predictors:
    """Train and calibrate a model, with the same code as a study.

    Parameters
    ----------
    ratings
        What `dissensus.read` returned.
    effort
        "best" tries larger and joined encoders too, and keeps one that is clearly better on
        held-out items. An `encoder` that is named is then among those.
    encoder, model, condition
        Each is a name or a list of names, as in a config. The defaults are "sbert" (or
        "multilingual", for texts that are not English), "tuned" and the soft label. All
        combinations are trained, and the best on validation items is given.
    seeds
        How many networks are averaged, or their seeds. The default is 1 for "tuned", whose folds
        are averaged already, and 5 for any other model.
    select_by
        The metric that chooses among the combinations, and then among the calibrators too. By
        default the Brier score chooses, and the calibrator is a temperature.
    precision, recall, max_error, confidence, calibrate_on, spot_check
        The promises, as for `predict`. They are stored with the model.
    numbers
        Numeric columns that the model reads beside the text, such as a language model's score.
    per_annotator
        Whether the model can also predict for one annotator or one group.
    split_seed
        It draws the training, validation and test items.
    device
        Where it is trained: "auto", "cpu", "cuda" or "mps".
    cache
        A folder in which the encoder's vectors are kept, so that no item is encoded twice.
    previous
        The model in use so far. New ratings that were chosen by its scores, such as those of the
        items that it flagged, then train the new model and do not calibrate it. Those of a batch
        that had drifted become a topic, with cut-offs of its own.

    Returns
    -------
    Predictor
        As from `dissensus.load`. Print it for its verdict.

    Examples
    --------
    >>> import dissensus, numpy as np, pandas as pd
    >>> x = np.random.default_rng(0).normal(size=(300, 2))
    >>> votes = pd.DataFrame({"id": range(300), "rating": (x[:, 0] > 0).astype(int)})
    >>> ratings = dissensus.read(votes, item="id", rating="rating", features=x)
    >>> dissensus.fit(ratings, seeds=1).predict([[2, 0], [-2, 0]])["flag"].tolist()
    [True, False]
    """
    from dissensus.model.trainings import Trainings  # it imports torch, which `load` may not need

    targets = RiskTargets(precision, recall, max_error, confidence)
    questions, columns, models = questions_of(ratings), column_names(numbers), []
    names = [rated.question for rated in questions if rated.question]
    is_read_twice = (
        len(questions) > 1 or previous is not None or effort == "best" or isinstance(encoder, list)
    )
    kept = TemporaryDirectory() if is_read_twice and not cache else nullcontext(cache)
    with naming_keywords(), kept as folder:
        targets.check()
        check_share(spot_check)
        vectors = Path(folder) if folder else None
        for rated in questions:
            given = rated_items(rated.ratings, rated.source, columns)
            options = fit_options(
                parse_dataset(rated.keys),
                rated.keys,
                rated.ratings.items,
                encoder=encoder,
                model=model,
                condition=condition,
                seeds=plain(seeds),
                effort=effort,
                select_by=select_by,
                per_annotator=per_annotator,
                split_seed=split_seed,
                device=device,
            )
            trainings = Trainings(rated.source, rated.ratings, options, vectors)
            if earlier := as_earlier(of_question(previous, rated.question, device, vectors), given):
                trainings.learn_from(earlier.history())
            by_column = (
                {} if given.numbers is None else dict(zip(columns, given.numbers.T, strict=True))
            )
            models.append(
                trainings.best(targets if calibrate_on is None else RiskTargets(), names, by_column)
            )
            if refusal := models[-1].record.promise_refused:
                raise InputError(refusal)
        trained = as_one(models, device).with_spot_checks(spot_check)
        return trained if calibrate_on is None else trained.with_targets(targets, calibrate_on)


def predict(
    model: Predictor | Predictors,
    file: str | PathLike[str],
    *,
    out: str | PathLike[str] | None = None,
    force: bool = False,
    precision: float | None = None,
    recall: float | None = None,
    max_error: float | None = None,
    confidence: float | None = None,
    calibrate_on: CalibrationRatings | None = None,
    spot_check: float | None = None,
    allow_drift: bool = False,
    images: str | PathLike[str] | None = None,
    annotator: str | None = None,
    annotator_column: str | None = None,
    lewidi: bool = False,
    **keys: Any,
) -> PredictResult:
    """Write each row of a file with its prediction. For a DataFrame, see `model.predict`.

    Parameters
    ----------
    model
        What `dissensus.fit` or `dissensus.load` returned.
    file
        A table, a .txt file with a text on each line, or a .npy file of features.
    out, force
        The CSV or Parquet file to write, or None for standard output; and whether it may be
        replaced. After a kill, the same call goes on from what was finished.
    precision, recall, max_error, confidence, calibrate_on, spot_check, allow_drift, images
        As for `model.predict`.
    annotator, annotator_column
        The annotator or the group ("column=value") to predict for; or the column that names one
        for each row. A cell that lists several, with commas, gives a row for each.
    lewidi
        Whether to write the submission format of the shared task LeWiDi 2025 instead.
    **keys
        How the file is read: `text`, `sheet`, `encoding`, `separator` and `columns`.
    """
    with naming_keywords():
        if out:
            check_output_file(Path(out), Path(file), lewidi=lewidi)
        if (annotator or annotator_column) and any([precision, recall, max_error, confidence]):
            raise InputError(NO_PROMISE_FOR_ONE)
        targets = RiskTargets(precision, recall, max_error, confidence)
        model, path = (
            model.with_targets(targets, calibrate_on).with_spot_checks(spot_check),
            Path(file),
        )
        records, reading = (
            [own.record for own in model.stored_models],
            validate(Reading, plain_keys(keys)),
        )
        layout, rows = open_items(records, path, reading, annotator_column)
        work = FilePrediction(
            model.without_median() if lewidi else model,
            layout,
            path,
            images=Path(images) if images else None,
            annotator=annotator,
            allow_drift=allow_drift,
        )
        written = Path(out) if out else None
        if lewidi:
            predicted = work.predict(every := list(rows))
            work.tally = Tally.of(predicted)
            write_out([submission(records, layout, every, predicted)], written, force=force)
        else:
            work.write(rows, written, force=force)
        return told_of(model.stored_models, layout, work.tally, written)


def export(
    model: Predictor | Predictors,
    onnx: str | PathLike[str],
    *,
    precision: float | None = None,
    recall: float | None = None,
    max_error: float | None = None,
    confidence: float | None = None,
    calibrate_on: CalibrationRatings | None = None,
    spot_check: float | None = None,
) -> ExportResult:
    """Write a model of texts in ONNX, so that it runs without torch and without dissensus.

    Parameters
    ----------
    model
        What `dissensus.fit` or `dissensus.load` returned.
    onnx
        The folder to write.
    precision, recall, max_error, confidence, calibrate_on, spot_check
        As for `model.predict`. The cut-offs that they give are stored with the model.
    """
    from dissensus.model.onnx_export import export_onnx  # it imports torch

    with naming_keywords():
        targets = RiskTargets(precision, recall, max_error, confidence)
        models = (
            model.with_targets(targets, calibrate_on).with_spot_checks(spot_check).stored_models
        )
        return export_onnx(models, Path(onnx).resolve())
