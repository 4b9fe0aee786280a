"""Calibrated models from raw per-annotator ratings. docs/python.md describes these names.

They and `dissensus.losses` are the whole public API. Each is imported at its first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dissensus.core.errors import InputError

if TYPE_CHECKING:
    from dissensus.api.audits import audit
    from dissensus.api.estimates import estimate
    from dissensus.api.estimator import SoftLabelClassifier
    from dissensus.api.models import fit, load
    from dissensus.api.ratings import read
    from dissensus.api.scoring import score

__all__ = ["InputError", "SoftLabelClassifier", "audit", "estimate", "fit", "load", "read", "score"]
_MODULES = {
    "SoftLabelClassifier": "estimator",
    "audit": "audits",
    "estimate": "estimates",
    "fit": "models",
    "load": "models",
    "read": "ratings",
    "score": "scoring",
}


def __getattr__(name: str) -> Any:
    if name == "losses":
        return import_module("dissensus.losses")
    if name not in _MODULES:
        raise AttributeError(f"module 'dissensus' has no attribute {name!r}")
    return getattr(import_module(f"dissensus.api.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
