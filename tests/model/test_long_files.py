"""`predict` on a file of many chunks: its formats, its memory, and going on after a kill."""

import numpy as np
import pandas as pd
import pytest
import synthetic

import dissensus
from dissensus.model.files import FilePrediction
from dissensus.reading.formats.blocks import Body

RATED = pd.DataFrame(synthetic.ratings(480), columns=["text", "annotator", "rating"])
POSTS = pd.DataFrame(
    {"id": range(3500), "text": RATED["text"].sample(3500, replace=True, random_state=0).to_numpy()}
)
POSTS.loc[7, "text"] = ""


@pytest.fixture(scope="module")
def model(encoder):
    return dissensus.fit(dissensus.read(RATED, positive_from=4), encoder=encoder, max_error=0.15)


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_each_format_is_streamed_and_gives_the_calls_answers(model, tmp_path, monkeypatch, kind):
    path = tmp_path / f"posts.{kind}"
    {
        "csv": lambda: POSTS.to_csv(path, index=False),
        "jsonl": lambda: POSTS.to_json(path, orient="records", lines=True),
        "parquet": lambda: POSTS.to_parquet(path),
    }[kind]()
    sizes, read = [], Body.read
    monkeypatch.setattr(Body, "read", lambda body: sizes.append(len(block := read(body))) or block)
    result = dissensus.predict(model, path, out=tmp_path / "out.parquet")
    assert result.rows == 3500 and max(sizes) <= 1000

    found, expected = pd.read_parquet(tmp_path / "out.parquet"), model.predict(POSTS["text"])
    assert found["id"].tolist() == POSTS["id"].astype(int if kind == "parquet" else str).tolist()
    assert found["review_reason"].tolist() == expected["review_reason"].tolist()
    assert found["decision"].astype("boolean").equals(expected["decision"])
    np.testing.assert_allclose(found["p_5"], expected["p_5"], atol=1e-5)


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
@pytest.mark.parametrize("change", [None, "option", "file"])
def test_after_a_kill_it_goes_on_unless_something_has_changed(
    model, tmp_path, monkeypatch, name, change
):
    POSTS.to_csv(path := tmp_path / "posts.csv", index=False)
    out, starts, predict = tmp_path / name, [], FilePrediction.predict

    def dying_once(work, rows):
        starts.extend(int(cells[0]) for _, cells in rows[:1])
        if rows and len(starts) == 3:
            raise KeyboardInterrupt
        return predict(work, rows)

    monkeypatch.setattr(FilePrediction, "predict", dying_once)
    with pytest.raises(KeyboardInterrupt):
        dissensus.predict(model, path, out=out)
    assert not out.exists()
    if change == "file":
        path.write_text(path.read_text().replace("\n0,", "\n0,vile "))
    options = {"spot_check": 0.5} if change == "option" else {}
    result = dissensus.predict(model, path, out=out, **options)
    assert starts[3:] == ([0, 1000] if change else []) + [2000, 3000]

    calm = dissensus.predict(model, path, out=tmp_path / f"calm.{name}", **options)
    assert out.read_bytes() == (tmp_path / f"calm.{name}").read_bytes()
    assert (result.review, result.warnings) == (calm.review, calm.warnings)
    assert not list(tmp_path.glob(".*"))


def test_a_bad_row_deep_in_a_file_is_named_before_any_work(model, tmp_path):
    (path := tmp_path / "posts.csv").write_text(POSTS.to_csv(index=False) + "3500,one,too many\n")
    with pytest.raises(dissensus.InputError, match="line 3502 has 3 cells"):
        dissensus.predict(model, path, out=tmp_path / "out.csv")
    assert list(tmp_path.iterdir()) == [path]
