"""Each command: it calls its public function, prints the result, and gives the exit status.

`dissensus.<name>` is imported at its first use, so a command loads only what it needs.
"""

import json
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import dissensus
from dissensus.cli.read_arguments import (
    PROMISE_KEYWORDS,
    default_out,
    flag_keys,
    promise_keywords,
    read_ratings_file,
    two_file_keys,
)
from dissensus.judges.gate import NOT_MET, Requirement, unmet
from dissensus.render.folders import check_files


def inspect(args: Namespace) -> int:
    """Print how the ratings were read, and their summary."""
    return _show(read_ratings_file(args), args)


def audit(args: Namespace) -> int:
    """Print the audit's findings, and write its tables and its page."""
    from dissensus.annotators.result import AuditResult  # it imports pandas

    out = args.out or default_out(args)
    check_files(out, AuditResult.FILES)
    result = dissensus.audit(
        read_ratings_file(args),
        with_model=args.with_model,
        encoder=args.encoder,
        device=args.device or "auto",
        cache=out / ".cache",
    )
    return _show(result, args, out)


def score(args: Namespace) -> int:
    """Print the metrics of a file of predictions, of two and their differences, or of answers."""
    result = dissensus.score(
        args.ratings,
        *args.predictions,
        probability=args.probability,
        epsilon=args.epsilon,
        **two_file_keys(args),
    )
    failures = unmet(map(Requirement.parse, args.require), result) if args.require else []
    questions = getattr(result.result, "questions", {"": result.result}).values()
    failures += [line for one in questions for line in one.broken_promises]
    return _show(result, args, args.out, failures)


def estimate(args: Namespace) -> int:
    """Print what people would say of all the items, and write the tables and page if asked."""
    result = dissensus.estimate(
        args.files,
        args.answers,
        probability=args.probability,
        against=args.against,
        paired_by=args.paired_by,
        strata=args.strata,
        require=args.require,
        **two_file_keys(args),
    )
    questions = getattr(result, "questions", {"": result}).values()
    failures = [own.explanation for one in questions for own in one.gate if own.outcome != "met"]
    return _show(result, args, args.out, failures)


def sample(args: Namespace) -> int:
    """Write the sheet of items to rate, and say what margin it should give."""
    keywords = (
        "size",
        "margin",
        "against",
        "paired_by",
        "ratings",
        "assign",
        "seed",
        "out",
        "force",
    )
    sheet = dissensus.sample(
        args.items, **{name: getattr(args, name) for name in keywords}, **two_file_keys(args)
    )
    return _show(sheet.attrs["result"], args)


def predict(args: Namespace) -> int:
    """Write each row of FILE with its prediction. All else goes to standard error."""
    result = dissensus.predict(
        dissensus.load(args.model, device=args.device or "auto"),
        args.file,
        out=args.out,
        force=args.force,
        allow_drift=args.allow_drift,
        lewidi=args.lewidi,
        annotator=args.audience,
        annotator_column=args.annotator_column,
        **promise_keywords(args),
        **flag_keys(args),
    )
    print(result, file=sys.stderr)
    return NOT_MET if result.drift else 0


def export(args: Namespace) -> int:
    """Write the model in ONNX."""
    print(dissensus.export(dissensus.load(args.model), args.onnx, **promise_keywords(args)))
    return 0


def run(args: Namespace) -> int:
    """Run a study."""
    from dissensus.cli.run import run_study

    return run_study(args)


def train(args: Namespace) -> int:
    """Train a new version of the recommended model, and put it in use if it has earned that."""
    keywords = (
        "effort",
        "encoder",
        "seeds",
        "numbers",
        "per_annotator",
        "device",
        "spot_check",
        *PROMISE_KEYWORDS,
    )
    result = dissensus.train(
        args.files,
        args.out or f"{default_out(args)}-model",
        calibrate_on=args.calibrate_on,
        mirror=args.mirror,
        **{name: getattr(args, name) for name in keywords} | flag_keys(args),
    )
    _show(result, args)
    return NOT_MET if result.objections else 0


def models(args: Namespace) -> int:
    """List the versions in a folder of `train`, and put one in use if asked."""
    return _show(dissensus.versions(args.folder, use=args.use), args)


def _show(
    result: Any, args: Namespace, out: Path | None = None, failures: Sequence[str] = ()
) -> int:
    """Save the result if there is a folder for it, print it, and then the `failures` of its gate.

    With --json, standard output holds the JSON alone.
    """
    if out:
        result.save(out)
    if args.json:
        print(json.dumps(result.to_json(), indent=1))
        print(result.notes(), file=sys.stderr)
    else:
        print(result)
    if out:
        print(f"\nThe page and the tables are in {out}.", file=sys.stderr if args.json else None)
    for failure in failures:
        print(failure, file=sys.stderr)
    return NOT_MET if failures else 0
