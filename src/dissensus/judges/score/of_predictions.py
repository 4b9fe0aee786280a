"""The metrics, with intervals, for predictions that any system made."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from dissensus.core.counts import distribution, most_frequent, mostly_positive
from dissensus.core.errors import InputError, counted, listing, quoted
from dissensus.core.items import Items, Ratings
from dissensus.core.prediction_columns import DECISION, FLAG, REVIEW, SEEN
from dissensus.core.scale import Level, caseless
from dissensus.judges.answer_cells import truth_value
from dissensus.judges.measurements import AdjustedDifference, Measurement, PairedDifference
from dissensus.judges.probabilities import own_scale, stated_cut
from dissensus.judges.score.of_promises import LiveChecks, check_promises
from dissensus.judges.score.prediction_file import JoinedPredictions, read_predicted
from dissensus.judges.score.result import FileScores, Measurements, PredictionScores
from dissensus.reading.datasets import DatasetFiles
from dissensus.reading.formats.table import Table
from dissensus.stats.bootstrap import (
    DRAWS,
    Estimate,
    bootstrap,
    effective_groups,
    holm,
    shares_with_intervals,
)
from dissensus.stats.claims import LEAST_GROUPS
from dissensus.stats.metrics import METRICS, measure, or_none
from dissensus.stats.scored import Scored
from dissensus.stats.single_ratings import most_frequent_ratings, named_ratings, single_errors


def score_predictions(
    source: DatasetFiles,
    ratings: Ratings,
    tables: Sequence[Table],
    probability: str | None,
    by: str | None = None,
) -> PredictionScores:
    """One table's metrics, or two tables' and their paired differences, on the items they share.

    The ratings were read by row. Items that a model has met in training are left out.
    """
    dataset = source.dataset
    is_inferred = not (dataset.scale or dataset.bins or dataset.multi_label)
    if is_inferred and (levels := own_scale(tables, ratings.items.scale.levels)):
        ratings = source.read(scale=levels)
        ratings.log.decisions.append("the scale is taken from the predictions' columns")
    cut = _positive_from(tables, ratings.items, dataset.positive_from)
    files = [
        read_predicted(table, ratings, cut, dataset.reading, probability, by) for table in tables
    ]
    first = files[0].joined
    items, log = first.ratings.items, first.ratings.log
    subjects = [first.subject, *(file.joined.subject_of_origin[first.origin] for file in files[1:])]
    q, written = (
        [
            getattr(file, frame).reindex(own).reset_index(drop=True)
            for file, own in zip(files, subjects, strict=True)
        ]
        for frame in ("q", "written")
    )
    is_predicted = np.array([own.notna().all(axis=1) for own in q])
    if not is_predicted.all(0).any():
        raise InputError(
            f"{' and '.join(f.name for f in files)} share no item. Predict the same items."
        )
    has_met = np.array(
        [
            own.get(SEEN, pd.Series("", own.index))
            .fillna("")
            .map(caseless)
            .isin(["train", "validation"])
            for own in written
        ]
    )
    rows = np.flatnonzero(is_predicted.all(0) & ~has_met.any(0))
    withheld = None
    if not len(rows):  # the figures are worked out all the same, so that each has its null
        rows = np.flatnonzero(is_predicted.all(0))
        withheld = (
            "The model has met every rated item in training, so no figure is given. Score items "
            "that it has not met."
        )

    systems = [
        _beside_ratings(items, cut, rows, file, own.to_numpy()[rows], cells.iloc[rows])
        for file, own, cells in zip(files, q, written, strict=True)
    ]
    used, of_item = named_ratings(first.ratings, rows)

    def with_single(scored: Scored, q: np.ndarray) -> Scored:
        return replace(
            scored, single=single_errors(q, first.ratings.level[used], of_item, len(rows))
        )

    for index, (file, own) in enumerate(zip(files, subjects, strict=True)):
        if (of_ratings := file.of_ratings(first.ratings, own)) is not None:
            systems[index] = with_single(systems[index], of_ratings[used])
    baseline = None
    if systems[0].single is not None:
        commonest = with_single(systems[0], most_frequent_ratings(first.ratings, used))
        baseline = measure(commonest, ("error_rate", "distance"))
    prior = _prior(systems[0])
    primary = "brier_binary" if any(s.binary for s in systems) else systems[0].main_metric
    groups = [items.group_codes[rows]]
    estimates = bootstrap({k: [s] for k, s in enumerate(systems)}, groups, list(METRICS), DRAWS)
    rival = estimates if len(files) > 1 else bootstrap({1: [prior]}, groups, [primary], DRAWS)
    live = [
        check_promises(file, own.iloc[rows], items, cut)
        for file, own in zip(files, written, strict=True)
    ]
    scores = [
        FileScores(
            file=file.name,
            matched_by=file.joined.matched_by,
            unmatched_predictions=file.unmatched_rows,
            unmatched_items=int((~is_predicted[index]).sum()),
            lapsed_items=file.joined.lapsed,
            seen_items=int(has_met[index].sum()),
            metrics={
                n: Measurement.of_metric(n, e) for (k, n), e in estimates.items() if k == index
            },
            **_with_checks(
                score_written(file.name, written[index].iloc[rows], items, cut), live[index]
            ),
            promises=live[index].promises or None,
        )
        for index, file in enumerate(files)
    ]
    warnings = [
        *log.warnings,
        *(line for file in files for line in file.warnings),
        *too_few_groups(items, rows),
    ]
    if left_out := int((~is_predicted.all(0)).sum()):
        where = "both files" if len(files) > 1 else files[0].name
        warnings.append(
            f"{counted(left_out, 'rated item')} had no prediction in {where}, and were not scored."
        )
    if live[0].review is not None:
        warnings.append(
            "Only reviewed items were rated, which are mostly the hard ones. The flag's and the "
            "decisions' figures are those of the spot checks, and the metrics those of the "
            "reviewed."
        )
    result = PredictionScores(
        items=len(rows),
        scale=list(items.scale.levels),
        positive=list(items.scale.levels[cut:]) if cut else [],
        predictions=scores[0],
        primary_metric=primary,
        primary=PairedDifference.of(estimates[0, primary] - rival[1, primary]),
        prior={name: or_none(value) for name, value in measure(prior).items()},
        most_frequent=baseline,
        baseline=scores[1] if len(files) > 1 else None,
        difference=_differences(estimates) if len(files) > 1 else None,
        warnings=warnings,
        dropped=dict(log.dropped),
        how_read=[*log.lines, *(f"{f.name}: matched by {f.joined.matched_by}" for f in files)],
    )
    return replace(_without_figures(result), items=0, withheld=withheld) if withheld else result


def _without_figures(value: Any) -> Any:
    """A result, or any part of it, with None for each measurement and difference."""
    if isinstance(value, Measurement | PairedDifference):
        return type(value)(*[None] * len(vars(value)))
    if isinstance(value, FileScores | PredictionScores):
        return replace(
            value, **{name: _without_figures(part) for name, part in vars(value).items()}
        )
    return (
        {key: _without_figures(part) for key, part in value.items()}
        if isinstance(value, dict)
        else value
    )


def _positive_from(tables: Sequence[Table], items: Items, given: Level | None) -> int | None:
    """The first positive level: the one that is given, or else that of the model that predicted."""
    stated = {table.name: cut for table in tables if (cut := stated_cut(table, items))}
    cut = items.scale.cut(given) if given is not None or not stated else next(iter(stated.values()))
    for table in tables:
        if stated.get(table.name, cut) != cut and table.matches(FLAG):
            raise InputError(
                f"{table.name}: its flag is for the levels "
                f"{listing(items.scale.levels[stated[table.name] :])}, and other levels count as "
                "positive here. "
                "Leave out --positive-from, or remove the columns flag and decision."
            )
    return cut


def _beside_ratings(
    items: Items,
    cut: int | None,
    rows: np.ndarray,
    file: JoinedPredictions,
    q: np.ndarray,
    written: pd.DataFrame,
) -> Scored:
    """A file's predictions `q` of the items at `rows`, with its own flags if it has any."""
    gold = None if items.gold is None else items.gold[rows]
    flags = _truths(file.name, written[FLAG]) if cut and FLAG in written else None
    with np.errstate(divide="ignore"):
        return Scored(
            items.counts[rows], np.log(q), cut, items.scale.ordered, file.binary, gold, flags=flags
        )


def _prior(scored: Scored) -> Scored:
    """The same items, each predicted to have the mean shares of them all."""
    counts = scored.counts
    mean_shares = distribution(counts[counts.any(1)] if counts.any() else counts + 1).mean(0)
    with np.errstate(divide="ignore"):
        return replace(
            scored,
            log_q=np.log(np.tile(mean_shares, (len(counts), 1))),
            binary=False,
            flags=None,
            single=None,
        )


def too_few_groups(items: Items, rows: np.ndarray) -> list[str]:
    """A warning, if these items are too few, or in too few groups, for the bootstrap."""
    groups = items.group_codes[rows]
    if effective_groups(groups) >= LEAST_GROUPS:
        return []
    return [
        f"Too few to tell how far the figures are luck: they rest on {counted(len(rows), 'item')} "
        f"in {counted(len(np.unique(groups)), 'group')}. Intervals and p-values need "
        f"{LEAST_GROUPS} groups of like size."
    ]


def _differences(estimates: dict[tuple[int, str], Estimate]) -> dict[str, AdjustedDifference]:
    """The first file's value less the second's, for each metric that both have."""
    shared = [name for name in METRICS if (0, name) in estimates and (1, name) in estimates]
    gaps = [estimates[0, name] - estimates[1, name] for name in shared]
    adjusted = holm(np.array([gap.p for gap in gaps]))
    tests = zip(shared, gaps, adjusted, strict=True)
    return {name: PairedDifference.of(gap).adjusted(p_holm) for name, gap, p_holm in tests}


def score_written(
    name: str, written: pd.DataFrame, items: Items, cut: int | None
) -> dict[str, Measurements]:
    """The figures of the columns `flag` and `decision`, if the table `name` has them."""
    written = written[items.rated[written.index]]
    counts, groups = items.counts[written.index], items.group_codes[written.index]
    parts = {}
    if FLAG in written and cut:
        flagged, positive = _truths(name, written[FLAG]), mostly_positive(counts, cut)
        hits = flagged & positive
        parts[FLAG, "precision"], parts[FLAG, "recall"] = (hits, flagged), (hits, positive)
        parts[FLAG, "f1"] = hits, flagged | positive  # Jaccard's index, from which F1 follows
    if DECISION in written and REVIEW in written:
        decided = ~_truths(name, written[REVIEW])
        if cut:
            wrong = _truths(name, written[DECISION]) != mostly_positive(counts, cut)
        else:
            chosen = written[DECISION].map(items.scale.index).to_numpy()[:, None]
            is_chosen = chosen == np.arange(len(items.scale))
            wrong = 1 - (distribution(most_frequent(counts)) * is_chosen).sum(1)
        parts[DECISION, "error"] = wrong * decided, decided
        parts[DECISION, REVIEW] = ~decided, np.ones(len(counts), bool)

    result: dict[str, Measurements] = {}
    for (column, figure), ends in shares_with_intervals(parts, groups, DRAWS).items():
        values = [2 * end / (1 + end) for end in ends] if figure == "f1" else ends
        result.setdefault(column, {})[figure] = Measurement.of(*values)
    return result


def _with_checks(written: dict[str, Measurements], live: LiveChecks) -> dict[str, Measurements]:
    """Where only reviewed items were rated, the spot checks alone can tell the written figures."""
    if live.review is None:
        return written
    found, nothing = {own.figure: own.found for own in live.promises}, Measurement(None, None, None)
    fair = {
        column: {name: found.get(name, nothing) for name in own} for column, own in written.items()
    }
    if DECISION in fair:
        fair[DECISION][REVIEW] = Measurement.of(live.review)
    return fair


def _truths(name: str, cells: pd.Series) -> np.ndarray:
    """A column of true and false. An empty cell is false."""
    truths = {text: truth_value(text) if text.strip() else False for text in cells.unique()}
    if strays := [text for text, truth in truths.items() if truth is None]:
        raise InputError(
            f"{name}: {quoted(strays[0])} in {quoted(cells.name)} is neither true nor false. "
            "Correct it, or rename the column."
        )
    return cells.map(truths).to_numpy(bool)
