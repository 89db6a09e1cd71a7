"""Torch's autograd as the first look at a derivative. Verdicts are still settled against values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
import torch

from verify.claim import DerivativeKind, Formula, Point
from verify.door.torch_calls import array, gradients, pushed, recording, rules_behind, tensors
from verify.door.torch_scope import Scope, isolated
from verify.shapes import Sizes


def derivative(
    formula: Formula,
    kind: DerivativeKind,
    wrt: Sequence[int],
    count: int,
    sizes: Sizes,
    point: Point,
) -> list[np.ndarray] | None:
    """The blocks of the derivative, or None where autograd may not follow the values."""
    inputs, scope = list(point[:count]), Scope()
    token = recording.set(True)
    try:
        with isolated(0):
            sources = [tensors(inputs[i]).requires_grad_() for i in wrt]
            for i, source in zip(wrt, sources, strict=True):
                inputs[i] = source.clone()
            with scope:
                outputs = jax.tree.leaves(formula.function(sizes, *inputs))
            if scope.bypassed or scope.hooked or not _follows_values(kind, sources, outputs):
                return None
            blocks = _blocks(kind, sources, outputs, tensors(list(point[count:])))
    except (RuntimeError, TypeError, ValueError, AttributeError, ArithmeticError):
        return None  # autograd refuses it; if the fault is its own, the plain call raises it
    finally:
        recording.reset(token)
    defined = all(y.isfinite().all() for y in outputs)
    # Torch's gradients are the conjugates of JAX's.
    return [np.conj(array(block)) * (1.0 if defined else np.nan) for block in blocks]


def _follows_values(kind: DerivativeKind, sources: list[Any], outputs: list[Any]) -> bool:
    """A custom rule may share its mistake with the claim, and so cannot vouch for it."""
    if not all(isinstance(y, torch.Tensor) and y.requires_grad for y in outputs):
        return False
    if any(y.is_complex() for y in outputs):
        return kind == "vjp" and not rules_behind(outputs)
    takes_complex = any(x.is_complex() for x in sources)
    return (kind in ("gradient", "vjp") or not takes_complex) and not rules_behind(outputs)


def _blocks(
    kind: DerivativeKind, sources: list[Any], outputs: list[Any], vector: list[Any]
) -> list[Any]:
    if kind == "vjp":
        return gradients(outputs, sources, [g.conj() for g in vector])
    if kind == "jacobian":
        return _jacobian(outputs, sources)
    if kind == "jvp":
        return pushed(outputs, sources, vector)
    ones = [torch.ones_like(y) for y in outputs]
    slopes = gradients(outputs, sources, ones, create_graph=kind == "hessian")
    return slopes if kind == "gradient" else _jacobian(slopes, sources)


def _jacobian(outputs: list[Any], sources: list[Any]) -> list[Any]:
    blocks = []
    for y in outputs:
        rows = [
            gradients([y], sources, [(torch.arange(y.numel()) == i).reshape(y.shape).to(y.dtype)])
            for i in range(y.numel())
        ]
        blocks += [torch.stack([row[i] for row in rows]) for i in range(len(sources))]
    return blocks
