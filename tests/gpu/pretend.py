"""A device that is not the CPU in name, and computes on it.

Its tensors wrap ordinary ones. An operation that mixes the two kinds fails, as it would on a card,
and so does turning one into an array. It knows neither CUDA's kernels nor bfloat16. Importing this
module changes torch for good, so only a process of its own may do that.
"""

from contextlib import contextmanager

import torch
from torch.overrides import TorchFunctionMode
from torch.utils import _pytree, backend_registration
from torch.utils._python_dispatch import TorchDispatchMode

NAME = "pretend"
aten = torch.ops.aten
# CUDA takes indices from the CPU, though not the other way round.
INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
operations = {"on the device": 0}


class Module(backend_registration._DummyBackendModule):
    """What `torch.pretend` offers. Random numbers come from the CPU's generator."""

    def manual_seed(self, seed):
        pass

    def get_amp_supported_dtype(self):
        return [torch.bfloat16]


backend_registration._setup_privateuseone_for_python_backend(NAME, Module())
DEVICE = torch.device(NAME, 0)
library = torch.library.Library("_", "IMPL")
library.fallback(torch.library.fallthrough_kernel, "AutocastPrivateUse1")


class Wrapped(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, plain):
        layout = plain.shape, plain.stride(), plain.storage_offset()
        wrapped = cls._make_wrapper_subclass(cls, *layout, dtype=plain.dtype, device=DEVICE)
        wrapped.plain = plain
        return wrapped

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return compute(operation, args, kwargs or {})

    # With these two, `Module.to` swaps a parameter's contents as it does for a real device.
    def __tensor_flatten__(self):
        return ["plain"], None

    @staticmethod
    def __tensor_unflatten__(tensors, *_):
        return Wrapped(tensors["plain"])

    def tolist(self):
        return self.plain.tolist()

    def _assign(self, other):
        if not isinstance(other, Wrapped):
            raise RuntimeError("A tensor on the CPU was assigned to one on the device.")
        self.plain = other.plain

    data = property(lambda self: self.detach(), _assign)


def check_devices(operation, first, tensors):
    """A single number may come from the CPU, and a copy may go either way."""
    places = {isinstance(t, Wrapped) for t in tensors if isinstance(t, Wrapped) or t.dim()}
    kind = operation.overloadpacket
    if len(places) > 1 and kind is not aten.copy_:
        floats = {isinstance(t, Wrapped) for t in tensors if t.is_floating_point() and t.dim()}
        if not (kind in INDEXING and isinstance(first, Wrapped) and False not in floats):
            raise RuntimeError(f"{operation} was given tensors on two devices.")


def compute(operation, args, kwargs):
    tensors = [t for t in _pytree.tree_leaves((args, kwargs)) if isinstance(t, torch.Tensor)]
    wanted = kwargs.get("device")
    is_on_device = wanted.type == NAME if wanted else any(isinstance(t, Wrapped) for t in tensors)
    check_devices(operation, args[0] if args else None, tensors)
    args, kwargs = _pytree.tree_map_only(Wrapped, lambda t: t.plain, (args, kwargs))
    if wanted and is_on_device:
        kwargs["device"] = torch.device("cpu")
    result = operation(*args, **kwargs)
    if not is_on_device:
        return result
    operations["on the device"] += 1
    # An operation that works in place gives back the very tensor that it was given.
    given = {id(getattr(t, "plain", t)): t for t in tensors}
    return _pytree.tree_map_only(
        torch.Tensor, lambda t: given[id(t)] if id(t) in given else Wrapped(t), result
    )


class Operations(TorchDispatchMode):
    """Also sees those that make a tensor from nothing, such as `zeros`."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        return compute(operation, args, kwargs or {})


class Constructors(TorchFunctionMode):
    """`tensor` and `as_tensor` copy to a device below the level of the operations."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if function in (torch.tensor, torch.as_tensor) and kwargs.get("device"):
            device = kwargs.pop("device")
            return function(*args, **kwargs).to(device)
        return function(*args, **kwargs)


@contextmanager
def in_use(monkeypatch):
    """Let dissensus take the pretend device for the best one there is, for the time of a block."""
    from dissensus.training import fitting
    from dissensus.training.encoders import devices, frozen, vision

    with monkeypatch.context() as patch, Operations(), Constructors():
        for module in (devices, fitting):
            patch.setattr(module, "choose_device", lambda w="auto": "cpu" if w == "cpu" else NAME)
        for sizes in (frozen.TOKENS_PER_BATCH, vision._IMAGES_PER_BATCH):
            patch.setitem(sizes, NAME, sizes["cpu"])
        # Wrapped tensors cannot be inference tensors.
        patch.setattr(torch, "inference_mode", lambda on=True: torch.set_grad_enabled(not on))
        before = operations["on the device"]
        yield
        assert operations["on the device"] > before, "Nothing was computed on the device."
