"""`--effort best` against the default: on real test items, and in time and memory.

Usage: python benchmarks/effort.py MIRROR quality|time [CACHE]
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd
from harness import timed

import dissensus

DATASETS = ("vader", "emobank", "sbic_dev", "convabuse", "hs_brexit", "md_agreement")
DATASETS += ("paraphrase", "armis")


def quality(mirror, cache):
    print("| Dataset | Chosen | Brier, default | Brier, `best` | Change | Also |")
    print("|---|---|--:|--:|--:|---|")
    for name in DATASETS:
        rated = dissensus.read(name, mirror=mirror)
        promise = {"max_error": 0.1} if name == "md_agreement" else {}
        models = [
            dissensus.fit(rated, effort=own, cache=cache, **promise) for own in ("quick", "best")
        ]
        before, after = (model.test["brier"] for model in models)
        also = []
        if metric := rated.dataset.official_metric:
            also.append(f"{metric} " + " → ".join(f"{own.test[metric]:.3f}" for own in models))
        if promise:
            also.append("review " + " → ".join(f"{own.record.review.share:.1%}" for own in models))
        print(
            f"| `{name}` | `{models[1].record.search.chosen}` | {before:.4f} | {after:.4f} "
            f"| {after / before - 1:+.1%} | {'; '.join(also)} |",
            flush=True,
        )


def time(mirror, folder):
    """The first week has 1,500 tweets, and the second 150 more."""
    items = dissensus.read("md_agreement", mirror=mirror).items.sample(1650, random_state=0)
    table = pd.DataFrame(items["counts"].tolist(), columns=["0", "1"]).assign(
        text=items["text"].tolist()
    )
    command = [
        sys.executable,
        "-m",
        "dissensus",
        "train",
        f"{folder}/week.csv",
        "--shape",
        "counts",
    ]
    print("| Work | Seconds | Peak GB |\n|---|--:|--:|")
    for work, rows, out, effort in (
        ("The default", 1500, "quick", "quick"),
        ("`--effort best`", 1500, "best", "best"),
        ("Its second week", 1650, "best", "quick"),
    ):
        table[:rows].to_csv(f"{folder}/week.csv", index=False)
        cost = timed(*command, "--out", f"{folder}/{out}", "--effort", effort)
        print(f"| {work} | {cost.seconds:.0f} | {cost.peak_mb / 1024:.1f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        part = {"quality": quality, "time": time}[sys.argv[2]]
        part(Path(sys.argv[1]).resolve(), [*sys.argv[3:], scratch][0])
