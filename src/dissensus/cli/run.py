"""`dissensus run`."""

import shlex
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from dissensus.annotators.consensus import check_annotators
from dissensus.annotators.personal import check_named
from dissensus.annotators.summary import summarise
from dissensus.cli import inspect, sources
from dissensus.config import parsing
from dissensus.config.dataset import INPUT_KINDS
from dissensus.config.paths import available, check_paths
from dissensus.config.study import Study
from dissensus.core import storage
from dissensus.core.errors import InputError, listing, placed, quoted
from dissensus.core.items import fingerprint
from dissensus.ratings import split
from dissensus.ratings.datasets import DatasetFiles, with_questions
from dissensus.workflow import paths, runner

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
_HEADER = "# Written by `dissensus run`, which replaces it only while it is unedited"


def main(args: Namespace) -> int:
    """Write the study's config, run Snakemake on it, and print the overview."""
    given = sources.config_file(args)
    out = args.out or _default_out(args, given)
    in_place = (
        bool(given)
        and (out / "config.yaml").exists()
        and (out / "config.yaml").samefile(given or "")
    )
    study, body = _study(args, out, _settings(args, out.absolute() if in_place else Path.cwd()))
    _check_free(out)
    if not in_place:
        _check_unedited(out)
    shown = _check_data(study)
    runner.recover(out)
    if not in_place:
        storage.write_text(out / "config.yaml", _signed(body))
    status, reported = runner.snakemake(out, body, args.snakemake, shown)

    overview = out / paths.OVERVIEW
    if reported and overview.exists():
        print(f"\n{overview.read_text(encoding='utf-8')}Report: {out / paths.REPORT}")
        one_file = len({each.origin for each in study.datasets}) == 1 < len(study.datasets)
        for dataset in study.datasets[: 1 if one_file else None]:
            folder = out if one_file else out / paths.MODEL.format(dataset=dataset.name)
            model = shlex.quote(str(folder))
            new = INPUT_KINDS[dataset.kind].example_file
            print(f"Predict: dissensus predict {model} {new} --out predictions.csv")
    return status


def target(args: Namespace, out: Path, name: str, keys: dict[str, Any]) -> int:
    """Make one target in a study's folder, with these keys set. Its config.yaml stays as it is."""
    study, body = _study(args, out, _settings(args, Path.cwd()) | keys)
    _check_free(out)
    shown = _check_data(study)
    runner.recover(out)
    return runner.snakemake(out, body, [*args.snakemake, "--", name], shown).status


def _study(args: Namespace, out: Path, settings: dict[str, Any]) -> tuple[Study, str]:
    """The checked study, and its config as YAML."""
    settings = settings | {"written_in": str(out.resolve())}
    origin = str(sources.config_file(args) or f"dissensus {args.command}")
    study = available(parsing.parse_study(settings, origin))
    check_paths(study, origin)
    study = with_questions(study)
    _tell_unused_encoders(study, settings["encoders"] if args.encoder else [])
    style: Any = {"allow_unicode": True, "default_flow_style": None, "width": 100}
    return study, yaml.safe_dump(settings, sort_keys=False, **style)


def _default_out(args: Namespace, given: Path | None) -> Path:
    if (
        given
        and given.name == "config.yaml"
        and (given.parent / paths.EFFECTIVE_CONFIG).exists()
        and args.files
    ):
        return given.parent
    return sources.default_out(args)


def _settings(args: Namespace, base: Path) -> dict[str, Any]:
    settings = sources.settings_from(args, base)
    if not sources.config_file(args):
        (dataset,) = settings["datasets"]
        settings |= _NOMINAL if parsing.parse_dataset(dataset).nominal else _ORDERED
    flags = {
        "models": getattr(args, "model", None),
        "encoders": args.encoder and list(map(parsing.encoder_entry, args.encoder)),
        "seeds": getattr(args, "seeds", None),
    }
    given = {key: value for key, value in flags.items() if value is not None}
    settings |= given | {"datasets": [_without(given, each) for each in settings["datasets"]]}
    if args.device:
        settings["device"] = args.device
    settings |= {key: True for key in ("budget", "per_annotator") if getattr(args, key, False)}
    if getattr(args, "precision", None) is not None or getattr(args, "recall", None) is not None:
        settings |= {"flag_precision": args.precision, "flag_recall": args.recall}
    return settings | {"loss_folder": settings["loss_folder"] or str(base)}


def _without(keys: Iterable[str], entry: str | dict[str, Any]) -> str | dict[str, Any]:
    """A dataset with these keys of its own turned off, so that the study's apply."""
    dataset = parsing.parse_dataset(entry)
    own = {key: None for key in keys if getattr(dataset, key)}
    return ({"name": entry} if isinstance(entry, str) else entry) | own if own else entry


def _tell_unused_encoders(study: Study, asked: list[Any]) -> None:
    names = [each if isinstance(each, str) else each["name"] for each in asked]
    for dataset in study.datasets:
        used = [encoder.name for encoder in study.encoders_of(dataset)]
        if unused := [name for name in names if name not in used]:
            print(
                f"Warning: {listing(unused)} cannot read {INPUT_KINDS[dataset.kind].described}, so "
                f"{dataset.name} uses {listing(used)}."
            )


def _signed(body: str) -> str:
    return f"{_HEADER} ({fingerprint([body])}).\n{body}"


def _check_free(out: Path) -> None:
    """Refuse to write where it would cost the user a file."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give --out a folder.")
    results = out / "results"
    inside = {path.name for path in results.glob("*")}
    ours = (out / paths.EFFECTIVE_CONFIG).exists() or {"ratings", "inputs"} <= inside
    if not ours and inside - {"raw", "cache"}:
        raise InputError(f"{results} holds files that dissensus did not write. Give another --out.")
    for log in () if ours else [*out.glob("logs/report.log"), *out.glob("logs/*_table*.log")]:
        raise InputError(f"{log} would be replaced by a job's log. Give another --out.")


def _check_unedited(out: Path) -> None:
    if (path := out / "config.yaml").exists():
        text = path.read_text(encoding="utf-8", errors="replace")
        if text != _signed(text.partition("\n")[2]):
            raise InputError(
                f"{path} was edited or is your own, so it is left as it is. Run it with `dissensus "
                f"run {shlex.quote(str(path))} --out {shlex.quote(str(out))}`, "
                "or give another --out."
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
        print(*ratings.log.decisions, *inspect.overview(summary), sep="\n")
        split.check_trainable(ratings.items, dataset.name)
        for seed in study.seeds_of(dataset) if study.resplit else [study.split_seed]:
            split.assign(ratings.items, seed, dataset.name, dataset.shares)
        labels = [dataset.soft_label, *(each.label for each in study.all_conditions(dataset))]
        with placed(dataset.name):
            check_annotators(labels, ratings)
            if study.per_annotator:
                check_named(ratings)
        print(*inspect.warning_lines(summary), "", sep="\n", flush=True)
        shown |= {f"{dataset.name}: {line}" for line in ratings.log.decisions + summary.warnings}
    return shown
