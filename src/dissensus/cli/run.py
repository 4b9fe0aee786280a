"""`dissensus run`."""

import shlex
from argparse import Namespace
from pathlib import Path

from dissensus.cli import sources, studies
from dissensus.config.dataset import INPUT_KINDS
from dissensus.config.study import Study
from dissensus.core.errors import InputError
from dissensus.core.items import fingerprint
from dissensus.workflow import paths

_HEADER = "# Written by `dissensus run`, which replaces it only while it is unedited"


def main(args: Namespace) -> int:
    """Write the study's config, run Snakemake on it, and print the overview."""
    given = sources.config_file(args)
    out = args.out or _default_out(args, given)
    if args.calibrate_on:
        raise InputError(
            "A study bases its promises on its test items. Give --calibrate-on to `dissensus "
            "train`, `export` or `predict`."
        )
    if (out / paths.TRAINED_STUDY / paths.EFFECTIVE_CONFIG).exists():
        raise InputError(f"{out} is kept by `dissensus train`. Give another --out.")
    saved = out / "config.yaml"
    in_place = given is not None and saved.exists() and saved.samefile(given)
    settings = studies.settings(args, out.absolute() if in_place else Path.cwd())
    study, body = studies.checked(args, out, settings)
    if not in_place:
        _check_unedited(out)
    outcome = studies.make(args, out, study, body, saved="" if in_place else _signed(body))
    if outcome.reported and (out / paths.OVERVIEW).exists():
        _print_overview(out, study)
    return outcome.status


def _print_overview(out: Path, study: Study) -> None:
    print(f"\n{(out / paths.OVERVIEW).read_text(encoding='utf-8')}Report: {out / paths.REPORT}")
    models = {out / paths.MODEL.format(dataset=d.name): d.kind for d in study.datasets}
    if len(models) > 1 and len({dataset.origin for dataset in study.datasets}) == 1:
        models = {out: study.datasets[0].kind}  # the questions of one file predict together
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
    return sources.default_out(args)


def _signed(body: str) -> str:
    return f"{_HEADER} ({fingerprint([body])}).\n{body}"


def _check_unedited(out: Path) -> None:
    if (path := out / "config.yaml").exists():
        text = path.read_text(encoding="utf-8", errors="replace")
        if text != _signed(text.partition("\n")[2]):
            raise InputError(
                f"{path} was edited or is your own, so it is left as it is. Run it with `dissensus "
                f"run {shlex.quote(str(path))} --out {shlex.quote(str(out))}`, "
                "or give another --out."
            )
