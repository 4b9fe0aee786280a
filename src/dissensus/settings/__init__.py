"""The typed settings of a study. Defaults of the top-level keys are in config.yaml."""

from dissensus.settings.dataset import Dataset, Reading, Scoring, Source, Subsample
from dissensus.settings.study import Run, Study, check_fits
from dissensus.settings.training import Encoder, Model
from dissensus.settings.values import Strict

__all__ = [
    "Dataset",
    "Encoder",
    "Model",
    "Reading",
    "Run",
    "Scoring",
    "Source",
    "Strict",
    "Study",
    "Subsample",
    "check_fits",
]
