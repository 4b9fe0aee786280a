"""`dissensus run`, and the model that it hands over."""

import csv
import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
import synthetic
import yaml

import dissensus
from dissensus.core import locations
from dissensus.model.predictor import Predictor

pytestmark = pytest.mark.slow

ROWS = synthetic.ratings(200) + [
    (text, who, level) for text in synthetic.NASTY for who, level in ("a1", "b5")
]
LEVELS = [f"p_{level}" for level in range(1, 6)]


def command(*arguments):
    return [sys.executable, "-m", "dissensus", *map(str, arguments)]


@pytest.fixture(scope="module")
def finished(tmp_path_factory, encoder):
    """A run that was killed outright and started again, in awkwardly named folders."""
    home = tmp_path_factory.mktemp("run") / "l'équipe $(x)"
    ratings = synthetic.save(home / "mes notes é.csv", ROWS)
    out = home / "sortie é"
    flags = "--encoder", encoder, "--seeds", 1, "--positive-from", 4
    run = command("run", ratings.name, "--out", out.name, *flags)
    with subprocess.Popen(
        run, cwd=home, start_new_session=True, stdout=subprocess.DEVNULL
    ) as first:
        while not list(out.glob("results/runs/**/run.json")):
            assert first.poll() is None
            time.sleep(0.05)
        os.killpg(first.pid, signal.SIGSTOP)
        rival = subprocess.run(run, cwd=home, capture_output=True, text=True)
        os.killpg(first.pid, signal.SIGKILL)
    second = subprocess.run(run, cwd=home, capture_output=True, text=True)
    assert second.returncode == 0, second.stdout + second.stderr
    return {
        "out": out,
        "ratings": ratings,
        "printed": second.stdout + second.stderr,
        "rival": rival,
    }


@pytest.fixture(scope="module")
def out(finished):
    return finished["out"]


@pytest.fixture(scope="module")
def model(out):
    return dissensus.load(out)


def test_a_killed_run_goes_on_by_itself_and_a_live_one_is_left_alone(finished):
    assert "was killed" in finished["printed"] and "encoded" not in finished["printed"]
    assert "jobid" not in finished["printed"]
    assert "report.html" in finished["printed"]
    assert finished["rival"].returncode == 2 and "in use" in finished["rival"].stderr


def test_the_written_config_holds_the_flags_and_has_nothing_left_to_do(finished, out, cli):
    config = yaml.safe_load((out / "config.yaml").read_text())
    assert config["datasets"] == [
        {"name": "mes_notes_e", "path": str(finished["ratings"]), "positive_from": 4}
    ]
    assert "Nothing to be done" in cli("run", out / "config.yaml").out


def test_the_report_is_self_contained_and_keeps_text_as_text(out):
    page = (out / "results/report.html").read_text()
    assert "<script" not in page and "&lt;script&gt;" in page and "50% &amp; more_" in page
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}
    assert "=1+1" not in re.sub(r"<details.*?</details>", "", page, flags=re.DOTALL)
    assert "dissensus predict results/models/mes_notes_e " in page


def test_the_recommended_model_is_the_best_on_validation_items(out):
    record = json.loads((out / "results/models/mes_notes_e/model.json").read_text())
    items = pd.read_parquet(out / "results/items/mes_notes_e.parquet").query(
        "split == 'validation'"
    )
    q = dissensus.load(out).predict(items["text"])[LEVELS].to_numpy()
    counts = np.stack(items["counts"])
    brier = ((q - counts / counts.sum(1, keepdims=True)) ** 2).sum(1).mean()
    assert len(record["choice"]["validation"]) == 7
    assert brier == pytest.approx(min(record["choice"]["validation"].values()), abs=1e-5)


def test_predictions_are_consistent_and_have_learnt(model):
    found = model.predict(["vile reply today", "lovely reply today", "never seen"])
    q = found[LEVELS].to_numpy()
    np.testing.assert_allclose(q.sum(1), 1)
    np.testing.assert_allclose(found["expected_rating"], q @ [1, 2, 3, 4, 5])
    np.testing.assert_allclose(found["positive_probability"], q[:, 3:].sum(1))
    np.testing.assert_allclose(found["disagreement"], 1 - (q**2).sum(1))
    assert found["flag"].tolist()[:2] == [True, False]
    assert found["seen_in"][2] == ""
    assert list(model.predict([]).columns) == list(found.columns)
    with pytest.raises(dissensus.InputError, match=r"texts\[1\]"):
        model.predict(["fine", None])


def test_a_precision_or_recall_is_a_promise_on_the_test_items_or_is_refused(model, out):
    items = pd.read_parquet(out / "results/items/mes_notes_e.parquet").query("split == 'test'")
    counts = np.stack(items["counts"])
    truth = 2 * counts[:, 3:].sum(1) >= counts.sum(1)
    precise = model.predict(items["text"], precision=0.7)["flag"].to_numpy()
    thorough = model.predict(items["text"], recall=0.7)["flag"].to_numpy()
    assert truth[precise].mean() > 0.7 and thorough[truth].mean() > 0.7
    with pytest.raises(dissensus.InputError, match="cannot be promised with 95% confidence"):
        model.predict(items["text"], precision=0.99)


def test_an_exported_model_works_after_it_is_moved_without_its_encoder(
    model, out, tmp_path, encoder
):
    moved = shutil.copytree(out / "results/models/mes_notes_e", tmp_path / "elsewhere")
    assert str(encoder) not in (moved / "model.json").read_text()
    assert "Flag threshold" in (moved / "README.md").read_text()
    expected = model.predict(["kind note"])
    encoder.rename(hidden := encoder.with_name("hidden"))
    try:
        pd.testing.assert_frame_equal(dissensus.load(moved).predict(["kind note"]), expected)
    finally:
        hidden.rename(encoder)


def test_one_runs_folder_is_a_model_too(model, out):
    run = json.loads((out / "results/models/mes_notes_e/model.json").read_text())["run"]
    runs = out / "results/runs/mes_notes_e/tiny"
    same = dissensus.load(runs / run["model"] / run["label"] / run["loss"] / "seed0")
    assert same.stored.weights == model.stored.weights  # its calibrator is always a temperature
    assert same.predict(["kind note", "vile note"])["flag"].tolist() == [False, True]
    binary = dissensus.load(runs / "mlp/binary_soft/bce/seed0").predict(["vile note", "kind note"])
    assert binary["flag"].tolist() == [True, False] and "p_1" not in binary


def test_predict_keeps_the_inputs_columns_and_order_and_disarms_formulas(out, write, cli):
    path = write("id;flag;Comment\n007;=A1;=1+1\n2;;\n3;-2;vile reply\n")
    printed = cli("predict", out, path)
    rows = list(csv.DictReader(io.StringIO(printed.out)))
    assert list(rows[0])[:8] == ["id", "input_flag", "Comment", *LEVELS]
    assert [list(row.values())[:3] for row in rows] == [
        ["007", "'=A1", "'=1+1"],
        ["2", "", ""],
        ["3", "-2", "vile reply"],
    ]
    assert [row["p_1"] != "" for row in rows] == [True, False, True]
    assert "no prediction, in 1 row" in printed.err


@pytest.mark.parametrize(
    ("name", "header"), [("t.txt", ""), ("t.csv", "text\n"), ("t.csv", "Satz\n")]
)
def test_predict_takes_a_plain_list_of_texts(name, header, out, write, cli):
    printed = cli("predict", out, write(f"{header}kind, yes\n007\nNA\n", name)).out
    assert [row[0] for row in csv.reader(io.StringIO(printed))][1:] == ["kind, yes", "007", "NA"]


def test_predict_does_not_take_a_first_text_for_the_header(out, write, cli, refusal):
    path = write("kind reply\nvile reply\n")
    assert "--columns text" in refusal("predict", out, path)
    assert "Wrote 2 rows" in cli("predict", out, path, "--columns", "text").err


def test_score_matches_what_predict_wrote_and_leaves_out_items_that_were_met(
    finished, out, cli, tmp_path
):
    cli("predict", out, finished["ratings"], "--out", tmp_path / "p.csv")
    printed = cli("score", out / "config.yaml", tmp_path / "p.csv", "--json")
    found = json.loads(printed.out)
    met = (pd.read_parquet(out / "results/items/mes_notes_e.parquet")["split"] != "test").sum()
    assert (found["items"], found["unmatched_predictions"]) == (203 - met, 0)
    assert found["positive"] == [4, 5] and str(met) in printed.out + printed.err


def test_predict_replaces_no_file_unasked(out, write, cli, refusal):
    texts, mine = write("text\nkind\n"), write("precious", "mine.csv")
    assert "--force" in refusal("predict", out, texts, "--out", mine)
    assert "input file" in refusal("predict", out, texts, "--out", texts, "--force")
    assert (texts.read_text(), mine.read_text()) == ("text\nkind\n", "precious")
    cli("predict", out, texts, "--out", mine, "--force")
    assert "p_1" in mine.read_text()


def test_predict_works_in_chunks_and_refuses_an_existing_file_before_any(
    out, write, cli, refusal, monkeypatch
):
    sizes, predict = [], Predictor.predict

    def counting(self, texts, **options):
        sizes.append(len(texts))
        return predict(self, texts, **options)

    monkeypatch.setattr(Predictor, "predict", counting)
    texts = write("n,text\n" + "".join(f"{n},{('kind', 'vile')[n % 2]}\n" for n in range(2500)))
    assert "--force" in refusal("predict", out, texts, "--out", write("precious", "mine.csv"))
    assert sum(sizes) == 0
    for _ in range(2):  # the same file again is no loss
        cli("predict", out, texts, "--out", texts.with_name("p.csv"))
    found = pd.read_csv(texts.with_name("p.csv"))
    assert max(sizes) == 1000 and found["n"].tolist() == list(range(2500))
    assert found["flag"].tolist() == [False, True] * 1250


def test_predict_refuses_ids_alone_and_warns_of_another_script(out, write, cli, refusal):
    assert "looks like ids" in refusal("predict", out, write("id\n17\n18\n"))
    assert "--encoder multilingual" in cli("predict", out, write("text\nгрубый ответ\n")).err


def test_fit_gives_the_predictions_of_the_workflow(finished, out, encoder):
    ratings = dissensus.read(pd.read_csv(finished["ratings"]), positive_from=4)
    stored = pd.read_parquet(out / "results/items/mes_notes_e.parquet")
    pd.testing.assert_frame_equal(ratings.items, stored)
    with pytest.warns(UserWarning, match="less than half of the tokens"):
        fitted = dissensus.fit(ratings, encoder=encoder, seeds=1)
        trained = dissensus.load(
            out / "results/runs/mes_notes_e/tiny/tuned/likert_soft/cum_ce/seed0"
        )
        pd.testing.assert_frame_equal(
            *(m.predict(stored["text"]) for m in (fitted, trained)), atol=1e-6
        )


def test_a_folder_that_is_no_model_or_a_damaged_one_is_refused(out, write, tmp_path, refusal):
    assert "holds no model" in refusal("predict", tmp_path, write("text\nkind\n"))
    broken = shutil.copytree(out / "results/models/mes_notes_e", tmp_path / "broken")
    (broken / "model.safetensors").write_bytes(b"cut")
    assert "model.safetensors is missing, damaged" in refusal(
        "predict", broken, write("text\nkind\n")
    )


def test_run_overwrites_no_file_of_the_users(finished, out, write, tmp_path, refusal):
    edited = (out / "config.yaml").read_text().replace("seeds: 1", "seeds: 3")
    for name, content in (
        ("a/config.yaml", edited),
        ("b/config.yaml", "mine: 1"),
        ("c/results/report.html", "mine"),
    ):
        path = write(content, name)
        assert "another --out" in refusal("run", finished["ratings"], "--out", tmp_path / name[0])
        assert path.read_text() == content


@pytest.mark.parametrize(
    ("rows", "flags", "words"),
    [
        (ROWS[:20], [], "too little data"),
        ([(text, who, 3) for text, who, _ in ROWS], ["--scale", "1..5"], "nothing to learn"),
        ([(text, who, 3) for text, who, _ in ROWS], [], "every rating is 3"),
        (ROWS, ["--seeds", 0], "seeds"),
        (ROWS, ["--precision", 90], "precision"),
    ],
)
def test_what_cannot_be_trained_gets_one_sentence_and_no_folder(
    rows, flags, words, tmp_path, refusal
):
    message = refusal(
        "run", synthetic.save(tmp_path / "r.csv", rows), "--out", tmp_path / "out", *flags
    )
    assert words in message and message.count("\n") == 1
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["{a}.csv", "<v2>/r.csv"])
def test_a_path_that_snakemake_would_take_for_a_pattern_is_read(name, tmp_path, cli):
    ratings = synthetic.save(tmp_path / "data" / name, ROWS)
    target = f"results/items/{ratings.stem.strip('{}')}.parquet"
    cli("run", ratings, "--out", tmp_path / "out", "--", target)
    assert len(pd.read_parquet(tmp_path / "out" / target)) == 203


@pytest.mark.thorough
def test_renaming_the_folder_of_the_ratings_and_the_study_reruns_nothing(finished, cli, encoder):
    home = finished["out"].parent
    moved = home.rename(home.with_name("renamed"))
    try:
        out, ratings = moved / finished["out"].name, moved / finished["ratings"].name
        plain = [sys.executable, "-m", "snakemake", "-n", "-s", locations.SNAKEFILE, "-d", out]
        assert "Nothing to be done" in subprocess.check_output(
            plain, text=True, stderr=subprocess.STDOUT
        )
        assert "Nothing to be done" in cli("run", out / "config.yaml", "--", "-n").out
        flags = "--encoder", encoder, "--seeds", 1, "--positive-from", 4
        assert "Nothing to be done" in cli("run", ratings, "--out", out, *flags, "--", "-n").out
    finally:
        moved.rename(home)


def test_flags_take_the_place_of_a_datasets_own_lists_or_say_why_not(tmp_path, write, cli):
    ratings = synthetic.save(tmp_path / "r.csv", ROWS)
    np.save(tmp_path / "x.npy", np.ones((203, 2)))
    own = {"name": "own", "path": str(ratings), "models": ["logistic"], "encoders": ["roberta"]}
    ready = {"name": "ready", "path": str(ratings), "features": str(tmp_path / "x.npy")}
    config = write(yaml.safe_dump({"datasets": [own | {"seeds": 9}, ready]}), "study.yaml")
    flags = "--model", "mlp", "--encoder", "multilingual", "--seeds", 1
    printed = cli("run", config, "--out", tmp_path / "out", *flags, "--", "runs", "--summary").out
    planned = set(re.findall(r"results/runs/(\w+/\w+/\w+)/\w+/\w+/(\w+)", printed))
    assert planned == {("own/multilingual/mlp", "seed0"), ("ready/features/mlp", "seed0")}
    assert '"multilingual" cannot read an item\'s features, so ready uses "features"' in printed


def test_a_device_that_is_missing_is_an_error(tmp_path, refusal, encoder):
    ratings = synthetic.save(tmp_path / "r.csv", ROWS)
    flags = "--out", tmp_path / "out", "--encoder", encoder, "--device", "cuda"
    assert "device: cuda cannot be used" in refusal("run", ratings, *flags, "--", "embeddings")


def test_a_profile_sets_the_cores_however_it_is_spelled(finished, write, cli):
    profile = write("cores: 37", "profile/config.yaml").parent
    config, forced = finished["out"] / "config.yaml", ["embeddings", "--forcerun", "embed", "-n"]
    assert "threads: 16" in cli("run", config, "--", *forced, f"--profile={profile}").out


def test_a_jobs_complaint_is_the_commands_last_word(tmp_path, refusal):
    ratings = synthetic.save(tmp_path / "r.csv", ROWS)
    message = refusal("run", ratings, "--out", tmp_path / "out", "--encoder", "no/such-model")
    assert message.startswith("The encoder no/such-model could not be loaded")


@pytest.mark.thorough
def test_unordered_classes_on_pairs_with_one_rating_each_and_five_seeds(tmp_path, cli, encoder):
    classes = ["$a^", "<b>", "=c", "=c", "d"]
    rows = [
        (text, text.split()[1], classes[level - 1])
        for text, _, level in synthetic.ratings(150, annotators=1)
    ]
    ratings = synthetic.save(tmp_path / "pairs.csv", rows, ["reply", "prompt", "kind"])
    flags = [
        "--nominal",
        "--text",
        "reply",
        "--text",
        "prompt",
        "--encoder",
        encoder,
        "--model",
        "mlp",
    ]
    printed = cli(
        "run",
        ratings,
        "--out",
        tmp_path,
        *flags,
        "--",
        "results/report.html",
        "results/tables/significance.csv",
    ).out
    assert "one rating" in printed
    # With one rating an item, the two labels are the same, and so are their models.
    tests = pd.read_csv(tmp_path / "results/tables/significance.csv")
    assert tests[["label", "metric", "delta", "p", "stars"]].to_numpy().tolist() == [
        ["normalised", metric, 0, 1, 0] for metric in ("brier", "accuracy", "cross_entropy", "kl")
    ]
    found = dissensus.load(tmp_path).predict([("lovely note", "note")])
    assert list(found.columns) == [
        "p_$a^",
        "p_<b>",
        "p_=c",
        "p_d",
        "likeliest",
        "disagreement",
        "seen_in",
    ]
    assert "<b></th>" not in (tmp_path / "results/report.html").read_text()
