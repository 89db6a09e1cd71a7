"""The rule of a `torch.autograd.Function`, as functions of NumPy arrays. It imports torch."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from functools import cache, partial
from itertools import compress
from typing import Any

import jax
import numpy as np
import torch
from torch.autograd import forward_ad

from verify.door.rules import Function, Rule


def torch_rule(function: Function, varied: Sequence[int]) -> Rule:
    run = partial(_run, function)
    kept: list[bool] = []  # which outputs have a derivative
    selective = False

    def smooth(*args: Any) -> Any:
        outputs = run(args, ())[1]
        if len(kept) != len(outputs):
            kept[:] = [y.requires_grad for y in run(args, varied)[1]]
        return _arrays(list(compress(outputs, kept)) or outputs)

    def pulled(args: Sequence[Any], places: Sequence[int]) -> list[np.ndarray]:
        sources, outputs = run(args[:-1], places)
        outputs = [y for y in outputs if y.requires_grad]
        # Torch's gradients are the conjugates of JAX's, both coming in and going out.
        pairs = zip(jax.tree.leaves(args[-1]), outputs, strict=True)
        cotangents = [tensors(np.conj(g)).to(y.dtype) for g, y in pairs]
        found = torch.autograd.grad(outputs, sources, cotangents, materialize_grads=True)
        return [np.conj(_array(gradient)) for gradient in found]

    def pullback(*args: Any) -> list[np.ndarray]:
        nonlocal selective
        together = pulled(args, varied)
        if len(varied) > 1 and not selective:
            pairs = zip(together, singly(*args), strict=True)
            selective = not all(np.array_equal(*pair, equal_nan=True) for pair in pairs)
        return together

    def pushforward(*args: Any) -> Any:
        _load_forward_mode()
        inputs = [tensors(arg) for arg in args[:-1]]
        with forward_ad.dual_level():
            for i, tangent in zip(varied, args[-1], strict=True):
                inputs[i] = jax.tree.map(forward_ad.make_dual, inputs[i], tensors(tangent))
            tangents = [forward_ad.unpack_dual(y).tangent for y in _tensors_in(function(*inputs))]
            return _arrays([tangent for tangent in tangents if tangent is not None])

    def singly(*args: Any) -> list[np.ndarray]:
        return [gradient for i in varied for gradient in pulled(args, [i])]

    owner = getattr(function, "__self__", torch.autograd.Function)
    has_jvp = getattr(owner, "jvp", None) not in (None, torch.autograd.Function.jvp)
    return Rule(
        lambda *args: _arrays(run(args, ())[1]),
        lambda *args: _arrays(run(args, varied)[1]),
        smooth,
        pullback,
        pushforward if has_jvp else None,
        singly,
        lambda: selective,
    )


def tensors(tree: Any) -> Any:
    def convert(x: Any) -> Any:
        is_array = isinstance(x, np.ndarray | np.generic | jax.Array)
        return torch.from_numpy(np.array(x)) if is_array else x

    return convert(tree) if isinstance(tree, np.ndarray) else jax.tree.map(convert, tree)


def calls_a_function(function: Function, args: Sequence[Any], varied: Sequence[int]) -> bool | None:
    """Whether a `torch.autograd.Function` takes part in the result. None if it is not torch."""
    try:
        nodes = [y.grad_fn for y in _run(function, args, varied)[1]]
    except Exception:
        return None  # if the fault is the function's own, it comes again in the check
    if not nodes:
        return None
    seen = set()
    while nodes:
        node = nodes.pop()
        if isinstance(node, torch.autograd.function.BackwardCFunction):
            return True
        if node is not None and node not in seen:
            seen.add(node)
            nodes += [earlier for earlier, _ in node.next_functions]
    return False


@cache
def _load_forward_mode() -> None:
    """On first use torch warns about its own code, which would fail a strict test suite."""
    with warnings.catch_warnings(), forward_ad.dual_level():
        warnings.simplefilter("ignore", DeprecationWarning)
        forward_ad.make_dual(torch.zeros(()), torch.zeros(()))


def _run(function: Function, args: Sequence[Any], places: Sequence[int]) -> tuple[Any, Any]:
    """The tensors that are differentiated in, and the outputs."""
    inputs = [tensors(arg) for arg in args]
    sources = [x.requires_grad_() for i in places for x in _tensors_in(inputs[i])]
    with torch.enable_grad():
        # Copies, since a function may write in place to anything but a leaf of the graph.
        for i in places:
            inputs[i] = _each_tensor(torch.clone, inputs[i])
        return sources, _tensors_in(function(*inputs))


def _tensors_in(tree: Any) -> list[Any]:
    if isinstance(tree, torch.Tensor):
        return [tree]
    return [leaf for leaf in jax.tree.leaves(tree) if isinstance(leaf, torch.Tensor)]


def _each_tensor(change: Function, tree: Any) -> Any:
    return jax.tree.map(lambda x: change(x) if isinstance(x, torch.Tensor) else x, tree)


def _array(tensor: Any) -> np.ndarray:
    return tensor.detach().cpu().resolve_conj().resolve_neg().numpy()


def _arrays(outputs: list[Any]) -> Any:
    return _array(outputs[0]) if len(outputs) == 1 else [_array(y) for y in outputs]
