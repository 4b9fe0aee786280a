"""What a run prints as it goes, and the benchmark files that it leaves."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from studies import apart


@pytest.fixture
def run(tmp_path):
    """`dissensus run` of one training on ready features, with a checkpoint that adds another."""
    np.save(tmp_path / "x.npy", np.random.default_rng(0).normal(size=(90, 4)))
    pd.DataFrame({"id": range(90), "rating": np.arange(90) % 3}).to_csv(tmp_path / "r.csv")
    (tmp_path / "study.yaml").write_text(
        "datasets: [{name: d, path: r.csv, item: id, rating: rating, features: x.npy}]\n"
        "models: [mlp, {name: second, after: mlp}]\nconditions: [likert_soft/ce]\nseeds: 1"
    )
    command = [sys.executable, "-m", "dissensus", "run", "study.yaml", "--out", ".", "--"]
    return lambda *more, **options: subprocess.check_output(
        [*command, *more], cwd=tmp_path, **options
    )


@pytest.mark.slow
def test_a_run_counts_its_jobs_in_plain_lines_and_follows_a_checkpoint(run):
    printed = run("runs").decode()
    planned = int(re.search(r"total +(\d+)", printed)[1])
    assert f"{planned + 1} of {planned + 1} steps (100%) done" in printed
    assert not re.search("\r|Building DAG|jobid", printed)
    assert "Nothing to be done" in run("runs").decode()


@pytest.mark.thorough
@pytest.mark.skipif(not Path("/usr/bin/time").exists(), reason="GNU time is not installed")
def test_a_trainings_benchmark_is_what_the_kernel_counts_for_it(run, tmp_path):
    target = "results/runs/d/features/mlp/likert_soft/ce/seed0/run.json"
    printed = run(target, "-p", env=apart(DISSENSUS_LAUNCHER="off")).decode()
    (path,) = tmp_path.glob("logs/train/**/*.tsv")
    (job,) = re.findall(r"; (\S+ -P [^;]*/stage\.py \S+:train <<< '.*') 2>&1", printed)
    (tmp_path / "results/cache").rename(tmp_path / "kept")
    env = os.environ | {"OMP_NUM_THREADS": "1"}
    timed = subprocess.run(
        ["bash", "-c", f"/usr/bin/time -f '%U %S %M' {job}"],
        cwd=tmp_path, env=env, capture_output=True, text=True, check=True,
    )  # fmt: skip
    user, system, kilobytes = map(float, timed.stderr.split()[-3:])
    benchmark = pd.read_csv(path, sep="\t").iloc[0]
    assert 1 / 1.5 < benchmark["max_rss"] / (kilobytes / 1024) < 1.5
    assert 1 / 2.5 < benchmark["cpu_time"] / (user + system) < 2.5  # a busy machine moves it
