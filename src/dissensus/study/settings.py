"""A whole study, and the runs that it asks for."""

import re
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import (
    AfterValidator,
    Field,
    model_validator,
)

from dissensus.core import locations
from dissensus.core.checking import no_repeat
from dissensus.core.errors import InputError, listing, quoted, suggestion
from dissensus.core.labels import LABELS, NO_LOSS, OUTSIDE, label_named
from dissensus.core.losses import LOSSES
from dissensus.core.own_parts import OwnPart, is_own, without_sweep
from dissensus.core.runs import Condition, Run, System
from dissensus.core.scale import Level
from dissensus.core.settings import (
    Chance,
    Conditions,
    Count,
    Device,
    OwnPartName,
    Positive,
    Seeds,
    Share,
    Strict,
    Text,
)
from dissensus.stats.calibration import CalibratorName
from dissensus.stats.metrics import METRICS
from dissensus.study.analyses import ANALYSES
from dissensus.training.datasets import Batch, Batches, DatasetEntry
from dissensus.training.grid import Grid
from dissensus.training.settings import ENCODERS, MODELS, Encoder, Model, OutsideModel

MOST_FREQUENT = "most_frequent"  # the baseline for single annotators, as a model
PAPER_NAMES = ("zhang_coltekin", "uma_almanea_poesio")


def _system_name(name: str) -> str:
    """A model, a condition, or both with a space, with the condition in its usual spelling."""
    if not (parts := re.fullmatch(r"([\w.-]+ )?(.+/.+)", name.strip())):
        return name
    return f"{parts[1] or ''}{Condition.parse(parts[2])}"


SystemName = Annotated[Text, AfterValidator(_system_name)]
MetricName = Annotated[
    str, AfterValidator(lambda name: str(OwnPart.parse(name)) if is_own(name) else name)
]


class Study(Strict):
    """The top-level keys. resources/defaults.yaml explains each, and gives its default."""

    datasets: list[DatasetEntry]
    encoders: Annotated[list[Encoder], Field(min_length=1)]
    models: Annotated[list[Model], Field(min_length=1)]
    outside_models: list[OutsideModel] = []  # the entries of `models` that have `predictions`
    conditions: Conditions
    seeds: Seeds
    split_seed: int
    resplit: bool
    temperatures: Annotated[list[Positive], Field(min_length=1)]
    calibrators: Annotated[list[CalibratorName], Field(min_length=1)]
    table_calibrator: Literal["none", "best"]
    analyses: list[str] | None
    metrics: list[OwnPartName]
    baseline: SystemName | None
    test_metrics: list[MetricName]
    table_metrics: list[MetricName]
    figure_systems: list[SystemName]
    bootstrap_draws: Annotated[int, Field(ge=100, le=100_000)]
    select_by: str | None
    precision: Share | None
    recall: Share | None
    max_error: Chance | None
    confidence: Chance | None
    mirror: str | None
    published: str | None
    ece_bins: Annotated[int, Field(ge=2, le=100)]
    figure_width: Annotated[float, Field(ge=3, le=20)]
    figure_formats: Annotated[list[Literal["pdf", "png", "svg"]], Field(min_length=1)]
    display_names: dict[Text, Text]
    predict: Batches
    shard_size: Count | None
    device: Device
    jobs_per_gpu: Count
    budget: bool
    per_annotator: bool
    with_model: bool
    environment: Literal["cpu", "cuda"]
    loss_folder: str | None
    written_in: str | None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not (self.datasets or self.predict):
            raise ValueError("datasets: the list is empty. Name a dataset, such as vader.")
        for name, batch in self.batches.items():
            if bool(batch.model) == ("/" in name):
                raise ValueError(
                    f"predict: {name}: at the top of a config each file needs a `model`, as in "
                    "{model: FOLDER, path: FILE}. In a dataset it takes that dataset's."
                )
        if clash := self.predict.keys() & {dataset.name for dataset in self.datasets}:
            raise ValueError(f"predict: {listing(clash)} is also a dataset's name. Rename it.")
        if self.precision and self.recall:
            raise ValueError("precision and recall: one threshold serves one of them.")
        flag_aim = self.precision or self.recall
        if self.confidence and not (self.max_error or flag_aim):
            raise ValueError(
                "confidence is that of a promise. Add max_error (--max-error), recall "
                "(--recall) or precision (--precision)."
            )
        if flag_aim == 1:
            raise ValueError("no sample can promise a precision or a recall of 1. Ask for less.")
        if self.published not in (None, *PAPER_NAMES):
            raise ValueError(
                f"published: unknown paper {quoted(self.published)}. "
                f"{suggestion(self.published, PAPER_NAMES)}"
            )
        models = [model for dataset in self.datasets for model in self.models_of(dataset)]
        frozen = {model.name for model in models if not model.implementation.trains_encoder}
        if both := frozen & set(self.finetuned):
            raise ValueError(f"models: {listing(both)} is both fine-tuned and frozen. Rename one.")
        no_repeat("datasets", [dataset.name for dataset in self.datasets])
        for dataset in self.datasets:
            (grid := self.grid(dataset)).check(self.select_by, per_annotator=self.per_annotator)
            families = dict.fromkeys(model.family for model in grid.models)
            no_repeat("models", [*families, *(model.name for model in self.outside_of(dataset))])
            for encoder in grid.encoders:
                if self.budget:
                    self.budget_runs(dataset, encoder.name)
                if encoder.averaged:
                    raise ValueError(
                        f"encoders: {encoder.name}: averaged is for `train` and `fit`. Remove it."
                    )
            self._check_targets(dataset)
        self._check_names()
        self._check_display_names()
        return self

    def _check_targets(self, dataset: DatasetEntry) -> None:
        """Refuse a dataset in `test_on` on which this one's runs could not be scored."""
        known = {other.name: other for other in self.datasets if other is not dataset}
        for name in dataset.test_on:
            if not (target := known.get(name)):
                raise ValueError(
                    f"test_on: {quoted(name)} is no other dataset of this study. List it under "
                    "`datasets` too."
                )
            shares_encoders = all(
                own in self.encoders_of(target) for own in self.encoders_of(dataset)
            )
            if target.kind != dataset.kind or not shares_encoders:
                raise ValueError(
                    f"test_on: {name} needs the kind of input and all the encoders of "
                    f"{dataset.name}. Give both the same `encoders`."
                )
            if target.has_questions or dataset.has_questions:
                raise ValueError("test_on is for datasets of one question. List each by itself.")

    def _check_display_names(self) -> None:
        """Refuse a name that matches nothing. The built-in ones may be listed in any study."""
        known = {
            *LABELS,
            *LOSSES,
            *MODELS,
            *ENCODERS,
            *locations.names(locations.CATALOGUE),
            MOST_FREQUENT,
        }
        for dataset in self.datasets:
            known |= {dataset.name, *(encoder.name for encoder in self.encoders_of(dataset))}
            for system in self.systems_of(dataset):
                for name in map(without_sweep, (*system[1:], str(system.condition))):
                    known |= {name, name.partition("(")[0]}
        of_questions = tuple(f"{own.name}_" for own in self.datasets if own.has_questions)
        for name in self.display_names:
            if without_sweep(name) not in known and not name.startswith(of_questions):
                raise ValueError(
                    f"display_names: nothing in the study is called {quoted(name)}. "
                    f"{suggestion(name, sorted(known))}"
                )

    def _check_names(self) -> None:
        """Refuse a system or a metric that is named and that the study does not have."""
        systems = [system for dataset in self.datasets for system in self.systems_of(dataset)]
        known = {
            system.model if system.is_outside else str(system.condition): None for system in systems
        }
        for key, names in (("baseline", [self.baseline]), ("figure_systems", self.figure_systems)):
            for name in filter(None, names):
                if not any(system.is_named_by(name) for system in systems):
                    raise ValueError(
                        f"{key}: the study has no system {quoted(name)}. {suggestion(name, known)}"
                    )
        for name in self.analyses or ():
            if name not in ANALYSES:
                raise ValueError(
                    f"analyses: there is no {quoted(name)}. {suggestion(name, ANALYSES)}"
                )
        for key in ("test_metrics", "table_metrics"):
            for name in getattr(self, key):
                if name not in METRICS and name not in self.metrics:
                    raise ValueError(
                        f"{key}: unknown metric {quoted(name)}. {suggestion(name, METRICS)} List "
                        "one of your own under `metrics` too."
                    )

    @property
    def batches(self) -> dict[str, Batch]:
        """Every file to predict, by its name after that of any dataset and a slash."""
        own = {
            f"{d.name}/{name}": batch for d in self.datasets for name, batch in d.predict.items()
        }
        return own | self.predict

    @property
    def risk_targets(self) -> dict[str, float | None]:
        """What is asked of the exported model's cut-offs, by the keywords of `predict`."""
        flag = {"precision": self.precision, "recall": self.recall}
        return flag | {"max_error": self.max_error, "confidence": self.confidence}

    @property
    def finetuned(self) -> list[str]:
        """The names of the models that train their encoder."""
        models = [model for dataset in self.datasets for model in self.models_of(dataset)]
        return sorted({model.name for model in models if model.implementation.trains_encoder})

    def encoders_of(self, dataset: DatasetEntry) -> list[Encoder]:
        """The dataset's own encoders, or else the study's."""
        return dataset.encoders or self.encoders

    def models_of(self, dataset: DatasetEntry) -> list[Model]:
        """The dataset's own models, or else the study's."""
        return dataset.models or self.models

    def seeds_of(self, dataset: DatasetEntry) -> list[int]:
        """The dataset's own seeds, or else the study's."""
        return dataset.seeds or self.seeds

    def grid(self, dataset: DatasetEntry) -> Grid:
        """What is trained on a dataset."""
        return Grid(
            dataset,
            self.encoders_of(dataset),
            self.models_of(dataset),
            dataset.conditions or self.conditions,
            self.seeds_of(dataset),
        )

    def outside_of(self, dataset: DatasetEntry) -> list[OutsideModel]:
        """The dataset's own models from elsewhere or, if it lists no models, the study's."""
        return dataset.outside_models or ([] if dataset.models else self.outside_models)

    def swept_conditions(self, dataset: DatasetEntry) -> dict[str, str]:
        """For each setting of a sweep over a condition's arguments, the sweep as written."""
        written = (
            c
            for model in self.models_of(dataset)
            for c in self.grid(dataset).written_conditions(model)
        )
        return {str(one): str(sweep) for sweep in written for one in sweep.variants if one != sweep}

    def systems_of(self, dataset: DatasetEntry) -> list[System]:
        """What the dataset's tables compare, with no encoder and no condition of `after`."""
        trained = [
            System("", model.family, *condition)
            for model in self.models_of(dataset)
            for condition in self.grid(dataset).written_conditions(model)
        ]
        outside = [System("", model.name, OUTSIDE, NO_LOSS) for model in self.outside_of(dataset)]
        return list(dict.fromkeys(trained + outside))

    def own_parts(self, dataset: DatasetEntry) -> list[OwnPart]:
        """Every label, loss, network and metric of the user's own that the dataset uses."""
        networks = [model.network for model in self.models_of(dataset) if model.network]
        parts = [
            part for condition in self.grid(dataset).all_conditions for part in condition.own_parts
        ]
        return parts + list(map(OwnPart.parse, [*networks, *self.metrics]))

    def budget_runs(self, dataset: DatasetEntry, encoder: str) -> list[Run]:
        """The seeds that smaller budgets repeat: `tuned` at `cum_ce`, or the first alternative."""
        finetuned, every = self.finetuned, self.grid(dataset).runs(encoder)
        runs = [run for run in every if label_named(run.label).raw and run.model not in finetuned]
        if not runs:
            raise InputError(
                f"budget: {dataset.name} needs a condition with the label likert_soft or "
                "normalised, on a frozen encoder. Add one."
            )
        first = min(runs, key=lambda run: (run.model != "tuned", run.loss != "cum_ce"))
        return [run for run in runs if run.system == first.system]


class MetricSettings(NamedTuple):
    """What decides a metric's value, beside the predictions and the items."""

    positive_from: Level | None = None
    soft_label: str | None = None  # what cross_entropy is scored against
    ece_bins: int = 10
    main: str | None = None  # the metric that `select_by` names


class ComparisonSettings(NamedTuple):
    """What is tested, where the config departs from the default."""

    baseline: str | None = None
    test_metrics: list[str] = []  # in the place of the usual ones
    further_metrics: list[str] = []  # beside those
    keeps_usual: bool = False  # a paper's tables need the usual tests, whatever else is asked
