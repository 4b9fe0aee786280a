"""A page and its tables, as `audit` and `estimate` write them into a folder.

The page notes its tables' digests, so that a table which the user has edited is never replaced.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from dissensus.core import storage
from dissensus.core.errors import InputError
from dissensus.workflow.stored_tables import as_csv

Files = dict[str, bytes]  # contents by name


class PageWithTables(NamedTuple):
    """One command's files: <command>.html, and the names of the tables that it may write."""

    command: str
    tables: tuple[str, ...]

    @property
    def page(self) -> str:
        """The page's file name."""
        return f"{self.command}.html"

    def files(self, tables: dict[str, pd.DataFrame], render: Callable[[list[str]], str]) -> Files:
        """The tables as CSV, and the page that `render` makes from their digests."""
        files = {name: as_csv(table.round(6)).encode() for name, table in tables.items()}
        digests = [hashlib.sha256(content).hexdigest() for content in files.values()]
        return files | {self.page: render(digests).encode()}

    def check_free(self, folder: Path) -> None:
        """Refuse to write where it would cost the user a file."""
        if folder.is_file():
            raise InputError(f"{folder} is a file. Name a folder.")
        # A page that a killed command never put in place still vouches for the tables that it did.
        pages = [folder / self.page, *storage.leftovers(folder / self.page)]
        vouched = b"".join(page.read_bytes() for page in pages if page.is_file())

        def is_ours(path: Path) -> bool:
            if path.name == self.page:
                return f"<!-- dissensus {self.command}".encode() in path.read_bytes()
            return storage.sha256(path).encode() in vouched

        for path in (folder / name for name in (self.page, *self.tables)):
            if path.is_dir() or (path.exists() and not is_ours(path)):
                raise InputError(
                    f"{path} was edited or is your own, so it is left as it is. Move it, or name "
                    "another folder."
                )

    def save(self, folders: dict[Path, Files]) -> None:
        """Replace each folder's earlier files. A failure leaves them all as they were."""
        contents: dict[Path, bytes | None] = {}
        for folder, files in folders.items():
            self.check_free(folder)
            # The page comes last, so that it never stands beside tables older than its own.
            contents |= {folder / name: files.get(name) for name in (*self.tables, self.page)}
        storage.write_together(contents)
