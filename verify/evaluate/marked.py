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


@contextmanager
def as_quotients(step: Any) -> Iterator[None]:
    """Inside, `derivative` is the one-sided difference quotient with this step."""
    token = _step.set(step)
    try:
        yield
    finally:
        _step.reset(token)


def derivative(function: Callable[[Any], Any], x: Any) -> Any:
    """The Jacobian of `function` at `x`, shaped output + input."""
    x, step = jnp.asarray(x, float), _step.get()
    if step is None:
        return _by_autodiff(function, x)
    offsets = np.eye(x.size + 1, x.size, -1).reshape(-1, *x.shape)
    # An inner derivative steps the other way, so that a second derivative sees a kink.
    with as_quotients(-step / 2):
        values = jax.vmap(lambda offset: function(x + step * offset), out_axes=-1)(offsets)
    slopes = (values[..., 1:] - values[..., :1]) / step
    return slopes.reshape(slopes.shape[:-1] + x.shape)


def _by_autodiff(function: Callable[[Any], Any], x: Any) -> Any:
    if x.ndim == 0:
        value, slope = jax.jvp(function, (x,), (np.ones((), x.dtype),))
        return slope + 0 * value  # no derivative where there is no value
    value, pull = jax.vjp(function, x)
    if value.ndim == 0:
        return pull(np.ones((), value.dtype))[0] + 0 * value
    (rows,) = jax.vmap(pull)(np.eye(value.size, dtype=value.dtype).reshape(-1, *value.shape))
    return rows.reshape(value.shape + x.shape) + 0 * value.sum()
