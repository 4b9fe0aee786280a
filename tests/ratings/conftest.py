"""Every read in this folder's tests must give what golden/ holds: the items, and each message.

A stored model's split and hashes rest on these. After a change that is meant, write them again with
`UPDATE_GOLDEN=1 pytest tests/ratings`, and read the diff.
"""

import json
import os
import re

import pytest

from dissensus.annotators.summary import summarise
from dissensus.core.errors import InputError
from dissensus.core.items import fingerprint
from dissensus.ratings import datasets

UPDATE = bool(os.environ.get("UPDATE_GOLDEN"))


def described(ratings):
    items, log = ratings.items, ratings.log
    arrays = [items.counts, ratings.item, ratings.level, ratings.annotator.codes]
    arrays += [column.codes for column in ratings.attributes.values()]
    lists = [
        items.ids,
        items.fields,
        items.source_ids,
        items.groups,
        items.split,
        items.field_names,
    ]
    lists += [ratings.annotator.names, items.gold is not None and items.gold.tolist()]
    digest = fingerprint([ascii(lists), *(str(array.tolist()) for array in arrays)])
    alpha = summarise(ratings, None).alpha
    sizes = f"{len(items)} items, {len(ratings.item)} ratings, alpha {alpha and round(alpha, 4)}"
    dropped = [f"{count}: {reason}" for reason, count in sorted(log.dropped.items())]
    return " | ".join([digest, sizes, *log.decisions, *dropped, *log.warnings])


@pytest.fixture(scope="module")
def golden(request):
    path = request.path.parent / "golden" / f"{request.path.stem}.json"
    reads = json.loads(path.read_text("utf-8")) if path.exists() else {}
    yield reads
    if UPDATE and reads:
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(reads, indent=0, sort_keys=True) + "\n", "utf-8")


@pytest.fixture(autouse=True)
def as_golden(request, golden, monkeypatch, tmp_path):
    if request.node.get_closest_marker("slow") or request.node.get_closest_marker("hypothesis"):
        yield
        return
    read, reads = datasets.read_ratings, []

    def recorded(*arguments, **keywords):
        try:
            ratings = read(*arguments, **keywords)
        except InputError as error:
            reads.append(str(error))
            raise
        reads.append(described(ratings))
        return ratings

    monkeypatch.setattr(datasets, "read_ratings", recorded)
    yield
    reads = [re.sub(r"/\S*/", "", line.replace(f"{tmp_path}/", "")) for line in reads]
    name = request.node.name[:80] + fingerprint([request.node.name])[:4]
    if UPDATE and reads:
        golden[name] = reads
    assert reads == golden.get(name, [])
