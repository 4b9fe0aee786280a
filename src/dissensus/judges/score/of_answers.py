"""Systems that give plain answers, such as language models, set against the annotators."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dissensus.annotators.held_out import one_per_annotator
from dissensus.core.counts import binarise
from dissensus.core.errors import InputError, listing, quoted, suggestion
from dissensus.core.items import Ratings
from dissensus.core.scale import Scale, caseless
from dissensus.judges.answer_cells import BLANK, OFF_SCALE
from dissensus.judges.answers import (
    JudgeAnswers,
    RatedAnswers,
    group_codes,
    rated_answers,
    system_columns,
)
from dissensus.judges.join.joined import Joined, join
from dissensus.judges.join.keys import Roles
from dissensus.judges.measurements import Measurement
from dissensus.judges.score.answer_metrics import (
    Slices,
    answer_metrics,
    calibrated_metrics,
    calibration_table,
    confusion_counts,
    folds_of,
    held_out_annotator,
    overall_lean,
    slice_order,
    slice_scores,
)
from dissensus.judges.score.of_predictions import too_few_groups
from dissensus.judges.score.replacement_test import (
    EPSILON,
    against_best,
    alt_test,
    best_fixed_answer,
    errors_of,
    passing_fixed_answer,
    pooled_lead,
    replacement_verdict,
    skips_too_much,
)
from dissensus.judges.score.result import AnswerScores, SystemScores
from dissensus.reading.formats.blocks import Cells
from dissensus.reading.formats.table import Table
from dissensus.reading.settings import Dataset
from dissensus.stats.metrics import or_none


def check_score_options(
    answers: object,
    epsilon: float | None,
    baseline: object,
    probability: object,
    by: object,
    pair: Sequence[str],
) -> None:
    """Refuse the options for probabilities beside those for plain answers."""
    if answers and (baseline is not None or probability):
        raise InputError(
            "--answer takes one file, and no --probability. Put every system's answers in it, a "
            "column for each."
        )
    for flag, value in (("--epsilon", epsilon), ("--pair", pair or None)):
        if value is not None and not answers:
            raise InputError(f"{flag} is for plain answers. Name their column with --answer.")
    if pair and (len(pair) != 2 or by):
        raise InputError("--pair takes two columns, which name the systems, and no --by.")
    if not 0 <= (epsilon or 0) < 1:
        raise InputError(f"--epsilon is {epsilon:g}. Give a share from 0 up to 1, such as 0.15.")


def score_answers(
    dataset: Dataset,
    ratings: Ratings,
    table: Table,
    names: Sequence[str],
    epsilon: float | None,
    by: str | None = None,
    pair: Sequence[str] = (),
) -> AnswerScores:
    """Score each system whose answers are in a column that `names` has, and rank them.

    The ratings were read by row. `by` is a column of the table, or else of the ratings.
    """
    epsilon = EPSILON if epsilon is None else epsilon
    reading, cut = dataset.reading, None if pair else ratings.items.scale.cut(dataset.positive_from)
    positive = list(ratings.items.scale.levels[cut:]) if cut else []
    if cut and len(ratings.items.scale) > 2 and _are_flags(table, names, ratings.items.scale):
        ratings, cut = _as_flags(ratings, cut), 1
        reading = reading.model_copy(update={"bins": None, "recode": {}})
    columns, scale = system_columns(table, names, ratings, reading), ratings.items.scale
    roles = Roles(list(columns.values()), by if by and table.matches(by) else None, pair)
    joined = join(table, ratings, reading, roles)
    answers, ratings = rated_answers(joined, columns, reading, scale), joined.ratings
    items, matched, distinct = ratings.items, joined.matched, one_per_annotator(ratings)
    slices, folds = _slices(joined, by) if by else None, folds_of(items)
    fixed_level = best_fixed_answer(items, matched)
    fixed = JudgeAnswers(
        np.where(matched, fixed_level, BLANK), np.where(matched, fixed_level, np.nan)
    )

    def scores_of(given: JudgeAnswers) -> SystemScores:
        test = alt_test(distinct, given.level, epsilon)
        outcome = replacement_verdict(items, given.level, fixed.level, test)
        by_slice = slice_scores(items, given, slices) if slices else None
        return SystemScores(
            items=int((given.level != BLANK).sum()),
            blank=int((given.level[matched] == BLANK).sum()),
            off_scale=int((given.level == OFF_SCALE).sum()),
            metrics=answer_metrics(items, given, cut),
            calibrated=calibrated_metrics(items, given.level, cut, folds),
            calibration=calibration_table(items, given.level),
            lean=overall_lean(items, given),
            confusion=confusion_counts(items, given.level),
            winning_rate=or_none(test.winning_rate),
            advantage=or_none(test.advantage),
            annotators_tested=test.annotators,
            pooled_lead=pooled_lead(distinct, given.level),
            stands_in=outcome.stands_in,
            reason=outcome.value,
            slices=by_slice,
            slice_order=slice_order(by_slice) if by_slice else None,
        )

    systems = {name: scores_of(given) for name, given in answers.systems.items()}
    for name, ends in answers.own_scales.items():
        systems[name] = _on_its_own_scale(systems[name], ends)
    order = _ranked(distinct, answers, matched, systems, epsilon)
    warnings = answers.warnings + too_few_groups(items, np.flatnonzero(matched))
    if len({(given.level == BLANK).tobytes() for given in answers.systems.values()}) > 1:
        warnings.append(
            "The systems answered different items. They are ranked and compared on the shared "
            "items, and their other figures are not comparable."
        )
    if (level := passing_fixed_answer(distinct, matched, epsilon)) is not None:
        warnings.append(
            f"Always answering {listing([items.scale.levels[level]])} passes the alternative "
            "annotator test too, so that test cannot tell on these ratings whether a system is of "
            "any use. Go by whether it is clearly better than the fixed answer."
        )
    return AnswerScores(
        items=int(matched.sum()),
        scale=list(items.scale.levels),
        positive=positive,
        file=table.name,
        matched_by=joined.matched_by,
        unrated_rows=len(table.block) - len(joined.rated_rows),
        unmatched_items=joined.unmatched,
        lapsed_items=joined.lapsed,
        epsilon=epsilon,
        systems={name: systems[name] for name in order},
        against_best=against_best(
            items, {n: answers.systems[n].level for n in order if not systems[n].withheld}
        ),
        fixed_level=items.scale.levels[fixed_level],
        fixed_answer=scores_of(fixed),
        held_out_annotator=held_out_annotator(distinct.items, matched, cut),
        warnings=ratings.log.warnings + warnings,
        dropped=dict(ratings.log.dropped),
        how_read=[*ratings.log.lines, f"{table.name}: matched by {joined.matched_by}"],
    )


def _on_its_own_scale(scores: SystemScores, ends: tuple[float, float]) -> SystemScores:
    """Only the figures that do not compare the judge's numbers with the people's levels."""
    reason = (
        f"It answers on its own scale, from {ends[0]:g} to {ends[1]:g}, so only its order of the "
        "items, and its figures once calibrated, can be compared with the people's"
    )
    withheld = Measurement(None, None, None)
    return replace(
        scores,
        metrics={
            name: value if name == "spearman" else withheld
            for name, value in scores.metrics.items()
        },
        calibration={},
        lean=None,
        confusion={},
        winning_rate=None,
        advantage=None,
        pooled_lead=None,
        stands_in=None,
        reason="it answers on another scale",
        slices=None,
        withheld=f"{reason}.",
    )


def _ranked(
    ratings: Ratings,
    answers: RatedAnswers,
    matched: np.ndarray,
    systems: dict[str, SystemScores],
    epsilon: float,
) -> list[str]:
    """The systems' names, the best first. The advantage is taken on the items that all answered."""
    if len(systems) == 1:
        return list(systems)
    shared = np.all([given.level != BLANK for given in answers.systems.values()], axis=0)

    def place(name: str) -> tuple[bool, bool, bool, float, float]:
        system, level = systems[name], answers.systems[name].level
        beats_chance = (system.metrics["weighted_kappa"].value or 0) > 1e-9
        advantage = alt_test(ratings, np.where(shared, level, BLANK), epsilon).advantage
        errors = errors_of(ratings.items, level, np.flatnonzero(shared))
        return (
            not system.stands_in,
            not beats_chance,
            skips_too_much(ratings.items, level, matched),
            -np.nan_to_num(advantage),
            errors.sum(),
        )

    return sorted(systems, key=place)


def _are_flags(table: Table, names: Sequence[str], scale: Scale) -> bool:
    """Whether the answers are true and false, as in the column `flag`, and the scale's are not."""
    columns = [table.find(name, "--answer") for name in names]
    words = {caseless(text) for c in columns for text in table.block.cells[c].distinct()[1]} - {""}
    return bool(words) and words <= {"true", "false"} and scale.index("true") is None


def _as_flags(ratings: Ratings, cut: int) -> Ratings:
    """The ratings as whether each is positive."""
    items = ratings.items
    gold = None if items.gold is None else np.where(items.gold < 0, items.gold, items.gold >= cut)
    sides = replace(
        items, scale=Scale(("false", "true")), counts=binarise(items.counts, cut), gold=gold
    )
    return replace(ratings, items=sides, level=(ratings.level >= cut).astype(np.int32))


def _slices(joined: Joined, by: str) -> Slices:
    """The matched items, with each one's value in the column `by` of the table or of the
    ratings."""
    item, table, parts = np.flatnonzero(joined.matched), joined.table, joined.ratings.items.parts
    if table.matches(by):
        first_rows = np.unique(joined.every.subject, return_index=True)[1]
        cells = table.block.cells[table.find(by, "--by")].take(first_rows[joined.subject[item]])
    elif by in parts:
        cells = Cells.of(parts[by]).take(item)
    else:
        raise InputError(
            f"Neither file has a column {quoted(by)} for --by. {suggestion(by, table.columns)}"
        )
    return item, *group_codes(cells)
