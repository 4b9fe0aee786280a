"""The results of `score` in sentences and tables."""

from dissensus.core.errors import counted, listing, quoted
from dissensus.judges.measurements import AdjustedDifference, Measurement
from dissensus.judges.score.replacement_test import Replacement
from dissensus.judges.score.result import AnswerScores, PredictionScores, SystemScores
from dissensus.render.text_tables import ABSENT, TextTable, heading, spanned
from dissensus.render.wording import score_words
from dissensus.stats.claims import is_significant
from dissensus.stats.metrics import METRICS

# The figures of a file's own columns `flag` and `decision`: their titles, and the better end.
_WRITTEN = {
    ("flag", "precision"): "Precision of the flag ↑",
    ("flag", "recall"): "Recall of the flag ↑",
    ("flag", "f1"): "F1 of the flag ↑",
    ("decision", "error"): "Share of its decisions that are wrong ↓",
    ("decision", "review"): "Share that goes to review ↓",
}
_TITLES = {
    "accuracy": "Accuracy",
    "spearman": "Spearman",
    "weighted_kappa": "Kappa",
    "brier": "Brier",
}
_STANDS_IN = {True: "yes", False: "no", None: "cannot tell"}
_LEVELS_SHOWN, _SLICES_SHOWN = 12, 30


def prediction_tables(result: PredictionScores) -> list[TextTable]:
    """Every figure, unless all are withheld."""
    return [] if result.withheld else [_scores_table(result)]


def prediction_notes(result: PredictionScores) -> list[str]:
    """Why any figure is undefined, and which levels are positive."""
    reasons = {
        f"{name} is undefined: {measured.undefined}.": None
        for file in result.scored_files
        for name, measured in file.metrics.items()
        if measured.undefined
    }
    positive = [f"The positive levels are {listing(result.positive)}."] if result.positive else []
    baseline = [
        f"Giving each annotator their own most frequent rating has {name} {value:.4f}."
        for name, value in (result.most_frequent or {}).items()
    ]
    return [*baseline, *reasons, *positive]


def prediction_verdict(result: PredictionScores) -> list[str]:
    """The verdict on the primary metric, and how many items were left out as seen."""
    if result.withheld:
        return [result.withheld]
    seen = max(file.seen_items for file in result.scored_files)
    left_out = f"The model has met {counted(seen, 'other item')} in training, which are not scored."
    promises = [check.sentence() for check in result.predictions.promises or ()]
    return [*promises, _verdict(result), *[left_out] * bool(seen)]


def _verdict(result: PredictionScores) -> str:
    """One sentence, on one proper score, against the baseline or else against the prior."""
    test, name = result.primary, result.primary_metric
    if result.baseline:
        rival, its_value = result.baseline.file, result.baseline.metrics[name].value
    else:
        rival, its_value = "always predicting the mean shares", result.prior[name]
    if test.p is None or test.delta is None:
        relation = "cannot be tested, on so few items, against"
    elif not is_significant(test.p):
        relation = "is not shown to differ from"
    else:
        is_better = (test.delta > 0) == METRICS[name].higher_is_better
        relation = "is clearly better than" if is_better else "is clearly worse than"
    return (
        f"{result.predictions.file} {relation} {rival}: its {score_words(name)} is "
        f"{result.predictions.metrics[name].value:.4f}, against {its_value:.4f}."
    )


def _cell(measured: Measurement | None, form: str = ".4f") -> str:
    """A figure with its interval, or a dash where it does not apply."""
    if measured is None:
        return ABSENT
    return "undefined" if measured.undefined else measured.formatted(form)


def _scores_table(result: PredictionScores) -> TextTable:
    """A row for each figure, those of the files' own flags first, and a column for each file."""
    files, rows = result.scored_files, []
    header = ["Figure", "In --json", *(file.file for file in files), "Mean shares"]
    if result.difference:
        header += ["Difference", "p", "Holm p"]
    for (column, figure), title in _WRITTEN.items():
        written = [getattr(file, column) or {} for file in files]
        if any(written):
            rows.append([title, f"{column}.{figure}", *(_cell(of.get(figure)) for of in written)])
    for name in dict.fromkeys(name for file in files for name in file.metrics):
        row = [
            heading(name),
            name,
            *(_cell(file.metrics.get(name)) for file in files),
        ]
        row.append(spanned(result.prior.get(name), form=".4f"))
        if test := (result.difference or {}).get(name):
            row.append(spanned(test.delta, test.low, test.high, form="+.4f"))
            row += [spanned(test.p, form=".3f"), spanned(test.p_holm, form=".3f")]
        rows.append(row)
    rows = [row + [ABSENT] * (len(header) - len(row)) for row in rows]
    caption = f"{counted(result.items, 'item')}, with 95% bootstrap intervals"
    return TextTable(caption, header, rows, names=2)


def answer_notes(result: AnswerScores) -> list[str]:
    """What the tables' columns mean."""
    notes = [
        "A system can stand in for an annotator if it passes the alternative annotator test, and "
        "is clearly nearer to the annotators than the best fixed answer is. The winning rate is "
        "the "
        "share of the annotators whom it clearly beats at agreeing with the others, given a head "
        f"start of {result.epsilon:g}. The test is passed at 0.5. The lean is the system's bias: "
        "its answer less the people's mean, in levels. The lead, from -1 to 1, says how much more "
        "often the system is nearer to an item's other ratings than a single rating is. The "
        "held-out annotator is scored against one rating fewer. --json has every metric."
    ]
    if result.unrated_rows:
        notes.append(
            f"Nobody rated the items of {counted(result.unrated_rows, 'row')}. `dissensus "
            "estimate` uses those too, to say what people would make of them all."
        )
    return notes


def answer_verdicts(result: AnswerScores) -> list[str]:
    """Which systems can stand in for an annotator, and how the others compare with the best."""
    best_name, best = next(iter(result.systems.items()))
    withheld = [
        f"{quoted(name)}: {system.withheld}"
        for name, system in result.systems.items()
        if system.withheld
    ]
    return [
        *_verdicts(result.systems),
        *withheld,
        *_on_the_best(best_name, best, result.against_best),
    ]


def answer_tables(result: AnswerScores) -> list[TextTable]:
    """The systems' figures, their biases, the best one's confusions, and any slices."""
    best_name, best = next(iter(result.systems.items()))
    tables = [_judges_table(result), _bias_table(result.systems)]
    if best.confusion and len(result.scale) <= _LEVELS_SHOWN:
        tables.append(_confusion_table(best_name, best.confusion))
    tables += [
        _slices_table(name, system) for name, system in result.systems.items() if system.slices
    ]
    return tables


def _verdicts(systems: dict[str, SystemScores]) -> list[str]:
    """A sentence for each outcome of the replacement test, with the systems that have it."""
    lines = []
    for outcome in Replacement:
        if names := [name for name, system in systems.items() if system.reason == outcome.value]:
            lead = {
                True: "Can stand in for one annotator on items like these",
                False: f"Not shown to be able to stand in ({outcome.value})",
                None: f"Too few to tell ({outcome.value})",
            }[outcome.stands_in]
            lines.append(f"{lead}: {listing(names, 50)}.")
    return lines


def _on_the_best(name: str, best: SystemScores, others: dict[str, AdjustedDifference]) -> list[str]:
    """What can be said of the first system where the test cannot tell, and of its rivals."""
    lines = []
    if best.stands_in is None and best.pooled_lead:
        lines.append(
            f"With all the ratings pooled, the lead of {quoted(name)} over one rating is "
            f"{best.pooled_lead.formatted('+.2f')}; at 0 it would be as near as a person."
        )
    if close := [other for other, test in others.items() if not is_significant(test.p_holm)]:
        lines.append(
            f"Not shown to differ from {quoted(name)} in their error: {listing(close, 50)}."
        )
    return lines


def _judges_table(result: AnswerScores) -> TextTable:
    """A row for each system, for the best fixed answer, and for a held-out annotator."""
    shown = [name for name in _TITLES if name in result.fixed_answer.metrics]

    def cell(value: float | None, digits: int = 3) -> str:
        return ABSENT if value is None else f"{round(value, digits) + 0:.{digits}f}"

    systems = result.systems | {f"(always {listing([result.fixed_level])})": result.fixed_answer}
    rows = [
        [
            name,
            _STANDS_IN[system.stands_in],
            cell(system.winning_rate, 2),
            cell(system.advantage, 2),
            *(cell(system.metrics[metric].value) for metric in shown),
            cell(system.calibrated["brier"].value),
            f"{system.blank:,}",
            f"{system.off_scale:,}",
        ]
        for name, system in systems.items()
    ]
    if person := result.held_out_annotator:
        figures = [cell(person.metrics[metric].value) for metric in shown]
        rows.append(["(a held-out annotator)", *[ABSENT] * 3, *figures, *[ABSENT] * 3])
    header = ["System", "Stands in", "Winning rate", "Advantage"]
    header += [*(_TITLES[metric] for metric in shown), "Brier, calibrated", "Blank", "Off scale"]
    caption = f"{counted(result.items, 'item')}, the best system first"
    return TextTable(caption, header, rows, names=2)


def _bias_table(systems: dict[str, SystemScores]) -> TextTable:
    """Each system's bias, its lead over one rating, and its kappa."""
    rows = [
        [
            name,
            _cell(system.lean, "+.2f"),
            _cell(system.pooled_lead, "+.2f"),
            system.metrics["weighted_kappa"].formatted(".2f"),
        ]
        for name, system in systems.items()
    ]
    return TextTable("With 95% intervals", ["System", "Lean", "Lead", "Kappa"], rows)


def _confusion_table(name: str, confusion: dict[str, dict[str, int]]) -> TextTable:
    """The confusion matrix of the system with this name."""
    rows = [
        [level, *(f"{count:,}" for count in counts.values())] for level, counts in confusion.items()
    ]
    caption = f"Items by the people's level (rows) and the answer of {quoted(name)} (columns)"
    return TextTable(caption, ["People", *next(iter(confusion.values()))], rows)


def _slices_table(name: str, system: SystemScores) -> TextTable:
    """One system's bias on each slice of the items, from the slice that people rate highest."""
    slices = sorted((system.slices or {}).items(), key=lambda pair: -(pair[1].people or 0))
    rows = [
        [
            value,
            f"{scores.items:,}",
            spanned(scores.people, form=".2f"),
            spanned(scores.system, form=".2f"),
            _cell(scores.lean, "+.2f"),
        ]
        for value, scores in slices[:_SLICES_SHOWN]
    ]
    caption = f"{quoted(name)} on {len(rows)} of {counted(len(slices), 'slice')}"
    if system.slice_order is not None:
        caption += f". Its order and the people's have a Spearman of {system.slice_order:.2f}"
    return TextTable(caption, ["Slice", "Items", "People", "System", "Lean"], rows)
