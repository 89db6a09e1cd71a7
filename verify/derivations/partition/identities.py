"""The likelihood of an unnormalised density p̂, and the identity ∇log Z = E_p[∇log p̂].

Each formula takes a `Model` first. `theta` may be a pytree, and `data` has a row for each sample.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from verify.derivations.partition.models import Model
from verify.integrate import expectation, integral, log_partition, total


def weight(model: Model, x: Any, theta: Any) -> Array:
    """p̂(x; θ)."""
    return jnp.exp(model.log_weight(x, theta))


def score(model: Model, x: Any, theta: Any) -> Any:
    """∇log p̂(x; θ)."""
    return jax.grad(model.log_weight, 1)(x, theta)


def log_z(model: Model, theta: Any) -> Array:
    """log Z(θ), where Z is the sum or integral of p̂."""
    return log_partition(lambda x: model.log_weight(x, theta), over=model.space(theta))


def z(model: Model, theta: Any) -> Array:
    """Z(θ)."""
    return _over_space(model, theta, lambda x: weight(model, x, theta))


def density(model: Model, x: Any, theta: Any) -> Array:
    """p(x) = p̂(x) / Z."""
    return weight(model, x, theta) / z(model, theta)


def mass(model: Model, theta: Any) -> Array:
    """The sum or integral of p, which is one."""
    shift = log_z(model, theta)
    return _over_space(model, theta, lambda x: jnp.exp(model.log_weight(x, theta) - shift))


def log_likelihood(model: Model, theta: Any, data: Any) -> Array:
    """l(θ) = (1/N) Σ_i log p̂(x_i) − log Z."""
    return _log_weights(model, theta, data).mean() - log_z(model, theta)


def flawed_log_likelihood(model: Model, theta: Any, data: Any) -> Array:
    """Σ_i log p̂(x_i) − log Z. Wrong: log Z was inside the sum, so it is due N times."""
    return _log_weights(model, theta, data).sum() - log_z(model, theta)


def objectives(model: Model) -> dict[str, Callable[[Any, Any], Array]]:
    """Six functions of `(theta, data)` with the same maximisers, from the likelihood to l(θ)."""
    logs = partial(_log_weights, model)

    def densities(theta: Any, data: Any) -> Array:
        return jnp.exp(logs(theta, data)) / z(model, theta)

    return {
        "likelihood": lambda theta, data: densities(theta, data).prod(),
        "its log": lambda theta, data: jnp.log(densities(theta, data).prod()),
        "sum of logs": lambda theta, data: jnp.log(densities(theta, data)).sum(),
        "quotient split": lambda theta, data: jnp.sum(logs(theta, data) - log_z(model, theta)),
        "log Z taken out": lambda theta, data: (
            logs(theta, data).sum() - logs(theta, data).size * log_z(model, theta)
        ),
        "divided by N": partial(log_likelihood, model),
    }


def positive_phase(model: Model, theta: Any, data: Any) -> Any:
    """E_data[∇log p̂]."""
    scores = jax.vmap(lambda x: score(model, x, theta))(data)
    return jax.tree.map(lambda leaf: leaf.mean(0), scores)


def negative_phase(model: Model, theta: Any) -> Any:
    """E_p[∇log p̂], which is ∇log Z."""
    return _mean(model, theta, lambda x: score(model, x, theta))


def gradient_with_log_z(model: Model, theta: Any, data: Any) -> Any:
    """∇l = (1/N) Σ_i ∇log p̂(x_i) − ∇log Z."""
    slope = jax.grad(log_z, 1)(model, theta)
    return jax.tree.map(jnp.subtract, positive_phase(model, theta, data), slope)


def gradient(model: Model, theta: Any, data: Any) -> Any:
    """∇l = E_data[∇log p̂] − E_p[∇log p̂]."""
    phases = positive_phase(model, theta, data), negative_phase(model, theta)
    return jax.tree.map(jnp.subtract, *phases)


def log_z_steps(model: Model) -> dict[str, Callable[[Any, Any], Any]]:
    """From ∇log Z to E_p[∇log p̂], as functions of `theta` and of any one state `x`."""
    slope = jax.grad(weight, 2)

    def times(factor: Array, tree: Any) -> Any:
        return jax.tree.map(lambda leaf: factor * leaf, tree)

    def ratio(theta: Any, x: Any) -> Array:
        return density(model, x, theta) / weight(model, x, theta)

    def ratio_inside(theta: Any, x: Any) -> Any:
        inverse = 1 / z(model, theta)  # p / p̂ at every state
        return _over_space(model, theta, lambda y: times(inverse, slope(model, y, theta)))

    def log_derivative(theta: Any, x: Any) -> Any:
        shift = log_z(model, theta)

        def term(y: Any) -> Any:
            return times(jnp.exp(model.log_weight(y, theta) - shift), score(model, y, theta))

        return _over_space(model, theta, term)

    return {
        "∇log Z": lambda theta, x: jax.grad(log_z, 1)(model, theta),
        "∇Z / Z": lambda theta, x: times(1 / z(model, theta), jax.grad(z, 1)(model, theta)),
        "(p/p̂) ∇∫p̂": lambda theta, x: times(ratio(theta, x), jax.grad(z, 1)(model, theta)),
        "(p/p̂) ∫∇p̂": lambda theta, x: times(
            ratio(theta, x), _over_space(model, theta, lambda y: slope(model, y, theta))
        ),
        "∫(p/p̂) ∇p̂": ratio_inside,
        "∫p ∇log p̂": log_derivative,
        "E_p[∇log p̂]": lambda theta, x: negative_phase(model, theta),
    }


def flawed_uniform_phase(model: Model, theta: Any) -> Any:
    """The mean of ∇log p̂ over all states alike. Wrong: the mean is under p."""
    return expectation(lambda x: score(model, x, theta), lambda _: 0.0, over=model.space(theta))


def flawed_unnormalised_phase(model: Model, theta: Any) -> Any:
    """∫p̂ ∇log p̂. Wrong: this is ∇Z."""

    def term(x: Any) -> Any:
        return jax.tree.map(lambda leaf: weight(model, x, theta) * leaf, score(model, x, theta))

    return _over_space(model, theta, term)


def score_covariance(model: Model, theta: Array) -> Array:
    """Cov_p[∇log p̂]. It is the Hessian of log Z only where log p̂ is linear in `theta`."""
    centre = negative_phase(model, theta)

    def square(x: Any) -> Array:
        deviation = score(model, x, theta) - centre
        return jnp.tensordot(deviation, deviation, 0)

    return _mean(model, theta, square)


def log_z_hessian(model: Model, theta: Array) -> Array:
    """∇²log Z = Cov_p[∇log p̂] + E_p[∇²log p̂], for any smooth p̂ on a fixed support."""
    curvature = _mean(model, theta, lambda x: jax.hessian(model.log_weight, 1)(x, theta))
    return score_covariance(model, theta) + curvature


def _mean(model: Model, theta: Any, statistic: Callable[[Any], Any]) -> Any:
    return expectation(statistic, lambda x: model.log_weight(x, theta), over=model.space(theta))


def _log_weights(model: Model, theta: Any, data: Any) -> Array:
    return jax.vmap(lambda x: model.log_weight(x, theta))(data)


def _over_space(model: Model, theta: Any, function: Callable[[Any], Any]) -> Any:
    space = model.space(theta)
    return (integral if jax.tree.leaves(space)[0].continuous else total)(function, space)
