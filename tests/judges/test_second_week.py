"""A rating counts for the text that was rated, and what is missing is not neutral."""

import pickle

import numpy as np
import pandas as pd
import pytest
from evaluation import (
    BASE,
    NEW,
    OLD,
    OPTIONS,
    WEEK_1,
    WEEK_2,
    both,
    drawn,
    estimated,
    filled,
    plain,
    rated,
    run,
)

import dissensus

FORMS = {
    "a sheet": lambda: drawn(WEEK_1),
    "a sheet whose texts were cut": lambda: drawn(WEEK_1)[["id", "rating"]],
    "a sheet of a file without ids": lambda: drawn(WEEK_1.drop(columns="id")),
    "ids and texts": lambda: plain(WEEK_1),
    "texts alone": lambda: plain(WEEK_1).drop(columns="id"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_changed_output_has_no_rating_in_any_command(form):
    ratings = FORMS[form]()
    result = estimated(ratings, WEEK_2, require="differences.new.mean.low>=-0.2")
    assert rated(result) == {"base": 40, "new": 0} and result.lapsed_items == 40
    assert result.gate[0].outcome == "withheld" and "40 items have lapsed" in repr(result)
    scored = dissensus.score(ratings, WEEK_2, **OPTIONS)
    assert (scored["items"], scored["lapsed_items"], scored["unmatched_items"]) == (40, 40, 0)
    again = dissensus.sample(WEEK_2, ratings=ratings, margin=0.4, **OPTIONS)
    assert again["response"].str.startswith("Oak").sum() == 40
    assert again.attrs["result"].lapsed_items == 40


CHANGES = {
    "renamed": lambda t: t.replace({"system": {"new": "final"}}),
    "names swapped": lambda t: t.replace({"system": {"new": "base", "base": "new"}}),
    "reordered": lambda t: t.iloc[::-1, ::-1],
    "a column added": lambda t: t.assign(context="The same words for " + t["prompt"]),
    "a column dropped": lambda t: t.drop(columns="prompt"),
    "columns renamed": lambda t: t.rename(columns={"response": "a", "prompt": "b"}),
    "new ids": lambda t: t.assign(id=(t["id"] + 7) % 200),
    "other spacing": lambda t: t.assign(response=t["response"].str.replace(" ", "  ")),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("form", ["a sheet", "ids and texts"])
def test_an_unchanged_output_keeps_its_rating(form, change):
    ratings = FORMS[form]()
    before, after = (
        sorted(estimated(ratings, table).estimates["value"])
        for table in (WEEK_1, CHANGES[change](WEEK_1))
    )
    assert after == pytest.approx(before)


def test_a_renamed_column_does_not_hide_a_changed_output_nor_a_new_name_a_new_system():
    renamed = WEEK_2.rename(columns={"response": "output"})
    assert rated(estimated(plain(WEEK_1), renamed)) == {"base": 40, "new": 0}
    other = estimated(plain(WEEK_1).drop(columns="response"), both(BASE, NEW.assign(system="x")))
    assert rated(other) == {"base": 40, "x": 0} and other.unmatched_items == 0


def test_a_garbled_text_on_a_sheet_keeps_its_rating():
    sheet = drawn(WEEK_1)
    assert rated(estimated(sheet.assign(response=sheet["response"].str[:9]), WEEK_1))["new"] == 40


def test_predictions_for_other_texts_are_not_scored():
    predictions = NEW.assign(p_1=0.2, p_2=0.2, p_3=0.2, p_4=0.2, p_5=0.2).drop(columns="judge")
    with pytest.raises(dissensus.InputError, match=r"all 40 items have lapsed.*no_text"):
        dissensus.score(plain(OLD), predictions)
    assert dissensus.score(plain(OLD), predictions, no_text=True)["items"] == 40


def test_the_unchanged_items_alone_are_no_sample_until_the_changed_are_rated_again():
    table, first = both(BASE, NEW.where(NEW["id"] % 2 == 0, OLD, axis=0)), drawn(WEEK_1)
    result = estimated(first, table)
    assert "changed" in result.rows[1].withheld and not result.rows[0].withheld
    second = drawn(table, result.lapsed_items, ratings=first, answers_where={"system": "new"})
    assert second["response"].str.startswith("Oak").all()
    anew = estimated(drawn(table), table).rows[1]  # the same seed draws the same places
    row = estimated([first, second], table).rows[1]
    assert (row.value, row.low, row.high) == pytest.approx((anew.value, anew.low, anew.high))


def test_a_few_changed_outputs_widen_the_interval_by_their_share():
    ratings = plain(WEEK_1)
    changed = WEEK_1.index.isin(ratings.index[-4:])
    table = WEEK_1.assign(response=WEEK_1["response"].mask(changed, "Another text."))
    found, kept = (estimated(own, table).rows[1] for own in (ratings, ratings[:-4]))
    assert (found.low, found.high) == pytest.approx((0.9 * kept.low + 0.1, 0.9 * kept.high + 0.5))


def is_worst(table):
    return (table["system"] == "new") & (table["response"].str[-1] <= "2")


@pytest.mark.parametrize("how", ["no row", "in neither file", "unpaired", "blank"])
def test_a_candidate_that_skips_its_worst_gets_no_difference_and_no_sure_place(how):
    ratings, table = plain(WEEK_2, 80), WEEK_2[~is_worst(WEEK_2)]
    options = {"paired_by": "id"} if how == "in neither file" else {}
    if how == "no row":
        table = table.assign(id=table.index).drop(columns="prompt")
        ratings = ratings.assign(id=ratings.index)
    elif how == "blank":
        ratings, table = ratings.assign(rating=ratings["rating"].mask(is_worst(ratings))), WEEK_2
    else:
        ratings = plain(table, 80)
    result = estimated(ratings, table, **options)
    assert result.gaps[0].value is None and "may be its worst" in repr(result).replace("\n", " ")
    assert {(row.rank_low, row.rank_high) for row in result.rows} >= {
        (1, 2) if how != "blank" else (None, None)
    }


def test_what_both_groups_lack_alike_changes_nothing():
    ratings = plain(WEEK_2, 80)
    has_gap = np.arange(160) % 10 == 0
    blanks = estimated(ratings.assign(rating=ratings["rating"].mask(has_gap)), WEEK_2)
    assert blanks.gaps == estimated(ratings[~has_gap], WEEK_2).gaps
    uneven = both(plain(BASE, 30), plain(NEW, 90))
    listed = estimated(WEEK_2.drop(columns="judge").merge(uneven, how="left"), WEEK_2)
    assert listed.gaps == estimated(uneven, WEEK_2).gaps and listed.gaps[0].value


def test_rated_items_that_have_no_row_fail_the_gate_unless_they_are_left_out_on_purpose():
    ratings, table = plain(BASE), BASE.assign(topic=BASE["id"] % 2)
    options = {"against": None, "require": "mean.low>=1"}
    failed = estimated(ratings, table[table["topic"] == 0], **options).gate[-1]
    assert failed.outcome == "not_met" and "unmatched_items<=" in failed.explanation
    narrowed = estimated(ratings, table, where={"topic": 0}, **options)
    assert [own.outcome for own in narrowed.gate] == ["met"]


def by_people(*rounds):
    """Ratings of the two systems from (table, person, lean, size)."""
    parts = [
        plain(table, size, seed).assign(
            annotator=name, rating=lambda t, lean=lean: t["rating"] + lean
        )
        for seed, (table, name, lean, size) in enumerate(rounds)
    ]
    return estimated(parts, WEEK_2, scale="0..6")


def test_two_people_who_share_nothing_give_no_difference():
    result = by_people((BASE, "ann", -1, 60), (NEW, "bob", 1, 60))
    assert "Different people" in result.gaps[0].withheld and result.rows[0].rank_high == 2


def test_rounds_that_name_nobody_count_as_one_persons_and_get_a_warning():
    result = estimated([plain(BASE), plain(NEW)], WEEK_2)
    assert result.gaps[0].value and "different rounds" in result.warnings[0]
    assert "different rounds" not in repr(estimated([plain(WEEK_2), plain(NEW, seed=1)], WEEK_2))


def test_a_shared_person_takes_the_others_leans_out():
    leaning, level = (
        by_people((BASE, "ann", -lean, 50), (NEW, "bob", lean, 50), (WEEK_2, "cy", 0, 40)).gaps[0]
        for lean in (1, 0)
    )
    assert leaning.value == pytest.approx(level.value, abs=0.05) and leaning.high < 0


def test_with_no_judge_the_difference_is_that_of_least_squares_with_a_term_for_each_person():
    rng = np.random.default_rng(0)
    who = np.repeat(["ann", "bob", "ann", "bob"], [150, 50, 50, 150])
    table = pd.DataFrame({"id": range(400), "system": np.repeat(["base", "new"], 200), "judge": 5})
    rating = rng.integers(3, 7, 400) + 2 * (who == "bob")
    gap = estimated(table[["id"]].assign(annotator=who, rating=rating), table, scale="0..10").gaps[
        0
    ]
    design = np.column_stack([np.ones(400), table["system"] == "new", who == "bob"])
    terms, squares = np.linalg.lstsq(design, rating)[:2]
    error = np.sqrt(squares[0] / 397 * np.linalg.inv(design.T @ design)[1, 1])
    assert gap.value == pytest.approx(terms[1], abs=0.005)
    assert (gap.high - gap.low) / 2 == pytest.approx(1.97 * error, rel=0.02)


@pytest.mark.parametrize("shared", [False, True])
def test_a_reversed_scale_stops_the_estimate_and_a_reversed_judge_does_not(shared):
    ann, bob = (
        plain(WEEK_2, seed=0 if shared else k).assign(annotator=n)
        for k, n in enumerate(["ann", "bob"])
    )
    table = WEEK_2.assign(judge=3) if shared else WEEK_2
    with pytest.raises(dissensus.InputError, match=r'"bob" run against'):
        estimated([ann, bob.assign(rating=6 - bob["rating"])], table)
    assert estimated([ann, bob], WEEK_2.assign(judge=6 - WEEK_2["judge"])).gaps[0].high < 0


def test_positive_means_the_same_whichever_levels_were_used():
    ratings = plain(BASE, 80)
    result = estimated(
        ratings.assign(rating=ratings["rating"].clip(lower=2)), BASE, scale=None, against=None
    )
    assert result.positive == [3, 4, 5]
    lower = estimated(
        ratings.assign(rating=ratings["rating"].clip(upper=3)),
        BASE.assign(judge=BASE["judge"].clip(upper=4)),
        scale=None,
        against=None,
    )
    assert lower.rows[0].value and "--scale" in lower.rows[1].withheld


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_what_read_returns_needs_its_file_no_more_and_still_pickles(tmp_path, suffix):
    ratings, path = plain(run("base", "Ash")), tmp_path / f"ratings.{suffix}"
    ratings.to_csv(path) if suffix == "csv" else ratings.to_json(path, orient="records", lines=True)
    read = dissensus.read(path, text="response")
    assert (
        rated(dissensus.estimate(pickle.loads(pickle.dumps(read)), BASE, **OPTIONS))["base"] == 40
    )
    path.unlink()
    assert rated(dissensus.estimate(read, BASE, **OPTIONS))["base"] == 40


def test_a_rating_of_one_systems_refusal_is_not_anothers():
    table = WEEK_2.assign(response=WEEK_2["response"].mask(WEEK_2["id"] < 100, "I refuse. 1"))
    assert rated(estimated(filled(dissensus.sample(table, size=40, **OPTIONS)), table)) == {
        "base": 40,
        "new": 40,
    }
