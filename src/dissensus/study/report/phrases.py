"""Phrases that the report's findings and the analyses share."""

from typing import Any

from dissensus.core.errors import quoted
from dissensus.core.labels import NO_LOSS, label_named
from dissensus.core.runs import SETTING
from dissensus.render.text_tables import metric_value
from dissensus.render.wording import score_words, sentence
from dissensus.stats.claims import Verdict, verdict
from dissensus.stats.metrics import metric_named

_MODELS = {
    "mlp": "the plain network",
    "tuned": "the tuned network",
    "finetuned": "the fine-tuned encoder",
    "mlp_ats": "the plain network with a learned temperature per class",
    "mlp_ats_item": "the plain network with a learned temperature per item",
    "tuned_ats": "the tuned network with a learned temperature per class",
    "regression": "ridge regression",
    "logistic": "logistic regression",
    "most_frequent": "each annotator's most frequent rating",
}


_LOSSES = {
    "ce": "cross-entropy",
    "kl": "KL divergence",
    "reverse_kl": "reverse KL divergence",
    "sse": "squared error",
    "emd": "earth mover's distance",
    "dirichlet": "Dirichlet likelihood",
    "cramer": "Cramér distance",
    "cum_ce": "cumulative cross-entropy",
    "cum_kl": "cumulative KL divergence",
}


def model_words(model: str) -> str:
    """A model, as a sentence calls it."""
    family, _, setting = model.partition(SETTING)
    words = _MODELS.get(family, f"your model {quoted(family)}")
    return f"{words} with {setting}" if setting else words


def loss_words(loss: str) -> str:
    """What a sentence calls a loss."""
    return _LOSSES.get(loss, f"your loss {quoted(loss)}")


def target_words(label: str, loss: str) -> str:
    """What a sentence calls a label, with its loss where it has a choice of several."""
    meaning = label_named(label).meaning
    return meaning if loss in ("bce", "mse") else f"{meaning} ({loss_words(loss)})"


def described(row: Any) -> str:
    """What a sentence calls the model, the label and the loss of a table's row."""
    if row.loss == NO_LOSS:
        return f"{model_words(row.model)}, which was trained elsewhere"
    return f"{model_words(row.model)}, trained on {target_words(row.label, row.loss)}"


def verdict_on_test(test: Any) -> Verdict:
    """The verdict on a row of tests, by its `p_holm`, which is NaN where data are too few."""
    return verdict(test.low, test.high, items=None, p=test.p_holm)


def contrast(test: Any, ours: float, theirs: float) -> str:
    """One test as a sentence, which says no more than its p allows."""
    outcome, name = verdict_on_test(test), sentence(score_words(test.metric))
    values = f"{name} {metric_value(ours, test.metric)} against {metric_value(theirs, test.metric)}"
    if outcome == Verdict.TOO_FEW:
        return f"{values}: {outcome.value}."
    better = (outcome == Verdict.ABOVE) == metric_named(test.metric).higher_is_better
    words = (
        outcome.value
        if outcome == Verdict.UNCLEAR
        else f"clearly {'better' if better else 'worse'}"
    )
    return f"{values}: {words} (Holm-adjusted p = {test.p_holm:.3f})."


def verdict_on_interval(row: Any) -> Verdict:
    """The verdict on a row's `low` and `high`, if its `test_groups` and `seeds` are enough."""
    return verdict(row.low, row.high, items=row.test_groups, seeds=row.seeds)
