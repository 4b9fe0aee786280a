"""`dissensus audit`."""

import textwrap
from argparse import Namespace

from dissensus.annotators.audit import audit
from dissensus.cli import inspect, run, sources
from dissensus.core.errors import InputError, quoted
from dissensus.ratings.datasets import DatasetFiles
from dissensus.report.audit_findings import findings, first_steps
from dissensus.workflow import paths, stored_audits


def main(args: Namespace) -> int:
    """Write the audit's tables and page; with several questions, in a folder for each."""
    if not args.with_model and (args.encoder or args.device or args.snakemake):
        raise InputError("--encoder, --device and Snakemake's arguments need --with-model. Add it.")
    out = args.out or sources.default_out(args)
    questions = sources.only_dataset(args).questions()
    folders = {name: out / each.dataset.name if name else out for name, each in questions.items()}
    for folder in folders.values():
        stored_audits.check_free(folder)
    if args.with_model and (status := run.target(args, out, "audit", {"with_model": True})):
        return status
    audits = {}
    for question, files in questions.items():
        made = out / paths.AUDIT.format(dataset=files.dataset.name)
        if not args.with_model:
            audits[folders[question]] = _audit(question, files)
        elif made.is_dir():  # a dry run makes nothing
            audits[folders[question]] = {
                path.name: path.read_bytes() for path in made.glob("[!.]*")
            }
    stored_audits.save(audits)
    for question, folder in folders.items():
        if folder in audits:
            of = f" of {quoted(question)}" if question else ""
            print(f"Audit{of}: {folder / stored_audits.PAGE}, with its tables beside it")
    return 0


def _audit(question: str, files: DatasetFiles) -> stored_audits.Files:
    """Audit one question, print what was found, and give the files to write."""
    ratings = files.read_with_groups()
    if question:
        print(f"Question: {quoted(question)}")
    print(*ratings.log.decisions, sep="\n")
    result = audit(ratings, files.dataset.positive_from)
    print("", *inspect.overview(result.summary), *inspect.habit_lines(result.summary), "", sep="\n")
    steps = [f"{number}. {step}" for number, step in enumerate(first_steps(result), 1)]
    warnings = [f"Warning: {warning}" for warning in result.warnings]
    for line in [*findings(result), *warnings, "", "What to do first:", *steps, ""]:
        print(textwrap.fill(line, 100))
    return stored_audits.files_of(result, files.dataset.name, question)
