"""Estimating what people would say of all the items, from a judge and a few ratings."""

from collections.abc import Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from dissensus.api.ratings import RatedItems, RatedQuestions, Source, each_question
from dissensus.api.scoring import open_for
from dissensus.api.values import column_names
from dissensus.config.values import comma_list
from dissensus.core.errors import naming_keywords
from dissensus.display.estimates import estimates_text
from dissensus.evaluation.estimation import estimate_population
from dissensus.evaluation.other_tables import part_for
from dissensus.evaluation.population import Options, check_options, read_population
from dissensus.workflow.stored_pages import PageWithTables

ESTIMATE_FILES = PageWithTables("estimate", ("estimates.csv", "differences.csv"))
_DIFFERENCE_COLUMNS = ["group", "against", "quantity", "value", "low", "high", "p", "p_holm"]


class Estimated:
    """The result of `dissensus.estimate`.

    Attributes
    ----------
    estimates : pandas.DataFrame
        A row for each group and quantity: `value`, `low` and `high`, the same three after
        `judge_alone_` and `people_alone_`, and how many ratings one is `worth`.
    differences : pandas.DataFrame
        Each group less the group `against`, with `p` and `p_holm`.
    warnings : list of str
        Reasons not to trust the figures.

    With several questions, each table has a column `question`.
    """

    def __init__(self, results: dict[str, dict[str, Any]]) -> None:
        self._results = results
        self.estimates, self.differences = self._table("estimates"), self._table("differences")
        self.warnings = [
            f"{question}: {line}" if question else line
            for question, result in results.items()
            for line in result["warnings"]
        ]

    def _table(self, name: str) -> pd.DataFrame:
        rows = [
            row | {"question": question} if question else row
            for question, result in self._results.items()
            for row in result[name]
        ]
        return (
            pd.json_normalize(rows, sep="_") if rows else pd.DataFrame(columns=_DIFFERENCE_COLUMNS)
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write estimates.csv, any differences.csv, and the page estimate.html into a folder."""
        from dissensus.report.estimate_page import page  # it draws, which is slow to import

        tables = {"estimates.csv": self.estimates}
        if len(self.differences):
            tables["differences.csv"] = self.differences
        ESTIMATE_FILES.save(
            {Path(path): ESTIMATE_FILES.files(tables, partial(page, self._results))}
        )

    def __repr__(self) -> str:
        texts = [estimates_text(result, question) for question, result in self._results.items()]
        return "\n".join([*texts, *(f"Warning: {line}" for line in self.warnings)])


def estimate(
    ratings: RatedItems | RatedQuestions,
    answers: Source,
    *,
    answer: str | Sequence[str] | None = None,
    probability: str | None = None,
    by: str | None = None,
    against: str | None = None,
    paired_by: str | None = None,
    pair: str | Sequence[str] | None = None,
) -> Estimated:
    """Estimate the mean rating or the shares that people would give to all the items.

    Parameters
    ----------
    ratings
        What `dissensus.read` returned for people's ratings of a random sample of the items.
    answers
        A DataFrame or a file with a row for every item, rated or not, and its text or id.
    answer
        The columns of the judges' answers, which are pooled. Without any, the table holds
        `p_<level>` columns, as from `predict`.
    probability
        The one column that holds a yes/no classifier's probability of positive.
    by
        The column that names each item's group, such as the system that wrote it.
    against
        The group that each other group is compared with.
    paired_by
        The column of what the groups share, such as the prompt. It narrows the differences.
    pair
        For pairwise votes, the two columns that name the first and the second system.

    Returns
    -------
    Estimated
        It has the DataFrames `estimates` and `differences`, `warnings`, and `save(path)`.

    Examples
    --------
    >>> import dissensus, pandas as pd
    >>> judged = pd.DataFrame({"id": range(1000), "judge": [2, 3, 4, 5] * 250})
    >>> rated = judged[:100].assign(rating=lambda table: table.judge - 1)
    >>> ratings = dissensus.read(rated, item="id", rating="rating", scale="1..5")
    >>> mean = dissensus.estimate(ratings, judged, answer="judge").estimates.iloc[0]
    >>> print(f"{mean.value:.1f}, where the judge says {mean.judge_alone_value:.1f}")
    2.5, where the judge says 3.5
    """
    judges = column_names(answer)
    sides = comma_list(pair) if isinstance(pair, str) else column_names(pair)
    group = None if against is None else str(against)
    with naming_keywords():
        options = Options(judges, probability, by, group, paired_by, sides)
        return Estimated(estimate_questions(ratings, answers, options))


def estimate_questions(
    ratings: RatedItems | RatedQuestions, answers: Source, options: Options
) -> dict[str, dict[str, Any]]:
    """Each question's JSON. `dissensus estimate` and `dissensus.estimate` both call this."""
    questions, results = each_question(ratings), {}
    table = open_for(questions, answers, "answers", options.answer, [])
    for question, rated in questions.items():
        dataset, own = rated._files.dataset, rated._ratings
        check_options(options, own.items)
        cut, part = own.items.scale.cut(dataset.positive_from), part_for(table, dataset.reading)
        population = read_population(part, own, dataset.reading, cut, options)
        results[question] = estimate_population(own, cut, population, options.against)
    return results
