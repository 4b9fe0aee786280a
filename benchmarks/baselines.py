"""The two linear baselines against scikit-learn's, on synthetic features of an encoder's size.

Each side runs in a new process with one thread, as a job does, with torch already imported.
"""

import os
import subprocess
import sys

SETUP = """
import time
import numpy as np
from dissensus.training.parsing import parse_model
from dissensus.core.items import Items
from dissensus.core.scale import Scale
from dissensus.training.fitting import fit_run

rng, n = np.random.default_rng(0), {items}
x = rng.normal(size=(n, 32)) @ rng.normal(size=(32, 384)) + 4 * rng.normal(size=(n, 384))
x = (x / np.linalg.norm(x, axis=1, keepdims=True)).astype("f4")
y = np.clip(2 + 8 * x[:, :8].sum(1) + rng.normal(size=n), 0, 4).round().astype(int)
sides = np.array(["train", "train", "train", "validation", "test"])[np.arange(n) % 5]
train, names = sides == "train", list(map(str, range(n)))
items = Items(Scale(tuple(range(5))), [], names, [], [], names, [], np.eye(5, dtype=int)[y])
start = time.process_time()
{work}
print(time.process_time() - start)
"""
OURS = "m = parse_model('{name}'); fit_run(items, [x], sides, m.conditions[0], m, 0)"
THEIRS = (
    "from sklearn.linear_model import {name} as M; M().fit(x[train], y[train]).predict(x[~train])"
)


def seconds(items, work):
    command = [sys.executable, "-W", "ignore", "-c", SETUP.format(items=items, work=work)]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
    return min(float(subprocess.check_output(command, env=one_thread)) for _ in range(3))


if __name__ == "__main__":
    print("| Model | Items | scikit-learn | dissensus | Speed-up |\n|---|--:|--:|--:|--:|")
    for ours, theirs in (("regression", "Ridge"), ("logistic", "LogisticRegression")):
        for items in (7_500, 100_000):
            a = seconds(items, THEIRS.format(name=theirs))
            b = seconds(items, OURS.format(name=ours))
            print(f"| `{ours}` | {items:,} | {a:.2f} s | {b:.2f} s | {a / b:.1f}× |", flush=True)
