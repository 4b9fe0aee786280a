"""Reading by columns: Arrow's parse against Python's, and the misreads that a rule must catch."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dissensus
from dissensus import InputError
from dissensus.config.dataset import Reading
from dissensus.ratings.formats import arrow, delimited
from dissensus.ratings.formats.columns import Cells, distinct_rows
from dissensus.ratings.formats.opening import open_table

CELL = st.text('ab é,"\n\r', max_size=4)


def rows_of(path, large_from):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "LARGE_BYTES", large_from)
        try:
            return list(open_table(path, Reading(separator=",")).block.rows())
        except InputError as error:
            return str(error)


@settings(max_examples=300)
@given(st.lists(st.tuples(CELL, CELL), max_size=5), st.booleans(), st.sampled_from(["\n", "\r\n"]))
def test_arrow_gives_pythons_cells_and_lines_or_stands_aside(
    tmp_path_factory, rows, is_quoted, end
):
    body = io.StringIO()
    if is_quoted:
        csv.writer(body, lineterminator="\r\n").writerows(rows)
    else:
        body.write(end.join(map(",".join, rows)))
    path = tmp_path_factory.getbasetemp() / "parsed.csv"
    path.write_bytes(f"A title{end}{end}text,rating{end}x,1{end}y,2{end}{body.getvalue()}".encode())
    assert rows_of(path, large_from=0) == rows_of(path, large_from=10**9)


def test_an_error_names_its_line_past_quoted_line_breaks_and_blank_rows(write, monkeypatch):
    parsed, read_csv = [], arrow.read_csv
    monkeypatch.setattr(delimited, "LARGE_BYTES", 0)
    monkeypatch.setattr(
        arrow, "read_csv", lambda *a, **k: parsed.append(read_csv(*a, **k)) or parsed[-1]
    )
    path = write('text,rating\n"two\nlines",1\n\n,\nplain,2\n"a ""quote""",7\n')
    with pytest.raises(InputError, match='line 7: the rating "7"'):
        dissensus.read(path, scale="1..3")
    assert parsed[0] is not None


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("xy")), min_size=1))
def test_distinct_rows_are_numbered_as_pandas_numbers_them(rows):
    number, first_rows = distinct_rows([Cells.of(column) for column in zip(*rows, strict=True)])
    assert number.tolist() == pd.Series(rows).factorize()[0].tolist()
    assert first_rows.tolist() == np.flatnonzero(~pd.Series(rows).duplicated()).tolist()


RNG = np.random.default_rng(0)
LONG = pd.DataFrame(
    {
        "text": np.repeat([f"sentence number {n}" for n in range(20)], 4),
        "annotator": ["ann", "bo", "cy", "di"] * 20,
        "rating": RNG.integers(1, 4, 20).repeat(4) + RNG.integers(0, 2, 80),
    }
)


def counts(source, **keys):
    items = dissensus.read(source, **keys).items
    return dict(zip(items["text"], map(list, items["counts"]), strict=True))


def test_a_column_of_counts_says_how_many_ratings_a_row_is():
    assert counts(LONG.value_counts(["text", "rating"]).reset_index()) == counts(LONG)
    assert counts(LONG.drop(columns="annotator").assign(n=4)) == counts(LONG)  # the item's total


def test_the_margins_of_a_table_of_counts_are_no_item_and_no_level():
    table = pd.crosstab(LONG["text"], LONG["rating"], margins=True)
    assert counts(table, shape="counts") == counts(LONG)


@pytest.mark.parametrize("stray", [-99, -1, 850])
def test_bins_do_not_hide_a_code_for_no_answer_or_a_slip(stray):
    scores = LONG.assign(rating=[stray, *np.random.default_rng(1).uniform(5, 95, 79).round(1)])
    with pytest.raises(InputError, match=f'row 0: the rating "{stray}.0" is far'):
        dissensus.read(scores, bins=5)
    assert dissensus.read(scores, bins=5, missing=stray).summary["ratings"] == 79


def test_codes_that_are_one_number_stay_apart_or_are_refused():
    both = pd.concat([LONG.assign(part="1.1"), LONG.assign(part="1.10")])
    questions = dissensus.read(both, question_by="part").questions
    assert {name: rated.summary["ratings"] for name, rated in questions.items()} == {
        "1.1": 80,
        "1.10": 80,
    }
    with pytest.raises(InputError, match="are one number"):
        dissensus.read(LONG.assign(rating=["1.1", "1.10"] * 40), nominal=True)


def test_a_folder_may_hold_a_file_for_each_annotator(tmp_path):
    for name, own in LONG.groupby("annotator"):
        own.drop(columns="annotator").to_csv(tmp_path / f"{name}.csv", index=False)
    assert dissensus.read(tmp_path).summary == dissensus.read(LONG).summary


def test_a_matrix_needs_no_text_and_no_id():
    wide = LONG.pivot(index="text", columns="annotator", values="rating").reset_index(drop=True)
    alpha = dissensus.read(LONG, nominal=True).summary["alpha"]
    words = wide.replace(dict(enumerate(["calm", "glad", "sad", "cross"], 1)))
    for table in (wide, words, words.rename_axis("id")):
        assert dissensus.read(table, shape="wide", nominal=True).summary["alpha"] == alpha


def test_in_a_sparse_matrix_the_code_for_no_answer_gets_the_blame():
    rng = np.random.default_rng(2)
    matrix = pd.DataFrame(np.where(rng.random((30, 8)) < 0.7, -99, rng.integers(1, 6, (30, 8))))
    with pytest.raises(InputError, match='the rating "-99"'):
        dissensus.read(matrix.add_prefix("rater_").rename_axis("id"))
