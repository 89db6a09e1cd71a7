"""Torch code called on NumPy arrays, and the conversions both ways."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import fields, is_dataclass
from itertools import count
from typing import Any

import jax
import numpy as np
import torch
from torch.autograd.graph import get_gradient_edge

from verify.door.torch_scope import Scope, is_inexact, isolated

Function = Callable[..., Any]

# Set while autograd records a call, which then takes and returns tensors.
recording: ContextVar[bool] = ContextVar("recording", default=False)


class OnArrays:
    """A function of tensors, as a function of arrays."""

    def __init__(self, target: Function) -> None:
        self._target = target
        # The search reads the thresholds that are written in this.
        self.function = target.forward if isinstance(target, torch.nn.Module) else target
        self._seeds = count()  # one for each call, so that a random function is seen to be one
        self._on_graph: dict[tuple[Any, ...], bool] = {}

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        given = args, keywords
        if recording.get():
            return self._run(tensors(given))
        kind = tuple(x.shape if _is_array(x) else id(x) for x in jax.tree.leaves(given))
        scope = Scope(holds=self._on_graph.get(kind, True))
        result = self._values(given, scope)
        if scope.substituted and kind not in self._on_graph:
            # Code that leaves the graph altogether, as under inference_mode, means its values.
            self._on_graph[kind] = self._reaches_inputs(given)
            if not self._on_graph[kind]:
                return self._values(given, Scope())
        return result

    def _values(self, given: Any, scope: Scope) -> Any:
        inputs = tensors(given)
        keys = [x.initial_seed() for x in jax.tree.leaves(inputs) if isinstance(x, torch.Generator)]
        with isolated(sum(keys) // len(keys) + 1 if keys else next(self._seeds)):
            with scope:
                result = self._run(inputs)
            return each_tensor(lambda y: array(scope.widened(y)), result)

    def _run(self, inputs: Any) -> Any:
        with guarded(self._target):
            return plain_tree(self._target(*inputs[0], **inputs[1]))

    def _reaches_inputs(self, given: Any) -> bool:
        inputs, scope = tensors(given), Scope()
        with isolated(0):
            inputs = each_tensor(lambda x: tracked(x) if is_inexact(x) else x, inputs)
            sources = {x.grad_fn for x in tensors_in(inputs) if x.grad_fn}
            try:
                with scope:
                    outputs = tensors_in(self._run(inputs))
            except (RuntimeError, TypeError, AttributeError):
                return False  # it ran without gradients, so it cannot take them
        return not scope.hooked and not sources.isdisjoint(nodes_of(outputs))


@contextmanager
def guarded(target: Any) -> Iterator[None]:
    """Keep a module's running statistics as they were, and raise NumPy's error for torch's."""
    module = getattr(target, "__self__", target)
    buffers = module.buffers() if isinstance(module, torch.nn.Module) else ()
    before = [(buffer, buffer.clone()) for buffer in buffers if buffer.layout == torch.strided]
    try:
        yield
    except torch.linalg.LinAlgError as error:
        raise np.linalg.LinAlgError(str(error)).with_traceback(error.__traceback__) from None
    finally:
        for buffer, values in before:
            if not torch.equal(buffer, values):
                buffer.data.copy_(values)


def tensors(tree: Any) -> Any:
    """A copy of each array as a tensor, and a `torch.Generator` for each random key."""
    return _tensor(tree) if isinstance(tree, np.ndarray) else jax.tree.map(_tensor, tree)


def _tensor(x: Any) -> Any:
    if not _is_array(x):
        return x
    if isinstance(x, jax.Array) and jax.dtypes.issubdtype(x.dtype, jax.dtypes.prng_key):
        words = np.random.SeedSequence(np.asarray(jax.random.key_data(x)).ravel().tolist())
        return torch.Generator().manual_seed(int(words.generate_state(1)[0]))
    values = np.array(x, order="C")
    # Torch indexes with int64, and most of its losses take no other labels.
    return torch.from_numpy(values.astype(np.int64) if values.dtype == np.int32 else values)


def _is_array(x: Any) -> bool:
    return isinstance(x, np.ndarray | np.generic | jax.Array)


def array(tensor: Any) -> np.ndarray:
    dense = tensor if tensor.layout == torch.strided else tensor.to_dense()
    return np.array(dense.numpy(force=True))


def plain_tree(result: Any) -> Any:
    """A result in containers that JAX can flatten. What `torch.sort` returns is not one."""
    if isinstance(result, Mapping):
        return {key: plain_tree(value) for key, value in result.items()}
    if is_dataclass(result) and not isinstance(result, type):
        return {field.name: plain_tree(getattr(result, field.name)) for field in fields(result)}
    if isinstance(result, tuple | list) and not hasattr(result, "_make"):
        return (tuple if isinstance(result, tuple) else list)(map(plain_tree, result))
    return result


def tensors_in(tree: Any) -> list[Any]:
    if isinstance(tree, torch.Tensor):
        return [tree]
    return [leaf for leaf in jax.tree.leaves(tree) if isinstance(leaf, torch.Tensor)]


def each_tensor(change: Function, tree: Any) -> Any:
    if isinstance(tree, torch.Tensor):
        return change(tree)
    return jax.tree.map(lambda x: change(x) if isinstance(x, torch.Tensor) else x, tree)


def tracked(tensor: Any) -> Any:
    """A copy that needs a gradient. It is no leaf, so code may write to it in place."""
    return tensor.detach().requires_grad_().clone()


def nodes_of(outputs: Sequence[Any]) -> list[Any]:
    """Every node of the graph behind these tensors, in a repeatable order."""
    waiting, seen = [y.grad_fn for y in outputs], {}
    while waiting:
        node = waiting.pop()
        if node is not None and id(node) not in seen:
            seen[id(node)] = node
            waiting += [earlier for earlier, _ in node.next_functions]
    return list(seen.values())


def rules_behind(outputs: Sequence[Any]) -> list[Any]:
    """The context of each `torch.autograd.Function` that took part in these tensors."""
    custom = torch.autograd.function.BackwardCFunction
    return [node for node in nodes_of(outputs) if isinstance(node, custom)]


def gradients(
    outputs: Sequence[Any], sources: Sequence[Any], cotangents: Sequence[Any], **options: bool
) -> list[Any]:
    """`torch.autograd.grad`, with the graph kept and zeros for what is not connected."""
    pairs = [(y, g) for y, g in zip(outputs, cotangents, strict=True) if y.requires_grad]
    if not pairs:
        return [torch.zeros_like(x) for x in sources]
    # Given tensors, torch would suspend the `Scope` for the whole backward pass. Edges keep it.
    found = torch.autograd.grad(
        [get_gradient_edge(y) for y, _ in pairs],
        [get_gradient_edge(x) for x in sources],
        [g for _, g in pairs],
        retain_graph=True,
        allow_unused=True,
        **options,
    )
    return [torch.zeros_like(x) if g is None else g for x, g in zip(sources, found, strict=True)]


def pushed(outputs: Sequence[Any], sources: Sequence[Any], tangents: Sequence[Any]) -> list[Any]:
    """The pushforward of real tangents, as the transpose of the pullback."""
    ones = [torch.ones_like(y, requires_grad=True) for y in outputs]
    return gradients(gradients(outputs, sources, ones, create_graph=True), ones, tangents)
