"""Running JAX itself: the scope of a check, and the primitives that have no rule."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from typing import Any

import jax
import numpy as np
from jax.extend.core import JaxprEqn, Primitive


@contextmanager
def float64_scope() -> Iterator[None]:
    """Float64 on the CPU, with no debugging modes. The settings belong to this thread alone."""
    with (
        jax.enable_x64(True),
        jax.default_device(jax.devices("cpu")[0]),
        jax.disable_jit(False),
        jax.debug_nans(False),
        jax.debug_infs(False),
        np.errstate(all="ignore"),
    ):
        yield


@cache
def quick_options() -> dict[str, Any]:
    """Options for code that runs only a few times, and so should compile fast and not run fast."""
    options: dict[str, Any] = {
        "xla_backend_optimization_level": 0,
        "xla_llvm_disable_expensive_passes": True,
    }
    # The older code generator takes a third of the time, in the releases that still have it.
    older = options | {"xla_cpu_use_fusion_emitters": False}
    try:
        jax.jit(lambda: 0).lower().compile(older)
    except jax.errors.JaxRuntimeError:
        return options
    return older


def compiled(equation: JaxprEqn) -> Callable[..., Any]:
    """One equation, compiled when it first runs."""
    atoms = (*equation.invars, *equation.outvars)
    dtypes = (atom.aval.dtype for atom in atoms if hasattr(atom.aval, "dtype"))
    params = tuple(equation.params.items())
    # Both sides make the same random draws, which are slow to compile.
    if any(jax.dtypes.issubdtype(dtype, jax.dtypes.prng_key) for dtype in dtypes):
        with suppress(TypeError):  # a parameter that cannot be hashed
            return _shared(equation.primitive, params)
    return _jitted(equation.primitive, params)


def _jitted(primitive: Primitive, params: tuple[tuple[str, Any], ...]) -> Callable[..., Any]:
    return jax.jit(lambda *operands: primitive.bind(*operands, **dict(params)))


_shared = lru_cache(maxsize=256)(_jitted)
