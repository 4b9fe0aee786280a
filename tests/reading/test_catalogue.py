"""Each catalogue entry, on a synthetic file in its publisher's format served from loopback."""

import io
import json
import shutil
import socket

import numpy as np
import pandas as pd
import pytest
import yaml
from publishers import host, sbic, served_by, sha256, tgz, toxic

from dissensus.core import locations
from dissensus.core.errors import InputError
from dissensus.reading.catalogue import download
from dissensus.reading.datasets import DatasetFiles
from dissensus.reading.reader import read_ratings
from dissensus.reading.settings import Download
from dissensus.training import parsing


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    with host() as served:
        yield served


def lewidi(entry, side):
    return json.dumps(
        {"1": {"annotation task": "t", "soft_label": {}, "split": side, **entry}}
    ).encode()


def convabuse(side, annotations):
    turns = {"prev_agent": "_", "prev_user": "hi", "agent": "Hello", "user": f"{side} turn"}
    return lewidi(
        {"text": json.dumps(turns), "annotations": annotations, "annotators": "Ann1,Ann2"}, side
    )


def paraphrase(side, first, second):
    text = {"Question1": f"{side}?", "Question2": "Why?"}
    return lewidi(
        {"text": text, "annotations": {"A": first, "B": second}, "annotators": "A,B"}, side
    )


def yes_no(stem):
    entry = {"annotations": "0,1,1", "annotators": "Ann1,Ann2,Ann3"}
    sides = ("train", "dev", "test")
    files = {f"{stem}_{side}.json": lewidi({"text": side, **entry}, side) for side in sides}
    return files, {side: [1, 2] for side in sides}


def npy(values):
    np.save(file := io.BytesIO(), np.array(values))
    return file.getvalue()


def one(level, times, levels):
    return [times * (k == level) for k in range(levels)]


SBIC = {
    "SBIC.v2.trn.csv": sbic("a", [(1, "0.0"), (2, "0.0"), (3, "0.5")]),
    "SBIC.v2.dev.csv": sbic("b", [(1, "1.0"), (1, "1.0"), (2, "0.5"), (3, "1.0"), (4, "")]),
    "SBIC.v2.tst.csv": sbic("c", [(1, "1.0"), (2, "0.0")]),
}
HATE = {
    "comment_id": [1, 1, 1, 1, 2],
    "annotator_id": [7, 8, 9, 10, 7],
    "sentiment": [4.0] * 5,
    "hatespeech": [0.0, 2.0, 2.0, 1.0, 0.0],
    "text": ["NA"] * 4 + ["rated once"],
}
POST = '{}, "so"\nthere'.format
CASES = {
    "armis": yes_no("ArMIS"),
    "hs_brexit": yes_no("HS-Brexit"),
    "md_agreement": yes_no("MD-Agreement"),
    "gimpel_pos": (
        {
            "gimpel_crowdsourced-tf.tsv": (
                b'000000\t@USER\tNOUN,NOUN,NOUN\tNOUN\r\n\r\n000001\t"\t,.,.\t.\r\n\r\n\r\n\r\n'
                b"000002\tgo\tVERB,,\tVERB\r\n\r\n"
            ),
            "lowlands.test.tsv": b"in\tADP\nit\tPRON\n\nno\tDET\n",
        },
        {
            '[@USER] "': one(0, 3, 12),
            '@USER ["]': one(10, 2, 12),
            "[go]": one(1, 1, 12),
            **{text: [0] * 12 for text in ("[in] it", "in [it]", "[no]")},
        },
    ),
    "labelme": (
        {
            "answers.txt": b"-1 3 3\n7 -1 -1\n",
            "labels_train.txt": b"3\n6\n",
            "labels_valid.txt": b"1\n",
            "labels_test.txt": b"4\n",
            "LabelMe_VGG_avg_test.npy": npy([[7.0, 8]]),
            "LabelMe_VGG_avg_train.npy": npy([[1.0, 2], [3, 4]]),
            "LabelMe_VGG_avg_valid.npy": npy([[5.0, 6]]),
        },
        {"0": one(3, 2, 8), "1": one(7, 1, 8), "2": [0] * 8, "3": [0] * 8},
    ),
    "cifar10h": (
        {
            "cifar10h-counts.npy": npy([one(3, 50, 10), one(9, 48, 10)]),
            "cifar10_test_set_original_labels.npy": npy([3, 8]),
            "test_batch.bin": bytes(2 * 3073),
        },
        {"0": one(3, 50, 10), "1": one(9, 48, 10)},
    ),
    "pdis": (
        {
            "pdis.csv": (
                b"document,markable,context,start,end,player,status,gold,split\n"
                b"d,m1,A cat sat.,0,5,p1,DN,DN,train\nd,m1,A cat sat.,0,5,p2,DO,DN,train\n"
            )
        },
        {"[A cat] sat.": [1, 1]},
    ),
    "vader": (
        {
            "vader_lexicon.txt": (
                b"true\t0.5\t1.2\t[-4, 4, 1]\r\n=)\t2\t0\t[2, 2]\r\n"
                b'"(\t0\t0\t[0]\r\ntrue\t1\t0\t[1]'
            )
        },
        {
            "true": [1, 0, 0, 0, 0, 2, 0, 0, 1],
            "=)": [0] * 6 + [2, 0, 0],
            '"(': [0] * 4 + [1] + [0] * 4,
        },
    ),
    "offensive": (SBIC, {POST("a"): [2, 1, 0], POST("b"): [0, 1, 2]}),
    "sbic_dev": (SBIC, {POST("b"): [0, 1, 2]}),
    "hate_speech": (
        {"measuring-hate-speech.parquet": pd.DataFrame(HATE).to_parquet()},
        {"NA": [1, 1, 2]},
    ),
    "toxic": (
        {"toxicity_ratings.json": toxic("five", [0, 0, 1, 4, 4]) + toxic("two", [0, 1])},
        {"five": [2, 1, 0, 0, 2]},
    ),
    "aggression": (
        {
            "aggression_annotated_comments.tsv": (
                b"rev_id\tcomment\tyear\tlogged_in\tns\tsample\tsplit\n"
                b"37675\t`oneNEWLINE_TOKENtwoTAB_TOKEN`\t2002\tTrue\tarticle\trandom\ttrain\n"
                b"44816\tNEWLINE_TOKENthanks\t2002\tFalse\tuser\tblocked\tdev\n"
            ),
            "aggression_annotations.tsv": (
                b"rev_id\tworker_id\taggression\taggression_score\n"
                b"37675\t1362\t1.0\t-3.0\n37675\t2408\t1.0\t-1.0\n44816\t1362\t0.0\t3.0\n"
            ),
        },
        {"`one\ntwo\t`": [0, 0, 0, 0, 1, 0, 1], "thanks": [1, 0, 0, 0, 0, 0, 0]},
    ),
    "emobank": (
        {
            "individual_reader_ratings.csv": (
                b"id,V,A,D\na_1,1,1,1\na_1,1,2,1\na_1,4,3,3\nb_2,5,1,1\n"
            ),
            "raw.csv": b'"id","text"\n"a_1","None"\n"b_2","Say ""hi"", then."\n',
        },
        {"None": [1, 0, 0, 1, 0], 'Say "hi", then.': [0, 0, 0, 0, 1]},
    ),
    "convabuse": (
        {
            "ConvAbuse_train.json": convabuse("train", "1,0"),
            "ConvAbuse_dev.json": convabuse("dev", "-3,-1"),
            "ConvAbuse_test.json": convabuse("test", "1,1"),
        },
        {"train turn": [1, 1, 0, 0, 0], "dev turn": [0, 0, 1, 0, 1], "test turn": [2, 0, 0, 0, 0]},
    ),
    "paraphrase": (
        {
            f"Paraphrase_{side}.json": paraphrase(side, "-5", "5")
            for side in ("train", "dev", "test")
        },
        {f"{side}?\nWhy?": [1] + [0] * 9 + [1] for side in ("train", "dev", "test")},
    ),
}
GOLD = {"gimpel_pos": [0, 10, 1, 6, 4, 5], "labelme": [3, 6, 1, 4], "cifar10h": [3, 8], "pdis": [0]}


@pytest.mark.parametrize("name", locations.names(locations.CATALOGUE))
def test_each_entry_reads_its_publishers_format(name, server):
    files, expected = CASES[name]
    moved = served_by(server, name, files)
    items = DatasetFiles(parsing.parse_dataset({"name": name, "sources": moved})).read().items
    names = [items.text(row) or items.fields[row][0] for row in range(len(items))]
    assert dict(zip(names, items.counts.tolist(), strict=True)) == expected
    shared_task = name in ("convabuse", "paraphrase", "armis", "hs_brexit", "md_agreement")
    assert items.own_split == (shared_task or name in GOLD.keys() - {"cifar10h"})
    gold = None if items.gold is None else dict(zip(names, items.gold.tolist(), strict=True))
    assert (gold and [gold[text] for text in expected]) == GOLD.get(name)
    assert len(server.requests) == len({source["url"] for source in moved.values()})


@pytest.mark.parametrize(
    ("name", "ratings", "agreement"),
    [
        ("gimpel_pos", 236_380, 0.725),
        ("labelme", 2547, 0.721),
        ("cifar10h", 511_000, 0.92),
        ("armis", 2829, 0.77),
    ],
)
def test_the_real_files_have_the_papers_observed_agreement(
    name, ratings, agreement, shared, inspect
):
    found = inspect(name, "--mirror", shared / "data")
    assert found["ratings"] == ratings
    assert found["observed_agreement"] == pytest.approx(agreement, abs=0.005)


def test_the_tags_that_gimpel_filled_in_by_rule_have_no_annotator(write):
    files = [write(content, name) for name, content in CASES["gimpel_pos"][0].items()]
    dataset = parsing.parse_dataset("gimpel_pos")
    found = read_ratings(files, dataset.reading, sides=dataset.file_sides, kind="span")
    assert (found.annotator.codes < 0).tolist() == [True] * 3 + [False] * 3


def test_every_download_has_a_checksum():
    for name in locations.names(locations.CATALOGUE):
        for source in parsing.parse_dataset(name).sources.values():
            assert source.request or len(source.sha256 or source.archive_sha256) == 64


@pytest.fixture
def fetch(tmp_path):
    def fetch(local=None, **source):
        target = tmp_path / "raw" / "f.csv"
        try:
            download.fetch(
                "mine", Download(**source), target, local=local, cache=tmp_path / "cache"
            )
        except InputError as error:
            assert not list(tmp_path.glob("raw/*"))
            return str(error)
        return target.read_bytes()

    return fetch


BODY = b"text,rating\n" * 500


@pytest.mark.parametrize("checksum", [sha256(BODY), None])
def test_a_cut_off_download_is_tried_again_and_never_passes(server, fetch, checksum):
    server.files["f"], server.cut_off = BODY, 4
    assert "could not download" in fetch(url=f"{server.url}/f", sha256=checksum)
    assert fetch(url=f"{server.url}/f", sha256=checksum) == BODY
    assert len(server.requests) == 5


@pytest.mark.parametrize("ranges", [True, False])
def test_a_cut_download_goes_on_from_where_it_stopped_if_the_host_can(ranges, server, fetch):
    large = np.random.default_rng(0).bytes(2**20)
    server.files["f"], server.cut_off, server.ranges = large, 1, ranges
    assert fetch(url=f"{server.url}/f", sha256=sha256(large)) == large
    assert [headers["Range"] for headers in server.requests] == [None, f"bytes={2**19}-"]


@pytest.mark.parametrize("status", [202, 200])
def test_an_empty_reply_is_no_changed_file(status, server, fetch):
    server.files["f"], server.status = BODY, status
    message = fetch(url=f"{server.url}/f", sha256=sha256(BODY))
    assert "the host sent" in message and "data/mine/f.csv" in message and "sha256" not in message


def test_the_hubs_endpoint_and_token_serve_its_files_and_no_others(server, fetch, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("HF_TOKEN", "made-up")
    server.files["datasets/f"] = BODY
    for address in ("https://huggingface.co", server.url):
        assert fetch(url=f"{address}/datasets/f") == BODY
    assert [headers["Authorization"] for headers in server.requests] == ["Bearer made-up", None]


def test_a_wrong_download_gives_both_checksums_and_an_override_that_works(server, fetch):
    server.files["f"] = b"<html>Sign in</html>"
    message = fetch(url=f"{server.url}/f", sha256=sha256(BODY))
    assert sha256(BODY) in message
    override = yaml.safe_load(message.splitlines()[-1])[0]["sources"]["f.csv"]
    assert fetch(url=f"{server.url}/f", **override) == server.files["f"]


def test_with_no_network_the_error_says_which_file_to_put_where(server, fetch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        message = fetch(url=f"http://127.0.0.1:{closed.getsockname()[1]}/f", archive="all.tgz")
    assert "data/mine/all.tgz" in message and "mirror: data" in message


def test_a_dataset_on_request_says_where_to_ask_and_where_to_put_it(refusal):
    message = refusal("inspect", "toxic")
    assert "data.esrg.stanford.edu" in message and "toxic/toxicity_ratings.json" in message


def test_a_mirrors_file_or_archive_is_used_and_checked(write, fetch, tmp_path):
    source = {"archive": "all.tgz", "sha256": sha256(BODY)}
    for name, content in (("all.tgz", tgz({"inner/f.csv": BODY})), ("f.csv", BODY)):
        path = write(content, f"mirror/mine/{name}")
        assert (
            download.mirrored(str(tmp_path / "mirror"), "mine", "f.csv", Download(**source)) == path
        )
        assert fetch(path, **source) == BODY
        download.check_intact(fetched := tmp_path / "raw" / "f.csv")
        fetched.write_bytes(BODY[:-1])
        with pytest.raises(InputError, match="damaged"):
            download.check_intact(fetched)
        shutil.rmtree(fetched.parent)
    assert "cut off" in fetch(write(BODY[:-1], "mirror/mine/f.csv"), **source)


def test_unpacking_follows_no_link_and_writes_to_no_path_of_the_archives(write, fetch, tmp_path):
    secret = write("secret", "secret.csv")
    linked = write(tgz({"f.csv": str(secret), "../escaped.csv": BODY}), "in/all.tgz")
    assert "holds no file f.csv" in fetch(linked, archive="all.tgz")
    assert not list(tmp_path.rglob("escaped.csv"))


@pytest.mark.parametrize(
    ("arguments", "items", "ratings"),
    [
        (["sbic_dev"], 3421, 10316),
        (["sbic_dev", "--repeats", "keep"], 4011, 15268),
        (["emobank"], 10386, 53055 - 5130),
        (["paraphrase"], 500, 2000),
    ],
)
def test_real_datasets_have_their_documented_sizes(shared, inspect, arguments, items, ratings):
    found = inspect(*arguments, "--mirror", shared / "data")
    assert (found["items"], found["ratings"]) == (items, ratings)


def test_vader_has_its_documented_counts(inspect):
    found = inspect("vader")
    assert (found["items"], found["positive"]) == (7506, [1, 2, 3, 4])
    assert found["level_counts"] == [2096, 6641, 13896, 13598, 9680, 10532, 11926, 5467, 1364]
