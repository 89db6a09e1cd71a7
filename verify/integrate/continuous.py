"""Integrals as JAX functions, whose derivatives are integrals that converge by themselves.

On a shared grid, the derivative of log Z would equal the mean score however bad the grid was.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_derivatives import SymbolicZero

from verify.evaluate.closure import call_with_rule, convert, has_moving_break
from verify.integrate.callback import Callback
from verify.integrate.vectors import from_vector, to_vector

# From a point, shaped (dimensions,), and any parameters, to a log weight and a real vector.
Pointwise = Callable[..., tuple[Any, Any]]


def integrate(
    function: Pointwise, limits: Sequence[Sequence[Any]], modes: Any, *, weighted: bool
) -> tuple[Any, Any]:
    """Log Z and the mean of the vector; or, if not `weighted`, zero and the vector's integral.

    `limits` has a low and a high scalar for each dimension. `modes` is shaped (any, dimensions).
    """
    closed, parameters = convert(function, jax.ShapeDtypeStruct((len(limits),), modes.dtype))
    # The copy lets the judge hold stop_gradient's values still while it takes differences.
    held = [jax.lax.stop_gradient(parameter) for parameter in parameters]
    return _integrate(closed, weighted, limits, modes, parameters, held)


def _integrate(
    function: Pointwise, weighted: bool, limits: Any, modes: Any, parameters: Any, held: Any
) -> tuple[Any, Any]:
    def with_weight(*args: Any) -> tuple[Any, Any]:
        log_weight, vector = function(*args)
        return log_weight, jnp.concatenate([np.ones(1, vector.dtype), vector])

    examples = [jax.ShapeDtypeStruct((len(limits),), modes.dtype), *map(_example, parameters)]
    callback = Callback(with_weight if weighted else function, examples, weighted)
    ends = [[jnp.asarray(end) for end in pair] for pair in limits]
    primals = (ends, modes, parameters, held)
    # Inside a trace even a stack of constants is a tracer, so the callback is kept.
    leaves = [jnp.stack(ends[0]), *jax.tree.leaves(primals)]
    if not any(isinstance(leaf, jax.core.Tracer) for leaf in leaves):
        return jax.tree.map(jnp.asarray, callback(*primals))
    shapes = jax.eval_shape(function, *examples)
    call = partial(jax.pure_callback, callback, shapes, vmap_method="expand_dims")
    rule = partial(_jvp, function, weighted)
    if not has_moving_break(function, examples):
        return call_with_rule(call, rule, *primals)
    # Differentiating under the integral sign may be wrong here, and the judge trusts no custom_jvp.
    ruled = jax.custom_jvp(lambda *args: call(*args))
    ruled.defjvp(rule, symbolic_zeros=True)
    return ruled(*primals)


def _jvp(
    function: Pointwise, weighted: bool, primals: Sequence[Any], tangents: Sequence[Any]
) -> tuple[Any, Any]:
    limits, modes, parameters, held = primals
    log_z, mean = _integrate(function, weighted, *primals)
    change = jnp.zeros(1 + mean.size, mean.dtype)  # of log Z, then of the vector

    moving = [i for i, tangent in enumerate(tangents[2]) if _moves(tangent)]
    if moving:
        slopes = partial(_slopes, function, weighted, moving)
        jacobian = _integrate(slopes, weighted, limits, modes, [mean, *parameters], [mean, *held])
        direction = to_vector([tangents[2][i] for i in moving])
        change += jacobian[1].reshape(change.size, direction.size) @ direction

    for axis, side in np.ndindex(len(limits), 2):
        if _moves(speed := tangents[0][axis][side]):
            flux = _flux(function, weighted, primals, (log_z, mean), axis, side)
            change += flux * (speed if side else -speed)
    return (log_z, mean), (change[0], change[1:])


def _slopes(
    function: Pointwise, weighted: bool, moving: list[int], x: Any, mean: Any, *parameters: Any
) -> tuple[Any, Any]:
    """The integrand whose integral is the Jacobian in the `moving` parameters."""
    varied = [parameters[i] for i in moving]

    def of_varied(flat: Any) -> tuple[Any, Any]:
        given = dict(zip(moving, from_vector(flat, varied), strict=True))
        result = function(x, *(given.get(i, fixed) for i, fixed in enumerate(parameters)))
        return result, result

    flat = to_vector(varied)
    try:
        (score, slopes), (log_weight, vector) = jax.jacfwd(of_varied, has_aux=True)(flat)
    except TypeError:  # forward mode refuses a custom_vjp
        (score, slopes), (log_weight, vector) = jax.jacrev(of_varied, has_aux=True)(flat)
    if weighted:
        slopes += jnp.outer(vector - mean, score)
    return log_weight, jnp.concatenate([score, slopes.ravel()])


def _flux(
    function: Pointwise, weighted: bool, primals: Sequence[Any], results: Any, axis: int, side: int
) -> Any:
    """The boundary term: how fast log Z and the vector change as one limit moves outward."""
    limits, modes, parameters, _ = primals
    log_z, mean = results
    bounded = jnp.isfinite(limits[axis][side])
    place = jnp.where(bounded, limits[axis][side], 1)

    def on_edge(rest: Any) -> tuple[Any, Any]:
        x = jnp.concatenate([rest[:axis], place[None], rest[axis:]])
        log_weight, vector = function(x, *parameters)
        zero = jnp.zeros((), mean.dtype)
        if not weighted:
            return zero, jnp.where(bounded, jnp.append(zero, vector), 0)
        inside = bounded & (log_weight != -jnp.inf)
        return zero, jnp.where(
            inside, jnp.exp(log_weight - log_z) * jnp.append(1, vector - mean), 0
        )

    if len(limits) == 1:
        return on_edge(jnp.zeros(0, mean.dtype))[1]
    other = 1 - axis
    return integrate(on_edge, [limits[other]], modes[:, other, None], weighted=False)[1]


def _moves(tangent: Any) -> bool:
    zero = tangent is None or isinstance(tangent, SymbolicZero)
    return not zero and tangent.dtype != jax.dtypes.float0


def _example(array: Any) -> jax.ShapeDtypeStruct:
    kind = jax.typeof(array)
    return jax.ShapeDtypeStruct(kind.shape, kind.dtype, weak_type=kind.weak_type)
