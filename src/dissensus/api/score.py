"""The call `score`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from dissensus.api.read import ReadResult, Source, for_each_question, questions_of
from dissensus.api.two_files import (
    GivenRatings,
    on_the_whole_scale,
    open_about,
    part_about,
    read_by_row,
    row_filter,
)
from dissensus.api.values import column_names, pair_names
from dissensus.core.errors import naming_keywords
from dissensus.judges.estimate.population import EstimateOptions
from dissensus.judges.score.of_annotators import (
    is_for_each_annotator,
    is_submission,
    submission_table,
    with_labels_as_shares,
)
from dissensus.judges.score.of_answers import check_score_options, score_answers
from dissensus.judges.score.of_predictions import score_predictions
from dissensus.judges.score.result import ScoreResult
from dissensus.reading.formats.table import Table
from dissensus.render.result import DictResult


def score(
    ratings: GivenRatings,
    predictions: Source,
    baseline: "Source | None" = None,
    *,
    probability: str | None = None,
    answer: str | Sequence[str] | None = None,
    epsilon: float | None = None,
    by: str | None = None,
    pair: str | Sequence[str] | None = None,
    answers_where: Mapping[str, Any] | None = None,
    **keys: Any,
) -> DictResult:
    """Measure a system's predictions or plain answers against the ratings.

    Parameters
    ----------
    ratings
        What `dissensus.read` returned; or any number of DataFrames, files and folders of ratings.
    predictions
        A DataFrame or a file with each item's text or id, and a `p_<level>` column for each level.
        Several days' decisions may be given as a list or a folder.
        What `predict` made of the very frame that was read needs no text.
    baseline
        Other predictions. The result then has the paired difference in each metric.
    probability
        The one column that holds a yes/no classifier's probability of positive.
    answer
        Columns of plain answers, one for each system, in place of probabilities. One whose
        answers differ between the annotators that its rows name holds a label for each of them.
    epsilon
        A system's head start in the alternative annotator test. The default is 0.1.
    by
        A column that tells items apart, such as the system. With `answer`, each of its values gets
        the judge's lean.
    pair
        For pairwise votes, the two columns that name the first and the second system.
    answers_where
        The values to keep in some columns of the second table alone.
    **keys
        How the files are read, as for `dissensus.read`. `where` applies to each that has the
        column.

    Returns
    -------
    dict
        What `dissensus score --json` prints: every metric, with its 95% interval. Like the other
        results, it prints as the command does, and has `warnings`, `to_json()` and `save(path)`.

    Examples
    --------
    >>> import dissensus, pandas as pd
    >>> votes = pd.DataFrame({"text": ["fine", "fine", "rude", "rude"], "rating": [0, 0, 0, 1]})
    >>> guess = pd.DataFrame({"text": ["fine", "rude"], "p_0": [1.0, 0.5], "p_1": [0.0, 0.5]})
    >>> dissensus.score(dissensus.read(votes), guess)["metrics"]["brier"]["value"]
    0.0
    """
    judges, sides, where = column_names(answer), pair_names(pair), row_filter(answers_where)
    options = EstimateOptions(judges, probability, by, pair=sides, answers_where=where)

    def part_of(source: Source, name: str, rated: ReadResult) -> Table:
        if name in tables:
            return part_about(tables[name], rated, options)
        asked = [own.question or "" for own in questions_of(rows)]
        return submission_table(Path(source), rated.ratings, rated.question, asked)

    def score_question(rated: ReadResult) -> ScoreResult:
        parts = [part_of(source, name, rated) for name, source in sources.items()]
        reading, scale = rated.dataset.reading, rated.ratings.items.scale
        are_labels = (
            len(judges) == 1 and not sides and is_for_each_annotator(parts[0], judges[0], reading)
        )
        if are_labels:
            parts = [
                with_labels_as_shares(own, judges[0], reading, scale)
                if own.matches(judges[0])
                else own
                for own in parts
            ]
        check_score_options(judges and not are_labels, epsilon, baseline, probability, by, sides)
        result: ScoreResult
        if judges and not are_labels:
            given = on_the_whole_scale(rated, parts[0])
            result = score_answers(rated.dataset, given, parts[0], judges, epsilon, by, sides)
        else:
            result = score_predictions(rated.source, rated.ratings, parts, probability, by)
        result.warnings[:0] = [warning for table in tables.values() for warning in table.warnings]
        return result

    with naming_keywords():
        check_score_options(
            judges, epsilon, baseline if len(judges) > 1 else None, probability, by, sides
        )
        rows = read_by_row(ratings, predictions, options, keys)
        sources = {"predictions": predictions} | (
            {} if baseline is None else {"baseline": baseline}
        )
        tables = {
            name: open_about(rows, source, name, options)
            for name, source in sources.items()
            if not is_submission(source)
        }
        return DictResult(for_each_question(rows, score_question))
