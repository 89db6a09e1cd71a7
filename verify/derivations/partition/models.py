"""Unnormalised densities to try the identities on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
from jax import Array

from verify.domains import Binary, Real


@dataclass(frozen=True)
class Model:
    """`log_weight(x, theta)` is log p̂(x; θ), and `space(theta)` is the domain of x."""

    log_weight: Callable[[Any, Any], Array]
    space: Callable[[Any], Any]


def _boltzmann(x: Array, coupling: Array) -> Array:
    # On binary states x² = x, so the diagonal of the coupling serves as the field.
    return x @ coupling @ x


def _restricted(x: tuple[Array, Array], theta: dict[str, Array]) -> Array:
    v, h = x
    return v @ theta["W"] @ h + theta["a"] @ v + theta["b"] @ h


def _neural(x: Array, theta: dict[str, Array]) -> Array:
    return theta["out"] @ jnp.tanh(theta["W"] @ x + theta["b"])


def _quartic(x: Array, theta: Array) -> Array:
    return theta[0] * x + theta[1] * x**2 - x**4


BOLTZMANN = Model(_boltzmann, lambda coupling: Binary(len(coupling)))
RBM = Model(_restricted, lambda theta: (Binary(len(theta["a"])), Binary(len(theta["b"]))))
NEURAL = Model(_neural, lambda theta: Binary(theta["W"].shape[1]))  # not an exponential family
QUARTIC = Model(_quartic, lambda _: Real())  # a double well where theta[1] is large
