"""A user's own loss, named as module:function."""

from collections.abc import Callable
from pkgutil import resolve_name

from torch import Tensor

from dissensus.core.errors import InputError, quoted


def own_loss(name: str) -> Callable[[Tensor, Tensor], Tensor]:
    """The function, which gets plain (items, outputs) tensors however many heads a model has."""
    try:
        function = resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"the loss {name} could not be imported: {quoted(error, 200)}. Correct its name, or "
            "put its module on Python's path."
        ) from None

    def per_item(logits: Tensor, target: Tensor) -> Tensor:
        flat = logits.flatten(0, -2)
        values = function(flat, target.expand_as(logits).flatten(0, -2))
        if not isinstance(values, Tensor) or values.shape != (len(flat),):
            returned = (
                f"the shape {tuple(values.shape)}" if isinstance(values, Tensor) else "no tensor"
            )
            raise InputError(
                f"the loss {name} gave {returned} for {len(flat)} items. Return one value for each "
                "item, and leave the mean to dissensus."
            )
        return values.view(logits.shape[:-1])

    return per_item
