"""Log partition functions, expectations, integrals and sums, as ordinary JAX functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from verify.errors import InvalidClaim
from verify.integrate.continuous import integrate
from verify.integrate.states import sum_states
from verify.integrate.variables import Variables
from verify.integrate.vectors import from_vector, to_vector

Function = Callable[[Any], Any]


def log_partition(log_density: Function, over: Any, modes: Any = None) -> jax.Array:
    """log Z, where Z is the sum or integral of exp(log_density(x)) over x.

    `over` is a domain with a concrete shape, or a tuple, list or dict of them, and x has the same
    structure. `modes` lists points near which a density has mass that a scan could miss.
    An integral that does not converge is NaN, and makes a check inconclusive.
    """
    _require_functions(log_density=log_density)
    return _reduce(lambda _: (), log_density, Variables(over), modes)[0]


def expectation(statistic: Function, log_density: Function, over: Any, modes: Any = None) -> Any:
    """The mean of statistic(x), an array or a pytree, under the density exp(log_density(x)) / Z.

    `over` and `modes` are as in `log_partition`.
    """
    _require_functions(statistic=statistic, log_density=log_density)
    return _reduce(statistic, log_density, Variables(over), modes)[1]


def integral(integrand: Function, over: Any, modes: Any = None) -> Any:
    """The integral of a signed array or pytree over continuous domains."""
    variables = Variables(over)
    if variables.discrete:
        raise InvalidClaim(f"{variables.discrete[0]!r} is discrete. Sum over it with total.")
    return _reduce(integrand, None, variables, modes)[1]


def total(function: Function, over: Any) -> Any:
    """The sum of an array or pytree over the states of discrete domains."""
    variables = Variables(over)
    if variables.continuous:
        raise InvalidClaim(f"{variables.continuous[0]!r} is continuous. Use integral.")
    return _reduce(function, None, variables, None)[1]


def _reduce(
    statistic: Function, log_density: Function | None, variables: Variables, modes: Any
) -> tuple[Any, Any]:
    """Sum over the states at each point, then integrate over the points."""
    weighted, hints = log_density is not None, variables.modes(modes)

    def at_state(states: list[Any], point: Any) -> tuple[Any, Any]:
        x = variables.assemble(states, point)
        log_weight = _real_scalar(log_density(x)) if log_density else jnp.zeros(())
        values = statistic(x)
        if values is None:
            raise InvalidClaim("The statistic returned None. Is a `return` missing?")
        return log_weight, jax.tree.map(jnp.asarray, values)

    def at_point(point: Any) -> tuple[Any, Any]:
        if not variables.discrete:
            return at_state([], point)
        return sum_states(lambda s: at_state(s, point), variables.discrete, weighted=weighted)

    if not variables.continuous:
        return at_point(None)
    shapes: Any = None

    def flattened(point: Any) -> tuple[Any, Any]:
        nonlocal shapes
        log_weight, values = at_point(point)
        shapes = jax.tree.map(lambda leaf: jax.ShapeDtypeStruct(leaf.shape, leaf.dtype), values)
        return log_weight.astype(float), to_vector(jax.tree.leaves(values))

    log_z, vector = integrate(flattened, variables.limits(), hints, weighted=weighted)
    leaves, structure = jax.tree.flatten(shapes)
    return log_z, jax.tree.unflatten(structure, from_vector(vector, leaves))


def _real_scalar(value: Any) -> jax.Array:
    if value is None or isinstance(value, tuple | list | dict | str):
        raise InvalidClaim(f"log_density returned {type(value).__name__}. Return one real number.")
    array = jnp.asarray(value)
    if array.shape:
        raise InvalidClaim(
            f"log_density must return a scalar, but returns shape {array.shape}. "
            "It is given one x at a time: sum over the entries of x."
        )
    if jnp.iscomplexobj(array):
        raise InvalidClaim("log_density returned a complex number. Return its real part.")
    return array.astype(jnp.result_type(array, float))


def _require_functions(**functions: Any) -> None:
    for name, function in functions.items():
        if not callable(function):
            raise InvalidClaim(f"{name} must be a function of x, but is {function!r}.")
