"""Studies in a scratch folder, synthetic data for them, and a stopwatch for whole commands."""

import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from operator import matmul
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import yaml

from dissensus.core import locations
from dissensus.stats.scored import log_softmax

_NOUNS = """air bag bed bird boat book box bus car cat city coat cup day desk dog door egg farm film
fish game hat hill home horse key king lake map milk moon park pen rain road room sea ship shoe shop
song star sun tea town tree wall wind wine"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float  # of the largest process


# A process starts with its parent's peak memory, so a small one stands between.
_METER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\\n{usage.ru_utime + usage.ru_stime} {usage.ru_maxrss}")
sys.exit(status != 0)
"""


def timed(*command):
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-S", "-c", _METER, *command],
            stdout=log,
            stderr=log,
            cwd=locations.ROOT,
        )
        seconds = time.perf_counter() - start
        log.seek(0)
        printed = log.read()
    if done.returncode:
        sys.exit(printed[-3000:])
    cpu_seconds, peak = map(float, printed.split()[-2:])
    return Cost(seconds, cpu_seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))


def share_of_peak(operations, seconds, precision="float32"):
    """Against one large matrix product on every core, by torch or NumPy, whichever is faster."""
    import torch

    x = torch.randn(2048, 2048, dtype=getattr(torch, precision))
    kinds = [x, x.numpy()] if precision == "float32" else [x]
    least = min(min(timeit.repeat(partial(matmul, own, own), number=1, repeat=20)) for own in kinds)
    peak = 2 * len(x) ** 3 / least
    return f"{operations / seconds / peak:.0%} of {peak / 1e9:.0f} GFLOP/s in {precision}"


def encoder_operations(model, texts):
    """The additions and multiplications that a BERT's weights need for these texts, unpadded."""
    from transformers import AutoConfig, AutoTokenizer

    sizes, tokenizer = AutoConfig.from_pretrained(model), AutoTokenizer.from_pretrained(model)
    tokens = sum(map(len, tokenizer(list(texts), truncation=True)["input_ids"]))
    layer = sizes.hidden_size * (4 * sizes.hidden_size + 2 * sizes.intermediate_size)
    return 2 * tokens * sizes.num_hidden_layers * layer


def plain(*arguments):
    return timed(sys.executable, Path(__file__).with_name("plain.py"), *map(str, arguments))


class Study:
    def __init__(self, folder, **config):
        self.folder, self.results, self.config = folder, folder / "results", config
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "study.yaml").write_text(yaml.safe_dump(config))

    def make(self, *targets, options=()):
        """Targets are paths under results/, or rules."""
        names = [f"results/{target}" if "." in target else target for target in targets]
        place = ["-d", self.folder, "--configfile", self.folder / "study.yaml"]
        return timed(sys.executable, "-m", "snakemake", *names, "-c", "all", *place, *options)


def rated(hidden, rng, annotators=5):
    """Lists of ratings from 0 to 4, from a value near 0 for each item and its annotators' noise."""
    noisy = 2 + hidden[:, None] + rng.normal(0, 0.8, (len(hidden), annotators))
    return [str(row) for row in np.clip(noisy.round(), 0, 4).astype(int).tolist()]


def synthetic_features(folder, name, items, width):
    """Unit vectors, as from a sentence encoder, with a smooth signal that explains about half."""
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(items, 32))
    x = latent @ rng.normal(size=(32, width)) + 4 * rng.normal(size=(items, width))
    signal = np.tanh(latent @ rng.normal(size=(32, 8)) / 4).sum(1)
    hidden = 0.8 * signal / signal.std() + rng.normal(0, 0.6, items)
    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / f"{name}.npy", (x / np.linalg.norm(x, axis=1, keepdims=True)).astype("f4"))
    table = pd.DataFrame({"id": range(items), "ratings": rated(hidden, rng)})
    return _entry(folder, name, table) | {"item": "id", "features": str(folder / f"{name}.npy")}


def synthetic_texts(folder, name, items):
    """Short distinct texts, in which the first word sets the rating."""
    rng = np.random.default_rng(0)
    moods = ["awful", "poor", "plain", "good", "superb"]
    things = _NOUNS.split()
    things = things + [f"{a}s" for a in things] + [f"big {a}" for a in things]
    mood, first, second = np.unravel_index(rng.permutation(5 * 150**2)[:items], (5, 150, 150))
    texts = [
        f"{moods[m]} {things[a]} {things[b]}" for m, a, b in zip(mood, first, second, strict=True)
    ]
    folder.mkdir(parents=True, exist_ok=True)
    table = pd.DataFrame({"text": texts, "ratings": rated(0.6 * (mood - 2), rng)})
    return _entry(folder, name, table)


def _entry(folder, name, table):
    table.to_csv(path := folder / f"{name}.csv", index=False)
    return {"name": name, "path": str(path), "rating": "ratings", "scale": list(range(5))}


def jittered(logits, binary, rng):
    """Logits like those of another run, for timing what follows training."""
    log_q = log_softmax(logits + rng.normal(0, 0.2, logits.shape))
    sides = np.stack([np.logaddexp.reduce(half, 1) for half in (log_q[:, :2], log_q[:, 2:])], 1)
    return (sides if binary else log_q).astype("f4")
