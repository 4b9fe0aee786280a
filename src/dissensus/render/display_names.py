"""What systems are called: by their names in a config, or within `readable` as in a paper."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

import pandas as pd

from dissensus.core.labels import NO_LOSS
from dissensus.core.losses import TWINS
from dissensus.core.own_parts import without_sweep
from dissensus.render.look import current_look

_READABLE = {
    # Labels
    "binary_hard": "Binary hard",
    "binary_soft": "Binary soft",
    "likert_hard": "Likert hard",
    "likert_soft": "Likert soft",
    "mean": "Mean",
    "majority": "Majority",
    "normalised": "Normalised",
    "softmax": "Softmax",
    "mace": "MACE",
    "dawid_skene": "Dawid–Skene",
    # Losses
    **{name: name.upper() for name in ("bce", "ce", "kl", "sse", "emd", "mse")},
    "reverse_kl": "Reverse KL",
    "dirichlet": "Dirichlet",
    "cramer": "Cramér",
    "cum_ce": "Cum-CE",
    "cum_kl": "Cum-KL",
    # Models
    "tuned": "Tuned",
    "finetuned": "Fine-tuned",
    "tuned_ats": "Tuned with ATS",
    "mlp_ats": "ATS per class",
    "mlp_ats_item": "ATS per item",
    "regression": "Ridge",
    "logistic": "Logistic",
    "most_frequent": "Most frequent",
    # Encoders
    "sbert": "SBERT",
    "mpnet": "MPNet",
    "toxic_bert": "Toxic BERT",
    "roberta": "RoBERTa",
    "multilingual": "multilingual MiniLM",
    "multilingual_mpnet": "multilingual MPNet",
    "dinov2": "DINOv2",
    "resnet50": "ResNet-50",
    "features": "ready features",
    # Datasets
    "vader": "VADER",
    "offensive": "Offensive",
    "sbic_dev": "Offensive (dev part)",
    "hate_speech": "Hate Speech",
    "toxic": "Toxic",
    "aggression": "Aggression",
    "emobank": "EmoBank",
    "convabuse": "ConvAbuse",
    "paraphrase": "Paraphrase",
    "hs_brexit": "HS-Brexit",
    "md_agreement": "MD-Agreement",
    "armis": "ArMIS",
    "gimpel_pos": "POS",
    "pdis": "PDIS",
    "labelme": "LabelMe",
    "cifar10h": "CIFAR-10H",
}
_names = ContextVar[Mapping[str, str] | None]("names", default=None)


@contextmanager
def readable(own: Mapping[str, str]) -> Iterator[None]:
    """Use names for people within the block. `own` are the config's `display_names`."""
    token = _names.set(_READABLE | {without_sweep(key): name for key, name in own.items()})
    try:
        yield
    finally:
        _names.reset(token)


def display(name: str) -> str:
    """A dataset, encoder, model, label or loss, as it is shown."""
    if (names := _names.get()) is None:
        return name
    function, bracket, arguments = name.partition("(")
    of_function = names.get(function, function) + (bracket + arguments) * ("[" not in arguments)
    return names.get(without_sweep(name), of_function if function in names else name)


def block_title(dataset: str, encoder: str) -> str:
    """What the results of one dataset and encoder are headed with."""
    return f"{display(dataset)} with {display(encoder)}"


def system_name(model: str, label: str, loss: str) -> str:
    """The condition, after the model unless that is the paper's plain network."""
    if loss == NO_LOSS:  # its predictions were made elsewhere
        return display(model)
    if (names := _names.get()) is None:
        return f"{'' if model == 'mlp' else f'{model} '}{label}/{loss}"
    parts = [label] if loss == "bce" else [label, loss]  # binary labels have no other built in
    condition = names.get(without_sweep(f"{label}/{loss}"), ", ".join(map(display, parts)))
    return condition if model == "mlp" else f"{display(model)}: {condition}"


def named(table: pd.DataFrame) -> pd.DataFrame:
    """Add each row's system by name as `condition` and, for tests, the other as `baseline`."""
    names = {}
    for column, prefix in (("condition", ""), ("baseline", "baseline_")):
        if f"{prefix}label" in table:
            rows = table[[f"{prefix}model", f"{prefix}label", f"{prefix}loss"]].to_numpy()
            names[column] = pd.array([system_name(*row) for row in rows], "str")
    return table.assign(**names)


def twins_in(table: pd.DataFrame) -> dict[str, str]:
    """Each system that is the same model as another of the table's, with the name of that one."""
    systems = set(zip(table["model"], table["label"], table["loss"], strict=True))
    return {
        system_name(model, label, loss): system_name(model, label, TWINS[loss])
        for model, label, loss in sorted(systems)
        if (model, label, TWINS.get(loss)) in systems
    }


def without_twins(table: pd.DataFrame) -> pd.DataFrame:
    """The table with one row for each pair of twin losses, under a name that gives both."""
    twins = twins_in(table)
    losses = dict(zip(table["condition"], table["loss"], strict=True))
    both = {kept: f"{kept} = {display(losses[twin])}" for twin, kept in twins.items()}
    return table[~table["condition"].isin(twins)].replace({"condition": both})


def same_condition(tests: pd.DataFrame) -> pd.Series:
    """Whether each test is of two models at one label and loss."""
    return (tests["label"] == tests["baseline_label"]) & (tests["loss"] == tests["baseline_loss"])


def main_metric_of(table: pd.DataFrame) -> str:
    """The metric that was asked for, or else the usual one: a yes/no one only if all are binary."""
    names, known = (current_look.get().metric, "rps", "brier"), set(table["metric"])
    return next((name for name in names if name and name in known), "brier_binary")


def shared_metric_of(table: pd.DataFrame) -> str:
    """The same, but unless one was asked for, a yes/no one if any of the systems is binary."""
    metric, systems = main_metric_of(table), table.groupby("metric")["condition"].nunique()
    is_shared = systems.get(metric, 0) >= systems.get("brier_binary", 0)
    return metric if is_shared or metric == current_look.get().metric else "brier_binary"
