"""A study's tables as files: Parquet for later jobs, CSV for programs, and grids for people."""

import re
from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path

import pandas as pd
import pyarrow as pa

from dissensus.core import escape, parquet, storage
from dissensus.display.grids import Grid, Tables
from dissensus.display.names import named, readable

PACKAGES = "% Needs \\usepackage{booktabs,graphicx}\n"


def write_part(path: Path, table: pd.DataFrame) -> None:
    """A working table. It is Parquet, because a CSV file that was cut short would still be read."""
    parquet.write_table(path, pa.Table.from_pandas(table, preserve_index=False))


def read_parts(paths: Iterable[Path]) -> pd.DataFrame:
    """Working tables of one kind, each below the last."""
    parts = [parquet.read_table(path).to_pandas() for path in paths]
    return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)


def read_named(paths: Iterable[Path]) -> Tables:
    """One dataset and encoder's working tables by name, with the names of their systems."""
    return {path.stem: named(read_parts([path])) for path in paths}


def as_csv(table: pd.DataFrame) -> str:
    """A table as CSV, with every text made safe for a spreadsheet."""
    texts = table.select_dtypes("str")
    safe = {name: texts[name].map(escape.spreadsheet, na_action="ignore") for name in texts}
    return table.assign(**safe).to_csv(index=False, lineterminator="\n")


def write_csv(path: Path, table: pd.DataFrame) -> None:
    """Write a table as a CSV file, with every text made safe for a spreadsheet."""
    storage.write_text(path, as_csv(table))


def write_grids(
    md: Path, tex: Path, singles: Path, names: dict[str, str], grids: Callable[[], list[Grid]]
) -> None:
    """Markdown with the config's names, and LaTeX with readable ones: in one file, and one each."""
    plain = grids()
    storage.write_text(md, "\n".join(grid.markdown() for grid in plain))
    with readable(names):
        floats: dict[str, str] = {}
        for grid, shown in zip(plain, grids(), strict=True):
            dataset, _, encoder, *_ = re.split("[ :,]", grid.caption)  # it starts with its block
            labels = (f"{tex.stem}-{dataset}-{encoder}-{number}" for number in count(1))
            label = next(label for label in labels if label not in floats)
            floats[label] = shown.latex(label)
    storage.write_text(tex, PACKAGES + "\n".join(floats.values()))
    singles.mkdir(parents=True, exist_ok=True)
    for label, text in floats.items():
        storage.write_text(singles / f"{label}.tex", PACKAGES + text)
