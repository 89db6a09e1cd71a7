"""Estimates of the Z of an RBM. Each is unbiased, so its log falls short of log Z on average."""

from __future__ import annotations

import jax
import jax.numpy as jnp
from jax import Array

from verify.derivations.partition.rbm import Parameters, gibbs, visible_log_weight


def importance_z(key: Array, theta: Parameters, samples: int = 2) -> Array:
    """The mean of p̂(v) / q(v) over samples from the uniform q."""
    size = len(theta["a"])
    v = jax.random.bernoulli(key, 0.5, (samples, size)).astype(theta["a"].dtype)
    return 2.0**size * jnp.exp(visible_log_weight(v, theta)).mean()


def annealed_z(key: Array, theta: Parameters, rungs: int = 3) -> Array:
    """Z_0 Π_k p̂_k(v_k) / p̂_(k−1)(v_k), where p̂_k has the parameters (k / rungs) θ.

    v_1 is uniform, and v_(k+1) is a Gibbs step from v_k under p_k.
    """
    return _anneal(key, theta, rungs, move_first=False)


def flawed_annealed_z(key: Array, theta: Parameters, rungs: int = 3) -> Array:
    """Wrong: each ratio is taken after the move under p_k, where it must be taken before."""
    return _anneal(key, theta, rungs, move_first=True)


def _anneal(key: Array, theta: Parameters, rungs: int, *, move_first: bool) -> Array:
    def cooled(k: Array) -> Parameters:
        return jax.tree.map(lambda leaf: k / rungs * leaf, theta)

    def rung(state: tuple[Array, Array], k: Array) -> tuple[tuple[Array, Array], None]:
        v, log_weight = state
        moved = gibbs(jax.random.fold_in(walk, k), v, cooled(k))
        at = moved if move_first else v
        ratio = visible_log_weight(at, cooled(k)) - visible_log_weight(at, cooled(k - 1))
        return (moved, log_weight + ratio), None

    start, walk = jax.random.split(key)
    v = jax.random.bernoulli(start, 0.5, theta["a"].shape).astype(theta["a"].dtype)
    log_z0 = jnp.log(2.0) * (len(theta["a"]) + len(theta["b"]))
    return jnp.exp(jax.lax.scan(rung, (v, log_z0), jnp.arange(1, rungs + 1))[0][1])
