"""The default batch size and learning rate against batch 32 at 1e-3, on validation items.

Usage: python benchmarks/batch_size.py RESULTS_FOLDER DATASET/ENCODER...
The items and embeddings must be there already. Test items are never looked at.
"""

import sys
import time
from pathlib import Path

import numpy as np

from dissensus import labels, losses, models, parquet, split, training
from dissensus.metrics import METRICS, Scored, log_softmax
from dissensus.settings import Model

SEEDS = range(5)
PLAIN = Model(name="plain", batch_size=32, learning_rate=1e-3)
DEFAULT = Model(name="default")


def trial(items, features, model, seed):
    sides = np.array(split.of_run(items, seed, resplit=True, dataset="benchmark"))
    targets = labels.distribution(items.counts)
    start = time.process_time()
    done = training.train(features, targets, sides, loss=losses.cum_ce, model=model, seed=seed)
    seconds = time.process_time() - start
    held = sides == "validation"
    log_q = log_softmax(models.predict_logits(done.network, features[held]))
    return METRICS["kl"](Scored(items.counts[held], log_q, None)), seconds, done.batch_size


def main(results, *pairs):
    print("| Data | Items | Batch | Validation KL, batch 32 | KL, default | Speed-up |")
    print("|---|--:|--:|--:|--:|--:|")
    for pair in pairs:
        items = parquet.read_items(Path(results, "items", f"{pair.split('/')[0]}.parquet"))
        features = np.load(Path(results, "embeddings", f"{pair}.npy"))
        plain, default = (
            np.mean([trial(items, features, model, seed) for seed in SEEDS], axis=0)
            for model in (PLAIN, DEFAULT)
        )
        print(
            f"| {pair} | {len(items):,} | {default[2]:.0f} | {plain[0]:.3f} | {default[0]:.3f} "
            f"| {plain[1] / default[1]:.1f}× |",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
