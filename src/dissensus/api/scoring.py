"""Scoring predictions, or judges' plain answers, against ratings."""

from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from dissensus.api.ratings import RatedItems, RatedQuestions, Source, each_question
from dissensus.api.values import column_names
from dissensus.core.errors import InputError, naming_keywords
from dissensus.evaluation import external, judges
from dissensus.evaluation.other_tables import check_questions_are_named, open_other, part_for
from dissensus.ratings.formats.frames import Frame
from dissensus.ratings.formats.table import Table
from dissensus.ratings.questions import by_question
from dissensus.serving.columns import is_predicted


class ScoredQuestion(NamedTuple):
    """One question's result, and the lines that say how its ratings were read."""

    question: str
    result: dict[str, Any]
    decisions: list[str]


def score(
    ratings: RatedItems | RatedQuestions,
    predictions: Source,
    baseline: Source | None = None,
    *,
    probability: str | None = None,
    answer: str | Sequence[str] | None = None,
    epsilon: float | None = None,
    by: str | None = None,
) -> dict[str, Any]:
    """Measure a system's predictions or plain answers against the ratings.

    Parameters
    ----------
    ratings
        What `dissensus.read` returned.
    predictions
        A DataFrame or a file with each item's text or id, and a `p_<level>` column for each level.
        What `predict` made of the very frame that was read needs no text.
    baseline
        Other predictions. The result then has the paired difference in each metric.
    probability
        The one column that holds a yes/no classifier's probability of positive.
    answer
        Columns of plain answers, one for each system, in place of probabilities.
    epsilon
        A system's head start in the alternative annotator test. The default is 0.1.
    by
        With `answer`, a column of either table. Each of its values gets the system's lean.

    Returns
    -------
    dict
        What `dissensus score --json` prints: every metric, with its 95% interval.

    Examples
    --------
    >>> import dissensus, pandas as pd
    >>> votes = pd.DataFrame({"text": ["fine", "fine", "rude", "rude"], "rating": [0, 0, 0, 1]})
    >>> guess = pd.DataFrame({"text": ["fine", "rude"], "p_0": [1.0, 0.5], "p_1": [0.0, 0.5]})
    >>> dissensus.score(dissensus.read(votes), guess)["metrics"]["brier"]["value"]
    0.0
    """
    answers = column_names(answer)
    with naming_keywords():
        scored = score_questions(ratings, predictions, baseline, probability, answers, epsilon, by)
        return by_question({question: result for question, result, _ in scored})


def score_questions(
    ratings: RatedItems | RatedQuestions,
    predictions: Source,
    baseline: Source | None,
    probability: str | None,
    answers: Sequence[str],
    epsilon: float | None,
    by: str | None,
) -> Iterator[ScoredQuestion]:
    """Score each question in turn. `dissensus score` and `dissensus.score` both call this."""
    judges.check_options(answers, epsilon, baseline, probability, by)
    questions, notes = each_question(ratings), list[str]()
    tables = [open_for(questions, predictions, "predictions", answers, notes)]
    if baseline is not None:
        tables.append(open_for(questions, baseline, "baseline", answers, notes))
    for question, rated in questions.items():
        files, own = rated._files, rated._ratings
        parts = [part_for(table, files.dataset.reading) for table in tables]
        if not answers:
            result, decisions = external.score(files, own, parts, probability)
        else:
            if by and not parts[0].matches(by):
                own = files.read_with_column(by)
            result = judges.score_answers(files.dataset, own, parts[0], answers, epsilon, by)
            decisions = own.log.decisions
        yield ScoredQuestion(question, result | {"warnings": notes + result["warnings"]}, decisions)


def open_for(
    questions: dict[str, RatedItems],
    source: Source,
    name: str,
    answers: Sequence[str],
    notes: list[str],
) -> Table:
    """Open a table that is about the rated items. `name` is its argument's, for messages."""
    if isinstance(source, str | PathLike):
        table = open_other(Path(source), answers)
    elif isinstance(source, pd.DataFrame):
        texts = next(iter(questions.values()))._texts
        has_only_predictions = all(is_predicted(column, questions) for column in source.columns)
        if has_only_predictions and texts is not None and source.index.equals(texts.index):
            source = pd.concat([texts, source], axis=1)
            notes.append(
                f"{name} has no text, so each row was given that of the ratings' same row."
            )
        table = open_other(Frame(source, name), answers)
    else:
        raise InputError(f"{name} is a {type(source).__name__}. Give a DataFrame or a path.")
    readings = [
        (rated._files.dataset.reading, rated._ratings.items) for rated in questions.values()
    ]
    check_questions_are_named(table, readings)
    return table
