"""One training, from arrays to arrays. The workflow and the Python API both call it."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from dissensus.core.items import Items
from dissensus.core.labels import label_named
from dissensus.core.losses import LOSSES, Loss
from dissensus.core.own_parts import is_own
from dissensus.core.runs import Condition
from dissensus.training.encoders.devices import choose_device, cuda_kernels, seed_generators
from dissensus.training.encoders.frozen import Frozen
from dissensus.training.interface import Examples, Fitted, Sizes
from dissensus.training.record import History
from dissensus.training.settings import Model
from dissensus.training.training_loss import user_loss


class FittedRun(NamedTuple):
    """A trained model, and its logits for the validation and test items.

    A model with folds has logits for every item that it learned from too, which are out of fold.
    """

    fitted: Fitted
    history: History
    device: str
    rows: np.ndarray  # of those items
    logits: np.ndarray
    temperatures: np.ndarray | None  # those of ATS


def fit_run(
    items: Items,
    features: Sequence[np.ndarray] | Frozen,
    sides: np.ndarray,
    condition: Condition,
    model: Model,
    seed: int,
    *,
    cut: int | None = None,
    posterior: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    device: str = "auto",
    checkpoint: Path | None = None,
) -> FittedRun:
    """Train on the training items and stop by the validation items; or, with folds, do both on
    both.

    `features` are the items' embeddings and those of the inner layers; or the encoder, for a model
    that trains it. A binary label needs the `cut`, and an annotator model's label its `posterior`.
    `weights` says how much each item counts.

    torch's settings and generators are left as they were. No file is touched but the `checkpoint`,
    from which a model that trains its encoder goes on after a kill.
    """
    if isinstance(features, Frozen):
        encoder, blocks = features, [np.array(items.fields, object)]
    else:
        encoder, blocks = None, [b for b in features[: 1 + model.layers] if b.shape[1]]
    label = label_named(condition.label)
    loss = Loss(user_loss(condition.loss)) if is_own(condition.loss) else LOSSES[condition.loss]

    def inputs(rows: np.ndarray) -> np.ndarray:
        return np.hstack([block[rows] for block in blocks])

    def examples(rows: np.ndarray, counts: np.ndarray, is_gold: bool = False) -> Examples:
        per_item = loss.per_item
        if is_gold:
            targets = label.of_gold(counts, cut)
            per_item = (
                per_item if label.output == "mean" else partial(cross_entropy, reduction="none")
            )
        elif label.fitted:
            assert posterior is not None
            targets = posterior[rows]
        else:
            targets = counts if loss.on_counts else label.target(counts, cut, seed)
        own_weights = None if weights is None else weights[rows]
        return Examples(
            inputs(rows), targets, counts, items.group_codes[rows], per_item, own_weights
        )

    if model.folds > 1:
        training_rows = np.flatnonzero((sides != "test") & items.rated)
        training = examples(training_rows, items.counts[training_rows])
        validation = training = replace(training, folds=_folds(training.groups, model.folds, seed))
    else:
        training_rows = np.flatnonzero((sides == "train") & items.rated)
        training = examples(training_rows, items.counts[training_rows])
        validation = examples(*items.reference(np.flatnonzero(sides == "validation")))
    sizes = Sizes([block.shape[1] for block in blocks], training.targets.shape[1], len(items.scale))
    device, kind = choose_device(device), import_module(model.implementation.module)
    is_built_in = not (is_own(condition.loss) or model.network)
    with _torch_state(seed, device, one_thread=not encoder, is_built_in=is_built_in):
        resuming = {"checkpoint": checkpoint} if encoder else {}
        fitted, history = kind.fit(training, validation, sizes, model, encoder, device, **resuming)
        rows = np.setdiff1d(np.flatnonzero(sides != "train"), training_rows)
        parts: list[Any] = [(rows, *fitted.predict(inputs(rows)))] if len(rows) else []
        if training.folds is not None:
            parts.append((training_rows, *fitted.predict(training.inputs, training.folds)))
    return FittedRun(fitted, history, device, *_in_order(parts))


def _folds(groups: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Each item's fold. The groups are shuffled, and dealt out in turn."""
    distinct, group = np.unique(groups, return_inverse=True)
    return np.random.default_rng(seed).permutation(len(distinct))[group] % folds


def _in_order(
    parts: list[tuple[Any, Any, Any]],
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """The rows, the logits and any temperatures of several parts, in the order of the rows."""
    rows, logits, temperatures = zip(*parts, strict=True)
    order = np.concatenate(rows).argsort()
    return (
        np.concatenate(rows)[order],
        np.concatenate(logits)[order],
        None if temperatures[0] is None else np.concatenate(temperatures)[order],
    )


@contextmanager
def _torch_state(seed: int, device: str, *, one_thread: bool, is_built_in: bool) -> Iterator[None]:
    """Seed torch and fix its settings, for the time of a block.

    On one machine, a seed then always gives the same weights. On CUDA, attention adds up in a
    fixed order only in the mode that refuses every operation without one. A user's own code may
    need such an operation, so it gets the mode that warns.
    """
    with ExitStack() as undo:
        gpus = [torch.cuda.current_device()] if device == "cuda" else []
        undo.enter_context(torch.random.fork_rng(gpus))
        undo.enter_context(torch.inference_mode(False))
        undo.enter_context(torch.enable_grad())
        undo.enter_context(cuda_kernels(device))
        undo.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
        if one_thread:  # as fast at these sizes, and it makes the logits independent of --cores
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        undo.callback(torch.set_flush_denormal, sys.float_info.min / 2 == 0)
        torch.set_flush_denormal(True)  # Adam's moments of dead units decay into slow denormals
        if device == "mps":
            undo.callback(torch.mps.set_rng_state, torch.mps.get_rng_state())
        if device == "cuda":
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
            undo.callback(torch.set_deterministic_debug_mode, torch.get_deterministic_debug_mode())
            torch.set_deterministic_debug_mode("error" if is_built_in else "warn")
        seed_generators(seed, device)
        yield
