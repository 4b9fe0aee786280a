"""No encoding is guessed: a file is read as it was written, or refused at its first bad line."""

import gzip
from pathlib import Path

import pytest

import dissensus

FILES = Path(__file__).parents[1] / "cases/files"


def texts(path, **keys):
    return set(dissensus.read(path, **keys).items["text"])


@pytest.mark.parametrize(
    ("name", "encoding", "text"),
    [
        ("italian_1252", "cp1252", "Non è vero, però va bene così. 0"),
        ("polish_1250", "cp1250", "Nie zgadzam się z tobą. 0"),
        ("russian_koi8", "koi8-r", "Спасибо большое за помощь 0"),
    ],
)
def test_a_code_page_is_refused_until_it_is_named(name, encoding, text, refusal):
    message = refusal("inspect", FILES / f"{name}.csv")
    assert all(words in message for words in ("line 2:", '"CSV UTF-8"', "--encoding", "cp1252"))
    assert text in texts(FILES / f"{name}.csv", encoding=encoding)


@pytest.mark.parametrize("name", ["utf8_one_bad_byte", "utf8_english_one_bad_byte"])
def test_one_stray_byte_is_named_by_its_line(name, refusal):
    lines = (FILES / f"{name}.csv").read_bytes().decode(errors="replace").split("\n")
    bad = next(number for number, line in enumerate(lines, 1) if "\ufffd" in line)
    assert f"line {bad}:" in refusal("inspect", FILES / f"{name}.csv")


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_bad_line_is_found_deep_in_a_file(line_end, pack, write, refusal):
    lines = ["text,rating", *(f"plain words {n},1" for n in range(100_000)), "très bien,2"]
    assert "line 100002:" in refusal("inspect", write(pack(line_end.join(lines).encode("cp1252"))))


@pytest.mark.parametrize("marked", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_byte_order_mark_goes_before_the_flag(marked, write):
    path = write("text,rating\nmała,1\nmała,2\n".encode(marked))
    assert texts(path) == texts(path, encoding="cp1252") == {"mała"}


def test_utf_16_with_no_mark_is_refused_until_its_order_is_named(write, refusal):
    path = write("text,rating\nplain,1\nplain,2\n".encode("utf-16-le"))
    assert "line 1:" in refusal("inspect", path)
    assert "--encoding utf-16-le" in refusal("inspect", path, "--encoding", "utf-16")
    assert texts(path, encoding="utf-16-le") == {"plain"}


def test_one_flag_for_several_files_garbles_none(write, refusal):
    rows = "text,rating\ntrès bien,1\ntrès bien,2\n"
    old, new = write(rows.encode("cp1252"), "old.csv"), write(rows, "new.csv")
    assert "new.csv is UTF-8" in refusal("inspect", old, new, "--encoding", "cp1252")
    plain = write("text,rating\nplain,1\n", "plain.csv")
    assert texts([old, plain], encoding="cp1252") == {"très bien", "plain"}
