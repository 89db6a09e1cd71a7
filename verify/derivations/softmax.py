"""Softmax regression with weight decay: the cost, its gradient, and a well-known flawed gradient.

`theta` is K by D, the samples `X` are N by D, the labels `Y` are N by K, and `decay` is positive.
"""

from __future__ import annotations

import jax
import jax.numpy as jnp
from jax import Array


def softmax(z: Array) -> Array:
    """P_k = exp(z_k) / Σ_l exp(z_l), along the last axis."""
    return jnp.exp(z) / jnp.exp(z).sum(-1, keepdims=True)


def softmax_jacobian(z: Array) -> Array:
    """∂P_k/∂z_j = P_k (δ_jk − P_j), with k along the rows."""
    P = softmax(z)
    return P[:, None] * (jnp.eye(len(z)) - P)


def softmax_own_slope(z: Array) -> Array:
    """∂P_j/∂z_j = P_j − P_j²: the diagonal of the Jacobian, and no more."""
    P = softmax(z)
    return P - P**2


def probabilities(theta: Array, X: Array) -> Array:
    """P_k(x_i), shaped N by K."""
    return softmax(X @ theta.T)


def penalty(theta: Array, decay: Array) -> Array:
    """(λ/2) ‖θ‖²."""
    return decay / 2 * jnp.sum(theta**2)


def likelihood(theta: Array, X: Array, Y: Array) -> Array:
    """Π_i Π_k P_k(x_i)^Y_ik."""
    return jnp.prod(probabilities(theta, X) ** Y)


def factored_likelihood(theta: Array, X: Array, Y: Array) -> Array:
    """Π_i (1/Z_i) Π_k exp(z_ik)^Y_ik."""
    scores = jnp.exp(X @ theta.T)
    return jnp.prod(jnp.prod(scores**Y, 1) / scores.sum(1))


def flawed_factored_likelihood(theta: Array, X: Array, Y: Array) -> Array:
    """Π_i Π_k [exp(z_ik)^Y_ik / Z_i]. Wrong: each sample is divided by Z_i once for every class."""
    scores = jnp.exp(X @ theta.T)
    return jnp.prod(scores**Y / scores.sum(1, keepdims=True))


def cost(theta: Array, X: Array, Y: Array, decay: Array) -> Array:
    """J1 = −(1/N) Σ_i Σ_k Y_ik ln P_k(x_i) + (λ/2) ‖θ‖²."""
    return -jnp.sum(Y * jnp.log(probabilities(theta, X))) / len(X) + penalty(theta, decay)


def cost_from_likelihood(theta: Array, X: Array, Y: Array, decay: Array) -> Array:
    """−(1/N) ln of the likelihood, plus the penalty."""
    return -jnp.log(likelihood(theta, X, Y)) / len(X) + penalty(theta, decay)


def cost_from_logits(theta: Array, X: Array, Y: Array, decay: Array) -> Array:
    """J2 = −(1/N) Σ_i (Σ_k Y_ik z_ik − ln Z_i) + (λ/2) ‖θ‖². It is J1 if rows of Y sum to one."""
    z = X @ theta.T
    return -jnp.mean(jnp.sum(Y * z, 1) - jnp.log(jnp.exp(z).sum(1))) + penalty(theta, decay)


def gradient(theta: Array, X: Array, Y: Array, decay: Array) -> Array:
    """∂J/∂θ_j = −(1/N) Σ_i (Y_ij − P_j(x_i)) x_i + λ θ_j."""
    return _pulled_back(Y - probabilities(theta, X), theta, X, decay)


def flawed_gradient(theta: Array, X: Array, Y: Array, decay: Array) -> Array:
    """−(1/N) Σ_i Y_ij (1 − P_j(x_i)) x_i + λ θ_j. Wrong whenever there are two classes or more."""
    return _pulled_back(Y * (1 - probabilities(theta, X)), theta, X, decay)


def dropped_term(theta: Array, X: Array, Y: Array) -> Array:
    """(1/N) Σ_i 1{y_i ≠ j} P_j(x_i) x_i: what the flawed gradient lacks."""
    return ((1 - Y) * probabilities(theta, X)).T @ X / len(X)


def _pulled_back(slopes: Array, theta: Array, X: Array, decay: Array) -> Array:
    """The gradient of the cost, from the slopes of each sample's log likelihood in its logits."""
    return -slopes.T @ X / len(X) + decay * theta


def _every_class(theta: Array, X: Array, Y: Array, decay: Array) -> Array:
    jacobians = jax.vmap(jax.jacfwd(softmax))(X @ theta.T)
    slopes = jnp.einsum("ik,ikj->ij", Y / probabilities(theta, X), jacobians)
    return _pulled_back(slopes, theta, X, decay)


def _jacobian_put_in(theta: Array, X: Array, Y: Array, decay: Array) -> Array:
    jacobians = jax.vmap(softmax_jacobian)(X @ theta.T)
    slopes = jnp.einsum("ik,ikj->ij", Y / probabilities(theta, X), jacobians)
    return _pulled_back(slopes, theta, X, decay)


def _summed_over_classes(theta: Array, X: Array, Y: Array, decay: Array) -> Array:
    return _pulled_back(Y - probabilities(theta, X) * Y.sum(1, keepdims=True), theta, X, decay)


def _own_class_only(theta: Array, X: Array, Y: Array, decay: Array) -> Array:
    own = jnp.einsum("ijj->ij", jax.vmap(jax.jacfwd(softmax))(X @ theta.T))
    return _pulled_back(Y / probabilities(theta, X) * own, theta, X, decay)


def _own_slope_put_in(theta: Array, X: Array, Y: Array, decay: Array) -> Array:
    own = softmax_own_slope(X @ theta.T)
    return _pulled_back(Y / probabilities(theta, X) * own, theta, X, decay)


STEPS = {
    "gradient of J1": jax.grad(cost),
    "chain rule through every class": _every_class,
    "Jacobian of the softmax put in": _jacobian_put_in,
    "summed over the classes": _summed_over_classes,
    "labels sum to one": gradient,
}
FLAWED_STEPS = {
    "gradient of J1": jax.grad(cost),
    "chain rule through class j alone": _own_class_only,
    "P - P^2 put in": _own_slope_put_in,
    "P cancelled": flawed_gradient,
}
