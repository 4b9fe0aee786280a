"""The flags that set a model's threshold and its promises, which several commands share."""

from argparse import Namespace
from pathlib import Path

from dissensus.api.ratings import read_files
from dissensus.cli import sources
from dissensus.core.errors import InputError
from dissensus.metrics.promises import Aims
from dissensus.serving.export import Export
from dissensus.serving.fresh_ratings import FreshRatings
from dissensus.serving.predictor import Predictor


def asked(args: Namespace) -> Aims:
    """The aims that the flags give."""
    return Aims(*(getattr(args, name) for name in Aims._fields))


def fresh_ratings(args: Namespace) -> FreshRatings | None:
    """What --calibrate-on names. `train` reads it with the same flags as the ratings."""
    if not args.calibrate_on:
        return None
    named = Namespace(files=[args.calibrate_on], mirror=None)
    if sources.config_file(named):
        return read_files(sources.only_dataset(named))
    if args.command != "train":
        return Path(args.calibrate_on)
    if args.features and not args.row:
        raise InputError(
            "--calibrate-on needs features of its own. Give it a config that names them."
        )
    return read_files(sources.only_dataset(Namespace(**vars(args) | {"files": named.files})))


def applied(
    models: list[Export], aims: Aims, fresh: FreshRatings | None, device: str = "auto"
) -> list[Export]:
    """The models, with their cut-offs set for these aims."""
    if aims == Aims() and fresh is None:
        return models
    return [Predictor(model, device)._aimed(aims, fresh)._stored for model in models]
