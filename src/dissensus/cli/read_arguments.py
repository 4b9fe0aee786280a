"""From FILE and the flags of a dataset to the arguments of `dissensus.read`."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import dissensus
from dissensus.api.read import RatingsRead
from dissensus.core.errors import InputError, quoted
from dissensus.core.scale import number
from dissensus.core.settings import comma_list, folder_name
from dissensus.reading.datasets import config_file
from dissensus.reading.settings import PATH_KEYS, Dataset, options_of

PROMISE_KEYWORDS = ("precision", "recall", "max_error", "confidence")


def default_out(args: Namespace) -> Path:
    """The folder for a command's output, named after FILE."""
    stem = Path(args.files[0]).absolute().name.partition(".")[0] if args.files else "vader"
    return Path(f"dissensus-{folder_name(stem, 'ratings')}")


def read_ratings_file(args: Namespace, files: Sequence[str] = (), **keys: Any) -> RatingsRead:
    """The ratings that FILE, or else `files`, stands for under the flags."""
    return dissensus.read(list(files or args.files), mirror=args.mirror, **flag_keys(args), **keys)


def flag_keys(args: Namespace) -> dict[str, Any]:
    """The dataset keys that were given as flags."""
    known = [*options_of(Dataset), "by", "by_annotator", "annotators"]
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
        keys["where"] = _row_rules(args.where, "--where")
    return keys


def _row_rules(rules: Sequence[str], flag: str) -> dict[str, list[str]]:
    """The values to keep in each column."""
    kept: dict[str, list[str]] = {}
    for rule in rules:
        column, equals, value = rule.partition("=")
        if not equals:
            raise InputError(f"{flag} {quoted(rule)} is not COLUMN=VALUE, as in language=en.")
        kept.setdefault(column.strip(), []).append(value)
    return kept


def _level(text: str) -> Any:
    parsed = number(text)
    return text if parsed is None else parsed


def promise_keywords(args: Namespace) -> dict[str, Any]:
    """The keywords of the promises. A config of ratings is read here."""
    keywords = {name: getattr(args, name) for name in PROMISE_KEYWORDS}
    ratings = args.calibrate_on
    return keywords | {
        "spot_check": args.spot_check,
        "calibrate_on": dissensus.read(ratings) if ratings and config_file([ratings]) else ratings,
    }


def two_file_keys(args: Namespace) -> dict[str, Any]:
    """The keywords that `score`, `estimate` and `sample` share."""
    return flag_keys(args) | {
        "answer": args.answer,
        "by": args.slice_by,
        "pair": args.pair,
        "answers_where": _row_rules(args.answers_where or [], "--answers-where"),
        "mirror": getattr(args, "mirror", None),
    }
