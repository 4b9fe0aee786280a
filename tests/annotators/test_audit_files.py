"""What the audit writes, and that it can be joined back to what was read."""

import json
from pathlib import Path

import pandas as pd
import pytest
import synthetic

import dissensus
from dissensus.annotators import audit as audits
from dissensus.annotators import report as audit_page

CASES = Path(__file__).parents[1] / "cases"


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    """Drawing is most of the time, and none of these tests looks at a figure."""
    monkeypatch.setattr(audit_page, "embedded", lambda figure: "")


def test_every_id_gets_its_label_though_two_share_a_text():
    table = pd.read_csv(CASES / "one_duplicate_text.csv")
    items = dissensus.audit(dissensus.read(table)).items.set_index("item_id")
    assert sorted(items.index.astype(int)) == sorted(set(table["id"]))
    assert items.loc["0"].tolist() == items.loc["1"].tolist()


def test_the_audits_items_can_be_scored_though_texts_start_with_an_at_sign(cli, tmp_path):
    cli("audit", CASES / "mentions.csv", "--out", tmp_path)
    assert "'@" in (tmp_path / "items.csv").read_text()
    arguments = CASES / "mentions.csv", tmp_path / "items.csv", "--answer", "consensus", "--json"
    assert json.loads(cli("score", *arguments).out)["items"] == 36


def test_a_question_in_another_script_is_named_in_its_files(cli, tmp_path):
    path = CASES / "chinese_questions.csv"
    cli("audit", path, "--question-by", "criterion", "--out", tmp_path)
    named = {}
    for folder in filter(Path.is_dir, tmp_path.iterdir()):
        (question,) = set(pd.read_csv(folder / "items.csv")["question"])
        named[question] = f"<h1>Audit: {question}" in (folder / "audit.html").read_text()
    assert named == dict.fromkeys(pd.read_csv(path)["criterion"], True)


def test_a_group_in_two_cases_is_one_group_and_a_small_one_is_never_shown_alone():
    table = pd.read_csv(CASES / "group_in_two_cases.csv")
    tripled = pd.concat(table.assign(annotator=table["annotator"] + mark) for mark in "abc")
    few, many = (
        dissensus.audit(dissensus.read(own, by_annotator=["site"])).groups.set_index("group")
        for own in (table, tripled)
    )
    assert many["annotators"].to_dict() == {"north": 6, "south": 6}
    assert few["annotators"].to_dict() == {"(small groups)": 4}


def test_someone_in_two_groups_or_in_none_is_warned_of(write):
    table = pd.read_csv(CASES / "mentions.csv")
    table.loc[0, "site"] = "south"
    (moved,) = dissensus.read(table, by_annotator=["site"]).summary["warnings"]
    assert '"Anna Berg", who so count in several groups' in moved
    people = write("annotator,team\nAnna Berg,a\nOmar Said,a\nLena Fox,b\n", "people.csv")
    (lost,) = dissensus.read(table, by_annotator=["team"], annotators=people).summary["warnings"]
    assert 'people.csv has no row for "Tom Reed"' in lost


def test_texts_in_two_casings_are_warned_of():
    table = pd.DataFrame(synthetic.ratings(60), columns=["text", "annotator", "rating"])
    both = pd.concat([table, table.assign(text=table["text"].str.upper())])
    (warning,) = dissensus.read(both).summary["warnings"]
    assert warning.startswith("120 of the 120 texts differ from another only in letter case")
    grouped = both.assign(thread=both["text"].str.lower())
    assert dissensus.read(grouped, text="text", group="thread").summary["warnings"] == []


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_an_audit_that_fails_while_writing_leaves_the_earlier_one(
    cli, refusal, tmp_path, monkeypatch
):
    cli("audit", CASES / "mentions.csv", "--by-annotator", "site", "--out", tmp_path)
    before, write_bytes = contents(tmp_path), Path.write_bytes

    def no_room_for_items(path, content):
        if "items.csv" in path.name:
            raise OSError(28, "No space left on device")
        return write_bytes(path, content)

    monkeypatch.setattr(Path, "write_bytes", no_room_for_items)
    assert "disk space" in refusal("audit", CASES / "one_duplicate_text.csv", "--out", tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "error", [MemoryError(), RuntimeError("DefaultCPUAllocator: can't allocate memory")]
)
def test_running_out_of_memory_is_a_message(refusal, tmp_path, monkeypatch, error):
    def exhausted(*arguments):
        raise error

    monkeypatch.setattr(audits, "label_items", exhausted)
    assert "out of memory" in refusal("audit", CASES / "mentions.csv", "--out", tmp_path)
