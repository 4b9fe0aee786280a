"""An audit as files. A table is replaced only while it is as an earlier audit wrote it."""

import hashlib
from pathlib import Path

from dissensus.annotators.audit import Audit
from dissensus.core import storage
from dissensus.core.errors import InputError
from dissensus.report import audit_page
from dissensus.workflow.stored_tables import as_csv

PAGE, TABLES = "audit.html", ("items.csv", "annotators.csv", "groups.csv")
_MARK = b"<!-- dissensus audit"  # in the page, before its tables' digests

Files = dict[str, bytes]  # contents by name


def files_of(audit: Audit, dataset: str, question: str | None = None) -> Files:
    """The audit's files. With one of several questions, the page and each table name it."""
    tables = {"items.csv": audit.items, "annotators.csv": audit.annotators}
    if len(audit.groups):
        tables["groups.csv"] = audit.groups
    named = {"question": question} if question else {}
    files = {
        name: as_csv(table.assign(**named).round(6)).encode() for name, table in tables.items()
    }
    digests = [hashlib.sha256(content).hexdigest() for content in files.values()]
    title = f"{question} ({dataset})" if question else dataset
    return files | {PAGE: audit_page.page(audit, title, digests).encode()}


def check_free(folder: Path) -> None:
    """Refuse to write where it would cost the user a file."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a folder.")
    # A page that a killed audit never put in place still vouches for the tables that it did.
    pages = [folder / PAGE, *storage.leftovers(folder / PAGE)]
    vouched = b"".join(page.read_bytes() for page in pages if page.is_file())

    def is_ours(path: Path) -> bool:
        if path.name == PAGE:
            return _MARK in path.read_bytes()
        return storage.sha256(path).encode() in vouched

    for path in (folder / name for name in (PAGE, *TABLES)):
        if path.is_dir() or (path.exists() and not is_ours(path)):
            raise InputError(
                f"{path} was edited or is your own, so it is left as it is. Move it, or name "
                "another folder."
            )


def save(audits: dict[Path, Files]) -> None:
    """Replace each folder's earlier audit. A failure leaves them all as they were."""
    contents: dict[Path, bytes | None] = {}
    for folder, files in audits.items():
        check_free(folder)
        # The page comes last, so that it never stands beside tables older than its own.
        contents |= {folder / name: files.get(name) for name in (*TABLES, PAGE)}
    storage.write_together(contents)
