"""Phrases that the report's findings and the analyses share."""

from typing import Any

from dissensus.annotators.summary import Summary
from dissensus.core.errors import quoted
from dissensus.core.labels import LABELS
from dissensus.display.numbers import number
from dissensus.metrics.claims import Verdict, verdict
from dissensus.metrics.measures import METRICS

_TENTATIVE, _RELIABLE = 0.667, 0.8  # of alpha
_MODELS = {
    "mlp": "the plain network",
    "tuned": "the tuned network",
    "finetuned": "the fine-tuned encoder",
    "mlp_ats": "the plain network with a learned temperature per class",
    "mlp_ats_item": "the plain network with a learned temperature per item",
    "tuned_ats": "the tuned network with a learned temperature per class",
    "regression": "ridge regression",
    "logistic": "logistic regression",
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
_SCORES = {
    "brier": "Brier score",
    "brier_binary": "yes/no Brier score",
    "rps": "ranked probability score",
    "kl": "KL divergence",
}


def model_words(model: str) -> str:
    """A model, as a sentence calls it."""
    return _MODELS.get(model, f"your model {quoted(model)}")


def loss_words(loss: str) -> str:
    """What a sentence calls a loss."""
    return _LOSSES.get(loss, f"your loss {quoted(loss)}")


def score_words(metric: str) -> str:
    """What a sentence calls a metric."""
    return _SCORES.get(metric, METRICS[metric].title.lower())


def target_words(label: str, loss: str) -> str:
    """What a sentence calls a label, with its loss where it has a choice of several."""
    meaning = LABELS[label].meaning
    return meaning if loss in ("bce", "mse") else f"{meaning} ({loss_words(loss)})"


def described(row: Any) -> str:
    """What a sentence calls the model, the label and the loss of a table's row."""
    return f"{model_words(row.model)}, trained on {target_words(row.label, row.loss)}"


def sentence(words: str) -> str:
    """The words with a capital letter in front."""
    return words[:1].upper() + words[1:]


def verdict_on_test(test: Any) -> Verdict:
    """The verdict on a row of tests, by its `p_holm`, which is NaN where data are too few."""
    return verdict(test.low, test.high, items=None, p=test.p_holm)


def contrast(test: Any, ours: float, theirs: float) -> str:
    """One test as a sentence, which says no more than its p allows."""
    outcome, name = verdict_on_test(test), sentence(score_words(test.metric))
    values = f"{name} {number(ours, test.metric)} against {number(theirs, test.metric)}"
    if outcome == Verdict.TOO_FEW:
        return f"{values}: {outcome.value}."
    better = (outcome == Verdict.ABOVE) == METRICS[test.metric].higher_is_better
    words = (
        outcome.value
        if outcome == Verdict.UNCLEAR
        else f"clearly {'better' if better else 'worse'}"
    )
    return f"{values}: {words} (Holm-adjusted p = {test.p_holm:.3f})."


def verdict_on_interval(row: Any) -> Verdict:
    """The verdict on a row's `low` and `high`, if its `test_groups` and `seeds` are enough."""
    return verdict(row.low, row.high, items=row.test_groups, seeds=row.seeds)


def agreement(data: Summary) -> str:
    """Krippendorff's alpha with its interval, and what it means by his own limits."""
    if data.alpha is None or not data.alpha_interval:
        return "Agreement cannot be measured: that needs items with two ratings, and two levels."
    low, high = data.alpha_interval
    figure = f"alpha {data.alpha:.2f}, 95% interval {low:.2f} to {high:.2f}; 0 is chance, 1 is full"
    outcome = verdict(low, high, items=data.shared_items)
    if outcome == Verdict.TOO_FEW:
        words = "share too few items to tell how far they agree"
    elif outcome != Verdict.ABOVE:
        words = "agree no more than by chance"
    elif data.alpha < _TENTATIVE:
        extent = "little" if data.alpha < _TENTATIVE / 2 else "in part"
        words = f"agree {extent}, so one rating is a poor label"
    else:
        words = "agree well" if data.alpha >= _RELIABLE else "agree fairly well"
    return f"The annotators {words} ({figure.replace('-', '−')})."
