"""Exact sums over the states of discrete variables, in plain JAX."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from verify.domains import Domain, Labels, OneHot, Spins

_BLOCK = 4096

# From one value for each variable to a log weight and a pytree.
Summand = Callable[[list[Any]], tuple[Any, Any]]


def count_states(domains: Sequence[Domain]) -> int:
    return math.prod(base ** math.prod(shape) for base, shape in map(_digits, domains))


def sum_states(summand: Summand, domains: Sequence[Domain], *, weighted: bool) -> tuple[Any, Any]:
    """Log Z and the mean of the pytree; or, if not `weighted`, zero and the pytree's sum."""
    count = count_states(domains)

    def block(indices: Any, present: Any = None) -> tuple[Any, Any, Any]:
        """A shift, then the sum of the weights and the weighted sum, both over exp(shift)."""
        logs, values = jax.vmap(summand)(_states(domains, indices))
        if present is not None:
            logs = jnp.where(present, logs, -jnp.inf)
        # The shift cancels, so it needs no derivative.
        shift = jax.lax.stop_gradient(jnp.maximum(logs.max(), jnp.finfo(logs.dtype).min))
        weights, possible = jnp.exp(logs - shift), logs != -jnp.inf

        def weigh(leaf: Any) -> Any:
            # A statistic need not be defined in a state that cannot occur.
            mask = possible.reshape(-1, *[1] * (leaf.ndim - 1))
            return jnp.tensordot(weights, jnp.where(mask, leaf, 0), 1, precision="highest")

        return shift, weights.sum(), jax.tree.map(weigh, values)

    if count <= _BLOCK and not weighted:
        values = jax.vmap(summand)(_states(domains, np.arange(count)))[1]
        return 0.0, jax.tree.map(lambda leaf: leaf.sum(0, dtype=jnp.result_type(leaf, 1.0)), values)
    if count <= _BLOCK:
        shift, mass, sums = block(np.arange(count))
    else:
        # Without the checkpoint, a gradient would keep every block's intermediate values.
        @jax.checkpoint
        def block_from(start: Any) -> tuple[Any, Any, Any]:
            indices = start + jnp.arange(_BLOCK)
            return block(jnp.minimum(indices, count - 1), indices < count)

        shifts, masses, blocks = jax.lax.map(block_from, jnp.arange(0, count, _BLOCK))
        shift = shifts.max()
        scales = jnp.exp(shifts - shift)
        mass, sums = jax.tree.map(
            lambda leaf: jnp.tensordot(scales, leaf, 1, precision="highest"), (masses, blocks)
        )
    if not weighted:
        return 0.0, sums
    return shift + jnp.log(mass), jax.tree.map(lambda leaf: leaf / mass, sums)


def _digits(domain: Domain) -> tuple[int, tuple[int, ...]]:
    """How many values each free entry takes, and the shape of those entries."""
    if isinstance(domain, OneHot):
        return domain.shape[-1], domain.shape[:-1]
    return domain.classes if isinstance(domain, Labels) else 2, domain.shape


def _states(domains: Sequence[Domain], indices: Any) -> list[Any]:
    """The states with these numbers. NumPy indices give constants, which cost no primitives."""
    states, stride, real = [], 1, jnp.result_type(float)
    for domain in domains:
        base, shape = _digits(domain)
        strides = stride * base ** np.arange(math.prod(shape))
        stride *= base ** math.prod(shape)
        digits = (indices[:, None] // strides % base).reshape(-1, *shape)
        if isinstance(domain, OneHot):
            digits = digits[..., None] == np.arange(base)
        elif isinstance(domain, Spins):
            digits = 2 * digits - 1
        states.append(digits.astype(jnp.result_type(int) if isinstance(domain, Labels) else real))
    return [jnp.asarray(state) for state in states]
