"""A table laid out for people: as Markdown, LaTeX or plain text."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
from tabulate import tabulate

from dissensus.core import escape
from dissensus.stats.metrics import metric_named

Tables = dict[str, pd.DataFrame]  # by name
_COLUMN = 60  # characters that fit one column of a paper
_ROWS_PER_FLOAT = 45  # which fill a page
ABSENT = "–"  # the metric does not apply


@dataclass(frozen=True)
class TextTable:
    """Cells are plain text, which each format escapes."""

    caption: str
    header: list[str]
    rows: list[list[str]]
    bold: set[tuple[int, int]] = field(default_factory=set)  # row, column
    names: int = 1  # the columns on the left that hold names, not numbers
    quotes_items: bool = False  # so it is shown only behind a click
    sections: tuple[int, ...] = ()  # the rows that have a rule above them, in LaTeX
    two_level: bool = False  # in LaTeX, a heading "A: B" is B, under an A that spans its neighbours
    is_wide: bool | None = None  # whether its float spans two columns; by default, if it needs them

    def text(self) -> str:
        """The caption and the table as plain text, for a terminal."""
        header, *rows = (list(map(escape.terminal, row)) for row in [self.header, *self.rows])
        return f"{escape.terminal(self.caption)}\n{self._tabulated(header, rows, 'plain')}\n"

    def markdown(self) -> str:
        """The caption, then the table."""
        header, rows = self._marked_up(escape.markdown, "**%s**")
        return f"{escape.markdown(self.caption)}\n\n{self._tabulated(header, rows, 'pipe')}\n"

    def latex(self, label: str) -> str:
        """Floats that need booktabs and graphicx, and shrink to the page's width if they must.

        A long table goes on in further floats, as `longtable` does not work in two columns.
        """
        floats = []
        for start in range(0, max(len(self.rows), 1), _ROWS_PER_FLOAT):
            rows = self.rows[start : start + _ROWS_PER_FLOAT]
            part = replace(
                self,
                caption=f"{self.caption.partition('. ')[0]} (continued)" if start else self.caption,
                rows=rows,
                bold={(row - start, column) for row, column in self.bold},
                sections=tuple(
                    row - start for row in self.sections if 0 <= row - start < len(rows)
                ),
            )
            floats.append(part._float(f"{label}-from-{start + 1}" if start else label))
        return "\n".join(floats)

    def _float(self, label: str) -> str:
        header, rows = self._marked_up(escape.latex, r"\textbf{%s}")
        for start in filter(None, self.sections):
            rows[start][0] = rf"\midrule {rows[start][0]}"
        levels = pd.MultiIndex.from_tuples([title.rpartition(": ")[::2] for title in header])
        tabular = pd.DataFrame(rows, columns=levels if self.two_level else header).to_latex(
            index=False,
            column_format="".join(side[0] for side in self._alignments),
            multicolumn_format="c",
        )
        wide = len(self._tabulated(self.header, self.rows, "plain").partition("\n")[0]) > _COLUMN
        kind = "table*" if (wide if self.is_wide is None else self.is_wide) else "table"
        return "\n".join(
            [
                rf"\begin{{{kind}}}[tbp]",
                r"\centering\small",
                rf"\caption{{{escape.latex(self.caption)}}}\label{{tab:{label}}}",
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                tabular.rstrip() + "}",
                f"\\end{{{kind}}}\n",
            ]
        )

    @property
    def _alignments(self) -> list[str]:
        return ["left" if c < self.names else "right" for c in range(len(self.header))]

    def _tabulated(self, header: list[str], rows: list[list[str]], style: str) -> str:
        aligned = self._alignments if rows else None
        return tabulate(rows, header, style, disable_numparse=True, colalign=aligned)

    def _marked_up(
        self, escaped: Callable[[str], str], bold: str
    ) -> tuple[list[str], list[list[str]]]:
        """The escaped header and rows. `bold` is a format for the cells that stand out."""
        rows = [
            [(bold if (r, c) in self.bold else "%s") % escaped(cell) for c, cell in enumerate(row)]
            for r, row in enumerate(self.rows)
        ]
        return list(map(escaped, self.header)), rows


def heading(metric: str) -> str:
    """The metric's title, with an arrow to the better end."""
    return f"{metric_named(metric).title} {'↑' if metric_named(metric).higher_is_better else '↓'}"


def metric_value(value: float, metric: str, sign: str = "") -> str:
    """A value at the metric's precision. A `sign` of + shows that of a positive value too."""
    digits = 4 if metric.startswith("brier_binary") else 3
    return "undefined" if pd.isna(value) else f"{value:{sign}.{digits}f}".replace("-", "−")


def interval(row: Any) -> str:
    """A row's `low` and `high`."""
    return f"{metric_value(row.low, row.metric, '+')} to {metric_value(row.high, row.metric, '+')}"


def spanned(
    value: float | None, low: float | None = None, high: float | None = None, *, form: str
) -> str:
    """A value with its interval in brackets, if it has one. `form` is a format, such as ".2f"."""
    if pd.isna(value):
        return ABSENT
    ends = "" if pd.isna(low) else f" ({low:{form}} to {high:{form}})"
    return f"{value:{form}}{ends}".replace("-", "−")


def as_csv(table: pd.DataFrame) -> str:
    """A table as CSV, with every text made safe for a spreadsheet."""
    texts = table.select_dtypes("str")
    safe = {name: texts[name].map(escape.spreadsheet, na_action="ignore") for name in texts}
    header = [escape.spreadsheet(str(name)) for name in table.columns]
    return table.assign(**safe).to_csv(index=False, header=header, lineterminator="\n")


def csv_file(table: pd.DataFrame) -> bytes:
    """A result's table as the contents of a CSV file, with its numbers to six decimals."""
    return as_csv(table.round(6)).encode()
