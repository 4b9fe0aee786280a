"""Time and peak memory from a ratings file to the items table, on synthetic ratings.

Usage: python benchmarks/reading.py [RATINGS...]
The baseline is the usual pandas recipe, which checks nothing. Each runs in a process of its own.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

RATINGS_PER_ITEM = 5
READ = 'import dissensus; dissensus.read("r.csv")'
INSPECT = 'import dissensus; print(dissensus.read("r.csv"))'
OURS = """
from pathlib import Path
import dissensus.workflow.script
from dissensus.reading.settings import Reading
from dissensus.workflow.stages.read import read
from dissensus.workflow.stages.split import split
tables = {"ratings": Path("ratings.parquet"), "inputs": Path("inputs.parquet")}
sources = {"files": [Path("r.csv")], "texts": None, "media": [], "sides": []}
read(dataset="d", reading=Reading(), kind="text", **sources, **tables)
split(dataset="d", seed=0, shares=[3, 1, 1], out=Path("items.parquet"), **tables)
"""
PANDAS = """
import pandas as pd
rows = pd.read_csv("r.csv").drop_duplicates(["item_id", "annotator"])
rows[["item_id", "annotator", "rating"]].to_parquet("ratings.parquet")
rows.groupby(["text", "rating"]).size().unstack(fill_value=0).to_parquet("items.parquet")
"""


def write(path, ratings):
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        file.write("item_id,text,annotator,rating\n")
        for item in range(ratings // RATINGS_PER_ITEM):
            text = f"Comment {item} is synthetic and about as long as what people write in a reply."
            for annotator, level in enumerate(rng.integers(1, 6, RATINGS_PER_ITEM)):
                file.write(f"{item},{text},w{(item + annotator * 997) % 5000},{level}\n")


def measure(script, folder):
    """Seconds and peak gigabytes (Linux reports kilobytes)."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-c", script], cwd=folder, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"The benchmark's process failed with status {status}.")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


def main(sizes):
    print("| Ratings | Work | Seconds | Peak GB | Time ÷ pandas | Memory ÷ pandas |")
    print("|--:|---|--:|--:|--:|--:|")
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder, "r.csv"), size)
            their_seconds, their_peak = measure(PANDAS, folder)
            for work, script in {
                "Read": READ,
                "`inspect`": INSPECT,
                "Read, split and store": OURS,
            }.items():
                seconds, peak = measure(script, folder)
                print(
                    f"| {size:,} | {work} | {seconds:.1f} | {peak:.2f} "
                    f"| {seconds / their_seconds:.1f} | {peak / their_peak:.1f} |",
                    flush=True,
                )


def questions(ratings=1_000_000):
    """One file's ratings as one question, and as ten."""
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, "r.csv"), ratings)
        header, *lines = path.read_text().splitlines()
        rows = (f"{line},q{row // RATINGS_PER_ITEM % 10}\n" for row, line in enumerate(lines))
        path.write_text(f"{header},aspect\n{''.join(rows)}")
        one, ten = (
            measure(s, folder)[0]
            for s in (READ, READ.replace('csv"', 'csv", question_by="aspect"'))
        )
    print(f"{ratings:,} ratings of ten questions take {ten / one:.1f} times as long as of one.")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [500_000, 5_000_000])
    questions()
