"""What several stages need to know of a study: a job's dataset and model, and the runs' files."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

from dissensus.analyses import ANALYSES
from dissensus.config.dataset import Dataset
from dissensus.config.encoders import Encoder
from dissensus.config.models import Model
from dissensus.config.parsing import parse_model
from dissensus.config.study import Study, check_fits
from dissensus.core.errors import InputError, quoted, suggestion
from dissensus.core.labels import LABELS
from dissensus.core.runs import Condition, Run
from dissensus.encoders.pretrained import folder_files
from dissensus.models.purchases import BudgetPlan
from dissensus.ratings.archives import files_under
from dissensus.workflow import paths
from dissensus.workflow.job import UserPath, Wildcards

Named = TypeVar("Named", Dataset, Encoder, Model)


class Plan:
    """A study, as Snakemake runs it. Methods that take `w` take a job's wildcards.

    `checkpoints` is Snakemake's object of that name, and `prefix` is what a Snakemake module puts
    before the workflow's paths.
    """

    def __init__(self, study: Study, checkpoints: Any = None, prefix: str = "") -> None:
        self.study, self._checkpoints, self.prefix = study, checkpoints, prefix

    def dataset(self, w: Wildcards) -> Dataset:
        """The job's dataset."""
        return _named(self.study.datasets, w.dataset, "dataset")

    def encoder(self, w: Wildcards) -> Encoder:
        """The job's encoder."""
        return _named(self.study.encoders_of(self.dataset(w)), w.encoder, "encoder")

    def model(self, w: Wildcards) -> Model:
        """The job's model. A fold trains the built-in one, whatever the study's models are."""
        if hasattr(w, "fold"):
            return parse_model(w.model)
        return _named(self.study.models_of(self.dataset(w)), w.model, "model")

    def condition(self, w: Wildcards) -> Condition:
        """The job's label and loss."""
        condition = Condition.parse(f"{w.label}/{w.loss}")
        check_fits(condition, self.dataset(w))
        return condition

    def questions(self, w: Wildcards) -> list[Dataset]:
        """All the questions of the file that the job's dataset is a question of, if it is one."""
        whole = self.dataset(w).part_of
        return [dataset for dataset in self.study.datasets if whole and dataset.part_of == whole]

    def redraw(self, w: Wildcards) -> tuple[float, ...] | None:
        """The shares of the split, if each seed draws its own."""
        return self.dataset(w).shares if self.study.resplit else None

    @property
    def look(self) -> tuple[float, dict[str, str]]:
        """The figures' width, and the names that they show."""
        return self.study.figure_width, self.study.display_names

    @property
    def aliases(self) -> dict[str, str]:
        """A paper's names for our datasets, where they differ."""
        return {d.name: d.published_as for d in self.study.datasets if d.published_as}

    def analyses(self, dataset: Dataset) -> list[str]:
        """The analyses that have something to say about a dataset."""
        return [name for name, entry in ANALYSES.items() if entry.wanted(self.study, dataset)]

    @property
    def wanted_analyses(self) -> list[str]:
        """The analyses that have something to say about any dataset."""
        wanted = {name for dataset in self.study.datasets for name in self.analyses(dataset)}
        return [name for name in ANALYSES if name in wanted]

    def blocks(self, analysis: str | None = None) -> list[tuple[str, str]]:
        """Each dataset's and encoder's name; only of those that want `analysis`, if any does."""
        datasets = [
            dataset for dataset in self.study.datasets if analysis in self.analyses(dataset)
        ]
        return [
            (dataset.name, encoder.name)
            for dataset in datasets or self.study.datasets
            for encoder in self.study.encoders_of(dataset)
        ]

    def expand(self, *patterns: str, analysis: str | None = None) -> list[str]:
        """The patterns, each filled in with every dataset and encoder of `blocks`."""
        filled = (
            pattern.format(dataset=dataset, encoder=encoder)
            for pattern in patterns
            for dataset, encoder in self.blocks(analysis)
        )
        return list(dict.fromkeys(filled))

    def source(self, dataset: Dataset, name: str) -> str | UserPath:
        """Where one of a dataset's files lies: among the downloads, or wherever the user has it."""
        if name in dataset.sources:
            return self.prefix + paths.RAW.format(dataset=dataset.origin, file=name)
        return _listed(Path(name), dataset.kind)

    def predictions(self, w: Wildcards) -> list[str]:
        """The predictions of every run on the job's dataset, with its encoder if it has one."""
        dataset = self.dataset(w)
        encoders = [self.encoder(w)] if hasattr(w, "encoder") else self.study.encoders_of(dataset)
        return [path for encoder in encoders for path in self._predictions(dataset, encoder.name)]

    def _predictions(self, dataset: Dataset, encoder: str) -> list[str]:
        """Each run's predictions. A model with `after` has them once phase one has chosen."""

        def best(model: str) -> Condition:
            from dissensus.evaluation.selection import BestCondition  # SciPy is slow to import

            job = self._checkpoints.choose.get(dataset=dataset.name, encoder=encoder, model=model)
            return Condition.parse(BestCondition.read(Path(job.output[0])).condition)

        return predictions_of(dataset.name, self.study.runs_of(dataset, encoder, best))

    def budget_predictions(self, w: Wildcards) -> list[str]:
        """The predictions of the runs on each smaller budget, and then on all the ratings."""
        runs = self.study.budget_runs(self.dataset(w), self.encoder(w).name)
        planned = self._checkpoints.plan_budget.get(dataset=w.dataset).output[0]
        pattern = f"{paths.BUDGET_RUN}/{paths.PREDICTIONS}"
        smaller = [
            pattern.format(dataset=w.dataset, purchase=purchase, size=size, **run._asdict())
            for purchase in ("ratings", "items")
            for size in BudgetPlan.read(Path(planned)).sizes
            for run in runs
        ]
        return smaller + predictions_of(w.dataset, runs)

    def all_predictions(self) -> list[Callable[[Wildcards], list[str]]]:
        """An input function for each block, so that none waits for another's checkpoint."""

        def of_block(dataset: str, encoder: str, _: Wildcards) -> list[str]:
            w = SimpleNamespace(dataset=dataset, encoder=encoder)
            return self.predictions(w) + (self.budget_predictions(w) if self.study.budget else [])

        return [partial(of_block, *block) for block in self.blocks()]

    def soft_targets(self, w: Wildcards) -> list[str]:
        """The posteriors that cross_entropy is scored against, if the soft label is fitted."""
        label = self.dataset(w).soft_label
        if not (label and LABELS[label].fitted):
            return []
        seeds = self.study.seeds_of(self.dataset(w)) if self.study.resplit else [0]
        return [paths.POSTERIOR.format(dataset=w.dataset, label=label, seed=seed) for seed in seeds]

    def ratings(self, w: Wildcards) -> str:
        """The ratings, with the annotators' groups if the dataset names any."""
        return paths.COLUMNS if self.dataset(w).by_annotator else paths.RATINGS


def predictions_of(dataset: str, runs: list[Run]) -> list[str]:
    """The file of each run's predictions."""
    pattern = f"{paths.RUN}/{paths.PREDICTIONS}"
    return [pattern.format(dataset=dataset, **run._asdict()) for run in runs]


def encoder_folder(encoder: Encoder) -> UserPath | None:
    """The encoder's folder, unless it comes from the hub."""
    path = Path(encoder.model)
    return UserPath(path, tuple(folder_files(path))) if encoder.model and path.is_dir() else None


@cache
def _listed(path: Path, kind: str) -> UserPath:
    return UserPath(path, tuple(files_under(path, kind)) if path.is_dir() else (path,))


def _named(known: list[Named], name: str, kind: str) -> Named:
    by_name = {entry.name: entry for entry in known}
    if name not in by_name:
        raise InputError(f"The config has no {kind} {quoted(name)}. {suggestion(name, by_name)}")
    return by_name[name]
