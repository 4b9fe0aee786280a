"""Calibrated models from raw per-annotator ratings. docs/reference/python.md describes these names.

They and `dissensus.losses` are the whole public API. Each is imported at its first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dissensus.core.errors import InputError
from dissensus.core.migrations import OldModules

if TYPE_CHECKING:
    from dissensus.api.audit import audit
    from dissensus.api.classifier import SoftLabelClassifier
    from dissensus.api.estimate import estimate
    from dissensus.api.models import export, fit, load, predict
    from dissensus.api.read import read
    from dissensus.api.sample import sample
    from dissensus.api.score import score
    from dissensus.api.train import train, versions

__version__ = "0.3.0"
__all__ = [
    "InputError",
    "SoftLabelClassifier",
    "audit",
    "estimate",
    "export",
    "fit",
    "load",
    "predict",
    "read",
    "sample",
    "score",
    "train",
    "versions",
]
_MODULES = {
    "SoftLabelClassifier": "classifier",
    "audit": "audit",
    "estimate": "estimate",
    "export": "models",
    "fit": "models",
    "load": "models",
    "predict": "models",
    "read": "read",
    "sample": "sample",
    "score": "score",
    "train": "train",
    "versions": "train",
}

OldModules.install()


def __getattr__(name: str) -> Any:
    if name == "losses":
        return import_module("dissensus.losses")
    if name not in _MODULES:
        raise AttributeError(f"module 'dissensus' has no attribute {name!r}")
    return getattr(import_module(f"dissensus.api.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
