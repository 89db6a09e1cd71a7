"""Derivatives inside a formula that stay marked, so that they can be settled without autodiff."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

_step: ContextVar[Any] = ContextVar("step", default=None)
_by_entry: ContextVar[bool] = ContextVar("by_entry", default=True)

_MOST_STEPPED = 64  # entries of a variable that each get a quotient of their own
_LARGEST_WRITTEN_OUT = 64  # order of an identity matrix that is a literal
_TALL = 1024  # outputs, past which forward mode is tried


@contextmanager
def as_quotients(step: Any, *, by_entry: bool = True) -> Iterator[None]:
    """Inside, `derivative` is the one-sided difference quotient with this step.

    Without `by_entry`, the function is too dear to run once for each entry of its variable.
    """
    tokens = _step.set(step), _by_entry.set(by_entry)
    try:
        yield
    finally:
        _step.reset(tokens[0])
        _by_entry.reset(tokens[1])


def identity(order: int) -> Any:
    """A large one is only traced, so that it takes no memory before the limits are applied."""
    return np.eye(order) if order <= _LARGEST_WRITTEN_OUT else jnp.eye(order)


def derivative(function: Callable[[Any], Any], x: Any) -> Any:
    """The Jacobian of `function` at `x`, shaped output + input."""
    x, step = jnp.asarray(x, float), _step.get()
    if step is None:
        return _by_autodiff(function, x)
    if x.size > (_MOST_STEPPED if _by_entry.get() else 1):
        return _along_one_direction(function, x, step)
    offsets = np.eye(x.size + 1, x.size, -1).reshape(-1, *x.shape)
    # An inner derivative steps the other way, so that a second derivative sees a kink.
    with as_quotients(-step / 2, by_entry=_by_entry.get()):
        values = jax.vmap(lambda offset: function(x + step * offset), out_axes=-1)(offsets)
    slopes = (values[..., 1:] - values[..., :1]) / step
    return slopes.reshape(slopes.shape[:-1] + x.shape)


def _along_one_direction(function: Callable[[Any], Any], x: Any, step: Any) -> Any:
    """Autodiff's Jacobian, with each row moved by its error along one random direction.

    That error is of the order of the step where the function is smooth and autodiff is right.
    It takes the sign of the step, so any other error parts the forward from the backward quotient,
    as a kink does, and decides nothing. This costs two runs, and not one for each entry of `x`.
    """
    rng = np.random.default_rng(x.size)
    # Few bits make it exact, and a length near one keeps the step a step.
    direction = rng.integers(8, 16, x.shape) * rng.choice([-1, 1], x.shape) / 16
    direction /= 2 ** (x.size.bit_length() // 2)
    with as_quotients(None):
        slopes = _by_autodiff(function, x)
    with as_quotients(-step / 2, by_entry=_by_entry.get()):
        quotient = (function(x + step * direction) - function(x)) / step
    error = jnp.sign(step) * jnp.abs(quotient - jnp.tensordot(slopes, direction, x.ndim))
    return slopes + error.reshape(error.shape + (1,) * x.ndim)


def _by_autodiff(function: Callable[[Any], Any], x: Any) -> Any:
    if x.ndim == 0:
        value, slope = jax.jvp(function, (x,), (np.ones((), x.dtype),))
        return slope + 0 * value  # no derivative where there is no value
    value, pull = jax.vjp(function, x)
    if value.ndim == 0:
        return pull(np.ones((), value.dtype))[0] + 0 * value
    if value.size > max(_TALL, x.size):
        return jax.jacfwd(function)(x) + 0 * value.sum()
    (rows,) = jax.vmap(pull)(identity(value.size).astype(value.dtype).reshape(-1, *value.shape))
    return rows.reshape(value.shape + x.shape) + 0 * value.sum()
