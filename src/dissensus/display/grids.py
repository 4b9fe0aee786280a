"""A table laid out for people: as Markdown, LaTeX or plain text."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd
from tabulate import tabulate

from dissensus.core import escape

Tables = dict[str, pd.DataFrame]  # by name
_COLUMN = 60  # characters that fit one column of a paper


@dataclass(frozen=True)
class Grid:
    """Cells are plain text, which each format escapes."""

    caption: str
    header: list[str]
    rows: list[list[str]]
    bold: set[tuple[int, int]] = field(default_factory=set)  # row, column
    names: int = 1  # the columns on the left that hold names, not numbers
    quotes_items: bool = False  # so it is shown only behind a click
    sections: tuple[int, ...] = ()  # the rows that have a rule above them, in LaTeX
    two_level: bool = False  # in LaTeX, a heading "A: B" is B, under an A that spans its neighbours

    def text(self) -> str:
        """The caption and the table as plain text, for a terminal."""
        return f"{self.caption}\n{self._tabulated(self.header, self.rows, 'plain')}\n"

    def markdown(self) -> str:
        """The caption, then the table."""
        header, rows = self._marked_up(escape.markdown, "**%s**")
        return f"{escape.markdown(self.caption)}\n\n{self._tabulated(header, rows, 'pipe')}\n"

    def latex(self, label: str) -> str:
        """A float that needs booktabs and graphicx, and shrinks to the page if it must."""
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
        kind = "table*" if wide else "table"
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
        rows = [
            [(bold if (r, c) in self.bold else "%s") % escaped(cell) for c, cell in enumerate(row)]
            for r, row in enumerate(self.rows)
        ]
        return list(map(escaped, self.header)), rows
