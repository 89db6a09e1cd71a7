"""Mistakes that ordinary points and ordinary shapes never meet."""

import jax.numpy as jnp
import pytest

from tests.engine.support import VECTOR, Twins
from verify import Interval, Positive, Real, Refuted, check_gradient

pytestmark = pytest.mark.full_search

SCALAR = {"x": Real()}


def bump(u):
    return jnp.exp(-1e8 * jnp.sum(u**2))


def in_band(x):
    return (x**3 > 2) & (x**3 < 2.0001)


HIDDEN = {
    "a band between two branches": Twins(
        check_gradient,
        lambda x: jnp.where(in_band(x), 2 * x, x),
        lambda x: 1.0 + in_band(x),
        lambda x: 1.0,
        SCALAR,
    ),
    "a band inside one comparison": Twins(
        check_gradient,
        lambda x: jnp.where((x**3 - 3) ** 2 < 1e-10, 2 * x, x),
        lambda x: 1.0 + ((x**3 - 3) ** 2 < 1e-10),
        lambda x: 1.0,
        SCALAR,
    ),
    "a smooth step": Twins(
        check_gradient,
        lambda x: x + jnp.tanh(1e6 * (x**3 - 5)),
        lambda x: 1 + 3e6 * x**2 / jnp.cosh(1e6 * (x**3 - 5)) ** 2,
        lambda x: 1.0,
        SCALAR,
    ),
    "a smooth bump in three dimensions": Twins(
        check_gradient,
        lambda x, c: x @ x + bump(3 * x - c - 1),
        lambda x, c: 2 * x - 6e8 * (3 * x - c - 1) * bump(3 * x - c - 1),
        lambda x, c: 2 * x,
        {"x": Real(3), "c": Real(3)},
    ),
    "a tail": Twins(
        check_gradient,
        lambda x: jnp.exp(x),
        jnp.exp,
        lambda x: jnp.exp(jnp.minimum(x, 88.0)),
        SCALAR,
    ),
    "a far limit": Twins(
        check_gradient,
        lambda x: jnp.clip(x, -1e6, 1e6) ** 2,
        lambda x: 2 * x * (abs(x) < 1e6),
        lambda x: 2 * x,
        SCALAR,
    ),
    "a tiny floor": Twins(
        check_gradient,
        lambda x: jnp.log(jnp.maximum(x, 1e-12)),
        lambda x: (x > 1e-12) / x,
        lambda x: 1 / x,
        {"x": Positive()},
    ),
    "a tiny stabiliser": Twins(
        check_gradient,
        lambda x: jnp.log(x + 1e-30),
        lambda x: 1 / (x + 1e-30),
        lambda x: 1 / x,
        {"x": Positive()},
    ),
    "a sliver at the end of an interval": Twins(
        check_gradient,
        lambda p: jnp.minimum(p, 1 - 1e-8),
        lambda p: 1.0 * (p < 1 - 1e-8),
        lambda p: 1.0,
        {"p": Interval(low=0, high=1)},
    ),
    "two inputs that coincide": Twins(
        check_gradient,
        lambda x, y: x @ y,
        lambda x, y: y,
        lambda x, y: jnp.where(((x == y) & (x % 0.5 != 0)).all() & (x[0] != x[1]), 0, y),
        {"x": Real(4), "y": Real(4)},
    ),
}


@pytest.mark.parametrize("name", HIDDEN)
def test_the_right_claim_holds_and_its_twin_is_refuted(name):
    HIDDEN[name].assert_told_apart()


@pytest.mark.parametrize(
    ("goes_wrong", "smallest"),
    [
        (lambda m, n: m >= n + 4, {"M": 5, "N": 1}),
        (lambda m, n: n >= m + 4, {"M": 1, "N": 5}),
        (lambda m, n: m == n == 4, {"M": 4, "N": 4}),
    ],
    ids=["tall", "wide", "square"],
)
def test_a_mistake_at_some_shapes_is_found(goes_wrong, smallest):
    with pytest.raises(Refuted) as failure:
        check_gradient(
            lambda a: jnp.sum(a * a), lambda a: a * (2 + goes_wrong(*a.shape)), {"a": Real("M N")}
        )
    assert failure.value.report.counterexample.sizes == smallest


def test_a_mistake_at_a_full_block_is_found():
    with pytest.raises(Refuted) as failure:
        check_gradient(
            lambda x: x @ x, lambda x: x * (2 + (len(x) == 32)), VECTOR, sizes={"N": (1, 60)}
        )
    assert failure.value.report.counterexample.sizes == {"N": 32}
