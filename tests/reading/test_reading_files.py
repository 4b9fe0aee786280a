"""The same ratings, however the file was saved."""

import gzip
import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from synthetic import save

from dissensus.core import limits
from dissensus.core.errors import InputError
from dissensus.reading.reader import read_ratings
from dissensus.reading.settings import Reading

CLEAN = """text,annotator,rating
"très bien, merci",a,1
"très bien, merci",b,2
"two\nlines",a,4
"two\nlines",b,4
"""
COUNTS = {"très bien, merci": [1, 1, 0, 0], "two\nlines": [0, 0, 0, 2]}
FRAME = pd.read_csv(io.StringIO(CLEAN))
HEADER, _, BODY = CLEAN.partition("\n")
FUZZ = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def counts(path, **keys):
    items = read_ratings([path], Reading(**keys)).items
    return {items.text(row): items.counts[row].tolist() for row in range(len(items))}


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(packed := io.BytesIO())
    return packed.getvalue()


ROWS = [list(FRAME.columns), *FRAME.to_numpy().tolist()]
SAVED = {
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf16.txt": FRAME.to_csv(sep="\t", index=False).encode("utf-16"),
    "utf32.csv": CLEAN.encode("utf-32"),
    "windows.csv": CLEAN.replace("\n", "\r\n"),
    "old_mac.csv": CLEAN.replace("\n", "\r"),
    "decomposed.csv": CLEAN.replace("è", "e\u0300", 1),
    "no_break_space.csv": CLEAN.replace(" bien", "\xa0bien", 1),
    "decimal_commas.csv": FRAME.astype({"rating": float}).to_csv(sep=";", decimal=",", index=False),
    "bars.csv": FRAME.to_csv(sep="|", index=False),
    "declared.csv": "sep=;\n" + FRAME.to_csv(sep=";", index=False),
    "row_numbers.csv": FRAME.to_csv(),
    "points.csv": CLEAN.replace(",4\n", ",4.0\n", 1).replace(",1\n", ",+1\n"),
    "header_case.CSV": f" TEXT , Annotator ID,Rating \n{BODY}",
    "title.csv": f"Study, wave 1\n\n# exported: today\n{CLEAN}",
    "two_headers.csv": f"What,,How\n{CLEAN}",
    "blank_rows.csv": f"{HEADER}\n,,\n  \n{BODY},,\n\n",
    "trailing_separator.csv": FRAME.assign(**{"": ""}).to_csv(index=False),
    "unnamed_column.csv": FRAME.assign(**{"": "seen"}).to_csv(index=False),
    "details.csv": f"Project,Rudeness,wave one\n{CLEAN}",
    "pasted_twice.csv": CLEAN.replace('"two', f'{HEADER}\n"two', 1),
    "total.csv": f"{CLEAN}Total,,11\n",
    "average.csv": f"{CLEAN}Average,,2.75\n",
    "fenced.csv": f"```csv\n{CLEAN}```\n",
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "packed.jsonl.gz": gzip.compress(FRAME.to_json(orient="records", lines=True).encode()),
    "array.json": FRAME.to_json(orient="records", indent=1).encode("utf-8-sig"),
    "no_suffix": FRAME.to_json(orient="records"),
    "columns.json": FRAME.to_json(),
    "split.json": FRAME.to_json(orient="split"),
    "lists.json": FRAME.to_dict("list"),
    "wrapped.json": {"version": 2, "rows": FRAME.to_dict("records")},
    "plain.parquet": FRAME.astype({"rating": "float32", "annotator": "category"}).to_parquet(),
    "plain.xlsx": workbook(Sheet=ROWS),
    "offset.xlsx": workbook(Notes=[["Read me"]], Data=[["Title"], [], *([None, *r] for r in ROWS)]),
}


@pytest.mark.parametrize("name", SAVED)
def test_an_ordinary_file_gives_the_clean_files_result(name, write):
    assert counts(write(SAVED[name], f"dossier é (1)/{name}")) == COUNTS


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_texts_stay_as_typed(suffix, write):
    texts = ["NA", "null", "None", "nan", "007", "7", "7.0", "true", "=1+1", "total"]
    rows = [[text, rating] for text in texts for rating in (1, 2)]
    frame = pd.DataFrame(rows, columns=["text", "rating"])
    content = {
        "csv": frame.to_csv(index=False),
        "jsonl": frame.to_json(orient="records", lines=True),
        "parquet": frame.to_parquet(),
        "xlsx": workbook(Sheet=[["text", "rating"], *rows]),
    }[suffix]
    assert counts(write(content, f"r.{suffix}")) == {text: [1, 1] for text in texts}


def test_tsv_may_give_quotes_no_meaning(write):
    path = write('text\trating\n"so it begins\t1\nsaid "no"\t2\nand ends"\t3\n', "r.tsv")
    assert counts(path) == {
        '"so it begins': [1, 0, 0],
        'said "no"': [0, 1, 0],
        'and ends"': [0, 0, 1],
    }


@FUZZ
@given(
    st.lists(
        st.text("ab ,;|\t\"\n'é=[", min_size=1, max_size=12).map(str.strip).filter(bool),
        min_size=1,
        max_size=6,
        unique=True,
    )
)
def test_any_text_survives_a_csv_file(tmp_path, texts):
    path = save(
        tmp_path / "r.csv", [(text, who, level) for text in texts for who, level in ("a1", "b2")]
    )
    assert counts(path) == {text: [1, 1] for text in texts}


@settings(FUZZ, max_examples=150)
@given(st.sampled_from(list(SAVED)), st.integers(0, 400), st.binary(max_size=3), st.booleans())
def test_a_damaged_file_is_read_or_refused_but_never_crashes(write, name, place, junk, cut_off):
    whole = write(SAVED[name], name).read_bytes()
    place %= len(whole)
    path = write(whole[:place] + junk + (b"" if cut_off else whole[place + 1 :]), name)
    try:
        assert 0 < sum(map(sum, counts(path).values())) < 20
    except InputError as error:
        assert name in str(error)


KEYS = [
    "text",
    "ratings",
    "rating",
    "annotations",
    "annotators",
    "data",
    "columns",
    "result",
    "value",
    "train",
    "counts",
    "soft_label",
    "id",
    "1",
    "",
]
ANY_JSON = st.recursive(
    st.sampled_from([None, True, 1, 2, 2.5, "a b", "", "1,2", "[1]", "{}"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=5)
    ),
    max_leaves=15,
)


@settings(FUZZ, max_examples=200)
@given(ANY_JSON)
def test_any_json_is_read_or_refused_but_never_crashes(write, value):
    try:
        assert counts(write(json.dumps(value), "r.json"))
    except InputError as error:
        assert "r.json" in str(error)


def zipped(size):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", b" " * size)
    return packed.getvalue()


REFUSED = {
    "empty.csv": ("", ["is empty"]),
    "empty.json": (" \n", ["is empty"]),
    "header.csv": (HEADER, ["no rows"]),
    "headerless.csv": (
        "kind words,a,1\nkind words,b,2\nharsh words,a,3\n",
        ["header", "--columns"],
    ),
    "ragged.csv": (f"{CLEAN}well, then,a,1\n", ["line 8", "4 cells", "quotes"]),
    "open_quote.csv": (f'{CLEAN}"well,a,1\nnext,b,2\n', ["line 8", "quote"]),
    "no_code_page.csv": (
        CLEAN.encode() + b"plain,a,1\n" * 200_000 + b"d\xe9j\xe0,a,1\n",
        ["line 200008", "--encoding"],
    ),
    "picture.csv": (bytes(range(32)) * 9, ["line 1:", "does not read as UTF-8"]),
    "old.xls": (b"\xd0\xcf\x11\xe0" + bytes(99), ["xlsx or CSV"]),
    "cut.csv.gz": (SAVED["packed.csv.gz"][:-9], ["cut-off"]),
    "cut.parquet": (SAVED["plain.parquet"][:-9], ["cut-off"]),
    "cut.xlsx": (SAVED["plain.xlsx"][:-90], ["not a whole xlsx"]),
    "two_sheets.xlsx": (workbook(One=ROWS, Two=ROWS), ['"One"', '"Two"', "--sheet"]),
    "broken.jsonl": ('{"text": "a", "rating": 1}\n{"text": "b", rating: 2}\n', ["line 2", "JSON"]),
    "twice.json": ('{"a": [1, 2], "a": [2, 2]}', ['"a" twice']),
    "deep.json": ('{"text": ' + "[" * 40 + "]" * 40 + "}", ["nested", str(limits.JSON_DEPTH)]),
    "deeper.json": ("[" * 200_000, ["nested"]),
    "long.csv": (f"{CLEAN}{'x' * (limits.TEXT_CHARACTERS + 1)},a,1\n", ["line 8", "1,000,000"]),
    "long.json": ([{"text": "x" * (limits.TEXT_CHARACTERS + 1), "rating": 1}], ["1,000,000"]),
    "bomb.csv.gz": (gzip.compress(b"a" * 2**24) * 8, ["unpacks to more than"]),
    "bomb.xlsx": (zipped(2**27), ["unpacks to more than"]),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_file_is_named_with_the_place_and_the_remedy(name, write, refusal):
    content, words = REFUSED[name]
    message = refusal("inspect", write(content, name))
    assert all(word in message for word in [name, *words]), message


def test_the_remedies_work(write):
    assert counts(write(REFUSED["two_sheets.xlsx"][0]), sheet="two") == COUNTS
    assert counts(write(BODY), columns=["text", "annotator", "rating"]) == COUNTS


def test_inspect_loads_no_model_nor_pandas_and_works_in_an_ascii_locale(write):
    script = (
        "import sys; from dissensus.cli import main; assert main(sys.argv[1:]) == 0;"
        "assert not {'torch', 'pandas', 'sklearn'} & set(sys.modules)"
    )
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run(
        [sys.executable, "-c", script, "inspect", write(CLEAN)],
        env=locale,
        capture_output=True,
        check=True,
    )
    assert b"2 items, 4 ratings by 2 annotators" in done.stdout


EXPECTED = Path(__file__).parents[1] / "inputs/expected.json"
CASES = json.loads(EXPECTED.read_text("utf-8"))


def holds(found, expected):
    for key in expected.keys() - {"why", "flags", "questions"}:
        near = key == "alpha" and expected[key]
        assert found[key] == (pytest.approx(near, abs=1e-3) if near else expected[key]), key
    assert found.get("questions", {}).keys() == expected.get("questions", {}).keys()
    for question, each in expected.get("questions", {}).items():
        holds(found["questions"][question], each)


@pytest.mark.parametrize("name", CASES)
def test_each_sample_input_gives_its_expected_result(name, inspect, refusal):
    arguments = [EXPECTED.parent / name, *CASES[name].get("flags", [])]
    if "error" in CASES[name]:
        message = refusal("inspect", *arguments)
        assert all(word in message for word in CASES[name]["error"]), message
    else:
        holds(inspect(*arguments), CASES[name])
