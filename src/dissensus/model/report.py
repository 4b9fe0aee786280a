"""The verdict on a model in plain words. The report, the terminal and the card all give it."""

from importlib.resources import files
from typing import NamedTuple

import jinja2
from tabulate import tabulate

from dissensus.core import escape
from dissensus.core.errors import counted
from dissensus.core.labels import label_named
from dissensus.model import spot_checks
from dissensus.model.assessment import AgainstAnnotator, Assessment
from dissensus.model.record import ModelRecord, Search
from dissensus.reading.settings import INPUT_KINDS
from dissensus.stats.claims import LEAST_ITEMS, Verdict, enough
from dissensus.stats.metrics import METRICS
from dissensus.training.encoders import language

_PRIOR = "giving every item the same answer"
_ABOUT_AS_WELL = 0.15  # the whole interval lies within this share of an annotator's error
_LEAST_USEFUL_R = 0.4  # between the predicted and the annotators' disagreement


class Statements(NamedTuple):
    """The parts of a verdict: each a sentence or two, or empty if there is nothing to say."""

    refusal: str  # of a promise
    headline: str
    annotator: str
    flag: str
    promise: str
    next_step: str


def statements(model: ModelRecord, worth: Assessment) -> Statements:
    """What is said of a model, in the order in which it is told."""
    measurable = worth.gain.verdict != Verdict.TOO_FEW
    return Statements(
        model.promise_refused,
        _headline(worth),
        against_annotator(worth.stand_in) if measurable and worth.recommended else "",
        _flag(model, worth) if measurable else "",
        _promise(model),
        _next_step(model, worth),
    )


def verdict_text(model: ModelRecord) -> str:
    """What the model is, and each statement on a line of its own."""
    source = f" from {counted(model.ratings, 'rating')}" if model.ratings else ""
    made = f", made {model.made}" if model.made else ""
    told = statements(model, model.worth) if model.worth else [_promise(model)]
    table = search_text(model.search) if model.search else None
    opening = f"Model of {model.dataset}{source}{made}."
    return "\n".join(filter(None, [opening, *told, _median_note(model), *model.notes, table]))


def _median_note(model: ModelRecord) -> str:
    return (
        f"Its columns p_<level> are the median shares of {counted(model.median_of or 0, 'rater')}, "
        "which is the best answer for EMD. Its other columns, and the output of an ONNX graph, "
        "follow the calibrated distribution."
    ) * bool(model.median_of)


def search_text(search: Search) -> str:
    """Which candidate was kept, and a table of them all."""
    rows = [
        [
            own.name,
            f"{own.error:.4f}",
            "all" if own.review is None else f"{own.review:.0%}",
            f"{own.milliseconds:.1f} ms",
        ]
        for own in search.candidates
    ]
    header = [
        "Candidate",
        f"Held-out {search.metric}",
        f"For review, at an error of {100 * search.max_error:g}%",
        "Time for an item",
    ]
    table = tabulate(rows, header, "pipe", disable_numparse=True)
    return f"The encoder {search.chosen} was kept, as no dearer one was clearly better.\n\n{table}"


def _promise(model: ModelRecord) -> str:
    sentences = [str(model.review)] if model.review else []
    if model.threshold and model.threshold.basis:
        sentences.append(f"The flag's threshold is {model.threshold}.")
    if sentences:
        sentences.append(spot_checks.condition(spot_checks.share_checked(model)))
    sentences += [
        f"Batches of one of its topics are not decided yet. {topic.refused}."
        for topic in model.topics
        if topic.refused
    ]
    return " ".join(sentences)


def _too_few(worth: Assessment) -> bool:
    """Whether the test items are too few, or too few of them matter, for a verdict."""
    lacks_interval = worth.gain.value is not None and worth.gain.low is None
    return lacks_interval or not enough(items=worth.gain.items)


def _headline(worth: Assessment) -> str:
    gain, tested = worth.gain, counted(worth.tested, "test item")
    if _too_few(worth):
        groups = f" in {counted(gain.items, 'group')}" if gain.items < worth.tested else ""
        uneven = ", as a few of them decide the result" if enough(items=gain.items) else ""
        return f"No verdict on the model: too few to tell from {tested}{groups}{uneven}."
    if gain.value is None:
        return f"The model is not recommended: on {tested}, {_PRIOR} makes no error."
    interval = f"(95% interval {gain.low:.0%} to {gain.high:.0%})".replace("-", "−")
    if worth.recommended:
        return (
            f"The model is worth using: on {tested}, it removes {gain.value:.0%} {interval} of the "
            f"error of {_PRIOR}."
        )
    words = {Verdict.ABOVE: "hardly better", Verdict.BELOW: "worse"}
    removed = f"{gain.value:.0%}".replace("-", "−")
    return (
        f"The model is not recommended: on {tested} it is "
        f"{words.get(gain.verdict, 'not clearly better')} than {_PRIOR}, and removes {removed} "
        f"{interval} of that error."
    )


def against_annotator(errors: AgainstAnnotator | None) -> str:
    """Compare the model with one more annotator, at foreseeing the others' ratings."""
    if not errors or errors.difference.verdict == Verdict.TOO_FEW:
        return "Against one more annotator: too few test items have two ratings to tell."
    words = {Verdict.BELOW: "better than", Verdict.ABOVE: "worse than"}
    difference = errors.difference
    widest_gap = max(abs(difference.low or 0), abs(difference.high or 0))
    if difference.verdict in words:
        lead = f"The model does {words[difference.verdict]} one more annotator"
        if difference.verdict == Verdict.BELOW and errors.prior <= errors.annotator:
            lead = (
                "The annotators differ so much that even a constant answer beats one more of them"
            )
    elif widest_gap <= _ABOUT_AS_WELL * errors.annotator:
        lead = "The model does about as well as one more annotator"
    else:
        lead = "These test items cannot tell whether the model does as well as one more annotator"
    if errors.in_levels:
        return (
            f"{lead}. Its prediction lies {errors.model:.2f} levels from the other annotators' "
            f"mean rating. One annotator lies {errors.annotator:.2f} from it, and the same answer "
            f"for every item {errors.prior:.2f}."
        )
    return (
        f"{lead}. Its answer matches {1 - errors.model:.0%} of the other annotators' answers. One "
        f"annotator matches {1 - errors.annotator:.0%} of them, and the same answer for every "
        f"item {1 - errors.prior:.0%}."
    )


def _flag(model: ModelRecord, worth: Assessment) -> str:
    if not ((flag := model.test_flag) and (wrong := worth.mistakes) and model.threshold):
        return ""
    if model.threshold.precision is None:
        return "The flag cannot be trusted, as no validation item is positive."
    if not enough(items=wrong.items, positives=flag.positive):
        return f"The flag: too few to tell from {counted(flag.positive, 'positive test item')}."
    caught, missed, false = (
        round(1000 * count / worth.tested)
        for count in (flag.hits, flag.positive - flag.hits, flag.flagged - flag.hits)
    )
    low, high = (round(1000 * (end or 0)) for end in (wrong.low, wrong.high))
    counts = (
        f"Per 1,000 items, its flag catches {caught} positive ones, misses {missed} and raises "
        f"{false} falsely: {missed + false} mistakes (95% interval {low} to {high}), against "
        f"{caught + missed} with no flag."
    )
    if not _mostly_false_alarms(model):
        return counts
    return (
        f"{counts} The flag makes more mistakes than no flag would, because its threshold is set "
        f"for {model.threshold.aim}, which accepts false alarms in order to catch positive items."
    )


def _mostly_false_alarms(model: ModelRecord) -> bool:
    """Whether the flag is wrong more often than it is right, and so adds to the mistakes."""
    return model.test_flag is not None and model.test_flag.flagged > 2 * model.test_flag.hits


def _next_step(model: ModelRecord, worth: Assessment) -> str:
    if model.promise_refused:
        return "This model was not exported. Next: ask for less, or add ratings."
    if _too_few(worth):
        return f"Next: add items, until at least {LEAST_ITEMS} unrelated ones are left for testing."
    if not worth.recommended:
        return (
            "Next: check the ratings with `dissensus audit`; then add items, or change the encoder."
        )
    if model.test_flag and not enough(items=None, positives=model.test_flag.positive):
        return "Next: use its probabilities, and add positive items before you rely on the flag."
    if _mostly_false_alarms(model):
        return (
            "Next: have people check what it flags before you act, as most flags are false alarms."
        )
    if worth.stand_in and worth.stand_in.difference.verdict == Verdict.ABOVE:
        return "Next: let it sort new items, and have people decide. More rated items may help it."
    if (model.test.get("disagreement_pearson") or 0) >= _LEAST_USEFUL_R:
        return (
            "Next: use it on new items, and have people review those where it expects disagreement."
        )
    closest_calls = "near the flag's threshold" if model.threshold else "of which it is least sure"
    return f"Next: use it on new items, and have people review those {closest_calls}."


def model_card(model: ModelRecord, *, has_neighbours: bool) -> str:
    """The model card, in Markdown. Users' text goes through the filter `md`."""
    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters |= {
        "md": escape.markdown,
        "number": lambda value: "undefined" if value is None else f"{value:.3f}",
        "thousands": "{:,}".format,
    }
    template = environment.from_string((files(__package__) / "model_card.md").read_text("utf-8"))
    return template.render(
        model=model,
        has_neighbours=has_neighbours,
        told=model.worth and statements(model, model.worth),
        kind=INPUT_KINDS[model.kind],
        label=label_named(model.run.label),
        METRICS=METRICS,
        search=model.search and search_text(model.search),
        median_note=_median_note(model),
        language=language,
        salt=spot_checks.salt(model),
        share_checked=spot_checks.share_checked(model),
    )
