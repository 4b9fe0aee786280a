"""The size, fonts, panels and key that all figures share."""

import io
import textwrap
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from string import ascii_lowercase
from typing import Any

import matplotlib as mpl
import numpy as np
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from dissensus.render.display_names import readable
from dissensus.render.look import Look, looking

Styles = dict[str, dict[str, Any]]
PALETTE = sns.color_palette("colorblind")
_CHARACTER = 0.066  # inches, on average, of a key's or a tick's text
_SIDE_BY_SIDE = 5.5  # inches, from which panels with named rows stand beside each other
_CJK_FONTS = ("Noto Sans CJK JP", "Source Han Sans", "Arial Unicode MS", "Microsoft YaHei")
BAND: dict[str, Any] = {"alpha": 0.15, "linewidth": 0}


@contextmanager
def themed(look: Look) -> Iterator[None]:
    """Draw and save the block's figures in the theme, with names for people."""
    settings: Any = {
        **sns.axes_style("whitegrid"),
        **sns.plotting_context("paper", font_scale=0.9),
        "figure.figsize": (look.width, 3),
        "figure.constrained_layout.use": True,
        "figure.titlesize": "medium",
        "axes.titlelocation": "left",
        "axes.titley": 1.0,  # or each pass would measure the axes, to lift the title above them
        "font.family": ["sans-serif", *_cjk_fonts()],
        "font.sans-serif": ["DejaVu Sans"],
        "grid.color": "0.92",
        "text.parse_math": False,  # a level called $5 is no formula
        "text.hinting": "no_hinting",  # so that a text is as wide in every format
        "pdf.fonttype": 42,  # publishers refuse Type 3
        "svg.hashsalt": "dissensus",
    }
    with mpl.rc_context(settings), looking(look), readable(look.names):
        yield


def _cjk_fonts() -> list[str]:
    installed = {font.name for font in fontManager.ttflist}
    return [name for name in _CJK_FONTS if name in installed][:1]


def as_bytes(figure: Figure, kind: str, *, as_text: bool = False) -> bytes:
    """As pdf, png or svg. The same figure gives the same bytes.

    `as_text` leaves an SVG's letters to the browser, which has fonts for every script.
    """
    undated: Any = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)
    settings: Any = {
        "svg.fonttype": "none" if as_text else "path",
        "figure.constrained_layout.use": False,
    }
    with mpl.rc_context(settings), warnings.catch_warnings(record=True, action="always") as caught:
        # `savefig` would draw the whole figure an extra time, only to lay it out.
        if layout := figure.get_layout_engine():
            layout.execute(figure)
            figure.set_layout_engine(None)
        figure.savefig(file := io.BytesIO(), format=kind, dpi=200, metadata=undated)
    if not as_text and any("missing from" in str(warning.message) for warning in caught):
        print(
            "Warning: no installed font has all of a figure's letters, so its file shows boxes. "
            f"Install {_CJK_FONTS[0]}, and empty {mpl.get_cachedir()}. The report is not affected."
        )
    return file.getvalue()


def width() -> float:
    """The figures' width, in inches."""
    return float(mpl.rcParams["figure.figsize"][0])


def is_wide() -> bool:
    """Whether panels with named rows have room to stand side by side."""
    return width() >= _SIDE_BY_SIDE


def wrapped(text: str, inches: float) -> str:
    """A text in lines that are about this long at most."""
    return textwrap.fill(_drawable(text), max(8, int(inches / _CHARACTER)), break_on_hyphens=False)


def titled(figure: Figure, title: str) -> Figure:
    """Add a title above a figure, which grows to make room."""
    figure.suptitle(wrapped(title, 0.85 * width()), fontweight="bold")
    figure.set_figheight(figure.get_figheight() + 0.2)
    return figure


def panels(
    titles: Sequence[str], height: float, least_width: float = 2.2, most_columns: int = 4
) -> tuple[Figure, list[Any]]:
    """A lettered panel for each title, in as many rows of this height as the width calls for."""
    rows = -(-len(titles) // max(1, min(most_columns, int(width() // least_width))))
    columns = -(-len(titles) // rows)
    figure = Figure(figsize=(width(), rows * height))
    axes = [figure.add_subplot(rows, columns, place) for place in range(1, len(titles) + 1)]
    _letter(axes, titles, width() / columns - 0.5)
    return figure, axes


def row_panels(parts: Sequence[tuple[str, Sequence[str]]], columns: int) -> tuple[Figure, Any]:
    """Panels whose rows have names: for each title and its names, `columns` that share them."""
    across = columns if is_wide() else 1
    labels = [[wrapped(name, min(2.4, 0.48 * width())) for name in names] for _, names in parts]
    heights = [
        0.7 + len(names) * (0.07 + 0.115 * max((name.count("\n") + 1 for name in names), default=1))
        for names in labels
    ]
    stacked = np.repeat(heights, columns // across)
    figure = Figure(figsize=(width(), stacked.sum()))
    axes = np.reshape(
        figure.subplots(len(stacked), across, height_ratios=list(stacked)), (-1, columns)
    )
    for row, names in zip(axes, labels, strict=True):
        for place, ax in enumerate(row):
            ax.set_yticks(range(len(names)), [] if place % across else names, fontsize="small")
            ax.set_ylim(len(names) - 0.5, -0.5)
            ax.xaxis.set_major_locator(MaxNLocator(3))
    titles = [title for title, _ in parts for _ in range(columns)]
    _letter(list(axes.flat), titles, 0.45 * width() / across + 0.3 * (across - 1))
    return figure, axes


def _letter(axes: Sequence[Any], titles: Sequence[str], inches: float) -> None:
    for place, (ax, title) in enumerate(zip(axes, titles, strict=True)):
        letter = f"({ascii_lowercase[place % 26]}) " if len(axes) > 1 else ""
        ax.set_title(wrapped(letter + title, 0.9 * inches))


def legend(figure: Figure, styles: Styles, band: str = "") -> None:
    """A key below the panels, for which the figure grows. `band` says what the shaded areas are."""
    handles: list[Any] = [Line2D([], [], **style) for style in styles.values()]
    handles += [Patch(color="0.2", **BAND)] if band else []
    names = [wrapped(name, width() - 0.8) for name in filter(None, [*styles, band])]
    widest = max(len(line) for name in names for line in name.split("\n")) * _CHARACTER + 0.65
    columns = max(1, min(len(names), int(width() // widest)))
    lines = sum(name.count("\n") + 1 for name in names)
    figure.set_figheight(figure.get_figheight() + 0.1 + 0.17 * -(-lines // columns))
    place: Any = {"loc": "outside lower center", "ncols": columns, "columnspacing": 1}
    figure.legend(handles, names, frameon=False, handlelength=2.5, **place)


def shortened(name: object, room: int = 14) -> str:
    """A name on one line, in at most `room` characters."""
    text = " ".join(_drawable(str(name)).split())
    return text if len(text) <= room else f"{text[: room - 1]}…"


def _drawable(text: str) -> str:
    """A text with a space for each control character, which an SVG may not hold."""
    return "".join(" " if unicodedata.category(c) in ("Cc", "Cs", "Cn") else c for c in text)
