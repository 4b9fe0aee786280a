import json

import numpy as np
import pandas as pd
import pytest

import dissensus
from validation import files

OUTPUTS = files.outputs(
    files.Setting(systems=True, ids="shared", prompts=800), np.random.default_rng(0)
)
ANSWERS = OUTPUTS[["id", "system", "text", "judge"]]


def filled(sheet):
    """The sheet as an annotator hands it back."""
    return sheet.assign(rating=sheet["text"].map(OUTPUTS.set_index("text")["first"]))


def test_the_sheet_hides_the_judge_and_the_system_and_goes_straight_into_estimate():
    sheet = dissensus.sample(ANSWERS, size=60, by="system", answer="judge")
    assert list(sheet) == ["id", "text", "annotator", "rating"] and set(sheet["rating"]) == {""}
    assert sheet["id"].is_unique and not sheet["id"].str.contains("old|new|small").any()
    result = dissensus.estimate(dissensus.read(filled(sheet)), ANSWERS, answer="judge", by="system")
    rows = result.estimates.query("quantity == 'mean'").set_index("group")
    assert rows["rated"].tolist() == [60] * 3
    truth = OUTPUTS.groupby("system")["first"].mean()
    assert (rows["value"] - truth).abs().max() < 0.25


def test_paired_systems_get_the_same_prompts():
    sheet = dissensus.sample(ANSWERS, size=10, by="system", paired_by="id")
    assert sheet["text"].str.split().str[-1].value_counts().tolist() == [3] * 10


def test_it_draws_only_what_is_missing_for_a_margin():
    options = {"by": "system", "answer": "judge"}
    pilot = filled(dissensus.sample(ANSWERS, size=50, **options))
    more = dissensus.sample(ANSWERS, margin=0.1, ratings=pilot, **options)
    assert not set(more["text"]) & set(pilot["text"])
    rows = dissensus.estimate(
        dissensus.read(pd.concat([pilot, filled(more)])), ANSWERS, **options
    ).estimates
    widths = (rows["high"] - rows["low"])[rows["quantity"] == "mean"] / 2
    assert widths.tolist() == pytest.approx([0.1] * 3, rel=0.25)


def test_a_margin_that_no_number_of_ratings_reaches_is_refused():
    with pytest.raises(dissensus.InputError, match="margin"):
        dissensus.sample(ANSWERS[:90], margin=0.001, by="system", answer="judge")


def test_the_command_writes_the_rows_of_the_call_and_replaces_no_filled_sheet(
    tmp_path, cli, refusal
):
    ANSWERS.to_csv(items := tmp_path / "items.csv", index=False)
    command = [
        "sample",
        items,
        "--by",
        "system",
        "--size",
        5,
        "--out",
        out := tmp_path / "sheet.csv",
    ]
    assert json.loads(cli(*command, "--json").out)["size"] == 15
    sheet = dissensus.sample(items, by="system", size=5)
    assert pd.read_csv(out)["id"].tolist() == sheet["id"].tolist()
    filled(sheet).to_csv(out, index=False)
    assert "exists" in refusal(*command) and pd.read_csv(out)["rating"].notna().all()
