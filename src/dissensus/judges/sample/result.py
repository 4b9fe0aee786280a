"""The result of `sample`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from dissensus.core.errors import InputError, counted, listing, quoted
from dissensus.core.scale import Level
from dissensus.render.folders import write_new_file
from dissensus.render.result import Result
from dissensus.render.text_tables import as_csv
from dissensus.render.wording import paragraphs

_OTHER_FORMATS = {".xls", ".ods", ".json", ".jsonl", ".parquet", ".tsv", ".gz"}


@dataclass(repr=False, eq=False)  # pandas compares the attrs of the sheets that it joins
class SampleResult(Result):
    """The items to rate, and the margin that they are expected to give."""

    JOB = "sample"

    sheet: pd.DataFrame
    size: int  # items, of which some have two rows
    shown: list[str]  # the columns of texts
    levels: Sequence[Level]  # if they are known
    expected_margin: float  # half the width of the widest 95% interval
    knows_scale: bool  # if not, that margin is a share of the scale's length
    against: str | None  # the group from which the intervals are of differences
    rated: int  # items, so far
    drawn_again: int
    lapsed_items: int
    groups: int
    warnings: list[str]

    def __deepcopy__(self, memo: object) -> "SampleResult":
        """pandas copies a frame's attrs at every step, and nothing changes a result."""
        return self

    def to_json(self) -> dict[str, Any]:
        """How many items were drawn, what the sheet shows, and the expected margin."""
        names = ("size", "shown", "expected_margin", "drawn_again", "lapsed_items", "warnings")
        return {name: getattr(self, name) for name in names}

    def text(self) -> str:
        """The same in sentences."""
        margin = f"{self.expected_margin:.2g}" + " of the scale's length" * (not self.knows_scale)
        if not self.size:
            return f"No more items need rating: the margin is about {margin}."
        groups = f", from {counted(self.groups, 'group')}" if self.groups else ""
        lines = [f"The sheet has {counted(self.size, 'item')} to rate{groups}."]
        if twice := len(self.sheet) - self.size:
            lines.append(f"Of those, {twice:,} go to a second person too.")
        if self.drawn_again:
            lines.append(
                f"It has {counted(self.drawn_again, 'item')} of an earlier draw, which changed or "
                "were left blank."
            )
        if self.shown:
            lines.append(f"The annotators see {listing(self.shown)}, and no other column.")
        outlook = "Whatever the ratings are, expect a margin of at most"
        if self.rated:
            outlook = f"With the {self.rated:,} that are rated, expect a margin of about"
        figure = f"a difference from {quoted(self.against)}" if self.against else "an estimate"
        return paragraphs([" ".join([*lines, f"{outlook} {margin} on either side of {figure}."])])

    def write(self, path: Path, *, force: bool) -> None:
        """Write the sheet as a workbook if the name says so, and else as CSV."""
        if path.suffix.lower() in _OTHER_FORMATS:
            raise InputError(f"{path}: a sheet is CSV or a workbook. End --out in .csv or .xlsx.")
        if not self.size:
            return
        if path.suffix.lower() == ".xlsx":
            from dissensus.judges.sample.workbook import as_workbook  # openpyxl is slow to import

            contents = as_workbook(self.sheet, self.levels)
        else:  # Excel needs the mark to read UTF-8
            contents = as_csv(self.sheet).encode("utf-8-sig")
        write_new_file(path, [contents], force=force)
