"""An audit as files."""

from functools import partial

from dissensus.annotators.audit import Audit
from dissensus.report import audit_page
from dissensus.workflow.stored_pages import Files, PageWithTables

AUDIT_FILES = PageWithTables("audit", ("items.csv", "annotators.csv", "groups.csv"))


def files_of(audit: Audit, dataset: str, question: str | None = None) -> Files:
    """The audit's files. With one of several questions, the page and each table name it."""
    tables = {"items.csv": audit.items, "annotators.csv": audit.annotators}
    if len(audit.groups):
        tables["groups.csv"] = audit.groups
    if question:
        tables = {name: table.assign(question=question) for name, table in tables.items()}
    title = f"{question} ({dataset})" if question else dataset
    return AUDIT_FILES.files(tables, partial(audit_page.page, audit, title))
