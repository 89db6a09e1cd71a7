"""One forward pass of torch code, kept so that it can be run backward in several ways."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from verify.door.torch_calls import (
    Function,
    array,
    each_tensor,
    gradients,
    guarded,
    plain_tree,
    tensors,
    tensors_in,
)
from verify.door.torch_scope import Scope, isolated

_SEED = 0  # the same for every pass, so that a rule that draws a mask draws the same one


@dataclass(frozen=True)
class Graph:
    sources: list[Any]  # the tensors that are differentiated in
    outputs: list[Any]
    scope: Scope

    @property
    def smooth(self) -> list[Any]:
        """The outputs that have a cotangent."""
        return [y for y in self.outputs if y.requires_grad]

    def pull(self, cotangents: Sequence[np.ndarray | None]) -> list[np.ndarray]:
        """One backward pass, in JAX's convention. None stands for an output that is not used."""
        outputs, given = [], []
        for y, g in zip(self.smooth, cotangents, strict=True):
            outputs.append(_Unused.apply(y) if g is None else y)
            # Torch's gradients are the conjugates of JAX's, both coming in and going out.
            given.append(torch.zeros_like(y) if g is None else tensors(np.conj(g)).to(y.dtype))
        return [np.conj(array(found)) for found in gradients(outputs, self.sources, given)]


class _Unused(torch.autograd.Function):
    """The identity, but with no cotangent for what came before it."""

    @staticmethod
    def forward(ctx: Any, y: Any) -> Any:
        return y.clone()

    @staticmethod
    def backward(ctx: Any, *cotangents: Any) -> None:
        return None


@contextmanager
def recorded(function: Function, args: Sequence[Any], places: Sequence[int]) -> Iterator[Graph]:
    """Call it on copies, of which those at `places` need a gradient."""
    with isolated(_SEED):
        inputs = [tensors(arg) for arg in args]
        sources = [x.requires_grad_() for i in places for x in tensors_in(inputs[i])]
        # A function may write in place to anything but a leaf of the graph.
        for i in places:
            inputs[i] = each_tensor(torch.clone, inputs[i])
        with Scope() as scope, guarded(function):
            yield Graph(sources, tensors_in(plain_tree(function(*inputs))), scope)


def arrays(outputs: Sequence[Any]) -> Any:
    return array(outputs[0]) if len(outputs) == 1 else [array(y) for y in outputs]
