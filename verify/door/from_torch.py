"""`from_torch`, and what the checks need to know of torch code. Torch is imported only on use."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial, wraps
from types import FunctionType
from typing import Any
from weakref import WeakKeyDictionary

import jax
import numpy as np

from verify.claim import Autodiff, DerivativeKind, Formula
from verify.errors import InvalidClaim

Function = Callable[..., Any]

_ORIGINALS: WeakKeyDictionary[Function, Any] = WeakKeyDictionary()


def from_torch(function: Any) -> Function:
    """Torch code as a function of arrays, which any check can take.

    `function` is a function of tensors, a `torch.nn.Module` or a `torch.autograd.Function`.
    It runs on the CPU in float64, and torch's global state is left as it was.
    """
    if not callable(function):
        raise InvalidClaim(
            f"from_torch takes a function or a module, but it was given {function!r:.60}."
        )
    if original(function) is not function:
        return function
    try:
        from verify.door.torch_calls import OnArrays
    except ModuleNotFoundError as error:
        error.add_note('from_torch needs PyTorch. Install it with: pip install "torch>=2.5"')
        raise
    owner = function_class(function)
    call = OnArrays(owner.apply if owner else function)

    def on_arrays(*args: Any, **keywords: Any) -> Any:
        return call(*args, **keywords)

    named = owner or getattr(function, "func", function)
    on_arrays.__name__ = getattr(named, "__name__", type(named).__name__)
    on_arrays.__doc__ = function.__doc__
    declared = signature_of(function)
    with suppress(TypeError, ValueError):  # torch's built-in functions have no signature
        vars(on_arrays).update(__signature__=inspect.signature(declared), __wrapped__=declared)
    _ORIGINALS[on_arrays] = function
    return on_arrays


def original(function: Any) -> Any:
    """What `from_torch` was given, if it made this function. Otherwise the function itself."""
    return _ORIGINALS.get(function, function) if isinstance(function, FunctionType) else function


def function_class(function: Any) -> Any:
    """The `torch.autograd.Function` that this is, or is the `apply` of. Otherwise None."""
    torch, function = sys.modules.get("torch"), original(function)
    owner = getattr(function, "__self__", function)
    found = torch and isinstance(owner, type) and issubclass(owner, torch.autograd.Function)
    return owner if found else None


def signature_of(function: Any) -> Function:
    """A function with the same parameters as the call."""
    torch, function = sys.modules.get("torch"), original(function)
    if torch and (owner := function_class(function)):
        takes_context = owner.setup_context is torch.autograd.Function.setup_context
        return owner.forward.__get__(owner) if takes_context else owner.forward
    return function.forward if torch and isinstance(function, torch.nn.Module) else function


def in_jaxs_convention(f: Function, claim: Function, *, takes_cotangent: bool) -> Function:
    """Where both are torch, `claim` gives torch's gradients, which are the conjugates of JAX's."""
    if original(f) is f or original(claim) is claim:
        return claim

    def conjugated(tree: Any) -> Any:
        return jax.tree.map(lambda x: np.conj(x) if np.iscomplexobj(x) else x, tree)

    @wraps(claim)
    def converted(*args: Any) -> Any:
        given = (*args[:-1], conjugated(args[-1])) if takes_cotangent else args
        return conjugated(claim(*given))

    return converted


def autodiff_of(
    function: Function, formula: Formula, kind: DerivativeKind, wrt: Sequence[int], count: int
) -> Autodiff | None:
    """Torch's derivative of `formula`, which calls `function` on the first `count` arrays."""
    if original(function) is function:
        return None
    from verify.door.torch_autograd import derivative

    return partial(derivative, formula, kind, wrt, count)
