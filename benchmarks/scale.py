"""Encoding and predicting at scale. Run it on an idle machine.

Usage: python benchmarks/scale.py MIRROR [speed] [memory] [shards] [millions]
All but `speed` are on synthetic texts, and the last uses the tests' tiny encoder.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Study, encoder_operations, rated, share_of_peak, timed

import dissensus
from dissensus.core.locations import ROOT
from dissensus.training.encoders.devices import fast_bfloat16
from dissensus.training.settings import ENCODERS

sys.path.append(str(ROOT / "tests"))
import synthetic

WORDS = np.array([*synthetic.THINGS, *synthetic.PLACES])


def posts(count, seed=0):
    """Distinct texts of eight words, in which the first sets the rating."""
    rng = np.random.default_rng(seed)
    mood = rng.integers(5, size=count)
    texts = pd.Series(np.array([*synthetic.MOODS])[mood], dtype="str")
    for digit in np.unravel_index(rng.choice(20**7, count, False), (20,) * 7):
        texts += " " + pd.Series(WORDS, dtype="str").take(digit).to_numpy()
    return texts, mood


def dataset(folder, count):
    texts, mood = posts(count)
    folder.mkdir(parents=True, exist_ok=True)
    ratings = rated(0.6 * (mood - 2), np.random.default_rng(0))
    pd.DataFrame({"text": texts, "ratings": ratings}).to_csv(
        path := folder / "ratings.csv", index=False
    )
    return {"name": "posts", "path": str(path), "rating": "ratings", "scale": list(range(5))}


def speed(folder, mirror):
    """10,000 real posts, once each model is loaded."""
    from sentence_transformers import SentenceTransformer

    items = dissensus.read("md_agreement", mirror=mirror).items[:10_000]
    items[["text"]].to_csv(file := folder / "posts.csv", index=False)
    ratings = dissensus.read(
        pd.DataFrame({"text": items["text"][:300], "rating": np.arange(300) % 2})
    )
    models = {
        "torch, as by default": dissensus.fit(ratings),
        "torch, in float32": dissensus.fit(
            ratings, encoder={"name": "sbert", "precision": "float32"}
        ),
    }
    dissensus.export(models["torch, as by default"], folder / "onnx")
    models["the ONNX folder"] = dissensus.load(folder / "onnx")
    plain = SentenceTransformer(ENCODERS["sbert"].model, revision=ENCODERS["sbert"].revision)
    start = time.perf_counter()
    plain.encode(items["text"].tolist())
    baseline = time.perf_counter() - start
    work = encoder_operations(ENCODERS["sbert"].model, items["text"])
    print(f"| `encode` with its defaults | {baseline:.1f} s | | {share_of_peak(work, baseline)} |")
    for name, model in models.items():
        model.predict(["A first text."])
        start = time.perf_counter()
        dissensus.predict(model, file, out=folder / "out.csv", force=True)
        seconds = time.perf_counter() - start
        is_halved = "default" in name and fast_bfloat16("cpu")
        share = share_of_peak(work, seconds, "bfloat16" if is_halved else "float32")
        print(f"| `predict` with {name} | {seconds:.1f} s | {baseline / seconds:.2f}× | {share} |")


def memory(folder, mirror):
    table = pd.DataFrame(synthetic.ratings(), columns=["text", "annotator", "rating"])
    dissensus.fit(dissensus.read(table), encoder=synthetic.tiny_encoder(folder / "tiny")).save(
        folder / "m"
    )
    for rows in (40_000, 400_000):
        pd.DataFrame({"text": posts(rows)[0], "more": "x" * 950}).to_csv(
            folder / "posts.csv", index=False
        )
        files = folder / "m", folder / "posts.csv", "--out", folder / f"{rows}.parquet"
        cost = timed(sys.executable, "-m", "dissensus", "predict", *files)
        print(f"| {rows:,} rows of a kilobyte | {cost.seconds:.0f} s | {cost.peak_mb:,.0f} MB |")


def shards(folder, mirror):
    entry = dataset(folder, 200_000)
    for name, size in (("one job", 10**6), ("shards", None)):
        study = Study(folder / name.replace(" ", "_"), datasets=[entry], shard_size=size)
        study.make("encoders/posts/sbert.json")
        cost = study.make("embeddings")
        jobs = len(list(study.folder.glob("logs/embed/posts/sbert/*.log")))
        print(f"| 200,000 texts, {name} | {jobs} jobs | {cost.seconds:.0f} s |", flush=True)


def millions(folder, mirror):
    encoder = {"name": "tiny", "model": str(synthetic.tiny_encoder(folder / "tiny"))}
    for items in (100_000, 1_000_000):
        entry = dataset(home := folder / str(items), items)
        with (home / "posts.csv").open("w") as file:
            for part in range(10):
                posts(items, part)[0].to_csv(file, index=False, header=not part and ["text"])
        study = Study(
            home,
            datasets=[entry | {"predict": {"posts": str(home / "posts.csv")}}],
            encoders=[encoder],
            models=[{"name": "mlp", "hidden": [64], "max_epochs": 3}],
            conditions=["likert_soft/cum_ce"],
            seeds=1,
        )
        for stage, target in {
            "read and split": "items/posts.parquet",
            "encode": "embeddings",
            "train": "runs",
            "tables": "tables/significance.csv",
            "export": "models/posts/.written",
            "predict ten times as many": "predictions",
        }.items():
            cost = study.make(target, options=["--set-threads", "embed=1", "predict=1"])
            print(
                f"| {items:,} | {stage} | {cost.seconds:.0f} s | {cost.peak_mb:,.0f} MB |",
                flush=True,
            )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, memory, shards, millions)}
    for chosen in sys.argv[2:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[chosen](Path(scratch), Path(sys.argv[1]).resolve())
