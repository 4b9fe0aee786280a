"""From FILE and the dataset flags to a config."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from dissensus.config import locations, parsing
from dissensus.config.dataset import PATH_KEYS, Dataset
from dissensus.config.flags import flags_of
from dissensus.config.paths import anchored, relocated
from dissensus.config.values import comma_list, folder_name
from dissensus.core.errors import InputError, listing, quoted
from dissensus.core.scale import number
from dissensus.ratings.datasets import DatasetFiles, dataset_entry


def config_file(args: Namespace) -> Path | None:
    """The config that FILE is or names, if any."""
    if not args.files:
        return locations.QUICK_START
    path = Path(args.files[0])
    if not path.is_file() and args.files[0] in locations.names(locations.STUDIES):
        return locations.STUDIES / f"{args.files[0]}.yaml"
    return path if path.suffix.lower() in (".yaml", ".yml") and len(args.files) == 1 else None


def default_out(args: Namespace) -> Path:
    """The folder for a command's output, named after FILE."""
    stem = Path(args.files[0]).absolute().name.partition(".")[0] if args.files else "vader"
    return Path(f"dissensus-{folder_name(stem, 'ratings')}")


def settings_from(args: Namespace, base: Path) -> dict[str, Any]:
    """The config that the arguments stand for. A config's relative paths start at `base`."""
    if path := config_file(args):
        settings = parsing.with_defaults(parsing.read_yaml(path))
        parsing.parse_study(settings, str(path))
        settings = anchored(relocated(settings, path.parent), base)
    else:
        settings = parsing.with_defaults({"datasets": [dataset_entry(args.files, base)]})
    if args.mirror:
        settings["mirror"] = str(Path(args.mirror).absolute())
    if keys := flag_keys(args):
        if len(settings["datasets"]) > 1:
            raise InputError(
                f"{path} has several datasets, so set {listing(keys)} in it, not as flags."
            )
        (entry,) = settings["datasets"]
        settings["datasets"] = [({"name": entry} if isinstance(entry, str) else entry) | keys]
    return settings


def only_dataset(args: Namespace) -> DatasetFiles:
    """The one dataset that the arguments name."""
    settings = settings_from(args, Path())
    if len(settings["datasets"]) > 1:
        raise InputError(f"{args.files[0]} has several datasets. Name one file or dataset.")
    return DatasetFiles(parsing.parse_dataset(settings["datasets"][0]), settings["mirror"])


def flag_keys(args: Namespace) -> dict[str, Any]:
    """The dataset keys that were given as flags."""
    known = [*flags_of(Dataset), "by", "by_annotator", "annotators"]
    keys = {key: value for key in known if (value := getattr(args, key, None)) is not None}
    if {"question", "rating"} <= keys.keys() and not {"question_by", "multi_label"} & keys.keys():
        raise InputError("--question and --rating each name the column of ratings. Keep one.")
    if "positive_from" in keys:
        keys["positive_from"] = _level(keys["positive_from"])
    if "columns" in keys:
        keys["columns"] = comma_list(keys["columns"])
    if "span" in keys:
        keys["span"] = comma_list(keys["span"])
    for key in keys.keys() & set(PATH_KEYS):
        keys[key] = str(Path(keys[key]).absolute())
    if keys.get("separator") == r"\t":
        keys["separator"] = "\t"
    if "where" in keys:
        keys["where"] = {}
        for rule in args.where:
            column, equals, value = rule.partition("=")
            if not equals:
                raise InputError(f"--where {quoted(rule)} is not COLUMN=VALUE, as in language=en.")
            keys["where"].setdefault(column.strip(), []).append(value)
    return keys


def _level(text: str) -> Any:
    parsed = number(text)
    return text if parsed is None else parsed
