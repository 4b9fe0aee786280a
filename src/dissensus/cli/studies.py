"""From the flags of `run` to a checked study, and on to Snakemake."""

from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from dissensus.annotators.summary import summarise
from dissensus.annotators.summary_text import overview
from dissensus.cli.read_arguments import flag_keys
from dissensus.core.checking import read_yaml
from dissensus.core.errors import listing, quoted
from dissensus.model.readiness import check_ready, needs_multilingual
from dissensus.reading.catalogue.entries import as_keys
from dissensus.reading.datasets import DatasetFiles, config_file
from dissensus.reading.settings import INPUT_KINDS
from dissensus.render.folders import write_files
from dissensus.study.parsing import parse_study, with_questions
from dissensus.study.settings import Study
from dissensus.study.sources import check_study_folder, settings_of
from dissensus.study.user_paths import available, check_paths
from dissensus.training.encoders.language import NOT_ENGLISH
from dissensus.training.parsing import encoder_entry, encoder_keys, parse_dataset
from dissensus.workflow import runner

# With no config: the paper's model at every condition, the better one, and today's usual two.
_ORDERED = {
    "models": [
        "mlp",
        {"name": "tuned", "conditions": ["likert_soft/cum_ce"]},
        "regression",
        "logistic",
    ]
}
_NOMINAL = {
    "models": ["mlp", {"name": "tuned", "conditions": ["normalised/ce"]}, "logistic"],
    "conditions": ["majority/ce", "normalised/ce"],
}


def settings(args: Namespace, base: Path) -> dict[str, Any]:
    """The config that the arguments stand for."""
    flag = vars(args).get
    config = settings_of(args.files, flag_keys(args), args.mirror, base)
    if not config_file(args.files):
        (dataset,) = config["datasets"]
        config |= _NOMINAL if parse_dataset(dataset).nominal else _ORDERED
    lists = {
        "models": flag("model"),
        "encoders": args.encoder and list(map(encoder_entry, args.encoder)),
        "seeds": flag("seeds"),
    }
    given = {key: value for key, value in lists.items() if value is not None}
    config |= given | {"datasets": [_without(given, entry) for entry in config["datasets"]]}
    path = config_file(args.files)
    if not (args.encoder or (path and "encoders" in read_yaml(path))):
        config["datasets"] = list(map(_with_fitting_encoder, config["datasets"]))
    if args.device:
        config["device"] = args.device
    config |= {key: True for key in ("budget", "per_annotator") if flag(key)}
    if flag("precision") is not None or flag("recall") is not None:
        config |= {"precision": args.precision, "recall": args.recall}
    config |= {key: flag(key) for key in ("max_error", "confidence") if flag(key) is not None}
    return config | {"loss_folder": config["loss_folder"] or str(base)}


def _with_fitting_encoder(entry: str | dict[str, Any]) -> str | dict[str, Any]:
    """A dataset for which no encoder was named, with the multilingual one if its texts need it."""
    dataset = parse_dataset(entry)
    is_at_hand = dataset.sources or all(Path(name).exists() for name in dataset.paths)
    if dataset.encoders or not is_at_hand or not needs_multilingual(dataset):
        return entry
    print(f"{dataset.name}: {NOT_ENGLISH}")
    return as_keys(entry) | {"encoders": ["multilingual"]}


def _without(keys: Iterable[str], entry: str | dict[str, Any]) -> str | dict[str, Any]:
    """A dataset with these keys of its own turned off, so that the study's apply."""
    dataset = parse_dataset(entry)
    own = {key: None for key in keys if getattr(dataset, key)}
    if not own:
        return entry
    return as_keys(entry) | own


def checked(args: Namespace, out: Path, config: dict[str, Any]) -> tuple[Study, str]:
    """The study that is to be made in the folder `out`, and its config as YAML."""
    config = config | {"written_in": str(out.resolve())}
    origin = str(config_file(args.files) or f"dissensus {args.command}")
    study = available(parse_study(config, origin))
    check_paths(study, origin)
    study = with_questions(study)
    _tell_unused_encoders(study, config["encoders"] if args.encoder else [])
    check_study_folder(out)
    style: Any = {"allow_unicode": True, "default_flow_style": None, "width": 100}
    return study, yaml.safe_dump(config, sort_keys=False, **style)


def make(
    args: Namespace,
    out: Path,
    study: Study,
    body: str,
    saved: str = "",
) -> runner.Outcome:
    """Check the ratings, write any `saved` config as config.yaml, and run Snakemake."""
    shown = _check_data(study)
    runner.recover(out)
    if saved:
        write_files(out, {"config.yaml": saved.encode()})
    return runner.snakemake(out, body, args.snakemake, shown)


def _tell_unused_encoders(study: Study, asked: list[Any]) -> None:
    names = [encoder_keys(entry)["name"] for entry in asked]
    for dataset in study.datasets:
        used = [encoder.name for encoder in study.encoders_of(dataset)]
        if unused := [name for name in names if name not in used]:
            print(
                f"Warning: {listing(unused)} cannot read {INPUT_KINDS[dataset.kind].described}, so "
                f"{dataset.name} uses {listing(used)}."
            )


def _check_data(study: Study) -> set[str]:
    """Read the user's own files now, so that a fault shows at once. Returns the lines printed."""
    shown = set()
    for dataset in study.datasets:
        if dataset.sources:
            continue
        if dataset.asked:
            print(f"Question: {quoted(dataset.asked)}")
        ratings = DatasetFiles(dataset).read()
        summary = summarise(ratings, dataset.positive_from)
        print(*ratings.log.decisions, *overview(summary), sep="\n")
        seeds = study.seeds_of(dataset) if study.resplit else [study.split_seed]
        check_ready(study.grid(dataset), ratings, seeds, per_annotator=study.per_annotator)
        print(*(f"\nWarning: {warning}" for warning in summary.warnings), "", sep="\n", flush=True)
        shown |= {f"{dataset.name}: {line}" for line in ratings.log.decisions + summary.warnings}
    return shown
