"""Small synthetic files as users bring them, each with the right result in cases/expected.json.

A case holds if the JSON that its command prints meets `want`, whose keys are dotted paths, and the
exit status is `exit`. It also holds if a refusal matches the expression `or_stops`. For
`sample`, `want` is about the sheet's rows, and how many of them hold the `word`.
"""

import json
import re
from functools import reduce
from pathlib import Path

import pandas as pd
import pytest

import dissensus
from dissensus.cli import main

FOLDER = Path(__file__).parent / "cases"
CASES = json.loads((FOLDER / "expected.json").read_text("utf-8"))


def by_group(printed):
    """What `estimate` printed, by the group (or `all`) and then by the quantity."""
    keyed = {"warnings": printed["warnings"]}
    for row in printed["estimates"]:
        keyed.setdefault(row["group"] or "all", {})[row["quantity"]] = row
    return keyed


@pytest.mark.parametrize("name", CASES)
def test_a_case_gives_its_right_result(name, capsys, monkeypatch, tmp_path):
    case = CASES[name]
    monkeypatch.chdir(FOLDER)
    sheet = tmp_path / "sheet.csv"
    status = main([*case["args"], *["--out", str(sheet)] * ("word" in case), "--json"])
    out, error = capsys.readouterr()
    if status == 2 and "or_stops" in case:
        assert re.search(case["or_stops"], re.sub(r"\S+\.(csv|jsonl?)", "", error), re.I | re.S)
        return
    assert status == case.get("exit", 0) and {"want", "exit"} & set(case), error
    printed = by_group(json.loads(out)) if case["args"][0] == "estimate" else json.loads(out)
    if "word" in case:
        rows = pd.read_csv(sheet, dtype=str).fillna("").agg(" ".join, axis=1)
        printed = {"rows": len(rows), "with_word": sum(case["word"] in row for row in rows)}
    for path, wanted in case.get("want", {}).items():
        value = reduce(dict.get, path.split("."), printed)
        if isinstance(wanted, dict):
            assert wanted["from"] <= value <= wanted["to"], path
        elif isinstance(wanted, float):
            assert value == pytest.approx(wanted, abs=case.get("within", 1e-3)), path
        else:
            assert value == wanted, path


@pytest.mark.thorough
def test_a_promise_is_refused_where_a_third_of_the_sample_are_copies_that_it_gets_wrong(sbert):
    model = dissensus.fit(dissensus.read(FOLDER / "copies_training.csv", nominal=True), seeds=1)
    sample = pd.read_csv(FOLDER / "copies_sample.csv")
    rows = sample.groupby("id").agg(text=("text", "first"), label=("label", lambda s: s.mode()[0]))
    fresh = dissensus.read(sample, item="id", text="text", rating="label", nominal=True)
    assert (model.predict(rows["text"])["likeliest"] != rows["label"]).mean() > 0.25
    with pytest.raises(dissensus.InputError, match="cannot be promised"):
        model.predict(rows["text"], max_error=0.1, calibrate_on=fresh)
