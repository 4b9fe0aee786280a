"""What a Snakemake user expects of a workflow."""

import re
import subprocess
import sys

import pandas as pd
import pytest
import synthetic
from studies import Study, checkout

from dissensus.core import locations
from dissensus.workflow.tracking import conda_environment

pytestmark = pytest.mark.slow


def printed(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_the_lint_is_clean(tmp_path):
    assert "good condition" in printed(Study(tmp_path, seeds=1).snakemake("--lint"))


def test_every_rule_says_what_it_does_and_the_short_targets_are_there(tmp_path):
    listed = printed(Study(tmp_path, seeds=1).snakemake("--list-rules"))
    described = dict(
        re.findall(r"^(\w+)(.*)$", listed.partition("arguments.\n")[2] or listed, re.MULTILINE)
    )
    assert {
        "data",
        "embeddings",
        "runs",
        "tables",
        "figures",
        "paper",
        "temperature",
        "table2",
    } <= described.keys()
    assert all(len(about) > 12 for about in described.values()), described


def test_a_dry_run_prints_each_job_and_its_command(tmp_path):
    text = printed(Study(tmp_path, seeds=1).snakemake("-n", "-p", "data"))
    assert "rule split:" in text and "stage.py split:split" in text and "rule embed:" not in text


@pytest.mark.thorough
def test_it_works_as_a_module_with_a_prefix_and_gives_a_report_with_captions(tmp_path, encoder):
    (mirror := tmp_path / "mirror/vader").mkdir(parents=True)
    rows = pd.DataFrame(synthetic.ratings(60)).groupby(0)[2].agg(lambda r: [k - 3 for k in r])
    (mirror / "vader_lexicon.txt").write_text("".join(f"{t}\t0\t0\t{r}\n" for t, r in rows.items()))
    config = {
        "datasets": [{"name": "vader", "sources": {"vader_lexicon.txt": {"sha256": None}}}],
        "encoders": [{"name": "tiny", "model": str(encoder)}],
        "conditions": ["likert_soft/cum_ce"],
        "seeds": 1,
        "mirror": "mirror",
        "figure_formats": ["png"],
    }
    (tmp_path / "Snakefile").write_text(
        f"module study:\n    snakefile: {str(locations.SNAKEFILE)!r}\n    config: {config!r}\n"
        "    prefix: 'inner'\n\nuse rule * from study as study_*\n"
    )
    command = [
        sys.executable,
        "-m",
        "snakemake",
        "--cores",
        "2",
        "study_report",
        "study_temperature",
    ]
    for more in ([], ["--report", "shown.html"]):
        printed(subprocess.run([*command, *more], cwd=tmp_path, capture_output=True, text=True))
    assert (tmp_path / "inner/results/report.html").is_file()
    assert [path.suffix for path in tmp_path.glob("inner/results/figures/vader/tiny/*")] == [".png"]
    assert "Logits divided by T" in (tmp_path / "shown.html").read_text()
    assert {path.name for path in tmp_path.glob("inner/results/cache/*")} >= {"runs", "embeddings"}
    assert not (tmp_path / "results").exists()
    assert not list(tmp_path.glob("inner/logs/**/*.tsv"))  # a fork's figures would be false


def test_a_change_to_the_constraints_changes_the_conda_environment(tmp_path, monkeypatch):
    monkeypatch.setattr(locations, "ROOT", checkout(tmp_path / "code"))
    monkeypatch.chdir(tmp_path)
    scripts = set()
    for pin in ("numpy==2.4.5", "numpy==2.4.6", "numpy==2.4.6"):
        (locations.ROOT / "constraints.txt").write_text(pin)
        scripts.add(conda_environment("cpu").with_suffix(".post-deploy.sh").read_text())
    assert len(scripts) == 2 and all(script.startswith("#!") for script in scripts)
