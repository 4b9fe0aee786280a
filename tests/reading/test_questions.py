"""Several questions, several answers in a cell, scores in bins, and scales in words."""

import io
import json
import re

import pandas as pd
import pytest
import synthetic

import dissensus
from dissensus.training.parsing import parse_dataset

RATED = pd.DataFrame(synthetic.ratings(60, 4), columns=["text", "annotator", "rude"])
RATED["is clear?"] = (RATED["rude"] < 3).astype(int)
ASKED = ["rude", "is clear?"]
STACKED = RATED.melt(["text", "annotator"], var_name="aspect", value_name="rating")
SMALL = {"name": "mlp", "hidden": [8], "max_epochs": 3}


def test_columns_and_rows_give_what_each_question_gives_alone():
    alone = {name: dissensus.read(RATED, rating=name).summary for name in ASKED}
    assert dissensus.read(RATED, question=ASKED).summary == {"questions": alone}
    assert dissensus.read(STACKED, question_by="aspect").summary == {"questions": alone}


def test_questions_share_a_split_where_only_one_of_them_joins_two_groups():
    rows = STACKED.assign(thread=STACKED["text"].factorize()[0])
    bridges = rows.query("aspect == 'rude' and thread < 40").drop_duplicates("text")
    bridges = bridges.assign(text=[f"shared {n // 2}" for n in range(40)])
    items = dissensus.read(pd.concat([rows, bridges]), question_by="aspect", group="thread").items
    assert items.groupby("text")[["group", "split"]].nunique().max().tolist() == [1, 1]


def test_each_class_of_a_cell_is_a_no_yes_question(write, inspect, refusal):
    cells = ["Joy; fear", "joy", "none", "", "['fear', 'awe']", "skip"]
    path = write(pd.DataFrame({"text": "a b", "rater": list("abcdef"), "felt": cells}).to_csv())
    assert "--empty-cells none" in refusal("inspect", path, "--multi-label", "--missing", "skip")
    found = inspect(path, "--multi-label", "--missing", "skip", "--empty-cells", "unrated")[
        "questions"
    ]
    assert {k: v["level_counts"] for k, v in found.items()} == {
        "awe": [3, 1],
        "fear": [2, 2],
        "Joy": [2, 2],
    }
    assert 'Did you mean "fear"' in refusal("inspect", path, "--multi-label", "--question", "feer")
    assert "--multi-label" in refusal("inspect", path, "--nominal")


def test_varierr_is_three_no_yes_questions(shared, inspect):
    found = inspect(shared / "data/varierr_nli/VariErrNLI_dev.json", "--multi-label")["questions"]
    records = json.loads((shared / "data/varierr_nli/VariErrNLI_dev.json").read_text()).values()
    given = [answer for record in records for answer in record["annotations"].values()]
    for name in ("contradiction", "entailment", "neutral"):
        yes = sum(name in answer for answer in given)
        assert found.pop(name)["level_counts"] == [len(given) - yes, yes]
    assert not found


@pytest.mark.parametrize(
    ("flags", "scale", "counts"),
    [
        ([], [0.4, 0.6, 0.8], [2, 1, 1]),
        (["--scale", "0..1.5"], [0.25, 0.75, 1.25], [2, 2, 0]),
        (["--scale", "0..3000"], [500, 1500, 2500], [4, 0, 0]),
    ],
)
def test_scores_are_cut_into_bins_of_equal_width(flags, scale, counts, write, inspect, refusal):
    path = write("text,score\na b,0.3\na b,0.437\nc d,0.5\nc d,0.9\n")
    found = inspect(path, "--bins", 3, *flags)
    assert (found["scale"], found["level_counts"]) == (scale, counts)
    assert "--bins" in refusal("inspect", path)
    assert "line 5" in refusal("inspect", path, "--bins", 3, "--scale", "0,0.6")


@pytest.mark.parametrize(
    ("answers", "scale"),
    [
        ("AGREE,Strongly disagree", "strongly disagree,disagree,agree,strongly agree"),
        ("Often,never,Sometimes", "never,rarely,sometimes,often,always"),
        ("neutral,positive", "negative,neutral,positive"),
        (
            "very rude,not at all rude",
            "not at all rude,slightly rude,moderately rude,very rude,extremely rude",
        ),
    ],
)
def test_a_common_wording_has_a_known_order(answers, scale):
    frame = pd.DataFrame({"text": "a b", "rating": answers.split(",")})
    assert dissensus.read(frame).summary["scale"] == scale.split(",")


def test_a_config_may_spell_a_scale_as_the_flag_does():
    assert parse_dataset({"name": "d", "path": "r.csv", "scale": "0..100"}).scale == [*range(101)]


@pytest.mark.thorough
def test_one_run_one_encoding_and_one_predict_serve_all_questions(tmp_path, cli, encoder):
    folder = tmp_path / "wave <v2>"
    folder.mkdir()
    STACKED.to_csv(path := folder / "my.csv", index=False)
    study = {
        "datasets": [{"name": "my", "path": str(path), "question_by": "aspect"}],
        "encoders": [{"name": "tiny", "model": str(encoder)}],
        "models": [SMALL],
        "conditions": ["likert_soft/cum_ce"],
        "seeds": 1,
    }
    (config := folder / "study.yaml").write_text(json.dumps(study))
    printed = cli("run", config, "--out", out := folder / "out", "--", "report").out
    assert printed.count("dissensus predict") == 1
    logs = "".join(log.read_text() for log in sorted(out.glob("logs/embed/*/*/*.log")))
    assert re.findall(r"encoded (\d+) new", logs) == ["60", "0"]

    cli("predict", out, path, "--out", predicted := folder / "p.csv")
    table = pd.read_csv(predicted)
    alone = pd.read_csv(io.StringIO(cli("predict", out / "results/models/my_rude", path).out))
    assert table["rude_p_1"].equals(alone["p_1"]) and "is clear?_p_0" in table
    scores = json.loads(cli("score", path, predicted, "--question-by", "aspect", "--json").out)

    ratings = dissensus.read(RATED, question=ASKED)
    model = dissensus.fit(ratings, encoder=encoder, model=SMALL, seeds=1)
    model.save(folder / "model")
    again = dissensus.score(ratings, dissensus.load(folder / "model").predict(RATED["text"]))
    for name in ASKED:
        ours, theirs = (
            each["questions"][name]["metrics"]["kl"]["value"] for each in (scores, again)
        )
        assert ours == pytest.approx(theirs, abs=1e-4)
