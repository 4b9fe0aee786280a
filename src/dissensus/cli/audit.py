"""`dissensus audit`."""

from argparse import Namespace
from pathlib import Path

from dissensus.api.audits import audit_questions
from dissensus.api.ratings import each_question, read_files
from dissensus.cli import inspect, sources, studies
from dissensus.core.errors import InputError, quoted
from dissensus.report.audit_findings import audit_text
from dissensus.workflow import paths
from dissensus.workflow.stored_audits import AUDIT_FILES


def main(args: Namespace) -> int:
    """Write the audit's tables and page; with several questions, in a folder for each."""
    if not args.with_model and (args.encoder or args.device or args.snakemake):
        raise InputError("--encoder, --device and Snakemake's arguments need --with-model. Add it.")
    out = args.out or sources.default_out(args)
    if args.with_model:
        return _with_model(args, out)
    questions = each_question(read_files(sources.only_dataset(args)))
    folders = _free_folders(out, {q: rated._files.dataset.name for q, rated in questions.items()})
    audited = audit_questions(questions, {})
    for question, result in audited._results.items():
        summary, decisions = result.summary, questions[question]._ratings.log.decisions
        print(audit_text(result, question))
        print(
            *inspect.overview(summary), *inspect.habit_lines(summary), "", *decisions, "", sep="\n"
        )
    audited.save(out)
    _tell_where(folders)
    return 0


def _with_model(args: Namespace, out: Path) -> int:
    """Let the workflow make the audits, as it keeps the model's work, and copy them out."""
    parts = sources.only_dataset(args).questions()
    datasets = {question: files.dataset.name for question, files in parts.items()}
    folders = _free_folders(out, datasets)
    study, body = studies.checked(
        args, out, studies.settings(args, Path.cwd()) | {"with_model": True}
    )
    if status := studies.make(args, out, study, body, ["audit"]).status:
        return status
    made = {question: out / paths.AUDIT.format(dataset=name) for question, name in datasets.items()}
    if all(folder.is_dir() for folder in made.values()):  # a dry run makes nothing
        AUDIT_FILES.save(
            {
                folders[question]: {path.name: path.read_bytes() for path in folder.glob("[!.]*")}
                for question, folder in made.items()
            }
        )
        _tell_where(folders)
    return 0


def _free_folders(out: Path, datasets: dict[str, str]) -> dict[str, Path]:
    """Each question's folder, checked before any work is done."""
    folders = {question: out / name if question else out for question, name in datasets.items()}
    for folder in folders.values():
        AUDIT_FILES.check_free(folder)
    return folders


def _tell_where(folders: dict[str, Path]) -> None:
    for question, folder in folders.items():
        of = f" of {quoted(question)}" if question else ""
        print(f"Audit{of}: {folder / AUDIT_FILES.page}, with its tables beside it")
