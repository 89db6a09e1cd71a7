"""The derivative rule attached to a function, as functions that a claim can be made of."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp

Function = Callable[..., Any]


@dataclass(frozen=True)
class Doubt:
    """A further claim of a rule: `claimed` is the pullback of its function, unless told else."""

    words: str  # what the rule should do, as in "gives its pullback, for each input alone,"
    claimed: Function
    of: Function | None = None  # `claimed` is the pullback of this
    equals: Function | None = None  # `claimed` is no pullback, but has the values of this
    advice: str = ""
    binding: bool = True  # if not, a failure is only a warning


@dataclass(frozen=True)
class Rule:
    """Each function takes the inputs, and then any tangent or cotangent."""

    value: Function  # with nothing being differentiated
    forward: Function  # the value that comes out while it is being differentiated
    smooth: Function  # those of its outputs that have a derivative
    pullback: Function | None
    pushforward: Function | None
    doubts: Callable[[], list[Doubt]] = list  # asked once the pullback has been checked
    # Given "vjp" or "jvp" first: that derivative, without the rule. It may raise NoReference.
    reference: Function | None = None


class NoReference(Exception):
    """Autodiff cannot follow the values of a function at this point."""


def jax_rule(function: Function, varied: Sequence[int], *, reverse: bool) -> Rule:
    """`varied` are the positions of the arguments to differentiate in."""
    value = _with_traceable_options(function)

    def smooth(*args: Any) -> Any:
        result = value(*args)
        leaves = jax.tree.leaves(result)
        kept = [leaf for leaf in leaves if jnp.issubdtype(jnp.result_type(leaf), jnp.inexact)]
        return result if len(kept) in (0, len(leaves)) else kept

    def of_varied(whole: Function, args: Sequence[Any], places: Sequence[int]) -> Function:
        return lambda *values: whole(*_with(args, places, values))

    def forward(*args: Any) -> Any:
        primals = [args[i] for i in varied]
        if reverse:
            return jax.vjp(of_varied(value, args, varied), *primals)[0]
        return jax.jvp(of_varied(value, args, varied), primals, primals)[0]

    def pulled(args: Sequence[Any], places: Sequence[int]) -> Any:
        *inputs, cotangent = args
        result, pull = jax.vjp(of_varied(smooth, inputs, places), *(inputs[i] for i in places))
        cotangent = jax.tree.map(lambda g, y: jnp.asarray(g, y.dtype), cotangent, result)
        try:
            return pull(cotangent)
        except ValueError:
            # JAX refuses a gradient of the wrong shape, but for us that is a counterexample.
            if (found := _misshapen(function, inputs, cotangent, places)) is None:
                raise
            return found

    def pushforward(*args: Any) -> Any:
        *inputs, tangents = args
        primals = tuple(inputs[i] for i in varied)
        return jax.jvp(of_varied(smooth, inputs, varied), primals, tuple(tangents))[1]

    def singly(*args: Any) -> Any:
        return tuple(pulled(args, [i])[0] for i in varied)

    # Only with symbolic zeros can a rule tell which inputs are being differentiated.
    selective = len(varied) > 1 and getattr(function, "symbolic_zeros", False)
    pullback = (lambda *args: pulled(args, varied)) if reverse or selective else None
    return Rule(
        value,
        forward,
        smooth,
        pullback,
        None if reverse else pushforward,
        lambda: [Doubt("gives its pullback, for each input alone,", singly)] if selective else [],
    )


def _with_traceable_options(function: Function) -> Function:
    """A custom_vjp refuses tracers as its nondiff_argnums, but accepts them in a closure."""
    options = tuple(getattr(function, "nondiff_argnums", ()))
    if not (options and isinstance(function, jax.custom_vjp) and function.fwd and function.bwd):
        return function
    body, fwd, bwd, zeros = function.fun, function.fwd, function.bwd, function.symbolic_zeros

    def call(*args: Any) -> Any:
        if len(args) <= max(options):
            return function(*args)
        rest = [i for i in range(len(args)) if i not in options]
        closed = jax.custom_vjp(lambda *values: body(*_with(args, rest, values)))
        closed.defvjp(
            lambda *values: fwd(*_with(args, rest, values)),
            lambda saved, cotangent: bwd(*(args[i] for i in options), saved, cotangent),
            symbolic_zeros=zeros,
        )
        return closed(*(args[i] for i in rest))

    return call


def _misshapen(function: Any, args: Sequence[Any], cotangent: Any, places: Sequence[int]) -> Any:
    """What the backward function returns when it is called directly, if a shape is wrong."""
    if not isinstance(function, jax.custom_vjp) or function.symbolic_zeros:
        return None
    assert function.fwd
    assert function.bwd
    options = function.nondiff_argnums
    parts = function.bwd(*(args[i] for i in options), function.fwd(*args)[1], cotangent)
    rest = [i for i in range(len(args)) if i not in options]
    if not isinstance(parts, tuple) or len(parts) != len(rest):
        return None
    given = {i: part for i, part in zip(rest, parts, strict=True) if part is not None}
    found = [given.get(i, jax.tree.map(jnp.zeros_like, args[i])) for i in places]
    shapes = jax.tree.map(jnp.shape, found), jax.tree.map(jnp.shape, [args[i] for i in places])
    return None if shapes[0] == shapes[1] else found


def _with(args: Sequence[Any], places: Sequence[int], values: Sequence[Any]) -> list[Any]:
    changed = dict(zip(places, values, strict=True))
    return [changed.get(i, arg) for i, arg in enumerate(args)]
