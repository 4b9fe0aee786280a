"""A model's folder never costs the user a file, and never traps them in a damaged model."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dissensus

TESTS = Path(__file__).parents[1]
X = np.random.default_rng(0).normal(size=(300, 2))
VOTES = pd.DataFrame({"id": range(300), "rating": (X[:, 0] > 0).astype(int)})


@pytest.fixture(scope="module")
def two_versions(tmp_path_factory):
    out = tmp_path_factory.mktemp("versions")
    for items in (250, 300):
        dissensus.train(VOTES[:items], out, features=X, item="id", row="id", rating="rating")
    dissensus.versions(out, use=2)
    return out


@pytest.fixture
def out(two_versions, tmp_path):
    return shutil.copytree(two_versions, tmp_path / "model")


def ratings_of(folder):
    return dissensus.load(folder).record.ratings


@pytest.mark.parametrize("name", ["model.safetensors", "model.json", "evidence.safetensors"])
def test_a_damaged_version_is_not_put_in_use(out, name, refusal, cli):
    (out / "versions/1" / name).write_bytes(b"cut")
    assert "Version 1 is damaged" in refusal("models", out, "--use", 1)
    assert ratings_of(out) == 300
    cli("models", out, "--use", 3)  # `previous` was the last whole copy, and has become a version
    assert (ratings_of(out), ratings_of(out / "previous")) == (250, 300)


@pytest.mark.parametrize("number", [1, 2])
@pytest.mark.parametrize("damage", [lambda path: path.write_bytes(b"cut"), Path.unlink])
@pytest.mark.parametrize("name", ["model.safetensors", "model.json"])
def test_there_is_always_a_way_back_from_a_damaged_model_in_use(out, name, damage, number, cli):
    damage(out / "current" / name)
    cli("models", out, "--use", number)
    assert (ratings_of(out / "current"), ratings_of(out / "previous")) == (200 + 50 * number, 250)


def test_notes_an_edited_card_and_litter_in_the_model_in_use_are_kept(out, cli):
    mine = {"notes.txt": "Mine.", ".DS_Store": "Litter.", "README.md": "Our own card."}
    for name, text in mine.items():
        (out / "current" / name).write_text(text)
    assert "kept as README.kept1.md" in cli("models", out, "--use", 1).out
    names = ["notes.txt", ".DS_Store", "README.kept1.md"]
    assert [(out / "current" / name).read_text() for name in names] == list(mine.values())
    assert ratings_of(out) == 250


def test_saving_keeps_notes_and_refuses_an_edited_card(out, tmp_path):
    old, new = (dissensus.load(out / name) for name in ("previous", "current"))
    (folder := tmp_path / "saved").mkdir()
    (folder / "Thumbs.db").touch()
    old.save(folder)
    (folder / "notes.txt").write_text("Mine.")
    new.save(folder)
    assert ratings_of(folder) == 300 and (folder / "notes.txt").read_text() == "Mine."
    (folder / "README.md").write_text("Our own card.")
    with pytest.raises(dissensus.InputError, match=r"README\.md was edited"):
        old.save(folder)


def test_saving_replaces_no_folder_that_holds_other_models(out):
    model = dissensus.load(out)
    for folder in (out, out / "versions"):
        with pytest.raises(dissensus.InputError, match="no part of this model"):
            model.save(folder)


def test_a_card_with_no_manifest_is_not_taken_for_ours(tmp_path, refusal):
    folder = shutil.copytree(TESTS / "format3/onnx", tmp_path / "onnx")
    card = (folder / "README.md").read_bytes()
    assert "README.md was edited" in refusal("export", TESTS / "format4", "--onnx", folder)
    assert (folder / "README.md").read_bytes() == card


def test_the_folder_that_one_works_in_stays_that_folder(out, tmp_path, monkeypatch):
    (here := tmp_path / "here").mkdir()
    monkeypatch.chdir(here)
    for name in ("previous", "current"):
        dissensus.load(out / name).save(".")
    assert ratings_of(".") == 300 and os.stat(".").st_ino == here.stat().st_ino  # noqa: PTH116
