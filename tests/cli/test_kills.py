"""Each command that writes a folder is killed at every change of a file, one after another.

Afterwards the old or the new content is whole, the user's files are there, and the rerun works.
"""

import os
import shutil
import sys
import threading
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dissensus
from dissensus.api import train
from dissensus.cli import main
from dissensus.core import folder_swap
from dissensus.model import onnx_export
from dissensus.model.model_folders import export_from_study
from dissensus.model.several_questions import Predictors
from dissensus.render import folders

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*fork")]
TESTS = Path(__file__).parents[1]
EXAMPLE = TESTS.parent / "docs/example"
CHANGES = {"os.rename", "os.link", "os.remove", "os.mkdir", "os.rmdir", "shutil.copyfile"}
KILLED = 9
X = np.random.default_rng(0).normal(size=(150, 2))


def is_killed(work, at):
    """Do the work in a fork that dies, with no cleaning up, before its change number `at`."""
    if pid := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        assert status in (0, KILLED)
        return status == KILLED
    changes = count()

    def die_at_the_change(event, arguments):
        is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if event == "os.mkdir" and Path(arguments[0]).exists():
            return
        if (is_write or event in CHANGES) and next(changes) == at:
            os._exit(KILLED)

    sys.addaudithook(die_at_the_change)
    try:
        work()
        os._exit(0)
    finally:
        os._exit(1)


def kill_everywhere(old, work, content, notes="notes.txt"):
    """Kill `work` on a copy of the folder `old` at each change. `content` reads such a folder."""
    (old / notes).write_text("Mine.")
    (old / notes).with_name(".DS_Store").write_text("Litter.")
    out = shutil.copytree(old, old.with_name("out"))
    work(out)
    before, after, seen = content(old), content(out), set()
    assert before != after
    for at in count():
        shutil.rmtree(out)
        shutil.copytree(old, out)
        if not is_killed(lambda: work(out), at):
            break
        assert content(out) in (before, after), at
        seen.add(content(out) == after)
        assert (out / notes).read_text() == "Mine."
        work(out)
        assert content(out) == after and (out / notes).read_text() == "Mine."
        hidden = {path.suffix for path in out.parent.rglob(".*")}
        assert not hidden & {".part", ".pending"} and not list(out.rglob("*.kept*")), at
    assert seen == {False, True}


@pytest.fixture(params=["exchanged", "in place"])
def any_file_system(request, monkeypatch):
    """A network file system cannot exchange two folders."""
    if request.param == "in place":
        monkeypatch.setattr(folder_swap, "_changed_in_a_twin", lambda *_: False)


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def predictions_of(folder):
    return dissensus.load(folder).predict(X[:3]).filter(like="p_1").to_numpy().tolist()


def rated(flipped=0, **columns):
    votes = pd.DataFrame({"id": range(150), "rating": (X[:, flipped] > 0).astype(int), **columns})
    keys = {"question": ["rating", *columns]} if columns else {"rating": "rating"}
    return dissensus.read(votes, item="id", features=X, **keys)


@pytest.fixture(scope="module")
def two_models():
    return [dissensus.fit(rated(column), seeds=1) for column in (0, 1)]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux exchanges two folders")
@pytest.mark.parametrize("command", ["audit", "score", "estimate"])
def test_tables_and_pages(command, tmp_path, monkeypatch):
    ratings, judged = dissensus.read(EXAMPLE / "judged_ratings.csv"), EXAMPLE / "judged.csv"
    if command == "audit":
        cases = TESTS / "cases"
        results = [
            dissensus.audit(dissensus.read(cases / "mentions.csv", by_annotator="site")),
            dissensus.audit(dissensus.read(cases / "one_duplicate_text.csv")),
        ]
    else:
        job = getattr(dissensus, command)
        results = [
            job(ratings, judged, answer="judge_a", by="system"),
            job(ratings, judged, answer="judge_b"),
        ]
    results[0].save(tmp_path / "old")
    new = getattr(results[1], "result", results[1])
    files = new.files([new])
    monkeypatch.setattr(type(new), "files", lambda *_: files)  # drawing the page is slow
    kill_everywhere(tmp_path / "old", new.save, files_of)


def test_tables_that_are_written_in_place_are_whole_once_the_next_write_starts(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(folder_swap, "_changed_in_a_twin", lambda *_: False)
    folders.write_files(tmp_path / "old", {"a.csv": b"old", "b.csv": b"old", "gone.csv": b"old"})
    new = {"a.csv": b"new", "b.csv": b"new", "gone.csv": None}

    def finished(folder):
        copy = shutil.copytree(folder, tmp_path / "copy")
        folders.finish_writing(copy)
        files = files_of(copy)
        shutil.rmtree(copy)
        return files

    kill_everywhere(tmp_path / "old", lambda out: folders.write_files(out, new), finished)


@pytest.mark.thorough
def test_saving_a_model(two_models, tmp_path, any_file_system):
    two_models[0].save(tmp_path / "old")
    kill_everywhere(tmp_path / "old", two_models[1].save, predictions_of)


@pytest.mark.thorough
def test_saving_the_models_of_two_questions(tmp_path, any_file_system):
    old, new = (dissensus.fit(rated(k, other=(X[:, k] < 0).astype(int)), seeds=1) for k in (0, 1))
    assert isinstance(old, Predictors)
    old.save(tmp_path / "old")
    kill_everywhere(tmp_path / "old", new.save, predictions_of)


@pytest.mark.thorough
def test_a_studys_export(two_models, tmp_path, any_file_system):
    export_from_study(tmp_path / "old/results/models/mine", two_models[0].stored)

    def export(out):
        export_from_study(out / "results/models/mine", two_models[1].stored)

    kill_everywhere(tmp_path / "old", export, predictions_of, "results/models/mine/notes.txt")


@pytest.mark.thorough
def test_exporting_to_onnx(tmp_path, monkeypatch, any_file_system):
    model = dissensus.load(TESTS / "format4")
    converted = onnx_export.as_onnx(model.stored)
    monkeypatch.setattr(onnx_export, "as_onnx", lambda _: converted)  # converting is slow
    old = shutil.copytree(TESTS / "format4/onnx", tmp_path / "old")

    def graph_of(folder):
        return dissensus.load(folder).stored.weights

    kill_everywhere(old, lambda out: dissensus.export(model, out), graph_of)


@pytest.fixture
def trained(two_models, tmp_path, monkeypatch):
    """A function that trains a given model into a folder, with no objection to it."""
    votes = pd.DataFrame({"id": range(150), "rating": (X[:, 0] > 0).astype(int)})
    compare = train.compare_models
    monkeypatch.setattr(train, "compare_models", lambda new, _, given: compare(new, None, given))

    def trained(out, number):
        monkeypatch.setattr(train, "fit", lambda *_, **__: two_models[number])
        dissensus.train(votes, out, features=X, item="id", rating="rating")

    return trained


@pytest.mark.thorough
def test_train(trained, tmp_path, any_file_system):
    trained(tmp_path / "old", 0)
    kill_everywhere(
        tmp_path / "old", lambda out: trained(out, 1), predictions_of, "current/notes.txt"
    )


@pytest.mark.thorough
def test_going_back_to_a_version(trained, tmp_path, any_file_system):
    for number in (0, 1):
        trained(tmp_path / "old", number)

    def go_back(out):
        assert main(["models", str(out), "--use", "1"]) == 0

    kill_everywhere(tmp_path / "old", go_back, predictions_of, "current/notes.txt")


def test_a_model_that_is_read_while_it_is_swapped_is_the_old_or_the_new(
    trained, tmp_path, any_file_system, monkeypatch
):
    for number in (0, 1):
        trained(tmp_path, number)
    either = [predictions_of(tmp_path / f"versions/{number}") for number in (1, 2)]
    read_bytes, swapped = Path.read_bytes, threading.Event()

    def swap_within_the_reading(path):
        if path.name == "model.safetensors" and not swapped.is_set():
            swapped.set()
            dissensus.versions(tmp_path, use=1)
        return read_bytes(path)

    monkeypatch.setattr(Path, "read_bytes", swap_within_the_reading)
    assert predictions_of(tmp_path) == either[0] and swapped.is_set()
