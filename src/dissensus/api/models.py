"""Training a model in this process, and opening a stored one."""

from collections.abc import Sequence
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dissensus.api.ratings import RatedItems, RatedQuestions, each_question
from dissensus.api.values import plain
from dissensus.config.values import Device
from dissensus.core.errors import InputError, naming_keywords
from dissensus.metrics.promises import Aims
from dissensus.serving.fresh_ratings import FreshRatings
from dissensus.serving.predictor import Predictor
from dissensus.serving.questions import Predictors, as_one
from dissensus.workflow.stored_models import open_models

Entry = str | dict[str, Any]  # a name, or the keys that a config would have


def load(path: str | PathLike[str], *, device: Device = "auto") -> Predictor | Predictors:
    """Open a stored model.

    Parameters
    ----------
    path
        An exported model, the folder of `dissensus train` or `run`, or one run's folder.
    device
        Where it computes: "auto", "cpu", "cuda" or "mps".

    Returns
    -------
    Predictor
        It has `predict`, `save`, `verdict` and `test`. For several questions, it is one object
        that predicts them all, and holds each in `questions`.
    """
    return as_one(open_models(Path(path)), device)


def fit(
    ratings: RatedItems | RatedQuestions,
    *,
    encoder: Entry | PathLike[str] | Sequence[Entry] | None = None,
    model: Entry | Sequence[Entry] | None = None,
    condition: str | Sequence[str] | None = None,
    seeds: int | list[int] | None = None,
    select_by: str | None = None,
    precision: float | None = None,
    recall: float | None = None,
    max_error: float | None = None,
    confidence: float | None = None,
    calibrate_on: FreshRatings | None = None,
    per_annotator: bool = False,
    split_seed: int = 0,
    device: Device = "auto",
) -> Predictor | Predictors:
    """Train and calibrate a model as a study would.

    Parameters
    ----------
    ratings
        What `dissensus.read` returned.
    encoder, model, condition
        Each is a name or a list of names, as in a config. The defaults are "sbert", "tuned" and
        the soft label. All combinations are trained, and the best on validation items is given.
    seeds
        How many runs are averaged, or their seeds. The default is 5.
    select_by
        The metric that chooses among the combinations. The default is the Brier score.
    precision, recall, max_error, confidence, calibrate_on
        The flag's aim and the promises, as for `predict`. They are stored with the model.
    per_annotator
        Whether the model can also predict for one annotator or one group.
    split_seed
        It draws the training, validation and test items.
    device
        Where it is trained: "auto", "cpu", "cuda" or "mps".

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
    from dissensus.api.trainings import Trainings  # it imports torch, which `load` may not need

    aims = Aims(precision, recall, max_error, confidence)
    settings: dict[str, Any] = {
        "select_by": select_by,
        "per_annotator": per_annotator,
        "device": device,
    }
    settings |= {"flag_precision": precision, "flag_recall": recall, "split_seed": split_seed}
    if calibrate_on is None:
        settings |= {"max_error": max_error, "confidence": confidence}
    choices = {"encoder": encoder, "model": model, "condition": condition, "seeds": plain(seeds)}
    questions, models = each_question(ratings), []
    shared = TemporaryDirectory() if len(questions) > 1 else nullcontext("")  # for their vectors
    with naming_keywords(), shared as cache:
        for rated in questions.values():
            trainings = Trainings(rated, settings, Path(cache) if cache else None, **choices)
            models.append(trainings.best(list(filter(None, questions))))
            if refusal := models[-1].record.promise_refused:
                raise InputError(refusal)
        trained = as_one(models, device)
        return trained if calibrate_on is None else trained._aimed(aims, calibrate_on)
