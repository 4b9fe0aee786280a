"""The runs that are trained on one dataset: encoders × models × conditions × seeds."""

from collections.abc import Callable
from dataclasses import dataclass

from dissensus.core.checking import no_repeat
from dissensus.core.errors import InputError, listing, quoted, suggestion
from dissensus.core.labels import label_named
from dissensus.core.losses import LOSSES
from dissensus.core.runs import Condition, Run
from dissensus.reading.settings import INPUT_KINDS
from dissensus.stats.metrics import METRICS
from dissensus.training.datasets import DatasetEntry
from dissensus.training.settings import Encoder, Model


@dataclass(frozen=True)
class Grid:
    """What a study, or a call of `fit`, trains on one dataset."""

    dataset: DatasetEntry
    encoders: list[Encoder]
    models: list[Model]
    conditions: list[Condition]  # of the models that have none of their own
    seeds: list[int]

    @property
    def finetuned(self) -> list[str]:
        """The names of the models that train their encoder."""
        return [model.name for model in self.models if model.implementation.trains_encoder]

    def written_conditions(self, model: Model) -> list[Condition]:
        """A model's conditions. One that waits for another's best has only those that it names."""
        return model.conditions or ([] if model.after else self.conditions)

    def conditions_of(self, model: Model) -> list[Condition]:
        """The same, with each setting of a sweep as one."""
        return [one for written in self.written_conditions(model) for one in written.variants]

    @property
    def all_conditions(self) -> list[Condition]:
        """The conditions of all the models."""
        return [condition for model in self.models for condition in self.conditions_of(model)]

    def runs(self, encoder: str, best: Callable[[str], Condition] | None = None) -> list[Run]:
        """The runs on one encoder. Any that wait for a `best` condition need it."""
        return [
            Run(encoder, model.name, *condition, seed)
            for model in self.models
            for condition in dict.fromkeys(
                self.conditions_of(model) + ([best(model.after)] if model.after and best else [])
            )
            for seed in self.seeds
        ]

    @property
    def fold_run(self) -> Run:
        """What cross-fitting trains: the built-in `tuned`, on the first encoder."""
        return Run(self.encoders[0].name, "tuned", *self.dataset.recommended, 0)

    def check(self, select_by: str | None, *, per_annotator: bool) -> None:
        """Refuse runs that could not be trained, or not be chosen among."""
        no_repeat("encoders", [encoder.name for encoder in self.encoders])
        singles = {own.model_dump_json(): own.name for e in self.encoders for own in e.singles}
        no_repeat("encoders, with their parts", list(singles.values()))
        no_repeat("models", [model.name for model in self.models])
        for model in self.models:
            self._check_model(model)
        if per_annotator and all(label_named(own.label).binary for own in self.all_conditions):
            raise InputError(
                f"per_annotator needs a model of all the levels, and {self.dataset.name} has "
                "yes/no conditions alone. Add likert_soft/cum_ce."
            )
        if select_by:
            self._check_select_by(select_by)
        for encoder in self.encoders:
            self._check_encoder(encoder)

    def _check_encoder(self, encoder: Encoder) -> None:
        dataset = self.dataset
        if bool(encoder.model) != bool(INPUT_KINDS[dataset.kind].encoder):
            raise InputError(
                f"encoders: {encoder.name} does not suit {dataset.name}. The encoder `features` "
                "is for datasets with `features`, and they take no other."
            )
        if encoder.parts and self.finetuned:
            raise InputError(
                f"encoders: {encoder.name} is a join, and {self.finetuned[0]} fine-tunes one "
                "encoder. Take one of the two out."
            )
        if encoder.has_met(dataset.origin):
            raise InputError(
                f"encoders: {encoder.name} was trained on the texts of {dataset.origin}, so no "
                "test on them would be fair. Give that dataset other `encoders`."
            )

    def _check_model(self, model: Model) -> None:
        dataset = self.dataset
        no_repeat("conditions", list(map(str, self.conditions_of(model))))
        for condition in self.conditions_of(model):
            check_fits(condition, dataset)
            if model.ats and label_named(condition.label).output == "mean":
                raise InputError(f"models: {model.name}: ats scales logits; {condition} has none.")
        if model.implementation.trains_encoder and dataset.kind != "text":
            raise InputError(
                f"models: {model.name}: fine-tuning is for whole texts, which {dataset.name} does "
                "not have. Give that dataset its own `models`."
            )
        first = {m.name: m for m in self.models if not m.after}
        if model.after and model.after not in first:
            raise InputError(
                f"models: {model.name}: after must name a model that has no after itself, not "
                f"{quoted(model.after)}. {suggestion(model.after, first)}"
            )
        if not model.after:
            return
        for condition in self.conditions_of(first[model.after]):
            if label_named(condition.label).output != "levels":
                raise InputError(
                    f"models: {model.name}: after chooses by accuracy over the levels, which does "
                    f"not suit {condition}. Take it out of the conditions."
                )

    def _check_select_by(self, name: str) -> None:
        dataset = self.dataset
        binary = all(label_named(condition.label).binary for condition in self.all_conditions)
        has_cut = not dataset.nominal or dataset.positive_from is not None
        usable = [
            key
            for key, metric in METRICS.items()
            if metric.ranks
            and not metric.needs_single
            and metric.suits(binary=binary, ordered=not dataset.nominal, has_cut=has_cut)
        ]
        if name not in METRICS:
            raise InputError(
                f"select_by: unknown metric {quoted(name)}. {suggestion(name, usable)}"
            )
        if name not in usable:
            fault = f"does not apply to the models of {dataset.name}"
            fault = (
                fault
                if METRICS[name].ranks
                else "penalises a perfect model where annotators disagree"
            )
            raise InputError(f"select_by: {name} {fault}. Choose from {listing(usable, 30)}.")


def check_fits(condition: Condition, dataset: DatasetEntry) -> None:
    """Refuse a condition that needs an order, or a positive level, which the dataset lacks."""
    label, loss = label_named(condition.label), LOSSES.get(condition.loss)
    no_cut = label.binary and dataset.positive_from is None
    if dataset.nominal and (no_cut or label.needs_order or (loss and loss.needs_order)):
        raise InputError(
            f"conditions: {condition} needs ordered levels, and {dataset.name} is nominal. "
            "Give that dataset `conditions: [majority/ce, normalised/ce]`."
        )
