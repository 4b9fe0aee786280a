"""From what a user names (files, a config, a study or a catalogue name) to a study's settings."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from dissensus.core import storage
from dissensus.core.checking import read_yaml
from dissensus.core.errors import InputError, listing
from dissensus.reading.catalogue.entries import as_keys
from dissensus.reading.datasets import config_file, dataset_entry
from dissensus.study import paths
from dissensus.study.parsing import parse_study, with_defaults
from dissensus.study.user_paths import anchored, relocated


def settings_of(
    names: Sequence[str], keys: Mapping[str, Any], mirror: str | None, base: Path
) -> dict[str, Any]:
    """The whole config for these files or this config, with the dataset's `keys` on top.

    A config's relative paths start at `base` or, if it lies in its study's folder, there.
    """
    if path := config_file(names):
        settings = with_defaults(read_yaml(path))
        parse_study(settings, str(path))
        is_in_its_study = (path.parent / paths.EFFECTIVE_CONFIG).exists()
        settings = anchored(
            relocated(settings, path.parent), path.parent.absolute() if is_in_its_study else base
        )
    else:
        settings = with_defaults({"datasets": [dataset_entry(names, base)]})
    if mirror:
        settings["mirror"] = str(Path(mirror).absolute())
    if keys:
        if len(settings["datasets"]) != 1:
            raise InputError(
                f"{path} has several datasets or none, so set {listing(keys)} in it, not as flags."
            )
        settings["datasets"] = [as_keys(settings["datasets"][0]) | dict(keys)]
    return settings


def check_study_folder(out: Path) -> None:
    """Refuse to write a study where it would cost the user a file."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give --out a folder.")
    results = out / "results"
    inside = {path.name for path in storage.visible(results)}
    if (out / paths.EFFECTIVE_CONFIG).exists() or {"ratings", "inputs"} <= inside:
        return  # it is a study already
    if inside - {"raw", "cache"}:
        raise InputError(f"{results} holds files that dissensus did not write. Give another --out.")
    if logs := [*out.glob("logs/report.log"), *out.glob("logs/*_table*.log")]:
        raise InputError(f"{logs[0]} would be replaced by a job's log. Give another --out.")
