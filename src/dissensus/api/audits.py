"""Auditing ratings in this process."""

from os import PathLike
from pathlib import Path

import pandas as pd

from dissensus.annotators import audit as audits
from dissensus.api.ratings import RatedItems, RatedQuestions, each_question
from dissensus.config.values import Device
from dissensus.core.errors import InputError, naming_keywords


class Audited:
    """The tables of `dissensus audit`. With several questions, each has a column `question`."""

    def __init__(self, found: dict[str, tuple[str, audits.Audit]]) -> None:
        self._found = found
        self.items, self.annotators, self.groups = map(
            self._table, ("items", "annotators", "groups")
        )
        self.warnings = [line for _, each in found.values() for line in each.warnings]

    def _table(self, name: str) -> pd.DataFrame:
        parts = {question: getattr(each, name) for question, (_, each) in self._found.items()}
        named = (part.assign(question=q) if q else part for q, part in parts.items())
        return pd.concat(named, ignore_index=True)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the tables and the page into a folder."""
        from dissensus.workflow import stored_audits  # it draws, which is slow to import

        files = {}
        for question, (dataset, result) in self._found.items():
            folder = Path(path, dataset if question else "")
            files[folder] = stored_audits.files_of(result, dataset, question)
        stored_audits.save(files)


def audit(
    ratings: RatedItems | RatedQuestions,
    *,
    with_model: bool = False,
    encoder: str | PathLike[str] | None = None,
    device: Device = "auto",
) -> Audited:
    """Each item's consensus and place in the queue, and each annotator's habit.

    `with_model` lets cross-fitted predictions count too, from a model on this `encoder`.
    """
    if encoder and not with_model:
        raise InputError("encoder is for with_model=True. Set that too.")
    found = {}
    with naming_keywords():
        for question, each in each_question(ratings).items():
            dataset, log_q = each._files.dataset, None
            if with_model:
                from dissensus.api.trainings import Trainings  # it imports torch

                log_q = Trainings(each, {"device": device}, encoder=encoder).cross_fitted("all")
            found[question] = (
                dataset.name,
                audits.audit(each._ratings, dataset.positive_from, log_q),
            )
    return Audited(found)
