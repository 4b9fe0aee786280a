"""Every way of forcing trains again, from the checkout and from a workflow that uses ours."""

import json
import re
import subprocess
import sys

import pytest
import synthetic

from dissensus.core import locations

pytestmark = pytest.mark.slow

LOSS = """
import torch

def noted(logits, target):
    with open("trained", "a") as file:
        print(torch.initial_seed(), file=file)
    return -(target * logits.log_softmax(1)).sum(1)
"""


@pytest.mark.thorough
@pytest.mark.parametrize("as_module", [False, True], ids=["checkout", "module"])
def test_every_way_of_forcing_forces_and_nothing_more(as_module, tmp_path, encoder):
    synthetic.save(tmp_path / "r.csv", synthetic.ratings(60))
    (tmp_path / "mine.py").write_text(LOSS)
    config = {
        "datasets": [{"name": "d", "path": "r.csv"}],
        "encoders": [{"name": "tiny", "model": str(encoder)}],
        "models": [{"name": "m", "hidden": [], "max_epochs": 1}],
        "conditions": ["likert_soft/mine:noted"],
        "seeds": 2,
    }
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    (tmp_path / "outer.smk").write_text(
        f"module study:\n    snakefile: {str(locations.SNAKEFILE)!r}\n    config: {config!r}\n"
        "    prefix: 'inner'\n\nuse rule * from study as study_*\n\nonstart:\n    pass\n"
    )
    snakefile, rule, results = locations.SNAKEFILE, "", "results"
    if as_module:
        snakefile, rule, results = "outer.smk", "study_", "inner/results"
    run, runs = f"{results}/runs/d/tiny/m/likert_soft/mine:noted/seed1", f"{rule}runs"

    def work(*arguments):
        """The seeds that were trained, and how many texts were encoded."""
        (tmp_path / "trained").write_text("")
        command = [sys.executable, "-m", "snakemake", "-s", snakefile, "-c2", *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        encoded = sum(map(int, re.findall(r"encoded (\d+) new", done.stdout + done.stderr)))
        return "".join(sorted(set((tmp_path / "trained").read_text().split()))), encoded

    assert work(runs) == ("01", 60)
    assert work(runs, "--forcerun", f"{run}/run.json")[0] == "1"
    assert work("-f", f"./{run}/predictions.parquet")[0] == "1"
    assert work(runs, "--forcerun", f"{rule}train")[0] == "01"
    assert work(runs, "--forceall") == ("01", 60)
    if not as_module:
        work(runs, "--forceall", "--dry-run")
        assert work(runs, "--forcerun", "read") == ("", 0)
        assert work(runs, "--forcerun", "embed") == ("", 60)  # to the same vectors
