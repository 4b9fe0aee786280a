"""A run whose loss differs from another's by a constant, and so would train the same model."""

from pathlib import Path

from dissensus.core import storage
from dissensus.core.errors import InputError
from dissensus.core.losses import LOSSES, TWINS
from dissensus.core.runs import Run
from dissensus.workflow import paths
from dissensus.workflow.job import (
    Code,
    Files,
    Job,
    Settings,
    Wildcards,
)
from dissensus.workflow.plan import Plan


def twin_losses(plan: Plan) -> set[str]:
    """The losses whose twin the study has too."""
    study = plan.study
    losses = {c.loss for dataset in study.datasets for c in study.all_conditions(dataset)}
    return {loss for loss, twin in TWINS.items() if twin in losses}


def _inputs(plan: Plan, w: Wildcards) -> Files:
    folder = paths.RUN.replace("{loss}", TWINS[w.loss])
    return {f"their_{key}": f"{folder}/{name}" for key, name in paths.RUN_FILES.items()}


def _settings(plan: Plan, w: Wildcards) -> Settings:
    return {"run": (w.encoder, w.model, *plan.condition(w), int(w.seed))}


def _code(plan: Plan, w: Wildcards) -> Code:
    return Code(labels=(), losses=(w.loss, TWINS[w.loss]))


TWIN = Job("twin", _inputs, _settings, _code)


def twin(
    *,
    run: Run,
    their_predictions: Path,
    their_weights: Path,
    their_record: Path,
    predictions: Path,
    weights: Path,
    record: Path,
) -> None:
    """Store the twin's result under this run's name."""
    from dissensus.core import parquet
    from dissensus.models.record import RunRecord

    _check_gradients(run.loss, TWINS[run.loss])
    parquet.write_predictions(
        predictions, parquet.read_predictions(their_predictions)._replace(run=run)
    )
    # A hard link would share its date with the input, which Snakemake takes for a wrong clock.
    storage.write_bytes(weights, their_weights.read_bytes())
    changes = {"loss": run.loss, "trained_with": TWINS[run.loss]}
    RunRecord.read(their_record).model_copy(update=changes).write(record)


def _check_gradients(*losses: str) -> None:
    """Someone may have edited one of the two."""
    import torch

    logits, target = torch.randn(2, 50, 5, generator=torch.Generator().manual_seed(0))
    logits.requires_grad_()
    ours, theirs = (
        torch.autograd.grad(LOSSES[name].per_item(logits, target.softmax(1)).sum(), logits)[0]
        for name in losses
    )
    if not torch.allclose(ours, theirs, atol=1e-6):
        raise InputError(
            f"{' and '.join(losses)} no longer have the same gradients. Take them out of TWINS in "
            "core/losses.py, so that each is trained."
        )
