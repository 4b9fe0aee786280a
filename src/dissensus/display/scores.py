"""The result of scoring predictions, as one sentence and a table."""

import textwrap
from typing import Any

from dissensus.core.errors import counted
from dissensus.display.grids import Grid
from dissensus.display.numbers import ABSENT, spanned
from dissensus.display.wording import score_words
from dissensus.metrics.measures import METRICS

Result = dict[str, Any]  # what `score --json` prints of one question

# The figures of a file's own columns `flag` and `decision`, and whether higher is better.
_WRITTEN = {
    ("flag", "precision"): True,
    ("flag", "recall"): True,
    ("flag", "f1"): True,
    ("decision", "error"): False,
    ("decision", "review"): False,
}


def files_of(result: Result) -> list[Result]:
    """The part of the result that is about each file: the predictions, and any baseline."""
    return [result, result["baseline"]] if "baseline" in result else [result]


def scores_text(result: Result) -> str:
    """The verdict on the primary metric, every figure, and why any is undefined."""
    reasons = {
        f"{name} is undefined: {entry['undefined']}.": None
        for file in files_of(result)
        for name, entry in file["metrics"].items()
        if "undefined" in entry
    }
    return "\n".join([textwrap.fill(_verdict(result), 100), "", _grid(result).text(), *reasons])


def _verdict(result: Result) -> str:
    """One sentence, on one proper score, against the baseline or else against the prior."""
    test, name = result["primary"], result["primary"]["metric"]
    if "baseline" in result:
        rival, its_value = result["baseline"]["file"], result["baseline"]["metrics"][name]["value"]
    else:
        rival, its_value = "always predicting the mean shares", result["prior"][name]
    if test["p"] is None:
        relation = "cannot be tested, on so few items, against"
    elif test["p"] > 0.05:
        relation = "is not shown to differ from"
    else:
        is_better = (test["delta"] > 0) == METRICS[name].higher_is_better
        relation = "is clearly better than" if is_better else "is clearly worse than"
    return (
        f"{result['file']} {relation} {rival}: its {score_words(name)} is "
        f"{result['metrics'][name]['value']:.4f}, against {its_value:.4f}."
    )


def _cell(entry: Result | None, key: str = "value", form: str = ".4f") -> str:
    if entry is None:
        return ABSENT
    if entry[key] is None:
        return "undefined"
    return spanned(entry[key], entry["low"], entry["high"], form=form)


def _arrow(name: str, higher_is_better: bool) -> str:
    return f"{name} {'↑' if higher_is_better else '↓'}"


def _grid(result: Result) -> Grid:
    files, rows = files_of(result), []
    header = ["Metric", *(file["file"] for file in files), "Mean shares"]
    if "difference" in result:
        header += ["Difference", "p", "Holm p"]
    for name in dict.fromkeys(name for file in files for name in file["metrics"]):
        row = [_arrow(name, METRICS[name].higher_is_better)]
        row += [_cell(file["metrics"].get(name)) for file in files]
        row.append(spanned(result["prior"].get(name), form=".4f"))
        if test := result.get("difference", {}).get(name):
            row.append(_cell(test, "delta", "+.4f"))
            row += [spanned(test[key], form=".3f") for key in ("p", "p_holm")]
        rows.append(row)
    for (column, figure), higher_is_better in _WRITTEN.items():
        if any(column in file for file in files):
            cells = [_cell(file.get(column, {}).get(figure)) for file in files]
            rows.append([_arrow(f"{column}.{figure}", higher_is_better), *cells])
    rows = [row + [ABSENT] * (len(header) - len(row)) for row in rows]
    return Grid(f"{counted(result['items'], 'item')}, with 95% bootstrap intervals", header, rows)
