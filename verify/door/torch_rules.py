"""The rule of a `torch.autograd.Function`, as functions of NumPy arrays. It imports torch."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import compress
from typing import Any

import jax
import torch
from torch.autograd import forward_ad

from verify.door.from_torch import function_class
from verify.door.rules import Function, NoReference, Rule
from verify.door.torch_backward import Backward
from verify.door.torch_calls import array, plain_tree, pushed, rules_behind, tensors, tensors_in
from verify.door.torch_graphs import arrays, recorded


def torch_rule(function: Function, varied: Sequence[int]) -> Rule:
    kept: list[bool] = []  # which outputs have a derivative
    backward = Backward(function, varied)

    def values(args: Sequence[Any], places: Sequence[int]) -> Any:
        with recorded(function, args, places) as graph:
            return arrays(graph.outputs)

    def smooth(*args: Any) -> Any:
        with recorded(function, args, ()) as plain:
            if len(kept) != len(plain.outputs):
                with recorded(function, args, varied) as graph:
                    kept[:] = [y.requires_grad for y in graph.outputs]
            return arrays(list(compress(plain.outputs, kept)) or plain.outputs)

    def pushforward(*args: Any) -> Any:
        _load_forward_mode()

        def tangents_of(*given: Any) -> list[Any]:
            inputs = list(given)
            with forward_ad.dual_level():
                for i, tangent in zip(varied, args[-1], strict=True):
                    inputs[i] = jax.tree.map(forward_ad.make_dual, inputs[i], tensors(tangent))
                outputs = tensors_in(plain_tree(function(*inputs)))
                return [forward_ad.unpack_dual(y).tangent for y in outputs]

        with recorded(tangents_of, args[:-1], ()) as graph:
            return arrays(graph.outputs)

    def body(*inputs: Any) -> Any:
        if owner.setup_context is not torch.autograd.Function.setup_context:
            return owner.forward(*inputs)
        context: Any = torch.autograd.function.FunctionCtx()
        context.needs_input_grad = (False,) * len(inputs)
        return owner.forward(context, *inputs)

    def reference(kind: str, *args: Any) -> Any:
        try:
            with recorded(body, args[:-1], varied) as graph:
                outputs, scope = list(compress(graph.outputs, kept)), graph.scope
                cut = scope.bypassed or scope.detached or scope.hooked or rules_behind(outputs)
                if cut or not all(y.isfinite().all() for y in outputs):
                    raise NoReference
                vector = jax.tree.leaves(args[-1])
                if kind == "vjp":
                    return replace(graph, outputs=outputs).pull(vector)
                if any(x.is_complex() for x in (*graph.sources, *outputs)):
                    raise NoReference
                return list(map(array, pushed(outputs, graph.sources, tensors(vector))))
        except (RuntimeError, TypeError, ValueError, AttributeError) as error:
            raise NoReference from error  # a forward need not be differentiable by autograd

    owner = function_class(function)
    has_jvp = owner is not None and owner.jvp is not torch.autograd.Function.jvp
    return Rule(
        lambda *args: values(args, ()),
        lambda *args: values(args, varied),
        smooth,
        backward.watched_pullback,
        pushforward if has_jvp else None,
        backward.doubts,
        reference if owner else None,
    )


def calls_a_function(function: Function, args: Sequence[Any], varied: Sequence[int]) -> bool | None:
    """Whether a `torch.autograd.Function` takes part in the result. None if it is not torch."""
    try:
        with recorded(function, args, varied) as graph:
            return bool(rules_behind(graph.outputs)) if graph.outputs else None
    except Exception:
        return None  # if the fault is the function's own, it comes again in the check


@cache
def _load_forward_mode() -> None:
    """On first use torch warns about its own code, which would fail a strict test suite."""
    with warnings.catch_warnings(), forward_ad.dual_level():
        warnings.simplefilter("ignore", DeprecationWarning)
        forward_ad.make_dual(torch.zeros(()), torch.zeros(()))
