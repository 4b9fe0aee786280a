"""The call `estimate`."""

from collections.abc import Mapping, Sequence
from typing import Any

from dissensus.api.read import ReadResult, Source, for_each_question
from dissensus.api.two_files import (
    GivenRatings,
    on_the_whole_scale,
    open_about,
    part_about,
    read_by_row,
    row_filter,
    source_names,
)
from dissensus.api.values import column_names, pair_names
from dissensus.core.errors import naming_keywords
from dissensus.judges.estimate.estimate import estimate_population
from dissensus.judges.estimate.estimate_inputs import EstimateInputs, read_estimate_inputs
from dissensus.judges.estimate.population import EstimateOptions
from dissensus.judges.estimate.result import EstimateResult
from dissensus.judges.gate import Requirement
from dissensus.judges.sample.settling import explain_gate
from dissensus.render.result import ByQuestion


def estimate(
    ratings: GivenRatings,
    answers: Source,
    *,
    answer: str | Sequence[str] | None = None,
    probability: str | None = None,
    by: str | None = None,
    against: str | None = None,
    paired_by: str | None = None,
    pair: str | Sequence[str] | None = None,
    strata: str | None = None,
    require: str | Sequence[str] | None = None,
    answers_where: Mapping[str, Any] | None = None,
    **keys: Any,
) -> EstimateResult | ByQuestion[EstimateResult]:
    """Estimate the mean rating or the shares that people would give to all the items.

    Parameters
    ----------
    ratings
        People's ratings of a random sample of the items: any number of DataFrames, files and
        folders, or what `dissensus.read` returned.
    answers
        A DataFrame or a file with a row for every item, rated or not, and its text or id.
    answer
        The columns of the judges' answers, which are weighted by how well they follow the people.
        Without any, the table holds `p_<level>` columns, as from `predict`.
    probability
        The one column that holds a yes/no classifier's probability of positive.
    by
        The column that names each item's group, such as the system that wrote it.
    against
        The group that each other group is compared with, or "all" for every pair.
    paired_by
        The column of what the groups share, such as the prompt. It narrows the differences.
    pair
        For pairwise votes, the two columns that name the first and the second system.
    strata
        The column within each of whose values the rated items were drawn at random.
    require
        Conditions such as "mean.low>=3.5". The result's `gate` says what came of each.
    answers_where
        The values to keep in some columns of the second table alone.
    **keys
        How the files are read, as for `dissensus.read`. `where` applies to each that has the
        column.

    Returns
    -------
    EstimateResult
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
    options = EstimateOptions(
        answer=column_names(answer),
        probability=probability,
        by=by,
        against=None if against is None else str(against),
        paired_by=paired_by,
        pair=pair_names(pair),
        strata=strata,
        answers_where=row_filter(answers_where),
        sources=source_names(ratings, "ratings.csv"),
        table=source_names(answers, "answers.csv")[0],
    )
    estimates: list[tuple[EstimateResult, EstimateInputs]] = []

    def estimate_question(rated: ReadResult) -> EstimateResult:
        part = part_about(table, rated, options)
        inputs = read_estimate_inputs(part, on_the_whole_scale(rated, part), rated.dataset, options)
        result = estimate_population(inputs)
        estimates.extend([(result, inputs)] if requirements else [])
        return result

    with naming_keywords():
        options.check()
        requirements = list(map(Requirement.parse, column_names(require)))
        rows = read_by_row(ratings, answers, options, keys)
        table = open_about(rows, answers, "answers", options)
        results = for_each_question(rows, estimate_question)
        if requirements:
            explain_gate(requirements, estimates)
        return results
