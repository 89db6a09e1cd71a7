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

from verify.domains import Domain, Positive, Real
from verify.errors import InvalidClaim
from verify.evaluate.marked import derivative, identity
from verify.integrate.operators import integral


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
    shape = domains[0].shape
    ends = {Real: (-np.inf, np.inf), Positive: (0, np.inf)}.get(type(domains[0]), (0, 1))
    return scipy.integrate.quad_vec(
        lambda u: np.nan_to_num(integrand([np.full(shape, u)])), *ends, epsrel=1e-6, limit=12
    )[0]


JAX = Backend(
    jnp,
    jax.scipy.special,
    lambda f, xs: jax.vmap(f)(jnp.asarray(xs)),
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
