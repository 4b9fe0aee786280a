"""`make bench`: dissensus against benchmarks/plain.py, with quality beside time.

Our side counts Snakemake and every process's start-up. Run it on an idle machine.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import (
    Study,
    encoder_operations,
    jittered,
    plain,
    share_of_peak,
    synthetic_features,
    synthetic_texts,
)
from plain import CONDITIONS

from dissensus.core import locations, parquet
from dissensus.core.checking import read_yaml
from dissensus.core.labels import LABELS
from dissensus.core.runs import Run
from dissensus.training.encoders.devices import choose_device, fast_bfloat16
from dissensus.training.record import RunRecord
from dissensus.training.settings import ENCODERS

PAPER_ITEMS = {"offensive": 35_811, "hate_speech": 5_990, "toxic": 106_035, "aggression": 22_981}
PAPER_CONDITIONS = [*CONDITIONS, "likert_hard/cum_kl", "likert_soft/cum_kl"]
PAPER_WIDTHS = {"sbert": 384, "roberta": 768}


def say(work, ours, theirs, quality):
    ratio = f"{theirs.seconds / ours.seconds:.2f}×"
    print(f"| {work} | {theirs.seconds:.0f} s | {ours.seconds:.0f} s | {ratio} | {quality} |")


def run_folders(dataset, encoder, seeds, conditions=CONDITIONS):
    return [f"runs/{dataset}/{encoder}/mlp/{c}/seed{s}" for c in conditions for s in range(seeds)]


def _sbic_dev(folder, args):
    keys = {"conditions": CONDITIONS, "mirror": args.mirror, "seeds": args.seeds}
    return Study(folder.with_name("sbic_dev"), datasets=["sbic_dev"], encoders=["roberta"], **keys)


def embedding(folder, args):
    study = _sbic_dev(folder, args)
    study.make("items/sbic_dev.parquet", "encoders/sbic_dev/roberta.json")
    items, reference = study.results / "items/sbic_dev.parquet", study.folder / "plain.npy"
    theirs = plain("embed", items, ENCODERS["roberta"].model, reference)
    ours = study.make("embeddings/sbic_dev/roberta.npy")
    a, b = np.load(study.results / "embeddings/sbic_dev/roberta.npy"), np.load(reference)
    cosine = ((a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)).min()
    precision = "bfloat16" if fast_bfloat16(choose_device()) else "float32"
    work = encoder_operations(ENCODERS["roberta"].model, pd.read_parquet(items)["text"])
    share = share_of_peak(work, ours.seconds, precision)
    say("Embed `sbic_dev`, `roberta`", ours, theirs, f"least cosine {cosine:.6f}; {share}")


def sbic_dev(folder, args):
    _training(_sbic_dev(folder, args), "sbic_dev", "roberta", 1)


def _share_of_peak(study, runs, features, seconds):
    """The matrix products that these runs made, against one large product on every core."""
    sizes = [np.load(study.results / features, mmap_mode="r").shape[1] * 512, 512 * 256]
    records = [RunRecord.read(study.results / run / "run.json") for run in runs]
    # An epoch goes forwards over the training items and a third as many validation items, and
    # backwards to each layer's weights and to the second layer's input.
    per_item = 2 * ((2 + 1 / 3) * sum(sizes) + sizes[1])
    done = sum(per_item * record.items * len(record.train_loss) for record in records)
    return share_of_peak(done, seconds)


def _training(study, dataset, encoder, cut):
    seeds = study.config["seeds"]
    items, features = f"items/{dataset}.parquet", f"embeddings/{dataset}/{encoder}.npy"
    study.make(items, features)
    given = study.results / features
    theirs = plain("train", study.results / items, given, cut, seeds, study.folder / "plain.csv")
    runs = run_folders(dataset, encoder, seeds)
    ours = study.make(*(f"{run}/run.json" for run in runs))
    study.make("tables/runs.csv")
    found, wanted = (
        pd.read_csv(path).groupby(["metric", "label", "loss"])["value"].mean()
        for path in (study.results / "tables/runs.csv", study.folder / "plain.csv")
    )
    change = (found / wanted - 1).dropna()
    quality = "; ".join(
        f"`{metric}` {each.mean():+.1%} (worst {each.max():+.1%}, {'/'.join(each.idxmax()[1:])})"
        for metric, each in change.groupby("metric")
    )
    quality += f"; {_share_of_peak(study, runs, features, ours.seconds)}"
    say(f"Train {len(CONDITIONS) * seeds} runs, `{dataset}`", ours, theirs, quality)


def vader(folder, args):
    _training(Study(folder, conditions=CONDITIONS, seeds=args.seeds), "vader", "sbert", 5)


def large(folder, args):
    dataset = synthetic_features(folder, "synthetic_35000", 35_000, 384)
    _training(
        Study(folder, datasets=[dataset], conditions=CONDITIONS, seeds=args.seeds),
        dataset["name"],
        "features",
        2,
    )


def paper(folder, args):
    """Synthetic data of the paper's sizes. One run in 50 is trained, and stands for the rest."""
    datasets = [
        synthetic_features(folder, f"{name}_{encoder}", items, width)
        for name, items in PAPER_ITEMS.items()
        for encoder, width in PAPER_WIDTHS.items()
    ]
    names, rng = [dataset["name"] for dataset in datasets], np.random.default_rng(0)
    study = Study(folder, datasets=datasets, conditions=PAPER_CONDITIONS, seeds=10)
    study.make(
        *(f"items/{n}.parquet" for n in names), *(f"embeddings/{n}/features.npy" for n in names)
    )
    samples = [run_folders(name, "features", 1, ["likert_soft/cum_ce"])[0] for name in names]
    study.make(*(f"{run}/run.json" for run in samples))
    # The loops alone, with all cores busy: a real study takes longer than this.
    records = [RunRecord.read(study.results / run / "run.json") for run in samples]
    training = 10 * len(CONDITIONS) * sum(record.seconds for record in records) / os.cpu_count()
    for name, sample in zip(names, samples, strict=True):
        stored = parquet.read_predictions(study.results / sample / "predictions.parquet")
        for run in set(run_folders(name, "features", 10, PAPER_CONDITIONS)) - {sample}:
            *system, seed = run.split("/")[2:]
            copy = Run(*system, int(seed.removeprefix("seed")))
            guess = jittered(stored.logits, LABELS[copy.label].binary, rng)
            path = study.results / run / "predictions.parquet"
            parquet.write_predictions(path, stored._replace(run=copy, logits=guess))
            for other in ("run.json", "model.safetensors"):
                (study.results / run / other).write_bytes(
                    (study.results / sample / other).read_bytes()
                )
    tables = [f"tables/{name}.csv" for name in ("metrics", "temperature", "significance")]
    figures = [
        f"figures/{name}/features/{figure}.{kind}"
        for name in names
        for figure in ("temperature", "comparison", "disagreement")
        for kind in ("pdf", "png", "svg")
    ]
    core, rest = study.make(*tables, *figures), study.make("all")
    for work, cost in (("Tables, significance and figures", core), ("Analyses and report", rest)):
        share = f"{cost.seconds / training:.1%} of training, estimated at {training:,.0f} s"
        print(f"| {work}, paper's size | | {cost.seconds:.0f} s | | {share} |")
    print(f"| Rerun of it, nothing stale | | {study.make('all').seconds:.1f} s | | |")
    whole = Study(folder / "dry", **read_yaml(locations.STUDIES / "zhang_coltekin.yaml"))
    print(f"| Dry run of 560 runs | | {whole.make('all', options=['-n']).seconds:.1f} s | | |")


def growth(folder, args):
    print("\n| Items | Stage | CPU seconds | Peak MB |\n|--:|---|--:|--:|")
    for items in (10_000, 100_000):
        dataset = synthetic_texts(folder / str(items), "texts", items)
        study = Study(
            folder / str(items), datasets=[dataset], conditions=["likert_soft/cum_ce"], seeds=1
        )
        study.make("encoders/texts/sbert.json")
        for stage, target in {
            "read and split": "items/texts.parquet",
            "embed": "embeddings/texts/sbert.npy",
            "train": "runs/texts/sbert/mlp/likert_soft/cum_ce/seed0/run.json",
            "evaluate": "tables/significance.csv",
        }.items():
            cost = study.make(target, options=["--cores", "1"])
            print(f"| {items:,} | {stage} | {cost.cpu_seconds:.1f} | {cost.peak_mb:,.0f} |")


PARTS = {part.__name__: part for part in (embedding, sbic_dev, vader, large, paper, growth)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)} (default: all)")
    parser.add_argument(
        "--mirror", type=lambda path: str(Path(path).resolve()), help="for sbic_dev"
    )
    parser.add_argument("--seeds", type=int, default=5, help="of each timed condition")
    parser.add_argument("--keep", type=Path, help="a new folder to work in, and leave behind")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()}")
    beside = locations.ROOT.parent / "shared" / "data"
    args.mirror = args.mirror or (str(beside) if beside.is_dir() else None)
    print("| Work | Baseline | dissensus | Speed-up | Quality |\n|---|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.parts or PARTS:
            PARTS[name]((args.keep or Path(scratch)).resolve() / name, args)


if __name__ == "__main__":
    main()
