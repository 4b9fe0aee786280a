"""Which side each item is on. A hash of its group decides, so no other row can move it."""

from collections import Counter

from dissensus.errors import InputError, counted
from dissensus.items import SIDES, Items, hash64

LEAST_PER_SIDE = 3


def lot(seed: int, name: str) -> float:
    """A number in [0, 1) that depends on the seed and the name alone."""
    return hash64([str(seed), name]) / 2**64


def draw_side(seed: int, group: str) -> str:
    drawn = lot(seed, group)
    return "train" if drawn < 0.6 else "validation" if drawn < 0.8 else "test"


def assign(items: Items, seed: int, dataset: str) -> list[str]:
    """Every item's side. An own split stays, and a side that it lacks comes out of its train."""
    sides = [draw_side(seed, group) for group in items.groups]
    if items.own_split:
        given = set(items.split)
        sides = [
            drawn if own == "train" and drawn not in given else own
            for own, drawn in zip(items.split, sides, strict=True)
        ]
    sizes = Counter(sides)
    if min(sizes[side] for side in SIDES) < LEAST_PER_SIDE:
        found = ", ".join(f"{sizes[side]:,} {side}" for side in SIDES)
        groups = len(set(items.groups))
        grouped = f" in {counted(groups, 'group')}" if groups < len(items) else ""
        raise InputError(
            f"{dataset}: too little data to train on: {counted(len(items), 'item')}{grouped} split "
            f"into {found}, and each side needs {LEAST_PER_SIDE}, so add items (a few hundred make "
            "a useful model)."
        )
    return sides


def of_run(items: Items, seed: int, resplit: bool, dataset: str) -> list[str]:
    """The sides that the run with this seed uses."""
    return assign(items, seed, dataset) if resplit and not items.own_split else items.split


def check_trainable(items: Items, dataset: str) -> None:
    """Refuse the items that no split could make a model of."""
    if not items.field_names:
        raise InputError(
            f"{dataset}: the items have ids but no text to train on: name its column with --text, "
            "or its file with --texts."
        )
    if (items.counts.sum(0) > 0).sum() < 2:
        raise InputError(
            f"{dataset}: every rating is the same level, so there is nothing to learn: add ratings "
            "of other levels."
        )
