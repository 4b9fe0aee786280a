"""Choosing the device, and getting by when its memory runs out."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar, cast, get_args

import torch

from dissensus.core.errors import InputError, quoted
from dissensus.core.settings import Device
from dissensus.training.encoders.gpus import visible_cards

Computed = TypeVar("Computed")
_NO_MEMORY = ("out of memory", "CUBLAS_STATUS_ALLOC_FAILED")
_BUSY = (*_NO_MEMORY, "busy or unavailable")


def choose_device(wanted: str = "auto") -> str:
    """The device to use. `auto` tries CUDA, Apple's MPS and the CPU; any other must be there."""
    if wanted not in get_args(Device):
        raise InputError(
            f"device: {quoted(wanted)} is not auto, cpu, cuda or mps. To choose among several "
            "cards, set CUDA_VISIBLE_DEVICES."
        )
    has_mps = torch.backends.mps.is_available()
    if wanted == "mps" and not has_mps:
        raise InputError("device: mps needs a Mac with Apple silicon. Set device: auto.")
    if wanted in ("cpu", "mps"):
        return wanted
    fault = _cuda_fault()
    if not fault:
        return "cuda"
    if wanted == "cuda":
        raise InputError(f"device: cuda cannot be used: {fault} Or set device: auto.")
    if os.environ.get("SLURM_JOB_GPUS") or os.environ.get("SLURM_STEP_GPUS"):
        raise InputError(
            f"SLURM gave this job a GPU that cannot be used: {fault} Or set device: cpu."
        )
    if visible_cards():
        _warn_once(str(fault))
    return "mps" if has_mps else "cpu"


@cache
def _cuda_fault() -> InputError | None:
    """Why CUDA cannot be used. A card can be listed, and yet be too old for torch's kernels."""
    if not torch.backends.cuda.is_built():
        return _unusable(None)
    try:
        with warnings.catch_warnings(action="ignore"):
            (torch.ones(2, device="cuda") + 1).sum().item()
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
        return _unusable(error)
    return None


def _unusable(error: Exception | None) -> InputError:
    """The cause and the remedy, for what torch said of the card or for a build with no CUDA."""
    rebuild = (
        "Install a build that suits the card and its driver, as with `make install TORCH=cu126`."
    )
    if error is None:
        return InputError(f"torch {torch.__version__} is built for CPUs alone. {rebuild}")
    cause = quoted(str(error).partition("\n")[0], 200)
    if any(words in str(error) for words in _BUSY):
        return InputError(
            f"other programs are using the card ({cause}). Wait for them, name another card in "
            "CUDA_VISIBLE_DEVICES, or lower jobs_per_gpu."
        )
    return InputError(f"torch for CUDA {torch.version.cuda} says {cause}. {rebuild}")


@cache
def _warn_once(fault: str) -> None:
    print(
        f"\nWARNING: this job has a GPU and cannot use it, so it computes on the CPU: {fault} "
        "`device: cuda` makes this an error, and `device: cpu` silences it.\n",
        file=sys.stderr,
    )


def fast_bfloat16(device: str) -> bool:
    """Whether the hardware has it. Emulated, it is several times slower than float32."""
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@contextmanager
def cuda_kernels(device: str) -> Iterator[None]:
    """Choose cuDNN's kernels for the time of a block, and then restore the caller's choice.

    Its attention builds a plan for each new shape, and batches by length have many. Its
    convolutions would round float32 to TF32.
    """
    with ExitStack() as undo:
        if device == "cuda":
            cuda, cudnn = torch.backends.cuda, cast(Any, torch.backends.cudnn)
            undo.callback(cuda.enable_cudnn_sdp, cuda.cudnn_sdp_enabled())
            for layers in (cudnn.conv, cudnn.rnn):
                undo.callback(setattr, layers, "fp32_precision", layers.fp32_precision)
            undo.callback(setattr, cudnn, "allow_tf32", cudnn.conv.fp32_precision == "tf32")
            cuda.enable_cudnn_sdp(False)
            # torch has an older and a newer setting, and reading the older fails if they differ.
            cudnn.allow_tf32 = False
            cudnn.conv.fp32_precision = cudnn.rnn.fp32_precision = "ieee"
        yield


def seed_generators(seed: int, device: str) -> None:
    """Seed the CPU's generator and this device's, and no other."""
    torch.default_generator.manual_seed(seed)
    if device != "cpu":
        getattr(torch, device).manual_seed(seed)


def in_halves(work: Callable[[Any], Computed], rows: Any) -> Iterator[Computed]:
    """The result of `work` on the rows, or on each half of them, and so on, if memory runs out."""
    try:
        result = work(rows)
    except RuntimeError as error:  # MPS and cuBLAS raise no class of their own
        said = any(words in str(error) for words in _NO_MEMORY)
        if not (isinstance(error, torch.OutOfMemoryError) or said):
            raise
    else:
        yield result
        return
    # Only out here has the exception let go of the failed attempt's tensors.
    if len(rows) == 1:
        raise InputError(
            "The GPU ran out of memory on a single item. Lower max_tokens or image_size, free the "
            "GPU, or keep to the CPU with `device: cpu`."
        )
    torch.cuda.empty_cache()
    for half in (rows[: len(rows) // 2], rows[len(rows) // 2 :]):
        yield from in_halves(work, half)
