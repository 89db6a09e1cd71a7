"""Running JAX itself: the scope of a check, and the primitives that have no rule."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import jax
import numpy as np
from jax.extend.core import JaxprEqn


@contextmanager
def float64_scope() -> Iterator[None]:
    """Float64 on the CPU, with quiet NumPy. All three settings belong to this thread alone."""
    with jax.enable_x64(True), jax.default_device(jax.devices("cpu")[0]), np.errstate(all="ignore"):
        yield


def compiled(equation: JaxprEqn) -> Callable[..., Any]:
    """One equation, compiled when it first runs."""
    primitive, params = equation.primitive, equation.params
    return jax.jit(lambda *operands: primitive.bind(*operands, **params))
