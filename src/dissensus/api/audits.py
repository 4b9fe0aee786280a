"""Auditing ratings in this process."""

from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from dissensus.annotators import audit as audits
from dissensus.api.ratings import RatedItems, RatedQuestions, each_question
from dissensus.config.values import Device
from dissensus.core.errors import InputError, naming_keywords


class Audited:
    """The result of `dissensus.audit`.

    Attributes
    ----------
    items : pandas.DataFrame
        Each item's consensus, expected rating and place in the queue to be rated again.
    annotators : pandas.DataFrame
        Each annotator's lean, reliability and habit.
    groups : pandas.DataFrame
        The same figures for each group of annotators, if `by_annotator` named any.
    warnings : list of str

    With several questions, each table has a column `question`. Where a DataFrame was read, `items`
    and `annotators` are indexed by its own ids, in their own type, and so join with it. Where the
    ratings are true and false, the column `label` holds the consensus as a bool.
    """

    def __init__(self, questions: dict[str, RatedItems], results: dict[str, audits.Audit]) -> None:
        self._questions, self._results = questions, results
        self.items = self._table("items", indexed_by="item_id")
        self.annotators = self._table("annotators", indexed_by="annotator")
        self.groups = self._table("groups")
        self.warnings = [line for result in results.values() for line in result.warnings]
        if all(result.summary.scale == ["false", "true"] for result in results.values()):
            self.items["label"] = self.items["consensus"] == "true"

    def _table(self, name: str, indexed_by: str | None = None) -> pd.DataFrame:
        parts = []
        for question, result in self._results.items():
            part = getattr(result, name)
            if indexed_by:
                part = self._questions[question]._indexed(part, indexed_by)
            parts.append(part.assign(question=question) if question else part)
        has_ids = not any(isinstance(part.index, pd.RangeIndex) for part in parts)
        return pd.concat(parts, ignore_index=not (indexed_by and has_ids))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the tables and the page into a folder, or into one inside it for each question."""
        from dissensus.workflow.stored_audits import AUDIT_FILES, files_of  # slow to import

        files = {}
        for question, result in self._results.items():
            dataset = self._questions[question]._files.dataset.name
            files[Path(path, dataset if question else "")] = files_of(result, dataset, question)
        AUDIT_FILES.save(files)

    def __repr__(self) -> str:
        from dissensus.report.audit_findings import audit_text  # slow to import

        return "\n".join(audit_text(result, question) for question, result in self._results.items())


def audit(
    ratings: RatedItems | RatedQuestions,
    *,
    with_model: bool = False,
    encoder: str | PathLike[str] | None = None,
    device: Device = "auto",
) -> Audited:
    """Give each item's consensus and place in the queue, and each annotator's habit.

    Parameters
    ----------
    ratings
        What `dissensus.read` returned.
    with_model
        Whether each item's prediction, from a model that never saw it, counts too.
    encoder
        That model's encoder: a name, a hub id or a folder.
    device
        Where that model is trained: "auto", "cpu" or "cuda".

    Returns
    -------
    Audited
        It has the DataFrames `items`, `annotators` and `groups`, `warnings`, and `save(path)`.

    Examples
    --------
    >>> import dissensus, pandas as pd
    >>> votes = pd.DataFrame(
    ...     {"text": ["a b"] * 3 + ["c d"] * 3, "rater": [1, 2, 3] * 2, "label": list("yyynny")}
    ... )
    >>> items = dissensus.audit(dissensus.read(votes, nominal=True)).items
    >>> items.sort_values("text")["consensus"].tolist()
    ['y', 'n']
    """
    if encoder and not with_model:
        raise InputError("encoder is for with_model=True. Set that too.")
    questions, predictions = each_question(ratings), {}
    with naming_keywords():
        if with_model:
            from dissensus.api.trainings import Trainings  # it imports torch

            for question, rated in questions.items():
                trainings = Trainings(rated, {"device": device}, encoder=encoder)
                predictions[question] = trainings.cross_fitted("all")
        return audit_questions(questions, predictions)


def audit_questions(questions: dict[str, RatedItems], log_q: dict[str, np.ndarray]) -> Audited:
    """Audit each question, with a model's log-probabilities for those that have them."""
    results = {
        question: audits.audit(
            rated._ratings, rated._files.dataset.positive_from, log_q.get(question)
        )
        for question, rated in questions.items()
    }
    return Audited(questions, results)
