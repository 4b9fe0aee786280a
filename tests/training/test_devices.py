"""The choice of a device and the sharing of cards, with the hardware's answers simulated."""

import os
import subprocess
import sys
from contextlib import suppress

import pandas as pd
import pytest
import synthetic
import torch
from filelock import FileLock, Timeout

import dissensus
from dissensus.core.errors import InputError
from dissensus.study import paths
from dissensus.training.encoders import devices
from dissensus.training.encoders.gpus import visible_cards
from dissensus.training.optimiser import Optimiser
from dissensus.workflow.hardware import Hardware


@pytest.fixture
def machine(monkeypatch):
    """Sets whether torch is built for CUDA, and what its first kernel says."""

    def set_up(built, error_message=None, cards="", kind=RuntimeError):
        def first_kernel(*_, **__):
            if error_message:
                raise kind(error_message)
            return torch.zeros(2)

        monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: built)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
        monkeypatch.setattr(torch, "ones", first_kernel)
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", cards)

    for name in ("_cuda_fault", "_warn_once"):
        monkeypatch.setattr(devices, name, getattr(devices, name).__wrapped__)
    return set_up


@pytest.mark.parametrize(
    ("built", "error_message", "cause"),
    [
        (False, None, "built for CPUs alone"),
        (True, "The NVIDIA driver on your system is too old", "driver on your system is too old"),
        (True, "CUDA error: no kernel image is available\nMore", "no kernel image"),
    ],
)
def test_a_card_that_cannot_be_used_is_a_loud_warning_or_an_error(
    built, error_message, cause, machine, capsys
):
    machine(built, error_message, cards="0")
    assert devices.choose_device() == "cpu"
    assert cause in capsys.readouterr().err.partition("WARNING")[2]
    with pytest.raises(InputError, match=f"{cause}.*TORCH=cu126"):
        devices.choose_device("cuda")
    assert devices.choose_device("cpu") == "cpu" and not capsys.readouterr().err


def test_auto_takes_a_working_card_and_says_nothing_where_there_is_none(machine, capsys):
    machine(True, cards="0")
    assert devices.choose_device() == "cuda"
    machine(False)
    assert devices.choose_device() == "cpu" and not capsys.readouterr().err
    with pytest.raises(InputError, match="mps needs a Mac"):
        devices.choose_device("mps")


def test_a_busy_card_is_not_blamed_on_the_build(machine):
    machine(True, "CUDA error: CUDA-capable device(s) is/are busy or unavailable", cards="0")
    with pytest.raises(InputError, match="other programs are using the card") as refused:
        devices.choose_device("cuda")
    assert "TORCH=" not in str(refused.value)


@pytest.mark.parametrize("usable", [True, False])
def test_a_job_holds_a_place_on_a_card_only_if_torch_can_use_it(
    usable, machine, tmp_path, monkeypatch
):
    machine(usable, cards="0")
    monkeypatch.chdir(tmp_path)
    with Hardware("auto", 1).claimed(), suppress(Timeout):
        held = True
        with FileLock(paths.CARD_LOCKS / "0.0", timeout=0):
            held = False
    assert held == usable


def test_cublas_running_out_of_memory_halves_the_batch():
    def cramped(rows):
        if len(rows) > 1:
            raise RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate`")
        return rows

    assert list(devices.in_halves(cramped, [1, 2])) == [[1], [2]]


@pytest.mark.parametrize(("named", "cards"), [("2, 3", ["2", "3"]), ("-1", []), ("NoDevFiles", [])])
def test_the_visible_cards(named, cards, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", named)
    assert visible_cards() == cards


JOB = """
import os, sys
from pathlib import Path
from dissensus.training.encoders.gpus import on_a_card
print("waiting", flush=True)
with on_a_card(2, Path()):
    print(os.environ["CUDA_VISIBLE_DEVICES"], flush=True)
    sys.stdin.read()
"""


def test_jobs_spread_over_the_cards_and_wait_when_all_are_full(tmp_path):
    def start():
        env = os.environ | {"CUDA_VISIBLE_DEVICES": "4,5"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        jobs.append(subprocess.Popen([sys.executable, "-c", JOB], cwd=tmp_path, env=env, **pipes))
        assert jobs[-1].stdout.readline() == "waiting\n"
        return jobs[-1]

    jobs = []
    try:
        assert [start().stdout.readline().strip() for _ in range(4)] == list("4545")
        fifth = start()
        jobs[1].kill()
        assert fifth.stdout.readline().strip() == "5"  # the dead job's place, and no third on 4
    finally:
        for job in jobs:
            job.kill()
            job.communicate()


def test_cudnns_settings_change_for_a_block_alone():
    def settings():
        cudnn = torch.backends.cudnn
        return torch.backends.cuda.cudnn_sdp_enabled(), cudnn.conv.fp32_precision, cudnn.allow_tf32

    before = settings()
    with devices.cuda_kernels("cuda"):
        assert settings() == (False, "ieee", False) != before
    assert settings() == before


def test_a_job_that_asked_slurm_for_a_card_does_not_fall_back_to_the_cpu(machine, monkeypatch):
    machine(False, cards="0")
    monkeypatch.setenv("SLURM_JOB_GPUS", "0")
    with pytest.raises(InputError, match="SLURM gave this job a GPU"):
        devices.choose_device()


def test_a_numbered_card_is_refused_with_the_way_to_choose_one():
    with pytest.raises(InputError, match="CUDA_VISIBLE_DEVICES"):
        devices.choose_device("cuda:1")


def test_a_card_that_fails_while_cuda_starts_is_a_clear_error(machine):
    machine(True, "CUDA call failed lazily", cards="0", kind=torch.cuda.DeferredCudaCallError)
    with pytest.raises(InputError, match="failed lazily"):
        devices.choose_device("cuda")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", ["tuned", "logistic", {"name": "finetuned", "max_epochs": 1}])
def test_training_on_the_cpu_does_not_start_a_card_that_is_there(model, encoder, monkeypatch):
    def full(*_, **__):
        raise RuntimeError("CUDA error: out of memory")

    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("cuda"))
    monkeypatch.setattr(torch.accelerator, "current_stream", full)
    monkeypatch.setattr(torch.cuda, "_lazy_init", full)
    frame = pd.DataFrame(synthetic.ratings(60), columns=["text", "annotator", "rating"])
    fitted = dissensus.fit(
        dissensus.read(frame), encoder=encoder, model=model, seeds=1, device="cpu"
    )
    assert len(fitted.predict(["kind note"])) == 1


def test_the_optimiser_takes_the_steps_of_torchs_own():
    torch.manual_seed(0)
    ours = torch.randn(5, 3)
    theirs = ours.clone().requires_grad_()
    optimiser, reference = (
        Optimiser([ours], 0.3),
        torch.optim.AdamW([theirs], 0.01, weight_decay=0.3),
    )
    for _ in range(20):
        theirs.grad = 1e-7 * torch.randn(5, 3)  # so small that the epsilon counts
        optimiser.step([theirs.grad], 0.01)
        reference.step()
    torch.testing.assert_close(ours, theirs.detach())
