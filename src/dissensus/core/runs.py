"""What names a training: its condition, its system, and with a seed its run."""

from typing import Literal, NamedTuple

from dissensus.core.errors import InputError, listing, quoted, suggestion
from dissensus.core.labels import LABELS, OUTSIDE, OUTSIDE_BINARY, label_named
from dissensus.core.losses import LOSSES
from dissensus.core.own_parts import OwnPart, is_own

JOIN = "+"  # stands between the names of encoders that are joined
SETTING = "@"  # parts a model's name from one setting of its sweep


class Condition(NamedTuple):
    """A label and a loss, written as label/loss."""

    label: str
    loss: str

    def __str__(self) -> str:
        return f"{self.label}/{self.loss}"

    @property
    def own_parts(self) -> list[OwnPart]:
        """Its label and its loss, where they are the user's own."""
        return [OwnPart.parse(name) for name in self if is_own(name)]

    @property
    def variants(self) -> list["Condition"]:
        """A condition for each setting of a sweep over their arguments; or else only itself."""
        labels, losses = (
            list(map(str, OwnPart.parse(name).variants)) if is_own(name) else [name]
            for name in self
        )
        return [Condition(label, loss) for label in labels for loss in losses]

    @classmethod
    def parse(cls, name: str) -> "Condition":
        """The condition that label/loss names, if both are known and fit each other."""
        label, slash, loss = name.partition("/")
        if not slash:
            raise InputError(f"{quoted(name)} is not label/loss, as in likert_soft/cum_ce.")
        label, loss = (str(OwnPart.parse(part)) if is_own(part) else part for part in (label, loss))
        if not (is_own(label) or label in LABELS):
            raise InputError(f"unknown label {quoted(label)}. {suggestion(label, LABELS)}")
        condition = cls(label, loss)
        if not condition.variants:
            raise InputError(f"in {name}, a list is empty. Give it a value.")
        if is_own(loss):
            return condition
        if loss not in LOSSES:
            raise InputError(
                f"unknown loss {quoted(loss)}. {suggestion(loss, LOSSES)} A loss of your own is "
                "named as module:function."
            )
        fitting = [key for key, entry in LOSSES.items() if entry.fits(label_named(label))]
        if loss not in fitting:
            raise InputError(f"in {name}, the loss does not fit the label. Use {listing(fitting)}.")
        return condition


class System(NamedTuple):
    """What a study compares: the runs that differ only in their seed."""

    encoder: str
    model: str
    label: str
    loss: str

    @property
    def condition(self) -> Condition:
        """The label and the loss."""
        return Condition(self.label, self.loss)

    @property
    def is_outside(self) -> bool:
        """Whether its predictions were made elsewhere."""
        return self.label in (OUTSIDE, OUTSIDE_BINARY)

    def is_named_by(self, name: str) -> bool:
        """Whether a config's name for systems fits: a model, a condition, or both with a space."""
        return name in (self.model, str(self.condition), f"{self.model} {self.condition}")


class Run(NamedTuple):
    """One training, within a dataset."""

    encoder: str
    model: str
    label: str
    loss: str
    seed: int

    @property
    def system(self) -> System:
        """The run less its seed."""
        return System(self.encoder, self.model, self.label, self.loss)

    @property
    def condition(self) -> Condition:
        """The label and the loss."""
        return Condition(self.label, self.loss)


class Budget(NamedTuple):
    """The cost of `per_item` ratings an item, spent on fewer ratings each or on fewer items."""

    purchase: Literal["ratings", "items"]
    per_item: int


FOLDS = 5


# What is cross-fitted: `all` the items, or those that are `seen` outside the test.
Scope = Literal["all", "seen"]
