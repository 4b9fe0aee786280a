"""A researcher's study: own parts, sweeps, a model from elsewhere, a baseline and calibrators."""

import json
import re
import shutil
import subprocess
import sys

import jsonschema
import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from scipy.special import softmax
from studies import Study, edit

import dissensus
from dissensus.core import locations
from dissensus.study.schema import config_schema

PARTS = {
    "my_loss": """
def focal(logits, target, gamma):
    log_q = logits.log_softmax(-1)
    return -(target * (1 - log_q.exp()) ** gamma * log_q).sum(-1)
""",
    "my_label": """
def smoothed(counts, prior):
    return (counts + prior) / (counts + prior).sum(1, keepdims=True)
""",
    "my_metric": """
def largest_gap(predicted, rated):
    return abs(predicted - rated).max(1)
""",
    "my_network": """
from torch import nn

class Line(nn.Linear):
    pass
""",
}
FOCAL, GAP = "my_loss:focal(gamma=[0,4])", "my_metric:largest_gap"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("research"), np.random.default_rng(0)
    x = rng.normal(size=(600, 4))
    truth = softmax(np.outer(x[:, 0], [-2, 0, 2]) + np.array([1, -1, 0]), axis=1)
    np.save(folder / "x.npy", x)
    levels = np.tile([1, 2, 3], 600).repeat(rng.multinomial(5, truth).ravel())
    pd.DataFrame({"id": np.arange(600).repeat(5), "rating": levels}).to_csv(
        folder / "ratings.csv", index=False
    )
    pd.DataFrame(truth.round(2), columns=["p_1", "p_2", "p_3"]).rename_axis("id").to_csv(
        folder / "gpt.csv"
    )
    for name, source in PARTS.items():
        (folder / f"{name}.py").write_text(source)
    small = {"hidden": [16], "learning_rate": 0.02, "batch_size": 128}
    study = Study(
        folder,
        datasets=[
            {
                "name": "mine",
                "path": "ratings.csv",
                "features": "x.npy",
                "item": "id",
                "rating": "rating",
            }
        ],
        models=[
            {"name": "mlp", **small},
            {
                "name": "swept",
                **small,
                "learning_rate": [1e-7, 0.02],
                "max_epochs": 20,
                "conditions": ["likert_soft/ce"],
            },
            {
                "name": "line",
                **small,
                "network": "my_network:Line",
                "conditions": ["likert_soft/ce"],
            },
            {"name": "gpt", "predictions": "gpt.csv"},
        ],
        conditions=[
            "likert_hard/ce",
            "majority/ce",
            "likert_soft/ce",
            "likert_soft/my_loss:focal(gamma=[0, 4])",
            "my_label:smoothed(prior=0.5)/ce",
        ],
        metrics=[GAP],
        figure_width=3.3,
        figure_formats=["png"],
        bootstrap_draws=200,
    )
    study.rewritten()
    return study


def trained(files):
    return {re.sub("/seed.*", "", name) for name in files if name.startswith("runs/")}


@pytest.mark.slow
def test_a_sweep_is_chosen_on_validation_items_and_only_the_choice_is_tested(study):
    table = study.table("validation").query("metric == 'brier'")
    chosen = table.dropna(subset="setting").set_index("setting")["chosen"].to_dict()
    assert chosen == {
        "gamma=0": True,
        "gamma=4": False,
        "learning_rate=1e-07": False,
        "learning_rate=0.02": True,
    }
    brier = (
        study.table("metrics")
        .query("metric == 'brier'")
        .set_index(["model", "label", "loss"])["mean"]
    )
    assert len(brier) == 8
    assert brier["mlp", "likert_soft", FOCAL] == pytest.approx(
        brier["mlp", "likert_soft", "ce"], abs=1e-4
    )


@pytest.mark.slow
def test_own_parts_and_the_outside_model_are_in_the_tables_and_the_tests(study):
    tests = study.table("significance").query("metric == @GAP")
    own = tests.query("loss == @FOCAL and baseline_label == 'likert_soft'")
    assert own["baseline_loss"].tolist() == ["ce"] and own["p"].item() > 0.5
    assert (tests["baseline_model"] == "gpt").sum() == 7
    items = pd.read_parquet(study.results / "items/mine.parquet").query("split == 'test'")
    stated = pd.read_csv(study.folder / "gpt.csv", index_col="id").loc[items["item_id"].astype(int)]
    gaps = abs(stated.to_numpy() - np.stack(items["counts"]) / 5).max(1)
    gpt = study.table("metrics").query("model == 'gpt'").set_index("metric")["mean"]
    assert gpt[GAP] == pytest.approx(gaps.mean(), abs=0.003) and np.isfinite(gpt["kl"])
    assert set(study.table("calibrators").query("model == 'gpt'")["calibrator"]) == {
        "none",
        "temperature",
        "bias",
    }
    assert (
        "gpt"
        not in json.loads((study.results / "models/mine/model.json").read_text())["run"]["model"]
    )


@pytest.mark.slow
def test_with_eight_systems_each_figure_fits_a_column(study):
    for path in study.results.glob("figures/**/*.png"):
        width, height = np.array(Image.open(path).size) / 200
        assert width <= 3.3 and height <= 9, path.name


@pytest.mark.thorough
def test_more_to_evaluate_trains_nothing_and_one_more_value_only_itself(study):
    study.config |= {
        "calibrators": ["temperature", "bias", "dirichlet"],
        "baseline": "majority/ce",
        "test_metrics": ["emd"],
        "figure_systems": ["gpt", "mlp likert_soft/ce"],
    }
    study.config["models"].append({"name": "again", "predictions": "gpt.csv"})
    edit(study.folder / "my_metric.py", ".max(1)", ".max(1) * 2")
    assert not trained(study.rewritten("tables", "comparison"))
    tests = study.table("significance")
    assert (
        set(tests["metric"]) == {"emd"}
        and set(tests["baseline_label"]) == {"majority"}
        and len(tests) == 8
    )
    assert "mine" in (study.results / "tables/main.tex").read_text() and set(
        study.table("main")["metric"]
    ) == {"emd"}

    study.config["models"][1]["learning_rate"].append(0.1)
    edit(study.folder / "my_network.py", "pass", "depth = 1")
    assert trained(study.stale()) == {
        "runs/mine/features/swept@learning_rate=0.1/likert_soft/ce",
        "runs/mine/features/line/likert_soft/ce",
    }


@pytest.mark.slow
def test_a_refused_promise_gives_a_report_and_keeps_the_earlier_model(
    study, tmp_path, refusal, cli
):
    x, folder = study.folder / "x.npy", tmp_path / "results/models/ratings"
    files = study.folder / "ratings.csv", "--features", x, "--item", "id"
    run = "run", *files, "--model", "logistic", "--seeds", 1, "--out", tmp_path
    cli(*run, "--", "results/models/ratings")
    (folder / "notes.txt").write_text("Mine.")
    earlier = cli("predict", tmp_path, x).out

    message = refusal(*run, "--max-error", 0.001, "--", "report")
    assert "no model was exported" in message and "still holds the earlier model" in message
    assert "still holds the earlier model" in (tmp_path / "results/report.html").read_text()
    printed = cli("predict", tmp_path, x)
    assert printed.out == earlier and "still holds the earlier model" in printed.err

    (folder / "model.json").rename(tmp_path / "aside.json")
    assert "cannot be promised" in refusal("predict", tmp_path, x)
    (tmp_path / "aside.json").rename(folder / "model.json")
    cli(*run, "--", "results/models/ratings")
    assert not (folder / "refused.json").exists() and (folder / "notes.txt").read_text() == "Mine."


@pytest.mark.slow
def test_it_is_a_module_from_a_git_tag(study, tmp_path):
    (source := tmp_path / "source").mkdir()
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for name in ("workflow", "config"):
        shutil.copytree(locations.ROOT / name, source / name)
    for command in ("init", "add .", "commit -m release", "tag v1"):
        subprocess.run([*git, *command.split()], cwd=source, check=True, capture_output=True)
    (tmp_path / "Snakefile").write_text(
        f'module study:\n    snakefile: gitfile("{source}", path="workflow/Snakefile", tag="v1")\n'
        "    config: config\n\nuse rule * from study\n"
    )
    command = [
        sys.executable,
        "-m",
        "snakemake",
        "-n",
        "data",
        "--configfile",
        source / "config/config.yaml",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "results/items/vader.parquet" in done.stdout, (
        done.stdout + done.stderr
    )


def test_the_schema_is_that_of_the_types_and_admits_every_shipped_config():
    schema = config_schema()
    assert (
        json.loads((locations.ROOT / "workflow/schemas/config.schema.json").read_text()) == schema
    )
    shipped = [
        *locations.STUDIES.glob("*.yaml"),
        *locations.ROOT.glob("config/*.yaml"),
        locations.QUICK_START,
        locations.DEFAULTS,
    ]
    for path in [*shipped, *locations.ROOT.glob("docs/example/*.yaml")]:
        jsonschema.validate(yaml.safe_load(path.read_text("utf-8")), schema)
    for faulty in ({"sedes": 5}, {"models": [{"name": "mine", "dropout": "high"}]}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(faulty, schema)


def test_a_stored_model_can_name_no_code_but_a_torch_module():
    table = pd.DataFrame({"id": range(60), "rating": [0, 1] * 30})
    rated = dissensus.read(table, item="id", rating="rating", features=np.eye(60))
    with pytest.raises(dissensus.InputError, match="no subclass of torch"):
        dissensus.fit(rated, model={"name": "mine", "network": "operator:add"}, seeds=1)
