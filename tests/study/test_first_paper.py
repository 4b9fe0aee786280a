"""The whole study of Zhang and Çöltekin, on synthetic data in each dataset's own format."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
import synthetic
from publishers import host, sbic, served_by, toxic
from studies import Study, compiled

from dissensus.core import locations
from dissensus.core.checking import read_yaml

pytestmark = pytest.mark.thorough

RATED = pd.DataFrame(synthetic.ratings(60, 5), columns=["text", "who", "level"])
RATED = RATED.assign(item=RATED["text"].factorize()[0], three=RATED["level"] // 2)
DATASETS = ["offensive", "hate_speech", "toxic", "aggression"]


def files_of(name):
    items = [part for _, part in RATED.groupby("item")]
    if name == "offensive":
        posts = [sbic(p["text"].iloc[0], enumerate(p["three"] / 2)) for p in items]
        joined = (b"".join(post.partition(b"\n")[2] for post in posts[k::3]) for k in range(3))
        header = posts[0].partition(b"\n")[0] + b"\n"
        return {
            f"SBIC.v2.{s}.csv": header + rows
            for s, rows in zip(("trn", "dev", "tst"), joined, strict=True)
        }
    if name == "hate_speech":
        names = {"item": "comment_id", "who": "annotator_id", "three": "hatespeech"}
        return {
            "measuring-hate-speech.parquet": RATED.astype({"three": float})
            .rename(columns=names)
            .to_parquet()
        }
    if name == "toxic":
        lines = (toxic(p["text"].iloc[0], (p["level"] - 1).tolist()) for p in items)
        return {"toxicity_ratings.json": b"".join(lines)}
    table = RATED.rename(columns={"item": "rev_id", "who": "worker_id", "text": "comment"})
    table = table.assign(aggression_score=3.0 - table["level"])
    tables = {
        "aggression_annotations.tsv": table[["rev_id", "worker_id", "aggression_score"]],
        "aggression_annotated_comments.tsv": table[["rev_id", "comment"]].drop_duplicates(),
    }
    return {file: each.to_csv(sep="\t", index=False).encode() for file, each in tables.items()}


@pytest.fixture(scope="module")
def study(tmp_path_factory, encoder):
    config = read_yaml(locations.STUDIES / "zhang_coltekin.yaml")
    config |= {"seeds": [7], "figure_formats": ["pdf"], "display_names": {"toxic": "50% toxic"}}
    config["models"] = [{"name": "mlp", "hidden": [8], "max_epochs": 3}]
    config["encoders"] = [{"name": name, "model": str(encoder)} for name in config["encoders"]]
    with host() as server:
        entries = [e if isinstance(e, dict) else {"name": e} for e in config["datasets"]]
        config["datasets"] = [
            entry | {"sources": served_by(server, entry["name"], files_of(entry["name"]))}
            for entry in entries
        ]
        study = Study(tmp_path_factory.mktemp("paper"), **config)
        study.rewritten("paper", "results/tables/metrics.tex")
    study.paper = study.results / "papers/zhang_coltekin"
    return study


def test_every_numbered_table_and_figure_is_made(study):
    tables = {f"table{n}.{kind}" for n in range(1, 6) for kind in ("csv", "md", "tex")}
    figures = {f"figure{n}.{kind}" for n in (1, 2) for kind in ("pdf", "tex")}
    assert {path.name for path in study.paper.iterdir()} == tables | figures
    assert not any("no such results" in path.read_text() for path in study.paper.glob("*.tex"))
    assert pd.read_csv(study.paper / "table1.csv")["levels"].tolist() == [3, 3, 5, 7]


@pytest.mark.parametrize(("number", "name", "kl"), [(2, "roberta", 0.397), (3, "sbert", 0.410)])
def test_the_metrics_are_the_studys_own_beside_the_published(number, name, kl, study):
    table = pd.read_csv(study.paper / f"table{number}.csv")
    assert list(table["dataset"].unique()) == DATASETS and set(table["encoder"]) == {name}
    assert len(table.merge(study.table("metrics"))) == table["published_mean"].count() == 4 * 57
    row = table.query("dataset == 'offensive' and label == 'likert_soft' and loss == 'cum_ce'")
    assert row.set_index("metric")["published_mean"]["kl"] == kl
    assert "neutral counts as negative" in (study.paper / f"table{number}.md").read_text()


def test_the_tests_are_a_matrix_of_four_baselines_by_three_losses_and_two_metrics(study):
    rows = [
        line.split("|")[1:-1] for line in (study.paper / "table4.md").read_text().splitlines()[4:]
    ]
    assert [len(row) for row in rows] == [2 + 6] * 16
    assert [row[0].strip() for row in rows[::4]] == [
        "Offensive",
        "Hate Speech",
        "50% toxic",
        "Aggression",
    ]
    means = study.table("metrics").query(
        "dataset == 'toxic' and encoder == 'roberta' and metric == 'brier_binary'"
    )
    means = means.set_index(["label", "loss"])["mean"]
    ours, theirs = rows[8][2].replace("−", "-").replace("\\", "").split()
    assert float(ours) == pytest.approx(
        means["likert_soft", "cramer"] - means["binary_hard", "bce"], abs=5e-4
    )
    assert theirs == "(-0.003***)"


def test_a_twin_loss_takes_its_twins_run_and_keeps_its_own_folder(study):
    assert len(list(study.results.glob("runs/**/seed7/run.json"))) == 56
    assert len(list(study.folder.glob("logs/train/**/*.log"))) == 40
    runs = study.results / "runs/toxic/sbert/mlp/likert_soft"
    assert pd.read_parquet(runs / "cum_kl/seed7/predictions.parquet").equals(
        pd.read_parquet(runs / "cum_ce/seed7/predictions.parquet")
    )
    record = json.loads((runs / "cum_kl/seed7/run.json").read_text())
    assert (record["loss"], record["trained_with"]) == ("cum_kl", "cum_ce")
    ours, theirs = (runs / f"{loss}/seed7/model.safetensors" for loss in ("cum_kl", "cum_ce"))
    assert ours.read_bytes() == theirs.read_bytes()
    assert not ours.samefile(theirs)  # or Snakemake's touch of one would make the other newer


def test_a_deleted_figure_takes_one_job(study):
    (study.paper / "figure1.pdf").unlink()
    done = study.snakemake("figure1")
    assert re.search(r"\ntotal +1\n", done.stdout + done.stderr)
    assert (study.paper / "figure1.pdf").read_bytes().startswith(b"%PDF")


def test_every_table_and_figure_compiles_by_itself_and_fits_the_page(study, tmp_path):
    tables = sorted(study.results.glob("tables/*.tex"))
    captions = re.findall(r"\\caption\{.*\}\\label", "".join(map(Path.read_text, tables)))
    assert len(captions) == len(set(captions)) >= 8
    log = compiled(tmp_path, [*sorted(study.paper.glob("*.tex")), *tables])
    assert not re.search("multiply defined|Overfull|too large", log)
