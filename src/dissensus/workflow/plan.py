"""What the rules need to know of a study: a job's dataset, encoder and model, and what is
wanted.
"""

from functools import cache
from pathlib import Path
from typing import TypeVar

from dissensus.core.errors import InputError, quoted, suggestion
from dissensus.core.losses import TWINS
from dissensus.core.runs import Condition
from dissensus.reading.formats.archives import files_under
from dissensus.render.look import Look
from dissensus.study import paths
from dissensus.study.analyses import ANALYSES
from dissensus.study.papers import PaperOutput
from dissensus.study.settings import Study
from dissensus.training.datasets import Batch, DatasetEntry
from dissensus.training.encoders.pretrained import folder_files
from dissensus.training.grid import check_fits
from dissensus.training.parsing import parse_model
from dissensus.training.settings import Encoder, Model, OutsideModel
from dissensus.workflow.job import UserPath, Wildcards
from dissensus.workflow.shards import shard_size

Named = TypeVar("Named", DatasetEntry, Encoder, Model, OutsideModel)


class Plan:
    """A study, as Snakemake runs it. Methods that take `w` take a job's wildcards.

    `prefix` is what a Snakemake module puts before the workflow's paths.
    """

    def __init__(self, study: Study, prefix: str = "") -> None:
        self.study, self.prefix = study, prefix

    def dataset(self, w: Wildcards) -> DatasetEntry:
        """The job's dataset."""
        return _named(self.study.datasets, w.dataset, "dataset")

    def encoder(self, w: Wildcards) -> Encoder:
        """The job's encoder, which may be a part of one that the config lists."""
        whole = self.study.encoders_of(self.dataset(w))
        return _named(
            [*whole, *(part for own in whole for part in own.parts)], w.encoder, "encoder"
        )

    def shard_size(self, w: Wildcards) -> int:
        """The most units of the job's dataset that one job encodes."""
        return shard_size(self.study.shard_size, self.dataset(w).kind)

    def batch(self, w: Wildcards) -> Batch:
        """The job's file to predict."""
        if w.batch not in (batches := self.study.batches):
            raise InputError(
                f"`predict` names no {quoted(w.batch)}. {suggestion(w.batch, batches)}"
            )
        return batches[w.batch]

    def model(self, w: Wildcards) -> Model:
        """The job's model. Cross-fitting trains the built-in one, whatever the study's are."""
        if hasattr(w, "scope"):
            return parse_model(w.model)
        return _named(self.study.models_of(self.dataset(w)), w.model, "model")

    def outside_model(self, w: Wildcards) -> OutsideModel:
        """The job's model from elsewhere."""
        return _named(self.study.outside_of(self.dataset(w)), w.model, "model")

    def condition(self, w: Wildcards) -> Condition:
        """The job's label and loss."""
        condition = Condition.parse(f"{w.label}/{w.loss}")
        check_fits(condition, self.dataset(w))
        return condition

    def questions(self, w: Wildcards) -> list[DatasetEntry]:
        """All the questions of the file that the job's dataset is a question of, if it is one."""
        whole = self.dataset(w).part_of
        return [dataset for dataset in self.study.datasets if whole and dataset.part_of == whole]

    def redraw(self, w: Wildcards) -> tuple[float, ...] | None:
        """The shares of the split, if each seed draws its own."""
        return self.dataset(w).shares if self.study.resplit else None

    @property
    def look(self) -> Look:
        """What the config says of figures, and the systems that each get a style."""
        study = self.study
        systems = [system[1:] for dataset in study.datasets for system in study.systems_of(dataset)]
        return Look(
            study.figure_width,
            study.display_names,
            list(dict.fromkeys(systems)),
            study.figure_systems,
            study.select_by,
            study.table_calibrator,
            study.baseline,
            study.table_metrics or study.test_metrics,
        )

    @property
    def aliases(self) -> dict[str, str]:
        """A paper's names for our datasets, where they differ."""
        return {d.name: d.published_as for d in self.study.datasets if d.published_as}

    def analyses(self, dataset: DatasetEntry) -> list[str]:
        """The analyses that are asked for, and have something to say about a dataset."""
        asked = ANALYSES if self.study.analyses is None else self.study.analyses
        return [name for name in self._apt_analyses(dataset) if name in asked]

    def _apt_analyses(self, dataset: DatasetEntry) -> list[str]:
        return [name for name, entry in ANALYSES.items() if entry.wanted(self.study, dataset)]

    @property
    def wanted_analyses(self) -> list[str]:
        """The analyses that have something to say about any dataset."""
        wanted = {name for dataset in self.study.datasets for name in self.analyses(dataset)}
        return [name for name in ANALYSES if name in wanted]

    def blocks(self, analysis: str | None = None) -> list[tuple[str, str]]:
        """Each dataset's and encoder's name; only of those that want `analysis`, if any does."""
        datasets = [
            dataset for dataset in self.study.datasets if analysis in self._apt_analyses(dataset)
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

    def paper_blocks(self, entry: PaperOutput) -> list[tuple[DatasetEntry, str]]:
        """Each dataset and encoder that a paper's table or figure is of."""
        needed = {name for name, other in ANALYSES.items() if set(other.tables) & set(entry.tables)}
        blocks = [
            (dataset, encoder.name)
            for dataset in self.study.datasets
            for encoder in self.study.encoders_of(dataset)
            if entry.dataset in (None, dataset.published_as or dataset.name)
            and entry.encoder in (None, encoder.name)
            and needed <= set(self._apt_analyses(dataset))
        ]
        return blocks[:1] if entry.dataset else blocks

    @property
    def ready_features(self) -> list[str]:
        """The names of the encoders that stand for ready features."""
        encoders = (e for dataset in self.study.datasets for e in self.study.encoders_of(dataset))
        return [encoder.name for encoder in encoders if not encoder.model]

    @property
    def twin_losses(self) -> set[str]:
        """The losses that train the same model as another loss of the study."""
        study = self.study
        losses = {c.loss for dataset in study.datasets for c in study.grid(dataset).all_conditions}
        return {loss for loss, twin in TWINS.items() if twin in losses}

    def source(self, dataset: DatasetEntry, name: str) -> str | UserPath:
        """Where one of a dataset's files lies: among the downloads, or wherever the user has it."""
        if name in dataset.sources:
            return self.prefix + paths.RAW.format(dataset=dataset.origin, file=name)
        return listed(Path(name), dataset.kind)


def encoder_folder(encoder: Encoder) -> UserPath | None:
    """The encoder's folder, unless it comes from the hub."""
    path = Path(encoder.model)
    return UserPath(path, tuple(folder_files(path))) if encoder.model and path.is_dir() else None


@cache
def listed(path: Path, kind: str) -> UserPath:
    """A user's file, or their folder of files of this kind of input."""
    return UserPath(path, tuple(files_under(path, kind)) if path.is_dir() else (path,))


def _named(known: list[Named], name: str, kind: str) -> Named:
    by_name = {entry.name: entry for entry in known}
    if name not in by_name:
        raise InputError(f"The config has no {kind} {quoted(name)}. {suggestion(name, by_name)}")
    return by_name[name]
