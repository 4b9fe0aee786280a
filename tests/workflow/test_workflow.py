"""The workflow through real Snakemake: what it writes, and that only stale work reruns."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import synthetic
import yaml
from studies import Study

from dissensus.core import locations

pytestmark = pytest.mark.slow

TABLES = [f"results/tables/{name}.csv" for name in ("metrics", "temperature", "significance")]
RUNS = "runs/mine/tiny/small"


def trained(files):
    return {
        name.removeprefix(f"{RUNS}/").removesuffix("/run.json")
        for name in files
        if name.endswith("run.json")
    }


def stages(files):
    return {name.split("/")[0] for name in files} - {"cache"}


@pytest.fixture(scope="module")
def finished(tmp_path_factory, encoder):
    folder = tmp_path_factory.mktemp("study")
    synthetic.save(folder / "r.csv", synthetic.ratings(200))
    config = {
        "datasets": [{"name": "mine", "path": "r.csv"}],
        "encoders": [{"name": "tiny", "model": str(encoder)}],
        "models": [{"name": "small", "hidden": [32], "learning_rate": 0.01}],
        "conditions": ["binary_hard/bce", "likert_soft/cum_ce"],
        "seeds": 1,
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(config))
    Study(folder).rewritten("all")
    return Study(folder)


@pytest.fixture
def study(finished, tmp_path):
    return Study(shutil.copytree(finished.folder, tmp_path / "moved study"))


def test_the_outputs_follow_the_contract(finished):
    key = "dataset encoder model label loss "
    for name, columns in {
        "runs": "seed metric value",
        "metrics": "metric mean sd",
        "temperature": "temperature metric mean sd",
        "significance": "baseline_model baseline_label baseline_loss "
        "metric delta low high p p_holm stars",
    }.items():
        assert list(finished.table(name).columns) == (key + columns).split()
    items = pd.read_parquet(finished.results / "items/mine.parquet")
    assert len(items) == len(np.load(finished.results / "embeddings/mine/tiny.npy")) == 200
    assert len(pd.read_parquet(finished.results / "ratings/mine.parquet")) == 800
    for condition, width in (("binary_hard/bce", 2), ("likert_soft/cum_ce", 5)):
        stored = pd.read_parquet(finished.results / RUNS / condition / "seed0/predictions.parquet")
        assert np.stack(stored["logits"]).shape == ((items["split"] != "train").sum(), width)
    for kind, magic in (("pdf", b"%PDF"), ("png", b"\x89PNG"), ("svg", b"<?xm")):
        drawn = list(finished.results.glob(f"figures/mine/tiny/*.{kind}"))
        assert [path.read_bytes()[:4] for path in drawn] == [magic] * (9 if kind == "pdf" else 3)


def test_a_tables_figure_is_that_of_the_stored_logits_and_beats_the_prior(finished):
    items = pd.read_parquet(finished.results / "items/mine.parquet")
    stored = pd.read_parquet(
        finished.results / RUNS / "likert_soft/cum_ce/seed0/predictions.parquet"
    )
    test = stored.merge(items).query("split == 'test'")
    q, p = np.exp(np.stack(test["logits"])), np.stack(test["counts"]) / 4
    brier = ((q / q.sum(1, keepdims=True) - p) ** 2).sum(1).mean()
    (row,) = finished.table("metrics").query("metric == 'brier'").itertuples()
    assert row.mean == pytest.approx(brier, rel=1e-5)
    assert brier < 0.8 * ((p.mean(0) - p) ** 2).sum(1).mean()


def test_with_one_seed_there_is_a_difference_and_no_stars(finished):
    means = finished.table("metrics").query("metric == 'brier_binary'").set_index("label")["mean"]
    (test,) = finished.table("significance").query("metric == 'brier_binary'").itertuples()
    assert test.delta == pytest.approx(means["likert_soft"] - means["binary_hard"])
    assert pd.isna(test.stars)


def test_a_second_run_does_nothing(study):
    assert study.rewritten("all") == set()


def test_a_new_seed_or_condition_trains_only_the_new_runs(study):
    study.config["seeds"] = 2
    changed = study.rewritten(*TABLES)
    assert trained(changed) == {"binary_hard/bce/seed1", "likert_soft/cum_ce/seed1"}
    study.config["conditions"].append("likert_hard/cramer")
    changed |= (added := study.rewritten(*TABLES))
    assert trained(added) == {"likert_hard/cramer/seed0", "likert_hard/cramer/seed1"}
    assert stages(changed) == {"runs", "evaluation", "tables"}
    assert study.table("runs").groupby("label")["seed"].nunique().tolist() == [2, 2, 2]


@pytest.mark.thorough
def test_a_removed_condition_leaves_the_tables(study):
    study.config["conditions"] = ["binary_hard/bce"]
    assert not trained(study.rewritten(*TABLES, "results/report.html"))
    assert set(study.table("metrics")["label"]) == {"binary_hard"}
    assert "nothing is compared" in (study.results / "report.html").read_text()


def test_a_new_temperature_grid_bootstrap_size_or_device_trains_nothing(study):
    study.config |= {"temperatures": [1, 3], "bootstrap_draws": 200, "device": "cpu"}
    changed = study.rewritten(*TABLES)
    assert stages(changed) == {"evaluation", "tables"}
    assert "tables/significance.csv" in changed
    assert set(study.table("temperature")["temperature"]) == {1, 3}


@pytest.mark.thorough
def test_the_bins_of_ece_change_it_in_every_table_and_train_nothing(study):
    def ece():
        grid = study.table("temperature").query("metric == 'ece' and temperature == 1")
        return study.table("metrics").query("metric == 'ece'")["mean"].item(), grid["mean"].item()

    before, study.config["ece_bins"] = ece(), 40
    assert not trained(study.rewritten(*TABLES))
    assert ece()[0] == pytest.approx(ece()[1]) != before[0]


def test_a_new_split_seed_embeds_nothing(study):
    study.config["split_seed"] = 1
    changed = study.rewritten(*TABLES)
    assert stages(changed) == {"items", "runs", "evaluation", "tables"}
    assert len(trained(changed)) == 2


def test_a_new_threshold_embeds_nothing_and_trains_only_binary_runs(study):
    study.config["datasets"][0]["positive_from"] = 4
    changed = study.rewritten(*TABLES)
    assert stages(changed) == {"runs", "evaluation", "tables"}
    assert trained(changed) == {"binary_hard/bce/seed0"}


@pytest.mark.thorough
def test_resplit_gives_each_seed_its_own_split_shared_by_the_conditions(study):
    study.config |= {"resplit": True, "seeds": 2}
    study.rewritten(*TABLES)
    first, second, other = (
        pd.read_parquet(
            study.results / RUNS / run / "predictions.parquet", columns=["item_id", "split"]
        )
        for run in ("binary_hard/bce/seed0", "binary_hard/bce/seed1", "likert_soft/cum_ce/seed1")
    )
    assert second.equals(other) and not first.equals(second)


@pytest.mark.thorough
def test_a_changed_file_reruns_all_that_follows_and_encodes_only_new_texts(study):
    everything = {name for name in study.files() if not name.startswith(("cache/", "encoders/"))}
    path = synthetic.save(study.folder / "r.csv", synthetic.ratings(230))
    os.utime(path, (0, 0))  # as when it is copied with its date
    assert everything <= study.rewritten("all")
    record = json.loads((study.results / "embeddings/mine/tiny.json").read_text())
    assert (record["texts"], record["encoded"]) == (230, 30)


@pytest.mark.thorough
def test_a_changed_file_in_the_mirror_is_fetched_and_read_again(study):
    lexicon = study.folder / "mirror/vader/vader_lexicon.txt"
    lexicon.parent.mkdir(parents=True)
    unchecked = {"name": "vader", "sources": {lexicon.name: {"sha256": None}}}
    study.config |= {"datasets": [unchecked], "mirror": "mirror"}
    for rating in (1, 2):
        lexicon.write_text(f"good\t0\t0\t[0, {rating}]\r\n")
        assert stages(study.rewritten("results/ratings/vader.parquet")) == {
            "raw",
            "ratings",
            "inputs",
        }
        assert pd.read_parquet(study.results / "ratings/vader.parquet")["level"].tolist() == [
            4,
            4 + rating,
        ]


def test_a_deleted_figure_is_redrawn_alone(study):
    (study.results / "figures/mine/tiny/temperature.svg").unlink()
    assert study.rewritten("all") == {"figures/mine/tiny/temperature.svg"}


def test_a_deleted_run_is_trained_again_to_the_same_logits(study):
    path = study.results / RUNS / "likert_soft/cum_ce/seed0/predictions.parquet"
    before = path.read_bytes()
    path.unlink()
    shutil.rmtree(study.results / "cache")
    assert len(trained(study.rewritten(str(path.relative_to(study.folder))))) == 1
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("damaged", "target"),
    [
        ("embeddings/mine/tiny.npy", f"{RUNS}/likert_soft/cum_ce/seed1/run.json"),
        ("evaluation/mine/tiny/metrics.parquet", "tables/metrics.csv"),
    ],
)
def test_a_working_file_that_was_cut_short_is_named_and_never_used(damaged, target, study):
    stamp = (path := study.results / damaged).stat()
    path.write_bytes(path.read_bytes()[:-100])
    os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    (study.results / target).unlink(missing_ok=True)
    done = study.snakemake(f"results/{target}")
    assert f"{damaged} is missing, damaged" in done.stderr and "Traceback" not in done.stderr
    assert not (study.results / target).exists()


def test_a_bad_config_fails_before_any_job(study):
    study.config |= {"seeds": 2, "conditions": ["likert_soft/bce"]}
    before, done = study.files(), study.snakemake("all")
    assert done.returncode == 2 and study.files() == before
    assert "study.yaml: conditions" in done.stderr and "Traceback" not in done.stderr


def test_a_run_whose_loss_turns_nan_fails_clearly_and_leaves_no_output(study):
    study.config["models"] = [{"name": "wild", "learning_rate": 1e30}]
    done = study.snakemake(*TABLES)
    assert done.returncode != 0
    assert "seed 0: the loss turned NaN" in done.stderr and "Traceback" not in done.stderr
    assert any("turned NaN" in log.read_text() for log in study.folder.glob("logs/train/**/*.log"))
    assert not [name for name in study.files() if "/wild/" in name]


PARSE = """
from pathlib import Path
import sys
from snakemake.api import SnakemakeApi
for name in [name for name in sys.modules if name.partition(".")[0] == "pandas"]:
    del sys.modules[name]  # Snakemake's SLURM plugin imports it
from snakemake.settings.types import ResourceSettings
from dissensus.core.locations import SNAKEFILE
with SnakemakeApi() as api:
    assert api.workflow(ResourceSettings(), snakefile=SNAKEFILE, workdir=Path())._workflow.rules
"""
AFTER_TRAINING = """
from dissensus.core.locations import SCRIPT
from dissensus.workflow.launcher import _import_for
for stage in ("analyse:analyse", "tables:join_tables", "export:export", "report:report"):
    _import_for(str(SCRIPT), stage)
"""


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        pytest.param(PARSE, {"torch", "pandas"}, id="the Snakefile"),
        pytest.param(AFTER_TRAINING, {"torch"}, id="after training"),
        pytest.param("import dissensus.api.read", {"torch", "sklearn"}, id="read"),
    ],
)
def test_light_stages_stay_light(code, unwanted, tmp_path):
    command = [sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"]
    loaded = set(subprocess.check_output(command, text=True, cwd=tmp_path).split())
    assert "numpy" in loaded and not unwanted & loaded


def test_snakemake_takes_the_config_of_its_working_directory(study):
    (study.folder / "study.yaml").rename(study.folder / "config.yaml")
    command = [sys.executable, "-m", "snakemake", "--dry-run", "--directory", study.folder]
    done = subprocess.run(command, cwd=locations.ROOT, capture_output=True, text=True)
    assert "Nothing to be done" in done.stdout + done.stderr


def test_every_job_leaves_a_log_with_what_it_printed(finished):
    done = finished.snakemake("all", "--summary")
    rows = [line.split("\t") for line in done.stdout.splitlines()[1:]]
    assert len({rule for _, _, rule, *_ in rows}) >= 20
    assert all((finished.folder / log).is_file() for _, _, _, log, *_ in rows)
    assert "encoded 200 new" in (finished.folder / "logs/embed/mine/tiny/0.log").read_text()
