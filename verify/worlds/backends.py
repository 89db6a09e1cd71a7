"""The array libraries that terms can be evaluated with."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import jax
import jax.numpy as jnp
import jax.scipy.special
import numpy as np
import scipy  # which imports `scipy.integrate`, a slow one, only when it is used

from verify.domains import Domain, Interval, Positive
from verify.errors import InvalidClaim
from verify.evaluate.marked import derivative, identity
from verify.integrate.operators import integral

_TAIL = 10  # from where NaN is put down to 0 * inf
_ROUGHEST = 1e-3


@dataclass(frozen=True)
class Backend:
    xp: Any
    special: Any
    each: Callable[[Callable[[Any], Any], Any], Any]  # maps a function over the first axis
    derivative: Callable[[Callable[[Any], Any], Any], Any]
    integral: Callable[[Callable[[Any], Any], Any], Any]
    identity: Callable[[int], Any]
    stats: Callable[[], Any]  # the module of densities, which is slow to import


def _central_difference(function: Callable[[Any], Any], x: Any) -> Any:
    steps = 1e-4 * np.eye(x.size).reshape(-1, *x.shape)
    slopes = np.stack([(function(x + h) - function(x - h)) / 2e-4 for h in steps], -1)
    return slopes.reshape(slopes.shape[:-1] + x.shape)


def _rough_integral(integrand: Callable[[Any], Any], domains: list[Domain]) -> Any:
    if len(domains) > 1 or math.prod(domains[0].shape) > 1:
        raise InvalidClaim("a quick look cannot integrate in two dimensions")
    domain, shape = domains[0], domains[0].shape
    low = 0 if isinstance(domain, Positive) else -np.inf
    ends = (domain.low, domain.high) if isinstance(domain, Interval) else (low, np.inf)

    def at(u: float) -> Any:
        value = integrand([np.full(shape, u)])
        return value if abs(u) < _TAIL else np.nan_to_num(value)

    value, error = scipy.integrate.quad_vec(at, *ends, epsrel=1e-6, limit=12)
    return value if error <= _ROUGHEST * (1 + np.abs(value).max()) else value * np.nan


JAX = Backend(
    jnp,
    jax.scipy.special,
    lambda f, xs: jax.vmap(f)(jax.tree.map(jnp.asarray, xs)),
    derivative,
    integral,
    identity,
    partial(import_module, "jax.scipy.stats"),
)


NUMPY = Backend(
    np,
    scipy.special,
    lambda f, xs: np.array([f(x) for x in xs]),
    _central_difference,
    _rough_integral,
    np.eye,
    partial(import_module, "scipy.stats"),
)
