"""The trainings of `fit`, in memory: from one question's ratings to the model that is best."""

import sys
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from dissensus.core.errors import counted
from dissensus.core.items import Ratings, hashes64, uniform_hash
from dissensus.core.labels import label_named
from dissensus.core.progress import progress
from dissensus.core.runs import Condition, Run, Scope
from dissensus.model.annotator_effects import fit_annotator_effects
from dissensus.model.build import build_model, item_inputs, now
from dissensus.model.candidates import USUAL_ERROR, candidates, chosen_among, share_for_review
from dissensus.model.comparison import ItemHistory
from dissensus.model.kept_runs import Arrays, KeptRuns
from dissensus.model.options import FitOptions
from dissensus.model.predictor import UnknownTokens
from dissensus.model.readiness import check_ready
from dissensus.model.record import Candidate, Choice, Search
from dissensus.model.risk_control import RiskTargets
from dissensus.model.selection import USUAL_CALIBRATORS, most_accurate, recommend, with_errors
from dissensus.model.stored import StoredModel
from dissensus.model.topics import TESTED_SHARE
from dissensus.reading.datasets import DatasetFiles
from dissensus.reading.formats.matrices import NamedMatrix
from dissensus.stats.consensus import fit_posterior
from dissensus.stats.metrics import METRICS
from dissensus.stats.scored import averaged
from dissensus.training.encoders import costs
from dissensus.training.encoders.embeddings import EmbeddingRecord, embed_items, unknown_warning
from dissensus.training.encoders.frozen import open_encoder
from dissensus.training.encoders.language import NOT_ENGLISH
from dissensus.training.encoders.pretrained import Pretrained
from dissensus.training.fitting import fit_run
from dissensus.training.folds import cross_fitted, fold_sides
from dissensus.training.parsing import parse_model
from dissensus.training.predictions import DEVELOPMENT, Predictions, soft_target
from dissensus.training.settings import Encoder, Model
from dissensus.training.split import with_sides
from dissensus.training.weights import to_bytes


class Trainings:
    """The runs of one question. The encoders' vectors are kept in the folder `cache`."""

    def __init__(
        self, source: DatasetFiles, ratings: Ratings, options: FitOptions, cache: Path | None = None
    ) -> None:
        self._source, self._ratings, self._options, self._cache = source, ratings, options, cache
        self._grid, self.dataset = grid, dataset = options.grid, options.dataset
        check_ready(grid, ratings, [options.split_seed], per_annotator=options.per_annotator)
        is_unasked = options.effort == "quick" and not (
            options.is_english or options.is_encoder_named
        )
        self.notes = [NOT_ENGLISH] if is_unasked else []
        self._items = with_sides(ratings.items, options.split_seed, dataset.name, dataset.shares)
        self._sides = np.array(self._items.split)
        self._is_chosen: np.ndarray | None = None
        self._topic: np.ndarray | None = None
        self._posteriors = {
            label: fit_posterior(label, ratings, self._sides)[0]
            for label in {dataset.soft_label, *(own.label for own in grid.all_conditions)}
            if label and label_named(label).fitted
        }
        self._runs: dict[Run, tuple[Predictions, bytes]] = {}
        self._resolved: dict[str, Pretrained] = {}
        self._embedded: dict[str, tuple[EmbeddingRecord, list[np.ndarray]]] = {}
        self._kept = KeptRuns(cache / "trainings" if cache and options.effort == "best" else None)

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

    def best(
        self, targets: RiskTargets, questions: list[str], numbers: Mapping[str, np.ndarray]
    ) -> StoredModel:
        """Train every run, and give the model that is best on held-out items."""
        options, asked, search = self._options, self._source.dataset, None
        encoders = options.encoders
        if options.effort == "best":
            encoder, search = self._search(targets)
            encoders = [encoder]
        encoder, seeds, choice = self._best_of(encoders)
        personal = None
        if options.per_annotator:
            personal = fit_annotator_effects(self._ratings, self.cross_fitted("seen", encoders[0]))
        is_frozen = seeds[0].run.model not in self._grid.finetuned
        record, blocks = self._embeddings(encoder) if is_frozen else (None, [])
        media = self._source.media
        inputs = item_inputs(self._items, media, blocks, record.truncated_items if record else [])
        matrix = next(iter(media), None)
        model = build_model(
            [replace(seed, run=seed.run._replace(encoder=encoder.name)) for seed in seeds],
            [self._runs[seed.run][1] for seed in seeds],
            inputs._replace(numbers=numbers, is_chosen=self._is_chosen, topic=self._topic),
            device=options.device,
            targets=targets,
            made=now(),
            feature_names=matrix.columns if isinstance(matrix, NamedMatrix) else [],
            dataset=asked.name,
            question=asked.asked,
            questions=questions,
            encoder=self._weights(encoder),
            choice=choice,
            search=search,
            notes=self.notes,
            personal=personal,
            credit=self.dataset.credit,
            replace=self.dataset.replace,
        )
        self._kept.clear()
        return model

    def cross_fitted(self, scope: Scope, encoder: Encoder | None = None) -> np.ndarray:
        """Each item's log-probabilities, from the head that holds it out."""
        run, sides = self._grid.fold_run, fold_sides(self._items, scope, self.dataset.name)
        encoder = encoder or self._options.encoders[0]
        return cross_fitted(self._train(encoder, run, parse_model(run.model), sides)[0])

    def _search(self, targets: RiskTargets) -> tuple[Encoder, Search]:
        """Try each candidate. Gives the one to keep, and how they all did."""
        groups, device, fields = candidates(self._options), self._options.device, self._items.fields
        every = {encoder.title: encoder for group in groups for encoder in group}
        parts = {p.name: self._single(p) for encoder in every.values() for p in encoder.singles}
        print(
            f"Trying {', '.join(every)}. {costs.forecast(list(parts.values()), fields, device)}",
            file=sys.stderr,
        )
        means = {}
        for number, (title, encoder) in enumerate(every.items(), 1):
            print(f"Candidate {number} of {len(every)}: {title}", file=sys.stderr)
            means[title] = _mean_of(self._best_of([encoder])[1])
        held_out = {title: mean.calibrated(DEVELOPMENT) for title, mean in means.items()}
        first = next(iter(means.values()))
        metric = first.scored("validation").main_metric
        rows = self._items.reference(first.rows[first.sides != "test"])[0]
        by_cost = [{own.title: held_out[own.title] for own in group} for group in groups]
        chosen = chosen_among(by_cost, self._items.group_codes[rows], metric)
        seconds = {name: costs.seconds_per_item(own, fields, device) for name, own in parts.items()}
        table = [
            Candidate(
                name=title,
                error=METRICS[metric](held_out[title]),
                review=share_for_review(held_out[title], len(first.test_rows), targets),
                milliseconds=1000 * sum(seconds[part.name] for part in encoder.singles),
            )
            for title, encoder in every.items()
        ]
        max_error = targets.max_error or USUAL_ERROR
        return every[chosen], Search(
            chosen=chosen, metric=metric, max_error=max_error, candidates=table
        )

    def _best_of(self, encoders: list[Encoder]) -> tuple[Encoder, list[Predictions], Choice]:
        """Of all the runs on these encoders: the best system's encoder, and the runs to average."""
        members: dict[Run, tuple[Encoder, list[Predictions]]] = {}
        for encoder in encoders:
            parts = encoder.parts if encoder.averaged else [encoder]
            trained = [self._train_all(part) for part in parts]
            for run in trained[0]:
                of_parts = [self._runs.get(run._replace(encoder=part.name)) for part in parts]
                if all(of_parts):  # a model with `after` may have another condition on each
                    own = [found[0] for found in of_parts if found]
                    members[run._replace(encoder=encoder.title)] = encoder, own
        runs = [replace(_mean_of(own), run=run) for run, (_, own) in members.items()]
        if self._options.select_by:
            runs = [with_errors(run, USUAL_CALIBRATORS) for run in runs]
        seeds, choice = recommend(runs, self._grid.finetuned)
        by_part = zip(*(members[seed.run][1] for seed in seeds), strict=True)
        return members[seeds[0].run][0], [run for own in by_part for run in own], choice

    def _train_all(self, encoder: Encoder) -> list[Run]:
        """Every run with this encoder: first those that wait for no other."""
        models = {model.name: model for model in self._grid.models}

        def best(model: str) -> Condition:
            own = [
                self._runs[run][0] for run in self._grid.runs(encoder.name) if run.model == model
            ]
            return Condition.parse(most_accurate(own).condition)

        for chosen in (None, best):
            runs = self._grid.runs(encoder.name, chosen)
            waiting = [run for run in runs if run not in self._runs]
            if any(run.model not in self._grid.finetuned for run in waiting):
                self._embeddings(encoder)  # its progress is shown by itself
            with progress("Training", "models", len(waiting)) as bar:
                for run in waiting:
                    self._runs[run] = self._train(encoder, run, models[run.model], self._sides)
                    bar.update()
        return runs

    def _single(self, encoder: Encoder) -> Pretrained:
        if encoder.name not in self._resolved:
            self._resolved[encoder.name] = Pretrained.resolve(encoder)
        return self._resolved[encoder.name]

    def _weights(self, encoder: Encoder) -> Pretrained | None:
        if not encoder.model:
            return None
        return Pretrained.joining(
            list(map(self._single, encoder.singles)), averaged=encoder.averaged
        )

    def _embeddings(self, encoder: Encoder) -> tuple[EmbeddingRecord, list[np.ndarray]]:
        if encoder.name not in self._embedded:
            self._embedded.clear()  # only one encoder's are kept in memory
            where = self._source.media, self._cache, self._options.device
            record, blocks = embed_items(self._items, self._weights(encoder), *where)
            if record.unknown:
                warnings.warn(
                    unknown_warning(record.unknown, "encoder="), UnknownTokens, stacklevel=4
                )
            whole = [np.concatenate(parts, dtype=np.float32) for parts in zip(*blocks, strict=True)]
            self._embedded[encoder.name] = record, whole
        return self._embedded[encoder.name]

    def _train(
        self, encoder: Encoder, run: Run, model: Model, sides: np.ndarray
    ) -> tuple[Predictions, bytes]:
        items, soft_label, weights = self._items, self.dataset.soft_label, self._weights(encoder)
        cut = items.scale.cut(self.dataset.positive_from)

        def key() -> list[str]:
            arrays = (
                hashes64(items.fields),
                items.counts,
                items.group_codes,
                sides == "train",
                sides == "test",
            )
            facts = run, cut, model.model_dump_json(), weights and weights.identity
            return [repr(facts), *(own.tobytes().hex() for own in arrays)]

        def train() -> Arrays:
            is_tuned = weights and model.implementation.trains_encoder
            done = fit_run(
                items,
                open_encoder(items.kind, weights)
                if weights and is_tuned
                else self._embeddings(encoder)[1],
                sides,
                run.condition,
                model,
                run.seed,
                cut=cut,
                posterior=self._posteriors.get(run.label),
                device=self._options.device,
            )
            stored = np.frombuffer(to_bytes(done.fitted, model), np.uint8)
            return {"rows": done.rows, "logits": done.logits, "weights": stored}

        kept = self._kept.of(key, train)
        target = soft_target(items, soft_label, self._posteriors.get(soft_label or ""))
        rows = kept["rows"]
        predictions = Predictions(
            run,
            items,
            cut,
            rows,
            sides[rows],
            kept["logits"],
            target=target,
            main=self._options.select_by,
        )
        return predictions, kept["weights"].tobytes()


def _mean_of(runs: list[Predictions]) -> Predictions:
    """The mean of several runs' predictions, which are of the same items."""
    return (
        runs[0] if len(runs) == 1 else replace(runs[0], logits=averaged([r.logits for r in runs]))
    )
