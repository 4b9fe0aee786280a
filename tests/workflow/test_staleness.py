"""Edits to the code and the data, and what each reruns. Each case is a moved study, and one that
edits the code is run by a freshly installed copy of the product."""

import json
import shutil

import numpy as np
import pytest
import synthetic
from studies import Study, checkout, edit

pytestmark = pytest.mark.slow

USER_LOSS = """
def gap(logits, target):
    return logits.softmax(1) - target


def squares(logits, target):
    return gap(logits, target).square().sum(1)  # for each item
"""
BINARY, CRAMER, OWN = ALL = ["binary_hard/bce", "likert_soft/cramer", "likert_soft/mine:squares"]
FIGURE = "figures/mine/tiny/temperature.svg"
TARGETS = [f"results/{name}" for name in ("report.html", "tables/metrics.csv", FIGURE)]


@pytest.fixture(scope="module")
def finished(tmp_path_factory, encoder):
    folder = tmp_path_factory.mktemp("staleness")
    synthetic.save(folder / "r.csv", synthetic.ratings(100))
    (folder / "r.csv").write_text((folder / "r.csv").read_text())  # with plain line ends
    (folder / "mine.py").write_text(USER_LOSS)
    shutil.copytree(encoder, folder / "tiny")
    study = Study(
        folder,
        datasets=[{"name": "mine", "path": "r.csv"}],
        encoders=[{"name": "tiny", "model": "tiny"}],
        models=[{"name": "small", "hidden": [8], "max_epochs": 3}],
        conditions=ALL,
        seeds=1,
    )
    study.rewritten(*TARGETS)
    return study


@pytest.fixture
def moved(finished, tmp_path):
    return Study(shutil.copytree(finished.folder, tmp_path / "study"))


@pytest.fixture
def study(moved, tmp_path):
    return Study(moved.folder, checkout(tmp_path / "code"))


def change(study, name, old, new):
    places = (study.folder, study.root / "src/dissensus", study.root)
    edit(next(place / name for place in places if (place / name).exists()), old, new)


def trainings(stale):
    return sorted("/".join(n.split("/")[4:6]) for n in stale if n.endswith("predictions.parquet"))


def records(study):
    """They hold each training's seconds, and a file that is written again has a new inode."""
    return {
        "/".join(path.parts[-4:-2]): (path.read_bytes(), path.stat().st_ino)
        for path in study.results.glob("runs/**/run.json")
    }


def test_snakemake_plans_what_the_digests_say(study):
    """tests/workflow/test_digests.py has the whole table of edits."""
    change(
        study,
        "core/losses.py",
        "_cdf_gap(logits, target).square()",
        "_cdf_gap(logits, target).pow(4)",
    )
    change(study, "mine.py", "softmax(1) - target", "softmax(1) + target")
    stale = study.stale(*TARGETS)
    assert trainings(stale) == [CRAMER, OWN]
    assert {"analyse_metrics", "export", "report"} <= set(stale.values())
    assert not {"read", "embed"} & set(stale.values())


def test_an_edited_template_reruns_only_the_job_that_fills_it_in(study):
    change(study, "model/model_card.md", "## Limits", "## Its limits")
    assert set(study.stale(*TARGETS).values()) == {"export", "report"}


def test_comments_messages_dates_a_reinstall_a_move_and_unused_code_make_nothing_stale(study):
    change(study, "core/losses.py", '"""Cross-entropy."""', '"""The usual."""  # a comment')
    change(study, "workflow/scripts/stage.py", "if __name__", "# a comment\nif __name__")
    change(study, "core/losses.py", "target).abs()", "target).abs().sqrt()")  # emd
    change(study, "training/linear.py", '"maxiter": 500', '"maxiter": 900')
    change(study, "mine.py", "# for each item", "# one value an item")
    change(study, "training/encoders/pretrained.py", "It is gated: accept", "It is locked: accept")
    for name in ("r.csv", "mine.py", "tiny/model.safetensors"):
        (study.folder / name).touch()
    assert study.rewritten(*TARGETS) == set()


def test_ratings_changed_at_the_same_size_and_date_rerun_all_that_follows(moved):
    before = moved.table("metrics"), records(moved)
    rows = (moved.folder / "r.csv").read_text().splitlines()[1:200]
    old = "\n".join(rows)
    change(moved, "r.csv", old, "\n".join(row[:-1] + "3" for row in rows))
    kept = {
        name for name in moved.files() if name.startswith(("cache/", "encoders/", "embeddings/"))
    }
    assert set(moved.files()) - kept <= moved.rewritten(*TARGETS)
    assert not moved.table("metrics").equals(before[0])
    assert all(records(moved)[name][0] != before[1][name][0] for name in ALL)


def embedding(study):
    return json.loads((study.results / "embeddings/mine/tiny.json").read_text())


def assert_is_read_again_and_nothing_is_encoded_or_trained(study):
    before = {name: content for name, (content, _) in records(study).items()}
    assert "ratings/mine.parquet" in (rewritten := study.rewritten("runs"))
    assert "embeddings/mine/tiny.json" not in rewritten or embedding(study)["encoded"] == 0
    assert {name: content for name, (content, _) in records(study).items()} == before


@pytest.mark.thorough
def test_an_edit_to_the_reader_that_changes_no_rating_encodes_and_trains_nothing(study):
    change(study, "reading/reader.py", "items.kind = kind", "items.kind = str(kind)")
    assert_is_read_again_and_nothing_is_encoded_or_trained(study)


def test_the_loss_of_snakemakes_records_encodes_and_trains_nothing(moved):
    shutil.rmtree(moved.folder / ".snakemake")
    assert_is_read_again_and_nothing_is_encoded_or_trained(moved)


@pytest.mark.thorough
def test_an_edit_to_the_encoder_is_not_answered_from_the_cache_of_vectors(study):
    before = np.load(path := study.results / "embeddings/mine/tiny.npy")
    change(
        study,
        "training/encoders/text.py",
        'as_array(outputs["sentence_embedding"])',
        'as_array(-outputs["sentence_embedding"])',
    )
    study.rewritten("results/embeddings/mine/tiny.npy")
    np.testing.assert_allclose(np.load(path), -before, atol=1e-6)


@pytest.mark.thorough
def test_a_damaged_run_is_not_restored(moved):
    (weights,) = moved.results.glob(f"runs/**/{CRAMER}/seed0/model.safetensors")
    moved.rewritten("runs", "--forcerun", "split")
    linked, whole = records(moved), weights.read_bytes()
    weights.write_bytes(whole[:-4] + bytes(4))  # and so the cache's link to it
    moved.rewritten("runs", "--forcerun", "split")
    assert weights.read_bytes() != whole[:-4] + bytes(4)
    assert [name for name in ALL if records(moved)[name] != linked[name]] == [CRAMER]
