"""Kills, a full disk, and the cluster profile as far as it can be checked without a cluster."""

import errno
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import synthetic
import yte
from cluster.node import refusal
from snakemake.api import SnakemakeApi
from snakemake.settings.types import ResourceSettings
from snakemake_executor_plugin_slurm.validation import validate_slurm_extra
from studies import Study

from dissensus.core import locations, parquet
from dissensus.study.parsing import parse_study
from dissensus.study.stored_runs import write_blocks
from dissensus.training.encoders.pretrained import Pretrained
from dissensus.workflow import resources
from dissensus.workflow.plan import Plan

TABLES = [f"results/tables/{name}.csv" for name in ("runs", "temperature", "significance")]


@pytest.fixture
def study(tmp_path, encoder):
    synthetic.save(tmp_path / "study/r.csv", synthetic.ratings(100))
    return Study(
        tmp_path / "study",
        datasets=[{"name": "mine", "path": "r.csv"}],
        encoders=[{"name": "tiny", "model": str(encoder)}],
        models=[{"name": "small", "hidden": [8], "max_epochs": 5}],
        conditions=["binary_hard/bce", "likert_soft/cum_ce"],
        seeds=1,
    )


@pytest.mark.thorough
def test_after_a_kill_in_every_stage_the_tables_are_those_of_an_undisturbed_run(study, tmp_path):
    calm = Study(shutil.copytree(study.folder, tmp_path / "calm"), **study.config)
    calm.rewritten(*TABLES)
    study.command()  # writes the config
    run = [sys.executable, "-m", "dissensus", "run", "study.yaml", "--out", ".", "--", *TABLES]
    for stage in ("read", "split", "embed", "train", "analyse_metrics", "metrics_tables"):
        with subprocess.Popen(
            run, cwd=study.folder, start_new_session=True, stdout=subprocess.DEVNULL
        ) as process:
            while not any(
                log.is_file()
                for log in study.folder.glob("logs/**/*")
                if stage in log.relative_to(study.folder).parts[1]
            ):
                assert process.poll() is None, stage
                time.sleep(0.02)
            os.killpg(process.pid, signal.SIGKILL)
    assert not (study.folder / TABLES[0]).exists()
    assert study.snakemake("--unlock").returncode == 0  # the last time, as by hand
    study.rewritten(*TABLES)
    for table in TABLES:
        assert (study.folder / table).read_bytes() == (calm.folder / table).read_bytes()


def test_a_write_that_finds_no_room_is_a_clear_error_and_leaves_no_part(study):
    def cramped():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600, 600))

    arguments = {"dataset": "d", "reading": {}, "kind": "text", "sides": [], "texts": None}
    arguments |= {"files": ["r.csv"], "media": [], "ratings": "out/r.parquet", "inputs": "out/i"}
    done = subprocess.run(
        [sys.executable, "-B", locations.SCRIPT, "read:read"],
        input=json.dumps(arguments),
        cwd=study.folder,
        preexec_fn=cramped,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert "out/r.parquet" in done.stderr and "Free some disk space" in done.stderr
    assert not list((study.folder / "out").iterdir())


def test_every_rule_that_runs_a_script_has_a_log_and_is_tracked(tmp_path):
    with SnakemakeApi() as api:
        parsed = api.workflow(ResourceSettings(), snakefile=locations.SNAKEFILE, workdir=tmp_path)
        rules = [rule for rule in parsed._workflow.rules if rule.shellcmd]
    assert len(rules) > 24
    for rule in rules:
        assert rule.log and "{log:q}" in rule.shellcmd and rule.params.get("tracked"), rule.name


def test_embeddings_that_find_no_room_are_an_error_and_no_crash(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "posix_fallocate", full, raising=False)
    with pytest.raises(OSError, match=r"x\.npy"):
        write_blocks([tmp_path / "x.npy"], 2, [[np.ones((2, 3))]])
    assert not list(tmp_path.iterdir())


@pytest.fixture
def profile(monkeypatch):
    def profile(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"DISSENSUS_{name.upper()}", value)
        return yte.process_yaml((locations.ROOT / "profiles/slurm/config.yaml").read_text())

    return profile


def test_the_profile_takes_its_account_partitions_and_gpu_from_the_environment(profile):
    found = profile(account="lab", partition="short", gpu_partition="a100")
    assert (
        found["default-resources"].items()
        >= {"slurm_account": "lab", "slurm_partition": "short"}.items()
    )
    assert "slurm-no-account" not in found
    assert set(found["set-resources"]) == {
        "train",
        "train_on_budget",
        "train_fold",
        "embed",
        "finetune",
        "predict",
    }
    for asked in found["set-resources"].values():
        assert (asked["gres"], asked["slurm_partition"]) == ("'gpu:1'", "a100")
    assert all(set(r) == {"mem_mb", "runtime"} for r in profile(gpu="")["set-resources"].values())


@pytest.mark.slow
@pytest.mark.parametrize("gpu", ["gpu:1", "gpu:a100-80gb:1"])
def test_a_study_on_the_cpu_reserves_no_card(study, gpu, monkeypatch):
    variables = {"GPU": gpu, "PARTITION": "plain", "GPU_PARTITION": "cards"}
    for name, value in variables.items():
        monkeypatch.setenv(f"DISSENSUS_{name}", value)
    for device, wants_card in (("auto", True), ("cpu", False)):
        study.config["device"] = device
        planned = study.snakemake("runs", "-n", "--profile", locations.ROOT / "profiles/slurm")
        asked = [line for line in planned.stdout.splitlines() if "resources:" in line]
        assert asked and any("gpu" in line or "cards" in line for line in asked) == wants_card
        assert all("slurm_partition=" in line for line in asked)


def test_the_plugin_accepts_a_card_with_a_hyphen_in_its_name(profile):
    given = profile(gpu="gpu:a100-80gb:1")["set-resources"]["embed"]
    assert given == {"slurm_extra": "'--gpus-per-node=a100-80gb:1'"}
    validate_slurm_extra(
        SimpleNamespace(resources=SimpleNamespace(slurm_extra=eval(given["slurm_extra"])))
    )


def test_requests_follow_the_encoder_and_the_items_and_not_an_archives_size(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def asked(weights_mb, images):
        for name, size in (("e/model.safetensors", weights_mb), ("photos.zip", 2000)):
            Path(name).parent.mkdir(exist_ok=True)
            with Path(name).open("wb") as file:
                file.truncate(size * 2**20)
        Pretrained(model="e", revision="", local=True).write(Path("e.json"))
        items = replace(synthetic.items([[1, 1]] * images), kind="image")
        parquet.write_items(Path("inputs.parquet"), items)
        dataset = {"name": "d", "path": "r.csv", "images": "photos.zip"}
        study = parse_study({"datasets": [dataset], "encoders": [{"name": "e", "model": "e"}]})
        plan, w = Plan(study), SimpleNamespace(dataset="d", encoder="e")
        assert resources.reading(plan, w, []) == (1500, 10)
        return resources.embedding(
            plan, w, SimpleNamespace(pretrained="e.json", inputs="inputs.parquet")
        )

    (memory, minutes), larger, longer = asked(90, 5000), asked(1300, 5000), asked(90, 50_000)
    assert memory < 4000 and minutes < 90
    assert larger[0] > 2 * memory and larger[1] > 5 * minutes
    assert longer == pytest.approx((memory, minutes), rel=0.01)  # it is ten jobs


def test_the_cluster_check_leaves_a_machine_with_a_slurm_config_alone(write):
    assert "already has a SLURM config" in refusal(write("ClusterName=real", "slurm.conf"))
