"""The flags that set a model's threshold and its promises, which several commands share."""

from argparse import Namespace
from pathlib import Path

from dissensus.api.ratings import read_files
from dissensus.cli import sources
from dissensus.metrics.promises import Aims
from dissensus.serving.export import Export
from dissensus.serving.fresh_ratings import FreshRatings
from dissensus.serving.predictor import Predictor


def asked(args: Namespace) -> Aims:
    """The aims that the flags give."""
    return Aims(*(getattr(args, name) for name in Aims._fields))


def fresh_ratings(args: Namespace) -> FreshRatings | None:
    """What --calibrate-on names. In training it is read with the same flags as the ratings."""
    if not args.calibrate_on:
        return None
    is_training = args.command in ("train", "run")
    named = Namespace(
        **(vars(args) if is_training else {"mirror": None}) | {"files": [args.calibrate_on]}
    )
    if is_training or sources.config_file(named):
        return read_files(sources.only_dataset(named))
    return Path(args.calibrate_on)


def applied(args: Namespace, models: list[Export], fresh: FreshRatings | None) -> list[Export]:
    """The models, with their cut-offs set as the flags ask."""
    device = getattr(args, "device", None) or "auto"
    if asked(args) == Aims() and fresh is None:
        return models
    return [Predictor(model, device)._aimed(asked(args), fresh)._stored for model in models]
