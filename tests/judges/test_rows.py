"""The row is the unit: what must not change an estimate."""

import numpy as np
import pandas as pd
import pytest

import dissensus
from validation import files
from validation.estimate_files import estimated, means_of


def figures(ratings, answers, setting):
    rows = means_of(ratings, answers, setting)
    return np.array([(row.value, row.low, row.high) for _, row in sorted(rows.items())])


@pytest.mark.parametrize("name", ["plain", "30% copies", "shared ids", "20 threads", "strata"])
def test_renaming_ids_shuffling_rows_or_giving_items_one_text_changes_no_estimate(name):
    setting, rng = files.SETTINGS[name], np.random.default_rng(0)
    tables = files.tables(setting, rng)
    changes = [
        lambda table: table.assign(id="item-" + (7919 * table["id"] % 10007).astype(str)),
        lambda table: table.sample(frac=1, random_state=rng),
        lambda table: table.assign(text=table["text"].mask(table["id"] % 3 == 0, "The same.")),
    ]
    before = figures(*tables, setting)
    assert np.isfinite(before).all()
    for change in changes:
        assert figures(*map(change, tables), setting) == pytest.approx(before)


def test_showing_people_a_pair_in_the_other_order_changes_no_win_rate():
    ratings, answers = files.tournament(np.array([0, 0.5, 1]), 900, 200, np.random.default_rng(0))
    turned = ratings.assign(
        model_a=ratings["model_b"],
        model_b=ratings["model_a"],
        winner=ratings["winner"].replace({"model_a": "model_b", "model_b": "model_a"}),
    )
    keys = {"item": "id", "rating": "winner"}
    one, other = (
        estimated(own, answers, keys, pair="model_a,model_b").estimates.query(
            "quantity == 'win_rate'"
        )
        for own in (ratings, turned)
    )
    assert one["value"].tolist() == pytest.approx(other["value"].tolist())


@pytest.mark.parametrize("column", ["judge", "rater", "run", "score"])
def test_every_copy_of_a_text_counts_whatever_the_judges_column_is_called(column):
    ratings, answers = files.tables(files.SETTINGS["30% copies, no ids"], np.random.default_rng(0))
    answers = answers.rename(columns={"judge": column})
    assert estimated(ratings, answers, {"scale": "1..5"}, answer=column).rows[0].items == 400


def test_systems_that_are_far_apart_get_single_places_and_every_pair_a_difference():
    ratings, answers = files.tables(
        files.Setting(systems=True, rated=400, prompts=800), np.random.default_rng(0)
    )
    result = estimated(ratings, answers, {"scale": "1..5"}, by="system", against="all")
    ranks = result.estimates.query("quantity == 'mean'").set_index("group")
    for column in ("rank", "rank_low", "rank_high"):
        assert ranks[column].to_dict() == {"new": 1, "old": 2, "small": 3}
    assert len(result.differences.query("quantity == 'mean'")) == 3


def test_systems_that_no_chain_of_votes_links_are_not_ranked_against_each_other():
    pairs = pd.DataFrame({"id": range(200), "a": ["v", "x"] * 100, "b": ["w", "y"] * 100})
    pairs["judge"] = ["first"] * 180 + ["second"] * 20
    ratings = pairs.rename(columns={"judge": "vote"})
    rows = estimated(ratings, pairs, {"item": "id", "rating": "vote"}, pair="a,b").estimates
    ranks = rows.query("quantity == 'win_rate'").set_index("group")["rank"]
    assert ranks.to_dict() == {"v": 1, "w": 2, "x": 1, "y": 2}


def test_score_writes_its_tables_and_a_page(tmp_path):
    ratings, answers = files.tables(files.Setting(), np.random.default_rng(0))
    dissensus.score(dissensus.read(ratings), answers, answer="judge").save(tmp_path)
    assert "judge" in (tmp_path / "score.html").read_text("utf-8") and list(tmp_path.glob("*.csv"))
