"""The models on ready features, with scikit-learn's conventions."""

import traceback
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import ShuffleSplit
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data
from torch.nn import Module

from dissensus.core import limits, migrations
from dissensus.core.counts import distribution
from dissensus.core.errors import InputError, listing
from dissensus.core.items import Items
from dissensus.core.runs import Condition
from dissensus.core.scale import Scale
from dissensus.stats.calibration import fit_temperature
from dissensus.stats.scored import averaged, log_softmax
from dissensus.training.fitting import fit_run
from dissensus.training.interface import Fitted
from dissensus.training.parsing import parse_model
from dissensus.training.weights import from_bytes, to_bytes


class SoftLabelClassifier(ClassifierMixin, BaseEstimator):
    """A calibrated classifier that learns from each item's counts of ratings.

    Parameters
    ----------
    model
        A built-in model's name, or a model's keys.
    loss
        A loss's name, or module:function. The ordinal losses take the classes in their order.
    seeds
        How many models are averaged.
    validation_fraction
        The share of the distinct rows that stops the training and sets the temperature.
    random_state
        It draws those rows, and the models' seeds.

    Attributes
    ----------
    classes_ : numpy.ndarray
        The columns of a 2-D `y`, the categories of an ordered Categorical, or the sorted classes.
    temperature_ : float
        What the logits are divided by.

    Examples
    --------
    >>> import dissensus, numpy as np, pandas as pd
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> y = pd.DataFrame({"fine": np.where(X[:, 0] < 0, 4, 1), "rude": np.where(X[:, 0] < 0, 1, 4)})
    >>> dissensus.SoftLabelClassifier().fit(X, y).predict([[-2, 0], [2, 0]]).tolist()
    ['fine', 'rude']
    """

    def __init__(
        self,
        model: str | dict[str, Any] = "tuned",
        *,
        loss: str = "ce",
        seeds: int = 1,
        validation_fraction: float = 0.2,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.model = model
        self.loss = loss
        self.seeds = seeds
        self.validation_fraction = validation_fraction
        self.random_state = random_state

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds each network in its stored format, and so names nothing private."""
        state = dict(super().__getstate__())
        if "models_" in state:
            settings = state.pop("settings_")
            state["stored_models"] = [to_bytes(model, settings) for model in state.pop("models_")]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        stored = state.pop("stored_models", [])
        if "models_" in state:  # earlier releases pickled the networks themselves
            settings = parse_model(migrations.model_of_pickle(state["model"]))
            stored = [to_bytes(model, settings) for model in state.pop("models_")]
        super().__setstate__(state)
        if loaded := [from_bytes(content, Path("pickle"), None) for content in stored]:
            self.models_, self.settings_ = (
                [_in_double(fitted) for fitted, _ in loaded],
                loaded[0][1],
            )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on the features `X`, which are made dense if they are sparse.

        `y` holds counts or shares, (items, classes); or one class for each item. A row with a
        `sample_weight` of 2 counts as two such rows do.
        """
        model = parse_model(self.model)
        condition = Condition.parse(f"normalised/{self.loss}")
        if model.implementation.trains_encoder or self.seeds < 1:
            raise InputError("model must be one that needs no encoder, and seeds at least 1.")
        features, targets = validate_data(
            self,
            X,
            y,
            multi_output=True,
            accept_sparse="csr",
            dtype=np.float32,
            ensure_min_samples=3,
        )
        if targets.shape[1:] not in ((), (1,)):
            _refuse_recoded_counts()
        self.classes_, counts = _counts(targets, y)
        features, counts, weights = _merged(
            _dense(features), counts, _weights(sample_weight, len(counts))
        )

        rng = check_random_state(self.random_state)
        splitter = ShuffleSplit(1, test_size=self.validation_fraction, random_state=rng)
        _, validation = next(splitter.split(features))
        sides = np.where(np.isin(np.arange(len(counts)), validation), "validation", "train")
        names, blank = list(map(str, range(len(counts)))), [()] * len(counts)
        scale = Scale(tuple(range(len(self.classes_))))
        items = Items(scale, [], names, [*blank], [*blank], names, sides.tolist(), counts)

        runs = [
            fit_run(items, [features], sides, condition, model, seed, weights=weights)
            for seed in rng.randint(2**31, size=self.seeds).tolist()
        ]
        self.models_, self.settings_ = [_in_double(run.fitted) for run in runs], model
        logits, rows = averaged([run.logits for run in runs]), runs[0].rows
        self.temperature_ = fit_temperature(
            logits, distribution(counts[rows]), weights=weights[rows]
        )
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The share of annotators expected to choose each of `classes_`: (items, classes)."""
        check_is_fitted(self)
        features = _dense(
            validate_data(self, X, reset=False, accept_sparse="csr", dtype=np.float32)
        )
        logits = averaged([model.predict(features)[0] for model in self.models_])
        return np.exp(log_softmax(logits, self.temperature_))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Each item's likeliest class."""
        likeliest = self.predict_proba(X).argmax(1)
        return self.classes_[likeliest]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Accuracy. Against counts, it is the mean share of an item's ratings that are met."""
        if np.shape(y)[1:] in ((), (1,)):
            return float(super().score(X, y, sample_weight))
        likeliest = self.predict_proba(X).argmax(1)
        if isinstance(y, pd.DataFrame) and set(y.columns) == set(self.classes_):
            y = y[self.classes_]
        elif isinstance(y, pd.DataFrame) and isinstance(self.classes_[0], str):
            raise InputError(
                f"y has the columns {listing(y.columns)}. Give {listing(self.classes_)}."
            )
        met = distribution(np.asarray(y, float))[np.arange(len(likeliest)), likeliest]
        return float(
            np.average(met, weights=None if sample_weight is None else np.asarray(sample_weight))
        )


SoftLabelClassifier.__module__ = "dissensus"  # the name that a pickle holds


def _in_double(fitted: Fitted) -> Fitted:
    """The model on the CPU in float64. In float32, a row's last digits depend on its batch."""
    if isinstance(fitted, Module):
        fitted.cpu().double()
    return fitted


def _dense(features: Any) -> np.ndarray:
    return features.toarray() if issparse(features) else features


def _counts(y: np.ndarray, given: Any) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and each item's count of each. `given` is `y` as it came, with any names."""
    dtype, codes = getattr(given, "dtype", None), None
    if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
        classes, codes = dtype.categories.to_numpy(), pd.Categorical(given).codes
    elif y.shape[1:] in ((), (1,)):
        check_classification_targets(y := column_or_1d(y, warn=True))
        classes, codes = np.unique(y, return_inverse=True)
    else:
        classes = np.asarray(getattr(given, "columns", range(y.shape[1])))
    if not 2 <= len(classes) <= limits.LEVELS:
        raise InputError(f"y has {len(classes):,} class(es). Give from 2 to {limits.LEVELS}.")
    counts = np.asarray(y, float) if codes is None else np.eye(len(classes))[codes]
    if len(faulty := np.flatnonzero((counts < 0).any(1) | ~counts.any(1))):
        raise InputError(
            f"Row {faulty[0]} of y has a negative count, or no rating. Correct or drop it."
        )
    return classes, counts


def _weights(given: ArrayLike | None, rows: int) -> np.ndarray:
    weights = np.ones(rows) if given is None else np.asarray(given, float)
    if weights.shape != (rows,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError(f"sample_weight must hold {rows:,} numbers, none of them negative.")
    return weights


def _merged(
    features: np.ndarray, counts: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Equal rows as one, with their mean counts and total weight, less the rows of weight 0.

    Otherwise the validation items would hold copies of training items.
    """
    kept = weights > 0
    distinct, row = np.unique(features[kept], axis=0, return_inverse=True)
    if len(distinct) < 2:
        raise InputError("X has fewer than two distinct rows whose weight is not zero. Add rows.")
    totals, total_weights = (
        np.zeros((len(distinct), counts.shape[1])),
        np.bincount(row, weights[kept]),
    )
    np.add.at(totals, row, counts[kept] * weights[kept, None])
    return distinct, totals / total_weights[:, None], total_weights


def _refuse_recoded_counts() -> None:
    """Refuse to be fitted by `cross_val_predict` for probabilities, which ruins the counts first.

    It replaces each column of `y` by the ranks of its values. Nothing in them shows that, so the
    caller is looked for on the stack.
    """
    for frame, _ in traceback.walk_stack(None):
        if frame.f_code.co_name == "_fit_and_predict" and frame.f_locals.get("method") != "predict":
            raise InputError(
                "cross_val_predict recodes counts as classes before it asks for probabilities, so "
                "they would be wrong. Loop over the folds of KFold, and call fit and predict_proba."
            )
