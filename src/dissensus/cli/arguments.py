"""The command line's arguments."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from dissensus import __version__
from dissensus.core.errors import InputError
from dissensus.core.settings import Device
from dissensus.judges.gate import Requirement
from dissensus.reading.settings import Dataset, OptionGroup, options_of

# Their values often start with a minus, which argparse would take for another flag.
_SIGNED = ("--scale", "--positive-from", "--missing", "--exclude-annotators")
_RATINGS = "a ratings file; a folder of train, dev and test files; a config; or a catalogue name"
_MODEL = "a folder that `train` or `run` wrote, or an exported model"
# The keys that matter only where a model is trained.
_FOR_TRAINING = ("split", "keep", "span", "image", "row", "images", "features")
_TO_SNAKEMAKE = "Arguments after -- go to Snakemake."

Parser = argparse.ArgumentParser


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """The arguments; those after --, which are for Snakemake, are kept in `snakemake`."""
    words = list(argv)
    passed_on: list[str] = []
    if words[:1] == ["train"] and "--" in words:
        raise InputError(
            "`train` runs in one process, and takes no arguments for Snakemake. Leave out -- and "
            "what follows it."
        )
    if words[:1] == ["run"] and "--" in words:
        words, passed_on = words[: words.index("--")], words[words.index("--") + 1 :]
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] in _SIGNED and not word.startswith("--"):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    parser, commands = _parser(joined[:1])
    if joined and joined[0] in commands:  # only in this way may flags stand between the files
        args = commands[joined[0]].parse_intermixed_args(
            joined[1:], argparse.Namespace(command=joined[0])
        )
    else:
        args = parser.parse_args(joined)
    args.snakemake = passed_on
    for condition in vars(args).get("require") or []:
        Requirement.parse(condition)  # a slip shows before any work is done
    if args.command == "score":
        _tell_files_apart(args)
    return args


def _tell_files_apart(args: argparse.Namespace) -> None:
    """Without --ratings, the first of `score`'s files is the ratings."""
    args.predictions = args.files[0 if args.ratings else 1 :]
    args.ratings = args.ratings or args.files[:1]
    if len(args.predictions) not in (1, 2):
        raise InputError(
            "`score` takes the ratings, the predictions, and perhaps a baseline. Give several "
            "files of ratings as a folder, or each after --ratings."
        )


def _parser(called: Sequence[str]) -> tuple[Parser, dict[str, Parser]]:
    """The parser, and each command's. Only those `called` get their arguments, which takes time."""
    parser = Parser(
        prog="dissensus", description="Calibrated models from raw per-annotator ratings."
    )
    parser.add_argument("--version", action="version", version=f"dissensus {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, operands, add_arguments in (
        ("inspect", "FILE...", _inspect),
        ("audit", "FILE...", _audit),
        ("train", "FILE...", _train),
        ("models", "DIR", _models),
        ("run", "[FILE...]", _run),
        ("predict", "MODEL FILE", _predict),
        ("export", "MODEL --onnx DIR", _export),
        ("score", "RATINGS PREDICTIONS [BASELINE]", _score),
        ("estimate", "RATINGS... ANSWERS", _estimate),
        ("sample", "ITEMS --out FILE (--size N | --margin M)", _sample),
    ):
        purpose, usage = _PURPOSES[name], f"dissensus {name} {operands} [options]"
        command = commands.add_parser(
            name, help=purpose, description=purpose, usage=usage, allow_abbrev=False
        )
        if name in called:
            add_arguments(command)
    return parser, commands.choices


_PURPOSES = {
    "inspect": "show how a file is read, and how much its annotators agree",
    "audit": "give each item's consensus, the items to rate again, and each annotator's habit",
    "train": "train the recommended model, and put it in use unless it is clearly worse",
    "models": "list the versions that `train` keeps, or put one in use",
    "run": "train many models, compare them and report; then export the best",
    "predict": "give each new text a distribution over the levels",
    "export": "write a model of texts in a form that runs without torch",
    "score": "measure any system's predictions against ratings",
    "estimate": "say what people would make of all the items, from a judge and a few ratings",
    "sample": "draw the items that people should rate, and work out how many",
}


def _inspect(parser: Parser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=_RATINGS)
    _json(parser)
    _dataset(parser)


def _audit(parser: Parser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=_RATINGS)
    _out_folder(parser)
    parser.add_argument(
        "--with-model", action="store_true", help="let a cross-fitted model's predictions count too"
    )
    parser.add_argument("--encoder", help="the encoder of that model, as for `train`")
    _device(parser)
    _groups(parser)
    _json(parser)
    _dataset(parser, without=["split"])


def _train(parser: Parser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=_RATINGS)
    _training(parser, seeds="networks to average (default: 1)")
    parser.add_argument(
        "--effort",
        choices=("quick", "best"),
        default="quick",
        help="best also tries larger and joined encoders, and keeps one that is clearly better",
    )
    _decisions(parser)
    parser.add_argument(
        "--numbers",
        action="append",
        metavar="COLUMN",
        help=(
            "a number that the model reads beside the text, such as another model's score; "
            "repeatable"
        ),
    )
    _json(parser)
    _dataset(parser)


def _models(parser: Parser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the --out folder of `train`")
    parser.add_argument("--use", type=int, metavar="N", help="put this version in use")
    _json(parser)


def _run(parser: Parser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help=f"{_RATINGS} (default: the quick start)"
    )
    parser.epilog = _TO_SNAKEMAKE
    _training(parser, seeds="runs per condition (default: 5)")
    _decisions(parser, spot_checks=False)
    parser.add_argument(
        "--model",
        action="append",
        help="mlp, tuned, finetuned, mlp_ats, regression or logistic, at every condition; "
        "repeatable (default for a ratings file: mlp, and tuned and the baselines at their own)",
    )
    parser.add_argument(
        "--budget", action="store_true", help="also ask whether to buy more ratings or more items"
    )
    parser.add_argument(
        "--by", action="append", metavar="COLUMN", help="give the metrics for each of its values"
    )
    _dataset(parser)


def _training(parser: Parser, seeds: str) -> None:
    """The arguments that `train` and `run` share."""
    _out_folder(parser)
    parser.add_argument(
        "--encoder",
        action="append",
        help="sbert (default), mpnet, toxic_bert, roberta, multilingual, dinov2, resnet50, a hub "
        "id or a folder; or a join, as in mpnet+toxic_bert; repeatable",
    )
    parser.add_argument("--seeds", type=int, metavar="N", help=seeds)
    _device(parser)
    parser.add_argument(
        "--per-annotator",
        action="store_true",
        default=None,
        help="let the model predict for one annotator too",
    )
    _groups(parser)


def _predict(parser: Parser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help=_MODEL)
    parser.add_argument(
        "file",
        type=Path,
        metavar="FILE",
        help="a table, a .txt file with a text per line, or a .npy file of features",
    )
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help=".csv or .parquet (default: standard output)"
    )
    parser.add_argument("--force", action="store_true", help="replace the --out file if it exists")
    parser.add_argument(
        "--allow-drift",
        action="store_true",
        help="decide rows that are unlike the calibration items, under no promise",
    )
    parser.add_argument(
        "--lewidi", action="store_true", help="write a submission for the shared task LeWiDi 2025"
    )
    for key in ("text", "images"):
        parser.add_argument(f"--{key}", **options_of(Dataset)[key].options)
    audience = parser.add_mutually_exclusive_group()
    audience.add_argument(
        "--as",
        dest="audience",
        metavar="NAME",
        help="for this annotator, or the group COLUMN=VALUE",
    )
    audience.add_argument(
        "--annotator",
        dest="annotator_column",
        metavar="COLUMN",
        help="for each row's own annotator",
    )
    _device(parser)
    _decisions(parser)
    _section(parser, OptionGroup.FILE)


def _export(parser: Parser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help=_MODEL)
    parser.add_argument(
        "--onnx", type=Path, required=True, metavar="DIR", help="for model.onnx and tokenizer.json"
    )
    _decisions(parser)


def _score(parser: Parser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="RATINGS is a file, a folder, a config or a catalogue name. PREDICTIONS has a text or "
        "id, and a p_<level> column per level or the --answer columns. BASELINE holds other "
        "predictions, to test the difference",
    )
    parser.add_argument(
        "--ratings", action="append", metavar="FILE", help="in place of RATINGS; repeatable"
    )
    _answers(
        parser, by="tells items apart, as the system does; with --answer, each value gets its lean"
    )
    parser.add_argument(
        "--epsilon",
        type=float,
        metavar="E",
        help="a system's head start over an annotator: 0.1 for crowd workers (default), 0.15 for "
        "skilled annotators, 0.2 for experts",
    )
    _gate(parser, "flag.recall.low>=0.8")
    _dataset(parser, without=_FOR_TRAINING)


def _estimate(parser: Parser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="RATINGS", help="files and folders of people's ratings"
    )
    parser.add_argument(
        "answers",
        type=Path,
        metavar="ANSWERS",
        help="a row for every item, with the --answer columns or a p_<level> column per level",
    )
    _answers(parser, by="estimate for each value of this column of ANSWERS")
    parser.add_argument(
        "--against", metavar="NAME", help="compare each group with this one, or all"
    )
    parser.add_argument(
        "--paired-by", metavar="COLUMN", help="what the groups share, such as the prompt"
    )
    parser.add_argument(
        "--strata", metavar="COLUMN", help="the rated items were drawn within each of its values"
    )
    _gate(parser, "mean.low>=3.5")
    _dataset(parser, without=[*_FOR_TRAINING, "gold"])


def _sample(parser: Parser) -> None:
    parser.add_argument(
        "items", type=Path, metavar="ITEMS", help="a row for every item, with its id or text"
    )
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="FILE",
        help="the sheet for annotators: .csv or .xlsx",
    )
    parser.add_argument("--force", action="store_true", help="replace the --out file if it exists")
    parser.add_argument(
        "--assign", metavar="NAMES", help="deal the items to these people, separated by commas"
    )
    amount = parser.add_mutually_exclusive_group(required=True)
    amount.add_argument("--size", type=int, metavar="N", help="new items to draw, from each group")
    amount.add_argument(
        "--margin", type=float, metavar="M", help="half the width wanted of each 95%% interval"
    )
    parser.add_argument(
        "--by", dest="slice_by", metavar="COLUMN", help="draw from each of its values"
    )
    parser.add_argument(
        "--paired-by",
        metavar="COLUMN",
        help="draw the same of these for every group, such as prompts",
    )
    parser.add_argument(
        "--against", metavar="NAME", help="the --margin is that of each difference from this group"
    )
    parser.add_argument(
        "--ratings",
        action="append",
        metavar="RATINGS",
        help="the ratings so far, whose items are not drawn again; repeatable",
    )
    _second_file(parser)
    parser.add_argument(
        "--answer",
        action="append",
        metavar="COLUMN",
        help="a judge's answers, which lower the size needed; repeatable",
    )
    parser.add_argument(
        "--seed", type=int, default=0, metavar="S", help="decides the draw (default: 0)"
    )
    _json(parser)
    for group in OptionGroup:
        _section(parser, group, [*_FOR_TRAINING, "gold"])


def _answers(parser: Parser, by: str) -> None:
    parser.add_argument(
        "--answer", action="append", metavar="COLUMN", help="one system's plain answers; repeatable"
    )
    parser.add_argument(
        "--probability", metavar="COLUMN", help="a yes/no classifier's probability of positive"
    )
    parser.add_argument("--by", dest="slice_by", metavar="COLUMN", help=by)
    _second_file(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="also write the tables and a page")


def _second_file(parser: Parser) -> None:
    parser.add_argument(
        "--pair", metavar="FIRST,SECOND", help="for pairwise votes, the columns of the two systems"
    )
    parser.add_argument(
        "--answers-where",
        action="append",
        metavar="COLUMN=VALUE",
        help="as --where, for the file that is not the ratings alone; repeatable",
    )


def _gate(parser: Parser, example: str) -> None:
    parser.add_argument(
        "--require",
        action="append",
        metavar="CONDITION",
        help=f"such as '{example}'; the exit status is 3 unless it holds; repeatable",
    )
    _json(parser)


def _out_folder(parser: Parser) -> None:
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: dissensus-<name of FILE>")


def _groups(parser: Parser) -> None:
    parser.add_argument(
        "--by-annotator",
        action="append",
        metavar="COLUMN",
        help="names groups of annotators, to be compared; repeatable",
    )
    parser.add_argument(
        "--annotators", metavar="FILE", help="a row per annotator, with the --by-annotator columns"
    )


def _json(parser: Parser) -> None:
    parser.add_argument(
        "--json", action="store_true", help="write JSON, and nothing else, to standard output"
    )


def _device(parser: Parser) -> None:
    parser.add_argument("--device", choices=get_args(Device), help="default: auto")


def _decisions(parser: Parser, *, spot_checks: bool = True) -> None:
    group = parser.add_argument_group("promises")
    aims = group.add_mutually_exclusive_group()
    for name in ("precision", "recall"):
        aims.add_argument(
            f"--{name}",
            type=float,
            metavar="SHARE",
            help=f"promise that the flag has this {name}",
        )
    group.add_argument(
        "--max-error",
        type=float,
        metavar="SHARE",
        help="decide items so that at most this share is wrong, and send the rest to review",
    )
    group.add_argument(
        "--confidence",
        type=float,
        metavar="CHANCE",
        help="that the promises hold (default: 0.95)",
    )
    if spot_checks:
        group.add_argument(
            "--spot-check",
            type=float,
            metavar="SHARE",
            help="of the model's decisions, that people check too (default: 0.02)",
        )
    group.add_argument(
        "--calibrate-on",
        metavar="RATINGS",
        help="fresh ratings, or their config, to base the promise on (default: the test items)",
    )


def _dataset(parser: Parser, without: Sequence[str] = ()) -> None:
    """A flag for each key of a dataset. Those `without` a use here are taken, and not shown."""
    groups = {group: _section(parser, group, without) for group in OptionGroup}
    groups[OptionGroup.FILE].add_argument(
        "--mirror", metavar="DIR", help="holds <dataset>/<file> for catalogue datasets"
    )


def _section(
    parser: Parser, section: OptionGroup, hidden: Sequence[str] = ()
) -> argparse._ArgumentGroup:
    """Add the flags that stand under one heading of --help."""
    options = {
        key: option for key, option in options_of(Dataset).items() if option.section is section
    }
    group = parser.add_argument_group(None if options.keys() <= set(hidden) else section.value)
    for key, option in options.items():
        shown: dict[str, Any] = {"help": argparse.SUPPRESS} if key in hidden else {}
        group.add_argument(f"--{key.replace('_', '-')}", **option.options | shown)
    return group
