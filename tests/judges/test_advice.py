"""What a refusal, a withheld figure or a failed gate advises works as it is written."""

import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from evaluation import BASE, NEW, OLD, WEEK_1, WEEK_2, both, drawn, filled, plain, run

from dissensus.cli import main

FLAGS = "--answer judge --by system"
ESTIMATE = f"estimate rated outputs.csv {FLAGS} --against base --scale 1..5 --json"
SAMPLE = f"sample outputs.csv {FLAGS} --out sheet.csv"
TOPICS = WEEK_2.assign(topic=(WEEK_2["id"] < 50).map({True: "law", False: "chat"}))
THIRD = run("third one", "Yew")


@pytest.fixture
def call(tmp_path, monkeypatch, capsys):
    """Saves the ratings and the outputs, if any are given, and runs a command."""
    monkeypatch.chdir(tmp_path)
    Path("rated").mkdir()

    def call(command, ratings=None, outputs=None):
        if ratings is not None:
            ratings.to_csv("rated/first.csv", index=False)
            outputs.to_csv("outputs.csv", index=False)
        return main(shlex.split(command.removeprefix("dissensus "))), *capsys.readouterr()

    return call


def follow(call, advice):
    """Run the advised command, fill in its sheet, and give that."""
    command = re.search("`(dissensus .*)`", advice)[1]
    assert call(command)[0] == 0
    sheet = filled(pd.read_csv(shlex.split(command)[-1]))
    sheet.to_csv(f"rated/{shlex.split(command)[-1]}", index=False)
    return sheet


WITHHELD = {
    "a new system": (plain(WEEK_2), both(WEEK_2, THIRD), "", {"Yew"}),
    "changed outputs": (drawn(WEEK_1), WEEK_2, "", {"Oak"}),
    "half changed": (drawn(WEEK_1), both(BASE, NEW[:100], OLD[100:]), "", {"Oak"}),
    "doubtful columns": (
        plain(BASE)[["id", "system", "rating"]],
        WEEK_2.assign(x=WEEK_2["prompt"]),
        "",
        {"Oak"},
    ),
    "a stratum": (plain(WEEK_2[WEEK_2["id"] >= 50]), TOPICS, "--strata topic", {"Ash", "Oak"}),
    "other people": (
        plain(WEEK_2).assign(annotator=lambda t: t["system"] + " team"),
        both(WEEK_2),
        "",
        {"Ash", "Oak"},
    ),
    "a chosen sample": (
        filled(WEEK_2.sort_values("judge").groupby("system").head(40).drop(columns="judge")),
        WEEK_2,
        "",
        {"Ash", "Oak"},
    ),
}


@pytest.mark.parametrize("name", WITHHELD)
def test_the_sample_that_a_withheld_figure_advises_gives_that_figure(call, name):
    ratings, outputs, flags, versions = WITHHELD[name]
    Path("to_rate.csv").write_text("last week's")
    gaps = json.loads(call(f"{ESTIMATE} {flags}", ratings, outputs)[1])["differences"]
    sheet = follow(call, next(gap["withheld"] for gap in gaps if gap["withheld"]))
    assert set(sheet["response"].str[:3]) == versions
    if name == "a chosen sample":
        Path("rated/first.csv").unlink()
    gaps = json.loads(call(f"{ESTIMATE} {flags}")[1])["differences"]
    assert not any(gap["withheld"] for gap in gaps)


@pytest.mark.parametrize(
    "condition", ["differences.new.mean.low>=-0.35", "new.mean.low>=3", "new.positive.low>=0.7"]
)
def test_a_gate_with_too_few_ratings_names_the_sample_that_settles_it(call, condition):
    outputs = both(
        *(run(*names, prompts=1500) for names in [("base", "Ash"), ("new", "Elm"), ("z", "Yew")])
    )
    gate = f"{ESTIMATE} --require {condition} --out page"
    status, out, error = call(gate, plain(outputs, 15, seed=4), outputs)
    assert status == 3 and json.loads(out)["gate"][0]["outcome"] == "too_few_ratings"
    assert "too few to tell" in Path("page/estimate.html").read_text("utf-8")
    for _ in range(4):
        if status:
            assert "Yew" not in set(follow(call, error)["response"].str[:3])
            status, out, error = call(gate)
    assert status == 0 and "The gate passes" in Path("page/estimate.html").read_text("utf-8")


def test_a_gate_says_when_the_candidate_is_shown_to_be_worse(call):
    gate = f"{ESTIMATE} --require differences.new.mean.low>=-0.2"
    status, out, error = call(gate, plain(WEEK_2, 100), WEEK_2)
    assert (
        status == 3 and '"new" is shown to be worse' in error and "`" not in error.splitlines()[-1]
    )
    assert json.loads(out)["gate"][0]["outcome"] == "shown_to_fail"


def one_table():
    people = plain(BASE)[["id", "rating"]].assign(source="ANNOTATION")
    return both(people, BASE[["id"]].assign(rating=BASE["judge"], source="EVAL"))


def reversed_bob():
    bob = plain(WEEK_2, seed=1).assign(annotator="bob b", rating=lambda t: 6 - t["rating"])
    return both(plain(WEEK_2).assign(annotator="ann"), bob)


SCORE = f"score rated outputs.csv {FLAGS}"
ITSELF = "score rated/first.csv rated/first.csv --answer rating"
CRITERIA = WEEK_2.merge(pd.DataFrame({"criterion": ["tone", "facts"]}), how="cross")
# The command, its two files, the flags in its message, and how a placeholder in them is filled in.
REFUSALS = {
    "a doubtful column": (
        f"{SAMPLE} --size 5",
        plain(BASE),
        WEEK_2.assign(x=WEEK_2["prompt"]),
        r"--text \w+ --text \w+",
        "",
    ),
    "no scale": (
        "sample outputs.csv --margin 0.5 --out s.csv",
        plain(BASE),
        BASE,
        r"--scale 1\.\.5",
        "",
    ),
    "a narrow margin": (
        f"{SAMPLE} --ratings rated --margin 0.01",
        plain(WEEK_2),
        WEEK_2,
        r"--margin [\d.]+\d",
        "",
    ),
    "a sheet in the way": (
        f"{SAMPLE} --size 5 --out outputs.csv",
        plain(BASE),
        BASE,
        "--force",
        "",
    ),
    "several questions": (
        f"{SAMPLE} --size 5",
        plain(BASE),
        CRITERIA,
        "--question-by",
        "criterion",
    ),
    "one of several questions": (SCORE, plain(BASE), CRITERIA, "--where", "criterion=tone"),
    "shared ids": (
        "estimate rated outputs.csv --answer judge",
        plain(WEEK_2)[["id", "system", "rating"]],
        WEEK_2,
        "--by",
        "system",
    ),
    "other texts": (SCORE, plain(OLD), NEW, "--no-text", ""),
    "a reversed scale": (ESTIMATE, reversed_bob(), WEEK_2, "--exclude-annotators '.*'", ""),
    "a program's scores": (
        f"{ITSELF} --answers-where source=EVAL",
        one_table(),
        BASE,
        r"--where \w+=\w+",
        "",
    ),
    "people against themselves": (
        f"{ITSELF} --where source=ANNOTATION",
        one_table(),
        BASE,
        "--answers-where",
        "source=EVAL",
    ),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_the_flags_that_a_refusal_advises_work(call, name):
    command, ratings, outputs, advised, value = REFUSALS[name]
    status, _, error = call(command, ratings, outputs)
    assert status == 2
    status, _, error = call(f"{command} {re.findall(advised, error)[-1]} {value}")
    assert status == 0, error


def test_the_allowance_that_a_gate_advises_works(call):
    gate = f"{ESTIMATE} --require mean.low>=1"
    status, _, error = call(gate, plain(WEEK_2), WEEK_2[WEEK_2["id"] > 20])
    assert status == 3 and call(f"{gate} {re.search('--require .*(?=[.])', error)[0]}")[0] == 0
