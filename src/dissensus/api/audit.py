"""The call `audit`."""

from functools import partial
from os import PathLike
from pathlib import Path

from dissensus.annotators.audit import audit_ratings
from dissensus.annotators.result import AuditResult
from dissensus.api.frames import indexed_as_given
from dissensus.api.read import RatingsRead, ReadResult, for_each_question
from dissensus.core.errors import InputError, naming_keywords
from dissensus.core.settings import Device
from dissensus.model.options import fit_options
from dissensus.render.result import ByQuestion
from dissensus.training.parsing import parse_dataset


def audit(
    ratings: RatingsRead,
    *,
    with_model: bool = False,
    encoder: str | PathLike[str] | None = None,
    device: Device = "auto",
    cache: str | PathLike[str] | None = None,
) -> AuditResult | ByQuestion[AuditResult]:
    """Give each item's consensus and place in the queue, and each annotator's habit.

    Parameters
    ----------
    ratings
        What `dissensus.read` returned.
    with_model
        Whether each item's prediction, from a model that never saw it, counts too.
    encoder
        That model's encoder: a name, a hub id, a folder, or several with + between them.
    device
        Where that model is trained: "auto", "cpu" or "cuda".
    cache
        A folder in which that model's vectors are kept, so that no item is encoded twice.

    Returns
    -------
    AuditResult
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

    def audit_question(rated: ReadResult) -> AuditResult:
        log_q, notes = None, []
        if with_model:
            from dissensus.model.trainings import Trainings  # it imports torch

            options = fit_options(
                parse_dataset(rated.keys),
                rated.keys,
                rated.ratings.items,
                encoder=encoder,
                device=device,
            )
            trainings = Trainings(
                rated.source, rated.ratings, options, Path(cache) if cache else None
            )
            log_q = trainings.cross_fitted("all")
            notes = trainings.notes
        result = audit_ratings(rated.ratings, rated.dataset.positive_from, log_q)
        result.dataset, result.how_read = rated.dataset.name, [*result.how_read, *notes]
        if rated.frame is not None:
            result.indexer = partial(indexed_as_given, rated.frame, rated.dataset)
        return result

    with naming_keywords():
        if encoder and not with_model:
            raise InputError("--encoder is that of a model. Add --with-model too.")
        return for_each_question(ratings, audit_question)
