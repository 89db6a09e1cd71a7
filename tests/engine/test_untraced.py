"""Functions in plain NumPy or Python, which are judged by their measured noise."""

import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.special import expit

from tests.engine.support import SMALL, VECTOR, Twins
from verify import Labels, Positive, Real, check_equal, check_gradient, check_vjp

pytestmark = pytest.mark.full_search

SCALAR = {"x": Real()}
EDGE = 0.731


def cross_entropy(z, y):
    return jnp.mean(jax.nn.logsumexp(z, 1) - z[jnp.arange(len(y)), y])


def summed_in_place(z, y):
    z -= z.max(1, keepdims=True)
    p = np.exp(z)
    p /= p.sum(1, keepdims=True)
    p[range(len(y)), y] -= 1
    return p


def through_float32(x):
    buffer = np.zeros(len(x), np.float32)
    buffer[:] = np.exp(x)
    return buffer.astype(float) - 1


def logistic_ratio(x):
    p = expit(9 * np.asarray(x))
    return p * (1 - p) / p


def log_cosh(x):
    return np.log(np.cosh(np.asarray(x)))


def adjugate(a):
    return np.array([[a[1, 1], -a[1, 0]], [-a[0, 1], a[0, 0]]])


UNTRACED = {
    "updates in place": Twins(
        check_gradient,
        cross_entropy,
        lambda z, y: summed_in_place(z, y) / len(y),
        summed_in_place,
        {"z": Real("N 3"), "y": Labels("N", classes=3)},
    ),
    "a Python branch in f": Twins(
        check_gradient,
        lambda x: x**2 if x > 0 else -(x**3),
        lambda x: 2 * x if x > 0 else -3 * x**2,
        lambda x: 2 * x if x > 0 else 3 * x**2,
        SCALAR,
    ),
    "a narrow Python branch": Twins(
        check_gradient,
        lambda x: x * x,
        lambda x: 2 * float(x),
        lambda x: x if EDGE < x < EDGE + 1e-5 else 2 * x,
        SCALAR,
    ),
    "a faint missing term": Twins(
        check_gradient,
        lambda x: jnp.sin(x) + 1e-9 * x * x,
        lambda x: np.cos(x) + 2e-9 * x,
        lambda x: np.cos(x),
        SCALAR,
    ),
    "OverflowError": Twins(
        check_gradient,
        lambda x: jax.nn.softplus(100 * x),
        lambda x: 100 * math.exp(100 * x) / (1 + math.exp(100 * x)),
        lambda x: 100 / (1 + math.exp(100 * x)),
        SCALAR,
    ),
    "a hidden float32 buffer": Twins(
        check_gradient,
        lambda x: jnp.sum(jnp.exp(x) - x),
        through_float32,
        lambda x: 1.001 * through_float32(x),
    ),
    "float32 inside f": Twins(
        check_gradient,
        lambda x: float(np.tanh(np.asarray(x, np.float32)).sum()),
        lambda x: np.cosh(x) ** -2,
        lambda x: 1 / np.cosh(x),
    ),
    "hidden cancellation": Twins(
        check_gradient,
        lambda x: x * x / 2,
        lambda x: (np.asarray(x) + 1e10) - 1e10,
        lambda x: (1.1 * np.asarray(x) + 1e10) - 1e10,
        SCALAR,
    ),
    "f rounds to a constant near zero": Twins(
        check_gradient,
        lambda x: log_cosh(x).sum(),
        np.tanh,
        lambda x: np.tanh(x) * (np.abs(x) > 1e-6),
        # With this seed, f is also nearly zero at the first ordinary point.
        options={"examples": [{"x": [1e-9]}, {"x": [3e-10]}], "seed": 3},
    ),
    "one term of f rounds to a constant": Twins(
        check_vjp,
        lambda x: log_cosh(x) + x * x,
        lambda x, g: g * (np.tanh(x) + 2 * x),
        lambda x, g: g * (np.tanh(x) + 2 * x + 1e-8),
    ),
    "f rounds to a constant up to the edge of the domain": Twins(
        check_gradient,
        log_cosh,
        np.tanh,
        lambda x: np.tanh(x) + 1e-9,
        {"x": Positive()},
        {"examples": [{"x": 1e-9}]},
    ),
    "f rounds to a constant in a tail": Twins(
        check_gradient,
        lambda x: np.log(1 + np.exp(9 * np.asarray(x))),
        lambda x: 9 * expit(9 * np.asarray(x)),
        lambda x: 9 * expit(9 * np.asarray(x)) * (x > -2),
        SCALAR,
        {"examples": [{"x": -3.4}]},
    ),
    "fast oscillation": Twins(
        check_gradient,
        lambda x: np.sin(1e4 * np.asarray(x)),
        lambda x: 1e4 * np.cos(1e4 * x),
        lambda x: np.cos(1e4 * x),
        SCALAR,
    ),
    "0/0 from silent saturation": Twins(
        check_gradient,
        lambda x: jax.nn.log_sigmoid(9 * x),
        lambda x: 9 * logistic_ratio(x),
        logistic_ratio,
        SCALAR,
    ),
    "a power of a negative number": Twins(
        check_gradient,
        lambda x: jnp.cbrt(x + 9) ** 4,
        lambda x: 4 * np.cbrt(x + 9) / 3,
        lambda x: 4 * np.power(x + 9, 1 / 3) / 3,
        SCALAR,
    ),
    "a singular matrix": Twins(
        check_gradient,
        jnp.linalg.det,
        adjugate,
        lambda a: np.linalg.det(a) * np.linalg.inv(a).T,
        {"a": Real("2 2")},
    ),
}


@pytest.mark.parametrize("name", UNTRACED)
def test_the_right_claim_holds_and_its_twin_is_refuted(name):
    UNTRACED[name].assert_told_apart()


def test_a_claim_that_overwrites_its_arguments_does_not_corrupt_the_check():
    def pullback(x, g):
        g[x <= 0] = 0
        x[:] = np.nan
        return g

    assert check_vjp(jax.nn.relu, pullback, VECTOR, sizes=SMALL).verdict == "holds"


def test_one_side_cannot_change_what_the_other_sees():
    def doubled(x):
        x[:] *= 2
        return x

    Twins(check_equal, doubled, lambda x: 2 * np.asarray(x), np.asarray).assert_told_apart()
