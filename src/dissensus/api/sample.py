"""The call `sample`."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from dissensus.api.read import Source, questions_of
from dissensus.api.two_files import (
    GivenRatings,
    on_the_whole_scale,
    open_about,
    open_source,
    part_about,
    read_by_row,
    row_filter,
    source_names,
)
from dissensus.api.values import column_names, pair_names, plain_keys
from dissensus.core.checking import validate
from dissensus.core.errors import naming_keywords
from dissensus.judges.estimate.estimate_inputs import read_estimate_inputs
from dissensus.judges.estimate.population import EstimateOptions
from dissensus.judges.other_tables import part_for, questions_in
from dissensus.judges.sample.candidates import Candidates, rated_candidates, unrated_candidates
from dissensus.judges.sample.draw import draw_sample
from dissensus.judges.sample.options import SampleOptions
from dissensus.judges.sample.sheet import SheetPlan, plan_sheet
from dissensus.reading.settings import Reading


def sample(
    items: Source,
    *,
    size: int | None = None,
    margin: float | None = None,
    by: str | None = None,
    against: str | None = None,
    paired_by: str | None = None,
    pair: str | Sequence[str] | None = None,
    ratings: "GivenRatings | None" = None,
    answer: str | Sequence[str] | None = None,
    assign: str | Sequence[str] | None = None,
    seed: int = 0,
    out: str | PathLike[str] | None = None,
    force: bool = False,
    answers_where: Mapping[str, Any] | None = None,
    **keys: Any,
) -> pd.DataFrame:
    """Draw items for people to rate, as `estimate` and a model's promises need them.

    Parameters
    ----------
    items
        A DataFrame or a file with a row for every item, and its id or its text.
    size
        How many new items to draw, from each group if there are groups.
    margin
        In place of `size`: half the width that each group's 95% interval should have.
    by
        The column that names each item's group, such as the system that wrote it.
    against
        The group from which each other's difference should have that `margin`.
    paired_by
        The column of what the groups share, such as the prompt. Each group gets the same ones.
    pair
        For pairwise votes, the two columns that name the first and the second system.
    ratings
        The ratings so far, as for `estimate`. Their items are not drawn again, unless they changed.
    answer
        The columns of the judges' answers. They are kept off the sheet, and lower the size needed.
    assign
        The people to deal the items to. Each meets every group equally.
    seed
        It decides the draw.
    out, force
        A .csv or .xlsx file to write the sheet to, and whether it may replace another.
    answers_where
        The values to keep in some columns of `items` alone.
    **keys
        How the files are read, as for `dissensus.read`. `text` names all that the annotators see.

    Returns
    -------
    pandas.DataFrame
        The sheet: the items in a random order, with a key, their texts, `annotator` and `rating`.
        `attrs["result"]` prints as the command does, and has `expected_margin` and `warnings`.

    Examples
    --------
    >>> import dissensus, pandas as pd
    >>> outputs = pd.DataFrame({"id": range(1000), "system": ["old", "new"] * 500, "judge": 3})
    >>> outputs["response"] = "The answer is " + outputs["id"].astype(str)
    >>> sheet = dissensus.sample(outputs, size=20, by="system")
    >>> len(sheet), list(sheet)
    (40, ['id', 'response', 'annotator', 'rating'])
    """
    columns = EstimateOptions(
        answer=column_names(answer),
        by=by,
        against=None if against is None else str(against),
        paired_by=paired_by,
        pair=pair_names(pair),
        answers_where=row_filter(answers_where),
        table=source_names(items, "items.csv")[0],
    )
    options = SampleOptions(columns, size, margin, pair_names(assign), seed)
    with naming_keywords():
        options.check()
        if ratings is None:
            candidates, plan = _first_round(items, columns, keys)
        else:
            candidates, plan = _later_round(items, ratings, columns, keys)
        result = draw_sample(candidates, plan, options)
        if out is not None:
            result.write(Path(out), force=force)
    sheet = result.sheet.copy()
    sheet.attrs["result"] = result
    return sheet


def _first_round(
    items: Source, columns: EstimateOptions, keys: dict[str, Any]
) -> tuple[list[Candidates], SheetPlan]:
    """Each question's items, and the sheet's columns, where nothing has been rated."""
    of_ratings = ("positive_from", "texts", "mirror")
    reading = validate(Reading, plain_keys({k: keys[k] for k in keys if k not in of_ratings}))
    table = open_source(items, "items", reading, columns)
    for name in reading.where:
        table.find(name, "--where")
    questions = questions_in(table, reading)
    readings = [reading.model_copy(update={"asked": name}) for name in questions] or [reading]
    parts = [part_for(table, own, columns.answers_where) for own in readings]
    plan = plan_sheet(parts[0], reading, columns, questions)
    return [unrated_candidates(part, reading, columns, plan.texts) for part in parts], plan


def _later_round(
    items: Source, ratings: GivenRatings, columns: EstimateOptions, keys: dict[str, Any]
) -> tuple[list[Candidates], SheetPlan]:
    """The same, beside the ratings so far."""
    rows = read_by_row(ratings, items, columns, keys)
    table, questions, every = open_about(rows, items, "items", columns), questions_of(rows), []
    for rated in questions:
        part = part_about(table, rated, columns)
        given = on_the_whole_scale(rated, part)
        every.append(read_estimate_inputs(part, given, rated.dataset, columns, for_sample=True))
    reading, joined = questions[0].dataset.reading, every[0].joined
    asked = [own.question for own in questions if own.question and not reading.multi_label]
    plan = plan_sheet(joined.table, reading, columns, asked, joined.text_columns)
    return list(map(rated_candidates, every)), plan
