"""`dissensus train`, over two weeks of ratings."""

import contextlib
import io
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import synthetic

import dissensus
from dissensus.cli import main
from dissensus.core.locations import ROOT

ROWS = synthetic.ratings(300)


@pytest.fixture(scope="module")
def weeks(tmp_path_factory, encoder):
    """The folder after two weeks, the command, and what it printed in each."""
    home = tmp_path_factory.mktemp("weeks")
    command = [
        "train",
        home / "ratings.csv",
        "--out",
        home / "model",
        "--encoder",
        encoder,
        "--seeds",
        1,
    ]
    printed = []
    for items in (200, 300):
        synthetic.save(home / "ratings.csv", ROWS[: 4 * items])
        with contextlib.redirect_stdout(io.StringIO()) as output:
            assert main(list(map(str, command))) == 0
        printed.append(" ".join(output.getvalue().split()))
    return home / "model", command, printed


def ratings_of(folder):
    return dissensus.load(folder).record.ratings


def test_the_second_week_encodes_only_new_texts_and_keeps_the_last_model(weeks):
    out, _, (first, second) = weeks
    assert sorted(len(np.load(chunk)) for chunk in out.glob(".cache/**/*.npy")) == [100, 200]
    assert (ratings_of(out), ratings_of(out / "previous")) == (1200, 800)
    assert re.search(r"from 1,200 ratings, made 20\d\d-", second) and "The new model" not in first


def test_the_two_are_compared_on_items_that_neither_has_met(weeks):
    out, _, (_, second) = weeks
    items = dissensus.read(weeks[1][1]).items.query("split == 'test'")
    new, old = (dissensus.load(folder).predict(items["text"]) for folder in (out, out / "previous"))
    assert set(new["seen_in"]) | set(old["seen_in"]) == {""}
    shares = np.stack(items["counts"]) / 4
    errors = [
        ((table.filter(regex=r"^p_") - shares) ** 2).sum(axis=1).mean() for table in (new, old)
    ]
    told = re.search(
        r"on (\d+) items that neither .* is ([\d.]+) against ([\d.]+) .* (\d+) flag", second
    )
    wanted = [len(items), *errors, (new["flag"] != old["flag"]).sum()]
    assert list(map(float, told.groups())) == pytest.approx(wanted, abs=1e-3)


def test_the_same_ratings_or_a_refused_promise_leave_both_models(weeks, cli, refusal):
    out, command, _ = weeks
    message = refusal(*command, "--max-error", 0.01)
    assert "cannot be promised" in message and "Version 2 stays in use" in message
    assert "so it stays" in cli(*command).out
    assert (ratings_of(out), ratings_of(out / "previous")) == (1200, 800)
    assert "kept by `dissensus train`" in refusal("run", *command[1:])


def test_faulty_ratings_leave_the_model_in_use_until_it_is_asked_for(
    weeks, tmp_path, write, cli, capsys
):
    shutil.copytree(weeks[0], out := tmp_path / "model")
    mine = write("precious", "model/.old/notes.txt")
    faults = {
        "contradict": [(text, who, 6 - rating) for text, who, rating in ROWS],
        "lack": ROWS[800:],
    }
    for words, rows in faults.items():
        assert (
            main(["train", str(synthetic.save(tmp_path / "week.csv", rows)), "--out", str(out)])
            == 3
        )
        assert f"The ratings {words}" in capsys.readouterr().out and ratings_of(out) == 1200
    listed = json.loads(cli("models", out, "--json").out)
    assert listed["in_use"] == 2 and [bool(own["objections"]) for own in listed["versions"]] == [
        False,
        False,
        True,
        True,
    ]
    assert "Version 4 is in use" in cli("models", out, "--use", 4).out
    assert ratings_of(out) == 400 and mine.read_text() == "precious"


def test_settings_and_promises_are_carried_over(weeks, tmp_path, encoder, cli):
    command = [
        "train",
        synthetic.save(tmp_path / "week.csv", ROWS[:1000]),
        "--out",
        tmp_path / "model",
    ]
    cli(*command, "--encoder", encoder, "--positive-from", 4, "--max-error", 0.4)
    synthetic.save(tmp_path / "week.csv", ROWS)
    assert "carried over from version 1: max_error 0.4" in cli(*command).out
    record = dissensus.load(tmp_path / "model").record
    assert (record.ratings, record.cut, record.review.max_error) == (1200, 3, 0.4)


def test_the_two_models_of_an_earlier_releases_folder_become_versions(tmp_path, cli):
    for name in ("previous", "current"):
        shutil.copytree(
            ROOT / f"tests/format{1 if name == 'previous' else 3}/results/models/mine",
            tmp_path / name,
        )
    before = dissensus.load(tmp_path).predict(["kind note"])
    assert "Version 2 is in use" in cli("models", tmp_path).out
    for number in (1, 2):
        cli("models", tmp_path, "--use", number)
    pd.testing.assert_frame_equal(dissensus.load(tmp_path).predict(["kind note"]), before)


def test_a_users_own_folder_is_never_replaced(weeks, tmp_path, write, refusal):
    write("mine", "previous/notes.txt")
    assert "no part of a model" in refusal("train", weeks[1][1], "--out", tmp_path)


def test_fresh_ratings_that_the_model_has_met_are_left_out_and_counted(weeks, write, cli):
    out, command, _ = weeks
    texts = write('text\nvile reply today\n" "\nlovely reply today\n', "new.csv")
    printed = cli(
        "predict", out / "previous", texts, "--max-error", 0.2, "--calibrate-on", command[1]
    )
    sides = json.loads((out / "previous/model.json").read_text("utf-8"))["items"]
    met = sides["train"] + sides["validation"]
    assert f"{300 - met} freshly rated items ({met} that it has met" in printed.err
    assert {"review", "decision"} <= set(pd.read_csv(io.StringIO(printed.out)))


@pytest.mark.thorough
def test_the_onnx_cards_lines_decide_as_predict_does(weeks, tmp_path, cli):
    cli("export", weeks[0], "--onnx", tmp_path, "--max-error", 0.11, "--recall", 0.7)
    texts = sorted({text for text, _, _ in ROWS})
    blocks = re.findall(
        r"```python\n(.*?)```", (tmp_path / "README.md").read_text("utf-8"), re.DOTALL
    )
    code = "".join(blocks[1:]).replace("THIS_FOLDER", str(tmp_path))
    exec(
        code.replace('["Your first text", "Your second text"]', "texts"), names := {"texts": texts}
    )
    table = dissensus.load(tmp_path).predict(texts)
    assert 0 < table["review"].mean() < 1 and (table["review"] == names["review"]).mean() > 0.99
    assert (table["flag"] == names["decision"]).all()
