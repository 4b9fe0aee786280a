"""The sheet is blind and complete, and whatever comes back is taken together."""

import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from evaluation import OPTIONS, WEEK_1, both, drawn, estimated, filled, plain, rated

import dissensus

FILES = Path(__file__).parents[1] / "cases" / "files"
SHOWN = dict.fromkeys(["ab", "hub", "no_id", "seqid", "shortid"], ("prompt", "response"))
SHOWN |= {"shortout": ("prompt", "translation")}
ASKED = {
    "critique": "llm_response_raw",
    "evil": "=hdr",
    "feedback": "customer_feedback",
    "verdictword": "llm_answer",
}


@pytest.mark.parametrize("name", SHOWN)
def test_a_sheet_shows_the_plain_texts_and_a_key_that_tells_no_system(name):
    table = pd.read_csv(FILES / f"outputs_{name}.csv")
    sheet = dissensus.sample(table, size=15, **OPTIONS)
    assert list(sheet) == ["id", *SHOWN[name], "annotator", "rating"]
    assert sheet["id"].str.fullmatch("k[0-9a-f-]{34}").all() and sheet["id"].str[-6:].nunique() > 20
    assert f'see "prompt", "{SHOWN[name][1]}"' in " ".join(repr(sheet.attrs["result"]).split())
    back = sheet.assign(rating=sheet.index % 5 + 1)
    assert set(rated(estimated(back, table, against=None)).values()) == {15}


@pytest.mark.parametrize("name", ASKED)
def test_it_asks_about_a_doubtful_column(name):
    with pytest.raises(dissensus.InputError, match=ASKED[name]):
        dissensus.sample(FILES / f"outputs_{name}.csv", size=5, **OPTIONS)


def test_a_column_that_holds_the_judges_verdict_is_doubtful_under_any_name():
    table = WEEK_1.assign(output=WEEK_1["response"] + ". Score: " + WEEK_1["judge"].astype(str))
    with pytest.raises(dissensus.InputError, match='"output" may be'):
        dissensus.sample(table, size=5, **OPTIONS)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_no_cell_or_header_is_a_formula_and_such_a_sheet_joins(tmp_path, suffix):
    table, out = pd.read_csv(FILES / "outputs_evil.csv"), tmp_path / f"sheet.{suffix}"
    table["prompt"] += "\x0c_x0041_"
    texts = ["prompt", "response", "=hdr()"]
    dissensus.sample(table, size=8, text=texts, scale="1..5", out=out, **OPTIONS)
    if suffix == "csv":
        sheet = pd.read_csv(out)
        assert not any(str(cell)[0] == "=" for cell in [*sheet, *sheet.to_numpy().ravel()])
        sheet.assign(rating=sheet.index % 5 + 1).to_csv(out, index=False)
    else:
        tab = (book := openpyxl.load_workbook(out)).active
        assert {cell.data_type for row in tab for cell in row if cell.value} == {"s"}
        (offer,) = tab.data_validations.dataValidation
        assert offer.formula1 == '"1,2,3,4,5"' and str(offer.sqref) == f"F2:F{tab.max_row}"
        for row in range(2, tab.max_row + 1):
            tab.cell(row, 6, row % 5 + 1)
        book.save(out)
    assert set(rated(estimated(out, table, against=None)).values()) == {8}


@pytest.mark.parametrize(
    "change", [lambda t: t, lambda t: t.iloc[:, ::-1].assign(context="Any words.")]
)
def test_a_sheet_of_release_0_2_still_joins(change):
    table = change(pd.read_csv(FILES / "outputs_no_id.csv"))
    assert set(rated(estimated(FILES / "sheet_no_id.csv", table, against=None)).values()) == {10}


def test_each_person_meets_every_group_equally_and_a_tenth_go_to_two():
    sheet = dissensus.sample(WEEK_1, size=60, assign="ann,bob,cy", paired_by="id", **OPTIONS)
    met = pd.crosstab(sheet["annotator"], sheet["response"].str[:3])
    assert met.to_numpy().tolist() == [[22, 22]] * 3
    people = sheet.groupby("id")["annotator"].nunique()
    assert people.value_counts().to_dict() == {1: 108, 2: 12}


SHEET = drawn(WEEK_1)
OTHER = filled(SHEET, lean=1)["rating"]
TOGETHER = estimated(both(SHEET, SHEET.assign(rating=OTHER)), WEEK_1).estimates["value"].tolist()
COLUMNS = {
    "rating 2": SHEET.assign(**{"Rating 2": OTHER}),
    "names": SHEET.assign(rating="", ann=SHEET["rating"], bob=OTHER, notes="Fine."),
    "names alone": SHEET.drop(columns=["annotator", "rating"]).assign(
        ann=SHEET["rating"], bob=OTHER
    ),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_for_each_person_counts(name):
    assert estimated(COLUMNS[name], WEEK_1).estimates["value"].tolist() == pytest.approx(TOGETHER)
    assert dissensus.read(COLUMNS[name]).summary["ratings"] == 160


def test_a_column_that_may_hold_more_ratings_is_asked_about():
    with pytest.raises(dissensus.InputError, match='"bob" may hold some'):
        estimated(SHEET.assign(bob=OTHER), WEEK_1)
    named = estimated(SHEET.assign(bob=OTHER), WEEK_1, rating=["rating", "bob"])
    assert named.estimates["value"].tolist() == pytest.approx(TOGETHER)


def test_tabs_files_and_folders_in_any_format_count_together(tmp_path, cli):
    (folder := tmp_path / "rated").mkdir()
    with pd.ExcelWriter(book := folder / "first.xlsx") as writer:
        SHEET[:50].to_excel(writer, sheet_name="ann", index=False)
        SHEET.assign(rating=OTHER).to_excel(writer, sheet_name="bob", index=False)
    rest = SHEET[50:].merge(WEEK_1.rename(columns={"id": "item"}))
    rest = rest[["item", "system", "rating"]].rename(columns={"rating": "score"})
    rest.assign(rater="ann").to_csv(other := folder / "second.csv", sep=";", index=False)
    WEEK_1.to_csv(table := tmp_path / "outputs.csv", index=False)
    flags = ["--answer", "judge", "--by", "system", "--scale", "1..5", "--json"]
    for given in ([folder], [book, other]):
        rows = json.loads(cli("estimate", *given, table, *flags).out)["estimates"]
        assert [row["value"] for row in rows] == pytest.approx(TOGETHER)
    for given in ([folder], ["--ratings", book, "--ratings", other]):
        assert json.loads(cli("score", *given, table, *flags).out)["items"] == 80
    assert dissensus.read(book).summary["annotators"] == 2


def test_a_sheet_is_read_for_training_and_the_audit_by_its_texts():
    earlier = plain(WEEK_1, seed=1)[["response", "rating"]].rename(columns={"rating": "label"})
    for files in ([earlier, SHEET], [SHEET, earlier]):
        read = dissensus.read(files, text="response", rating="label")
        assert read.summary["ratings"] == 160 and read.items["text"].str.contains("level").all()
    assert dissensus.read(SHEET).ratings.items.field_names == ["prompt", "response"]


def test_each_question_has_a_column_and_goes_back_to_its_rows():
    table = WEEK_1.merge(pd.DataFrame({"criterion": ["tone", "facts"]}), how="cross")
    sheet = dissensus.sample(table, size=20, question_by="criterion", **OPTIONS)
    assert list(sheet)[-2:] == ["rating:facts", "rating:tone"] and len(sheet) == 40
    level = filled(sheet)["rating"]
    sheet = sheet.assign(**{"rating:facts": level, "rating:tone": level.clip(upper=2)})
    facts, tone = estimated(sheet, table, question_by="criterion").questions.values()
    assert rated(tone) == {"base": 20, "new": 20} and facts.rows[0].low > 2 >= round(
        tone.rows[0].value
    )
    more = dissensus.sample(table, size=5, ratings=sheet, question_by="criterion", **OPTIONS)
    assert list(more) == list(sheet) and not set(more["response"]) & set(sheet["response"])


def test_a_margin_against_a_group_is_that_of_the_difference():
    table = both(*(WEEK_1.assign(id=WEEK_1["id"] + 200 * k) for k in range(3)))
    pilot = drawn(table)
    more = drawn(table, None, margin=0.2, against="base", ratings=pilot, seed=1)
    gap = estimated([pilot, more], table).gaps[0]
    assert (gap.high - gap.low) / 2 == pytest.approx(0.2, rel=0.15)


def test_a_margin_needs_the_scale():
    items = WEEK_1.drop(columns="judge")
    with pytest.raises(dissensus.InputError, match="scale is unknown"):
        dissensus.sample(items, margin=0.4)
    # Half at each end of the scale is an sd of 2, and (1.96 × 2 / 0.4)² is 96.
    assert len(dissensus.sample(items, margin=0.4, scale="1..5")) == pytest.approx(96, abs=2)
