"""`make test-slurm`: a small study on two nodes gives the tables and the predictions of a local
run, though one training fails at the first try and one shard's job is lost."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import pandas as pd
import yaml
from node import NODES, nodes, nodes_used, refusal

sys.path.insert(0, str(Path(__file__).parents[1]))
import synthetic

from dissensus.core import locations

TABLES = [f"results/tables/{name}.csv" for name in ("runs", "significance", "temperature")]
PREDICTED = "results/predictions/mine/posts.parquet"
PROFILE = "--profile", "profiles/slurm", "--seconds-between-status-checks", "2"
PROFILE += "--slurm-status-command", "squeue"  # these nodes keep no accounts
SHARDS = 3  # of the dataset `mine`, and of its posts
RUNS = 20  # beside which there is one fine-tuning
# It notes each training, and fails once if it is told to.
LOSS = """
import os
import torch

noted = False


def shaky(logits, target):
    global noted
    if not noted:
        noted = True
        with open("trainings", "a") as file:
            print(torch.initial_seed(), file=file)
        if torch.initial_seed() == 3 and os.path.exists("fail"):
            os.remove("fail")
            raise RuntimeError("a planted failure")
    return -(target * logits.log_softmax(1)).sum(1)
"""


def snakemake(study, out, *arguments, **environment):
    command = [sys.executable, "-m", "snakemake", "-d", out, *arguments, "--configfile", study]
    return subprocess.run(command, cwd=locations.ROOT, env=os.environ | environment).returncode


def write_study(folder):
    path = str(synthetic.save(folder / "r.csv", synthetic.ratings(200)))
    pd.read_csv(path)[["text"]].drop_duplicates().to_csv(folder / "posts.csv", index=False)
    finetuned = {"name": "finetuned", "conditions": ["likert_soft/cum_ce"]}
    study = {
        "datasets": [
            {"name": "mine", "path": path, "predict": {"posts": str(folder / "posts.csv")}},
            {"name": "other", "path": path, "seeds": 1, "models": [finetuned]},
        ],
        "encoders": [{"name": "tiny", "model": str(synthetic.tiny_encoder(folder / "tiny"))}],
        "conditions": ["binary_hard/bce", "likert_soft/own:shaky"],
        "loss_folder": str(folder),
        "seeds": RUNS // 2,
        "shard_size": 70,
        "device": "cpu",
    }
    (folder / "own.py").write_text(LOSS)
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    return folder / "study.yaml"


def record_sbatch(folder):
    """A PATH whose sbatch notes its arguments, submits, and cancels the first job that predicts."""
    (spy := folder / "bin" / "sbatch").parent.mkdir()
    home = shlex.quote(str(folder))
    spy.write_text(f"""#!/bin/sh
printf '%s\\0' "$*" >> {home}/submitted
job=$({shutil.which("sbatch")} "$@") || exit
case "$*" in *slurm_logs/rule_predict/*) mkdir {home}/lost 2>/dev/null && scancel "$job";; esac
echo "$job"
""")
    spy.chmod(0o755)
    return f"{spy.parent}{os.pathsep}{os.environ['PATH']}"


def submitted(folder, *, cards):
    """Count each rule's submissions since the last call. Those in `cards` must ask for a GPU."""
    calls, names = (folder / "submitted").read_text().split("\0")[:-1], Counter()
    (folder / "submitted").unlink()
    for call in calls:
        name = re.search(r"slurm_logs/(?:rule|group)_([a-z_]+)", call)[1]
        options, gpu = call.partition("--wrap")[0], name in cards
        assert re.findall(r"--(?:gres|gpus)=(\S+)", options) == (["gpu:1"] if gpu else []), options
        assert f"-p {'gpu' if gpu else 'cpu'} " in options, options
        assert re.search(r"--mem \d+", options) and re.search(r"-t \d+", options), options
        names["train" if name.startswith("train") else name] += 1
    print("Submitted:", dict(names))
    return names


def main():
    if reason := refusal():
        sys.exit(reason)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that the nodes are still stopped
    os.environ["HF_HUB_OFFLINE"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        study, local, cluster = write_study(folder), folder / "local", folder / "cluster"
        assert not snakemake(study, local, *TABLES, PREDICTED, "--cores", "2")
        cluster.mkdir()
        (cluster / "fail").touch()
        partitions = {"DISSENSUS_PARTITION": "cpu", "DISSENSUS_GPU_PARTITION": "gpu"}
        submit = partial(snakemake, study, cluster, PATH=record_sbatch(folder), **partitions)
        with nodes(folder):
            assert not submit(*TABLES, PREDICTED, *PROFILE)
            names = submitted(folder, cards=[])
            assert nodes_used() == set(NODES)

            for table in TABLES:
                ours, theirs = (pd.read_csv(run / table) for run in (local, cluster))
                pd.testing.assert_frame_equal(ours, theirs, atol=1e-5)
            ours, theirs = (pd.read_parquet(run / PREDICTED) for run in (local, cluster))
            pd.testing.assert_frame_equal(ours, theirs, atol=1e-5)

            # A job that was given a card stops, as this one is a name only.
            on_a_card = "--force", "--retries", "0", "--config", "device=auto"
            assert submit("results/shards/embeddings/mine/tiny/0.npy", *PROFILE, *on_a_card)
            assert submitted(folder, cards=["embed"]) == {"embed": 1}

        assert not {"download", "fetch_encoder"} & set(names), "downloads belong on the submit host"
        assert (names["train"], names["finetune"]) == (2, 1), "one group, and its retry"
        assert (names["embed"], names["predict"]) == (SHARDS, SHARDS + 1)
        assert len(list(cluster.glob("results/runs/**/run.json"))) == RUNS + 1
        *first, retried = map(int, (cluster / "trainings").read_text().split())
        assert (sorted(first), retried) == (list(range(RUNS // 2)), 3), (first, retried)
    print("Only the failed run and the lost shard ran again, and all equals the local results.")


if __name__ == "__main__":
    main()
