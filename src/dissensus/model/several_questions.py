"""The models of several questions about the same items, used as one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pandas as pd

from dissensus.core.errors import naming_keywords
from dissensus.model.calibration_items import CalibrationRatings
from dissensus.model.model_folders import save_models
from dissensus.model.predictor import Predictor
from dissensus.model.risk_control import RiskTargets
from dissensus.model.stored import StoredModel, as_files


class Predictors:
    """A model for each question, in `questions`."""

    def __init__(self, questions: Mapping[str, Predictor]) -> None:
        self.questions = dict(questions)
        first = next(iter(questions.values()))
        self.kind, self.fields = first.kind, first.fields
        self.number_columns = first.number_columns

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds each question's stored format, and names `dissensus.load` alone."""
        return resolve_name("dissensus:load"), ([as_files(model) for model in self.stored_models],)

    @property
    def stored_models(self) -> list[StoredModel]:
        """Each question's model as it is stored."""
        return [model.stored for model in self.questions.values()]

    def to_json(self) -> dict[str, Any]:
        """What each question's model.json holds."""
        return {"questions": {name: model.to_json() for name, model in self.questions.items()}}

    def __repr__(self) -> str:
        return self.verdict

    @property
    def verdict(self) -> str:
        """Each question's verdict."""
        return "\n\n".join(model.verdict for model in self.questions.values())

    def predict(self, texts: Iterable[str | Sequence[Any]] | str, **options: Any) -> pd.DataFrame:
        """Each model's columns, with `<question>_` in front. A text is encoded once for all."""
        texts = list(texts) if isinstance(texts, Iterator) else texts
        tables, encodings = {}, dict[str, Any]()
        targets = RiskTargets(*(options.pop(name, None) for name in RiskTargets._fields))
        with naming_keywords():
            aimed = self.with_targets(targets, options.pop("calibrate_on", None))
        for question, model in aimed.questions.items():
            tables[question] = model.predict(texts, encodings=encodings, **options)
        joined = pd.concat([table.add_prefix(f"{name}_") for name, table in tables.items()], axis=1)
        joined.attrs = _joined_notes({name: table.attrs for name, table in tables.items()})
        return joined

    def with_targets(
        self, targets: RiskTargets, calibrate_on: CalibrationRatings | None
    ) -> "Predictors":
        """These models, each with its cut-offs set for the aims."""
        return Predictors(
            {q: model.with_targets(targets, calibrate_on) for q, model in self.questions.items()}
        )

    def with_spot_checks(self, share: float | None) -> "Predictors":
        """These models, each with this share of its decisions checked."""
        return Predictors({q: model.with_spot_checks(share) for q, model in self.questions.items()})

    def without_median(self) -> "Predictors":
        """These models, each giving its calibrated distribution."""
        return Predictors({q: model.without_median() for q, model in self.questions.items()})

    def for_batch_like(self, sample: Any, images: Any = None) -> "Predictors":
        """These models, each having settled by a random `sample` whether its batch has drifted."""
        return Predictors(
            {q: model.for_batch_like(sample, images) for q, model in self.questions.items()}
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write a folder with one model in it for each question."""
        save_models(Path(path), self.stored_models)


def _joined_notes(notes: dict[str, dict[Any, Any]]) -> dict[Any, Any]:
    """The `attrs` of several questions' predictions, as those of one table."""

    def sentences(key: str, between: str) -> str:
        return between.join(
            f"{question}: {own[key]}" for question, own in notes.items() if own.get(key)
        )

    joined = {key: max(own[key] for own in notes.values()) for key in ("truncated", "unknown")}
    joined["threshold"] = sentences("threshold", "; ") or None
    for key in ("promise", "drift", "no_promise"):
        if told := sentences(key, " "):
            joined[key] = told
    if strangers := [name for own in notes.values() for name in own.get("unknown_annotators", [])]:
        joined["unknown_annotators"] = list(dict.fromkeys(strangers))
    return joined


def as_one(
    stored: Sequence[StoredModel], device: str, cache: Path | None = None
) -> Predictor | Predictors:
    """The only model, or those of several questions."""
    models = {model.record.question or "": Predictor(model, device, cache) for model in stored}
    return Predictors(models) if len(models) > 1 else next(iter(models.values()))


def of_question(
    model: Predictor | Predictors | None, question: str | None, device: str, cache: Path | None
) -> Predictor | None:
    """The model of this question, if there is one, with its vectors kept in `cache`."""
    stored = [
        own for own in (model.stored_models if model else []) if own.record.question == question
    ]
    return Predictor(stored[0], device, cache) if stored else None
