"""Gold labels, spans, images and ready features, as users bring them."""

import io
import shutil

import numpy as np
import pytest
import synthetic
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from dissensus.core.errors import InputError
from dissensus.reading.assemble.subjects import span_fields
from dissensus.reading.datasets import DatasetFiles
from dissensus.reading.formats.archives import open_archive
from dissensus.reading.formats.matrices import Features
from dissensus.reading.formats.table import clean_text
from dissensus.training import parsing


def read(path, **keys):
    paths = {k: str(v) if k in ("images", "features") else v for k, v in keys.items()}
    given_path = {k: str(v) for k, v in path.items()} if isinstance(path, dict) else str(path)
    return (
        DatasetFiles(parsing.parse_dataset({"name": "mine", "path": given_path, **paths}))
        .read()
        .items
    )


def by_id(items, values):
    return dict(zip(items.ids, values, strict=True))


def test_gold_stands_beside_ratings_or_alone_and_is_never_taken_for_a_rating(write, inspect):
    path = write("id,text,label,truth\na,one,1,2\na,one,2,2.0\nb,two,,3\nc,three,1,\nd,four,,\n")
    items = read(path, gold="truth")
    assert by_id(items, items.gold.tolist()) == {"a": 1, "b": 2, "c": -1}
    assert by_id(items, items.counts.tolist()) == {"a": [1, 1, 0], "b": [0, 0, 0], "c": [1, 0, 0]}
    found = inspect(path, "--gold", "truth")
    assert found["gold"] == {"items": 2, "alone": 1, "majority_accuracy": 0.5}
    assert found["ratings_per_item"]["min"] == 1


@pytest.mark.parametrize("train", ["text,rating\na,1\na,2\n", "text,rater_1,rater_2\na,1,2\n"])
def test_one_file_of_a_split_may_have_gold_alone_and_another_none(train, write):
    rated = write(
        train.replace("\n", ",gold\n", 1).replace("2\n", "2,1\n").replace("a,1\n", "a,1,1\n"),
        "train.csv",
    )
    files = {"train": rated, "validation": write("text,gold\nb,2\n", "dev.csv")}
    items = read(files | {"test": write(train.replace("\na", "\nc"), "test.csv")}, gold="gold")
    found = {items.text(row): (items.counts[row].sum(), items.gold[row]) for row in range(3)}
    assert found == {"a": (2, 0), "b": (0, 1), "c": (2, -1)}


def test_a_gold_label_off_the_scale_is_an_error_with_its_line(write, refusal):
    path = write("text,rating,gold\na,1,1\nb,2,9\n")
    message = refusal("inspect", path, "--gold", "gold", "--scale", "1,2")
    assert 'line 3: the gold label "9" is not on the scale' in message


def test_spans_of_one_text_are_items_of_one_group(write):
    rows = "text,from,to,tag\na cat,0,1,D\na cat,2,5,N\na cat,2.0,5,D\nthe dog,4,7,N\n"
    items = read(write(rows), text="text", span=["from", "to"], nominal=True)
    found = {items.text(row): items.counts[row].tolist() for row in range(len(items))}
    assert found == {"[a] cat": [1, 0], "a [cat]": [1, 1], "the [dog]": [0, 1]}
    assert items.kind == "span" and len(set(items.groups)) == 2


@given(
    *[st.text(st.sampled_from([*"ab \xa0", "\r\n", "e\u0301"]).map(lambda s: s[-1]))] * 2,
    st.sampled_from(["x", "e\u0301 y", " z "]),
)
def test_offsets_follow_the_span_when_its_text_is_cleaned(before, after, span):
    typed = f"\r\n {before} {span} {after}"
    start = len(before) + 4
    text, first, last = span_fields("", typed, str(start), str(start + len(span)))
    assert text[int(first) : int(last)] == clean_text(span)


@pytest.mark.parametrize("span", ["3,9", "-1,2", "2,2", "x,3", "1,2"])
def test_a_span_outside_its_text_names_the_item(span, write, refusal):
    path = write(f"id,text,start,end,rating\nm1,a cat,0,1,1\nm2,a dog,{span},2\n")
    message = refusal("inspect", path, "--text", "text", "--span", "start,end", "--item", "id")
    assert 'line 3: the span of the item "m2"' in message


@pytest.fixture
def photos(tmp_path):
    for name, shade in (("cats/1.png", 10), ("dogs/1.png", 100), ("dogs/rex.jpg", 200)):
        synthetic.image(tmp_path / "photos" / name, shade)
    return tmp_path / "photos"


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
def test_images_come_from_a_folder_or_an_archive_by_any_unambiguous_name(packing, photos, write):
    store = shutil.make_archive(photos, packing, photos.parent, "photos") if packing else photos
    items = read(write("image,rating\ncats\\1.png,1\n./cats/1.png,2\nrex.jpg,2\n"), images=store)
    shades = [round(np.mean(decoded(photos.parent / store, name)), -1) for (name,) in items.fields]
    assert dict(zip(shades, items.counts.tolist(), strict=True)) == {10: [1, 1], 200: [0, 1]}


@pytest.mark.parametrize("name", ["gone.png", "1.png"])
def test_a_missing_or_ambiguous_image_is_named_with_its_line(name, photos, write, refusal):
    path = write(f"photo,rating\nrex.jpg,1\n{name},2\n", "photos/ratings.csv")
    assert f'line 3: the image "{name}" is not in' in refusal("inspect", path, "--image", "photo")


def test_cifars_binary_records_are_planes_of_red_green_and_blue(write):
    second = bytes([7]) + bytes([1] * 1024 + [2] * 1024 + [3] * 1023 + [9])
    image = decoded(write(bytes(3073) + second, "batch.bin"), "1")
    assert (image.getpixel((0, 0)), image.getpixel((31, 31))) == ((1, 2, 3), (1, 2, 9))


@pytest.fixture
def matrix(tmp_path):
    def save(values, name="x.npy"):
        np.save(tmp_path / name, np.array(values))
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("ids", "rows"), [("bca", [0, 1, 2]), ("201", [2, 0, 1]), ("312", [2, 0, 1])]
)
def test_features_follow_numbered_items_or_else_their_order(ids, rows, write, matrix):
    path = write("id,rating\n" + "".join(f"{name},{k}\n" for k in (1, 2) for name in ids))
    items = read(path, features=matrix(np.eye(3)))
    assert [by_id(items, items.fields)[name] for name in ids] == [(str(row),) for row in rows]


def test_features_of_the_wrong_length_or_a_row_beyond_them_are_refused(write, matrix, refusal):
    path, short = write("id,n,rating\na,0,1\na,0,2\nb,1,1\nc,2,2\n"), matrix(np.eye(2))
    flags = ["--rating", "rating", "--item", "id", "--features", short]
    assert "x.npy has 2 rows, and" in refusal("inspect", path, *flags)
    assert 'line 5: the row "2" of the item "c"' in refusal("inspect", path, *flags, "--row", "n")


def test_files_of_features_run_on_and_are_checked(matrix, write):
    first, second = matrix([[1, 2]]), matrix([[3, 4], [np.nan, 6]], "y.npy")
    both = Features([first, second])
    assert both.take(np.array([1, 0]), "ab").tolist() == [[3, 4], [1, 2]]
    with pytest.raises(InputError, match=r"y\.npy, row 1, of the item b, holds NaN"):
        both.take(np.array([0, 2]), "ab")
    for bad, words in {
        matrix([[1, 2, 3]], "wide.npy"): "length 3",
        matrix([1, 2], "flat.npy"): "shape",
        matrix([[{}]], "pickled.npy"): "of numbers",
        write(first.read_bytes()[:-4], "short.npy"): "cut off",
    }.items():
        with pytest.raises(InputError, match=words):
            Features([first, bad])


def test_mace_without_annotators_is_refused_before_any_job(write, refusal, tmp_path):
    rows = [(text, level) for text, _, level in synthetic.ratings(50)]
    path = synthetic.save(tmp_path / "r.csv", rows, ["text", "rating"])
    study = write(
        {"datasets": [{"name": "d", "path": str(path)}], "conditions": ["mace/ce"]}, "s.yaml"
    )
    assert "d: the label mace needs" in refusal("run", study, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def decoded(place, name):
    return Image.open(io.BytesIO(open_archive(place, "image").read(name)))


def test_equal_images_under_two_names_stay_on_one_side(tmp_path):
    names = [f"{copy}{k}.png" for k in range(20) for copy in "ab"]
    for name in names:
        synthetic.image(tmp_path / name, 100, seed=int(name[1:-4]))
    rows = [(name, "w", 1 + row % 3) for row, name in enumerate(names)]
    path = synthetic.save(tmp_path / "r.csv", rows, ["photo", "annotator", "rating"])
    dataset = parsing.parse_dataset({"name": "mine", "path": str(path), "image": "photo"})
    items = DatasetFiles(dataset).read().items
    groups = {fields[0]: group for fields, group in zip(items.fields, items.groups, strict=True)}
    assert len(set(groups.values())) == 20
    assert all(groups[f"a{k}.png"] == groups[f"b{k}.png"] for k in range(20))
