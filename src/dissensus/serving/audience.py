"""Whom a prediction is for: the crowd, an annotator, a group, or each item's own annotator."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from dissensus.core.errors import InputError, counted, listing, quoted, suggestion
from dissensus.core.scale import caseless
from dissensus.ratings.formats.table import clean_id
from dissensus.serving.record import ModelRecord

Audience = str | int | Mapping[str, Any] | Iterable[Any]


class UnknownAnnotator(UserWarning):
    """The model has not met an annotator or a group, and gives the crowd's prediction."""


def unknown_annotators(names: Iterable[str]) -> str:
    """What to say of them."""
    return f"The model does not know {listing(names, 5)}, and gives the crowd's prediction instead."


def terms_for(who: Audience, model: ModelRecord, items: int) -> tuple[np.ndarray, list[str]]:
    """Each item's term, and the names that have none."""
    if not model.personal:
        raise InputError(
            "This model predicts for the crowd alone. Train it with per_annotator "
            "(--per-annotator)."
        )
    known, groups = model.personal.annotators, model.personal.groups
    if isinstance(who, str) and "=" in who and who not in known:
        who = dict([who.partition("=")[::2]])
    if isinstance(who, Mapping):
        columns = {caseless(name): terms for name, terms in groups.items()} | {"annotator": known}
        if len(who) != 1:
            raise InputError(f"Name one group, not {len(who)}.")
        ((column, who),) = who.items()
        if caseless(column) not in columns:
            hint = (
                suggestion(column, groups)
                if groups
                else "Train it with by_annotator (--by-annotator)."
            )
            raise InputError(f"The model knows no groups by {quoted(column)}. {hint}")
        known = columns[caseless(column)]
    one = isinstance(who, str) or not isinstance(who, Iterable)
    given: list[Any] = [who] if one else list(who)  # type: ignore[arg-type]
    if not one and len(given) != items:
        raise InputError(
            f"There are {counted(len(given), 'annotator')} for {counted(items, 'item')}. Give one "
            "for each, or one for all."
        )
    folded = {caseless(name): term for name, term in known.items()}
    names = ["" if pd.isna(name) else clean_id(str(name)) for name in given]
    terms = [known.get(name) or folded.get(caseless(name)) for name in names]
    unknown = dict.fromkeys(name for name, term in zip(names, terms, strict=True) if not term)
    width = model.outputs + 1
    matrix = np.reshape([term or [0.0] * width for term in terms], (-1, width))
    return np.broadcast_to(matrix, (items, width)), list(unknown)
