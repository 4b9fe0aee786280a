import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import dissensus
from dissensus.cli import main
from dissensus.judges.estimate.prediction_powered import Design, plain_means

KEYS = {"item": "id", "rating": "rating", "scale": "1..5"}
FLAGS = ["--item", "id", "--rating", "rating", "--scale", "1..5"]


@pytest.fixture(scope="module")
def outputs():
    """Three systems answer 400 prompts. The judge is a level too kind to "wordy"."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"prompt": np.repeat(range(400), 3), "system": ["base", "good", "wordy"] * 400}
    )
    quality = rng.normal(2.6, 0.7, 400).repeat(3) + 0.5 * (table["system"] == "good")
    return table.assign(
        id=range(1200),
        rating=np.clip((quality + rng.normal(0, 0.3, 1200)).round(), 1, 5).astype(int),
        judge=np.clip((quality + (table["system"] == "wordy")).round(), 1, 5).astype(int),
        coin=rng.integers(1, 6, 1200),
    )


def estimated(outputs, rated=None, **options):
    rated = outputs[outputs["prompt"] < 60] if rated is None else rated
    ratings = dissensus.read(rated[["id", "rating"]], **KEYS)
    return dissensus.estimate(
        ratings, outputs.drop(columns="rating"), **{"answer": "judge"} | options
    )


def means(table):
    return table[table["quantity"] == "mean"].set_index("group")


def test_the_estimate_is_the_one_worked_by_hand():
    # X = 0.5 and V = 0.125; on the rated, x̄ = 0.25, ȳ = 0.4, Σdx² = 0.125 and Σdx·dy = 0.1.
    x, y = np.array([0, 0.5, 0.5, 1]), np.array([0.2, 0.6, np.nan, np.nan])
    value = Design(~np.isnan(y), np.zeros(4, int), 1).means(x, y[:2]).value
    assert value == pytest.approx(0.4 + 0.1 / (0.125 + 2 * 0.125) * (0.5 - 0.25))


def test_with_a_constant_judge_the_error_is_that_of_the_mean():
    y = np.random.default_rng(1).random(30)
    people = plain_means(y, np.zeros(30, int), 1)
    assert (people.value, np.sqrt(people.variance)) == pytest.approx((y.mean(), stats.sem(y)))


def test_it_takes_out_a_bias_towards_one_system(outputs):
    result = estimated(outputs, by="system", against="base", paired_by="prompt")
    rows, truth = means(result.estimates), outputs.groupby("system")["rating"].mean()
    assert ((rows["low"] < truth) & (truth < rows["high"]) & (rows["worth"] > 1.5)).all()
    assert rows["judge_alone_value"].idxmax() == "wordy" and rows["value"].idxmax() == "good"
    gaps = means(result.differences)
    assert gaps.loc["good", "p_holm"] < 0.01 and gaps.loc["wordy", "p_holm"] > 0.05
    assert result.warnings == [] and 'highest for "good"' in repr(result)


def test_whole_prompts_pair_the_systems_unasked_which_narrows_a_difference(outputs):
    rated, options = (
        outputs[outputs["prompt"] < 60],
        {"answer": "coin", "by": "system", "against": "base"},
    )
    paired, apart = (
        means(estimated(table, rated, **options).differences)
        for table in (outputs, outputs.drop(columns="prompt"))
    )
    assert ((paired["high"] - paired["low"]) < 0.8 * (apart["high"] - apart["low"])).all()


def test_it_says_where_the_judge_adds_little_and_what_would_halve_the_interval(outputs):
    result = estimated(outputs, outputs.sample(100, random_state=0), answer="coin")
    assert "The judge adds little" in repr(result)
    assert result.estimates["to_halve"][0] == pytest.approx(300, rel=0.1)


def test_the_figure_of_a_group_that_nobody_rated_is_withheld(outputs):
    result = estimated(outputs, outputs.query("prompt < 60 and system != 'wordy'"), by="system")
    rows = means(result.estimates)
    assert rows["withheld"].notna().to_dict() == {"base": False, "good": False, "wordy": True}
    assert rows.loc["wordy", ["value", "low", "high"]].isna().all()
    assert rows.loc["wordy", "judge_alone_value"] == pytest.approx(outputs["judge"][2::3].mean())


@pytest.mark.parametrize("by", [None, "system"])
def test_the_figures_of_a_sample_of_the_judges_lowest_are_withheld(outputs, by):
    rows = estimated(outputs, outputs.nsmallest(150, "judge"), by=by).estimates
    assert rows["value"].isna().all() and rows["withheld"].notna().all()


def test_one_annotator_with_most_ratings_gets_a_warning(outputs):
    rated = outputs[["id", "rating"]][:100].assign(annotator=["ann"] * 80 + ["bo"] * 20)
    result = dissensus.estimate(dissensus.read(rated, **KEYS), outputs, answer="judge")
    assert any('"ann" gave 80%' in line for line in result.warnings)


def test_win_rates_count_a_tie_as_half():
    pairs = pd.DataFrame({"id": range(40), "a": "x", "b": "y", "judge": "first"})
    votes = pairs.assign(vote=["first"] * 20 + ["tie"] * 8 + ["second"] * 12)
    ratings = dissensus.read(votes, item="id", rating="vote", scale="first,tie,second")
    rows = dissensus.estimate(ratings, pairs, answer="judge", pair="a,b").estimates
    assert rows["quantity"].tolist() == ["win_rate", "win_rate", "share:first", "share:tie"]
    assert rows["value"].tolist() == pytest.approx([0.6, 0.4, 0.5, 0.2], abs=1e-4)
    assert rows["judge_alone_value"].tolist() == pytest.approx([1, 0, 1, 0], abs=0.02)


def test_probabilities_give_each_classs_share():
    table = pd.DataFrame({"id": range(90), "label": ["cat", "cat", "dog"] * 30})
    table = table.assign(p_cat=(table["label"] == "cat") * 0.5, p_dog=lambda t: 1 - t["p_cat"])
    ratings = dissensus.read(table[["id", "label"]][:30], item="id", nominal=True)
    rows = dissensus.estimate(ratings, table.drop(columns="label")).estimates.set_index("quantity")
    assert rows["value"].to_dict() == pytest.approx({"share:cat": 2 / 3, "share:dog": 1 / 3})


@pytest.fixture
def files(outputs, tmp_path):
    outputs.query("prompt < 60")[["id", "rating"]].to_csv(tmp_path / "rated.csv", index=False)
    outputs.drop(columns="rating").to_csv(tmp_path / "all.csv", index=False)
    return [
        tmp_path / "rated.csv",
        tmp_path / "all.csv",
        *FLAGS,
        "--answer",
        "judge",
        "--by",
        "system",
    ]


def test_the_commands_print_what_python_returns(outputs, files, cli):
    printed = json.loads(cli("estimate", *files, "--json").out)
    table = pd.json_normalize(printed["estimates"], sep="_")
    pd.testing.assert_frame_equal(table, estimated(outputs, by="system").estimates)
    ratings = dissensus.read(files[0], **KEYS)
    scored = dissensus.score(ratings, files[1], answer="judge", by="system")
    assert json.loads(cli("score", *files, "--json").out) == scored
    assert json.loads(cli("inspect", files[0], *FLAGS, "--json").out) == ratings.summary


@pytest.mark.parametrize(
    ("condition", "status"),
    [
        ("mean.low>=2", 0),
        ("mean.low>=2.8", 3),
        ("good.mean.low>=2.8", 0),
        ("mean.lo>=2", 2),
        ("mean", 2),
    ],
)
def test_a_requirement_sets_the_exit_status(files, condition, status):
    assert main(["estimate", *map(str, files), "--require", condition]) == status


def test_the_page_keeps_names_as_text_and_an_edited_table_is_left(outputs, tmp_path):
    named = outputs.replace({"system": {"wordy": "=<script>"}})
    result = estimated(named, by="system", against="base")
    result.save(tmp_path)
    result.save(tmp_path)
    page = (tmp_path / "estimate.html").read_text("utf-8")
    assert "<script>" not in page and "=&lt;script&gt;" in page and "data:image/svg" in page
    assert "'=<script>" in (tmp_path / "differences.csv").read_text("utf-8")
    (tmp_path / "estimates.csv").write_text("mine")
    with pytest.raises(dissensus.InputError, match="was edited"):
        result.save(tmp_path)


def test_score_shows_the_lean_of_each_slice_and_points_to_estimate_once(outputs, files, cli):
    system = json.loads(cli("score", *files, "--json").out)["systems"]["judge"]
    rated = outputs.query("prompt < 60")
    leans = (rated["judge"] - rated["rating"]).groupby(rated["system"]).mean().to_dict()
    assert {
        name: part["lean"]["value"] for name, part in system["slices"].items()
    } == pytest.approx(leans)
    assert system["slices"]["base"]["people"] == pytest.approx(rated["rating"][::3].mean())
    assert system["confusion"]["2"]["3"] == len(rated.query("rating == 2 and judge == 3"))
    printed = cli("score", *files)
    assert printed.out.count("dissensus estimate") == 1 and "Warning" not in printed.err


def test_where_filters_the_answers_too(outputs):
    both = pd.concat([outputs.assign(aspect="tone"), outputs.assign(aspect="facts", judge=1)])
    ratings = dissensus.read(both[["id", "rating", "aspect"]], where={"aspect": "tone"}, **KEYS)
    lean = dissensus.score(ratings, both[::-1], answer="judge")["systems"]["judge"]["lean"]["value"]
    assert lean == pytest.approx((outputs["judge"] - outputs["rating"]).mean())


def test_ids_need_no_text(write, inspect):
    rows = [f"{n},model {n % 3},model {n % 5},{n % 2}" for n in range(30)] * 2
    path = write("\n".join(["pair,model_a,model_b,vote", *rows]))
    keys = ["--item", "pair", "--rating", "vote"]
    assert inspect(path, *keys)["items"] == 30
    assert inspect(path, *keys, "--no-text")["items"] == 30
    assert len(dissensus.read(path, item="pair", rating="vote").items) == 30


def test_a_programs_scores_beside_peoples_get_a_warning(write, inspect):
    rows = [f"t{n % 9},{n % 4},{source}" for n, source in enumerate(["ANNOTATION", "EVAL"] * 18)]
    path, keys = (
        write("\n".join(["traceId,value,source", *rows])),
        ["--item", "traceId", "--rating", "value", "--no-text"],
    )
    assert "--where source=ANNOTATION" in " ".join(inspect(path, *keys)["warnings"])
    assert "source" not in " ".join(
        inspect(path, *keys, "--where", "source=ANNOTATION")["warnings"]
    )
