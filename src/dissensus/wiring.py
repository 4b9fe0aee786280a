"""What the rules ask of a study: the files that a job needs, and the settings that change it.

A job's `settings` are one JSON string, which Snakemake compares from run to run. They hold only
what changes the job's output, so no path of a user's file and nothing about threads or devices.
"""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from dissensus import download
from dissensus.encoders import folder_files
from dissensus.errors import InputError, quoted, suggestion
from dissensus.labels import LABELS
from dissensus.settings import Dataset, Encoder, Model, Study, check_fits

RUN = "results/runs/{dataset}/{encoder}/{model}/{label}/{loss}/seed{seed}"


def settings(**values: Any) -> str:
    """Keys at their defaults are left out, so that a release which adds a key reruns nothing."""

    def plain(value: BaseModel) -> dict[str, Any]:
        return value.model_dump(mode="json", exclude_defaults=True)

    return json.dumps(values, default=plain)


class Wiring:
    """Methods that take `w` take a job's wildcards."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.datasets = {dataset.name: dataset for dataset in study.datasets}
        self.encoders = {
            name: {encoder.name: encoder for encoder in study.encoders_of(dataset)}
            for name, dataset in self.datasets.items()
        }

    def dataset(self, w: Any) -> Dataset:
        return _named(self.datasets, w.dataset, "dataset")

    def encoder(self, w: Any) -> Encoder:
        return _named(self.encoders[self.dataset(w).name], w.encoder, "encoder")

    def model(self, w: Any) -> Model:
        return _named({m.name: m for m in self.study.models_of(self.dataset(w))}, w.model, "model")

    def each(self, *patterns: str) -> list[str]:
        """The patterns filled in with every dataset and each of its encoders."""
        paths = (
            pattern.format(dataset=dataset, encoder=encoder)
            for pattern in patterns
            for dataset, encoders in self.encoders.items()
            for encoder in encoders
        )
        return list(dict.fromkeys(paths))

    def mirrored(self, w: Any) -> list[str]:
        source = self.dataset(w).sources[w.file]
        found = download.mirrored(self.study.mirror, w.dataset, w.file, source)
        return [str(found)] if found else []

    def files(self, w: Any) -> list[str]:
        return [self._raw(w, name) for name in self.dataset(w).files]

    def texts(self, w: Any) -> list[str]:
        name = self.dataset(w).texts
        return [self._raw(w, name)] if name else []

    def sizes(self, paths: list[str]) -> list[int]:
        """Snakemake goes by dates, and would miss a longer export that keeps an older date."""
        outside = [Path(path) for path in paths if not path.startswith("results/raw/")]
        return [path.stat().st_size for path in outside]

    def _raw(self, w: Any, name: str) -> str:
        return f"results/raw/{w.dataset}/{name}" if name in self.dataset(w).sources else name

    def encoder_folder(self, w: Any) -> list[str]:
        model = self.encoder(w).model
        return [model] if Path(model).is_dir() else []

    def encoder_files(self, w: Any) -> list[str]:
        return [str(f) for folder in self.encoder_folder(w) for f in folder_files(Path(folder))]

    def predictions(self, w: Any) -> list[str]:
        """Those of the job's dataset, and of its encoder if it has one."""
        only = self.encoder(w).name if hasattr(w, "encoder") else None
        return [
            f"{RUN.format(dataset=w.dataset, **run._asdict())}/predictions.parquet"
            for run in self.study.runs_of(self.dataset(w))
            if only in (None, run.encoder)
        ]

    def weights(self, w: Any) -> list[str]:
        return [str(Path(path).with_name("model.safetensors")) for path in self.predictions(w)]

    def embedding_records(self, w: Any) -> list[str]:
        return [f"results/embeddings/{w.dataset}/{name}.json" for name in self.encoders[w.dataset]]

    def read_settings(self, w: Any) -> str:
        dataset = self.dataset(w)
        return settings(dataset=w.dataset, reading=dataset.reading, sides=dataset.file_sides)

    def split_settings(self, w: Any) -> str:
        # With resplit, each run draws its own split, and the items table shows that of seed 0.
        return settings(dataset=w.dataset, seed=0 if self.study.resplit else self.study.split_seed)

    def embed_settings(self, w: Any) -> str:
        unplaced = {"model": ""} if self.encoder_folder(w) else {}  # a folder is an input
        return settings(encoder=self.encoder(w).model_copy(update=unplaced))

    def train_settings(self, w: Any) -> str:
        dataset = self.dataset(w)
        check_fits(f"{w.label}/{w.loss}", dataset)
        return settings(
            dataset=w.dataset,
            encoder=w.encoder,
            model=self.model(w),
            label=w.label,
            loss=w.loss,
            seed=int(w.seed),
            resplit=self.study.resplit,
            positive_from=dataset.positive_from if LABELS[w.label].binary else None,
        )

    def scoring(self, w: Any, **more: Any) -> str:
        """The settings of a job that needs the positive side."""
        return settings(positive_from=self.dataset(w).positive_from, **more)


def _named(known: dict[str, Any], name: str, kind: str) -> Any:
    if name not in known:
        raise InputError(f"The config has no {kind} {quoted(name)}. {suggestion(name, known)}")
    return known[name]
