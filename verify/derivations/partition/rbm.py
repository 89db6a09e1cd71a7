"""Stochastic maximum likelihood for a restricted Boltzmann machine.

log p̂(v, h) = v·W h + a·v + b·h on binary v and h, with `theta = {"W": W, "a": a, "b": b}`.
Gradients are dicts like `theta`. Whatever takes a `key` is one random draw.
"""

from __future__ import annotations

import itertools

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from verify.derivations.partition.models import Model
from verify.domains import Binary

Parameters = dict[str, Array]


def visible_log_weight(v: Array, theta: Parameters) -> Array:
    """log Σ_h p̂(v, h) = a·v + Σ_j log(1 + exp(b_j + (vW)_j)): minus the free energy."""
    return v @ theta["a"] + jax.nn.softplus(v @ theta["W"] + theta["b"]).sum(-1)


VISIBLE = Model(visible_log_weight, lambda theta: Binary(len(theta["a"])))


def statistics(v: Array, theta: Parameters) -> Parameters:
    """∇log p̂(v), with the hidden units summed out."""
    hidden = jax.nn.sigmoid(v @ theta["W"] + theta["b"])
    return {"W": jnp.outer(v, hidden), "a": v, "b": hidden}


def exact_sample(key: Array, theta: Parameters) -> Array:
    """v drawn from the model itself, which takes a list of all the states."""
    states = np.array(list(itertools.product((0.0, 1.0), repeat=len(theta["a"]))))
    listed = jnp.asarray(states, theta["a"].dtype)
    return listed[jax.random.categorical(key, visible_log_weight(listed, theta))]


def gibbs(key: Array, v: Array, theta: Parameters, steps: int = 1) -> Array:
    """v after some rounds of drawing h given v, then v given h."""

    def step(v: Array, key: Array) -> tuple[Array, None]:
        up, down = jax.random.split(key)
        h = jax.random.bernoulli(up, jax.nn.sigmoid(v @ theta["W"] + theta["b"]))
        drive = h.astype(v.dtype) @ theta["W"].T + theta["a"]
        return jax.random.bernoulli(down, jax.nn.sigmoid(drive)).astype(v.dtype), None

    return jax.lax.scan(step, v, jax.random.split(key, steps))[0]


def sampled_negative_phase(key: Array, theta: Parameters, steps: int = 0) -> Parameters:
    """Unbiased for ∇log Z, after any number of Gibbs steps from an exact sample."""
    start, walk = jax.random.split(key)
    v = exact_sample(start, theta)
    return statistics(gibbs(walk, v, theta, steps) if steps else v, theta)


def contrastive_divergence(key: Array, theta: Parameters, v: Array, steps: int = 1) -> Parameters:
    """CD-k for one data vector. Biased for the gradient, because its chain starts at the data."""
    phases = statistics(v, theta), statistics(gibbs(key, v, theta, steps), theta)
    return jax.tree.map(jnp.subtract, *phases)


def train_persistent(
    key: Array, theta: Parameters, data: Array, rates: Array, chains: int = 64
) -> Parameters:
    """One update for each of `rates`, with chains that are never restarted."""

    def mean_statistics(rows: Array, theta: Parameters) -> Parameters:
        each = jax.vmap(statistics, (0, None))(rows, theta)
        return jax.tree.map(lambda leaf: leaf.mean(0), each)

    def update(
        state: tuple[Parameters, Array], item: tuple[Array, Array]
    ) -> tuple[tuple[Parameters, Array], None]:
        (theta, particles), (key, rate) = state, item
        particles = gibbs(key, particles, theta)
        phases = mean_statistics(data, theta), mean_statistics(particles, theta)
        theta = jax.tree.map(lambda now, up, down: now + rate * (up - down), theta, *phases)
        return (theta, particles), None

    start = (theta, data[jnp.arange(chains) % len(data)])
    return jax.lax.scan(update, start, (jax.random.split(key, len(rates)), rates))[0][0]
