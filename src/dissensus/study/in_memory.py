"""A study of one dataset, kept in memory."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dissensus.core.errors import counted
from dissensus.core.items import Ratings, uniform_hash
from dissensus.core.labels import label_named
from dissensus.core.progress import progress
from dissensus.core.runs import Condition, Run, Scope
from dissensus.model.annotator_effects import fit_annotator_effects
from dissensus.model.build import build_model, item_inputs, now
from dissensus.model.comparison import ItemHistory
from dissensus.model.predictor import UnknownTokens
from dissensus.model.risk_control import RiskTargets
from dissensus.model.selection import most_accurate, recommend
from dissensus.model.stored import StoredModel
from dissensus.model.topics import TESTED_SHARE
from dissensus.reading.datasets import DatasetFiles
from dissensus.reading.formats.matrices import NamedMatrix
from dissensus.stats.consensus import fit_posterior
from dissensus.study.parsing import (
    encoder_entry,
    parse_dataset,
    parse_model,
    parse_models,
    parse_study,
)
from dissensus.study.readiness import check_ready, needs_multilingual
from dissensus.study.settings import StudyDataset
from dissensus.training.encoders.embeddings import embed_items, unknown_warning
from dissensus.training.encoders.frozen import Frozen, open_encoder
from dissensus.training.encoders.language import NOT_ENGLISH
from dissensus.training.encoders.pretrained import Pretrained
from dissensus.training.fitting import fit_run
from dissensus.training.folds import cross_fitted, fold_sides
from dissensus.training.predictions import Predictions, soft_target
from dissensus.training.settings import Encoder, Model
from dissensus.training.split import with_sides
from dissensus.training.weights import to_bytes


def _entry(
    dataset: StudyDataset,
    keys: dict[str, Any],
    encoder: Any = None,
    model: Any = None,
    condition: Any = None,
    seeds: Any = None,
) -> dict[str, Any]:
    """The dataset's keys, with `fit`'s keywords before them and its defaults behind.

    A model with folds is an ensemble already, so by default it is trained once.
    """

    def listed(value: Any) -> list[Any]:
        return list(value) if isinstance(value, list | tuple) else [value]

    usual = str(dataset.recommended)
    entry = {"models": ["tuned"], "conditions": [usual], "seeds": None, **keys}
    if encoder is not None:
        entry["encoders"] = [
            e if isinstance(e, dict) else encoder_entry(e) for e in listed(encoder)
        ]
    if model is not None:
        entry["models"] = listed(model)
    entry["models"] = [
        own for own in entry["models"] if not (isinstance(own, dict) and "predictions" in own)
    ]
    if condition is not None:  # it also takes the place of a model's own
        entry["conditions"] = listed(condition)
        entry["models"] = [
            own.model_dump() | {"conditions": None} for own in parse_models(entry["models"])
        ]
    has_folds = all(own.folds > 1 for own in parse_models(entry["models"]))
    return entry | {
        "seeds": seeds if seeds is not None else entry["seeds"] or (1 if has_folds else None)
    }


class Trainings:
    """The runs that `fit` trains. `settings` are a study's keys, and `choices` its keywords."""

    def __init__(
        self,
        source: DatasetFiles,
        ratings: Ratings,
        keys: dict[str, Any],
        settings: dict[str, Any],
        cache: Path | None = None,
        **choices: Any,
    ) -> None:
        own = parse_dataset(keys)
        self.notes: list[str] = []
        if not (choices.get("encoder") or own.encoders) and needs_multilingual(own, ratings.items):
            choices["encoder"] = "multilingual"
            self.notes.append(NOT_ENGLISH)
        study = parse_study({"datasets": [_entry(own, keys, **choices)], **settings}, "fit")
        self._study, self._media, (self.dataset,) = study, source.media, study.datasets
        self._own, self._cache = source.dataset, cache
        self._ratings, self._vectors = ratings, dict[str, list[np.ndarray]]()
        self._truncated: list[int] = []
        self._is_chosen: np.ndarray | None = None
        self._topic: np.ndarray | None = None
        self.runs: dict[Run, Predictions] = {}
        self.weights: dict[Run, bytes] = {}
        self.encoders: dict[str, Pretrained | None] = {}
        dataset = self.dataset
        labels = {
            dataset.soft_label,
            *(condition.label for condition in study.all_conditions(dataset)),
        }
        check_ready(study, dataset, ratings)
        matrix = next(iter(source.media), None)
        self._feature_names = matrix.columns if isinstance(matrix, NamedMatrix) else []
        self._items = with_sides(ratings.items, study.split_seed, dataset.name, dataset.shares)
        self._sides = np.array(self._items.split)
        self._posteriors = {
            label: fit_posterior(label, ratings, self._sides)[0]
            for label in labels
            if label and label_named(label).fitted
        }

    def learn_from(self, history: ItemHistory) -> None:
        """Set the items' sides by what an earlier model tells of them."""
        items, self._topic = self._items, history.topic
        is_first = np.isin(items.group_codes, items.group_codes[history.topic == 0])
        if not (items.own_split or is_first.all()):
            usual = self.dataset.shares[2] / sum(self.dataset.shares)
            draws = np.array([uniform_hash(0, f"topic {group}") for group in items.groups])
            is_tested = ~is_first & (draws < (TESTED_SHARE - usual) / (1 - usual))
            self._sides = np.where(is_tested, "test", self._sides)
        self._only_train_on(history.is_chosen)

    def _only_train_on(self, is_chosen: np.ndarray) -> None:
        """Let these items train the model, and have no part in its calibration or its test.

        One that shares its group with a test item cannot be trained on either, and is left out.
        """
        items = self._items
        tested_groups = items.group_codes[(self._sides == "test") & ~is_chosen]
        is_left_out = is_chosen & np.isin(items.group_codes, tested_groups)
        self._sides = np.where(is_chosen, "train", self._sides)
        self._items = replace(
            items, split=self._sides.tolist(), counts=items.counts * ~is_left_out[:, None]
        )
        self._is_chosen = is_chosen
        if is_chosen.any():
            self.notes.append(
                f"{counted(int(is_chosen.sum()), 'item')} scored unlike a random sample under an "
                "earlier model, as if chosen by it. Their ratings train this model, and do not "
                "test or calibrate it."
            )

    def best(self, questions: list[str], numbers: Mapping[str, np.ndarray]) -> StoredModel:
        """Train every run, and give the model that is best on validation items."""
        study, dataset = self._study, self.dataset
        personal = (
            fit_annotator_effects(self._ratings, self.cross_fitted("seen"))
            if study.per_annotator
            else None
        )
        for encoder in study.encoders_of(dataset):
            self._train_all(encoder)
        best, choice = recommend(list(self.runs.values()), study.select_by, study.finetuned)
        (encoder,) = (e for e in study.encoders_of(dataset) if e.name == best[0].run.encoder)
        blocks = [] if best[0].run.model in study.finetuned else self._embeddings(encoder)
        inputs = item_inputs(self._items, self._media, blocks, self._truncated)
        return build_model(
            best,
            [self.weights[seed.run] for seed in best],
            inputs._replace(numbers=numbers, is_chosen=self._is_chosen, topic=self._topic),
            device=study.device,
            targets=RiskTargets(**study.risk_targets),
            made=now(),
            feature_names=self._feature_names,
            dataset=self._own.name,
            question=self._own.asked,
            questions=questions,
            encoder=self.encoders[best[0].run.encoder],
            choice=choice,
            notes=self.notes,
            personal=personal,
            credit=dataset.credit,
            replace=dataset.replace,
        )

    def cross_fitted(self, scope: Scope) -> np.ndarray:
        """Each item's log-probabilities, from the head that holds it out."""
        run = self._study.fold_run(self.dataset)
        sides = fold_sides(self._items, scope, self.dataset.name)
        features = self._embeddings(self._study.encoders_of(self.dataset)[0])
        return cross_fitted(self._train(run, parse_model(run.model), features, sides)[0])

    def _train_all(self, encoder: Encoder) -> None:
        """Every run with this encoder: first those that wait for no other."""
        weights = self._weights(encoder)
        models = {model.name: model for model in self._study.models_of(self.dataset)}
        frozen = self._embeddings(encoder) if models.keys() - self._study.finetuned else []

        def best(model: str) -> Condition:
            of_model = [
                r
                for r in self.runs.values()
                if (r.run.encoder, r.run.model) == (encoder.name, model)
            ]
            return Condition.parse(most_accurate(of_model).condition)

        # A model with `after` takes another's best condition, which is known only in a second
        # round.
        for chosen in (None, best):
            runs = self._study.runs_of(self.dataset, encoder.name, chosen)
            waiting = [run for run in runs if run not in self.runs]
            with progress("Training", "models", len(waiting)) as bar:
                for run in waiting:
                    tunable = weights if run.model in self._study.finetuned else None
                    features = open_encoder(self._items.kind, tunable) if tunable else frozen
                    trained = self._train(run, models[run.model], features, self._sides)
                    self.runs[run], self.weights[run] = trained
                    bar.update()

    def _weights(self, encoder: Encoder) -> Pretrained | None:
        if encoder.name not in self.encoders:
            self.encoders[encoder.name] = Pretrained.resolve(encoder) if encoder.model else None
        return self.encoders[encoder.name]

    def _embeddings(self, encoder: Encoder) -> list[np.ndarray]:
        if encoder.name not in self._vectors:
            self._vectors.clear()  # only one encoder's are kept in memory
            where = self._media, self._cache, self._study.device
            record, blocks = embed_items(self._items, self._weights(encoder), *where)
            self._truncated = record.truncated_items
            if record.unknown:
                warnings.warn(
                    unknown_warning(record.unknown, "encoder="), UnknownTokens, stacklevel=4
                )
            self._vectors[encoder.name] = [
                np.concatenate(parts, dtype=np.float32) for parts in zip(*blocks, strict=True)
            ]
        return self._vectors[encoder.name]

    def _train(
        self, run: Run, model: Model, features: list[np.ndarray] | Frozen, sides: np.ndarray
    ) -> tuple[Predictions, bytes]:
        items, soft_label = self._items, self.dataset.soft_label
        cut = items.scale.cut(self.dataset.positive_from)
        posterior = self._posteriors.get(run.label)
        done = fit_run(
            items,
            features,
            sides,
            run.condition,
            model,
            run.seed,
            cut=cut,
            posterior=posterior,
            device=self._study.device,
        )
        target = soft_target(items, soft_label, self._posteriors.get(soft_label or ""))
        predictions = Predictions(
            run, items, cut, done.rows, sides[done.rows], done.logits, done.temperatures, target
        )
        return predictions, to_bytes(done.fitted, model)
