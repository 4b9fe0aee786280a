"""`dissensus run`."""

import json
import shlex
from argparse import Namespace
from pathlib import Path

from dissensus.cli import read_arguments, studies
from dissensus.core.errors import InputError
from dissensus.judges.gate import NOT_MET
from dissensus.model.model_folders import REFUSED, earlier_model_note, latest_record
from dissensus.model.versions import model_in_use
from dissensus.reading.datasets import config_file
from dissensus.reading.settings import INPUT_KINDS
from dissensus.render.folders import is_ours
from dissensus.study import paths
from dissensus.study.settings import Study


def run_study(args: Namespace) -> int:
    """Write the study's config, run Snakemake on it, and print the overview."""
    given = config_file(args.files)
    out = args.out or _default_out(args, given)
    if args.calibrate_on:
        raise InputError(
            "A study bases its promises on its test items. Give --calibrate-on to `dissensus "
            "train`, `export` or `predict`."
        )
    if model_in_use(out):
        raise InputError(f"{out} is kept by `dissensus train`. Give another --out.")
    saved = out / "config.yaml"
    in_place = given is not None and saved.exists() and saved.samefile(given)
    settings = studies.settings(args, out.absolute() if in_place else Path.cwd())
    study, body = studies.checked(args, out, settings)
    if not in_place:
        _check_unedited(out)
    outcome = studies.make(args, out, study, body, saved="" if in_place else body)
    if outcome.reported and study.datasets and (out / paths.OVERVIEW).exists():
        _print_overview(out, study)
        for dataset in study.datasets:
            folder = out / paths.MODEL.format(dataset=dataset.name)
            if (folder / REFUSED).exists():
                told = latest_record(folder).promise_refused, earlier_model_note(folder)
                raise InputError(f"{dataset.name}: no model was exported. {' '.join(told)}".strip())
    if outcome.ran and not outcome.status and (outcome.reported or "predictions" in args.snakemake):
        notes = (out / paths.PREDICTED_NOTE.format(batch=batch) for batch in study.batches)
        return NOT_MET * any(json.loads(note.read_bytes())["drift"] for note in notes)
    return outcome.status


def _print_overview(out: Path, study: Study) -> None:
    print(f"\n{(out / paths.OVERVIEW).read_text(encoding='utf-8')}Report: {out / paths.REPORT}")
    models = {out / paths.MODEL.format(dataset=d.name): d.kind for d in study.datasets}
    if len(models) > 1 and len({dataset.origin for dataset in study.datasets}) == 1:
        models = {out: study.datasets[0].kind}  # the questions of one file predict together
    if any(out.glob(f"{paths.MODEL.format(dataset='*')}/{REFUSED}")):
        return
    for folder, kind in models.items():
        model, example = shlex.quote(str(folder)), INPUT_KINDS[kind].example_file
        print(f"Predict: dissensus predict {model} {example} --out predictions.csv")


def _default_out(args: Namespace, given: Path | None) -> Path:
    """A study's own config.yaml runs where it lies. Any other output is named after FILE."""
    if (
        args.files
        and given
        and given.name == "config.yaml"
        and (given.parent / paths.EFFECTIVE_CONFIG).exists()
    ):
        return given.parent
    return read_arguments.default_out(args)


def _check_unedited(out: Path) -> None:
    """Refuse to replace a config of the user's, and say how to run it instead."""
    if (path := out / "config.yaml").exists() and not is_ours(out, path.name):
        raise InputError(
            f"{path} was edited or is your own, so it is left as it is. Run it with `dissensus "
            f"run {shlex.quote(str(path))} --out {shlex.quote(str(out))}`, or give another --out."
        )
